//! The tokens of Cool.

use dragoman_base::Span;

#[derive(Debug, Clone, Copy)]
pub struct Token {
    pub kind: Kind,
    pub span: Span,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Identifier,
    Integer(i32),
    /// An index into the scanner's decoded strings.
    String(u32),

    Case,
    Class,
    Def,
    Else,
    Extends,
    False,
    If,
    Match,
    New,
    Null,
    Override,
    Super,
    This,
    True,
    Var,
    While,
    /// A keyword of Scala that Cool does not use.
    Reserved,

    EqualEqual,
    BangEqual,
    LessEqual,
    GreaterEqual,
    Arrow,
    Equal,
    Less,
    Greater,
    Bang,
    Plus,
    Minus,
    Star,
    Slash,
    LeftParen,
    RightParen,
    LeftBrace,
    RightBrace,
    LeftBracket,
    RightBracket,
    Colon,
    Semicolon,
    Dot,
    Comma,

    End,
}

pub const KEYWORDS: &[(&str, Kind)] = &[
    ("case", Kind::Case),
    ("class", Kind::Class),
    ("def", Kind::Def),
    ("else", Kind::Else),
    ("extends", Kind::Extends),
    ("false", Kind::False),
    ("if", Kind::If),
    ("match", Kind::Match),
    ("new", Kind::New),
    ("null", Kind::Null),
    ("override", Kind::Override),
    ("super", Kind::Super),
    ("this", Kind::This),
    ("true", Kind::True),
    ("var", Kind::Var),
    ("while", Kind::While),
];

#[rustfmt::skip]
const RESERVED: &[&str] = &[
    "abstract", "catch", "do", "final", "finally", "for", "forSome", "implicit", "import", "lazy", "native", "object",
    "package", "private", "protected", "requires", "return", "sealed", "throw", "trait", "try", "type", "val", "with",
    "yield",
];

/// Longest first.
pub const SYMBOLS: &[(&str, Kind)] = &[
    ("==", Kind::EqualEqual),
    ("!=", Kind::BangEqual),
    ("<=", Kind::LessEqual),
    (">=", Kind::GreaterEqual),
    ("=>", Kind::Arrow),
    ("=", Kind::Equal),
    ("<", Kind::Less),
    (">", Kind::Greater),
    ("!", Kind::Bang),
    ("+", Kind::Plus),
    ("-", Kind::Minus),
    ("*", Kind::Star),
    ("/", Kind::Slash),
    ("(", Kind::LeftParen),
    (")", Kind::RightParen),
    ("{", Kind::LeftBrace),
    ("}", Kind::RightBrace),
    ("[", Kind::LeftBracket),
    ("]", Kind::RightBracket),
    (":", Kind::Colon),
    (";", Kind::Semicolon),
    (".", Kind::Dot),
    (",", Kind::Comma),
];

impl Kind {
    pub fn of_word(word: &str) -> Self {
        match KEYWORDS.iter().find(|(keyword, _)| *keyword == word) {
            Some(&(_, kind)) => kind,
            None if RESERVED.contains(&word) => Kind::Reserved,
            None => Kind::Identifier,
        }
    }

    pub fn is_keyword(self) -> bool {
        KEYWORDS.iter().any(|&(_, keyword)| keyword == self)
    }

    /// The text of a keyword or a symbol.
    pub fn spelling(self) -> &'static str {
        KEYWORDS.iter().chain(SYMBOLS).find(|&&(_, kind)| kind == self).map_or("", |&(text, _)| text)
    }

    pub fn category(self) -> &'static str {
        match self {
            Kind::Identifier => "identifier",
            Kind::Integer(_) => "integer",
            Kind::String(_) => "string",
            Kind::Reserved => "reserved keyword",
            Kind::End => "end of file",
            _ if self.is_keyword() => "keyword",
            _ => "symbol",
        }
    }
}
