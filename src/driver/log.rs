//! A step's tool output, on disk and within a limit.

use std::fs::File;
use std::io::Write;
use std::path::PathBuf;

const SIZE_LIMIT: usize = 16 << 20;

#[derive(Default)]
pub struct Log {
    path: Option<PathBuf>,
    file: Option<File>,
    written: usize,
}

impl Log {
    /// The file is made when there is something to put in it.
    pub fn at(path: PathBuf) -> Self {
        Self { path: Some(path), ..Self::default() }
    }

    /// Output that cannot be saved is no reason to abandon a tool in mid-run.
    pub fn line(&mut self, line: &str) {
        if let Some(path) = self.path.take() {
            self.file = File::create(path).ok();
        }
        let Some(file) = &mut self.file else { return };
        let line = format!("{}\n", chaos_core::secrets::scrub(line));
        self.written += line.len();
        if self.written <= SIZE_LIMIT {
            let _ = file.write_all(line.as_bytes());
        } else {
            let _ = writeln!(file, "[cut: the tool printed more than the limit of {} MiB]", SIZE_LIMIT >> 20);
            self.file = None;
        }
    }
}
