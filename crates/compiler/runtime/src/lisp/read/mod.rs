//! The one reader, behind both the compiler and the `read` procedure. It keeps its own stack, so depth is no limit.

mod token;

use std::ops::Range;

pub use token::{Atom, CHARACTER_NAMES, ESCAPES, Input, Lexer, Opener, Text, Token, is_delimiter};

use super::number::{Number, Real};

/// Byte offsets in the input.
pub type Place = Range<usize>;

/// Makes the data that the reader finds: syntax for the compiler, values for a program.
pub trait Builder {
    type Datum;

    fn atom(&mut self, atom: Atom, place: Place) -> Self::Datum;
    fn list(&mut self, items: Vec<Self::Datum>, tail: Option<Self::Datum>, place: Place) -> Self::Datum;
    fn vector(&mut self, items: Vec<Self::Datum>, place: Place) -> Self::Datum;
    fn bytevector(&mut self, bytes: Vec<u8>, place: Place) -> Self::Datum;
    fn labelled(&mut self, label: u32, datum: Self::Datum, place: Place) -> Self::Datum;
    /// Hears of a problem, after which the reader goes on as well as it can.
    fn report(&mut self, problem: Problem, place: Place);
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Problem {
    /// The input ends inside the list that opens here.
    Unclosed,
    /// The input ends inside a string or a comment, or after a prefix.
    Unfinished(String),
    /// No list is open for this parenthesis to close.
    Unopened,
    Invalid(String),
}

impl Problem {
    pub fn message(&self) -> &str {
        match self {
            Problem::Unclosed => "a closing parenthesis is missing",
            Problem::Unopened => "there is one closing parenthesis too many",
            Problem::Unfinished(message) | Problem::Invalid(message) => message,
        }
    }
}

/// The next datum, or nothing at the end of the input.
pub fn read<B: Builder>(lexer: &mut Lexer<impl Input>, builder: &mut B) -> Option<B::Datum> {
    let mut reader = Reader { builder, open: Vec::new(), labels: Default::default(), done: None };
    while reader.done.is_none() {
        match lexer.next() {
            Some((token, place)) => reader.accept(token, place),
            None => return reader.abandon(lexer.input.offset()),
        }
    }
    reader.done
}

struct Reader<'a, B: Builder> {
    builder: &'a mut B,
    /// What has begun and waits for more, each with the place of its first token.
    open: Vec<(Pending<B::Datum>, Place)>,
    labels: std::collections::BTreeSet<u32>,
    done: Option<B::Datum>,
}

enum Pending<D> {
    /// `dot` is the number of items before a dot, and the dot's place.
    Sequence {
        opener: Opener,
        items: Vec<D>,
        dot: Option<(usize, Place)>,
    },
    Bytes(Vec<u8>),
    Abbreviation(&'static str),
    Label(u32),
    Comment,
}

impl<B: Builder> Reader<'_, B> {
    fn accept(&mut self, token: Token, place: Place) {
        if let Some((Pending::Bytes(bytes), _)) = self.open.last_mut()
            && let Some(byte) = as_byte(&token)
        {
            return bytes.push(byte);
        }
        match token {
            Token::Open(Opener::Bytevector) => self.open.push((Pending::Bytes(Vec::new()), place)),
            Token::Open(opener) => self.open.push((Pending::Sequence { opener, items: Vec::new(), dot: None }, place)),
            Token::Abbreviation(name) => self.open.push((Pending::Abbreviation(name), place)),
            Token::DatumComment => self.open.push((Pending::Comment, place)),
            Token::Label(label) => {
                self.labels.insert(label);
                self.open.push((Pending::Label(label), place));
            }
            Token::Close(closer) => self.close(closer, place),
            Token::Dot => match self.open.last_mut() {
                Some((Pending::Sequence { opener, items, dot: dot @ None }, _))
                    if *opener != Opener::Vector && !items.is_empty() =>
                {
                    *dot = Some((items.len(), place));
                }
                _ => self.invalid("a dot belongs between the last two items of a list", place),
            },
            Token::Atom(Atom::Reference(label)) if !self.labels.contains(&label) => {
                self.replace(Problem::Invalid(format!("no datum is labelled `#{label}=`")), place);
            }
            Token::Atom(atom) => {
                let datum = self.builder.atom(atom, place.clone());
                self.deliver(datum, place);
            }
            Token::Invalid(message) => self.replace(Problem::Invalid(message), place),
            Token::Unterminated(what) => {
                // The lists around it are not at fault, since their ends are in the token.
                self.builder
                    .report(Problem::Unfinished(format!("this {what} is never closed")), place.start..place.start + 1);
                self.close_all(place.end);
            }
        }
    }

    /// Reports a token, and puts a datum in its stead so that what surrounds it keeps its shape.
    fn replace(&mut self, problem: Problem, place: Place) {
        self.builder.report(problem, place.clone());
        let datum = self.builder.atom(Atom::Boolean(false), place.clone());
        self.deliver(datum, place);
    }

    fn close(&mut self, closer: char, place: Place) {
        let expected = loop {
            match self.open.last() {
                None => return self.builder.report(Problem::Unopened, place),
                Some((Pending::Sequence { opener: Opener::Bracket, .. }, _)) => break ']',
                Some((Pending::Sequence { .. } | Pending::Bytes(_), _)) => break ')',
                Some((_, prefix)) => {
                    self.invalid("a datum must follow this", prefix.clone());
                    self.open.pop();
                }
            }
        };
        if closer != expected {
            self.invalid(&format!("this list must be closed with `{expected}`"), place.clone());
        }
        self.finish_innermost(place.end);
    }

    fn finish_innermost(&mut self, end: usize) {
        let Some((pending, first)) = self.open.pop() else { return };
        let place = first.start..end;
        let datum = match pending {
            Pending::Bytes(bytes) => self.builder.bytevector(bytes, place.clone()),
            Pending::Sequence { opener: Opener::Vector, items, .. } => self.builder.vector(items, place.clone()),
            Pending::Sequence { mut items, dot, .. } => {
                let tail = match dot {
                    Some((before, _)) if items.len() == before + 1 => items.pop(),
                    Some((_, dot)) => {
                        self.invalid("exactly one datum must follow a dot", dot);
                        None
                    }
                    None => None,
                };
                self.builder.list(items, tail, place.clone())
            }
            Pending::Abbreviation(_) | Pending::Label(_) | Pending::Comment => return,
        };
        self.deliver(datum, place);
    }

    /// Gives a whole datum to what waits for it.
    fn deliver(&mut self, mut datum: B::Datum, mut place: Place) {
        while let Some((pending, first)) = self.open.last_mut() {
            let whole = first.start..place.end;
            datum = match pending {
                Pending::Sequence { items, .. } => return items.push(datum),
                Pending::Bytes(_) => return self.invalid("a bytevector holds only integers from 0 to 255", place),
                Pending::Comment => return self.open.truncate(self.open.len() - 1),
                Pending::Label(label) => self.builder.labelled(*label, datum, whole.clone()),
                Pending::Abbreviation(name) => {
                    let keyword = self.builder.atom(Atom::Symbol((*name).into()), first.clone());
                    self.builder.list(vec![keyword, datum], None, whole.clone())
                }
            };
            place = whole;
            self.open.pop();
        }
        self.done = Some(datum);
    }

    /// What there is of a datum in which the input ends.
    fn abandon(mut self, end: usize) -> Option<B::Datum> {
        let is_list = |pending: &Pending<_>| matches!(pending, Pending::Sequence { .. } | Pending::Bytes(_));
        match self.open.iter().find(|(pending, _)| is_list(pending)) {
            Some((_, place)) => self.builder.report(Problem::Unclosed, place.clone()),
            None => {
                self.builder.report(Problem::Unfinished("a datum must follow this".into()), self.open.last()?.1.clone())
            }
        }
        self.close_all(end);
        self.done
    }

    fn close_all(&mut self, end: usize) {
        while !self.open.is_empty() {
            self.finish_innermost(end);
        }
    }

    fn invalid(&mut self, message: &str, place: Place) {
        self.builder.report(Problem::Invalid(message.into()), place);
    }
}

fn as_byte(token: &Token) -> Option<u8> {
    match token {
        Token::Atom(Atom::Number(number @ Number { real: Real::Integer(integer), .. })) if number.is_real() => {
            integer.try_into().ok()
        }
        _ => None,
    }
}
