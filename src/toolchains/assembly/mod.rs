//! The commands for the LC-2, the LC-3 and the accumulator machine.

mod build;
mod console;
mod debug;
mod grade;
mod run;
mod terminal;

use dragoman_assembly::machine::{self, Machine, Model};
use dragoman_assembly::simulator::Options;
use dragoman_assembly::{Image, Place};
use dragoman_base::{Language, Sources, Stage};
use serde::Deserialize;

pub use build::BuildFlags;
pub use grade::{Grading, GradingFlags};
pub use run::RunFlags;

use super::{Shown, Toolchain, check_sources, show_sources};
use crate::commands::{BuildArgs, CheckArgs, DebugArgs, RunArgs, ShowArgs};
use crate::failure::{Failure, Outcome, SOURCE_ERROR, SUCCESS};
use crate::program::Program;

pub struct Assembly(&'static Machine);

pub static LC3: Assembly = Assembly(&machine::LC3);
pub static LC2: Assembly = Assembly(&machine::LC2);
pub static ACCUMULATOR: Assembly = Assembly(&machine::ACCUMULATOR);

/// Which LC-3 a course uses. This is the `[lc3]` table of `dragoman.toml`, and flags override it.
#[derive(Debug, Default, Clone, Copy, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Variant {
    edition: Option<u8>,
    strict: Option<bool>,
}

/// The flags that `run` and `debug` share.
#[derive(Debug, clap::Args)]
#[command(next_help_heading = "LC-2, LC-3 and the accumulator machine")]
pub struct MachineFlags {
    /// The edition of the LC-3 [default: 3]
    #[arg(long, value_name = "2|3")]
    edition: Option<u8>,
    /// Make an access violation an exception, and not a warning
    #[arg(long)]
    strict: bool,
    /// Preset a register or memory: R1=5, PC=START, ARRAY=1,2,3, NAME='"text"', @1=41
    #[arg(long, value_name = "PLACE=VALUE")]
    set: Vec<String>,
    /// Stop on reaching this word
    #[arg(long, value_name = "ADDRESS|LABEL")]
    until: Option<String>,
    /// Execute at most this many instructions
    #[arg(long, value_name = "N")]
    max_steps: Option<u64>,
}

/// A program that has assembled, and how to start it.
struct Loaded {
    sources: Sources,
    image: Image,
    options: Options,
    presets: Vec<(Place, u16)>,
}

impl Toolchain for Assembly {
    fn run(&self, program: &Program, args: &RunArgs) -> Outcome {
        if !args.arguments.is_empty() {
            return Err(Failure::usage("an assembly program takes no arguments; `--set` presets registers and memory"));
        }
        let loaded = self.load(program, &args.assembly.machine)?;
        loaded.map_or(Ok(SOURCE_ERROR), |loaded| run::run(&loaded, program, &args.assembly))
    }

    fn build(&self, program: &Program, args: &BuildArgs) -> Outcome {
        let assembled = assemble(self.0, program)?;
        assembled.map_or(Ok(SOURCE_ERROR), |(sources, image)| build::build(&image, &sources, program, args))
    }

    fn check(&self, program: &Program, _: &CheckArgs) -> Outcome {
        check_sources(&self.0, program)
    }

    fn stages(&self) -> Vec<Stage> {
        Language::stages(&self.0).to_vec()
    }

    fn show(&self, stage: &str, program: &Program, args: &ShowArgs) -> Result<Shown, Failure> {
        show_sources(&self.0, stage, program, args)
    }

    fn assembly(&self) -> Option<&Assembly> {
        Some(self)
    }
}

impl Assembly {
    pub fn debug(&self, program: &Program, args: &DebugArgs) -> Outcome {
        let loaded = self.load(program, &args.machine)?;
        loaded.map_or(Ok(SOURCE_ERROR), |loaded| debug::debug(&loaded, program, args))
    }

    /// Gives nothing if the program has errors, which have then been reported.
    fn load(&self, program: &Program, flags: &MachineFlags) -> Result<Option<Loaded>, Failure> {
        let chosen = Variant { edition: flags.edition, strict: flags.strict.then_some(true) };
        let (machine, strict) = self.variant(chosen, program.settings.lc3)?;
        let Some((sources, image)) = assemble(machine, program)? else { return Ok(None) };
        let misused = |flag: &'static str| move |message| Failure::usage(format!("{flag}: {message}"));
        let until = flags.until.as_ref().map(|text| image.address(text)).transpose().map_err(misused("--until"))?;
        let presets: Result<Vec<_>, _> = flags.set.iter().map(|text| image.assignment(text)).collect();
        let presets = presets.map_err(misused("--set"))?.concat();
        Ok(Some(Loaded { sources, image, options: Options { strict, until }, presets }))
    }

    /// The machine to simulate, and whether it is strict.
    fn variant(&self, chosen: Variant, course: Variant) -> Result<(&'static Machine, bool), Failure> {
        let machine = match (self.0.model, chosen.edition.or(course.edition)) {
            (Model::Lc3, None | Some(3)) => &machine::LC3,
            (Model::Lc3, Some(2)) => &machine::LC3_SECOND_EDITION,
            (Model::Lc3, Some(_)) => {
                return Err(Failure::usage(
                    "the LC-3 has editions 2 and 3; the first edition's machine is `--lang lc2`",
                ));
            }
            _ if chosen.edition.is_some() => return Err(Failure::usage("only the LC-3 has editions")),
            _ => self.0,
        };
        Ok((machine, chosen.strict.or(course.strict).unwrap_or(false)))
    }
}

/// Reports the program's problems, and gives nothing if one is an error.
fn assemble(machine: &'static Machine, program: &Program) -> Result<Option<(Sources, Image)>, Failure> {
    let sources = program.read()?;
    let (image, diagnostics) = Image::load(machine, &sources);
    Ok((program.reporter.report(&machine, &sources, &diagnostics) == SUCCESS).then_some((sources, image)))
}
