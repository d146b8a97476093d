//! Source text to syntax, through the reader that the `read` procedure also uses.

use dragoman_base::limits::MAX_NESTING;
use dragoman_base::spelling::explain_stray;
use dragoman_base::{Diagnostic, SourceFile, Span};
use dragoman_runtime::lisp::Dialect;
use dragoman_runtime::lisp::read::{Atom, Builder, Input, Lexer, Place, Problem, Text, read};

use crate::balance;
use crate::syntax::{Kind, Names, Syntax};

/// A lexer for a file, past its `#!/...` line. `#!fold-case` is a directive, even on the first line.
pub fn lexer(file: &SourceFile, dialect: Dialect) -> Lexer<Text<'_>> {
    let is_directive = ["#!fold-case", "#!no-fold-case"].iter().any(|directive| file.text.starts_with(directive));
    Lexer::new(Text(&file.text, if is_directive { 0 } else { file.code_start() }), dialect)
}

/// All the forms of a file, as far as they can be made out.
pub fn read_file<'a>(
    file: &'a SourceFile,
    mut lexer: Lexer<Text<'a>>,
    names: &mut Names,
) -> (Vec<Syntax>, Vec<Diagnostic>) {
    let mut builder = SyntaxBuilder { file: Some(file), names, problems: Vec::new(), is_too_deep: false };
    let mut forms = Vec::new();
    let mut diagnostics = Vec::new();
    // After an unclosed list, each form is read up to the next parenthesis in the first column, so that one lost
    // parenthesis does not swallow the rest of the file.
    let mut ends = Vec::new();
    let mut last_start = lexer.input.offset();
    loop {
        let start = lexer.input.offset();
        let form = read(&mut lexer, &mut builder);
        let problems = std::mem::take(&mut builder.problems);
        if ends.is_empty() && problems.iter().any(|(problem, _)| *problem == Problem::Unclosed) {
            ends = balance::form_ends(Lexer::new(Text(&file.text, start), lexer.dialect));
            if let [_, .., first] = ends[..] {
                lexer.input = Text(&file.text[..first], start);
                continue;
            }
        }
        let mut blames_extra = true;
        for (problem, place) in problems {
            let tokens = |from: usize, to: usize| Lexer::new(Text(&file.text[..to], from), lexer.dialect);
            diagnostics.push(match problem {
                Problem::Unclosed => balance::missing(file, tokens(place.start, lexer.input.offset()), place),
                Problem::Unopened if !std::mem::take(&mut blames_extra) => continue,
                Problem::Unopened => balance::extra(file, tokens(last_start, place.start), place),
                _ => Diagnostic::error(problem.message()).label(file.span_of(place), ""),
            });
            last_start = start;
        }
        match form {
            Some(form) => {
                if balance::starts_line(&file.text, file.range(form.span).start) {
                    last_start = start;
                }
                forms.push(form);
            }
            None if ends.len() > 1 => {
                ends.pop();
                lexer.input.0 = &file.text[..ends[ends.len() - 1]];
            }
            None => return (forms, diagnostics),
        }
    }
}

/// The first datum of a text that has no place in the user's sources.
pub fn read_text(text: &str, dialect: Dialect, names: &mut Names) -> Result<Syntax, String> {
    let mut builder = SyntaxBuilder { file: None, names, problems: Vec::new(), is_too_deep: false };
    let form = read(&mut Lexer::new(Text(text, 0), dialect), &mut builder);
    let problem = builder.problems.first().map(|(problem, _)| problem.message());
    form.filter(|_| problem.is_none()).ok_or_else(|| problem.unwrap_or("there is no datum").into())
}

/// # Panics
/// If the text, which is the prelude's, is malformed.
pub fn read_built_in(text: &str, names: &mut Names) -> Syntax {
    read_text(text, Dialect::Scheme, names).expect("the prelude is well formed")
}

struct SyntaxBuilder<'a> {
    file: Option<&'a SourceFile>,
    names: &'a mut Names,
    problems: Vec<(Problem, Place)>,
    is_too_deep: bool,
}

impl SyntaxBuilder<'_> {
    fn span(&self, place: Place) -> Span {
        self.file.map_or(Span::NONE, |file| file.span_of(place))
    }

    fn within_limit(&mut self, syntax: Syntax, place: Place) -> Syntax {
        if syntax.depth() <= MAX_NESTING {
            return syntax;
        }
        if !std::mem::replace(&mut self.is_too_deep, true) {
            let message = format!("this is nested more than {MAX_NESTING} levels deep");
            self.report(Problem::Invalid(message), place.start..place.start + 1);
        }
        Syntax::atom(Atom::Boolean(false), syntax.span)
    }

    /// Almost any character may be part of a name, so the ones that get there by accident are picked out here.
    fn check_characters(&mut self, atom: &Atom, place: &Place) {
        let Some(file) = self.file else { return };
        let text = &file.text[place.clone()];
        let is_bare = matches!(atom, Atom::Symbol(_)) && !text.starts_with('|');
        let mut suspects = text.char_indices().filter(|&(_, character)| is_bare || file.is_undecodable(character));
        if let Some((offset, character, cause)) =
            suspects.find_map(|(offset, character)| Some((offset, character, explain_stray(character, file)?)))
        {
            let start = place.start + offset;
            self.report(Problem::Invalid(cause.into()), start..start + character.len_utf8());
        }
    }
}

impl Builder for SyntaxBuilder<'_> {
    type Datum = Syntax;

    fn atom(&mut self, atom: Atom, place: Place) -> Syntax {
        self.check_characters(&atom, &place);
        match atom {
            Atom::Symbol(text) => Syntax::new(Kind::Name(self.names.symbol(&text)), self.span(place)),
            _ => Syntax::atom(atom, self.span(place)),
        }
    }

    fn list(&mut self, items: Vec<Syntax>, tail: Option<Syntax>, place: Place) -> Syntax {
        self.within_limit(Syntax::list(items, tail, self.span(place.clone())), place)
    }

    fn vector(&mut self, items: Vec<Syntax>, place: Place) -> Syntax {
        self.within_limit(Syntax::new(Kind::Vector(items.into()), self.span(place.clone())), place)
    }

    fn bytevector(&mut self, bytes: Vec<u8>, place: Place) -> Syntax {
        Syntax::new(Kind::Bytevector(bytes.into()), self.span(place))
    }

    fn labelled(&mut self, label: u32, datum: Syntax, place: Place) -> Syntax {
        self.within_limit(Syntax::new(Kind::Labelled(label, datum.into()), self.span(place.clone())), place)
    }

    fn report(&mut self, problem: Problem, place: Place) {
        self.problems.push((problem, place));
    }
}
