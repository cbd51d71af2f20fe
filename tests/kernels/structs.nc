// Structs. A list of values has the fields of each struct in order, and leaves the padding out.

struct Body { x: f32, y: f32, mass: f32 in 0.0..=1e3 }
struct Sample { kind: u8, level: i16, value: f32, valid: bool, time: f64 }
struct Particle { at: [f32; 3], speed: [f32; 3], age: i32 }
struct Tone { phase: c32, gain: f32 }
struct Delay { next: i64, line: [f32; 100] }
struct Filter { gain: f32, last: f32 }

// run: n=2 dx=10 bodies=1,2,3,4,5,6 -> bodies=11,6,3,14,30,6
kernel push(n: size, dx: f32, bodies: mut [Body; n]) {
    #[must_vectorize]
    for i in 0..n {
        bodies[i].x += dx;
        bodies[i].y *= bodies[i].mass;
    }
}

// run: n=2 bodies=1,2,3,4,5,6 -> 27,36,9
kernel moment(n: size, bodies: [Body; n]) -> Body {
    Body { x: sum(bodies.x * bodies.mass), y: sum(bodies.y * bodies.mass), mass: sum(bodies.mass) }
}

// run: n=2 x=1,2 y=3,4 -> bodies=1,3,1,2,4,1
kernel gather(n: size, x: [f32; n], y: [f32; n], bodies: out [Body; n]) {
    bodies[..] = [for i in 0..n { Body { x: x[i], y: y[i], mass: 1 } }];
}

// run: n=3 bodies=1,2,3,4,5,6,7,8,9 -> bodies=7,8,9,4,5,6,1,2,3
kernel turn(n: size, bodies: mut [Body; n]) {
    bodies[..] = reverse(bodies);
}

// run: n=2 bodies=1,2,3,4,5,6 -> 4,5,6
// run: n=0 -> NC_ERR_BOUNDS
kernel heaviest(n: size, bodies: [Body; n]) -> Body {
    let mut best = bodies[0];
    for i in 1..n {
        if bodies[i].mass > best.mass {
            best = bodies[i];
        }
    }
    best
}

// run: n=2 samples=1,2,3,true,4,5,6,7,false,8 -> samples=2,3,6,false,7,6,6,7,true,15
kernel mixed(n: size, samples: mut [Sample; n]) {
    for i in 0..n {
        let old = samples[i];
        samples[i].time += old.value as f64;
        if old.valid {
            samples[i].value *= 2;
            samples[i].level += old.kind as i16;
        }
        samples[i].kind += 1;
        samples[i].valid = !old.valid;
    }
}

// run: n=1 source=1,2,3,true,4 target=0*5 -> target=1,2,3,true,4
kernel copy(n: size, source: [Sample; n], target: out [Sample; n]) {
    target[..] = source;
}

// run: n=1 dt=2 particles=1,2,3,4,5,6,7 -> particles=9,12,15,4,5,6,8
kernel advance(n: size, dt: f32, particles: mut [Particle; n]) {
    #[must_vectorize]
    for i in 0..n {
        particles[i].at += dt * particles[i].speed;
        particles[i].age += 1;
    }
}

// run: n=1 by=0,1 tones=1,2,3 -> tones=-2,1,1
kernel rotate(n: size, by: c32, tones: mut [Tone; n]) {
    tones.phase *= by;
    tones.gain = tones.phase.im;
}

// run: n=2 state=99,1*99,5 x=7,8 -> state=1,8,1*98,7 y=5,1
// sweep: n=0,1,7,130 state=0..100
kernel delay(n: size, state: mut Delay, x: [f32; n], y: out [f32; n]) {
    for i in 0..n {
        y[i] = state.line[state.next];
        state.line[state.next] = x[i];
        state.next = (state.next + 1) % len(state.line);
    }
}

fn smooth(filter: mut Filter, x: f32) -> f32 {
    filter.last += filter.gain * (x - filter.last);
    filter.last
}

// run: n=2 filter=0.5,0 x=4,4 -> filter=0.5,3 y=2,3
kernel lowpass(n: size, filter: mut Filter, x: [f32; n], y: out [f32; n]) {
    for i in 0..n {
        y[i] = smooth(filter, x[i]);
    }
}

// run: n=2 bodies=1,2,3,4,5,6 -> 9
kernel scratch(n: size, bodies: [Body; n]) -> f32 {
    let mut padded: [Body; n + 1] = Body { x: 4, y: 0, mass: 0 };
    padded[1..] = bodies;
    maximum(padded.x) + maximum(padded.y)
}

// run: n=2 every=2 bodies=1,2,3,4,5,6,7,8,9 -> bodies=3,2,3,4,5,6,15,8,9
// sweep: every=1,2,3
kernel strided(every: size, n: size, bodies: mut [Body; n] stride(every)) {
    bodies.x += bodies.y;
}

// run: n=2 source=1,2,3,4,5,6 -> target=2,1,3,5,4,6
// run: n=2 source=&target[0] target=1,2,3,4,5,6 -> target=2,1,3,5,4,6
kernel mirror(n: size, source: [Body; n], target: out [Body; n] may_be source) {
    for i in 0..n {
        target[i] = Body { x: source[i].y, y: source[i].x, mass: source[i].mass };
    }
}

// run: n=2 source=&target[0] target=1,2,3,true,4,5,6,7,false,8 -> target=5,6,7,false,8,1,2,3,true,4
kernel backwards(n: size, source: [Sample; n], target: out [Sample; n] may_be source) {
    target[..] = reverse(source);
}

struct Compact { a: f16, b: bf16, c: u16, d: u8 }

// run: n=1 items=1,2,3,4 -> items=2,4,7,5
kernel halves(n: size, items: mut [Compact; n]) {
    for i in 0..n {
        let old = items[i];
        items[i] = Compact { a: old.a + 1, b: old.b * 2, c: old.c + old.d as u16, d: old.d + 1 };
    }
}
