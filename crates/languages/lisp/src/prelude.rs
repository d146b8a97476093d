//! The standard library, which is written in Scheme, in `prelude/`. A program pays only for what it uses: at the start
//! the text is only scanned for lines that begin a definition, and each is read and expanded when it is first needed.
//!
//! Names that begin with `%` are private. Those that no file defines are [`crate::intrinsics`].

use dragoman_runtime::lisp::Dialect;
use rustc_hash::FxHashMap;

use crate::expand::KEYWORDS;

const FILES: [&str; 12] = [
    include_str!("../prelude/syntax.scm"),
    include_str!("../prelude/errors.scm"),
    include_str!("../prelude/control.scm"),
    include_str!("../prelude/lists.scm"),
    include_str!("../prelude/arithmetic.scm"),
    include_str!("../prelude/inexact.scm"),
    include_str!("../prelude/strings.scm"),
    include_str!("../prelude/vectors.scm"),
    include_str!("../prelude/ports.scm"),
    include_str!("../prelude/extras.scm"),
    include_str!("../prelude/article.scm"),
    include_str!("../prelude/math.scm"),
];

const LIBRARIES: &str = include_str!("../prelude/libraries.txt");

/// What begins the names of the bindings that the article's dialect adds or replaces.
const ARTICLE: &str = "lisp:";

pub struct Prelude {
    entries: FxHashMap<&'static str, Entry>,
}

#[derive(Debug, Clone, Copy)]
pub struct Entry {
    pub name: &'static str,
    pub style: Style,
    /// The file from the start of the definition on.
    pub text: &'static str,
}

/// The kinds of definition, each of which has its own word, such as `define-inline`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Style {
    /// A procedure or a constant. The program never calls it as a tail call, so an error in it finds its caller.
    Plain,
    /// Lowered in place at every call. It has no lambda or loop inside, and assigns no local.
    Inline,
    /// Inline, and `(f a b c)` is `(f (f a b) c)`.
    Folding,
    /// Seldom called.
    Cold,
    /// Cold, and never returns.
    Failure,
    /// Makes a tail call on its caller's behalf.
    Control,
    /// May be assigned.
    Variable,
    Syntax,
    Shape,
}

impl Prelude {
    pub fn index() -> Self {
        let mut entries = FxHashMap::with_capacity_and_hasher(800, Default::default());
        for file in FILES {
            let definitions = file.match_indices('\n').filter_map(|(offset, _)| Entry::at(&file[offset + 1..]));
            entries.extend(definitions.map(|entry| (entry.name, entry)));
        }
        Self { entries }
    }

    pub fn entry(&self, name: &str) -> Option<Entry> {
        self.entries.get(name).copied()
    }

    /// The names that a program sees if it imports nothing.
    pub fn public_names(&self, dialect: Dialect) -> impl Iterator<Item = &str> {
        let names = self.entries.keys().copied().chain(KEYWORDS.iter().map(|&(name, _)| name));
        names.map(move |name| as_seen(name, dialect)).filter(|name| is_public(name))
    }

    #[cfg(test)]
    pub fn entries(&self) -> impl Iterator<Item = Entry> {
        self.entries.values().copied()
    }
}

impl Entry {
    fn at(text: &'static str) -> Option<Entry> {
        let (suffix, rest) = text.strip_prefix("(define")?.split_once(' ')?;
        let style = match suffix {
            "" => Style::Plain,
            "-inline" => Style::Inline,
            "-folding" => Style::Folding,
            "-cold" => Style::Cold,
            "-failure" => Style::Failure,
            "-control" => Style::Control,
            "-variable" => Style::Variable,
            "-syntax" => Style::Syntax,
            "-shape" => Style::Shape,
            _ => return None,
        };
        let name = rest.trim_start_matches('(').split([' ', ')', '\r', '\n']).next()?;
        Some(Entry { name, style, text })
    }
}

pub fn is_public(name: &str) -> bool {
    !name.starts_with('%') && !name.starts_with(ARTICLE)
}

/// The name under which the prelude would keep the article's version of `name`.
pub fn in_article(name: &str) -> String {
    format!("{ARTICLE}{name}")
}

/// The name by which a program knows one of the prelude's.
pub fn as_seen(name: &str, dialect: Dialect) -> &str {
    name.strip_prefix(ARTICLE).filter(|_| dialect == Dialect::Lisp).unwrap_or(name)
}

/// Each standard library's name, as it is written, with the names that it exports.
pub fn libraries() -> impl Iterator<Item = (&'static str, impl Iterator<Item = &'static str>)> {
    LIBRARIES.match_indices('(').filter_map(|(start, _)| {
        let (name, rest) = LIBRARIES[start..].split_at(LIBRARIES[start..].find(')')? + 1);
        Some((name, rest.split_whitespace().take_while(|word| !word.starts_with('('))))
    })
}
