// group: batch5
// sizes: n=1000; n=100003
// fill: at=0..0.999
// tolerance: 0

const SIDE = 16;

/// Links the particles of each cell of the unit cube into a list.
kernel cell_lists(n: size, at: [f32; n, 3], head: out [i32; SIDE * SIDE * SIDE], next: out [i32; n]) {
    head[..] = -1;
    for p in 0..n {
        let place = (at[p] * SIDE) as i32;
        let cell = (place[0] * SIDE + place[1]) * SIDE + place[2];
        next[p] = head[cell];
        head[cell] = p as i32;
    }
}
