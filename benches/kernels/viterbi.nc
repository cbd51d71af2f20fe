// group: batch7
// sizes: t=20 n=12; t=100 n=96
// tolerance: 1e-05

/// The best score of a path to each state at each time, and the state before it.
kernel viterbi(t: size, n: size, pass: [f32; n, n], emit: [f32; t, n], score: mut [f32; t + 1, n], back: out [i32; t, n]) {
    for k in 0..t, j in 0..n {
        let (mut best, mut from) = (-1e30, 0);
        for i in 0..n {
            let s = score[k, i] + pass[i, j];
            if s > best { (best, from) = (s, i as i32); }
        }
        score[k + 1, j] = best + emit[k, j];
        back[k, j] = from;
    }
}
