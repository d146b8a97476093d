use std::ffi::OsString;
use std::path::{Path, PathBuf};

use crate::failure::Outcome;
use crate::languages;
use crate::program::ProgramArgs;
use crate::settings::Settings;

/// Write a native executable, an LC object file, or Python extension modules
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  dragoman build fib.lox -o fib")]
pub struct BuildArgs {
    #[command(flatten)]
    pub program: ProgramArgs,
    /// Where to write the result
    #[arg(short, long, value_name = "OUT")]
    pub output: Option<PathBuf>,
    #[command(flatten)]
    pub compiled: crate::toolchains::compiled::BuildFlags,
    #[command(flatten)]
    pub python: crate::toolchains::python::BuildFlags,
    #[command(flatten)]
    pub assembly: crate::toolchains::assembly::BuildFlags,
}

impl BuildArgs {
    pub fn execute(&self) -> Outcome {
        let program = self.program.resolve()?;
        program.language.toolchain.build(&program, self)
    }
}

/// `-S` may be followed by its output. In `-S main.cool` the word is an input, and must not be overwritten.
pub fn keep_sources_from_assembly_flag(words: &mut [OsString]) {
    // Not by the stage `asm`: LC-3 has that too, and `-S main.asm` names an output.
    let is_compiled = |path: &Path| {
        let language = languages::of_path(path, &Settings::default());
        language.is_ok_and(|language| language.toolchain.stages().iter().any(|stage| stage.name == "opt"))
    };
    if let Some(flag) = words.windows(2).position(|pair| pair[0] == "-S" && is_compiled(pair[1].as_ref())) {
        words[flag] = "--emit=asm".into();
    }
}
