//! An element whose offset in bytes does not fit 32 bits. Its array is too large to copy for each call.

use std::path::Path;

use nc::{Options, Program};
use nc_backend::Pages;
use nc_dialects::{Argument, Status};
use nc_testing::targets;

use crate::compiled::Compiled;

const SOURCE: &str = "kernel far(m: size, x: [i32; m], n: size, index: [i32; n], y: out [i32; n]) {
    for i in 0..n { y[i] = x[index[i]] + x[538200000] + x[m - n + i]; }
}";

#[test]
fn an_element_past_two_gigabytes_is_reached() {
    const FAR: usize = 538_200_000;
    // Pages of zeros that nothing touches take no memory.
    let prepare = |pages: &mut [Pages]| {
        let [x, index, y] = pages else { unreachable!() };
        x[4 * FAR] = 7;
        index[..4 * 67].copy_from_slice(&(FAR as i32).to_le_bytes().repeat(67));
        vec![FAR as u64 + 1, x.address, 67, index.address, y.address]
    };
    let program = Program::from_source(Path::new("far.nc"), SOURCE, &Options::default()).unwrap();
    let signature = &program.module.kernels[0].signature;
    for target in targets() {
        let compiled = Compiled::new(program.clone(), &target).unwrap();
        // SAFETY: these are the kernel's arguments, and each array is as long as its size says.
        let result =
            unsafe { compiled.loaded.call_in_place(signature, &[4 * (FAR + 1), 4 * 67, 4 * 67], prepare) };
        let (status, pages) = result.unwrap();
        let y = Argument::Buffer(pages[2][..4 * 67].into()).values::<i32>();
        assert_eq!((status, &y[..66], y[66]), (Status::OK, &[14; 66][..], 21), "on {}", target.name);
    }
}
