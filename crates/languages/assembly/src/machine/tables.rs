//! The instruction sets. The decoder takes the first row that matches, so special cases come first and synonyms last.

use super::Action::*;
use super::Device::*;
use super::{Action, Conditions as If, Field, FieldKind, Form, Machine, Model, Op, Register};

const DR: Field = field("DR", FieldKind::D, 9, 3);
const STORED: Field = field("SR", FieldKind::D, 9, 3);
const SR1: Field = field("SR1", FieldKind::S, 6, 3);
const SR2: Field = field("SR2", FieldKind::T, 0, 3);
const BASE: Field = field("BaseR", FieldKind::S, 6, 3);
const IMM5: Field = field("imm5", FieldKind::Signed, 0, 5);
const VECTOR: Field = field("trapvect8", FieldKind::Unsigned, 0, 8);
const OFFSET6: Field = field("offset6", FieldKind::Signed, 0, 6);
const NEAR: Field = field("label", FieldKind::Relative, 0, 9);
const FAR: Field = field("label", FieldKind::Relative, 0, 11);
const INDEX6: Field = field("index6", FieldKind::Unsigned, 0, 6);
const ON_PAGE: Field = field("label", FieldKind::Page, 0, 9);
const CX: Field = field("CX", FieldKind::D, 8, 8);
const CELL: Field = field("@n", FieldKind::Cell, 0, 8);
const CONSTANT: Field = field("n", FieldKind::Byte, 0, 8);

const RETURN: Op = Op { s: Register::R7, ..op(JumpRegister) };

/// The rows that the LC-2 and the LC-3 share, given how each names a label and an offset, and then a machine's own.
#[rustfmt::skip]
macro_rules! lc_forms {
    ($label:ident, $offset:ident, $lea:ident, [$($own:expr,)*]) => { &[
        form("ADD",   &[DR, SR1, SR2],          0x1000, 0xF020, op(Add),           "DR = SR1 + SR2"),
        form("ADD",   &[DR, SR1, IMM5],         0x1020, 0xF020, op(AddImmediate),  "DR = SR1 + imm5"),
        form("AND",   &[DR, SR1, SR2],          0x5000, 0xF020, op(And),           "DR = SR1 & SR2"),
        form("AND",   &[DR, SR1, IMM5],         0x5020, 0xF020, op(AndImmediate),  "DR = SR1 & imm5"),
        form("NOT",   &[DR, SR1],               0x903F, 0xF000, op(Not),           "DR = ~SR1"),
        form("LD",    &[DR, $label],            0x2000, 0xF000, op(Load),          "DR = M[label]"),
        form("LDI",   &[DR, $label],            0xA000, 0xF000, op(LoadIndirect),  "DR = M[M[label]]"),
        form("LDR",   &[DR, BASE, $offset],     0x6000, 0xF000, op(LoadOffset),    "DR = M[BaseR + offset]"),
        form("LEA",   &[DR, $label],            0xE000, 0xF000, op($lea),          "DR = the label's address"),
        form("ST",    &[STORED, $label],        0x3000, 0xF000, op(Store),         "M[label] = SR"),
        form("STI",   &[STORED, $label],        0xB000, 0xF000, op(StoreIndirect), "M[M[label]] = SR"),
        form("STR",   &[STORED, BASE, $offset], 0x7000, 0xF000, op(StoreOffset),   "M[BaseR + offset] = SR"),
        form("BRnzp", &[$label],                0x0E00, 0xFE00, op(Jump),          "go to the label"),
        form("BRn",   &[$label],                0x0800, 0xFE00, branch(If::N),     "go to the label if negative"),
        form("BRz",   &[$label],                0x0400, 0xFE00, branch(If::Z),     "go to the label if zero"),
        form("BRp",   &[$label],                0x0200, 0xFE00, branch(If::P),     "go to the label if positive"),
        form("BRnz",  &[$label],                0x0C00, 0xFE00, branch(If::NZ),    "go to the label unless positive"),
        form("BRnp",  &[$label],                0x0A00, 0xFE00, branch(If::NP),    "go to the label unless zero"),
        form("BRzp",  &[$label],                0x0600, 0xFE00, branch(If::ZP),    "go to the label unless negative"),
        form("NOP",   &[],                      0x0000, 0xFE00, branch(If::NEVER), "do nothing"),
        form("GETC",  &[],                      0xF020, 0xF0FF, trap(0x20),        "read a key into R0"),
        form("OUT",   &[],                      0xF021, 0xF0FF, trap(0x21),        "print the character in R0"),
        form("PUTS",  &[],                      0xF022, 0xF0FF, trap(0x22),        "print the string at R0"),
        form("IN",    &[],                      0xF023, 0xF0FF, trap(0x23),        "ask for a key, into R0, and echo it"),
        form("PUTSP", &[],                      0xF024, 0xF0FF, trap(0x24),        "print the packed string at R0"),
        form("HALT",  &[],                      0xF025, 0xF0FF, trap(0x25),        "stop the machine"),
        form("TRAP",  &[VECTOR],                0xF000, 0xF000, op(Trap),          "call the routine at M[trapvect8]"),
        form("RTI",   &[],                      0x8000, 0xF000, op(ReturnFromInterrupt), "return from an interrupt"),
        form("BR",    &[$label],                0x0E00, 0xFE00, op(Jump),          "go to the label"),
        form("NOP",   &[$label],                0x0000, 0xFE00, branch(If::NEVER), "do nothing"),
        form("PUTC",  &[],                      0xF021, 0xF0FF, trap(0x21),        "print the character in R0"),
        $($own,)*
    ] };
}

#[rustfmt::skip]
const LC2_FORMS: &[Form] = lc_forms!(ON_PAGE, INDEX6, LoadAddressSettingCodes, [
    form("JMP",   &[ON_PAGE],      0x4000, 0xF800, op(Jump),         "go to the label"),
    form("JSR",   &[ON_PAGE],      0x4800, 0xF800, op(Call),         "R7 = PC; go to the label"),
    form("JMPR",  &[BASE, INDEX6], 0xC000, 0xF800, op(JumpRegister), "PC = BaseR + index6"),
    form("JSRR",  &[BASE, INDEX6], 0xC800, 0xF800, op(CallRegister), "R7 = PC; PC = BaseR + index6"),
    form("RET",   &[],             0xD000, 0xF000, RETURN,           "PC = R7"),
    form("BRlt",  &[ON_PAGE],      0x0800, 0xFE00, branch(If::N),    "go to the label if negative"),
    form("BReq",  &[ON_PAGE],      0x0400, 0xFE00, branch(If::Z),    "go to the label if zero"),
    form("BRgt",  &[ON_PAGE],      0x0200, 0xFE00, branch(If::P),    "go to the label if positive"),
    form("BRle",  &[ON_PAGE],      0x0C00, 0xFE00, branch(If::NZ),   "go to the label unless positive"),
    form("BRne",  &[ON_PAGE],      0x0A00, 0xFE00, branch(If::NP),   "go to the label unless zero"),
    form("BRge",  &[ON_PAGE],      0x0600, 0xFE00, branch(If::ZP),   "go to the label unless negative"),
    form("BRnop", &[ON_PAGE],      0x0000, 0xFE00, branch(If::NEVER), "do nothing"),
]);

#[rustfmt::skip]
macro_rules! lc3_forms {
    ($lea:ident) => { lc_forms!(NEAR, OFFSET6, $lea, [
        form("RET",  &[],     0xC1C0, 0xF1C0, RETURN,           "PC = R7"),
        form("JMP",  &[BASE], 0xC000, 0xF000, op(JumpRegister), "PC = BaseR"),
        form("JSR",  &[FAR],  0x4800, 0xF800, op(Call),         "R7 = PC; go to the label"),
        form("JSRR", &[BASE], 0x4000, 0xF800, op(CallRegister), "R7 = PC; PC = BaseR"),
    ]) };
}

#[rustfmt::skip]
const ACCUMULATOR_FORMS: &[Form] = &[
    form("MOV", &[CX, CELL],     0x01_00_00, 0xFF_FF_00, op(Load),    "CX = memory[100 + n]"),
    form("ADD", &[CX, CONSTANT], 0x02_00_00, 0xFF_FF_00, op(AddByte), "CX = CX + n"),
    form("STO", &[CX, CELL],     0x03_00_00, 0xFF_FF_00, op(Store),   "memory[100 + n] = CX"),
];

pub static LC2: Machine = Machine {
    model: Model::Lc2,
    name: "LC-2",
    language: "lc2",
    devices: &[
        (KeyboardStatus, 0xF400),
        (KeyboardData, 0xF401),
        (DisplayStatus, 0xF3FC),
        (DisplayData, 0xF3FF),
        (MachineControl, 0xFFFF),
    ],
    ..lc3(LC2_FORMS, false)
};

/// The LC-3 of the textbook's third edition.
pub static LC3: Machine = lc3(lc3_forms!(LoadAddress), true);

pub static LC3_SECOND_EDITION: Machine = lc3(lc3_forms!(LoadAddressSettingCodes), false);

pub static ACCUMULATOR: Machine = Machine {
    model: Model::Accumulator,
    name: "accumulator machine",
    language: "acc",
    registers: &["CX"],
    word_bits: 8,
    instruction_words: 3,
    devices: &[],
    is_protected: false,
    forms: ACCUMULATOR_FORMS,
    forms_by_opcode: index_by_opcode(ACCUMULATOR_FORMS, 16),
    opcode_shift: 16,
};

const fn lc3(forms: &'static [Form], is_protected: bool) -> Machine {
    Machine {
        model: Model::Lc3,
        name: "LC-3",
        language: "lc3",
        registers: &["R0", "R1", "R2", "R3", "R4", "R5", "R6", "R7"],
        word_bits: 16,
        instruction_words: 1,
        devices: &[
            (KeyboardStatus, 0xFE00),
            (KeyboardData, 0xFE02),
            (DisplayStatus, 0xFE04),
            (DisplayData, 0xFE06),
            (ProcessorStatus, 0xFFFC),
            (MachineControl, 0xFFFE),
        ],
        is_protected,
        forms,
        forms_by_opcode: index_by_opcode(forms, 12),
        opcode_shift: 12,
    }
}

const fn index_by_opcode(forms: &[Form], opcode_shift: u32) -> [u64; 16] {
    let mut index = [0; 16];
    let mut row = 0;
    while row < forms.len() {
        index[(forms[row].bits >> opcode_shift) as usize] |= 1 << row;
        row += 1;
    }
    index
}

const fn form(
    mnemonic: &'static str,
    operands: &'static [Field],
    bits: u32,
    selector: u32,
    op: Op,
    meaning: &'static str,
) -> Form {
    let mut fixed = u32::MAX;
    let mut rest = operands;
    while let [field, tail @ ..] = rest {
        fixed &= !(field.mask() << field.shift);
        rest = tail;
    }
    Form { mnemonic, operands, bits, selector, fixed, op, meaning }
}

const fn field(name: &'static str, kind: FieldKind, shift: u32, width: u32) -> Field {
    Field { name, kind, shift, width }
}

const fn op(action: Action) -> Op {
    Op::new(action)
}

const fn branch(conditions: If) -> Op {
    Op { conditions, ..op(Branch) }
}

const fn trap(vector: u16) -> Op {
    Op { value: vector, ..op(Trap) }
}
