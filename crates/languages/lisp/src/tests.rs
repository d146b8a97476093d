//! The prelude is compiled lazily, so only a test sees all of it.

use dragoman_base::{Sources, render_rich};
use dragoman_ir::{FrontEnd, verify};

use crate::expand::Expander;
use crate::prelude::{self, Prelude, Style};
use crate::reader::read_text;
use crate::{Dialect, Lisp};

fn language(dialect: Dialect) -> Lisp {
    Lisp { dialect, read_file: |_| Err(std::io::ErrorKind::NotFound.into()) }
}

#[test]
fn every_definition_of_the_prelude_expands_and_mentions_only_what_exists() {
    let mut expander = Expander::new(&language(Dialect::Scheme));
    for entry in Prelude::index().entries() {
        assert!(read_text(entry.text, Dialect::Scheme, &mut expander.tables.names).is_ok(), "{}", entry.name);
        if !matches!(entry.style, Style::Syntax | Style::Shape) {
            let global = expander.prelude_global(entry.name);
            expander.prelude_value(global);
        }
        assert_eq!(expander.diagnostics, [], "{}", entry.name);
    }
    let unbound = expander.tables.globals.iter().filter(|&(global, _)| expander.is_unbound(global));
    assert_eq!(unbound.map(|(_, info)| expander.tables.names.text(info.name)).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn every_public_variable_lowers_to_well_formed_ir() {
    let prelude = Prelude::index();
    for dialect in [Dialect::Lisp, Dialect::Scheme] {
        let variables = prelude.entries().filter(|entry| entry.style != Style::Syntax);
        let names =
            variables.map(|entry| prelude::as_seen(entry.name, dialect)).filter(|name| prelude::is_public(name));
        let mut sources = Sources::single("all", &format!("(list {})", names.collect::<Vec<_>>().join(" ")));
        let (module, diagnostics) = language(dialect).lower(&mut sources);
        let reports: Vec<String> = diagnostics.iter().map(|problem| render_rich(problem, &sources, false)).collect();
        assert_eq!(reports.concat(), "");
        assert_eq!(verify(&module.unwrap()), Ok(()));
    }
}

#[test]
fn the_libraries_export_exactly_the_public_names() {
    let prelude = Prelude::index();
    let mut public: Vec<&str> = prelude.public_names(Dialect::Scheme).collect();
    public.retain(|name| !["import", "define-library"].contains(name));
    let mut exported: Vec<&str> = prelude::libraries().flat_map(|(_, names)| names).collect();
    for names in [&mut public, &mut exported] {
        names.sort_unstable();
        names.dedup();
    }
    assert_eq!(exported, public);
}
