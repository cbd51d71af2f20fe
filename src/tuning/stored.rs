//! A program's tuning file, and the versions of its kernels that come of it.

use std::collections::BTreeMap;
use std::fs::File;
use std::hash::Hasher;
use std::io::{ErrorKind, Read, Write};
use std::path::PathBuf;
use std::sync::Arc;

use nc_dialects::{Dialect, Knobs, Module, ParameterType, Signature, Target, Version};
use nc_tune::file::{self, Entry, TuneFile};

use crate::analyse::liberties;
use crate::bench::sizes_text;
use crate::excerpts::printable;
use crate::{Error, FileMode, Outputs, Program, Result, pipeline, with_large_stack};

const MOST_BYTES: u64 = 1 << 20;

/// The most schedules of one kernel that a compilation takes.
const MOST_VERSIONS: usize = 16;

pub struct Store<'p> {
    program: &'p Program,
    pub path: PathBuf,
}

impl<'p> Store<'p> {
    pub fn of(program: &'p Program) -> Store<'p> {
        Store { program, path: program.source_paths()[0].with_extension("tune.toml") }
    }

    /// It is empty if there is no file.
    pub fn read(&self) -> std::result::Result<TuneFile, String> {
        let mut text = String::new();
        match File::open(&self.path).and_then(|file| file.take(MOST_BYTES + 1).read_to_string(&mut text)) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(TuneFile::default()),
            Err(cause) => Err(cause.to_string()),
            Ok(bytes) if bytes as u64 > MOST_BYTES => Err("it is longer than 1 MiB".into()),
            Ok(_) => TuneFile::parse(&text),
        }
    }

    /// The entry for a kernel, with no sizes and no settings yet.
    pub fn blank(&self, signature: &Signature, target: &Target) -> Entry {
        let (program, options) = (self.program, self.program.options().cloned().unwrap_or_default());
        let flags = [
            (options.ftz, "ftz"),
            (options.protect_parens, "protect-parens"),
            (options.assume_ranges, "assume-ranges"),
            (program.is_tuned(), "tune-precision"),
        ];
        let mut words = vec![options.default_model().to_string()];
        words.extend(flags.into_iter().filter(|&(is_on, _)| is_on).map(|(_, word)| word.into()));
        words.extend(
            BTreeMap::from_iter(options.defines).into_iter().map(|(name, value)| format!("{name}={value}")),
        );
        let lines = program
            .sources()
            .files()
            .iter()
            .filter(|file| !file.is_built_in)
            .flat_map(|file| file.text.split(['\r', '\n']));
        let code = lines.flat_map(|line| line.split("//").next()).flat_map(str::chars);
        Entry {
            kernel: program.without_prefix(&signature.name).into(),
            target: target.name.into(),
            processor: nc_backend::processor_name(),
            options: words.join(" "),
            source: digest(
                &code.filter(|&letter| !letter.is_whitespace() && letter != '\u{feff}').collect::<String>(),
            ),
            ..Entry::default()
        }
    }

    /// What an earlier run has found for the same source and sizes.
    pub fn find(&self, wanted: &Entry) -> Option<Entry> {
        let is_same = |entry: &Entry| {
            is_for(entry, wanted) && (&entry.source, &entry.sizes) == (&wanted.source, &wanted.sizes)
        };
        self.read()
            .ok()?
            .entries
            .into_iter()
            .find(is_same)
            .map(|entry| Entry { processor: wanted.processor.clone(), ..entry })
    }

    /// It takes the place of the entry for the same sizes, and of those that are stale.
    pub fn update(&self, new: Entry) -> Result<()> {
        let mut file = self.read().map_err(|cause| Error::file("read", &self.path, cause))?;
        file.entries.retain(|old| !is_for(old, &new) || old.source == new.source && old.sizes != new.sizes);
        file.entries.push(new);
        let mut outputs = Outputs::new(self.program.source_paths());
        outputs.add(&self.path, FileMode::Data, |stream| stream.write_all(file.text().as_bytes()))?;
        outputs.commit()
    }
}

/// A named target means the same on any processor.
fn is_for(entry: &Entry, wanted: &Entry) -> bool {
    (&entry.kernel, &entry.target, &entry.options) == (&wanted.kernel, &wanted.target, &wanted.options)
        && (entry.target != "native" || entry.processor == wanted.processor)
}

pub fn digest(text: &str) -> String {
    let mut hasher = fnv::FnvHasher::default();
    hasher.write(text.as_bytes());
    format!("{:016x}", hasher.finish())
}

impl Program {
    /// Gives each kernel the schedules in the tuning file beside the source, if there is one. No pass may have run yet.
    /// The result is lines for the user: what has been taken, and what has been set aside.
    pub fn use_schedules(&mut self, target: &Target) -> Vec<String> {
        let name = printable(&Store::of(self).path.display().to_string());
        let entries = match Store::of(self).read() {
            Ok(_) if self.watching.is_some() => return Vec::new(),
            Ok(file) => file.entries,
            Err(cause) => return vec![format!("warning: `{name}` is set aside: {}", printable(&cause))],
        };
        let (mut lines, mut found) = (Vec::new(), Vec::new());
        for (number, level) in nc_backend::levels(target).iter().enumerate().filter(|_| !entries.is_empty()) {
            for (position, kernel) in self.module.kernels.iter().enumerate() {
                let wanted = Store::of(self).blank(&kernel.signature, level);
                let own: Vec<&Entry> = entries.iter().filter(|entry| is_for(entry, &wanted)).collect();
                let fresh: Vec<&Entry> =
                    own.iter().copied().filter(|entry| entry.source == wanted.source).collect();
                if own.is_empty() && entries.iter().any(|entry| entry.kernel == wanted.kernel) {
                    lines.push(format!(
                        "note: `{name}` has no schedule for `{}` on {} with `{}`",
                        wanted.kernel, level.name, wanted.options
                    ));
                }
                for (count, entry) in own.into_iter().filter(|entry| !entry.settings.is_empty()).enumerate() {
                    let at = if entry.sizes.is_empty() {
                        String::new()
                    } else {
                        format!(" near {}", sizes_text(&Vec::from_iter(entry.sizes.clone())))
                    };
                    let subject =
                        format!("the schedule in `{name}` for `{}` on {}{at}", wanted.kernel, level.name);
                    let version = match file::settings(&entry.settings) {
                        _ if entry.source != wanted.source => {
                            Err("the source has changed since; run `nc tune` again".into())
                        }
                        _ if count >= MOST_VERSIONS => Err(format!("a kernel takes at most {MOST_VERSIONS}")),
                        settings => settings.and_then(|settings| {
                            self.version(
                                position,
                                Knobs::new(kernel, settings).into(),
                                entry.reach(&fresh),
                                level,
                            )
                        }),
                    };
                    lines.push(match &version {
                        Ok(_) => format!("note: using {subject}"),
                        Err(cause) => format!("warning: {subject} is set aside: {cause}"),
                    });
                    found.extend(version.map(|version| (number, position, version)));
                }
            }
        }
        for (level, position, version) in found {
            self.level_mut(target, level).kernels[position].versions.push(version);
        }
        lines.iter().map(|line| printable(line)).collect()
    }

    /// The source files, and the tuning file if there is one.
    pub fn dependencies(&self) -> Vec<PathBuf> {
        self.source_paths()
            .into_iter()
            .chain(Some(Store::of(self).path).filter(|path| path.exists()))
            .collect()
    }

    /// The error says why these settings are not legal for the kernel at this position.
    pub(super) fn version(
        &self,
        position: usize,
        knobs: Arc<Knobs>,
        reach: BTreeMap<&str, [i64; 2]>,
        target: &Target,
    ) -> std::result::Result<Version, String> {
        let mut kernel = self.module.kernels[position].clone();
        let sizes = kernel
            .signature
            .parameters
            .iter()
            .enumerate()
            .filter(|(_, parameter)| parameter.ty == ParameterType::Size);
        let sizes: Option<Vec<_>> = sizes
            .map(|(at, size)| Some((at, *reach.get(&size.name[..]).filter(|[low, high]| low <= high)?)))
            .collect();
        let sizes = sizes
            .filter(|sizes| sizes.len() == reach.len())
            .ok_or("its sizes are not those of the kernel")?;
        kernel.knobs = Some(knobs.clone());
        let is_covered = with_large_stack(|| {
            pipeline::run(
                &mut Module { kernels: vec![kernel.clone()] },
                pipeline::through(Dialect::Vector),
                target,
                false,
                |_, _, _| {},
            )?;
            let [usual, own] = [&self.module.kernels[position], &kernel]
                .map(|kernel| liberties::taken(kernel, pipeline::PASSES, target));
            Ok(usual?.cover(&own?))
        });
        let is_covered = is_covered.map_err(|errors| self.error(errors).to_string())?;
        match knobs.refused().pop_first() {
            Some((dial, value)) => Err(format!("`{} = {value}` is not legal here", file::dial_name(dial))),
            None if !is_covered => {
                Err("it would round in ways that the error bounds do not allow for".into())
            }
            None => Ok(Version { sizes, kernel }),
        }
    }
}
