//! What the REPL's line editor needs to know of a language.

use std::ops::Range;

/// The editor calls these on every key, with text that is usually broken, so they only scan and parse.
pub trait Editing: Sync {
    /// What stands before each entry, such as `lox> `.
    fn prompt(&self) -> &'static str;

    /// Whether Enter submits `entry`. It does unless more lines could complete it: a wrong entry is finished too.
    fn is_finished(&self, entry: &str) -> bool;

    /// The byte range and class of the tokens of `entry`, in order. Operators and white space are left out.
    fn classify(&self, entry: &str) -> Vec<(Range<usize>, TokenClass)>;

    /// The reserved words, which completion offers beside the names that are defined.
    fn keywords(&self) -> Vec<&'static str>;
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TokenClass {
    Keyword,
    /// What completion can extend.
    Name,
    /// A number, a character, a truth value or the like.
    Constant,
    String,
    Comment,
    /// An opening bracket of any shape.
    Open,
    Close,
    /// Text that is no token.
    Invalid,
}
