mod kernels {
    include!(concat!(env!("OUT_DIR"), "/kernels.rs"));
}

use kernels::{Body, KernelError};

fn main() -> Result<(), KernelError> {
    let bodies = [Body { place: [0.0, 4.0], mass: 1.0 }, Body { place: [4.0, 0.0], mass: 3.0 }];
    println!("{:?}", kernels::centre(&bodies)?);

    let mut matrix = [1.0; 6];
    kernels::scale(2, 2, 3, 5.0, &mut matrix)?;
    println!("{matrix:?}");

    let mut steps = [0; 2];
    kernels::steps(&[1, 4, 9], &mut steps)?;
    println!("{steps:?}");

    // A slice that is too short is refused, and never overrun.
    println!("{:?} {:?}", kernels::steps(&[1, 4], &mut steps), kernels::scale(2, 3, 4, 5.0, &mut matrix));
    Ok(())
}
