//! The one table of languages.

use std::path::Path;

use dragoman_lisp::{Dialect, Lisp};

use crate::failure::Failure;
use crate::program::read_file;
use crate::settings::Settings;
use crate::toolchains::compiled::Compiled;
use crate::toolchains::{Toolchain, assembly};

pub struct Entry {
    /// The name that `--lang` takes.
    pub name: &'static str,
    /// An extension that two languages share belongs by default to the first.
    pub extensions: &'static [&'static str],
    pub toolchain: &'static dyn Toolchain,
}

pub static LANGUAGES: &[Entry] = &[
    Entry { name: "lox", extensions: &["lox"], toolchain: &Compiled(&dragoman_lox::Lox) },
    Entry { name: "cool", extensions: &["cool"], toolchain: &Compiled(&dragoman_cool::Cool) },
    Entry { name: "lisp", extensions: &["lisp"], toolchain: &Compiled(&Lisp { dialect: Dialect::Lisp, read_file }) },
    Entry {
        name: "scheme",
        extensions: &["scm", "ss", "sld"],
        toolchain: &Compiled(&Lisp { dialect: Dialect::Scheme, read_file }),
    },
    Entry { name: "python", extensions: &["py", "whl"], toolchain: &crate::toolchains::python::Python },
    Entry { name: "lc3", extensions: &["asm", "obj", "hex", "bin"], toolchain: &assembly::LC3 },
    Entry { name: "lc2", extensions: &["asm", "obj", "hex", "bin"], toolchain: &assembly::LC2 },
    Entry { name: "acc", extensions: &["acc"], toolchain: &assembly::ACCUMULATOR },
];

pub fn named(name: &str) -> Result<&'static Entry, Failure> {
    LANGUAGES
        .iter()
        .find(|language| language.name.eq_ignore_ascii_case(name))
        .ok_or_else(|| Failure::usage(format!("there is no language called `{name}`; choose from {}", names())))
}

/// The language that a path's extension names. A folder is a Python package.
pub fn of_path(path: &Path, settings: &Settings) -> Result<&'static Entry, Failure> {
    if path.is_dir() {
        return named("python");
    }
    let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    if let Some(name) = settings.languages.get(&extension) {
        return named(name);
    }
    LANGUAGES.iter().find(|language| language.extensions.contains(&extension.as_str())).ok_or_else(|| {
        Failure::usage(format!("cannot tell the language of {}; give --lang with one of {}", path.display(), names()))
    })
}

fn names() -> String {
    LANGUAGES.iter().map(|language| language.name).collect::<Vec<_>>().join(", ")
}
