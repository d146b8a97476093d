//! The program that a command line names: its files, its language and its settings.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use dragoman_base::Sources;
use dragoman_base::limits::MAX_SOURCE_BYTES;

use crate::failure::{Failure, SOURCE_ERROR};
use crate::languages::{self, Entry};
use crate::report::{Form, Reporter};
use crate::settings::Settings;

/// The flags of every command that takes a program.
#[derive(Debug, clap::Args)]
pub struct ProgramArgs {
    /// The program's files; `-` reads it from stdin
    #[arg(value_name = "FILE", required = true)]
    pub files: Vec<PathBuf>,
    /// The language, where the extension does not say it
    #[arg(long, value_name = "LANGUAGE")]
    pub lang: Option<String>,
    /// The form of errors and warnings [default: rich on a terminal, plain elsewhere]
    #[arg(long, value_name = "FORM")]
    pub diagnostics: Option<Form>,
}

pub struct Program {
    pub files: Vec<PathBuf>,
    pub language: &'static Entry,
    pub settings: Settings,
    pub reporter: Reporter,
}

impl ProgramArgs {
    pub fn resolve(&self) -> Result<Program, Failure> {
        self.resolve_as(self.lang.as_deref())
    }

    pub fn resolve_as(&self, language: Option<&str>) -> Result<Program, Failure> {
        let first = self.files.first().map_or(Path::new("."), PathBuf::as_path);
        let settings = Settings::for_program(first)?;
        let language = match language {
            Some(name) => languages::named(name)?,
            None => languages::of_path(first, &settings)?,
        };
        Ok(Program { files: self.files.clone(), language, settings, reporter: Reporter::new(self.diagnostics) })
    }
}

impl Program {
    pub fn read(&self) -> Result<Sources, Failure> {
        read_sources(&self.files)
    }
}

pub fn read_sources(paths: &[PathBuf]) -> Result<Sources, Failure> {
    let mut sources = Sources::default();
    paths.iter().try_for_each(|path| add_source(&mut sources, path))?;
    Ok(sources)
}

pub fn add_source(sources: &mut Sources, path: &Path) -> Result<(), Failure> {
    let is_stdin = path.as_os_str() == "-";
    let bytes = if is_stdin { read_bounded(io::stdin()) } else { read_file(path) };
    let name = if is_stdin { "<stdin>".into() } else { path.to_string_lossy() };
    let bytes = bytes.map_err(|error| Failure::reading(path, error))?;
    sources.add(name, bytes).map(drop).map_err(|error| Failure::new(SOURCE_ERROR, error))
}

/// A source file, from the disk or from the bundle that this executable is.
pub fn read_file(path: &Path) -> io::Result<Vec<u8>> {
    crate::bundle::file(path).map_or_else(|| File::open(path).and_then(read_bounded), Ok)
}

/// Reads one byte past the limit at most, which is enough to refuse an endless input.
fn read_bounded(reader: impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    reader.take(MAX_SOURCE_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}
