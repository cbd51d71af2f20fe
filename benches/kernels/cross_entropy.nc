// group: batch7
// sizes: m=100 n=10; m=64 n=1000
// fill: label=0..10
// tolerance: 1e-05

/// The loss of each row of logits.
kernel cross_entropy(m: size, n: size, x: [f32; m, n], label: [i32; m], loss: out [f32; m]) {
    for i in 0..m {
        let most = maximum(x[i]);
        loss[i] = log(sum(exp(x[i] - most))) + most - x[i, label[i]];
    }
}
