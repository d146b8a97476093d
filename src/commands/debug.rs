use std::path::PathBuf;

use crate::failure::{Failure, Outcome};
use crate::program::ProgramArgs;
use crate::toolchains::assembly::MachineFlags;

/// Step through an LC-2, LC-3 or accumulator program, forwards and backwards
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  dragoman debug sum.asm
  printf 'break LOOP\\ncontinue\\nregisters\\n' | dragoman debug sum.asm")]
pub struct DebugArgs {
    #[command(flatten)]
    pub program: ProgramArgs,
    /// Take the commands from this file, and not from the keyboard or stdin
    #[arg(long, value_name = "FILE")]
    pub script: Option<PathBuf>,
    /// Give the program the keys in this file
    #[arg(long, value_name = "FILE")]
    pub input: Option<PathBuf>,
    #[command(flatten)]
    pub machine: MachineFlags,
}

impl DebugArgs {
    pub fn execute(&self) -> Outcome {
        let program = self.program.resolve()?;
        match program.language.toolchain.assembly() {
            Some(assembly) => assembly.debug(&program, self),
            None => Err(Failure::usage(format!("the debugger is for lc2, lc3 and acc, not {}", program.language.name))),
        }
    }
}
