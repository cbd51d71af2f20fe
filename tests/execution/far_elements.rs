//! An element whose offset in bytes does not fit 32 bits. Its array is too large to copy for each call.

use std::path::Path;

use nc::{Options, Program};
use nc_backend::Caller;
use nc_dialects::Status;

use crate::compiled::{Compiled, targets};

const SOURCE: &str = "kernel far(m: size, x: [i32; m], n: size, index: [i32; n], y: out [i32; n]) {
    for i in 0..n { y[i] = x[index[i]] + x[538200000] + x[m - n + i]; }
}";

#[test]
fn an_element_past_two_gigabytes_is_reached() {
    // Pages of zeros that nothing touches take no memory.
    let mut x = vec![0i32; 538_200_001];
    x[538_200_000] = 7;
    let index = [538_200_000i32; 67];
    let program = Program::from_source(Path::new("far.nc"), SOURCE, &Options::default()).unwrap();
    let signature = &program.module.kernels[0].signature;
    for target in targets() {
        let compiled = Compiled::new(program.clone(), &target).unwrap();
        let mut y = [0i32; 67];
        let words = [x.len() as u64, x.as_ptr() as u64, 67, index.as_ptr() as u64, y.as_mut_ptr() as u64];
        // SAFETY: these are the kernel's arguments, and each array is as long as its size says.
        let status = unsafe { Caller::new().unwrap().call_with_words(compiled.entry, signature, &words) };
        assert_eq!((status.unwrap(), &y[..66], y[66]), (Status::OK, &[14; 66][..], 21), "on {}", target.name);
    }
}
