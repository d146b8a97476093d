use std::path::PathBuf;

use crate::failure::Outcome;
use crate::program::ProgramArgs;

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
}

impl BuildArgs {
    pub fn execute(&self) -> Outcome {
        let program = self.program.resolve()?;
        program.language.toolchain.build(&program, self)
    }
}
