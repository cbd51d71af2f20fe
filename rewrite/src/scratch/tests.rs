use nc_dialects::{
    Argument, Control, Function, Kind, Memory, Op, Status, compare, interpret_with_fuel, verify,
};

use super::{FRAME_BYTES, scratch};

/// A kernel that gives the value `%answer` which `body` computes from `%n` and `%k`.
fn kernel(body: &str) -> Function {
    let text = format!(
        "vector kernel @test(%n: i64, %k: i64, %result: result i64) {{
            %zero = const 0 : i64
            %one = const 1 : i64
            %known = le %zero, %k : bool
            check<NC_ERR_ARGUMENT> %known
            {body}
            write<@0> %answer, %result
            %ok = const 0 : i32
            yield %ok
        }}"
    );
    text.parse().unwrap_or_else(|error| panic!("{error:?}"))
}

/// Allocates `bytes`, writes to its first and last byte, and gives the address modulo 64 as `%{name}`.
fn touch(name: &str, bytes: &str) -> String {
    format!(
        "%{name}_start = alloc {bytes} : i64
         %{name}_end = add %{name}_start, {bytes} : i64
         %{name}_byte = const 7 : u8
         write<@1> %{name}_byte, %{name}_start
         write<@1, -1> %{name}_byte, %{name}_end
         %{name}_low = const 63 : i64
         %{name} = and %{name}_start, %{name}_low : i64\n"
    )
}

fn arguments(n: i64, k: i64) -> [Argument; 3] {
    [Argument::scalar(n), Argument::scalar(k), Argument::array(&[-1i64])]
}

/// The interpreter also faults on a leak, a second `free` or a stray access.
fn status(function: &Function, n: i64, k: i64) -> Status {
    let lowered = scratch(function);
    verify(&lowered).unwrap();
    assert!(!kinds(&lowered).contains(&Memory::Alloc.into()));
    compare(function, &lowered, &arguments(n, k)).unwrap().status
}

fn kinds(function: &Function) -> Vec<Kind> {
    function.ops_within(function.body).into_iter().map(|op| function[op].kind.clone()).collect()
}

#[test]
fn a_size_with_a_small_bound_needs_no_heap() {
    let bounded = "%most = const 900 : i64\n %some = min %k, %most : i64\n";
    let function = kernel(&[bounded, &touch("first", "%most"), &touch("answer", "%some")].concat());
    assert_eq!([1, 5000].map(|k| status(&function, 0, k)), [Status::OK; 2]);
    assert!(!kinds(&scratch(&function)).contains(&Memory::Call("malloc").into()));
}

#[test]
fn the_frame_is_capped() {
    let sites: String = (0..9).map(|site| touch(&format!("site{site}"), "%size")).collect();
    let function = kernel(&["%size = const 20000 : i64\n", &sites, &touch("answer", "%n")].concat());
    assert_eq!([1, 100_000].map(|n| status(&function, n, 0)), [Status::OK; 2]);
    let size = |kind: &Kind| if let Kind::Memory(Memory::Stack(bytes)) = kind { *bytes } else { 0 };
    assert!(kinds(&scratch(&function)).iter().map(size).sum::<u32>() <= FRAME_BYTES + 256);
}

#[test]
fn any_size_works_or_fails_cleanly() {
    let function = kernel(&[touch("first", "%k"), touch("answer", "%n")].concat());
    for k in [1, 9000] {
        for n in [1, 4095, 4096, 4097, 100_000] {
            assert_eq!(status(&function, n, k), Status::OK);
        }
        for n in [-1, -63, 1 << 40, i64::MAX, i64::MIN] {
            assert_eq!(status(&function, n, k), Status::ALLOC);
        }
    }
}

#[test]
fn entry_checks_stay_outside_and_later_failures_free() {
    let function =
        kernel(&(touch("answer", "%n") + "%fine = lt %k, %one : bool\n check<NC_ERR_BOUNDS> %fine"));
    assert_eq!(
        [-1, 0, 1].map(|k| status(&function, 50_000, k)),
        [Status::ARGUMENT, Status::OK, Status::BOUNDS]
    );
    let kinds = kinds(&scratch(&function));
    let position = |control: Control| kinds.iter().position(|kind| *kind == control.into()).unwrap();
    assert!(position(Control::Check(Status::ARGUMENT)) < position(Control::Attempt));
}

#[test]
fn a_loop_keeps_its_block_and_grows_it() {
    let function = kernel(&format!(
        "%trips = const 200 : i64
         %answer = for %zero to %trips step %one carry %zero : i64 (%i: i64, %so_far: i64) {{
             %growth = mul %i, %k : i64
             %bytes = add %n, %growth : i64
             {}
             %next = or %so_far, %inner : i64
             yield %next
         }}",
        touch("inner", "%bytes")
    ));
    for (n, k) in [(1, 0), (1, 100), (5000, 0), (5000, 1), (5000, 700)] {
        assert_eq!(status(&function, n, k), Status::OK);
    }
    assert_eq!(status(&function, 5000, 1 << 40), Status::ALLOC);

    // A call that must not happen in every iteration is made to use up the fuel if it does.
    let mut lowered = scratch(&function);
    let is_call = |op: Op| lowered[op].kind == Memory::Call("malloc").into();
    let regions = lowered.ops_within(lowered.body).into_iter().flat_map(|op| lowered[op].regions.clone());
    let calling =
        regions.into_iter().find(|&region| lowered[region].ops.iter().any(|&op| is_call(op))).unwrap();
    let harmless =
        lowered.ops_within(lowered.body).into_iter().find(|&op| matches!(lowered[op].kind, Kind::Const(_)));
    lowered[calling].ops.extend([harmless.unwrap(); 10_000]);
    interpret_with_fuel(&lowered, &arguments(5000, 10), 50_000).unwrap();
}
