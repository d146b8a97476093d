//! The stages before the IR, as `show` prints them.

mod symbols;
mod tree;

use dragoman_base::{Diagnostic, Row, Section, SourceFile, Sources, Span, Stage, Table, View};

use crate::parser::Entry;
use crate::program::{Extent, Program};
use crate::report::Report;
use crate::scanner::scan;
use crate::token::Token;

pub const STAGES: &[Stage] = &[
    Stage { name: "tokens", summary: "The scanner cuts the text into words, numbers, strings and symbols." },
    Stage { name: "ast", summary: "The parser arranges the tokens in a tree of classes, features and expressions." },
    Stage { name: "symbols", summary: "The checker builds the class table and infers the type of every expression." },
];

pub fn stage(name: &str, sources: &Sources) -> (View, Vec<Diagnostic>) {
    if name == "tokens" {
        return tokens(sources, sources.files());
    }
    let (program, diagnostics) = Program::analyze(sources, if name == "ast" { Extent::Syntax } else { Extent::Types });
    let whole = Entry { classes: program.ast.classes.keys().collect(), statements: Vec::new() };
    (checked(name, &program, &whole), diagnostics)
}

/// `ast` or `symbols`, with the trees of one part of the program.
pub fn checked(name: &str, program: &Program, part: &Entry) -> View {
    let is_typed = name == "symbols";
    let mut sections = if is_typed { symbols::tables(program) } else { Vec::new() };
    sections.push(Section::Tree(tree::nodes(program, part, is_typed)));
    View { sections }
}

pub fn tokens(sources: &Sources, files: &[SourceFile]) -> (View, Vec<Diagnostic>) {
    let mut report = Report::new(sources);
    let mut rows = Vec::new();
    for file in files {
        // Counting each column from the start of its line would be quadratic on a long line.
        let (mut last, mut position) = (file.span().start, file.position(file.span().start));
        for Token { kind, span } in scan(file, &mut report).tokens {
            if file.line(span.start) == position.line {
                position.column += sources.text(Span { start: last, end: span.start }).chars().count() as u32;
            } else {
                position = file.position(span.start);
            }
            last = span.start;
            let text = sources.text(span).replace('\n', "\\n");
            rows.push(Row { span, cells: vec![position.to_string(), kind.category().into(), text] });
        }
    }
    (Section::Table(Table { title: "Tokens", columns: vec!["place", "kind", "text"], rows }).into(), report.finish())
}
