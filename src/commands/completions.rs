use clap::CommandFactory;
use clap_complete::Shell;

use super::CommandLine;
use crate::failure::{Outcome, SUCCESS};
use crate::output;

/// Print a completion script for a shell
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  dragoman completions bash > ~/.local/share/bash-completion/completions/dragoman")]
pub struct CompletionsArgs {
    shell: Shell,
}

impl CompletionsArgs {
    pub fn execute(&self) -> Outcome {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut CommandLine::command(), "dragoman", &mut script);
        output::print(&String::from_utf8_lossy(&script))?;
        Ok(SUCCESS)
    }
}
