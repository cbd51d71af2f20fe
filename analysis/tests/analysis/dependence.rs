//! Loops over one flat array, with each subscript given by its coefficients.

use std::collections::HashMap;

use fastrand::Rng;
use nc_analysis::{DependenceKind, Dependences, Distance, Facts};
use nc_dialects::{Arith, Builder, Dialect, Function, Memory, Op, Scalar, Space, Type, Value, View};

/// `i * (by_i + by_i_n * n) + j * by_j + n * by_n + constant`
#[derive(Clone, Copy, Debug, Default)]
struct Access {
    writes: bool,
    is_inner: bool,
    by_i: i64,
    by_i_n: i64,
    by_j: i64,
    by_n: i64,
    constant: i64,
}

fn read(by_i: i64, constant: i64) -> Access {
    Access { by_i, constant, ..Access::default() }
}

fn write(by_i: i64, constant: i64) -> Access {
    Access { writes: true, ..read(by_i, constant) }
}

/// `for i in 0..n step step`, with each run of inner accesses in a loop of `j` up to `i` or `n`.
#[derive(Debug)]
struct Nest {
    step: i64,
    is_triangular: bool,
    accesses: Vec<Access>,
}

impl Nest {
    fn of(accesses: &[Access]) -> Nest {
        Nest { step: 1, is_triangular: false, accesses: accesses.to_vec() }
    }

    fn runs(&self) -> impl Iterator<Item = &[Access]> {
        self.accesses.chunk_by(|a, b| a.is_inner == b.is_inner)
    }

    /// The kernel, its outer loop and its accesses.
    fn build(&self) -> (Function, Op, Vec<Op>) {
        let text =
            "numeric kernel @nest(%n: size, %a: mut [i64; %n, %n]) {\n%ok = const 0 : i32\nyield %ok\n}";
        let empty: Function = text.parse().unwrap();
        let mut builder = Builder::new(empty.signature, empty.span, Dialect::Numeric);
        let [n, a] = builder.arguments()[..] else { unreachable!() };
        let [zero, one, step, length] = [0, 1, self.step, 1 << 40].map(|number| builder.index(number));
        let view = Memory::View(View { element: Scalar::I64, space: Space(1) });
        builder.value(view.clone(), &[a, n, n, n, one], Type::I64);
        let flat = builder.value(view, &[a, length, one], Type::I64);
        builder.for_loop([zero, n, step], &[], |builder, i, _| {
            for run in self.runs() {
                let emit = |builder: &mut Builder, j, _: &[Value]| {
                    run.iter().for_each(|access| access.emit(builder, flat, [i, j, n]));
                    Vec::new()
                };
                if run[0].is_inner {
                    builder.for_loop([zero, if self.is_triangular { i } else { n }, one], &[], emit);
                } else {
                    emit(builder, zero, &[]);
                }
            }
            Vec::new()
        });
        let status = builder.int(Type::I32, 0);
        let function = builder.finish(status);
        let mut ops = function.ops_within(function.body);
        let looped = *ops.iter().find(|&&op| function[op].kind.is_loop()).unwrap();
        ops.retain(|&op| function.indexed_access(op).is_some());
        (function, looped, ops)
    }

    fn max_lanes(&self) -> Option<u64> {
        let (function, looped, _) = self.build();
        Dependences::new(&Facts::new(&function), looped).max_lanes().map(|limit| limit.lanes)
    }

    /// Each dependence that a run has: the positions of its source and sink, and its distance.
    fn trace(&self, n: i64) -> Vec<(usize, usize, u64)> {
        let (mut touched, mut found) = (HashMap::<i64, Vec<(usize, u64)>>::new(), Vec::new());
        for (i, now) in (0..n).step_by(self.step as usize).zip(0..) {
            let mut first = 0;
            for run in self.runs() {
                let count = if !run[0].is_inner {
                    1
                } else if self.is_triangular {
                    i
                } else {
                    n
                };
                for (j, (access, sink)) in
                    (0..count).flat_map(|j| run.iter().zip(first..).map(move |each| (j, each)))
                {
                    let place = i * (access.by_i + access.by_i_n * n)
                        + j * access.by_j
                        + n * access.by_n
                        + access.constant;
                    let earlier = touched.entry(place).or_default();
                    let conflicts =
                        earlier.iter().filter(|&&(source, _)| access.writes || self.accesses[source].writes);
                    found.extend(conflicts.map(|&(source, then)| (source, sink, now - then)));
                    earlier.push((sink, now));
                }
                first += run.len();
            }
        }
        found
    }
}

impl Access {
    fn emit(&self, builder: &mut Builder, view: Value, [i, j, n]: [Value; 3]) {
        let (row, mut index) = (builder.arith(Arith::Mul, &[i, n]), builder.index(0));
        for (value, factor) in [(row, self.by_i_n), (i, self.by_i), (j, self.by_j), (n, self.by_n)] {
            let term = builder.arith_with(Arith::Mul, value, factor);
            index = builder.arith(Arith::Add, &[index, term]);
        }
        let index = builder.arith_with(Arith::Add, index, self.constant);
        if self.writes {
            builder.store(i, view, &[index]);
        } else {
            builder.load(view, &[index]);
        }
    }
}

#[test]
fn the_graph_has_every_dependence_of_a_run() {
    for seed in 0..1500 {
        let mut random = Rng::with_seed(seed);
        let mut pick = |choices: &[i64]| choices[random.usize(..choices.len())];
        let mut access = |_| Access {
            writes: pick(&[0, 1]) == 1,
            is_inner: pick(&[0, 0, 1]) == 1,
            by_i: pick(&[0, 1, 1, 1, 2, -1]),
            by_i_n: pick(&[0, 0, 0, 1]),
            by_j: pick(&[0, 1, 1, 2, -1]),
            by_n: pick(&[0, 0, 0, 1]),
            constant: pick(&[0, 0, 1, 2, 4, -1]),
        };
        let accesses = (0..4).map(&mut access).collect();
        let nest = Nest { accesses, step: pick(&[1, 1, 2]), is_triangular: pick(&[0, 1]) == 1 };
        let (function, looped, ops) = nest.build();
        let facts = Facts::new(&function);
        let dependences = Dependences::new(&facts, looped);
        let graph = dependences.graph();
        for (source, sink, apart) in [1, 2, 3, 6].into_iter().flat_map(|n| nest.trace(n)) {
            let allowed =
                if apart == 0 { [Distance::Zero; 2] } else { [Distance::Constant(apart), Distance::Unknown] };
            let mut edges =
                graph.edge_weights().filter(|edge| (edge.source, edge.sink) == (ops[source], ops[sink]));
            assert!(
                edges.any(|edge| allowed.contains(&edge.distance)),
                "{source} to {sink} by {apart} in {nest:#?}"
            );
            assert!(apart != 0 || dependences.may_alias(ops[source], ops[sink]), "{nest:#?}");
        }
    }
}

#[test]
fn only_backward_dependences_limit_the_lanes() {
    assert_eq!(Nest::of(&[read(1, 0), write(1, 0)]).max_lanes(), None);
    assert_eq!(Nest::of(&[read(1, 1), write(1, 0)]).max_lanes(), None);
    assert_eq!(Nest::of(&[read(1, 0), write(1, 4)]).max_lanes(), Some(4));
    assert_eq!(Nest::of(&[read(2, 0), write(2, 3)]).max_lanes(), None);
    assert_eq!(Nest::of(&[read(0, 0), write(0, 0)]).max_lanes(), Some(1));
    assert_eq!(Nest::of(&[write(0, 0)]).max_lanes(), None);
    assert_eq!(Nest { step: 2, ..Nest::of(&[read(1, 0), write(1, 4)]) }.max_lanes(), Some(2));
}

#[test]
fn the_prover_separates_ranges() {
    assert_eq!(Nest::of(&[read(1, 0), Access { by_n: 1, ..write(1, 0) }]).max_lanes(), None);
    let row = |access| Access { is_inner: true, by_i_n: 1, by_j: 1, ..access };
    assert_eq!(Nest::of(&[row(read(0, 0)), row(write(0, 0))]).max_lanes(), None);
    assert_eq!(Nest::of(&[row(read(0, 0)), row(write(0, 1))]).max_lanes(), Some(1));

    let earlier = Access { is_inner: true, by_j: 1, ..read(0, 0) };
    let (function, looped, ops) = Nest { is_triangular: true, ..Nest::of(&[earlier, write(1, 0)]) }.build();
    let facts = Facts::new(&function);
    let dependences = Dependences::new(&facts, looped);
    assert!(!dependences.may_alias(ops[0], ops[1]));
    let edges: Vec<_> = dependences.graph().edge_weights().map(|edge| (edge.kind, edge.distance)).collect();
    assert_eq!(edges, [(DependenceKind::Flow, Distance::Unknown)]);
}

#[test]
fn thousands_of_constant_offsets_give_one_edge_each() {
    let count = 4000;
    let accesses: Vec<Access> =
        [read, write].iter().flat_map(|make| (0..count).map(move |k| make(count, k))).collect();
    let (function, looped, _) = Nest::of(&accesses).build();
    let facts = Facts::new(&function);
    let dependences = Dependences::new(&facts, looped);
    assert_eq!((dependences.graph().edge_count(), dependences.max_lanes()), (count as usize, None));
}
