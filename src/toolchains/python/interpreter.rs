//! The target interpreter, and the scripts that run in it.

use std::ffi::OsStr;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use dragoman_base::SourceFile;
use dragoman_python::bytecode::Report;
use dragoman_python::support::PROBE;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::InterpreterFlag;
use crate::failure::{FILE_ERROR, Failure, RUNTIME_ERROR};

pub struct Interpreter {
    pub path: PathBuf,
    pub traits: Traits,
}

#[derive(Debug, Deserialize)]
pub struct Traits {
    pub version: String,
    pub minor: u8,
    /// Why Dragoman cannot compile for it.
    pub unsupported: Option<String>,
    pub include: PathBuf,
    pub prefix: PathBuf,
    /// What the names of its extension modules end with.
    pub suffix: String,
}

impl InterpreterFlag {
    pub(super) fn path(&self) -> PathBuf {
        let (in_environment, fallback) =
            if cfg!(windows) { ("Scripts/python.exe", "python") } else { ("bin/python", "python3") };
        let active = || {
            std::env::var_os("VIRTUAL_ENV")
                .map(|folder| Path::new(&folder).join(in_environment))
                .filter(|path| path.is_file())
        };
        self.python.clone().or_else(active).unwrap_or_else(|| fallback.into())
    }
}

pub fn cannot_start(path: &Path, error: io::Error) -> Failure {
    Failure::new(
        FILE_ERROR,
        format!("cannot run {}: {error}. Install Python 3.11 to 3.14, or name it with --python", path.display()),
    )
}

impl Interpreter {
    pub fn find(flag: &InterpreterFlag) -> Result<Self, Failure> {
        let path = flag.path();
        let traits = probe(&path, &["interpreter"], &[])?;
        Ok(Self { path, traits })
    }

    /// Says why Dragoman cannot compile for it, if it cannot.
    pub fn objection(&self) -> Option<String> {
        self.traits
            .unsupported
            .as_ref()
            .map(|cause| format!("cannot compile for {}, because {cause}", self.path.display()))
    }

    pub fn if_supported(self) -> Result<Self, Failure> {
        self.objection().map_or(Ok(self), |objection| Err(Failure::usage(objection)))
    }

    /// `level` is what `python -O` sets.
    pub fn compile(&self, file: &SourceFile, module_name: &str, level: u8) -> Result<Report, Failure> {
        let name = Path::new(&file.name).file_name().unwrap_or_default().to_string_lossy();
        probe(&self.path, &["compile", &name, module_name, &level.to_string()], &file.bytes)
    }

    /// What a script prints, or else what it complains of.
    pub fn run_script(&self, script: &str, arguments: &[&OsStr]) -> Result<Result<Vec<u8>, String>, Failure> {
        run_script(&self.path, script, arguments, &[])
    }
}

fn probe<T: DeserializeOwned>(path: &Path, arguments: &[&str], input: &[u8]) -> Result<T, Failure> {
    let output = run_script(path, PROBE, arguments, input)?;
    let report = output.and_then(|json| serde_json::from_slice(&json).map_err(|error| error.to_string()));
    report.map_err(|cause| {
        Failure::new(RUNTIME_ERROR, format!("{} did not answer as Python does: {cause}", path.display()))
    })
}

fn run_script(
    path: &Path,
    script: &str,
    arguments: &[impl AsRef<OsStr>],
    input: &[u8],
) -> Result<Result<Vec<u8>, String>, Failure> {
    let mut command = Command::new(path);
    // Isolated, so that no file of the user's can stand in for a module of the standard library.
    command.args(["-I", "-X", "utf8", "-c", script]).args(arguments);
    let spawned = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
    let mut child = spawned.map_err(|error| cannot_start(path, error))?;
    // The scripts read all their input before they write, and one that dies early says why on stderr.
    let _ = child.stdin.take().expect("stdin is piped").write_all(input);
    let output = child.wait_with_output().map_err(|error| cannot_start(path, error))?;
    let complaint =
        || String::from_utf8_lossy(&output.stderr).lines().last().map_or(output.status.to_string(), str::to_owned);
    Ok(if output.status.success() { Ok(output.stdout) } else { Err(complaint()) })
}
