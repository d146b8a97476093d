use crate::failure::Outcome;
use crate::program::ProgramArgs;

/// Report errors and warnings, and run nothing
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  dragoman check --diagnostics json fib.lox")]
pub struct CheckArgs {
    #[command(flatten)]
    pub program: ProgramArgs,
    #[command(flatten)]
    pub python: crate::toolchains::python::InterpreterFlag,
}

impl CheckArgs {
    pub fn execute(&self) -> Outcome {
        let program = self.program.resolve()?;
        program.language.toolchain.check(&program, self)
    }
}
