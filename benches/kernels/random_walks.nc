// group: batch7
// sizes: n=100 steps=50; n=5003 steps=250
// tolerance: 0.0001

/// Takes each path through its steps, by a xorshift generator of its own.
kernel random_walks(n: size, steps: size, seed: [u32; n], price: out [f32; n]) {
    for p in 0..n {
        let (mut state, mut s) = (seed[p] | 1, 1.0f32);
        for t in 0..steps {
            state ^= state << 13;
            state ^= state >> 17;
            state ^= state << 5;
            s *= 0.99 + 0.02 * ((state >> 8) as f32 / 16777216.0);
        }
        price[p] = s;
    }
}
