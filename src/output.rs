//! Writes files so that nobody ever sees half of one, and a process that has the old one mapped keeps it.

use std::fs::{self, File, Permissions};
use std::io::{self, Read};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::{Error, Result};

/// Files that are written under temporary names, and take their own only once all are whole.
/// Dropping it without [`Outputs::commit`] leaves everything as it was.
pub struct Outputs {
    sources: Vec<PathBuf>,
    staged: Vec<(NamedTempFile, PathBuf)>,
}

/// Permissions before the umask, as a linker and an editor would give them.
#[derive(Clone, Copy)]
pub enum FileMode {
    Data = 0o666,
    Executable = 0o777,
}

impl Outputs {
    /// No output may replace one of `sources`.
    pub fn new(sources: Vec<PathBuf>) -> Outputs {
        Outputs { sources, staged: Vec::new() }
    }

    /// Has `write` fill the file that will become `path`.
    pub fn add(
        &mut self,
        path: &Path,
        mode: FileMode,
        write: impl FnOnce(&mut File) -> io::Result<()>,
    ) -> Result<()> {
        let failed = |cause: io::Error| Error::file("write", path, cause);
        if let Ok(existing) = fs::metadata(path) {
            let is_same =
                |source: fs::Metadata| (source.dev(), source.ino()) == (existing.dev(), existing.ino());
            if self.sources.iter().flat_map(fs::metadata).any(is_same) {
                return Err(Error::file("write", path, "it is a source file of the program"));
            }
            if existing.is_dir() {
                return Err(Error::file("write", path, "it is a directory"));
            }
            if !existing.is_file() {
                // Renaming would replace the device or pipe itself.
                return File::create(path).and_then(|mut stream| write(&mut stream)).map_err(failed);
            }
        }
        // A symbolic link stays, and the file that it names is replaced.
        let path = path.canonicalize().or_else(|_| std::path::absolute(path)).map_err(failed)?;
        if self.staged.iter().any(|(_, other)| *other == path) {
            return Err(failed(io::Error::other("two outputs have this name")));
        }
        let mut file = tempfile::Builder::new()
            .prefix(".nc-")
            .permissions(Permissions::from_mode(mode as u32))
            .tempfile_in(path.parent().unwrap_or(&path))
            // The full error would name the temporary file.
            .map_err(|cause| failed(cause.kind().into()))?;
        write(file.as_file_mut()).map_err(failed)?;
        self.staged.push((file, path));
        Ok(())
    }

    pub fn commit(self) -> Result<()> {
        self.staged.into_iter().try_for_each(|(file, path)| {
            file.persist(&path).map(drop).map_err(|failure| Error::file("write", &path, failure.error))
        })
    }
}

/// Whether `path` is a file whose contents would be lost, and which does not start with `mark`.
pub(crate) fn is_foreign(path: &Path, mark: &str) -> bool {
    let mut start = Vec::new();
    let read = |start: &mut Vec<u8>| File::open(path)?.take(mark.len() as u64).read_to_end(start);
    path.is_file() && (read(&mut start).is_err() || !start.is_empty() && start != mark.as_bytes())
}
