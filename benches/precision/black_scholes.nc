// sizes: n=10000

const RATE = 0.03;
const VOL = 0.3;

fn normal_cdf(x: f64) -> f64 { 0.5 + 0.5 * erf(x * sqrt(0.5f64)) }

/// The prices of European calls.
#[retype]
kernel black_scholes(n: size, spot: [f64; n] in 50.0..=150.0, strike: [f64; n] in 50.0..=150.0,
                     years: [f64; n] in 0.25..=5.0, call: out [f64; n] within abs 0.22) {
    for i in 0..n {
        let spread = VOL * sqrt(years[i]);
        let d1 = (log(spot[i] / strike[i]) + (RATE + 0.5 * VOL * VOL) * years[i]) / spread;
        call[i] = spot[i] * normal_cdf(d1) - strike[i] * exp(-RATE * years[i]) * normal_cdf(d1 - spread);
    }
}
