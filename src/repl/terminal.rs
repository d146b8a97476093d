//! Entries from a person, with line editing and a history.

use std::ops::ControlFlow;
use std::path::PathBuf;
use std::{env, fs};

use rustyline::error::ReadlineError;
use rustyline::history::FileHistory;
use rustyline::{Cmd, CompletionType, Config, Editor, EventHandler, KeyCode, KeyEvent, Modifiers};

use super::Repl;
use super::assistant::{Assistant, IndentNewLine};
use crate::failure::{FILE_ERROR, Failure, Outcome, SUCCESS};
use crate::output;

const HISTORY_LENGTH: usize = 1000;

pub fn run(repl: &mut Repl) -> Outcome {
    let broken = |error: &dyn std::error::Error| Failure::new(FILE_ERROR, format!("cannot use the terminal: {error}"));
    // While an entry is edited the terminal is raw, so this signal only comes while one runs.
    ctrlc::set_handler(repl.session.interrupter()).map_err(|error| broken(&error))?;
    let mut editor = editor(repl).map_err(|error| broken(&error))?;
    // A history that cannot be read or written is no reason to stop.
    let history = history_file(repl.language.name);
    let _ = history.as_ref().map(|path| editor.load_history(path));
    output::print(&format!("Dragoman {}. Type :help for help, and Ctrl-D to leave.\n", env!("CARGO_PKG_VERSION")))?;
    loop {
        if let Some(assistant) = editor.helper_mut() {
            assistant.names = repl.session.names();
        }
        let entry = match editor.readline(repl.session.editing().prompt()) {
            Ok(entry) => entry,
            Err(ReadlineError::Interrupted) => continue,
            Err(ReadlineError::Eof) => return Ok(SUCCESS),
            Err(error) => return Err(broken(&error)),
        };
        let _ = editor.add_history_entry(&entry);
        let _ = history.as_ref().map(|path| editor.append_history(path));
        if let ControlFlow::Break(status) = repl.submit(&entry) {
            return Ok(status);
        }
    }
}

fn editor(repl: &Repl) -> rustyline::Result<Editor<Assistant, FileHistory>> {
    let editing = repl.session.editing();
    let config = Config::builder().max_history_size(HISTORY_LENGTH)?.completion_type(CompletionType::List).build();
    let mut editor = Editor::with_config(config)?;
    editor.set_helper(Some(Assistant::new(editing, repl.stages())));
    let enter = |modifiers| KeyEvent(KeyCode::Enter, modifiers);
    editor.bind_sequence(enter(Modifiers::NONE), EventHandler::Conditional(Box::new(IndentNewLine(editing))));
    editor.bind_sequence(enter(Modifiers::ALT), Cmd::Newline);
    Ok(editor)
}

fn history_file(language: &str) -> Option<PathBuf> {
    let chosen = env::var_os(if cfg!(windows) { "LOCALAPPDATA" } else { "XDG_STATE_HOME" }).map(PathBuf::from);
    let state = chosen.filter(|path| path.is_absolute()).or_else(|| Some(env::home_dir()?.join(".local/state")))?;
    let folder = state.join("dragoman");
    fs::create_dir_all(&folder).ok()?;
    Some(folder.join(format!("{language}-history")))
}
