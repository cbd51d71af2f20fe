//! Gives a random kernel an error budget, and tunes its precision for that.

use nc::{Analysis, Fault, Palette, Program, Request, Target};

/// What tuning may say of a kernel that it does not take.
const REFUSALS: [&str; 5] =
    ["cannot prove", "no fixed-point form", "has no range", "no error budget", "may overflow"];

#[derive(Clone, Debug)]
pub struct Budgets {
    palette: Palette,
    retypes: bool,
    /// Of each output's greatest size.
    part: f64,
}

impl Budgets {
    pub fn draw(random: &mut fastrand::Rng) -> Budgets {
        let palette = [Palette::Mixed, Palette::Mixed, Palette::Float, Palette::Fixed][random.usize(..4)];
        Budgets {
            palette,
            retypes: random.u8(..4) > 0,
            part: 10_f64.powf(-1.0 - 6.0 * random.f64() * random.f64()),
        }
    }

    /// The source, with a `within` on each output that has a bound. The untuned kernel keeps it.
    pub fn stated_in(&self, source: &str, untuned: &Analysis) -> String {
        let mut source =
            source.replace("kernel ", if self.retypes { "#[retype] kernel " } else { "kernel " });
        for output in &untuned.report.outputs {
            let Some(bound) = output.absolute else { continue };
            let budget = (self.part * output.range[1].max(-output.range[0])).max(2.0 * bound).min(f64::MAX);
            let start = source.find(&format!("{}: ", output.name)).expect("it is a parameter");
            let mut depth = 0;
            let length = source[start..].find(|letter| {
                depth += i32::from(letter == '[') - i32::from(letter == ']');
                depth == 0 && [',', ')'].contains(&letter)
            });
            source.insert_str(start + length.expect("the list ends"), &format!(" within abs {budget:e}"));
        }
        source
    }

    /// The analysis of the tuned kernel. `None` if there is none, which only fixed point or the lack of a budget excuses.
    pub fn tune(&self, program: &mut Program, target: &Target) -> nc::Result<Option<Analysis>> {
        let has_excuse = self.palette == Palette::Fixed || !program.kernel(None)?.signature.has_promise();
        match program.tune_precision(Request { palette: self.palette, weight: None }, target) {
            Err(error)
                if has_excuse
                    && error.fault == Fault::Input
                    && REFUSALS.iter().any(|words| error.to_string().contains(words)) =>
            {
                Ok(None)
            }
            result => result.and_then(|()| program.analyse(target)).map(|mut all| all.pop()),
        }
    }
}
