//! Turns spans into file names and line numbers.

use nc_dialects::{SourceFile, Span};

/// As much of a source file as a line table needs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FileLines {
    pub(crate) name: String,
    /// The offset of each line feed.
    ends: Vec<u32>,
}

impl FileLines {
    /// `None` for text that came from the command line.
    pub fn new(file: &SourceFile) -> Option<FileLines> {
        let ends = file.text.match_indices('\n').map(|(offset, _)| offset as u32).collect();
        (!file.name.starts_with("-D ")).then(|| FileLines { name: file.name.clone(), ends })
    }

    /// The line on which a span starts, from 1.
    pub(crate) fn line(&self, span: Span) -> u64 {
        self.ends.partition_point(|&end| end < span.start) as u64 + 1
    }
}
