//! Loops whose body is one long chain, so that their iterations overlap unless they depend on each other.

use super::Generator;
use super::scopes::Variable;
use super::types::Extent;

impl Generator {
    pub fn long_chain(&mut self) {
        if !self.frame.is_kernel || self.is_crowded() {
            return self.counted_loop();
        }
        let (ty, counter) = (self.any_type(), self.name("i"));
        let [x, y] = [("x", false), ("y", true)].map(|(stem, is_written)| {
            let array = Variable::new(self.name(stem), ty, &[Extent::LONG.plus(1)], is_written);
            self.add_parameter(array.clone());
            array
        });
        let ahead = format!("{counter} + 1");
        let updated = self.choices.weighted(&[(3, &x), (2, &y)]).at(std::slice::from_ref(&counter));
        let mut values = vec![x.at(std::slice::from_ref(&ahead)), updated];
        self.line(format!("for {counter} in 0..{} {{", Extent::LONG));
        // A few operators in turn make a long chain from few choices.
        let steps = [(); 5].map(|()| (self.operator(ty), self.choices.below(4)));
        for &(operator, back) in steps.iter().cycle().take(30 + self.choices.below(90)) {
            let (name, latest) = (self.name("t"), values.len() - 1);
            let other = if back == 0 { 0 } else { latest.saturating_sub(back) };
            self.line(format!("    let {name} = {} {operator} {};", values[latest], values[other]));
            values.push(name);
        }
        let written = if self.choices.percent(20) { ahead } else { counter };
        self.line(format!("    {} = {};", y.at(&[written]), values[values.len() - 1]));
        self.line("}".to_string());
    }
}
