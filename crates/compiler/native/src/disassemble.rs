//! The machine code as text, with the source line before the instructions that came from it.

use std::collections::BTreeMap;

use dragoman_base::{Line, Section, Sources, Span, View};
use iced_x86::{
    Decoder, DecoderOptions, Formatter, Instruction, IntelFormatter, MemorySizeOptions, Mnemonic, OpKind, Register,
};

use crate::{Compiled, Routine};

pub fn disassemble(compiled: &Compiled, sources: &Sources) -> View {
    let names =
        compiled.routines.iter().map(|routine| (u64::from(routine.code.start), routine.name.as_str())).collect();
    let mut formatter = IntelFormatter::new();
    let options = formatter.options_mut();
    options.set_hex_prefix("0x");
    options.set_hex_suffix("");
    options.set_uppercase_hex(false);
    options.set_space_after_operand_separator(true);
    options.set_signed_immediate_operands(true);
    options.set_branch_leading_zeros(false);
    options.set_show_branch_size(false);
    options.set_first_operand_char_index(10);
    options.set_memory_size_options(MemorySizeOptions::Minimal);
    let mut listing = Listing { code: &compiled.image.code, sources, names, formatter };
    let section = |routine: &Routine| Section::Code { function: routine.name.clone(), lines: listing.routine(routine) };
    View { sections: compiled.routines.iter().map(section).collect() }
}

struct Listing<'a> {
    code: &'a [u8],
    sources: &'a Sources,
    names: BTreeMap<u64, &'a str>,
    formatter: IntelFormatter,
}

impl Listing<'_> {
    fn routine(&mut self, routine: &Routine) -> Vec<Line> {
        let mut lines = vec![Line { span: Span::NONE, text: format!("{}:", routine.name) }];
        let start = u64::from(routine.code.start);
        let bytes = &self.code[routine.code.start as usize..routine.code.end as usize];
        let mut decoder = Decoder::with_ip(64, bytes, start, DecoderOptions::NONE);
        // Constants follow the code. The lowest address that an instruction reads is where they begin.
        let mut end = u64::from(routine.code.end);
        // A jump table follows its jump. Before that, `mov` loads its last index and `lea` its address.
        let (mut table, mut table_length) = (None, 0);
        let mut shown_line = Span::NONE;
        while decoder.ip() < end {
            let instruction = decoder.decode();
            let offset = (instruction.ip() - start) as u32;
            let found = routine.spans[routine.spans.partition_point(|(range, _)| range.end <= offset)..].first();
            let span = found.filter(|(range, _)| range.contains(&offset)).map_or(Span::NONE, |&(_, span)| span);
            lines.extend(
                self.source_line(span).filter(|line| std::mem::replace(&mut shown_line, line.span) != line.span),
            );
            lines.push(Line { span, text: format!("  {:5x}  {}", instruction.ip(), self.describe(&instruction)) });
            if instruction.is_ip_rel_memory_operand() && instruction.mnemonic() == Mnemonic::Lea {
                table = Some(instruction.ip_rel_memory_address());
            } else if instruction.is_ip_rel_memory_operand() {
                end = end.min(instruction.ip_rel_memory_address());
            } else if instruction.mnemonic() == Mnemonic::Mov && instruction.op1_kind() == OpKind::Immediate32 {
                table_length = u64::from(instruction.immediate32()) + 1;
            }
            if table == Some(decoder.ip()) && instruction.mnemonic() == Mnemonic::Jmp {
                lines.push(Line { span, text: format!("  {:5x}  ; a table of {table_length} targets", decoder.ip()) });
                let after = (decoder.ip() + 4 * table_length).min(end);
                decoder = Decoder::with_ip(64, &bytes[(after - start) as usize..], after, DecoderOptions::NONE);
            }
        }
        lines
    }

    fn source_line(&self, span: Span) -> Option<Line> {
        let file = self.sources.file(span)?;
        let line = file.line(span.start);
        let text: String = file.line_text(line).trim().chars().take(120).collect();
        Some(Line { span: file.line_span(line), text: format!("; {}:{line}: {text}", file.name) })
    }

    fn describe(&mut self, instruction: &Instruction) -> String {
        let mut text = String::new();
        self.formatter.format(instruction, &mut text);
        let is_direct = instruction.op0_kind() == OpKind::NearBranch64;
        let callee = self.names.get(&instruction.near_branch_target()).filter(|_| is_direct).copied();
        let is_machine = instruction.op1_kind() == OpKind::Register && instruction.op1_register() == Register::R15;
        match callee.or(is_machine.then_some("the machine")) {
            Some(remark) => format!("{text:40} ; {remark}"),
            None => text,
        }
    }
}
