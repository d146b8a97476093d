//! `run`: the simulator on the process's own stdin and stdout.

use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};

use dragoman_assembly::simulator::{Simulator, Stop};

use super::console::Stdio;
use super::{Loaded, MachineFlags};
use crate::failure::{Failure, Outcome, RUNTIME_ERROR, SUCCESS};
use crate::output;
use crate::program::Program;
use crate::report::Form;

/// What a long computation has printed appears after at most this many instructions, which take milliseconds.
const STEPS_BETWEEN_FLUSHES: u64 = 1 << 22;

#[derive(Debug, clap::Args)]
#[group(skip)]
pub struct RunFlags {
    #[command(flatten)]
    pub(super) machine: MachineFlags,
    /// Write the final PC, registers and changed words as JSON
    #[arg(long, value_name = "FILE")]
    state: Option<PathBuf>,
}

pub(super) fn run(loaded: &Loaded, program: &Program, flags: &RunFlags) -> Outcome {
    let Loaded { sources, image, options, presets } = loaded;
    let mut simulator = Simulator::new(image, *options);
    presets.iter().for_each(|&(place, value)| simulator.set(place, value));
    let mut console = Stdio::new(program.reporter, sources);
    let stop = simulate(&mut simulator, &mut console, flags.machine.max_steps.unwrap_or(u64::MAX));
    let is_mid_line = console.is_mid_line();
    match console.close() {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => return Ok(SUCCESS),
        outcome => outcome.map_err(|error| Failure::writing(Path::new("the output"), error))?,
    }

    let explanation = simulator.explain(stop, sources);
    let is_watched = io::stderr().is_terminal() && program.reporter.form != Form::Json;
    if is_watched && is_mid_line && io::stdout().is_terminal() {
        let _ = writeln!(io::stderr());
    }
    program.reporter.print(sources, &explanation);
    if image.machine.is_accumulator() {
        output::print(&simulator.data())?;
    } else if is_watched && stop != Stop::Halted {
        let _ = write!(io::stderr(), "{}", simulator.summary());
    }
    if let Some(path) = &flags.state {
        let json = serde_json::to_string(&simulator.state()).expect("the state is only strings");
        output::write(path, &program.files, (json + "\n").as_bytes())?;
    }
    Ok(if stop.is_normal(image.machine) { SUCCESS } else { RUNTIME_ERROR })
}

fn simulate(simulator: &mut Simulator, console: &mut Stdio, max_steps: u64) -> Stop {
    loop {
        let limit = max_steps.min(simulator.steps() + STEPS_BETWEEN_FLUSHES);
        match simulator.run(console, limit) {
            Stop::StepLimit if limit < max_steps => {
                if console.flush().is_break() {
                    return Stop::OutputRefused;
                }
            }
            stop => return stop,
        }
    }
}
