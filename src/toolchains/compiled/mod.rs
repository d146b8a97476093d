//! The languages that share the IR, the optimizer and the runtime.

mod backend;
mod growing;
mod link;
mod session;
mod stops;

use std::path::{Path, PathBuf};

use dragoman_base::{Diagnostic, Editing, Sources, Stage};
use dragoman_ir::{FrontEnd, Lowered, Module};
use dragoman_native::Processor;
use dragoman_runtime::{Budget, Console, Image, Instance, Stop, Symbols, parse_size};

use self::backend::Backend;
use self::growing::Growing;
use super::{Shown, Toolchain, check_sources, show_sources};
use crate::commands::{BuildArgs, CheckArgs, RunArgs, ShowArgs};
use crate::failure::{Failure, Outcome, SOURCE_ERROR, SUCCESS};
use crate::program::Program;
use crate::repl::Session;
use crate::report::Reporter;
use crate::{bundle, output};

pub struct Compiled<L: 'static>(pub &'static L);

const HEADING: &str = "Lox, Cool, Lisp and Scheme";

const STAGES: [Stage; 3] = [
    Stage { name: "ir", summary: "Lowering spells out every rule of the language as tests and branches." },
    Stage {
        name: "opt",
        summary: "The optimizer finds the types of the whole program, and removes what it can decide.",
    },
    Stage { name: "asm", summary: "The back end chooses instructions and registers." },
];

#[derive(Debug, clap::Args)]
pub struct OptimizeFlags {
    /// -O0 turns the optimizer off
    #[arg(short = 'O', value_name = "LEVEL", default_value_t = 1, value_parser = 0..=3, help_heading = HEADING)]
    level: i64,
}

#[derive(Debug, clap::Args)]
pub struct RunFlags {
    #[command(flatten)]
    optimize: OptimizeFlags,
    /// The most memory for the heap, such as 512M [default: half of what is available]
    #[arg(long, value_name = "SIZE", value_parser = parse_size, help_heading = HEADING)]
    max_heap: Option<usize>,
}

#[derive(Debug, clap::Args)]
pub struct BuildFlags {
    #[command(flatten)]
    optimize: OptimizeFlags,
    /// How far to go
    #[arg(long, value_name = "KIND", default_value = "exe", help_heading = HEADING)]
    emit: Emit,
    /// Short for `--emit asm`, with `-o FILE` if one is given
    #[arg(short = 'S', value_name = "FILE", conflicts_with = "emit", help_heading = HEADING)]
    assembly: Option<Option<PathBuf>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Emit {
    /// A standalone executable
    Exe,
    /// An object file and the runtime's archive, to link by hand
    Obj,
    /// Assembly that is commented with the source lines, on stdout unless there is an output file
    Asm,
}

impl OptimizeFlags {
    fn backend(&self, processor: Processor) -> Result<Backend, Failure> {
        Backend::new(processor, self.level > 0)
    }
}

impl BuildFlags {
    fn write(&self, module: Module, sources: &Sources, program: &Program, out: Option<&Path>) -> Result<(), Failure> {
        let inputs = &program.files;
        let mut backend = self.optimize.backend(Processor::Baseline)?;
        if self.assembly.is_some() || self.emit == Emit::Asm {
            let listing = backend.show("asm", module, sources)?.to_text();
            return match self.assembly.as_ref().and_then(Option::as_deref).or(out).filter(|path| *path != "-") {
                Some(path) => output::write(path, inputs, listing.as_bytes()),
                None => output::print(&listing),
            };
        }
        let out = out.map_or_else(|| default_output(&inputs[0], self.emit), Path::to_owned);
        if module.is_open && self.emit == Emit::Obj {
            return Err(Failure::usage(
                "this program needs the compiler for `eval` or `load`, so it has no object file",
            ));
        } else if module.is_open {
            let flags = [format!("--lang={}", program.language.name), format!("-O{}", self.optimize.level)];
            return bundle::write(&out, &flags, inputs, sources);
        }
        let object = dragoman_native::object_file(&backend.compile(module, sources, &mut Symbols::default())?);
        if self.emit == Emit::Obj {
            link::leave_unlinked(&object, &out, inputs)
        } else {
            link::executable(&object, &out, inputs)
        }
    }
}

impl RunFlags {
    /// Runs a program to its end, and gives the exit status.
    fn run(&self, lowered: Lowered, sources: Sources, arguments: Vec<String>, reporter: Reporter) -> Outcome {
        let mut backend = self.optimize.backend(Processor::Host)?;
        let mut budget = Budget::from_environment().map_err(Failure::usage)?;
        budget.heap = self.max_heap.unwrap_or(budget.heap);
        let status = |stop: Option<Stop>, sources: &Sources| {
            stop.map_or(SUCCESS, |stop| stops::report(&stop, reporter, sources))
        };
        match lowered {
            Lowered::Closed(module) => {
                let image = backend.compile(*module, &sources, &mut Symbols::default())?.image;
                let instance = backend::start(budget, 8 * image.statics.words.len(), Console::standard())?;
                Ok(status(run_once(instance, image, arguments)?, &sources))
            }
            Lowered::Open(front_end) => {
                let (growing, mut instance) = Growing::start(front_end, sources, backend, budget, Console::standard())?;
                let piece = growing.borrow_mut().next_piece();
                let image = growing.borrow_mut().compile(piece, &mut instance.symbols)?;
                Ok(status(run_once(instance, image, arguments)?, &growing.borrow().sources))
            }
        }
    }
}

fn run_once(mut instance: Instance, image: Image, arguments: Vec<String>) -> Result<Option<Stop>, Failure> {
    instance.arguments = arguments;
    let outcome = backend::run(&mut instance, image)?;
    // The process is about to end, which frees the heap faster.
    std::mem::forget(instance);
    Ok(outcome.err())
}

impl<L: FrontEnd> Compiled<L> {
    /// Reads and lowers a program, and reports its problems.
    fn lower(&self, program: &Program) -> Result<(Option<Lowered>, Sources, Vec<Diagnostic>), Failure> {
        let mut sources = program.read()?;
        let (lowered, diagnostics) = self.0.start(&mut sources);
        program.reporter.report(self.0, &sources, &diagnostics);
        Ok((lowered, sources, diagnostics))
    }
}

impl<L: FrontEnd + Editing> Toolchain for Compiled<L> {
    fn run(&self, program: &Program, args: &RunArgs) -> Outcome {
        let (Some(lowered), sources, _) = self.lower(program)? else { return Ok(SOURCE_ERROR) };
        let arguments = args.arguments.iter().map(|word| word.to_string_lossy().into_owned()).collect();
        args.compiled.run(lowered, sources, arguments, program.reporter)
    }

    fn build(&self, program: &Program, args: &BuildArgs) -> Outcome {
        let (lowered, sources, diagnostics) = self.lower(program)?;
        let status = if lowered.is_some() { SUCCESS } else { SOURCE_ERROR };
        if let Some(lowered) = lowered {
            args.compiled.write(lowered.into_module(), &sources, program, args.output.as_deref())?;
        }
        program.reporter.conclude(self.0, &diagnostics);
        Ok(status)
    }

    fn check(&self, program: &Program, _: &CheckArgs) -> Outcome {
        check_sources(self.0, program)
    }

    fn stages(&self) -> Vec<Stage> {
        [self.0.stages(), &STAGES].concat()
    }

    fn show(&self, stage: &str, program: &Program, args: &ShowArgs) -> Result<Shown, Failure> {
        if !is_shared_stage(stage) {
            return show_sources(self.0, stage, program, args);
        }
        let (lowered, sources, _) = self.lower(program)?;
        let Some(module) = lowered.map(Lowered::into_module) else {
            return Ok(Shown { view: Default::default(), sources, status: SOURCE_ERROR });
        };
        let mut view = args.compiled.backend(Processor::Host)?.show(stage, module, &sources)?;
        if let Some(name) = &args.function {
            view.narrow(name, &[]);
            if view.sections.is_empty() && stage != "ir" {
                let advice = "it may never be called, or be inlined wherever it is; -O0 keeps every function";
                return Err(Failure::usage(format!("no function called `{name}` is left: {advice}")));
            }
        }
        Ok(Shown { view, sources, status: SUCCESS })
    }

    fn builds_executables(&self) -> bool {
        true
    }

    fn session(&self, reporter: Reporter) -> Option<Result<Box<dyn Session>, Failure>> {
        Some(session::start(self.0, reporter))
    }
}

fn is_shared_stage(stage: &str) -> bool {
    STAGES.iter().any(|shared| shared.name == stage)
}

/// The first file's name without its folder and extension.
fn default_output(first: &Path, emit: Emit) -> PathBuf {
    let mut name = first.file_stem().filter(|stem| *stem != "-").unwrap_or("program".as_ref()).to_owned();
    name.push(if emit == Emit::Obj { ".o" } else { std::env::consts::EXE_SUFFIX });
    name.into()
}
