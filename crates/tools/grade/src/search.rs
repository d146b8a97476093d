//! Finding the programs under the paths that the user names.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

/// `path` itself if it is a file, or else the files below it that are programs, sorted.
///
/// Hidden entries are left out, and so are links to folders, which could form a loop.
pub fn find_programs(path: &Path, is_program: &impl Fn(&Path) -> bool) -> io::Result<Vec<PathBuf>> {
    if !fs::metadata(path)?.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let mut entries = fs::read_dir(path)?.collect::<io::Result<Vec<_>>>()?;
    entries.retain(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
    entries.sort_by_key(fs::DirEntry::file_name);
    let mut programs = Vec::new();
    for entry in entries {
        let path = entry.path();
        if entry.file_type()?.is_dir() {
            programs.extend(find_programs(&path, is_program)?);
        } else if is_program(&path) && path.is_file() {
            programs.push(path);
        }
    }
    Ok(programs)
}
