//! The files that other tools read and write.

mod digits;
mod listing;
mod object;

use std::path::Path;

use dragoman_base::{Diagnostic, SourceFile, Sources};

use crate::image::{Block, Image};
use crate::machine::{MEMORY_WORDS, Machine};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Object,
    Hexadecimal,
    Binary,
    Symbols,
    Listing,
}

impl Format {
    /// The format that a path's extension names. Any other file is source text.
    pub fn of_path(path: impl AsRef<Path>) -> Option<Self> {
        let extension = path.as_ref().extension()?;
        let all = [Self::Object, Self::Hexadecimal, Self::Binary, Self::Symbols, Self::Listing];
        all.into_iter().find(|format| extension.eq_ignore_ascii_case(format.extension()))
    }

    pub fn extension(self) -> &'static str {
        match self {
            Self::Object => "obj",
            Self::Hexadecimal => "hex",
            Self::Binary => "bin",
            Self::Symbols => "sym",
            Self::Listing => "lst",
        }
    }

    pub(crate) fn read(self, machine: &'static Machine, file: &SourceFile, diagnostics: &mut Vec<Diagnostic>) -> Image {
        let blocks = match self {
            Self::Symbols | Self::Listing => Err("it describes a program, and is not one".into()),
            _ if machine.is_accumulator() => object::read_bytes(machine, &file.bytes),
            Self::Object => object::read(&file.bytes),
            Self::Hexadecimal => digits::read(digits::HEXADECIMAL, file, diagnostics),
            Self::Binary => digits::read(digits::BINARY, file, diagnostics),
        };
        let fitting = blocks.and_then(|blocks| match blocks.iter().find(|block| block.end() > MEMORY_WORDS) {
            Some(block) => Err(format!("its block at x{:04X} runs past the end of memory", block.origin)),
            None => Ok(blocks),
        });
        let blocks = fitting.unwrap_or_else(|cause| {
            diagnostics.push(Diagnostic::error(format!("cannot load {}: {cause}", file.name)));
            Vec::new()
        });
        Image { blocks, ..Image::new(machine) }
    }

    /// The file for a program, or why this format cannot hold it.
    pub fn write(self, image: &Image, sources: &Sources) -> Result<Vec<u8>, String> {
        Ok(match (self, image.blocks.as_slice()) {
            (Self::Symbols, _) => listing::symbol_table(image).into_bytes(),
            (Self::Listing, _) => listing::listing(image, sources).into_bytes(),
            _ if image.machine.is_accumulator() => image.cells().map(|(_, word)| word.value as u8).collect(),
            (Self::Object, [block]) => origin_and_words(block).flat_map(u16::to_be_bytes).collect(),
            (Self::Object, blocks) => object::write_blocks(blocks, sources),
            (Self::Hexadecimal, [block]) => {
                origin_and_words(block).flat_map(|word| format!("{word:04X}\n").into_bytes()).collect()
            }
            (Self::Binary, [block]) => {
                origin_and_words(block).flat_map(|word| format!("{word:016b}\n").into_bytes()).collect()
            }
            (_, blocks) => {
                let (extension, count) = (self.extension(), blocks.len());
                return Err(format!("a .{extension} file holds one block, and this program has {count}; write a .obj"));
            }
        })
    }
}

fn origin_and_words(block: &Block) -> impl Iterator<Item = u16> {
    std::iter::once(block.origin).chain(block.words.iter().map(|word| word.value))
}
