//! `parallel for`. Any loop may be tried as one, so whatever the compiler takes as independent is put to the test.

use nc::{Options, Program};

use super::Generator;

/// Each try runs the front end.
const MOST_TRIES: usize = 3;

impl Generator {
    /// The finished source, with the keyword before some of the loops that can take it.
    pub fn with_threads(&mut self, mut source: String, options: &Options) -> String {
        if !self.choices.percent(50) {
            return source;
        }
        let starts_statement = |&start: &usize| source[..start].trim_end_matches(' ').ends_with(['\n', ']']);
        let mut starts: Vec<usize> =
            source.match_indices("for ").map(|(start, _)| start).filter(starts_statement).collect();
        starts.retain(|_| self.choices.percent(80));
        for &start in starts.iter().take(MOST_TRIES).rev() {
            let tried = format!("{}parallel {}", &source[..start], &source[start..]);
            let error = Program::from_source("tried.nc".as_ref(), &tried, options).err();
            if !error.is_some_and(|error| error.diagnostics[0].message.contains("`parallel for`")) {
                source = tried;
            }
        }
        source
    }
}
