//! Entries from a file or a pipe: no prompts, no editing, and so only values and output on stdout.

use std::io::{self, BufRead, Read};
use std::ops::ControlFlow;
use std::path::Path;

use dragoman_base::limits::MAX_SOURCE_BYTES;
use dragoman_base::{Editing, Sources};

use super::{Repl, brackets, is_finished};
use crate::failure::{Failure, Outcome, SOURCE_ERROR, SUCCESS};

/// Parsing a longer entry anew after each of its lines would take quadratic time.
const LONG_ENTRY: usize = 4 << 10;

pub fn run(repl: &mut Repl) -> Outcome {
    while let Some(entry) = read_entry(repl.session.editing())? {
        if let ControlFlow::Break(status) = repl.submit(&entry) {
            return Ok(status);
        }
    }
    Ok(SUCCESS)
}

/// Reads no further than the entry's last line, because the program may read what follows.
fn read_entry(editing: &dyn Editing) -> Result<Option<String>, Failure> {
    let (mut entry, mut open_brackets) = (String::new(), 0);
    while let Some(line) = read_line()? {
        open_brackets += brackets::balance(&editing.classify(&line));
        entry += &line;
        if entry.len() > MAX_SOURCE_BYTES {
            return Err(Failure::new(SOURCE_ERROR, format!("an entry is larger than {} MiB", MAX_SOURCE_BYTES >> 20)));
        }
        if (entry.len() < LONG_ENTRY || open_brackets <= 0) && is_finished(editing, &entry) {
            break;
        }
    }
    Ok((!entry.is_empty()).then(|| entry.trim_end_matches('\n').to_owned()))
}

fn read_line() -> Result<Option<String>, Failure> {
    let mut bytes = Vec::new();
    let mut stdin = io::stdin().lock().take(MAX_SOURCE_BYTES as u64 + 1);
    if stdin.read_until(b'\n', &mut bytes).map_err(|error| Failure::reading(Path::new("stdin"), error))? == 0 {
        return Ok(None);
    }
    let line = Sources::default().add("a line", bytes).map(|file| file.text.clone());
    line.map(Some).map_err(|error| Failure::new(SOURCE_ERROR, error))
}
