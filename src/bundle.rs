//! The executable of a program that needs the compiler while it runs: a copy of `dragoman` with the sources appended.
//!
//! ```text
//! [ dragoman | the bundle as JSON | its length, in 8 bytes | MARK ]
//! ```

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::{self, File, OpenOptions};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use dragoman_base::Sources;
use serde::{Deserialize, Serialize};

use crate::failure::Failure;
use crate::output;

const MARK: [u8; 16] = *b"\0dragoman bundle";
const TRAILER_BYTES: i64 = 8 + MARK.len() as i64;

#[derive(Serialize, Deserialize)]
struct Bundle {
    /// What follows `dragoman` on the command line that runs the program.
    words: Vec<String>,
    /// The text of each source, by the path under which it was read.
    files: BTreeMap<String, String>,
}

static OWN: LazyLock<Option<Bundle>> = LazyLock::new(|| read_own().ok().flatten());

/// The process's command line, or for a bundle the one that runs its program with the same arguments.
pub fn command_line() -> Vec<OsString> {
    let mut words: Vec<OsString> = std::env::args_os().collect();
    if let Some(bundle) = &*OWN {
        let after_name = words.len().min(1);
        words.splice(after_name..after_name, bundle.words.iter().map(OsString::from));
    }
    words
}

/// The source that this executable carries for a path.
pub fn file(path: &Path) -> Option<Vec<u8>> {
    Some(OWN.as_ref()?.files.get(&*path.to_string_lossy())?.clone().into_bytes())
}

/// `flags` are those of `run`. The first of `sources` are the `inputs`, and the rest are what those include.
pub fn write(path: &Path, flags: &[String], inputs: &[PathBuf], sources: &Sources) -> Result<(), Failure> {
    let mut files: Vec<_> = sources.files().iter().map(|file| (file.name.clone(), file.text.clone())).collect();
    // A name that begins with a dash would be taken for a flag.
    let named = files.iter_mut().take(inputs.len()).map(|(name, _)| {
        name.insert_str(0, if name.starts_with('-') { "./" } else { "" });
        name.clone()
    });
    let words = ["run".into()].into_iter().chain(flags.iter().cloned()).chain(named).chain(["--".into()]).collect();
    let all_inputs: Vec<PathBuf> = sources.files().iter().map(|file| PathBuf::from(&file.name)).collect();
    let bundle = Bundle { words, files: files.into_iter().collect() };
    output::produce(path, &all_inputs, |draft| {
        append_to_copy(draft, &bundle).map_err(|error| Failure::writing(path, error))
    })
}

fn append_to_copy(path: &Path, bundle: &Bundle) -> io::Result<()> {
    fs::copy(std::env::current_exe()?, path)?;
    let json = serde_json::to_vec(bundle)?;
    OpenOptions::new()
        .append(true)
        .open(path)?
        .write_all(&[&json, &(json.len() as u64).to_le_bytes()[..], &MARK].concat())
}

fn read_own() -> io::Result<Option<Bundle>> {
    let mut executable = File::open(std::env::current_exe()?)?;
    let mut trailer = [0; TRAILER_BYTES as usize];
    executable.seek(SeekFrom::End(-TRAILER_BYTES))?;
    executable.read_exact(&mut trailer)?;
    let Some(length) =
        trailer.strip_suffix(&MARK).and_then(<[u8]>::first_chunk).map(|&bytes| u64::from_le_bytes(bytes))
    else {
        return Ok(None);
    };
    executable.seek(SeekFrom::End(-TRAILER_BYTES - length as i64))?;
    Ok(Some(serde_json::from_reader(io::BufReader::new(executable.take(length)))?))
}
