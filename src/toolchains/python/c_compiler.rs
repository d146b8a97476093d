//! From generated C to an extension module. The runtime is compiled once for each interpreter.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use dragoman_python::support::{C_FLAGS, RUNTIME};

use super::cache::{self, Cache};
use super::interpreter::Interpreter;
use crate::failure::{FILE_ERROR, Failure, RUNTIME_ERROR};

pub struct CCompiler<'a> {
    interpreter: &'a Interpreter,
    cache: &'a Cache,
    /// `CC`, then `CFLAGS`.
    command: Vec<String>,
    flags: Vec<String>,
    /// Stands for the runtime as this compiler builds it for this interpreter.
    pub runtime_id: String,
}

impl<'a> CCompiler<'a> {
    pub fn new(interpreter: &'a Interpreter, cache: &'a Cache) -> Self {
        let words = |variable| {
            std::env::var(variable).ok().and_then(|text| shlex::split(&text)).filter(|words| !words.is_empty())
        };
        let (command, flags) = (words("CC").unwrap_or_else(|| vec!["cc".into()]), words("CFLAGS").unwrap_or_default());
        let traits = &interpreter.traits;
        let setting = format!("{:?}", (&traits.version, &traits.include, &traits.suffix, &command, &flags, C_FLAGS));
        let runtime_id = cache::digest(RUNTIME.iter().map(|(_, text)| text.as_bytes()).chain([setting.as_bytes()]));
        Self { interpreter, cache, command, flags, runtime_id }
    }

    pub fn compile(&self, c: &str, entry: &Path) -> Result<(), Failure> {
        let traits = &self.interpreter.traits;
        if !traits.include.join("internal/pycore_frame.h").is_file() {
            let (folder, minor) = (traits.include.display(), traits.minor);
            let advice = format!("install python3.{minor}-dev (Debian, Ubuntu) or python3.{minor}-devel (Fedora)");
            return Err(Failure::new(FILE_ERROR, format!("Python's C headers are not in {folder}: {advice}")));
        }
        let scratch = self.cache.scratch()?;
        let folder = scratch.path();
        for (name, text) in RUNTIME.iter().chain(&[("module.c", c)]) {
            fs::write(folder.join(name), text).map_err(|error| Failure::writing(folder, error))?;
        }
        let runtime = self.runtime(folder)?;
        let mut command = self.command(folder, "-O1");
        command.args(["-shared", "module.c", "-o", "made"]).arg(runtime).arg("-lm");
        if cfg!(target_os = "macos") {
            command.args(["-undefined", "dynamic_lookup"]);
        } else if cfg!(windows) {
            command.arg(traits.prefix.join(format!("libs/python3{}.lib", traits.minor)));
        }
        self.make(command, folder, entry)
    }

    fn runtime(&self, folder: &Path) -> Result<PathBuf, Failure> {
        let entry = self.cache.folder.join(format!("runtime-{}.o", self.runtime_id));
        if cache::touch(&entry) {
            return Ok(entry);
        }
        // The lock only saves work: whoever cannot have it makes the same file.
        let _lock = File::create(entry.with_extension("lock")).inspect(|file| _ = file.lock());
        if !entry.exists() {
            let mut command = self.command(folder, "-O2");
            command.arg(format!("-DDG_RUNTIME_ID=\"{}\"", self.runtime_id)).args(["-c", "runtime.c", "-o", "made"]);
            self.make(command, folder, &entry)?;
        }
        Ok(entry)
    }

    fn command(&self, folder: &Path, optimization: &str) -> Command {
        let mut command = Command::new(&self.command[0]);
        command.args(&self.command[1..]).arg(optimization).args(C_FLAGS).args(&self.flags);
        command.arg("-I").arg(&self.interpreter.traits.include).current_dir(folder);
        command
    }

    /// Runs a command that writes `made` in `folder`, and moves that to `entry`.
    fn make(&self, mut command: Command, folder: &Path, entry: &Path) -> Result<(), Failure> {
        let name = &self.command[0];
        let output = command.output().map_err(|error| {
            let advice = "Install gcc or clang (Debian, Ubuntu: build-essential), or name one in CC";
            Failure::new(FILE_ERROR, format!("cannot run the C compiler `{name}`: {error}. {advice}"))
        })?;
        if !output.status.success() {
            let complaint: String = String::from_utf8_lossy(&output.stderr).split_inclusive('\n').take(20).collect();
            return Err(Failure::new(RUNTIME_ERROR, format!("`{name}` failed ({}):\n{complaint}", output.status)));
        }
        fs::rename(folder.join("made"), entry).map_err(|error| Failure::writing(entry, error))
    }
}
