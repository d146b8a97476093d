mod debugger;
mod diagnostics;
mod encoding;
mod formats;
mod grading;
mod properties;
mod simulator;

use dragoman_assembly::Image;
use dragoman_assembly::machine::Machine;
use dragoman_base::{Sources, render_plain};

/// A program at x3000 from lines that `|` separates. Its first line is line 2.
fn block(lines: &str) -> Sources {
    Sources::single("test.asm", &format!(".ORIG x3000\n{}\n.END\n", lines.replace('|', "\n")))
}

#[track_caller]
fn assemble(machine: &'static Machine, sources: &Sources) -> Image {
    let (image, diagnostics) = Image::load(machine, sources);
    if let Some(error) = diagnostics.iter().find(|diagnostic| diagnostic.is_error()) {
        panic!("{}", render_plain(error, sources));
    }
    image
}

fn cells(image: &Image) -> Vec<(u16, u16)> {
    image.cells().map(|(address, word)| (address, word.value)).collect()
}

fn file(name: &str, bytes: impl Into<Vec<u8>>) -> Sources {
    let mut sources = Sources::default();
    sources.add(name, bytes.into()).unwrap();
    sources
}
