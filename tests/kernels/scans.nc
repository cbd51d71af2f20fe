// Loops that use a running total, or a value of the iteration before.
// types: f32 u8 i32
type T = f32;

// run: n=100 x=1*100 -> y=1..101 100
// sweep consistent:
// sweep fast: x=1,2,3
kernel inclusive(n: size, x: [T; n], y: out [T; n]) -> T {
    let mut total: T = 0;
    for i in 0..n {
        total += x[i];
        y[i] = total;
    }
    total
}

// run: n=70 x=1*30,0*10,1*30 -> y=0..30,30*10,30..60 60
kernel ranks(n: size, x: [T; n], y: out [i32; n]) -> i32 {
    let mut count: i32 = 0;
    for i in 0..n {
        y[i] = count;
        if x[i] != 0 { count += 1; }
    }
    count
}

// run: n=70 y=1*70 -> y=1..71
// sweep consistent:
// sweep fast: y=1,2,3
kernel through_memory(n: size, y: mut [T; n]) {
    for i in 1..n { y[i] += y[i - 1]; }
}

// run: n=40 x=1*20,5,2*19 -> y=0*21,3*19
// run f32: n=40 x=1*20,NaN,5,2*18 -> y=0*20,NaN,0,3*18
kernel drawdown(n: size, x: [T; n], y: out [T; n]) {
    let mut peak: T = 0;
    for i in 0..n {
        if x[i] > peak { peak = x[i]; }
        y[i] = peak - x[i];
    }
}

// run: n=40 x=9*20,5,7*19 -> y=9*20,5*20
// run f32: n=40 x=9*20,NaN,7*19 -> y=9*20,NaN*20
kernel lowest_so_far(n: size, x: [T; n], y: out [T; n]) {
    let mut low: T = 100;
    for i in 0..n {
        low = min(low, x[i]);
        y[i] = low;
    }
}

// run: n=40 x=1..41 -> x=1,2*39 40
kernel differences_in_place(n: size, x: mut [T; n]) -> T {
    let mut older: T = 0;
    let mut old: T = 0;
    for i in 0..n {
        let new = x[i];
        x[i] = new - older;
        older = old;
        old = new;
    }
    old
}
