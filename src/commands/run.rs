use std::ffi::OsString;

use crate::failure::Outcome;
use crate::program::ProgramArgs;

/// Compile a program and run it
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  dragoman run fib.lox")]
pub struct RunArgs {
    #[command(flatten)]
    pub program: ProgramArgs,
    /// Arguments for the program
    #[arg(last = true, value_name = "ARGS")]
    pub arguments: Vec<OsString>,
    #[command(flatten)]
    pub compiled: crate::toolchains::compiled::RunFlags,
    #[command(flatten)]
    pub python: crate::toolchains::python::RunFlags,
    #[command(flatten)]
    pub assembly: crate::toolchains::assembly::RunFlags,
}

impl RunArgs {
    pub fn execute(&self) -> Outcome {
        let program = match self.python.module {
            Some(_) => self.program.resolve_as(Some("python"))?,
            None => self.program.resolve()?,
        };
        program.language.toolchain.run(&program, self)
    }
}
