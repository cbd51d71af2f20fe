//! Calls a kernel with nothing around the call.

use std::ffi::c_void;
use std::io;

use nc_dialects::{Parameter, Signature, Status};

/// How many arguments go in general registers, and in vector ones.
const GENERAL: usize = if cfg!(target_arch = "x86_64") { 6 } else { 8 };
const VECTOR: usize = 8;

/// The general registers, and then the words on the stack.
const WORDS: usize = 36;

/// Both conventions deal out the two kinds of register apart, and put what is left on the stack in order. So a
/// function of this type passes any shorter list of arguments too.
#[rustfmt::skip]
type Entry = unsafe extern "C" fn(
    f64, f64, f64, f64, f64, f64, f64, f64,
    u64, u64, u64, u64, u64, u64, u64, u64, u64, u64, u64, u64,
    u64, u64, u64, u64, u64, u64, u64, u64, u64, u64, u64, u64,
    u64, u64, u64, u64, u64, u64, u64, u64, u64, u64, u64, u64,
) -> i32;

pub struct DirectCall {
    entry: *const c_void,
    /// The vector registers, and then the words.
    places: [u64; VECTOR + WORDS],
}

impl DirectCall {
    /// Where each argument goes.
    pub fn places(signature: &Signature) -> io::Result<Vec<usize>> {
        let (mut floats, mut general, mut stacked) =
            (0..VECTOR, VECTOR..VECTOR + GENERAL, VECTOR + GENERAL..VECTOR + WORDS);
        let place = |parameter: &Parameter| {
            let is_float = parameter.by_value().is_some_and(|scalar| scalar.is_float());
            if is_float { floats.next() } else { general.next() }.or_else(|| stacked.next())
        };
        let places = signature.parameters.iter().map(place).collect::<Option<_>>();
        places.ok_or_else(|| {
            io::Error::other(format!("it has over {WORDS} parameters besides {VECTOR} floats"))
        })
    }

    /// `arguments` are the bits of each value, and the address of everything else.
    #[inline]
    pub fn new(entry: *const c_void, places: &[usize], arguments: &[u64]) -> DirectCall {
        let mut call = DirectCall { entry, places: [0; VECTOR + WORDS] };
        places.iter().zip(arguments).for_each(|(&place, &bits)| call.places[place] = bits);
        call
    }

    /// # Safety
    /// The entry must still be a kernel of that signature which this processor can run, and each address must be good
    /// for its whole array.
    #[inline]
    #[rustfmt::skip]
    pub unsafe fn call(&self) -> Status {
        let (f, w) = (std::array::from_fn::<f64, VECTOR, _>(|at| f64::from_bits(self.places[at])), &self.places[VECTOR..]);
        // SAFETY: the caller vouches for the kernel, which ignores the arguments that it does not have.
        Status(unsafe {
            std::mem::transmute::<*const c_void, Entry>(self.entry)(
                f[0], f[1], f[2], f[3], f[4], f[5], f[6], f[7],
                w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7], w[8], w[9], w[10], w[11],
                w[12], w[13], w[14], w[15], w[16], w[17], w[18], w[19], w[20], w[21], w[22], w[23],
                w[24], w[25], w[26], w[27], w[28], w[29], w[30], w[31], w[32], w[33], w[34], w[35],
            )
        })
    }
}
