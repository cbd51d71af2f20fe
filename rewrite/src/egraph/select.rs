//! Picks one node for each class so that the DAG, with shared nodes paid for once, is cheap.
//!
//! That is NP-hard, and this is the two-step heuristic of technology mapping. First each class takes its
//! cheapest node, with the cost of an operand divided among its likely users. Then, with the real counts
//! of users, each class in turn changes to any node that lowers the true total.

use smallvec::SmallVec;

use super::Node;

/// Differences in cost below this are rounding.
const EPSILON: f64 = 1e-7;

/// The second step stops once it has visited this many classes for each that there is.
const EFFORT: usize = 64;

pub type Operands = SmallVec<[usize; 3]>;

pub struct Choice<'g> {
    pub node: &'g Node,
    /// Positions of earlier classes.
    pub operands: Operands,
    pub cost: f64,
}

#[derive(Clone, Copy)]
pub struct Problem<'p> {
    /// For each class, at least one.
    pub choices: &'p [Vec<Choice<'p>>],
    pub roots: &'p [usize],
}

impl Problem<'_> {
    /// The choice for each class that is needed, if together they cost less than `bound`. `uses` counts
    /// the users that each class has in the program as it stands.
    pub fn solve(self, uses: &[u32], bound: f64) -> Option<Vec<Option<usize>>> {
        // The hopeful guess finds new values that pay only when several users change over together.
        let selections = [uses, &self.possible_uses(uses)].map(|uses| Selection::new(self, uses).improved());
        let best = selections.into_iter().min_by(|a, b| a.cost.total_cmp(&b.cost))?;
        let needed = |(&pick, &uses): (&usize, &u32)| (uses > 0).then_some(pick);
        (best.cost < bound - EPSILON).then(|| best.picks.iter().zip(&best.uses).map(needed).collect())
    }

    /// For a class that the program lacks, how many classes could use it.
    fn possible_uses(self, uses: &[u32]) -> Vec<u32> {
        let mut possible = uses.to_vec();
        for choices in self.choices {
            let mut operands: Vec<usize> =
                choices.iter().flat_map(|choice| choice.operands.clone()).collect();
            operands.sort_unstable();
            operands.dedup();
            operands.into_iter().filter(|&class| uses[class] == 0).for_each(|class| possible[class] += 1);
        }
        possible
    }
}

struct Selection<'p> {
    problem: Problem<'p>,
    picks: Vec<usize>,
    uses: Vec<u32>,
    /// The sum over the classes in use.
    cost: f64,
    visits: usize,
}

impl<'p> Selection<'p> {
    fn new(problem: Problem<'p>, likely_uses: &[u32]) -> Selection<'p> {
        let (mut shares, mut picks) = (Vec::<f64>::new(), Vec::new());
        for (choices, &users) in problem.choices.iter().zip(likely_uses) {
            let total = |choice: &Choice| {
                choice.cost + choice.operands.iter().map(|&class| shares[class]).sum::<f64>()
            };
            let better =
                |best: (usize, f64), next: (usize, f64)| if next.1 < best.1 - EPSILON { next } else { best };
            let (pick, cost) = choices.iter().map(total).enumerate().fold((0, f64::INFINITY), better);
            picks.push(pick);
            shares.push(cost / f64::from(users.max(1)));
        }
        let mut selection = Selection { problem, uses: vec![0; picks.len()], picks, cost: 0.0, visits: 0 };
        selection.count(problem.roots, 1);
        selection
    }

    fn improved(mut self) -> Selection<'p> {
        for class in (0..self.picks.len()).rev() {
            for other in 0..self.problem.choices[class].len() {
                let (pick, cost) = (self.picks[class], self.cost);
                if self.uses[class] > 0 && other != pick && self.visits < EFFORT * self.picks.len() {
                    self.change(class, other);
                    if self.cost > cost - EPSILON {
                        self.change(class, pick);
                        self.cost = cost;
                    }
                }
            }
        }
        self
    }

    /// The new operands are counted first, so that what both choices need is not visited.
    fn change(&mut self, class: usize, pick: usize) {
        let choices = &self.problem.choices[class];
        let (old, new) = (&choices[std::mem::replace(&mut self.picks[class], pick)], &choices[pick]);
        self.cost += new.cost - old.cost;
        self.count(&new.operands, 1);
        self.count(&old.operands, -1);
    }

    /// Gives each class one user more or less, and follows those that come into use or fall out of it.
    fn count(&mut self, classes: &[usize], change: i32) {
        let mut pending: SmallVec<[usize; 16]> = classes.into();
        while let Some(class) = pending.pop() {
            self.visits += 1;
            let before = self.uses[class];
            self.uses[class] = before.wrapping_add_signed(change);
            if before == 0 || self.uses[class] == 0 {
                let choice = &self.problem.choices[class][self.picks[class]];
                self.cost += f64::from(change) * choice.cost;
                pending.extend_from_slice(&choice.operands);
            }
        }
    }
}
