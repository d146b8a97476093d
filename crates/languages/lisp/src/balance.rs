//! Where a parenthesis was lost or added. The count only says that one was; the indentation says where.

use dragoman_base::{Diagnostic, SourceFile};
use dragoman_runtime::lisp::read::{Lexer, Place, Problem, Text, Token};

const TAB_WIDTH: usize = 8;

/// The first line that is indented as if a list had been closed blames that list.
pub fn missing(file: &SourceFile, tokens: Lexer<Text>, outermost: Place) -> Diagnostic {
    let mut open: Vec<Placed> = Vec::new();
    let mut last = outermost.clone();
    let mut witness = None;
    for token in placed(tokens) {
        let is_outdented = open.last().is_some_and(|opener| token.column <= opener.column);
        if token.leads_line && is_outdented && !matches!(token.token, Token::Close(_)) {
            witness = Some(token.place);
            break;
        }
        last = token.place.clone();
        match token.token {
            Token::Open(_) => open.push(token),
            Token::Close(_) => drop(open.pop()),
            _ => {}
        }
    }
    let opener = open.pop().map_or(outermost, |opener| opener.place);
    let closer = if &file.text[opener.clone()] == "[" { "]" } else { ")" };
    let diagnostic = Diagnostic::error(Problem::Unclosed.message())
        .label(file.span_of(opener), "this list is never closed")
        .fix("close it here", file.span_of(last).after(), closer);
    match witness {
        Some(place) => diagnostic.label(file.span_of(place), "this line is indented as if it had been"),
        None => diagnostic,
    }
}

/// The first line that is indented as if a list were still open blames the parenthesis that closed it.
pub fn extra(file: &SourceFile, tokens: Lexer<Text>, unopened: Place) -> Diagnostic {
    let diagnostic = Diagnostic::error(Problem::Unopened.message());
    let mut open: Vec<Placed> = Vec::new();
    let mut just_closed: Option<(Placed, Place)> = None;
    for token in placed(tokens) {
        if let Some((opener, closer)) = just_closed.take()
            && opener.leads_line
            && token.leads_line
            && token.column > opener.column
        {
            return diagnostic
                .label(file.span_of(closer.clone()), "this closes a list")
                .label(file.span_of(token.place), "but this line is indented as a part of it")
                .fix("remove it", file.span_of(closer), "");
        }
        match token.token {
            Token::Open(_) => open.push(token),
            Token::Close(_) => just_closed = open.pop().map(|opener| (opener, token.place)),
            _ => {}
        }
    }
    diagnostic.label(file.span_of(unopened.clone()), "no list is open here").fix(
        "remove it",
        file.span_of(unopened),
        "",
    )
}

/// Where each form would end if every parenthesis in the first column began a new one, last first.
pub fn form_ends(tokens: Lexer<Text>) -> Vec<usize> {
    let text = tokens.input.0;
    let is_start = |(token, place): &(Token, Place)| matches!(token, Token::Open(_)) && starts_line(text, place.start);
    let mut ends: Vec<usize> = tokens.skip(1).filter(is_start).map(|(_, place)| place.start).collect();
    ends.push(text.len());
    ends.reverse();
    ends
}

pub fn starts_line(text: &str, offset: usize) -> bool {
    offset == 0 || text[..offset].ends_with('\n')
}

struct Placed {
    token: Token,
    place: Place,
    column: usize,
    /// Whether no token comes before it on its line.
    leads_line: bool,
}

fn placed(tokens: Lexer<Text>) -> impl Iterator<Item = Placed> {
    let Text(text, mut counted) = tokens.input;
    let (mut column, mut last_end) = (0, None);
    tokens.map(move |(token, place)| {
        column = text[counted..place.start].chars().fold(column, |column, character| match character {
            '\n' => 0,
            '\t' => (column / TAB_WIDTH + 1) * TAB_WIDTH,
            _ => column + 1,
        });
        counted = place.start;
        let leads_line = last_end.replace(place.end).is_none_or(|end| text[end..place.start].contains('\n'));
        Placed { token, place, column, leads_line }
    })
}
