//! Programs are compiled, verified and interpreted, and compared with values worked out from the language's rules.

mod arrays;
mod complex;
mod control;
mod controls;
mod entry;
mod errors;
mod files;
mod fpcore;
mod functions;
mod guesses;
mod limits;
mod literals;
mod origins;
mod reductions;
mod scalars;
mod shape_of_ir;
mod standard;
mod structs;
mod tolerances;
mod values;

use nc_dialects::{Argument, Diagnostic, Function, Module, Scalar, Sources, Status, interpret, verify};
use nc_frontend::Options;

/// Compiles on a stack as large as the one that `nc` uses.
fn compile_named(name: &str, source: &str, options: &Options) -> (Sources, Result<Module, Vec<Diagnostic>>) {
    let mut sources = Sources::default();
    let file = sources.add(name, source);
    let module = std::thread::scope(|scope| {
        let compile = || nc_frontend::compile(&mut sources, file, options);
        std::thread::Builder::new()
            .stack_size(256 << 20)
            .spawn_scoped(scope, compile)
            .unwrap()
            .join()
            .unwrap()
    });
    module.iter().flat_map(|module| &module.kernels).for_each(|kernel| verify(kernel).unwrap());
    (sources, module)
}

fn compile(source: &str) -> Result<Module, Vec<Diagnostic>> {
    compile_named("test.nc", source, &Options::default()).1
}

/// The last kernel of a program.
#[track_caller]
fn kernel(source: &str) -> Function {
    compile(source).unwrap().kernels.pop().unwrap()
}

/// The `name=a,b,c` pairs of a call.
fn pairs(text: &str) -> Vec<(&str, Vec<&str>)> {
    let pairs = text.split_whitespace().map(|pair| pair.split_once('=').unwrap());
    pairs.map(|(name, values)| (name, values.split_terminator(',').collect())).collect()
}

/// The arguments for `inputs`, with zeros for the parameters that it leaves out.
fn arguments(kernel: &Function, inputs: &str) -> Vec<Argument> {
    let (parameters, inputs) = (&kernel.signature.parameters, pairs(inputs));
    assert!(inputs.iter().all(|(name, _)| parameters.iter().any(|parameter| parameter.name == *name)));
    let lanes = |position: usize| {
        let (_, values) = inputs.iter().find(|(name, _)| *name == parameters[position].name)?;
        Some(
            values
                .iter()
                .zip(parameters[position].lane_places())
                .map(|(value, (_, scalar))| scalar.parse(value).unwrap())
                .collect::<Vec<u64>>(),
        )
    };
    let argument = |position: usize| {
        let parameter = &parameters[position];
        let count =
            parameter.lane_count(&|size| Some(lanes(size)?[0] as i64)).filter(|&count| count < 1 << 20);
        match (lanes(position), parameter.by_value()) {
            (lanes, Some(_)) => Argument::Scalar(lanes.map_or(0, |lanes| lanes[0])),
            (Some(lanes), None) => parameter.pack(lanes),
            (None, None) => Argument::from_lanes(parameter.lane_type(), vec![0; count.unwrap_or(1)]),
        }
    };
    (0..parameters.len()).map(argument).collect()
}

/// Calls a kernel. `expected` is `name=values` pairs, or the status of a call that fails.
#[track_caller]
fn call(kernel: &Function, inputs: &str, expected: &str) {
    let outcome = interpret(kernel, &arguments(kernel, inputs)).unwrap();
    if !expected.contains('=') {
        return assert_eq!(outcome.status.to_string(), expected, "with {inputs}");
    }
    assert_eq!(outcome.status, Status::OK, "with {inputs}");
    for (name, values) in pairs(expected) {
        let position =
            kernel.signature.parameters.iter().position(|parameter| parameter.name == name).unwrap();
        let parameter = &kernel.signature.parameters[position];
        let show = |(scalar, bits): (Scalar, u64)| {
            if scalar.is_nan(bits) { "NaN".into() } else { scalar.format(bits) }
        };
        let actual: Vec<String> =
            parameter.unpack(&outcome.arguments[position]).into_iter().map(show).collect();
        let typed = values.iter().zip(parameter.lane_places());
        let wanted: Vec<String> =
            typed.map(|(value, (_, scalar))| show((scalar, scalar.parse(value).unwrap()))).collect();
        assert_eq!(actual, wanted, "`{name}` with {inputs}");
    }
}

/// Makes each call, written `inputs -> expected`, of the last kernel of a program.
#[track_caller]
fn run(source: &str, calls: &[&str]) {
    let kernel = kernel(source);
    for text in calls {
        let (inputs, expected) = text.split_once("-> ").unwrap();
        call(&kernel, inputs, expected);
    }
}

/// Demands the value of a block of code that has this type.
#[track_caller]
fn evaluates(ty: &str, code: &str, expected: &str) {
    run(&format!("kernel k() -> {ty} {{ {code} }}"), &[&format!("-> result={expected}")]);
}

/// Demands exactly one error, with this in its message and its caret under `culprit`.
#[track_caller]
fn refuses(source: &str, message: &str, culprit: &str) -> Diagnostic {
    let Err(mut errors) = compile(source) else { panic!("no error in {source}") };
    assert!(errors.len() == 1 && errors[0].message.contains(message), "{errors:#?}");
    let span = errors[0].labels[0].0;
    assert_eq!(&source[span.start as usize..span.end as usize], culprit, "{errors:#?}");
    errors.remove(0)
}
