use crate::failure::{Failure, Outcome};
use crate::languages;
use crate::repl::Repl;
use crate::report::{Form, Reporter};

/// Evaluate what you type, one entry at a time
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:\n  dragoman repl scheme\n  echo '1 + 2' | dragoman repl lox")]
pub struct ReplArgs {
    /// lox, lisp, scheme or cool
    #[arg(value_name = "LANG", default_value = "lox")]
    language: String,
    /// The form of errors and warnings [default: rich on a terminal, plain elsewhere]
    #[arg(long, value_name = "FORM")]
    diagnostics: Option<Form>,
}

impl ReplArgs {
    pub fn execute(&self) -> Outcome {
        let language = languages::named(&self.language)?;
        let Some(session) = language.toolchain.session(Reporter::new(self.diagnostics)) else {
            return Err(Failure::usage(format!("{} has no REPL; lox, lisp, scheme and cool have one", language.name)));
        };
        Repl::new(language, session?).run()
    }
}
