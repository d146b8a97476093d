//! The files that describe a program: lc3as's symbol table, and the listing of the textbook's editor.

use std::fmt::Write;

use dragoman_base::{Sources, Span};

use crate::image::Image;

pub(super) fn symbol_table(image: &Image) -> String {
    let mut text = String::from(
        "// Symbol table\n// Scope level 0:\n//\tSymbol Name       Page Address\n//\t----------------  ------------\n",
    );
    for symbol in image.symbols.iter() {
        let _ = writeln!(text, "//\t{:16}  {:04X}", symbol.name, symbol.address);
    }
    text + "\n"
}

pub(super) fn listing(image: &Image, sources: &Sources) -> String {
    let machine = image.machine;
    let mut text = String::new();
    let mut line = |address: u16, word: u16, span: Span, label: &str, code: &str| {
        let number = sources.file(span).map_or(0, |file| file.line(span.start));
        let (mnemonic, operands) = code.split_once(' ').unwrap_or((code, ""));
        let operands = operands.replace(',', "");
        let row = format!("({address:04X}) {word:04X}  {word:016b} ({number:4}) {label:15} {mnemonic:5} {operands}");
        let _ = writeln!(text, "{}", row.trim_end());
    };
    if machine.is_accumulator() {
        return crate::stages::listing(image, sources).to_text();
    }
    for block in &image.blocks {
        line(0, block.origin, block.span, "", &format!(".ORIG x{:04X}", block.origin));
        for (address, word) in block.cells() {
            let instruction = block.instruction_at(machine, address).filter(|_| !word.is_data());
            let label = image.symbols.at(address).map_or("", |symbol| &symbol.name);
            line(address, word.value, word.span, label, &image.disassemble(instruction, word.value));
        }
    }
    text
}
