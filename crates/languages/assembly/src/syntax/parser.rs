//! Tokens to statements. A line never affects the next, except that `.ORIG` and `.END` say where the prose is.

use dragoman_base::spelling::{closest, explain_stray};
use dragoman_base::{Diagnostic, SourceFile, Span};

use super::lexer::is_name_character;
use super::{
    Directive, Name, Operand, OperandKind, Operation, OperationKind, Statement, Token, TokenKind, Tree, lines, unquote,
};
use crate::machine::{MEMORY_WORDS, Machine};

/// Operations that lc3as does not have, so that programs written for it use these names as labels.
const UNRESERVED: [&str; 2] = ["NOP", "PUTC"];

/// A program that fills memory has at most half as many.
const MOST_TOKENS: usize = 16 * MEMORY_WORDS;

/// Gives a tree for any file that is not far too large.
pub fn parse<'a>(
    machine: &'static Machine,
    file: &'a SourceFile,
    diagnostics: &mut Vec<Diagnostic>,
) -> Option<Tree<'a>> {
    let code = || {
        lines(machine, file).filter_map(|mut tokens| {
            tokens.pop_if(|token| token.kind == TokenKind::Comment);
            (!tokens.is_empty()).then_some(tokens)
        })
    };
    // Without any `.ORIG` the whole file is taken for code, so that its other mistakes are found too.
    let has_blocks = !machine.is_accumulator() && code().any(|tokens| starts_block(&tokens));
    let earlier = diagnostics.len();
    let mut parser = Parser { machine, file, diagnostics };
    let mut tree = Tree::default();
    let (mut is_inside, mut skipped) = (!has_blocks, None::<Span>);
    let mut total = 0;
    for tokens in code() {
        total += tokens.len();
        if total > MOST_TOKENS {
            let message = format!("the file has more than {MOST_TOKENS} tokens, which is more than fits in memory");
            diagnostics.truncate(earlier);
            diagnostics.push(error(&tokens[0], message));
            return None;
        }
        if !is_inside && !starts_block(&tokens) {
            skipped = Some(skipped.unwrap_or(tokens[0].span).to(extent(&tokens)));
            tree.names_outside.extend(tokens.first().filter(|token| token.kind == TokenKind::Name).map(name));
            continue;
        }
        parser.warn_of_skipped(skipped.take(), tree.statements.is_empty());
        let statement = parser.statement(&tokens);
        is_inside = statement.directive() != Some(Directive::End);
        tree.statements.push(statement);
    }
    parser.warn_of_skipped(skipped, false);
    Some(tree)
}

fn starts_block(tokens: &[Token]) -> bool {
    let mut words = tokens.iter().filter(|token| token.kind != TokenKind::Colon).take(2);
    words.any(|token| Directive::named(token.text) == Some(Directive::Origin))
}

struct Parser<'p> {
    machine: &'static Machine,
    file: &'p SourceFile,
    diagnostics: &'p mut Vec<Diagnostic>,
}

impl Parser<'_> {
    fn warn_of_skipped(&mut self, skipped: Option<Span>, is_leading: bool) {
        let Some(span) = skipped else { return };
        let (first, last) = (self.file.line(span.start), self.file.line(span.end));
        let subject = if first == last { "this line is".into() } else { format!("lines {first} to {last} are") };
        let place = if is_leading { "before `.ORIG`" } else { "after `.END`" };
        let first_line = Span { end: span.end.min(self.file.line_span(first).end), ..span };
        self.diagnostics.push(
            Diagnostic::warning(format!("{subject} {place}, and so not assembled"))
                .label(first_line, "")
                .help("start each line of prose with `;`, and keep code between `.ORIG` and `.END`"),
        );
    }

    fn statement<'a>(&mut self, tokens: &[Token<'a>]) -> Statement<'a> {
        let (head, tail) = tokens.split_at(self.operation_index(tokens));
        let labels = head.iter().filter(|token| token.kind != TokenKind::Colon).filter_map(|token| self.label(token));
        let labels = labels.collect();
        let operation = (!tail.is_empty()).then(|| self.operation(tail));
        Statement { labels, operation, span: extent(tokens) }
    }

    /// Where the labels end. A line without a known operation needs a guess at which name is the misspelt one.
    fn operation_index(&self, tokens: &[Token]) -> usize {
        let is_operation = |token: &Token| matches!(token.kind, TokenKind::Mnemonic | TokenKind::Directive);
        let mut start = 0;
        while tokens.get(start + 1).is_some_and(|token| token.kind == TokenKind::Colon) {
            start += 2;
        }
        match &tokens[start..] {
            [first, second, ..] if first.kind != TokenKind::Directive && is_operation(second) => {
                let takes_operands = self.machine.forms_called(first.text).any(|form| !form.operands.is_empty());
                // In `BR OUT` the second word is the operand; in `OUT ADD R0, R0, #1` the first is the label.
                start + usize::from(!takes_operands || tokens.len() > start + 2 || second.kind == TokenKind::Directive)
            }
            [only] if start == 0 && could_be_label(only) && !is_operation(only) && !self.machine.is_accumulator() => 1,
            rest => {
                let names = rest.iter().take_while(|token| could_be_label(token) && !is_operation(token)).count();
                let resembles = |token: &Token| self.is_foreign(token.text) || self.resemblance(token.text).is_some();
                let index = match rest.get(names) {
                    Some(next) if is_operation(next) => names,
                    Some(_) => names.saturating_sub(1),
                    None => rest.iter().take(2).position(resembles).unwrap_or(names.saturating_sub(2)),
                };
                start + index
            }
        }
    }

    fn label<'a>(&mut self, token: &Token<'a>) -> Option<Name<'a>> {
        if self.machine.is_accumulator() {
            self.diagnostics.push(error(token, "the accumulator machine has no jumps, and so no labels".into()));
            return None;
        }
        let role = match token.kind {
            _ if could_be_label(token) => return Some(name(token)),
            TokenKind::Mnemonic => "an operation",
            TokenKind::Register(_) => "a register",
            TokenKind::Number(_) => "a number",
            _ => {
                self.diagnostics.push(self.unexpected(token, "a label"));
                return None;
            }
        };
        let problem = error(token, format!("`{}` is {role}, so it cannot be a label", token.text));
        self.diagnostics.push(problem.help("give the label another name"));
        Some(name(token))
    }

    fn operation<'a>(&mut self, tokens: &[Token<'a>]) -> Operation<'a> {
        let first = &tokens[0];
        let directive = Directive::named(first.text).filter(|_| !self.machine.is_accumulator());
        let mut operation = Operation {
            kind: directive.map_or(OperationKind::Instruction, OperationKind::Directive),
            name: name(first),
            operands: Vec::new(),
            is_broken: false,
            span: extent(tokens),
        };
        let operands = if directive.is_some() || first.kind == TokenKind::Mnemonic {
            tokens[1..].iter().filter(|token| token.kind != TokenKind::Comma).map(|token| self.operand(token)).collect()
        } else {
            Err(self.unknown_operation(first).into())
        };
        match operands {
            Ok(operands) => operation.operands = operands,
            Err(problem) => {
                self.diagnostics.push(*problem);
                operation.is_broken = true;
            }
        }
        operation
    }

    fn unknown_operation(&self, token: &Token) -> Diagnostic {
        if !matches!(token.kind, TokenKind::Name | TokenKind::Directive) {
            return self.unexpected(token, "a label or an operation");
        }
        let message = format!("the {} has no operation `{}`", self.machine.name, token.text);
        if let Some(sibling) = self.machine.sibling().filter(|_| self.is_foreign(token.text)) {
            return error(token, format!("{message}; {}", sibling.suggestion()));
        }
        let problem = error(token, message);
        match (self.resemblance(token.text), token.text.to_uppercase().as_str()) {
            _ if self.machine.is_accumulator() => problem.help("its operations are `MOV`, `ADD` and `STO`"),
            (_, "SUB") => problem.help("negate with `NOT` and `ADD ..., #1`, and then `ADD`"),
            (_, "MOV") => problem.help("`ADD R1, R2, #0` copies R2 to R1"),
            (_, "OR") => problem.help("`NOT` both operands, `AND` them, and `NOT` the result"),
            (Some(operation), _) => problem.did_you_mean(token.span, operation),
            (None, _) => problem.help("a line is `[label] [operation operands] [; comment]`"),
        }
    }

    fn is_foreign(&self, word: &str) -> bool {
        self.machine.sibling().is_some_and(|sibling| sibling.forms_called(word).next().is_some())
    }

    fn resemblance(&self, word: &str) -> Option<&'static str> {
        // A branch names its conditions once each, in the order n, z, p.
        let lowercase = word.to_lowercase();
        if let Some(letters) =
            lowercase.strip_prefix("br").filter(|rest| rest.chars().all(|letter| "nzp".contains(letter)))
        {
            let ordered: String = "nzp".chars().filter(|&letter| letters.contains(letter)).collect();
            return self.machine.forms_called(&format!("BR{ordered}")).next().map(|form| form.mnemonic);
        }
        closest(word, self.machine.forms.iter().map(|form| form.mnemonic).chain(Directive::ALL.map(Directive::name)))
    }

    fn operand<'a>(&mut self, token: &Token<'a>) -> Result<Operand<'a>, Box<Diagnostic>> {
        let kind = match token.kind {
            TokenKind::Register(register) => OperandKind::Register(register),
            TokenKind::Cell(offset) => OperandKind::Cell(offset),
            TokenKind::Name | TokenKind::Mnemonic => OperandKind::Label,
            TokenKind::Quoted => self.quoted(token)?,
            TokenKind::Number(value) => {
                if token.text.starts_with('-') && token.text[1..].parse::<u32>().is_err() {
                    self.warn_of_spelling(token, value);
                }
                OperandKind::Number(value)
            }
            _ => return Err(self.unexpected(token, "a register, a number or a label").into()),
        };
        Ok(Operand { kind, text: token.text, span: token.span })
    }

    fn quoted(&mut self, token: &Token) -> Result<OperandKind, Box<Diagnostic>> {
        let stray = token.text.chars().find(|&character| character == '\0' || self.file.is_undecodable(character));
        if let Some(cause) = stray.and_then(|character| explain_stray(character, self.file)) {
            return Err(error(token, format!("cannot read this string: {cause}")).into());
        }
        let quote = &token.text[..1];
        let Some(content) = unquote(token.text) else {
            let problem = error(token, "this string is not closed on its line".into());
            return Err(problem.fix("close it", token.span.after(), quote).into());
        };
        if let Some(range) = content.unknown_escape {
            let span = Span { start: token.span.start + range.start as u32, end: token.span.start + range.end as u32 };
            let escape = &token.text[range];
            let problem = Diagnostic::warning(format!("`{escape}` is not an escape, so both characters are kept"));
            self.diagnostics.push(problem.label(span, "").fix("to keep the backslash", span, format!("\\{escape}")));
        }
        match (quote, content.bytes.as_slice()) {
            ("'", &[byte]) => {
                self.warn_of_spelling(token, byte.into());
                return Ok(OperandKind::Number(byte.into()));
            }
            ("'", _) => {
                let fixed = format!("\"{}\"", &token.text[1..token.text.len() - 1]);
                let problem = error(token, "a string needs double quotes".into());
                return Err(problem.fix("use them", token.span, fixed).into());
            }
            (_, bytes) if !bytes.is_ascii() => self.diagnostics.push(
                Diagnostic::warning("a character beyond ASCII takes a word for each of its UTF-8 bytes")
                    .label(token.span, "")
                    .note("it prints correctly, but other assemblers may encode it differently"),
            ),
            _ => {}
        }
        Ok(OperandKind::Text(content.bytes))
    }

    fn warn_of_spelling(&mut self, token: &Token, value: i32) {
        let problem = Diagnostic::warning(format!("other assemblers do not accept the spelling {}", token.text));
        self.diagnostics.push(problem.label(token.span, "").fix("all accept", token.span, format!("#{value}")));
    }

    fn unexpected(&self, token: &Token, expected: &str) -> Diagnostic {
        let mut strays = token.text.chars().filter(|&character| !is_name_character(character));
        if let Some(cause) = strays.find_map(|character| explain_stray(character, self.file)) {
            return error(token, format!("expected {expected}: {cause}"));
        }
        let shown: String = token.text.chars().take(40).flat_map(char::escape_debug).collect();
        let problem = error(token, format!("expected {expected}, but found `{shown}`"));
        if token.text.starts_with("//") || token.text == "#" {
            return problem.help("a comment starts with `;`, and no space may follow the `#` of a number");
        }
        match token.text.strip_prefix('#').filter(|rest| super::number(rest).is_some()) {
            Some(rest) => problem.fix("`#` is for decimal numbers only", token.span, rest),
            None => problem.help("numbers look like `#12`, `x1F` or `b101`; labels have letters, digits and `_`"),
        }
    }
}

/// `B1` is a binary number to some assemblers and a label to others, so it is a label where one is defined.
fn could_be_label(token: &Token) -> bool {
    match token.kind {
        TokenKind::Name => true,
        TokenKind::Number(_) => token.text.starts_with(['b', 'B']) && token.text.chars().all(is_name_character),
        _ => UNRESERVED.iter().any(|operation| operation.eq_ignore_ascii_case(token.text)),
    }
}

fn name<'a>(token: &Token<'a>) -> Name<'a> {
    Name { text: token.text, span: token.span }
}

fn extent(tokens: &[Token]) -> Span {
    tokens[0].span.to(tokens[tokens.len() - 1].span)
}

fn error(token: &Token, message: String) -> Diagnostic {
    Diagnostic::error(message).label(token.span, "")
}
