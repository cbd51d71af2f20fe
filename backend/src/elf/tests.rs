#![cfg(target_arch = "x86_64")]
#![allow(unsafe_code)]

use std::path::Path;
use std::process::Command;

use libloading::Library;
use object::read::elf::{ElfFile64, ProgramHeader};
use object::{Endianness, Object, ObjectSection, ObjectSymbol, SectionKind, elf};
use tempfile::TempDir;

use crate::jit::tests::example_image;
use crate::{Image, shared_object};

/// A directory that holds the image as `libkernel.so`, and that library, loaded.
fn load(image: &Image) -> (TempDir, Library) {
    let directory = TempDir::new().unwrap();
    let path = directory.path().join("libkernel.so");
    std::fs::write(&path, shared_object(image)).unwrap();
    // SAFETY: loading runs none of the library's code.
    (directory, unsafe { Library::new(&path) }.unwrap())
}

/// The example, with nothing imported.
fn self_contained() -> Image {
    let mut image = example_image();
    image.imports.clear();
    image.fixups.truncate(1);
    image
}

/// Calls a function of the example, if the library has it.
fn call(library: &Library, name: &str, argument: i32) -> Option<i32> {
    // SAFETY: the functions that these tests name take at most one `int`, and return one.
    unsafe { library.get::<extern "C" fn(i32) -> i32>(name) }.ok().map(|function| function(argument))
}

#[test]
fn dlopen_finds_every_kernel_and_no_other() {
    let (_directory, library) = load(&example_image());
    assert_eq!(call(&library, "constant", 0), Some(1234));
    assert_eq!(call(&library, "magnitude", -9), Some(9));
    for number in 0..200 {
        assert_eq!(call(&library, &format!("numbered_{number}"), 0), (number < 20).then_some(number));
    }
    assert_eq!(call(&load(&self_contained()).1, "constant", 0), Some(1234));
    assert_eq!(call(&load(&Image::default()).1, "constant", 0), None);
}

#[test]
fn a_c_program_links_against_it() {
    let (directory, _) = load(&example_image());
    let run = |program: &Path, arguments: &[&str]| {
        let output = Command::new(program).args(arguments).current_dir(&directory).output().unwrap();
        assert_eq!(String::from_utf8_lossy(&output.stderr), "");
        output.status.code()
    };
    let source =
        "int constant(void), magnitude(int); int main(void) { return constant() - magnitude(-1200); }";
    std::fs::write(directory.path().join("main.c"), source).unwrap();
    assert_eq!(
        run(Path::new("cc"), &["main.c", "-L.", "-lkernel", "-Wl,-rpath,$ORIGIN", "-o", "main"]),
        Some(0)
    );
    assert_eq!(run(&directory.path().join("main"), &[]), Some(34));
}

#[test]
fn only_instructions_are_executable_and_none_are_writable() {
    let image = example_image();
    let bytes = shared_object(&image);
    let file = ElfFile64::<Endianness>::parse(&*bytes).unwrap();
    let endian = file.endian();
    let code: Vec<_> = file.sections().filter(|section| section.kind() == SectionKind::Text).collect();
    assert_eq!(code.iter().map(|section| section.size()).collect::<Vec<_>>(), [image.code.len() as u64]);
    for kernel in &image.kernels {
        let symbol = file.dynamic_symbols().find(|symbol| symbol.name() == Ok(&kernel.name)).unwrap();
        assert_eq!(symbol.section_index(), Some(code[0].index()));
        assert_eq!(
            (symbol.address() - code[0].address(), symbol.size()),
            (kernel.offset as u64, kernel.size as u64)
        );
    }
    let segments = file.elf_program_headers();
    let executable: Vec<_> =
        segments.iter().filter(|segment| segment.p_flags(endian).contains(elf::PF_X)).collect();
    assert_eq!(
        executable.iter().map(|segment| segment.p_flags(endian)).collect::<Vec<_>>(),
        [elf::PF_R | elf::PF_X]
    );
    assert!(segments.iter().any(|segment| segment.p_type(endian) == elf::PT_GNU_STACK));
}

#[test]
fn the_c_library_is_needed_only_for_imports() {
    let names_it = |image| shared_object(&image).windows(7).any(|window| window == b"libc.so");
    assert!(names_it(example_image()));
    assert!(!names_it(self_contained()));
}
