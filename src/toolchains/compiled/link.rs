//! Making an executable of an object file, with the system's C compiler as the linker.

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use dragoman_native::{RUNTIME_ARCHIVE, runtime_libraries};

use crate::failure::{FILE_ERROR, Failure};
use crate::output;

const ARCHIVE_NAME: &str = "libdragoman_runtime.a";
/// The runtime's archive holds all of Rust's standard library, with its debugging sections.
const TRIMMING_FLAGS: &[&str] =
    if cfg!(target_os = "macos") { &["-Wl,-dead_strip"] } else { &["-Wl,--gc-sections", "-Wl,-S"] };

pub fn executable(object: &[u8], path: &Path, inputs: &[PathBuf]) -> Result<(), Failure> {
    let scratch = tempfile::tempdir().map_err(|error| Failure::writing(&env::temp_dir(), error))?;
    let parts = [("program.o", object), (ARCHIVE_NAME, RUNTIME_ARCHIVE)]
        .map(|(name, bytes)| (scratch.path().join(name), bytes));
    for (part, bytes) in &parts {
        fs::write(part, bytes).map_err(|error| Failure::writing(part, error))?;
    }
    output::produce(path, inputs, |draft| link(&arguments(&parts[0].0, &parts[1].0, draft)))
}

/// Writes the object file with the archive beside it, and says how to link them.
pub fn leave_unlinked(object: &[u8], path: &Path, inputs: &[PathBuf]) -> Result<(), Failure> {
    let archive = path.with_file_name(ARCHIVE_NAME);
    output::write(path, inputs, object)?;
    output::write(&archive, inputs, RUNTIME_ARCHIVE)?;
    let executable = path.with_extension(if path.extension().is_some() { env::consts::EXE_EXTENSION } else { "out" });
    let words = arguments(path, &archive, &executable);
    let words: Vec<_> = words.iter().map(|word| word.to_string_lossy()).collect();
    let command = shlex::try_join(words.iter().map(AsRef::as_ref)).unwrap_or_default();
    let _ = writeln!(io::stderr(), "To link it:\n  cc {command}");
    Ok(())
}

fn arguments(object: &Path, archive: &Path, executable: &Path) -> Vec<OsString> {
    let files = [object.as_os_str(), archive.as_os_str(), "-o".as_ref(), executable.as_os_str()].map(OsString::from);
    files.into_iter().chain(TRIMMING_FLAGS.iter().copied().chain(runtime_libraries()).map(OsString::from)).collect()
}

/// The flag for a linker that takes under half of the default one's time, if there is one.
fn faster_linker() -> Option<String> {
    let path = env::var_os("PATH").filter(|_| cfg!(target_os = "linux"))?;
    let is_installed = |name: &&str| env::split_paths(&path).any(|folder| folder.join(format!("ld.{name}")).is_file());
    ["lld", "gold"].into_iter().find(is_installed).map(|name| format!("-fuse-ld={name}"))
}

fn link(arguments: &[OsString]) -> Result<(), Failure> {
    let chosen = env::var("CC").ok().and_then(|command| shlex::split(&command)).filter(|words| !words.is_empty());
    for words in chosen.into_iter().chain(["cc", "gcc", "clang"].map(|name| vec![name.into()])) {
        let problem = match Command::new(&words[0]).args(faster_linker()).args(&words[1..]).args(arguments).output() {
            Ok(finished) if finished.status.success() => return Ok(()),
            Ok(finished) => String::from_utf8_lossy(&finished.stderr).trim_end().to_owned(),
            Err(error) if error.kind() == io::ErrorKind::NotFound => continue,
            Err(error) => error.to_string(),
        };
        return Err(Failure::new(FILE_ERROR, format!("linking with `{}` failed:\n{problem}", words[0])));
    }
    Err(Failure::new(FILE_ERROR, "linking needs a C compiler: install gcc or clang, or name one in CC"))
}
