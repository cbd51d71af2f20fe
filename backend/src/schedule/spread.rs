//! Moves dependent instructions apart in a long block, and mixes their kinds. It plays the block on a model
//! of a processor, and fills each stall with the first later instruction that could run, if there is a
//! register for its result all the way from here to where it stood.

use nc_dialects::Function;
use nc_dialects::machine::Class;

use super::graph::{Graph, Indices};
use crate::isa::Isa;
use crate::timing::{Pipe, Timing};

/// How far ahead to look. It keeps the time linear.
const WINDOW: usize = 192;

/// How many instructions start in a cycle. Time is counted in such starts.
const WIDTH: usize = 4;

/// Registers by [`Class`].
type Counts = [isize; 3];

/// A new order for the units, which stays within `limits` wherever the old one does.
pub(super) fn spread<I: Isa>(isa: I, function: &Function, graph: &Graph, limits: [usize; 3]) -> Vec<usize> {
    let timings = graph.units.iter().map(|unit| isa.timing(function.instruction(unit.ops[0]))).collect();
    let mut player = Player::new(graph, timings, limits.map(|limit| limit as isize));
    while player.order.len() < graph.units.len() {
        let unit = player.choose();
        for &earlier in &graph.units[unit].before {
            if !player.is_placed[earlier] {
                player.place(earlier);
            }
        }
        player.place(unit);
    }
    player.order
}

struct Player<'g> {
    graph: &'g Graph<'g>,
    /// `None` for loads and for work on general registers, which a processor does well ahead of the rest.
    timings: Vec<Option<Timing>>,
    limits: Counts,
    order: Vec<usize>,
    is_placed: Vec<bool>,
    /// The first unit that is not placed.
    head: usize,
    /// For each unit, how many that must precede it are yet to be placed.
    waiting: Vec<usize>,
    /// The registers in use after each unit, if the rest keep their order.
    live: Vec<Counts>,
    /// For each variable, how many readers are yet to be placed.
    unread: Vec<usize>,
    now: usize,
    /// When the operands of each unit are there, as far as is known yet.
    ready: Vec<usize>,
    /// When each [`Pipe`] can take another instruction.
    free: [usize; Pipe::COUNT],
}

impl<'g> Player<'g> {
    fn new(graph: &'g Graph, timings: Vec<Option<Timing>>, limits: Counts) -> Player<'g> {
        let count = graph.units.len();
        let mut live = vec![[0; 3]; count + 1];
        for variable in &graph.variables {
            let Some(class) = variable.own_class() else { continue };
            let first = variable.producer.unwrap_or(0);
            let end = if variable.outlives_block {
                count
            } else {
                variable.readers.last().map_or(first, |&last| last)
            };
            live[first][class as usize] += 1;
            live[end][class as usize] -= 1;
        }
        for unit in 1..count {
            live[unit] = [0, 1, 2].map(|class| live[unit - 1][class] + live[unit][class]);
        }
        Player {
            graph,
            timings,
            limits,
            order: Vec::new(),
            is_placed: vec![false; count],
            head: 0,
            waiting: graph.units.iter().map(|unit| unit.before.len()).collect(),
            live,
            unread: graph.variables.iter().map(|variable| variable.readers.len()).collect(),
            now: 0,
            ready: vec![0; count],
            free: [0; Pipe::COUNT],
        }
    }

    /// The first of the units that could start soonest.
    fn choose(&self) -> usize {
        let (mut best, mut peak) = ((self.start(self.head), self.head), self.live[self.head]);
        let end = (self.head + WINDOW).min(self.graph.units.len() - 1);
        for unit in (self.head + 1..end).filter(|&unit| !self.is_placed[unit]) {
            if best.0 == self.now {
                break;
            }
            if self.timings[unit].is_some() && self.start(unit) < best.0 && self.can_move_up(unit, peak) {
                best = (self.start(unit), unit);
            }
            peak = [0, 1, 2].map(|class| peak[class].max(self.live[unit][class]));
        }
        best.1
    }

    fn start(&self, unit: usize) -> usize {
        self.timings[unit]
            .map_or(self.now, |timing| self.now.max(self.ready[unit]).max(self.free[timing.pipe as usize]))
    }

    /// Whether a unit waits only for untimed ones that can come with it, and they all fit beside `peak`.
    fn can_move_up(&self, unit: usize, peak: Counts) -> bool {
        let (units, variables) = (&self.graph.units, &self.graph.variables);
        let missing = || units[unit].before.iter().copied().filter(|&earlier| !self.is_placed[earlier]);
        if missing().any(|earlier| self.timings[earlier].is_some() || self.waiting[earlier] > 0) {
            return false;
        }
        let mut growth = [0; 3];
        let written = missing().chain([unit]).flat_map(|unit| &units[unit].writes).map(|&number| (number, 1));
        let is_freed = |&&number: &&usize| self.unread[number] == 1 && !variables[number].outlives_block;
        let freed = units[unit].reads.iter().filter(is_freed).map(|&number| (number, -1));
        for (number, change) in written.chain(freed) {
            variables[number].own_class().into_iter().for_each(|class| growth[class as usize] += change);
        }
        (0..Class::ALL.len())
            .all(|class| growth[class] <= 0 || peak[class] + growth[class] <= self.limits[class])
    }

    fn place(&mut self, unit: usize) {
        let (data, variables) = (&self.graph.units[unit], &self.graph.variables);
        if let Some(Timing { pipe, latency }) = self.timings[unit] {
            let start = self.start(unit);
            (self.now, self.free[pipe as usize]) =
                (start + 1, start + (pipe.interval() * WIDTH as f32) as usize);
            for &reader in data.writes.iter().flat_map(|&number| &variables[number].readers) {
                self.ready[reader] = self.ready[reader].max(start + latency * WIDTH);
            }
        }
        self.is_placed[unit] = true;
        self.order.push(unit);
        data.after.iter().for_each(|&later| self.waiting[later] -= 1);
        data.reads.iter().for_each(|&number| self.unread[number] -= 1);
        let mut add = |number: usize, from: usize, change: isize| {
            if let Some(class) = variables[number].own_class() {
                (from..unit).for_each(|passed| self.live[passed][class as usize] += change);
            }
        };
        data.writes.iter().for_each(|&number| add(number, self.head, 1));
        let ending: Indices =
            data.reads.iter().copied().filter(|&number| !variables[number].outlives_block).collect();
        for number in ending.into_iter().filter(|&number| variables[number].own_class().is_some()) {
            let last = variables[number].readers.iter().rfind(|&&reader| !self.is_placed[reader]);
            add(number, last.map_or(self.head, |&last| last), -1);
        }
        while self.is_placed.get(self.head) == Some(&true) {
            self.head += 1;
        }
    }
}
