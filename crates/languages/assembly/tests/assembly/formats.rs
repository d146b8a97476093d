use dragoman_assembly::machine::{ACCUMULATOR, LC2, LC3};
use dragoman_assembly::{Format, Image, WordKind};
use dragoman_base::Sources;

use crate::{assemble, block, cells, file};

fn write(format: Format, sources: &Sources) -> Vec<u8> {
    format.write(&assemble(&LC3, sources), sources).unwrap()
}

#[test]
fn one_block_is_written_and_read_in_each_format() {
    let sources = block("HALT|.FILL #5");
    let files: [(_, &[u8]); 3] = [
        (Format::Object, b"\x30\x00\xF0\x25\x00\x05"),
        (Format::Hexadecimal, b"3000\nF025\n0005\n"),
        (Format::Binary, b"0011000000000000\n1111000000100101\n0000000000000101\n"),
    ];
    for (format, bytes) in files {
        assert_eq!(write(format, &sources), bytes);
        let image = assemble(&LC3, &file(&format!("a.{}", format.extension()), bytes));
        assert_eq!(cells(&image), [(0x3000, 0xF025), (0x3001, 5)]);
    }
}

#[test]
fn several_blocks_take_the_format_of_lc3tools() {
    let sources = block("RET|.END|.ORIG x4000|N .FILL #5");
    let bytes = write(Format::Object, &sources);
    assert!(
        bytes.starts_with(b"\x1C\x30\x15\xC0\x01\x01\x01\x00\x30\x01\x0B\0\0\0.ORIG x3000\xC0\xC1\x00\x03\0\0\0RET")
    );
    let image = assemble(&LC3, &file("a.obj", bytes));
    assert_eq!(cells(&image), [(0x3000, 0xC1C0), (0x4000, 5)]);
    assert_eq!(image.word_at(0x4000).unwrap().kind, WordKind::Data);
    assert!(Format::Hexadecimal.write(&image, &sources).unwrap_err().contains("holds one block"));
}

#[test]
fn binary_is_read_as_students_write_it() {
    let image = assemble(&LC3, &file("a.bin", "; start\r\n0011 0000 0000 0000\r\n\r\n0001 001 001 1 00001 ; add"));
    assert_eq!(cells(&image), [(0x3000, 0x1261)]);
}

#[test]
fn a_damaged_file_is_refused_with_its_cause() {
    let cases: [(_, &[u8], _); 8] = [
        ("a.obj", b"", "empty"),
        ("a.obj", b"\x30\x00\x12", "odd number"),
        ("a.obj", b"\xFF\xFF\0\0\0\0", "past the end of memory"),
        ("a.obj", b"\x1C\x30\x15\xC0\x01\x01\x01\x00\x30\x01\xFF\xFF\xFF\xFF", "middle of a word"),
        ("a.obj", b"LC-3 OBJ FILE\n", "lc3-ensemble"),
        ("a.bin", b"001100000000000", "this line has 15"),
        ("a.hex", b"3000\nF02G", "'g' is not a hexadecimal digit"),
        ("a.sym", b"", "describes a program"),
    ];
    for (name, bytes, cause) in cases {
        let diagnostics = Image::load(&LC3, &file(name, bytes)).1;
        assert!(diagnostics[0].is_error() && diagnostics[0].message.contains(cause), "{diagnostics:?}");
    }
}

#[test]
fn symbols_and_listings_have_the_classic_layout() {
    let sources = block("HALT|START LD R1, var1|var1 .FILL #5");
    let text = |format: Format| String::from_utf8(format.write(&assemble(&LC2, &sources), &sources).unwrap()).unwrap();
    assert!(
        text(Format::Symbols).ends_with("------------\n//\tSTART             3001\n//\tvar1              3002\n\n")
    );
    let listing = text(Format::Listing);
    assert!(listing.starts_with("(0000) 3000  0011000000000000 (   1)                 .ORIG x3000\n"), "{listing}");
    assert!(listing.contains("(3001) 2202  0010001000000010 (   3) START           LD    R1 var1\n"), "{listing}");
}

#[test]
fn the_accumulator_machine_has_only_its_bytes() {
    let sources = Sources::single("a.acc", "MOV CX, @1\nADD CX, 1\nSTO CX, @2");
    let image = assemble(&ACCUMULATOR, &sources);
    let bytes = Format::Object.write(&image, &sources).unwrap();
    assert_eq!(bytes, [1, 0, 101, 2, 0, 1, 3, 0, 102]);
    assert_eq!(cells(&assemble(&ACCUMULATOR, &file("a.obj", bytes))), cells(&image));
    for bytes in [&[1, 0][..], &[4, 0, 101], &[17, 0, 101], &[1, 1, 101], &[3, 0, 99]] {
        assert!(Image::load(&ACCUMULATOR, &file("a.obj", bytes)).1[0].is_error(), "{bytes:?}");
    }
}
