//! Turns the accesses of cells into SSA values, which loops carry and branches yield.

use nc_dialects::{
    Arith, Builder, Control, Definition, Function, Kind, Memory, Op, Region, RegionRole, Rewrite, Rewriter,
    Value, rebuild,
};

use super::cells::{Cell, Cells};
use super::places::Places;

pub fn thread(places: &Places, cells: &Cells) -> Function {
    rebuild(places.function, &mut Threader { places, cells, contents: vec![None; cells.all.len()] })
}

struct Threader<'a> {
    places: &'a Places<'a>,
    cells: &'a Cells,
    /// The new value that each cell holds at this point.
    contents: Vec<Option<Value>>,
}

impl Rewrite for Threader<'_> {
    fn op(&mut self, rewriter: &mut Rewriter, op: Op) {
        let (data, cells) = (&rewriter.old[op], self.cells);
        let residents = cells.by_home.get(&op).map_or(&[][..], Vec::as_slice);
        if let Some(cell) = cells.of_access[op] {
            match data.results.first() {
                Some(&result) => rewriter.set(result, self.content(cell)),
                None => self.contents[cell] = Some(rewriter.get(data.operands[0])),
            }
        } else if !data.regions.is_empty() {
            for &cell in residents {
                self.contents[cell] = Some(self.load(rewriter, &cells.all[cell]));
            }
            self.control(rewriter, op);
            for &cell in residents.iter().filter(|&&cell| cells.all[cell].is_written) {
                self.store(rewriter, &cells.all[cell], self.content(cell));
            }
        } else if !residents.is_empty() {
            // New scratch may hold anything.
            for &cell in residents {
                self.contents[cell] =
                    Some(rewriter.new.bits(self.places.view(cells.all[cell].access).element, 0));
            }
        } else if !self.is_view_of_cells(op) {
            rewriter.copy(op, self);
        }
    }
}

impl Threader<'_> {
    fn content(&self, cell: usize) -> Value {
        self.contents[cell].expect("a cell's home comes before its accesses")
    }

    fn contents(&self, cells: &[usize]) -> Vec<Value> {
        cells.iter().map(|&cell| self.content(cell)).collect()
    }

    fn fill(&mut self, cells: &[usize], values: &[Value]) {
        cells.iter().zip(values).for_each(|(&cell, &value)| self.contents[cell] = Some(value));
    }

    fn is_view_of_cells(&self, op: Op) -> bool {
        let function = self.places.function;
        matches!(function[op].kind, Kind::Memory(Memory::View(_)))
            && matches!(function.definition(function[op].operands[0]), Definition::Result(source, _)
                if function[source].kind == Memory::Alloc.into() && self.cells.by_home.contains_key(&source))
    }

    /// The cells that are stored to inside `op`, and outlive an iteration or a branch of it.
    fn changed_by(&self, op: Op) -> Vec<usize> {
        let accesses = self.places.accesses_within(&self.places.function[op].regions).into_iter();
        let stores = accesses.filter(|&access| self.places.is_store(access));
        let mut changed: Vec<usize> = stores.filter_map(|store| self.cells.of_access[store]).collect();
        changed.retain(|&cell| !self.places.facts.nesting().contains(op, self.cells.all[cell].home));
        changed.sort_unstable();
        changed.dedup();
        changed
    }

    /// Copies an op with regions, with one more result for each cell that it changes.
    fn control(&mut self, rewriter: &mut Rewriter, op: Op) {
        let old = rewriter.old;
        let (data, changed) = (&old[op], self.changed_by(op));
        let is_loop = data.kind.is_loop();
        let mut operands = rewriter.get_all(&data.operands);
        if changed.is_empty() || !is_loop && rewriter.new.constant(operands[0]).is_some() {
            return rewriter.copy(op, self);
        }
        let initial = self.contents(&changed);
        let extra_types = rewriter.new.types(&initial);
        let exit_flags =
            usize::from(matches!(data.kind, Kind::Control(Control::For(form)) if form.exits_early));
        let copy_region = |&region: &Region| {
            let role = if is_loop { RegionRole::Loop } else { RegionRole::Once };
            let parameters = rewriter.new.open(role, &old.types(&old[region].parameters));
            let carried: Vec<Value> = match role {
                RegionRole::Loop => extra_types.iter().map(|&ty| rewriter.new.add_parameter(ty)).collect(),
                RegionRole::Once => initial.clone(),
            };
            self.fill(&changed, &carried);
            let mut yields = rewriter.inline(region, &parameters, self);
            let end = yields.len() - exit_flags;
            yields.splice(end..end, self.contents(&changed));
            rewriter.new.close(&yields)
        };
        let regions: Vec<Region> = data.regions.iter().map(copy_region).collect();
        if is_loop {
            operands.extend(initial);
        }
        let types = [old.types(&data.results), extra_types].concat();
        let results = rewriter.new.push_with_regions(data.kind.clone(), &operands, &regions, &types);
        let (own, extra) = results.split_at(data.results.len());
        rewriter.set_all(&data.results, own);
        self.fill(&changed, extra);
    }

    fn load(&self, rewriter: &mut Rewriter, cell: &Cell) -> Value {
        self.if_in_bounds(rewriter, cell, |builder, view, indices| match indices {
            Some(indices) => vec![builder.load(view, indices)],
            None => vec![builder.bits(builder.view(view).element, 0)],
        })[0]
    }

    fn store(&self, rewriter: &mut Rewriter, cell: &Cell, element: Value) {
        self.if_in_bounds(rewriter, cell, |builder, view, indices| {
            indices.inspect(|indices| builder.store(element, view, indices));
            Vec::new()
        });
    }

    /// Branches on whether a cell's element exists; `branch` gets the indices where it does. If it does
    /// not, the loop never reaches an access of it, so nothing is lost.
    fn if_in_bounds(
        &self,
        rewriter: &mut Rewriter,
        cell: &Cell,
        branch: impl Fn(&mut Builder, Value, Option<&[Value]>) -> Vec<Value>,
    ) -> Vec<Value> {
        let subscript = rewriter.get_all(self.places.subscript(cell.access));
        let (view, indices) = (subscript[0], &subscript[1..]);
        rewriter.locate(cell.access);
        let builder = &mut rewriter.new;
        let mut exists = builder.boolean(true);
        if cell.needs_guard {
            for (&index, extent) in indices.iter().zip(builder.view(view).extents.to_vec()) {
                let fits = builder.is_below(index, extent);
                exists = builder.arith(Arith::And, &[exists, fits]);
            }
        }
        let results =
            builder.if_else(exists, |builder, exists| branch(builder, view, exists.then_some(indices)));
        rewriter.locate(cell.home);
        results
    }
}
