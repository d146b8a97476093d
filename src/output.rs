//! Writing results, so that a failure never leaves half of one.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use crate::failure::Failure;

/// Writes to stdout. A closed pipe is not an error: the reader has all that it wanted.
pub fn print(text: &str) -> Result<(), Failure> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Failure::writing(Path::new("the output"), error))
        }
        _ => Ok(()),
    }
}

/// Replaces the file at `path`, unless it is one of `inputs`.
pub fn write(path: &Path, inputs: &[PathBuf], bytes: &[u8]) -> Result<(), Failure> {
    produce(path, inputs, |draft| fs::write(draft, bytes).map_err(|error| Failure::writing(path, error)))
}

/// Has `make` write a draft beside `path`, and renames the draft once it is whole.
pub fn produce(
    path: &Path,
    inputs: &[PathBuf],
    make: impl FnOnce(&Path) -> Result<(), Failure>,
) -> Result<(), Failure> {
    let existing = fs::canonicalize(path).ok();
    if existing.is_some() && inputs.iter().any(|input| fs::canonicalize(input).ok() == existing) {
        return Err(Failure::usage(format!("{} is an input, so it cannot be the output", path.display())));
    }
    // A device such as /dev/null is written to, never replaced.
    if fs::metadata(path).is_ok_and(|found| !found.is_file() && !found.is_dir()) {
        return make(path);
    }
    let failed = |error| Failure::writing(path, error);
    let target = existing.as_deref().unwrap_or(path);
    let folder = target.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let scratch = tempfile::Builder::new().prefix(".dragoman-").tempdir_in(folder).map_err(failed)?;
    let draft = scratch.path().join(target.file_name().unwrap_or("output".as_ref()));
    make(&draft)?;
    fs::rename(&draft, target).map_err(failed)
}
