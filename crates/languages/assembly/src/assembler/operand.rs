//! The value of an operand, and whether its field can hold it.

use dragoman_base::Diagnostic;

use super::Assembler;
use crate::machine::{Action, DATA_START, Field, FieldKind, Form, MAX_DATA_OFFSET, PAGE_WORDS, page_of};
use crate::syntax::{Operand, OperandKind};

/// A search for a similar label reads every label, so only the first problems of a file get one.
const MOST_SEARCHES: usize = 100;

impl Assembler<'_> {
    /// The operand of `.FILL`.
    pub(super) fn word(&mut self, operand: &Operand) -> u16 {
        let word = match operand.kind {
            _ if self.is_label(operand) => self.address_of(operand),
            OperandKind::Number(value @ -0x8000..=0xFFFF) => Some(value as u16),
            OperandKind::Number(_) => {
                self.reject(error(operand, format!("`{}` does not fit in a word: -32768 to 65535", operand.text)))
            }
            _ => {
                let problem = error(operand, format!("expected a number or a label, not a {}", operand.kind.name()));
                self.reject(problem.help("`.STRINGZ` stores a string, and `ST` a register"))
            }
        };
        word.unwrap_or(0)
    }

    /// What goes in a field of the instruction before `next`.
    pub(super) fn field(&mut self, form: &Form, field: &Field, operand: &Operand, next: u16) -> Option<i32> {
        match operand.kind {
            _ if field.is_address() && self.is_label(operand) => {
                let target = self.address_of(operand)?;
                self.reach(form, field, operand, next, target)
            }
            OperandKind::Register(register) => Some(register as i32),
            OperandKind::Number(address @ 0..=0xFFFF)
                if field.kind == FieldKind::Page && address >= PAGE_WORDS.into() =>
            {
                self.reach(form, field, operand, next, address as u16)
            }
            OperandKind::Number(value) => self.constant(form, field, operand, next, value),
            OperandKind::Cell(offset) if (0..=MAX_DATA_OFFSET.into()).contains(&offset) => {
                Some(i32::from(DATA_START) + offset)
            }
            _ => {
                let problem = error(operand, format!("the cells are @0 to @{MAX_DATA_OFFSET}, not `{}`", operand.text));
                self.reject(problem.note(format!("an address is one byte, and DATA starts at {DATA_START}")))
            }
        }
    }

    fn is_label(&self, operand: &Operand) -> bool {
        operand.kind == OperandKind::Label
            || (operand.text.starts_with(char::is_alphabetic) && self.image.symbols.get(operand.text).is_some())
    }

    fn address_of(&mut self, label: &Operand) -> Option<u16> {
        if let Some(symbol) = self.image.symbols.get_mut(label.text) {
            symbol.uses.push(label.span);
            return Some(symbol.address);
        }
        let problem = error(label, format!("the label `{}` is not defined", label.text));
        if self.diagnostics.len() > MOST_SEARCHES {
            return self.reject(problem);
        }
        let outside = self.tree.names_outside.iter().find(|name| name.text.eq_ignore_ascii_case(label.text));
        let problem = if let Some(outside) = outside {
            problem.label(outside.span, "this line is not assembled").help("move it between `.ORIG` and `.END`")
        } else if self.machine.forms_called(label.text).next().is_some() {
            problem.help(format!("`{}` is an operation, so give the label another name", label.text))
        } else if let Some(similar) = self.image.symbols.closest(label.text) {
            problem.did_you_mean(label.span, similar)
        } else {
            problem.help("a label is defined by writing it at the start of a line")
        };
        self.reject(problem)
    }

    /// The field by which the instruction before `next` names `target`.
    fn reach(&mut self, form: &Form, field: &Field, operand: &Operand, next: u16, target: u16) -> Option<i32> {
        let name = operand.text;
        let message = if field.kind == FieldKind::Page {
            if page_of(target) == page_of(next) {
                return Some(target.into());
            }
            let (there, here) = (describe_page(target), describe_page(next));
            format!("`{name}` is on {there}, but this `{}` reaches only {here}", form.mnemonic)
        } else {
            let distance = i32::from(target.wrapping_sub(next) as i16);
            let (back, ahead) = field.range().into_inner();
            let excess = (distance - ahead).max(back - distance);
            if excess <= 0 {
                return Some(distance);
            }
            let excess = crate::count(excess as usize, "word");
            format!(
                "`{name}` is {excess} out of range: its offset is {distance}, and `{}` holds {back} to {ahead}",
                form.mnemonic
            )
        };
        let mut problem = error(operand, message).help(detour(form, name));
        if let Some(symbol) = self.image.symbols.get(name) {
            problem = problem.label(symbol.span, format!("at x{target:04X}"));
        }
        if field.kind == FieldKind::Page && next == page_of(next) {
            problem = problem.note("the last word of a page addresses the next page, since the PC has moved on");
        }
        self.reject(problem)
    }

    fn constant(&mut self, form: &Form, field: &Field, operand: &Operand, next: u16, written: i32) -> Option<i32> {
        // `xFFFF` is how a word spells -1.
        let value = if (0x8000..=0xFFFF).contains(&written) && self.machine.word_bits == 16 {
            written - 0x10000
        } else {
            written
        };
        if field.range().contains(&value) {
            return Some(value);
        }
        let (text, mnemonic) = (operand.text, form.mnemonic);
        if form.op.action == Action::AndImmediate && (16..32).contains(&value) {
            let extended = value - 32;
            let message =
                format!("`{text}` is sign-extended, so the mask is x{:04X}, not x{value:04X}", extended as u16);
            let warning = Diagnostic::warning(message).label(operand.span, format!("the same as #{extended}"));
            self.diagnostics.push(warning.help("to mask with this value, put it in a `.FILL` and `LD` it"));
            return Some(value);
        }
        let (least, most) = field.range().into_inner();
        let mut message = if field.is_address() {
            format!("a number in place of a label is the raw field, {least} to {most}, and `{text}` does not fit")
        } else {
            format!("`{text}` does not fit: the {} of `{mnemonic}` is {least} to {most}", field.name)
        };
        let distance = i32::from((written as u16).wrapping_sub(next) as i16);
        let is_near = field.kind == FieldKind::Relative && field.range().contains(&distance);
        if let Some(sibling) = self.machine.sibling() {
            let mut fields = sibling.forms_called(mnemonic).filter_map(|form| form.operands.last());
            let is_on_page = |field: &Field| field.kind == FieldKind::Page && page_of(written as u16) == page_of(next);
            if fields.any(|field| !field.is_register() && (field.range().contains(&value) || is_on_page(field))) {
                message = format!("{message}; {}", sibling.suggestion());
            }
        }
        let problem = error(operand, message);
        self.reject(match form.op.action {
            _ if is_near => {
                problem.fix("for that address, use a label or this offset", operand.span, format!("#{distance}"))
            }
            _ if field.is_address() => problem.help("use a label"),
            Action::AddImmediate | Action::AndImmediate => {
                problem.help("put it in a `.FILL`, and `LD` it into a register")
            }
            Action::Trap => problem.help("the standard traps are x20 to x25"),
            Action::AddByte => problem.help("a byte wraps, so take the number modulo 256"),
            _ => problem.help("add the distance to the base register first"),
        })
    }
}

fn describe_page(address: u16) -> String {
    let start = page_of(address);
    format!("page {} (x{start:04X}-x{:04X})", start / PAGE_WORDS, start + (PAGE_WORDS - 1))
}

/// How to reach an address that the instruction itself cannot.
fn detour(form: &Form, label: &str) -> String {
    let then = match form.op.action {
        Action::Load => "`LDI` through it",
        Action::Store => "`STI` through it",
        Action::LoadAddress | Action::LoadAddressSettingCodes => "`LD` it",
        Action::Call => "`LD` it into a register for `JSRR`",
        Action::Branch | Action::Jump => "`LD` it into a register to jump through",
        _ => return "move the pointer nearer".into(),
    };
    format!("put `.FILL {label}` nearby, and {then}")
}

fn error(operand: &Operand, message: String) -> Diagnostic {
    Diagnostic::error(message).label(operand.span, "")
}
