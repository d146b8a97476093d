//! Choosing the form that an instruction's operands call for, or saying why there is none.

use dragoman_base::Diagnostic;

use super::Assembler;
use crate::machine::{Action, Field, FieldKind, Form, Machine};
use crate::syntax::{Operand, OperandKind, Operation};

impl Assembler<'_> {
    /// The bits of an instruction. What is wrong in it is reported, and encoded as zero.
    pub(super) fn instruction(&mut self, operation: &Operation, address: u16) -> u32 {
        let Some(form) = form_for(self.machine, operation) else {
            self.diagnostics.push(self.mismatch(operation));
            return 0;
        };
        let next = address.wrapping_add(self.machine.instruction_words);
        form.operands.iter().zip(&operation.operands).fold(form.bits, |bits, (field, operand)| {
            bits | (self.field(form, field, operand, next).unwrap_or(0) as u32 & field.mask()) << field.shift
        })
    }

    fn mismatch(&self, operation: &Operation) -> Diagnostic {
        let forms: Vec<&Form> = self.machine.forms_called(operation.name.text).collect();
        let usage = forms.iter().map(|form| format!("`{}`", form.usage())).collect::<Vec<_>>().join(" or ");
        if let Some(sibling) = self.machine.sibling()
            && let Some(foreign) = form_for(sibling, operation)
        {
            let (theirs, here) = (foreign.usage(), self.machine.name);
            let message = format!("the {here} has {usage}, but not `{theirs}`; {}", sibling.suggestion());
            let problem = Diagnostic::error(message).label(operation.span, "");
            return match self.machine.forms.iter().find(|form| is_counterpart(form, foreign)) {
                Some(form) => problem.help(format!("on the {here}, write `{}`", form.usage())),
                None => problem,
            };
        }
        // The last form of a mnemonic is its most general: it takes a number where the first takes a register.
        let misfit = forms.iter().rfind(|form| form.operands.len() == operation.operands.len()).and_then(|form| {
            let mut pairs = form.operands.iter().zip(&operation.operands);
            pairs.find(|(field, operand)| !fits(field, operand)).map(|(field, operand)| (form, field, operand))
        });
        let Some((form, field, operand)) = misfit else {
            let wanted = crate::count(forms[0].operands.len(), "operand");
            let message = format!("`{}` takes {wanted}, not {}", operation.name.text, operation.operands.len());
            return Diagnostic::error(message).label(operation.span, "").help(format!("write {usage}"));
        };
        let is_arithmetic = matches!(form.op.action, Action::AddImmediate | Action::AndImmediate);
        let expected = match field.kind {
            _ if field.is_register() && self.machine.is_accumulator() => "the register `CX`",
            _ if field.is_register() => "a register from R0 to R7",
            _ if field.is_address() => "a label",
            _ if is_arithmetic => "a register or a number",
            FieldKind::Cell => "a cell such as `@1`",
            _ => "a number",
        };
        let message = format!("`{}` needs {expected} here, not `{}`", operation.name.text, operand.text);
        let problem = Diagnostic::error(message).label(operand.span, "");
        if is_arithmetic && self.image.symbols.get(operand.text).is_some() {
            let (mnemonic, label) = (form.mnemonic, operand.text);
            return problem.help(format!("`{mnemonic}` cannot use memory: first `LD` `{label}` into a register"));
        }
        problem.help(format!("write {usage}"))
    }
}

fn form_for(machine: &Machine, operation: &Operation) -> Option<&'static Form> {
    machine.forms_called(operation.name.text).find(|form| {
        form.operands.len() == operation.operands.len()
            && form.operands.iter().zip(&operation.operands).all(|(field, operand)| fits(field, operand))
    })
}

fn fits(field: &Field, operand: &Operand) -> bool {
    match operand.kind {
        OperandKind::Register(_) => field.is_register(),
        OperandKind::Number(_) => !field.is_register() && field.kind != FieldKind::Cell,
        OperandKind::Cell(_) => field.kind == FieldKind::Cell,
        OperandKind::Label => field.is_address(),
        OperandKind::Text(_) => false,
    }
}

fn is_counterpart(form: &Form, foreign: &Form) -> bool {
    form.op == foreign.op && !form.operands.is_empty()
}
