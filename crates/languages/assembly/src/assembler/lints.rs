//! Warnings about programs that assemble, but probably not to what was meant.

use dragoman_base::Diagnostic;
use dragoman_base::spelling::closest;

use super::Assembler;
use crate::image::WordKind;
use crate::syntax::Statement;

impl Assembler<'_> {
    pub(super) fn lint(&mut self) {
        let mut warnings = self.foreign_devices();
        warnings.extend(self.tree.statements.iter().filter_map(|statement| self.operation_taken_for_label(statement)));
        self.diagnostics.extend(warnings);
    }

    /// A device's address is an ordinary number until `LDI` or `STI` goes through it.
    fn foreign_devices(&self) -> Vec<Diagnostic> {
        let instructions = self.image.cells().filter(|(_, word)| word.kind == WordKind::Instruction);
        let warnings = instructions.filter_map(|(address, word)| {
            let op = self.machine.decode(word.value.into(), address)?.op();
            let pointer = op.action.is_indirect().then(|| self.image.word_at(op.value))??;
            let message = self.machine.explain_foreign_device(pointer.value)?;
            Some(Diagnostic::warning(message).label(word.span, "").label(pointer.span, "the address"))
        });
        warnings.collect()
    }

    /// A misspelt `HALT` or `RET` alone on its line is a valid label, and so would vanish without a word.
    fn operation_taken_for_label(&self, statement: &Statement) -> Option<Diagnostic> {
        let ([label], None) = (statement.labels.as_slice(), &statement.operation) else { return None };
        let has_colon = label.span != statement.span;
        if has_colon || !self.image.symbols.get(label.text)?.uses.is_empty() {
            return None;
        }
        let bare = self.machine.forms.iter().filter(|form| form.operands.is_empty()).map(|form| form.mnemonic);
        let operation = closest(label.text, bare)?;
        let message = format!("`{}` is read as a label, which nothing uses, and not as `{operation}`", label.text);
        Some(Diagnostic::warning(message).label(label.span, "").did_you_mean(label.span, operation))
    }
}
