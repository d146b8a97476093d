//! A course's defaults, from the nearest `dragoman.toml`.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;

use crate::failure::Failure;

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Settings {
    /// The language of each extension, as in `asm = "lc2"`.
    pub languages: BTreeMap<String, String>,
    pub lc3: crate::toolchains::assembly::Variant,
}

impl Settings {
    /// The settings in the folder of `program`, or in the nearest folder above it that has some.
    pub fn for_program(program: &Path) -> Result<Self, Failure> {
        let program = std::path::absolute(program).map_err(|error| Failure::reading(program, error))?;
        let Some(path) = program.ancestors().map(|folder| folder.join("dragoman.toml")).find(|path| path.is_file())
        else {
            return Ok(Self::default());
        };
        let sources = crate::program::read_sources(std::slice::from_ref(&path))?;
        toml::from_str(&sources.files()[0].text).map_err(|error| Failure::usage(format!("{}: {error}", path.display())))
    }
}
