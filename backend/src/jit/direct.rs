//! Calls a kernel with nothing around the call, for timing.

use std::ffi::c_void;
use std::io;

use nc_dialects::{Signature, Status};

/// How many arguments go in general registers, and in vector ones.
const GENERAL: usize = if cfg!(target_arch = "x86_64") { 6 } else { 8 };
const VECTOR: usize = 8;

/// The general registers, and then the words on the stack.
const WORDS: usize = 24;

/// Both conventions deal out the two kinds of register apart, and put what is left on the stack in order. So a
/// function of this type passes any shorter list of arguments too.
#[rustfmt::skip]
type Entry = unsafe extern "C" fn(
    f64, f64, f64, f64, f64, f64, f64, f64,
    u64, u64, u64, u64, u64, u64, u64, u64, u64, u64, u64, u64,
    u64, u64, u64, u64, u64, u64, u64, u64, u64, u64, u64, u64,
) -> i32;

pub struct DirectCall {
    entry: *const c_void,
    floats: [f64; VECTOR],
    words: [u64; WORDS],
}

impl DirectCall {
    /// `arguments` are the bits of each value, and the address of everything else.
    pub fn new(entry: *const c_void, signature: &Signature, arguments: &[u64]) -> io::Result<DirectCall> {
        let (mut floats, mut general, mut stacked) = (Vec::new(), Vec::new(), Vec::new());
        for (parameter, &bits) in signature.parameters.iter().zip(arguments) {
            match parameter.by_value() {
                Some(scalar) if scalar.is_float() && floats.len() < VECTOR => {
                    floats.push(f64::from_bits(bits))
                }
                Some(scalar) if scalar.is_float() => stacked.push(bits),
                _ if general.len() < GENERAL => general.push(bits),
                _ => stacked.push(bits),
            }
        }
        if GENERAL + stacked.len() > WORDS {
            return Err(io::Error::other("it has too many parameters to be timed"));
        }
        general.resize(GENERAL, 0);
        general.extend(stacked);
        let floats = std::array::from_fn(|position| floats.get(position).copied().unwrap_or(0.0));
        Ok(DirectCall {
            entry,
            floats,
            words: std::array::from_fn(|position| general.get(position).copied().unwrap_or(0)),
        })
    }

    /// # Safety
    /// The entry must still be a kernel of that signature which this processor can run, and each address must be good
    /// for its whole array.
    #[rustfmt::skip]
    pub unsafe fn call(&self) -> Status {
        let (f, w) = (&self.floats, &self.words);
        // SAFETY: the caller vouches for the kernel, which ignores the arguments that it does not have.
        Status(unsafe {
            std::mem::transmute::<*const c_void, Entry>(self.entry)(
                f[0], f[1], f[2], f[3], f[4], f[5], f[6], f[7],
                w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7], w[8], w[9], w[10], w[11],
                w[12], w[13], w[14], w[15], w[16], w[17], w[18], w[19], w[20], w[21], w[22], w[23],
            )
        })
    }
}
