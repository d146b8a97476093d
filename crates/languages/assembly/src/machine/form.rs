//! One row of a machine's table: how an instruction is spelt, encoded and decoded.

use std::ops::RangeInclusive;

use super::{Machine, Op, Register};

/// An LC-2 address operand has nine bits; the other seven come from the PC.
pub(crate) const PAGE_WORDS: u16 = 512;

pub(crate) fn page_of(address: u16) -> u16 {
    address & !(PAGE_WORDS - 1)
}

#[derive(Debug)]
pub struct Form {
    pub mnemonic: &'static str,
    pub operands: &'static [Field],
    /// The encoding when every operand is zero.
    pub bits: u32,
    /// The bits by which the processor tells this form from the others.
    pub(super) selector: u32,
    /// The bits that no operand takes.
    pub(super) fixed: u32,
    /// What the form does, before its operands are filled in.
    pub op: Op,
    pub meaning: &'static str,
}

#[derive(Debug, Clone, Copy)]
pub struct Field {
    pub name: &'static str,
    pub kind: FieldKind,
    pub shift: u32,
    pub width: u32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FieldKind {
    /// The register [`Op::d`].
    D,
    /// The register [`Op::s`].
    S,
    /// The register [`Op::t`].
    T,
    Signed,
    Unsigned,
    /// A signed distance from the next instruction.
    Relative,
    /// A word on the page of the next instruction.
    Page,
    /// The accumulator machine's `@n`.
    Cell,
    /// A byte, which wraps, and so may be written signed or unsigned.
    Byte,
}

/// A form, and the bits that were found to have it.
#[derive(Debug, Clone, Copy)]
pub struct Instruction {
    pub form: &'static Form,
    pub bits: u32,
    /// The address after the instruction.
    pub next: u16,
}

impl Form {
    pub(super) fn matches(&self, bits: u32) -> bool {
        (bits ^ self.bits) & self.selector == 0
    }

    /// How the form is written: `LDR DR, BaseR, offset6`.
    pub fn usage(&self) -> String {
        spell(self.mnemonic, self.operands.iter().map(|field| field.name.to_owned()))
    }
}

impl Field {
    pub(crate) const fn mask(&self) -> u32 {
        (1 << self.width) - 1
    }

    pub fn is_register(&self) -> bool {
        matches!(self.kind, FieldKind::D | FieldKind::S | FieldKind::T)
    }

    /// Whether a label may stand here.
    pub fn is_address(&self) -> bool {
        matches!(self.kind, FieldKind::Relative | FieldKind::Page)
    }

    /// The numbers that the field can hold.
    pub fn range(&self) -> RangeInclusive<i32> {
        let half = 1 << (self.width - 1);
        match self.kind {
            FieldKind::Signed | FieldKind::Relative => -half..=half - 1,
            FieldKind::Byte => -half..=2 * half - 1,
            _ => 0..=2 * half - 1,
        }
    }
}

impl Instruction {
    #[inline]
    pub fn op(&self) -> Op {
        let mut op = self.form.op;
        for field in self.form.operands {
            let value = self.operand(field);
            match field.kind {
                FieldKind::D => op.d = register(value),
                FieldKind::S => op.s = register(value),
                FieldKind::T => op.t = register(value),
                _ => op.value = value,
            }
        }
        op
    }

    /// The register number, constant or absolute address that a field stands for.
    #[inline]
    fn operand(&self, field: &Field) -> u16 {
        let raw = (self.bits >> field.shift & field.mask()) as u16;
        let signed = ((raw << (16 - field.width)) as i16 >> (16 - field.width)) as u16;
        match field.kind {
            FieldKind::Signed => signed,
            FieldKind::Relative => self.next.wrapping_add(signed),
            FieldKind::Page => page_of(self.next) | raw,
            _ => raw,
        }
    }

    /// Whether even the bits that the processor ignores are as an assembler would write them.
    pub fn is_well_formed(&self) -> bool {
        self.bits & self.form.fixed == self.form.bits
    }

    /// The instruction as source text, with addresses as `name` gives them.
    pub fn text(&self, machine: &Machine, name: impl Fn(u16) -> String) -> String {
        let operands = self.form.operands.iter().map(|field| {
            let value = self.operand(field);
            match field.kind {
                FieldKind::D | FieldKind::S | FieldKind::T => machine.register_name(register(value)).to_owned(),
                FieldKind::Relative | FieldKind::Page | FieldKind::Cell => name(value),
                FieldKind::Unsigned if field.width == 8 => format!("x{value:02X}"),
                FieldKind::Signed | FieldKind::Unsigned => format!("#{}", value as i16),
                FieldKind::Byte => value.to_string(),
            }
        });
        spell(self.form.mnemonic, operands)
    }

    /// The bits in binary, with a space between fields: `0001 010 001 1 00101`.
    pub fn fields(&self, machine: &Machine) -> String {
        let width = machine.word_bits * u32::from(machine.instruction_words);
        let starts_field = |bit: u32| {
            bit + 1 == machine.opcode_shift
                || self.form.operands.iter().any(|field| [field.shift, field.shift + field.width].contains(&(bit + 1)))
        };
        let mut text = String::new();
        for bit in (0..width).rev() {
            if starts_field(bit) {
                text.push(' ');
            }
            text.push(if self.bits >> bit & 1 == 1 { '1' } else { '0' });
        }
        text
    }
}

fn register(number: u16) -> Register {
    Register::ALL[usize::from(number) % 8]
}

fn spell(mnemonic: &str, operands: impl Iterator<Item = String>) -> String {
    format!("{mnemonic} {}", operands.collect::<Vec<_>>().join(", ")).trim_end().to_owned()
}
