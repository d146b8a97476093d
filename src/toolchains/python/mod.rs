//! The commands for Python: the compiler core, between the target interpreter and a C compiler.

mod build;
mod c_compiler;
mod cache;
mod extensions;
mod interpreter;
mod run;

use std::path::PathBuf;

use dragoman_base::{Sources, Stage, View};
use dragoman_python::bytecode::{Module, Report};
use dragoman_python::{Compilation, STAGES};

use super::{Shown, Toolchain};
use crate::commands::{BuildArgs, CheckArgs, RunArgs, ShowArgs};
use crate::failure::{Failure, Outcome, SOURCE_ERROR, SUCCESS};
use crate::program::{Program, read_sources};
use crate::report::Reporter;
use interpreter::Interpreter;

pub struct Python;

#[derive(Debug, clap::Args)]
#[group(id = "python-interpreter")]
#[command(next_help_heading = "Python")]
pub struct InterpreterFlag {
    /// The interpreter [default: the active virtual environment's, then python3]
    #[arg(long, value_name = "PATH")]
    python: Option<PathBuf>,
}

#[derive(Debug, clap::Args)]
#[group(id = "python-run")]
#[command(next_help_heading = "Python")]
pub struct RunFlags {
    #[command(flatten)]
    interpreter: InterpreterFlag,
    /// Run a module, as `python -m` does
    #[arg(short, value_name = "MODULE", conflicts_with = "files")]
    pub module: Option<String>,
    /// Also compile this installed package
    #[arg(long, value_name = "PACKAGE", value_delimiter = ',')]
    include: Vec<String>,
}

#[derive(Debug, clap::Args)]
#[group(id = "python-build")]
#[command(next_help_heading = "Python")]
pub struct BuildFlags {
    #[command(flatten)]
    interpreter: InterpreterFlag,
    /// Print, for each function, what has a fast path, what has none, and why
    #[arg(long)]
    report: bool,
    /// Compile one file into the cache entry OUT, at the optimization level of the launcher that asks
    #[arg(long, value_name = "LEVEL", hide = true)]
    for_launcher: Option<u8>,
}

impl Toolchain for Python {
    fn run(&self, program: &Program, args: &RunArgs) -> Outcome {
        run::run(program, &args.python, &args.arguments)
    }

    fn build(&self, program: &Program, args: &BuildArgs) -> Outcome {
        build::build(program, &args.python, args.output.as_deref())
    }

    fn check(&self, program: &Program, args: &CheckArgs) -> Outcome {
        let interpreter = Interpreter::find(&args.python)?.if_supported()?;
        let mut status = SUCCESS;
        for path in build::source_files(&program.files)? {
            if read(&interpreter, &read_sources(&[path])?, "module", 0, program.reporter)?.is_none() {
                status = SOURCE_ERROR;
            }
        }
        Ok(status)
    }

    fn stages(&self) -> Vec<Stage> {
        STAGES.to_vec()
    }

    fn show(&self, stage: &str, program: &Program, args: &ShowArgs) -> Result<Shown, Failure> {
        if program.files.len() > 1 {
            return Err(Failure::usage("`show` takes one Python file"));
        }
        let (interpreter, sources) = (Interpreter::find(&args.python)?.if_supported()?, program.read()?);
        let Some(module) = read(&interpreter, &sources, "module", 0, program.reporter)? else {
            return Ok(Shown { view: View::default(), sources, status: SOURCE_ERROR });
        };
        let mut view = Compilation::new(&module).show(stage, &sources.files()[0]);
        args.function.iter().for_each(|name| view.narrow(name, &[]));
        Ok(Shown { view, sources, status: SUCCESS })
    }
}

/// Has the interpreter compile the one file of `sources`, and reports its problems. Gives `None` after an error.
fn read(
    interpreter: &Interpreter,
    sources: &Sources,
    module_name: &str,
    level: u8,
    reporter: Reporter,
) -> Result<Option<Module>, Failure> {
    let file = &sources.files()[0];
    let (module, diagnostics) = match interpreter.compile(file, module_name, level)? {
        Report::Error(error) => (None, vec![error.to_error(file)]),
        Report::Module(module) => {
            let warnings = module.warnings.iter().map(|warning| warning.to_warning(file)).collect();
            (Some(module), warnings)
        }
    };
    reporter.print(sources, &diagnostics);
    Ok(module)
}
