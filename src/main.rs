//! The `dragoman` command.

mod bundle;
mod commands;
mod failure;
mod languages;
mod output;
mod program;
mod repl;
mod report;
mod settings;
mod toolchains;

use std::process::ExitCode;

/// Parsers and tree walks recurse up to the nesting limit. Pages of the stack are only touched as they are needed.
const STACK_BYTES: usize = 256 << 20;

fn main() -> ExitCode {
    let worker = std::thread::Builder::new().name("dragoman".into()).stack_size(STACK_BYTES).spawn(commands::dispatch);
    let outcome = match worker {
        Ok(worker) => worker.join().unwrap_or(Ok(failure::RUNTIME_ERROR)),
        Err(error) => Err(failure::Failure::new(failure::RUNTIME_ERROR, format!("cannot reserve a stack: {error}"))),
    };
    ExitCode::from(outcome.unwrap_or_else(failure::Failure::announce))
}
