//! Splits permutes: finds the registers or the memory to draw on, and has the router connect them.

use nc_dialects::{ANY_LANE, Function, Kind, Op, Scalar, Target, Type, Value, Values, Vector};
use rustc_hash::FxHashMap;

use super::route::{
    BLOCK_BYTES, Cover, Lane, Place, Plan, Problem, Router, Row, Step, map_places, places, sources_of,
};
use super::{Pieces, Splitter};

/// Among the indices for [`Splitter::arrange`], a lane that is zero.
const ZERO_LANE: u32 = ANY_LANE - 1;

/// What a load adds to the cost of some shuffles, in cycles. It has ports of its own, so this is its
/// share of the front end.
pub(super) const LOAD_COST: f32 = 0.25;

/// The permutes of the same operands to the same type, such as the fields of a group. They are routed
/// together, so that they share partial results.
pub(super) struct Siblings<'a>(FxHashMap<(&'a [Value], Type), Vec<Permuted<'a>>>);

pub(super) type Permuted<'a> = (Value, &'a [u32]);

impl<'a> Siblings<'a> {
    /// Bounds the work that is wasted when siblings are wanted in different types or regions.
    const MOST: usize = 64;

    pub fn new(function: &'a Function, ops: &[Op]) -> Siblings<'a> {
        let mut groups: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for data in ops.iter().map(|&op| &function[op]) {
            if let Kind::Vector(Vector::Permute(indices)) = &data.kind {
                let key = (&data.operands[..], function.ty(data.results[0]));
                groups.entry(key).or_default().push((data.results[0], &indices[..]));
            }
        }
        groups.values_mut().for_each(|group| group.sort_unstable());
        Siblings(groups)
    }

    pub fn of(&self, value: Value, operands: &'a [Value], ty: Type) -> Vec<Permuted<'a>> {
        let group = &self.0[&(operands, ty)];
        let first = group.partition_point(|sibling| sibling.0 < value) / Self::MOST * Self::MOST;
        group[first..group.len().min(first + Self::MOST)].to_vec()
    }
}

impl Router<'_> {
    /// The cycles that sibling permutes take together, if some register of theirs draws on more than two.
    /// Only then is there much to share.
    pub fn shared_cycles(&mut self, operands: &[Type], siblings: &[&[u32]], target: &Target) -> Option<f32> {
        let scalar = Some(operands[0].scalar).filter(|scalar| *scalar != Scalar::Bool)?;
        let piece = |lanes: u32| target.lanes(scalar.bytes()).min(lanes.next_power_of_two());
        let (mut sources, mut firsts) = (Vec::new(), Vec::new());
        for operand in operands {
            let lanes = piece(operand.lanes);
            firsts.push((sources.len() as u32, lanes));
            sources.extend(std::iter::repeat_n(lanes, operand.lanes.div_ceil(lanes) as usize));
        }
        let lengths: Vec<u32> = operands.iter().map(|operand| operand.lanes).collect();
        let wholes = siblings.iter().flat_map(|indices| rows(&lengths, indices, piece(indices.len() as u32)));
        let outputs: Vec<Row> = wholes.map(|row| in_registers(&row, &firsts)).collect();
        let scalar = if scalar.is_half() { scalar.unsigned() } else { scalar };
        let is_deep = outputs.iter().any(|row| sources_of(&[row]).len() > 2);
        is_deep.then(|| self.plan(&Problem { scalar, sources, outputs }).cost)
    }
}

/// A row over whole vectors as one over their pieces, given the first piece of each and its lanes.
fn in_registers(row: &[Lane], firsts: &[(u32, u32)]) -> Row {
    map_places(row, |_, Place { register, lane }| {
        let (first, lanes) = firsts[register as usize];
        Lane::from(first + lane / lanes, lane % lanes)
    })
}

impl<'a> Splitter<'a> {
    pub(super) fn permute(
        &mut self,
        value: Value,
        operands: &'a [Value],
        indices: &[u32],
        piece: Type,
    ) -> Pieces {
        if let Some((count, repeats)) = self.stretched_first_lanes(operands, indices) {
            return self.first_lanes(value, count, repeats, piece);
        }
        let whole = self.old.ty(value);
        let element = if whole.scalar == Scalar::Bool { piece.scalar } else { whole.scalar };
        let spread = piece.scalar.bytes() / element.bytes();
        let siblings = self.siblings.of(value, operands, whole);
        let padded = whole.lanes.next_multiple_of(piece.lanes) as usize;
        let pad = |&(_, indices): &Permuted<'a>| {
            indices.iter().copied().chain(std::iter::repeat(ANY_LANE)).take(padded)
        };
        let all = with_zeros(siblings.iter().flat_map(pad), spread);
        let parts = self.permute_operands(operands, &all, element.by(piece.lanes * spread));
        let parts = if spread == 1 { parts } else { self.bitcast_all(&parts, piece.scalar) };
        for (&(sibling, _), pieces) in siblings.iter().zip(parts.chunks(self.piece_count(value, piece))) {
            self.made.insert(sibling, piece, pieces.into());
        }
        self.pieces(value, piece)
    }

    /// The count of a `FirstLanes`, and how often each of its lanes is repeated, if a permute does just that.
    fn stretched_first_lanes(&self, operands: &[Value], indices: &[u32]) -> Option<(Value, u32)> {
        let &[mask] = operands else { return None };
        let count = self.old.operands_of(mask, Vector::FirstLanes)?[0];
        let repeats = indices.iter().take_while(|&&index| index == 0).count().max(1) as u32;
        let stretched =
            indices.iter().zip(0..).all(|(&index, lane)| index == lane / repeats || index == ANY_LANE);
        stretched.then_some((count, repeats))
    }

    /// The operand and its lane for an index into old operands laid end to end.
    pub(super) fn locate(&self, operands: &[Value], index: u32) -> Option<(Value, u32)> {
        let lengths: Vec<u32> = operands.iter().map(|&operand| self.old.ty(operand).lanes).collect();
        let place = places(&rows(&lengths, &[index], 1)[0]).next()?.1;
        Some((operands[place.register as usize], place.lane))
    }

    fn permute_operands(&mut self, operands: &[Value], indices: &[u32], piece: Type) -> Pieces {
        let (registers, problem) = self.in_pieces(operands, indices, piece);
        if operands.iter().all(|&operand| self.can_read_part(operand))
            && let Some(pieces) =
                self.permute_from_memory(operands, &self.in_wholes(operands, indices, piece), &problem)
        {
            return pieces;
        }
        self.connect(&registers, &problem)
    }

    /// A permute as a problem whose sources are its old operands.
    fn in_wholes(&self, operands: &[Value], indices: &[u32], piece: Type) -> Problem {
        let lengths: Vec<u32> = operands.iter().map(|&operand| self.old.ty(operand).lanes).collect();
        let outputs = rows(&lengths, indices, piece.lanes);
        Problem { scalar: piece.scalar, sources: lengths, outputs }
    }

    /// The pieces of a permute's operands, and the problem of making its own from them.
    pub(super) fn in_pieces(
        &mut self,
        operands: &[Value],
        indices: &[u32],
        piece: Type,
    ) -> (Vec<Value>, Problem) {
        let whole = self.in_wholes(operands, indices, piece);
        let (mut registers, mut firsts) = (Vec::new(), Vec::new());
        for &operand in operands {
            let pieces = match self.old.ty(operand) {
                mask @ Type { scalar: Scalar::Bool, .. } if piece.scalar != Scalar::Bool => {
                    self.pieces(operand, self.mask_type(mask, piece.scalar.bytes()))
                }
                _ => self.handiest_pieces(operand),
            };
            firsts.push((registers.len() as u32, self.new.ty(pieces[0]).lanes));
            registers.extend_from_slice(&pieces);
        }
        let in_pieces = whole.outputs.iter().map(|row| in_registers(row, &firsts));
        let problem = self.problem(&registers, in_pieces.collect());
        (registers, problem)
    }

    /// Permutes reads by reading other parts of them, if that beats shuffling the pieces that they have.
    fn permute_from_memory(
        &mut self,
        reads: &[Value],
        whole: &Problem,
        in_pieces: &Problem,
    ) -> Option<Pieces> {
        let lanes = whole.outputs[0].len() as u32;
        // A load can repeat an element, a block or two at no cost.
        let block = BLOCK_BYTES / whole.scalar.bytes();
        for run in [1, block, 2 * block].into_iter().filter(|&run| run == 1 || run < lanes) {
            let starts = whole.outputs.iter().map(|row| repeated_run(row, run, &whole.sources));
            let Some(starts) = starts.collect::<Option<Vec<Place>>>() else { continue };
            let broadcast = |start: Place| {
                let part = self.read_part(reads[start.register as usize], start.lane, run);
                if run == 1 {
                    self.new.splat(part, lanes)
                } else {
                    self.new.permute(&[part], (0..lanes).map(|lane| lane % run))
                }
            };
            return Some(starts.into_iter().map(broadcast).collect());
        }
        let mut least =
            self.router.plan(in_pieces).cost + LOAD_COST * sources_of(&in_pieces.outputs).len() as f32;
        let mut best = None;
        let has_halves = lanes * whole.scalar.bytes() > BLOCK_BYTES;
        for window in [lanes].into_iter().chain(has_halves.then_some(lanes / 2)) {
            let Some(cover) = Cover::new(&whole.sources, &whole.outputs, window, false) else { continue };
            // The second half of a register takes a load and an insertion.
            let loading = LOAD_COST * (cover.registers.len() as u32 * (2 * lanes / window - 1)) as f32;
            if loading >= least {
                continue;
            }
            let sources = vec![lanes; cover.registers.len()];
            let plan = self.router.plan(&Problem { scalar: whole.scalar, sources, outputs: cover.outputs });
            if plan.cost + loading < least {
                least = plan.cost + loading;
                best = Some((cover.registers, window, plan));
            }
        }
        let (registers, window, plan) = best?;
        let load = |windows: &Vec<Place>| {
            let read = |first: &Place| self.read_part(reads[first.register as usize], first.lane, window);
            let parts: Values = windows.iter().map(read).collect();
            self.new.permute(&parts, 0..lanes)
        };
        let registers: Vec<Value> = registers.iter().map(load).collect();
        Some(self.emit(&plan, &registers, whole.scalar))
    }

    /// The first `lanes` lanes of some pieces as pieces of another length, extended by zeros if wider.
    pub(super) fn regroup(&mut self, pieces: &[Value], lanes: u32, wanted: Type) -> Pieces {
        let spread = wanted.scalar.bytes() / self.new.ty(pieces[0]).scalar.bytes();
        let parts = self.arrange(pieces, with_zeros(0..lanes, spread), wanted.lanes * spread);
        if spread == 1 { parts } else { self.bitcast_all(&parts, wanted.scalar) }
    }

    /// Pieces of `lanes` lanes that hold these lanes of some new vectors laid end to end.
    pub(super) fn arrange(
        &mut self,
        registers: &[Value],
        indices: impl IntoIterator<Item = u32>,
        lanes: u32,
    ) -> Pieces {
        let lengths: Vec<u32> = registers.iter().map(|&register| self.new.ty(register).lanes).collect();
        let indices: Vec<u32> = indices.into_iter().collect();
        let problem = self.problem(registers, rows(&lengths, &indices, lanes));
        self.connect(registers, &problem)
    }

    /// States a problem as freely as what is known of the registers allows.
    fn problem(&self, registers: &[Value], outputs: Vec<Row>) -> Problem {
        let sources: Vec<u32> = registers.iter().map(|&register| self.new.ty(register).lanes).collect();
        let mut first_use = FxHashMap::default();
        let describe = |(&value, position): (&Value, u32)| {
            let uniform = self.new.uniform_constant(value).is_some()
                || self.new.operands_of(value, Vector::Splat).is_some();
            (*first_use.entry(value).or_insert(position), uniform, self.new.constant(value))
        };
        let known: Vec<_> = registers.iter().zip(0..).map(describe).collect();
        let simplify = |position: u32, Place { register, lane }| match known[register as usize] {
            (_, _, Some(bits)) if bits[lane as usize] == 0 => Lane::Zero,
            (register, true, _) => Lane::from(register, position % sources[register as usize]),
            (register, false, _) => Lane::from(register, lane),
        };
        let outputs = outputs.iter().map(|row| map_places(row, simplify)).collect();
        Problem { scalar: self.new.ty(registers[0]).scalar, sources, outputs }
    }

    pub(super) fn connect(&mut self, registers: &[Value], problem: &Problem) -> Pieces {
        if problem.scalar != Scalar::Bool || problem.outputs.iter().all(|row| is_few_runs(row)) {
            let plan = self.router.plan(problem);
            return self.emit(&plan, registers, problem.scalar);
        }
        // Mask registers can only shift and join, so their lanes move as integers.
        let longest =
            problem.sources.iter().fold(problem.outputs[0].len() as u32, |most, &lanes| most.max(lanes));
        let width = self.width_for(longest).min(4);
        let integers: Vec<Value> = registers.iter().map(|&mask| self.mask_as_integers(mask, width)).collect();
        let scalar = self.new.ty(integers[0]).scalar;
        let moved = self.connect(&integers, &Problem { scalar, ..problem.clone() });
        moved.iter().map(|&integers| self.integers_as_mask(integers)).collect()
    }

    fn emit(&mut self, plan: &Plan, sources: &[Value], scalar: Scalar) -> Pieces {
        let mut registers = sources.to_vec();
        for row in &plan.steps {
            let step = Step::new(row, |register| self.new.ty(registers[register as usize]).lanes);
            let mut operands: Values = step.inputs.iter().map(|&input| registers[input as usize]).collect();
            if step.has_zero {
                operands.push(self.new.bits(scalar.by(row.len() as u32), 0));
            }
            registers.push(self.new.permute(&operands, step.indices));
        }
        plan.outputs.iter().map(|&output| registers[output as usize]).collect()
    }
}

/// Follows each index with zeros, so that it takes up `spread` lanes.
fn with_zeros(indices: impl Iterator<Item = u32>, spread: u32) -> Vec<u32> {
    let part = |index, k| if k == 0 || index == ANY_LANE { index } else { ZERO_LANE };
    indices.flat_map(|index| (0..spread).map(move |k| part(index, k))).collect()
}

/// Rows of `lanes` lanes, for indices into registers of these lengths laid end to end.
fn rows(lengths: &[u32], indices: &[u32], lanes: u32) -> Vec<Row> {
    let starts: Vec<u32> =
        lengths.iter().scan(0, |end, &length| Some(std::mem::replace(end, *end + length))).collect();
    let find = |index: Option<&u32>| match index {
        None | Some(&ANY_LANE) => Lane::Any,
        Some(&ZERO_LANE) => Lane::Zero,
        Some(&index) => {
            let register = starts.partition_point(|&start| start <= index) - 1;
            Lane::from(register as u32, index - starts[register])
        }
    };
    indices
        .chunks(lanes as usize)
        .map(|chunk| (0..lanes as usize).map(|k| find(chunk.get(k))).collect())
        .collect()
}

/// The start of the `run` consecutive lanes that a row repeats, if that is all it does.
fn repeated_run(row: &[Lane], run: u32, lengths: &[u32]) -> Option<Place> {
    let (position, Place { register, lane }) = places(row).next()?;
    let first = lane.checked_sub(position % run).filter(|first| first + run <= lengths[register as usize])?;
    let fits = |(&lane, position): (&Lane, u32)| {
        [Lane::Any, Lane::from(register, first + position % run)].contains(&lane)
    };
    let repeats = run == 1 || places(row).any(|(other, _)| other / run != position / run);
    (repeats && row.iter().zip(0..).all(fits)).then_some(Place { register, lane: first })
}

/// Whether a row takes just one run of consecutive lanes from each register.
fn is_few_runs(row: &[Lane]) -> bool {
    let mut runs: Vec<_> =
        places(row).map(|(position, place)| (place.register, place.lane.wrapping_sub(position))).collect();
    runs.dedup();
    runs.len() == sources_of(&[row]).len()
}
