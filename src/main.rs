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

use crate::failure::{Failure, RUNTIME_ERROR, SUCCESS};

/// Parsers and tree walks recurse up to the nesting limit. Pages of the stack are only touched as they are needed.
const STACK_BYTES: usize = 256 << 20;

fn main() -> ExitCode {
    keep_freed_memory();
    // Exiting from the worker saves taking its stack down.
    let work = || std::process::exit(commands::dispatch().unwrap_or_else(Failure::announce).into());
    let worker = std::thread::Builder::new().name("dragoman".into()).stack_size(STACK_BYTES).spawn::<_, ()>(work);
    ExitCode::from(match worker {
        // It comes back only after a panic, whose message has been printed.
        Ok(worker) => worker.join().map_or(RUNTIME_ERROR, |()| SUCCESS),
        Err(error) => Failure::new(RUNTIME_ERROR, format!("cannot reserve a stack: {error}")).announce(),
    })
}

/// Each pass frees what the next one allocates. By default glibc hands that back to the kernel in between, and
/// grows its heap in small steps, which together cost a sixth of the compile time.
fn keep_freed_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    for setting in [libc::M_TOP_PAD, libc::M_TRIM_THRESHOLD, libc::M_MMAP_THRESHOLD] {
        // SAFETY: no other thread exists yet, and any size is allowed.
        unsafe { libc::mallopt(setting, 16 << 20) };
    }
}
