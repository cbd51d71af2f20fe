//! Times `nc::Kernel::call` on few elements and on many: `cargo bench --bench rust_calls`.

use std::time::Instant;

fn main() -> nc::Result<()> {
    let saxpy = nc::Module::compile(include_str!("suite/saxpy.nc"))?.kernel("saxpy")?.clone();
    for (length, calls) in [(4, 1_000_000), (100_000, 2_000)] {
        let (x, mut y) = (vec![1.0_f32; length], vec![0.0_f32; length]);
        let mut least = f64::INFINITY;
        for _ in 0..7 {
            let start = Instant::now();
            for _ in 0..calls {
                saxpy.call([2.0_f32.into(), (&x[..]).into(), (&mut y[..]).into()])?;
            }
            least = least.min(start.elapsed().as_secs_f64() / f64::from(calls));
        }
        println!("Rust, {length} elements: {:.0} ns", least * 1e9);
    }
    Ok(())
}
