//! `dragoman run`: becomes the interpreter, with a launcher that comes back to `dragoman build` for each module that
//! is not in the cache yet.

use std::ffi::OsString;
use std::fs;
use std::process::Command;

use clap::ValueEnum;
use dragoman_python::support::LAUNCHER;

use super::RunFlags;
use super::cache::{self, Cache};
use super::interpreter::cannot_start;
use crate::failure::{Failure, Outcome};
use crate::program::Program;

pub fn run(program: &Program, flags: &RunFlags, arguments: &[OsString]) -> Outcome {
    let (mode, target): (&str, OsString) = match (&flags.module, &program.files[..]) {
        (Some(module), _) => ("module", module.into()),
        (None, [script]) if script.as_os_str() == "-" => ("stdin", script.into()),
        (None, [script]) => {
            fs::metadata(script).map_err(|error| Failure::reading(script, error))?;
            ("script", script.into())
        }
        _ => return Err(Failure::usage("a Python program is one file; put its arguments after `--`")),
    };
    let dragoman = std::env::current_exe().map_err(|error| Failure::reading("dragoman".as_ref(), error))?;
    let form = program.reporter.form.to_possible_value().expect("every form has a name");
    let path = flags.interpreter.path();
    let mut command = Command::new(&path);
    command.args(["-c", LAUNCHER]).arg(dragoman).arg(Cache::locate()?.folder);
    command
        .args([&cache::compiler_stamp(), form.get_name(), &flags.include.join(","), mode])
        .arg(target)
        .args(arguments);
    become_process(command).map_err(|error| cannot_start(&path, error))
}

#[cfg(unix)]
fn become_process(mut command: Command) -> std::io::Result<u8> {
    Err(std::os::unix::process::CommandExt::exec(&mut command))
}

#[cfg(not(unix))]
fn become_process(mut command: Command) -> std::io::Result<u8> {
    std::process::exit(command.status()?.code().unwrap_or(1))
}
