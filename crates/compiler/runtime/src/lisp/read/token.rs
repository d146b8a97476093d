//! The lexer. It looks one character ahead, so it can read from a terminal as well as from a file.

use std::ops::Range;

use crate::lisp::Dialect;
use crate::lisp::number::Number;
use crate::lisp::unicode::fold_case;

/// Where characters come from.
pub trait Input {
    fn peek(&mut self) -> Option<char>;
    /// Moves past the character that [`Input::peek`] gave.
    fn advance(&mut self, character: char);
    fn offset(&self) -> usize;
}

/// A text and a byte offset in it.
pub struct Text<'a>(pub &'a str, pub usize);

impl Input for Text<'_> {
    fn peek(&mut self) -> Option<char> {
        self.0[self.1..].chars().next()
    }

    fn advance(&mut self, character: char) {
        self.1 += character.len_utf8();
    }

    fn offset(&self) -> usize {
        self.1
    }
}

#[derive(Debug, Clone, PartialEq)]
pub enum Token {
    Open(Opener),
    Close(char),
    Dot,
    /// `'` and its kin, as the symbol that each stands for.
    Abbreviation(&'static str),
    DatumComment,
    Label(u32),
    Atom(Atom),
    Invalid(String),
    /// A string, a barred symbol or a block comment that the input ends in.
    Unterminated(&'static str),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Opener {
    Parenthesis,
    Bracket,
    Vector,
    Bytevector,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Atom {
    Boolean(bool),
    Number(Number),
    Character(char),
    String(String),
    Symbol(String),
    /// `#3#`, the datum that was labelled `#3=`.
    Reference(u32),
    /// `#!object3`, a value with no written form that `eval` found in its expression.
    Object(u32),
}

pub const CHARACTER_NAMES: [(&str, char); 9] = [
    ("alarm", '\x07'),
    ("backspace", '\x08'),
    ("delete", '\x7f'),
    ("escape", '\x1b'),
    ("newline", '\n'),
    ("null", '\0'),
    ("return", '\r'),
    ("space", ' '),
    ("tab", '\t'),
];

/// Names from earlier Schemes, which are read but never written.
const OLDER_CHARACTER_NAMES: [(&str, char); 5] =
    [("nul", '\0'), ("linefeed", '\n'), ("page", '\x0c'), ("altmode", '\x1b'), ("rubout", '\x7f')];

pub const ESCAPES: [(char, char); 5] = [('a', '\x07'), ('b', '\x08'), ('t', '\t'), ('n', '\n'), ('r', '\r')];

pub struct Lexer<I> {
    pub input: I,
    pub dialect: Dialect,
    /// Whether `#!fold-case` is in force.
    pub folds_case: bool,
}

impl<I: Input> Iterator for Lexer<I> {
    type Item = (Token, Range<usize>);

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            let start = self.input.offset();
            let first = self.take()?;
            if let Some(token) = self.token(first) {
                return Some((token, start..self.input.offset()));
            }
        }
    }
}

impl<I: Input> Lexer<I> {
    pub fn new(input: I, dialect: Dialect) -> Self {
        Self { input, dialect, folds_case: false }
    }

    /// The token that starts with `first`, or nothing for white space, a comment or a directive.
    fn token(&mut self, first: char) -> Option<Token> {
        Some(match first {
            ';' => {
                while self.take_if(|character| character != '\n').is_some() {}
                return None;
            }
            _ if first.is_whitespace() => return None,
            '#' => return self.after_hash(),
            '(' => Token::Open(Opener::Parenthesis),
            '[' if self.dialect == Dialect::Scheme => Token::Open(Opener::Bracket),
            ')' | ']' if is_delimiter(first, self.dialect) => Token::Close(first),
            '\'' => Token::Abbreviation("quote"),
            '`' => Token::Abbreviation("quasiquote"),
            ',' if self.skip('@') => Token::Abbreviation("unquote-splicing"),
            ',' => Token::Abbreviation("unquote"),
            '"' => self.quoted('"', "string", Atom::String),
            '|' => self.quoted('|', "symbol", Atom::Symbol),
            _ => match self.word(first.into()) {
                word if word == "." => Token::Dot,
                word => Token::Atom(match Number::parse(&word, 10, self.dialect) {
                    Some(number) => Atom::Number(number),
                    None => Atom::Symbol(if self.folds_case { fold_case(word.chars()).collect() } else { word }),
                }),
            },
        })
    }

    fn after_hash(&mut self) -> Option<Token> {
        if self.skip('|') {
            return self.block_comment();
        } else if self.skip('(') {
            return Some(Token::Open(Opener::Vector));
        } else if self.skip(';') {
            return Some(Token::DatumComment);
        } else if self.skip('\\') {
            return Some(self.character());
        }
        let mut word = String::from("#");
        word.extend(std::iter::from_fn(|| self.take_if(|character| character.is_ascii_digit())));
        match word[1..].parse() {
            Ok(label) if self.skip('=') => return Some(Token::Label(label)),
            Ok(label) if self.skip('#') => return Some(Token::Atom(Atom::Reference(label))),
            _ => {}
        }
        let word = self.word(word);
        let atom = match word.to_ascii_lowercase().as_str() {
            "#t" | "#true" => Some(Atom::Boolean(true)),
            "#f" | "#false" => Some(Atom::Boolean(false)),
            "#u8" if self.skip('(') => return Some(Token::Open(Opener::Bytevector)),
            directive @ ("#!fold-case" | "#!no-fold-case") => {
                self.folds_case = directive == "#!fold-case";
                return None;
            }
            other => match other.strip_prefix("#!object") {
                Some(index) => index.parse().ok().map(Atom::Object),
                None => Number::parse(other, 10, self.dialect).map(Atom::Number),
            },
        };
        Some(atom.map_or_else(|| Token::Invalid(format!("`{word}` is not valid syntax")), Token::Atom))
    }

    fn block_comment(&mut self) -> Option<Token> {
        let mut depth = 1_usize;
        while depth > 0 {
            match self.take() {
                Some('|') if self.skip('#') => depth -= 1,
                Some('#') if self.skip('|') => depth += 1,
                Some(_) => {}
                None => return Some(Token::Unterminated("comment")),
            }
        }
        None
    }

    fn character(&mut self) -> Token {
        let Some(first) = self.take() else { return Token::Unterminated("character") };
        let name = if first.is_alphanumeric() { self.word(first.into()) } else { first.into() };
        let mut names = CHARACTER_NAMES.iter().chain(&OLDER_CHARACTER_NAMES);
        let character = if name.len() == first.len_utf8() {
            Some(first)
        } else if let Some(&(_, named)) = names.find(|(known, _)| known.eq_ignore_ascii_case(&name)) {
            Some(named)
        } else {
            name.strip_prefix(['x', 'X']).and_then(from_hexadecimal)
        };
        match character {
            Some(character) => Token::Atom(Atom::Character(character)),
            None => Token::Invalid(format!("there is no character called `#\\{name}`")),
        }
    }

    /// A string or a barred symbol. A bad escape is reported once the whole token is passed.
    fn quoted(&mut self, quote: char, what: &'static str, atom: fn(String) -> Atom) -> Token {
        let mut text = String::new();
        let mut problem = None;
        loop {
            match self.take() {
                None => return Token::Unterminated(what),
                Some('\\') => match self.escape() {
                    Ok(character) => text.extend(character),
                    Err(message) => problem = problem.or(Some(message)),
                },
                Some(character) if character != quote => text.push(character),
                Some(_) => return problem.map_or_else(|| Token::Atom(atom(text)), Token::Invalid),
            }
        }
    }

    /// What follows a backslash. A line continuation stands for nothing.
    fn escape(&mut self) -> Result<Option<char>, String> {
        let is_blank = |character| character == ' ' || character == '\t';
        match self.take() {
            None => Ok(None),
            Some(character @ ('"' | '\\' | '|' | '\'')) => Ok(Some(character)),
            Some('x' | 'X') => {
                let digits: String = std::iter::from_fn(|| self.take_if(|digit| digit.is_ascii_hexdigit())).collect();
                let character = from_hexadecimal(&digits).filter(|_| self.skip(';'));
                character.map(Some).ok_or_else(|| format!("`\\x{digits}` is not a character code followed by `;`"))
            }
            Some(first @ (' ' | '\t' | '\r' | '\n')) => {
                while first != '\n' && self.take_if(|next| is_blank(next) || next == '\r').is_some() {}
                if first != '\n' && !self.skip('\n') {
                    return Err("a backslash before a space must end its line".into());
                }
                while self.take_if(is_blank).is_some() {}
                Ok(None)
            }
            Some(letter) => match ESCAPES.iter().find(|&&(known, _)| known == letter) {
                Some(&(_, character)) => Ok(Some(character)),
                None => Err(format!("`\\{letter}` is not an escape; a backslash is written `\\\\`")),
            },
        }
    }

    fn word(&mut self, mut word: String) -> String {
        let dialect = self.dialect;
        word.extend(std::iter::from_fn(|| self.take_if(|character| !is_delimiter(character, dialect))));
        word
    }

    fn take(&mut self) -> Option<char> {
        self.take_if(|_| true)
    }

    fn skip(&mut self, expected: char) -> bool {
        self.take_if(|character| character == expected).is_some()
    }

    fn take_if(&mut self, is_wanted: impl Fn(char) -> bool) -> Option<char> {
        let character = self.input.peek().filter(|&character| is_wanted(character))?;
        self.input.advance(character);
        Some(character)
    }
}

pub fn is_delimiter(character: char, dialect: Dialect) -> bool {
    match character {
        '(' | ')' | '"' | ';' => true,
        '[' | ']' | '|' => dialect == Dialect::Scheme,
        _ => character.is_whitespace(),
    }
}

fn from_hexadecimal(digits: &str) -> Option<char> {
    u32::from_str_radix(digits, 16).ok().and_then(char::from_u32)
}
