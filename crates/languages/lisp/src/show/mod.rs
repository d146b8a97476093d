//! The front end's stages, as views.

mod expansion;
mod symbols;

use dragoman_base::{Node, Row, Section, SourceFile, Table, View};
use dragoman_runtime::lisp::Dialect;
use dragoman_runtime::lisp::read::{Atom, Token};

pub use self::expansion::expansion;
pub use self::symbols::symbols;
use crate::reader;
use crate::syntax::{Kind, Names, Syntax};

pub fn tokens(files: &[SourceFile], dialect: Dialect) -> View {
    let table = |file: &SourceFile| {
        let rows = reader::lexer(file, dialect).map(|(token, place)| {
            let (span, text) = (file.span_of(place.clone()), file.text[place].replace('\n', "\\n"));
            Row { span, cells: vec![file.position(span.start).to_string(), token_kind(&token).into(), text] }
        });
        Section::Table(Table { title: "Tokens", columns: vec!["place", "kind", "text"], rows: rows.collect() })
    };
    View { sections: files.iter().map(table).collect() }
}

fn token_kind(token: &Token) -> &'static str {
    match token {
        Token::Open(_) => "open",
        Token::Close(_) => "close",
        Token::Dot => "dot",
        Token::Abbreviation(name) => name,
        Token::DatumComment => "comment",
        Token::Label(_) => "label",
        Token::Atom(atom) => atom_kind(atom),
        Token::Invalid(_) | Token::Unterminated(_) => "invalid",
    }
}

fn atom_kind(atom: &Atom) -> &'static str {
    match atom {
        Atom::Boolean(_) => "boolean",
        Atom::Number(_) => "number",
        Atom::Character(_) => "character",
        Atom::String(_) => "string",
        Atom::Symbol(_) => "symbol",
        Atom::Reference(_) | Atom::Object(_) => "reference",
    }
}

pub fn tree(forms: &[Syntax], names: &Names) -> View {
    Section::Tree(forms.iter().map(|form| node(form, names)).collect()).into()
}

fn node(syntax: &Syntax, names: &Names) -> Node {
    let children = syntax.parts().iter().map(|part| node(part, names)).collect();
    let (kind, detail) = match &syntax.kind {
        Kind::List(items) if let Some(name) = defined_procedure(items, names) => {
            return Node::function("list", name, syntax.span, children);
        }
        Kind::List(_) => ("list", String::new()),
        Kind::Dotted(_) => ("dotted list", String::new()),
        Kind::Vector(_) => ("vector", String::new()),
        Kind::Labelled(label, _) => ("label", label.to_string()),
        Kind::Name(_) => ("symbol", names.write(syntax)),
        Kind::Atom(atom) => (atom_kind(atom), atom.to_string()),
        Kind::Bytevector(_) => ("bytevector", names.write(syntax)),
    };
    Node::new(kind, detail, syntax.span, children)
}

/// The name of the procedure that a list seems to define, so that `--function` can select it.
fn defined_procedure<'a>(items: &[Syntax], names: &'a Names) -> Option<&'a str> {
    let first_word = |parts: &[Syntax]| parts.first().and_then(Syntax::as_name).map(|name| names.text(name));
    let [_, target, value, ..] = items else { return None };
    let is_lambda = matches!(first_word(value.parts()), Some("lambda" | "case-lambda" | "fn"));
    let name = first_word(target.parts()).or(first_word(&items[1..]).filter(|_| is_lambda));
    name.filter(|_| matches!(first_word(items), Some("define" | "def")))
}
