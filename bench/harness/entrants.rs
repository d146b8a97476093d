//! How Dragoman and each peer builds and starts a program. Cool and Python are timed without their build step.

use std::ffi::{OsStr, OsString};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use tempfile::TempDir;

use crate::Result;

const DRAGOMAN: &str = env!("CARGO_BIN_EXE_dragoman");

pub struct Language {
    pub name: &'static str,
    pub title: &'static str,
    pub extension: &'static str,
    pub dragoman: Entrant,
    pub peers: &'static [Entrant],
}

pub struct Entrant {
    pub name: &'static str,
    setup: fn(&Job) -> Result<Start>,
}

const DRAGOMAN_RUN: Entrant =
    Entrant { name: "dragoman", setup: |job| Ok(job.start(&[&DRAGOMAN, &"run", &job.program])) };

pub const LANGUAGES: &[Language] = &[
    Language {
        name: "lox",
        title: "Lox",
        extension: "lox",
        dragoman: DRAGOMAN_RUN,
        peers: &[
            Entrant { name: "node", setup: |job| Ok(job.start(&[&"node", &job.program.with_extension("js")])) },
            Entrant { name: "luajit", setup: |job| Ok(job.start(&[&"luajit", &job.program.with_extension("lua")])) },
            Entrant { name: "clox", setup: |job| Ok(job.start(&[&"clox", &job.program])) },
        ],
    },
    Language {
        name: "cool",
        title: "Cool",
        extension: "cool",
        dragoman: Entrant { name: "dragoman", setup: dragoman_executable },
        peers: &[Entrant { name: "hotspot", setup: hotspot }],
    },
    Language {
        name: "scheme",
        title: "Scheme",
        extension: "scm",
        dragoman: DRAGOMAN_RUN,
        peers: &[Entrant { name: "chez", setup: chez }],
    },
    Language {
        name: "lc3",
        title: "LC-3",
        extension: "asm",
        dragoman: DRAGOMAN_RUN,
        peers: &[Entrant { name: "lc3-vm", setup: lc3_vm }],
    },
    Language {
        name: "python",
        title: "Python",
        extension: "py",
        dragoman: Entrant { name: "dragoman", setup: dragoman_module },
        peers: &[
            Entrant { name: "cpython", setup: |job| python_with(job, &[]) },
            Entrant { name: "cython", setup: |job| python_with(job, &["Cython.Build.Cythonize", "-3", "-i", "-q"]) },
            Entrant { name: "mypyc", setup: |job| python_with(job, &["mypyc"]) },
            Entrant {
                name: "nuitka",
                setup: |job| python_with(job, &["nuitka", "--module", "--quiet", "--no-pyi-file"]),
            },
        ],
    },
];

fn dragoman_executable(job: &Job) -> Result<Start> {
    let executable = job.folder.join("program").with_extension(env::consts::EXE_EXTENSION);
    job.build(&[&DRAGOMAN, &"build", &job.program, &"-o", &executable])?;
    Ok(job.start(&[&executable]))
}

/// Cool is a subset of Scala, so a prelude with its built-in classes is all that `scalac` needs.
fn hotspot(job: &Job) -> Result<Start> {
    let folders: Vec<PathBuf> = env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect();
    let scalac = folders.iter().find_map(|folder| folder.join("scalac").canonicalize().ok()).ok_or("no scalac")?;
    let library = scalac.with_file_name("../lib/scala-library.jar");
    let source = [include_str!("../cool/prelude.scala"), &fs::read_to_string(job.program)?].concat();
    fs::write(job.folder.join("program.scala"), source)?;
    job.build(&[&scalac, &"-nobootcp", &"-nowarn", &"program.scala"])?;
    Ok(job.start(&[&"java", &"-XX:+UseSerialGC", &"-cp", &env::join_paths([&job.folder, &library])?, &"CoolMain"]))
}

/// As a whole program, and at the highest level that still checks types.
fn chez(job: &Job) -> Result<Start> {
    fs::write(job.folder.join("program.sps"), format!("(import (chezscheme))\n{}", fs::read_to_string(job.program)?))?;
    Ok(job.start(&[&"chezscheme", &"--optimize-level", &"2", &"--program", &"program.sps"]))
}

fn lc3_vm(job: &Job) -> Result<Start> {
    job.build(&[&DRAGOMAN, &"build", &job.program, &"-o", &"program.obj"])?;
    Ok(Start { farewell: "HALT\n", ..job.start(&[&"lc3-vm", &"program.obj"]) })
}

fn dragoman_module(job: &Job) -> Result<Start> {
    job.build(&[&DRAGOMAN, &"build", &"--python", &job.python, &job.program, &"-o", &"."])?;
    Ok(call_main(job))
}

/// `compiler` is a module to run and its flags, or nothing for CPython alone.
fn python_with(job: &Job, compiler: &[&str]) -> Result<Start> {
    let file = job.program.file_name().unwrap_or_default();
    fs::copy(job.program, job.folder.join(file))?;
    if !compiler.is_empty() {
        let mut words: Vec<Word> = vec![&job.python, &"-m"];
        words.extend(compiler.iter().map(|word| word as Word));
        words.push(&file);
        job.build(&words)?;
    }
    Ok(call_main(job))
}

fn call_main(job: &Job) -> Start {
    let module = job.program.file_stem().unwrap_or_default().display();
    job.start(&[&job.python, &"-c", &format!("import {module}; {module}.main()")])
}

/// Where programs are built.
pub struct Workshop {
    /// The interpreter itself, so that no version manager's shim is timed.
    python: String,
    scratch: TempDir,
}

impl Workshop {
    pub fn new(python: &str) -> Result<Self> {
        let found = Command::new(python).args(["-c", "import sys; print(sys.executable, end='')"]).output();
        let python = found.map_or(python.to_owned(), |output| String::from_utf8_lossy(&output.stdout).into_owned());
        Ok(Self { python, scratch: tempfile::tempdir()? })
    }
}

impl Entrant {
    pub fn prepare(&self, program: &Path, workshop: &Workshop) -> Result<Start> {
        let mut hasher = DefaultHasher::new();
        (program, fs::read(program)?, &workshop.python).hash(&mut hasher);
        // A peer's build is slow and stays valid, so it is kept for the next race.
        let parent =
            if self.name == "dragoman" { workshop.scratch.path() } else { Path::new(env!("CARGO_TARGET_TMPDIR")) };
        let folder = parent.join(format!("{}-{:x}", self.name, hasher.finish()));
        fs::create_dir_all(&folder)?;
        (self.setup)(&Job { program, folder, python: &workshop.python })
    }
}

/// A command that is ready to be timed.
pub struct Start {
    words: Vec<OsString>,
    folder: PathBuf,
    /// What it prints after the program's own output.
    pub farewell: &'static str,
}

impl Start {
    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.words[0]);
        command.args(&self.words[1..]).current_dir(&self.folder).stdin(Stdio::null());
        command
    }
}

type Word<'a> = &'a dyn AsRef<OsStr>;

struct Job<'a> {
    program: &'a Path,
    folder: PathBuf,
    python: &'a str,
}

impl Job<'_> {
    fn start(&self, words: &[Word]) -> Start {
        Start {
            words: words.iter().map(|word| word.as_ref().to_owned()).collect(),
            folder: self.folder.clone(),
            farewell: "",
        }
    }

    fn build(&self, words: &[Word]) -> Result<()> {
        let receipt = self.folder.join("built");
        if receipt.exists() {
            return Ok(());
        }
        let output = self.start(words).command().output()?;
        if !output.status.success() {
            return Err(String::from_utf8_lossy(&output.stderr).lines().last().unwrap_or("the build failed").into());
        }
        Ok(fs::write(receipt, "")?)
    }
}
