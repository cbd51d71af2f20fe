// group: batch5
// sizes: n=100 m=12; n=2000 m=200
// fill: centre=-5..5 radius=0.2..1
// tolerance: 1e-09

/// How far each photon flies from the origin, in lengths of its direction, before it meets a sphere.
kernel first_hit(n: size, m: size, direction: [f64; n, 3], centre: [f64; m, 3], radius: [f64; m], y: out [f64; n]) {
    for i in 0..n {
        let (d, mut nearest) = (direction[i], 100.0);
        for s in 0..m {
            let b = sum(d * centre[s]);
            let square = b * b - sum(d * d) * (sum(centre[s] * centre[s]) - radius[s] * radius[s]);
            if square > 0.0 {
                let t = (b - sqrt(square)) / sum(d * d);
                if t > 0.0 && t < nearest { nearest = t; }
            }
        }
        y[i] = nearest;
    }
}
