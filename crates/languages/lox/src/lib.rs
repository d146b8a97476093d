//! The Lox front end: text to tokens, tokens to a tree, and each name in the tree to its variable.
//!
//! Invariant: a broken program still gives a tree, and its errors are those of jlox, in jlox's order.

pub mod ast;
mod editing;
mod errors;
mod lints;
mod lower;
pub mod natives;
mod parser;
pub mod resolution;
mod resolver;
mod scanner;
mod show;
mod token;

use dragoman_base::{Diagnostic, Language, Section, SourceFile, Sources, Stage, View};

use crate::errors::Errors;
use crate::resolution::Resolution;

/// All that is known of a program before it is lowered. It can be lowered unless it has errors.
#[derive(Debug)]
pub struct Analysis {
    pub program: ast::Program,
    pub resolution: Resolution,
    pub diagnostics: Vec<Diagnostic>,
}

pub fn analyze(file: &SourceFile) -> Analysis {
    analyze_as(Unit::File, file)
}

/// Analyzes one entry of the REPL, whose last `;` may be left out. `globals` are those that earlier entries defined.
pub fn analyze_entry(file: &SourceFile, globals: &[&str]) -> Analysis {
    analyze_as(Unit::Entry { globals }, file)
}

#[derive(Clone, Copy)]
enum Unit<'a> {
    File,
    Entry { globals: &'a [&'a str] },
}

fn analyze_as(unit: Unit, file: &SourceFile) -> Analysis {
    let mut syntax_errors = Errors::new(file);
    let tokens = scanner::scan(file, &mut syntax_errors);
    let program = parser::parse(unit, file, &tokens, &mut syntax_errors);
    // A broken tree is resolved for the tools, but what is wrong with it follows from the syntax errors.
    let mut scope_errors = Errors::new(file);
    let resolution = resolver::resolve(&program, &mut scope_errors);
    let diagnostics = [syntax_errors, scope_errors]
        .into_iter()
        .map(Errors::finish)
        .find(|errors| !errors.is_empty())
        .unwrap_or_else(|| lints::warnings(unit, &program, &resolution));
    Analysis { program, resolution, diagnostics }
}

fn show_stage(stage: &str, unit: Unit, file: &SourceFile) -> (Section, Vec<Diagnostic>) {
    if stage == "tokens" {
        let mut errors = Errors::new(file);
        return (show::tokens(file, &scanner::scan(file, &mut errors)), errors.finish());
    }
    let Analysis { program, resolution, diagnostics } = analyze_as(unit, file);
    (if stage == "ast" { show::tree(&program) } else { show::symbols(file, &resolution) }, diagnostics)
}

pub struct Lox;

impl Language for Lox {
    fn check(&self, sources: &mut Sources) -> Vec<Diagnostic> {
        sources.files().iter().flat_map(|file| analyze(file).diagnostics).collect()
    }

    fn stages(&self) -> &'static [Stage] {
        &[
            Stage { name: "tokens", summary: "The scanner cuts the text into words and signs." },
            Stage { name: "ast", summary: "The parser arranges the tokens in a tree." },
            Stage { name: "symbols", summary: "The resolver finds the declaration that each name refers to." },
        ]
    }

    fn show(&self, stage: &str, sources: &mut Sources) -> (View, Vec<Diagnostic>) {
        let (mut view, mut diagnostics) = (View::default(), Vec::new());
        for file in sources.files() {
            let (section, found) = show_stage(stage, Unit::File, file);
            view.sections.push(section);
            diagnostics.extend(found);
        }
        (view, diagnostics)
    }

    fn warns_in_plain_form(&self) -> bool {
        false
    }
}
