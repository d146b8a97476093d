//! An object file that, linked with the runtime's archive, is a standalone executable.

use object::write::{Object, SectionId, StandardSection, Symbol, SymbolSection};
use object::{Architecture, BinaryFormat, Endianness, SectionKind, SymbolFlags, SymbolKind, SymbolScope};

use crate::Compiled;
use crate::link::CODE_ALIGNMENT;

/// The runtime with its `main`, as a static library.
pub static RUNTIME_ARCHIVE: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/runtime.a"));

/// The linker flags for the system libraries that the archive needs.
pub fn runtime_libraries() -> impl Iterator<Item = &'static str> {
    include_str!(concat!(env!("OUT_DIR"), "/libraries.txt")).split_whitespace()
}

pub fn object_file(compiled: &Compiled) -> Vec<u8> {
    let architecture = if cfg!(target_arch = "aarch64") { Architecture::Aarch64 } else { Architecture::X86_64 };
    let mut object = Object::new(BinaryFormat::native_object(), architecture, Endianness::Little);
    let (text, data) = (object.section_id(StandardSection::Text), object.section_id(StandardSection::ReadOnlyData));
    if object.format() == BinaryFormat::Elf {
        // Without this section, the linker makes the stack executable.
        object.add_section(Vec::new(), b".note.GNU-stack".to_vec(), SectionKind::Other);
    }
    let image = compiled.image.to_bytes();
    for (name, section, bytes) in [
        ("dragoman_code", text, compiled.image.code.as_slice()),
        ("dragoman_image_length", data, &image.len().to_le_bytes()),
        ("dragoman_image", data, &image),
    ] {
        let value = object.append_section_data(section, bytes, CODE_ALIGNMENT as u64);
        object.add_symbol(Symbol { value, ..symbol(name, section, SymbolKind::Data, SymbolScope::Linkage) });
    }
    // Debuggers and profilers name the functions by these.
    for routine in &compiled.routines {
        let (value, size) = (routine.code.start.into(), routine.code.len() as u64);
        object.add_symbol(Symbol {
            value,
            size,
            ..symbol(&routine.name, text, SymbolKind::Text, SymbolScope::Compilation)
        });
    }
    object.write().expect("the object has only sections and symbols")
}

fn symbol(name: &str, section: SectionId, kind: SymbolKind, scope: SymbolScope) -> Symbol {
    let (name, section) = (name.replace('\0', "").into_bytes(), SymbolSection::Section(section));
    Symbol { name, value: 0, size: 0, kind, scope, weak: false, section, flags: SymbolFlags::None }
}
