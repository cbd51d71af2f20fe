#![cfg(target_arch = "x86_64")]

use std::ffi::c_void;

use dynasmrt::x64::X64Relocation;
use dynasmrt::{DynasmApi, VecAssembler, dynasm};
use nc_dialects::{Argument, Function, Signature, Status};

use crate::{Caller, Fixup, FixupKind, FixupTarget, Image, Jit, Position, Symbol};

fn signature(header: &str) -> Signature {
    let text = format!("numeric kernel @{header} {{\n %ok = const 0 : i32\n yield %ok\n}}");
    text.parse::<Function>().unwrap().signature
}

/// `constant()` gives 1234 from the data, `magnitude(x)` calls C's `abs`, `spoil()` changes `r13`, and
/// `numbered_K()` gives `K`.
pub(crate) fn example_image() -> Image {
    let mut image = Image { data: [[0; 4], 1234i32.to_le_bytes()].concat(), ..Image::default() };
    let mut code = VecAssembler::<X64Relocation>::new(0);
    let mut starts = vec![("constant".to_string(), code.offset().0)];
    let reaches =
        |origin: usize, target| Fixup { offset: origin - 4, kind: FixupKind::Relative32 { origin }, target };
    dynasm!(code; .arch x64; mov eax, [rip + 0]);
    image.fixups.push(reaches(code.offset().0, FixupTarget::Data(4)));
    dynasm!(code; .arch x64; ret);
    starts.push(("magnitude".into(), code.offset().0));
    dynasm!(code; .arch x64; jmp QWORD [rip + 0]);
    let [_, abs] = ["free", "abs"].map(|name| image.import(name));
    image.fixups.push(reaches(code.offset().0, abs));
    starts.push(("spoil".into(), code.offset().0));
    dynasm!(code; .arch x64; inc r13; ret);
    for number in 0..20 {
        starts.push((format!("numbered_{number}"), code.offset().0));
        dynasm!(code; .arch x64; mov eax, number; ret);
    }
    image.code = code.finalize().unwrap();
    let ends = starts.iter().skip(1).map(|(_, start)| *start).chain([image.code.len()]);
    let symbol = |((name, offset), end): (&(String, usize), usize)| Symbol {
        name: name.clone(),
        offset: *offset,
        size: end - offset,
        ..Symbol::default()
    };
    image.kernels = starts.iter().zip(ends).map(symbol).collect();
    image
}

#[test]
fn an_image_reaches_its_data_and_imports() {
    let jit = Jit::new(&example_image()).unwrap();
    // SAFETY: the example's functions have these signatures, and the trampoline restores `r13`.
    let call = |header, arguments: &[Argument]| unsafe { jit.call(&signature(header), arguments) };
    assert_eq!(call("constant()", &[]).unwrap().status, Status(1234));
    assert_eq!(call("magnitude(%x: i32)", &[Argument::scalar(-7i32)]).unwrap().status, Status(7));
    assert_eq!(call("spoil()", &[]).unwrap_err().to_string(), "the kernel did not keep r13");
    assert_eq!(call("absent()", &[]).unwrap_err().to_string(), "there is no kernel `absent`");
    assert_eq!(
        call("magnitude(%x: i32)", &[]).unwrap_err().to_string(),
        "`magnitude` takes 1 arguments, not 0"
    );
}

#[test]
fn an_unknown_import_is_named() {
    let image = Image { imports: vec!["no_such_function"], ..Image::default() };
    assert_eq!(Jit::new(&image).err().unwrap().to_string(), "the C library has no `no_such_function`");
}

#[test]
fn arrays_lie_where_they_are_asked_to() {
    extern "C" fn locate(x: usize, inside: usize, null: usize) -> i32 {
        if inside == x + 8 && null == 0 { (x % 4096) as i32 } else { -1 }
    }
    let signature = signature("locate(%x: [f32; 7], %inside: [f32; 2], %null: [f32; 0])");
    let arguments = [Argument::array(&[0f32; 7]), Argument::Inside { buffer: 0, offset: 8 }, Argument::Null];
    let mut caller = Caller::new().unwrap();
    let offset = |position| {
        // SAFETY: the signature is that of `locate`, which touches no memory.
        let outcome = unsafe { caller.call(locate as *const c_void, &signature, &arguments, position) };
        outcome.unwrap().status.0
    };
    assert_eq!(Position::ALL.map(offset), [4096 - 28, 0, 4]);
}
