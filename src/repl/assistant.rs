//! What the line editor asks while an entry is typed: its colours, its completions and its indentation.

use std::borrow::Cow;
use std::cell::Cell;
use std::collections::BTreeSet;

use anstyle::{AnsiColor, Style};
use dragoman_base::{Editing, TokenClass};
use rustyline::completion::{Completer, FilenameCompleter};
use rustyline::highlight::{CmdKind, Highlighter};
use rustyline::hint::Hinter;
use rustyline::validate::{ValidationContext, ValidationResult, Validator};
use rustyline::{Cmd, ConditionalEventHandler, Context, Event, EventContext, Helper, RepeatCount};

use super::{COMMANDS, brackets, is_command, is_finished};

const INDENT: usize = 2;

pub struct Assistant {
    editing: &'static dyn Editing,
    stages: Vec<&'static str>,
    /// What the session has defined so far.
    pub names: Vec<String>,
    /// Brackets are not marked on the last drawing of an entry, which stays on the screen.
    marks_brackets: Cell<bool>,
}

impl Assistant {
    pub fn new(editing: &'static dyn Editing, stages: Vec<&'static str>) -> Self {
        Self { editing, stages, names: Vec::new(), marks_brackets: true.into() }
    }

    /// Where the word that ends `before` starts, and all the words that could stand there.
    fn vocabulary<'a>(&'a self, before: &'a str) -> Option<(usize, BTreeSet<&'a str>)> {
        if is_command(before) {
            return match before.split_once(' ') {
                None => Some((0, COMMANDS.iter().map(|&(name, ..)| name).collect())),
                Some((":show", stage)) => Some((before.len() - stage.len(), self.stages.iter().copied().collect())),
                Some(_) => None,
            };
        }
        let mut tokens = self.editing.classify(before);
        let is_word = |class| matches!(class, TokenClass::Name | TokenClass::Keyword | TokenClass::Constant);
        let (word, _) = tokens.pop().filter(|(range, class)| range.end == before.len() && is_word(*class))?;
        // The entry's own names are offered too, since its locals are not in the session.
        let own = tokens.into_iter().filter(|(_, class)| *class == TokenClass::Name).map(|(range, _)| &before[range]);
        Some((word.start, own.chain(self.names.iter().map(String::as_str)).chain(self.editing.keywords()).collect()))
    }
}

impl Helper for Assistant {}

impl Hinter for Assistant {
    type Hint = String;
}

impl Validator for Assistant {
    fn validate(&self, context: &mut ValidationContext) -> rustyline::Result<ValidationResult> {
        let is_finished = is_finished(self.editing, context.input());
        Ok(if is_finished { ValidationResult::Valid(None) } else { ValidationResult::Incomplete })
    }
}

impl Completer for Assistant {
    type Candidate = String;

    fn complete(&self, entry: &str, cursor: usize, _: &Context) -> rustyline::Result<(usize, Vec<String>)> {
        let before = &entry[..cursor];
        if before.starts_with(":load ") {
            let (start, paths) = FilenameCompleter::new().complete_path(entry, cursor)?;
            return Ok((start, paths.into_iter().map(|path| path.replacement).collect()));
        }
        if last_line(before).trim().is_empty() {
            return Ok((cursor, vec![" ".repeat(INDENT)]));
        }
        let (start, words) = self.vocabulary(before).unwrap_or_default();
        Ok((start, words.into_iter().filter(|word| word.starts_with(&before[start..])).map(String::from).collect()))
    }
}

impl Highlighter for Assistant {
    fn highlight<'a>(&self, entry: &'a str, cursor: usize) -> Cow<'a, str> {
        if is_command(entry) {
            return entry.into();
        }
        let tokens = self.editing.classify(entry);
        let pair = brackets::pair_at(&tokens, cursor).filter(|_| self.marks_brackets.get());
        let (mut painted, mut end) = (String::new(), 0);
        for (index, (range, class)) in tokens.into_iter().enumerate() {
            let is_marked = pair.is_some_and(|pair| pair.contains(&index));
            let style = if is_marked { Style::new().bold().underline() } else { style_of(class) };
            painted += &format!("{}{style}{}{style:#}", &entry[end..range.start], &entry[range.clone()]);
            end = range.end;
        }
        (painted + &entry[end..]).into()
    }

    fn highlight_char(&self, _entry: &str, _cursor: usize, cause: CmdKind) -> bool {
        self.marks_brackets.set(cause != CmdKind::ForcedRefresh);
        true
    }
}

fn style_of(class: TokenClass) -> Style {
    match class {
        TokenClass::Keyword => AnsiColor::Magenta.on_default(),
        TokenClass::Constant => AnsiColor::Cyan.on_default(),
        TokenClass::String => AnsiColor::Green.on_default(),
        TokenClass::Comment => Style::new().dimmed(),
        TokenClass::Invalid => AnsiColor::Red.on_default(),
        TokenClass::Name | TokenClass::Open | TokenClass::Close => Style::new(),
    }
}

/// Enter in an unfinished entry starts a line below the last one, further in or out by that line's parentheses.
///
/// Braces are left to Tab and Backspace, because a key cannot both take back indentation and insert a `}`.
pub struct IndentNewLine(pub &'static dyn Editing);

impl ConditionalEventHandler for IndentNewLine {
    fn handle(&self, _: &Event, _: RepeatCount, _: bool, context: &EventContext) -> Option<Cmd> {
        if is_finished(self.0, context.line()) {
            return None;
        }
        let before = &context.line()[..context.pos()];
        let mut tokens = self.0.classify(&format!("{before}\n"));
        // Only a string or a comment can hold the line end, and a string must not gain spaces.
        if tokens.last().is_some_and(|(range, _)| range.end > before.len()) {
            return None;
        }
        let line = last_line(before);
        tokens.retain(|(range, _)| {
            range.start >= before.len() - line.len() && !matches!(&before[range.clone()], "{" | "}")
        });
        let margin = self.0.prompt().len();
        let indentation = if line.len() == before.len() { margin } else { line.len() - line.trim_start().len() };
        let width = indentation.saturating_add_signed(INDENT as isize * brackets::balance(&tokens)).max(margin);
        Some(Cmd::Insert(1, format!("\n{:width$}", "")))
    }
}

fn last_line(text: &str) -> &str {
    text.rsplit_once('\n').map_or(text, |(_, line)| line)
}
