//! Branches, loops, reductions and checks.

use smallvec::{SmallVec, smallvec};

use super::{Interpreter, Step, Stop};
use crate::{
    Arith, Control, Dialect, For, OpData, Rounding, Scalar, Shield, Status, combine_by_halving, partial_sums,
};

impl Interpreter<'_> {
    pub(super) fn control(&mut self, op: Control, data: &OpData) -> Step {
        match op {
            Control::For(kind) => self.for_loop(kind, data),
            Control::Parallel(_) => {
                let ended = self.chunks(data);
                self.memory.join_threads();
                ended
            }
            Control::While => self.while_loop(data),
            Control::Reduce(combine) => self.reduce(combine, data),
            Control::If => {
                let branch = data.regions[usize::from(self.get(data.operands[0]) == 0)];
                self.region(branch)?;
                self.assign(&data.results, &self.function[branch].yields);
                Ok(())
            }
            Control::Check(status) if self.get(data.operands[0]) == 0 => Err(Stop::Failed(status)),
            Control::Check(_) => Ok(()),
            Control::Declare(_) => {
                self.broken_range =
                    self.broken_range.or((self.get(data.operands[0]) == 0).then_some(data.span));
                Ok(())
            }
            Control::Shield(shield) => {
                self.shielded.push(self.environment);
                if let Some(environment) = &mut self.environment {
                    environment.rounding = Rounding::Nearest;
                    environment.flush &= shield == Shield::Nearest;
                }
                Ok(())
            }
            Control::Unshield => {
                self.environment = self.shielded.pop().ok_or(String::from("no shield is in force"))?;
                Ok(())
            }
            Control::Raised => Err(String::from("only compiled code rehearses").into()),
            Control::Watch(watch) => {
                for lane in 0..self.function.ty(data.operands[0]).lanes as usize {
                    let bits: SmallVec<[u64; 12]> =
                        data.operands.iter().map(|&value| self.lane(value, lane)).collect();
                    (self.watcher)(watch, &bits);
                }
                Ok(())
            }
            Control::Attempt => {
                let status = match self.region(data.regions[0]) {
                    Ok(()) => self.get(self.function[data.regions[0]].yields[0]),
                    Err(Stop::Failed(Status(code))) => Scalar::I32.wrap(code.into()),
                    Err(stop) => return Err(stop),
                };
                self.set(data.results[0], status);
                Ok(())
            }
        }
    }

    fn for_loop(&mut self, kind: For, data: &OpData) -> Step {
        let [mut index, end, step] = [0, 1, 2].map(|k| self.get(data.operands[k]) as i64);
        if step < 1 {
            return Err(format!("a loop has the step {step}").into());
        }
        let body = &self.function[data.regions[0]];
        let mut carried = &data.operands[3..];
        while index < end {
            self.assign(&body.parameters[1..], carried);
            self.set(body.parameters[0], index as u64);
            self.region(data.regions[0])?;
            carried = &body.yields[..data.results.len()];
            if kind.exits_early && self.get(body.yields[carried.len()]) != 0 {
                break;
            }
            if self.function.dialect != Dialect::Numeric && index.checked_add(step).is_none() {
                self.span = data.span;
                return Err(Stop::Undefined("the index of a loop overflows".into()));
            }
            index = index.saturating_add(step);
        }
        self.assign(&data.results, carried);
        Ok(())
    }

    /// Runs the last chunk first, so that one which rests on an earlier one shows.
    fn chunks(&mut self, data: &OpData) -> Step {
        let [start, mut past, size] = [0, 1, 2].map(|k| self.get(data.operands[k]) as i64);
        let (parameters, mut ended) = (&self.function[data.regions[0]].parameters, Ok(()));
        while start < past {
            if size < 1 {
                return Err(format!("chunks have the size {size}").into());
            }
            let first = past - 1 - ((past.abs_diff(start) - 1) % size as u64) as i64;
            self.set(parameters[0], first as u64);
            self.set(parameters[1], past as u64);
            self.memory.start_chunk(first);
            match self.region(data.regions[0]) {
                Err(Stop::Failed(status)) => ended = Err(Stop::Failed(status)),
                other => other?,
            }
            past = first;
        }
        ended
    }

    fn while_loop(&mut self, data: &OpData) -> Step {
        let (test, body) = (&self.function[data.regions[0]], &self.function[data.regions[1]]);
        self.assign(&test.parameters, &data.operands);
        loop {
            self.region(data.regions[0])?;
            if self.get(test.yields[0]) == 0 {
                self.assign(&data.results, &test.yields[1..]);
                return Ok(());
            }
            self.assign(&body.parameters, &test.yields[1..]);
            self.region(data.regions[1])?;
            self.assign(&test.parameters, &body.yields);
        }
    }

    fn reduce(&mut self, op: Arith, data: &OpData) -> Step {
        let function = self.function;
        let body = &function[data.regions[0]];
        let combine = |this: &mut Self, scalar, a, b| {
            this.evaluate(op, scalar, scalar, &[a, b]).expect("floats add and multiply")
        };
        let counts: SmallVec<[i64; 4]> = data.operands.iter().map(|&count| self.get(count) as i64).collect();
        let mut indices: SmallVec<[i64; 4]> = smallvec![0; counts.len()];
        let mut partials: SmallVec<[Vec<u64>; 2]> = smallvec![Vec::new(); data.results.len()];
        let (mut term_number, mut more) = (0, counts.iter().all(|&count| count > 0));
        while more {
            body.parameters
                .iter()
                .zip(&indices)
                .for_each(|(&parameter, &index)| self.set(parameter, index as u64));
            self.region(data.regions[0])?;
            for (&term, partials) in body.yields.iter().zip(&mut partials) {
                let scalar = function.ty(term).scalar;
                match partials.get_mut(term_number % partial_sums(scalar)) {
                    Some(partial) => *partial = combine(self, scalar, *partial, self.get(term)),
                    None => partials.push(self.get(term)),
                }
            }
            term_number += 1;
            more = advance(&mut indices, &counts);
        }
        for (&result, partials) in data.results.iter().zip(partials) {
            let scalar = function.ty(result).scalar;
            let total = combine_by_halving(partials, |a, b| combine(self, scalar, a, b));
            self.set(result, total.unwrap_or(scalar.round(if op == Arith::Mul { 1.0 } else { 0.0 })));
        }
        Ok(())
    }
}

/// Moves on in row-major order. False after the last indices.
fn advance(indices: &mut [i64], counts: &[i64]) -> bool {
    indices.iter_mut().zip(counts).rev().any(|(index, &count)| {
        *index = if *index + 1 < count { *index + 1 } else { 0 };
        *index != 0
    })
}
