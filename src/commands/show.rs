use crate::failure::{Failure, Outcome, SUCCESS};
use crate::output;
use crate::program::ProgramArgs;
use crate::toolchains::Shown;

/// Print one stage of the compilation
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  dragoman show asm fib.lox --function fib")]
pub struct ShowArgs {
    /// tokens, ast, symbols, ir, opt, asm, or a stage of one language; an unknown name lists them
    stage: String,
    #[command(flatten)]
    pub program: ProgramArgs,
    /// Print JSON, with the source span of every piece
    #[arg(long)]
    json: bool,
    /// Show only this function
    #[arg(long, value_name = "NAME")]
    pub function: Option<String>,
    #[command(flatten)]
    pub compiled: crate::toolchains::compiled::OptimizeFlags,
    #[command(flatten)]
    pub python: crate::toolchains::python::InterpreterFlag,
}

impl ShowArgs {
    pub fn execute(&self) -> Outcome {
        let program = self.program.resolve()?;
        let toolchain = program.language.toolchain;
        let stages = toolchain.stages();
        if !stages.iter().any(|stage| stage.name == self.stage) {
            let list: String = stages.iter().map(|stage| format!("\n  {:9} {}", stage.name, stage.summary)).collect();
            let language = program.language.name;
            return Err(Failure::usage(format!("{language} has no stage `{}`. Its stages are:{list}", self.stage)));
        }
        let Shown { view, sources, status } = toolchain.show(&self.stage, &program, self)?;
        if let Some(name) = self.function.as_ref().filter(|_| view.sections.is_empty() && status == SUCCESS) {
            return Err(Failure::usage(format!("the stage `{}` has no function called `{name}`", self.stage)));
        }
        output::print(&if self.json { format!("{}\n", view.to_json(&sources)) } else { view.to_text() })?;
        Ok(status)
    }
}
