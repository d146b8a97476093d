//! `debug`: the debugger on a full screen, or driven by a script.

mod canvas;
mod panes;
mod screen;
mod script;

use std::io::{self, BufRead, IsTerminal};
use std::path::Path;

use dragoman_assembly::debugger::{Debugger, Setup};

use super::Loaded;
use crate::commands::DebugArgs;
use crate::failure::{FILE_ERROR, Failure, Outcome, SUCCESS};
use crate::program::{Program, read_sources};

/// The steps between two looks at the keyboard and the output.
const STEPS_AT_A_TIME: u32 = 20_000;

pub(super) fn debug(loaded: &Loaded, program: &Program, args: &DebugArgs) -> Outcome {
    let read = |path: &Path| read_sources(&[path.into()]).map(|sources| sources.files()[0].clone());
    let keys = args.input.as_deref().map(read).transpose()?.map(|file| file.bytes).unwrap_or_default();
    let setup =
        Setup { options: loaded.options, presets: loaded.presets.clone(), keys, max_steps: args.machine.max_steps };
    let debugger = Debugger::new(&loaded.image, &loaded.sources, setup);
    let transcript = |debugger| script::Transcript::new(debugger, &loaded.sources, program.reporter);
    if let Some(path) = &args.script {
        let file = read(path)?;
        return transcript(debugger).play(&file.name, file.text.lines().map(str::to_owned));
    }
    let is_dumb = std::env::var_os("TERM").is_some_and(|name| name == "dumb");
    if io::stdin().is_terminal() && io::stdout().is_terminal() && !is_dumb {
        let outcome = screen::Screen::new(debugger, &loaded.sources).run();
        return outcome
            .map(|()| SUCCESS)
            .map_err(|error| Failure::new(FILE_ERROR, format!("cannot use the terminal: {error}")));
    }
    let lines = io::stdin().lock().split(b'\n').map_while(Result::ok);
    transcript(debugger).play("<stdin>", lines.map(|line| String::from_utf8_lossy(&line).replace('\u{feff}', "")))
}
