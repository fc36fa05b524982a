//! Paths as they are shown to people, and written into files that they commit.

use std::path::{Path, PathBuf};

/// The way from a folder to a path, which may lead through `..`. Both are absolute.
pub fn relative(from: &Path, to: &Path) -> PathBuf {
    let mut ways = from.ancestors().enumerate().filter_map(|(up, above)| Some((up, to.strip_prefix(above).ok()?)));
    ways.next().map_or(to.into(), |(up, rest)| Path::new(&"../".repeat(up)).join(rest))
}

/// As a code host names a file: from the top of its repository, or else from the working folder.
pub fn in_repository(file: &Path) -> String {
    let file = file.canonicalize().unwrap_or(file.into());
    let top = file.ancestors().find(|above| above.join(".git").exists()).map(PathBuf::from);
    relative(&top.or(std::env::current_dir().ok()).unwrap_or_default(), &file).display().to_string()
}
