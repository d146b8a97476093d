//! From IR to C.

mod calls;
mod function;
mod known;
mod numbers;
mod reads;
mod run;

use std::fmt::Write;

pub use function::emit as function;

use crate::Compilation;
use crate::support::PACKAGE_PRELUDE;

/// How an extension will be loaded.
#[derive(Debug, Clone, Copy)]
pub enum Packaging<'a> {
    /// By `import`, in place of the source file of this name.
    Module { file_name: &'a str },
    /// By `import`, in place of an `__init__.py`.
    Package,
    /// By the launcher of `dragoman run`.
    Launched,
}

/// C source under construction.
#[derive(Default)]
pub struct Text {
    text: String,
    names: usize,
}

/// Adds one statement to a [`Text`].
macro_rules! put {
    ($text:expr, $($format:tt)*) => { $text.statement(format_args!($($format)*)) };
}
pub(crate) use put;

impl Text {
    fn statement(&mut self, statement: std::fmt::Arguments) {
        let _ = writeln!(self.text, "    {statement}");
    }

    fn label(&mut self, label: impl std::fmt::Display) {
        let _ = writeln!(self.text, "{label}:;");
    }

    /// A name that the function does not use yet.
    fn fresh(&mut self, stem: &str) -> String {
        self.names += 1;
        format!("{stem}{}", self.names)
    }
}

pub fn module(compilation: &Compilation, packaging: Packaging) -> String {
    let bodies: Vec<function::Emitted> =
        (0..compilation.functions.len()).map(|index| function(compilation, index)).collect();
    let mut c = format!("#include \"fast.h\"\n\nstatic Unit units[{}];\n", bodies.len());
    for (index, (body, code)) in bodies.iter().zip(&compilation.module.codes).enumerate() {
        let (sites, constants) = (body.site_count.max(1), code.constants.len().max(1));
        let _ = writeln!(c, "static Site sites{index}[{sites}];\nstatic Ref constants{index}[{constants}];");
    }
    bodies.iter().for_each(|body| _ = write!(c, "\n{}", body.text));
    c.push_str("\nstatic Unit units[] = {\n");
    for (index, body) in bodies.iter().enumerate() {
        let entry = if body.has_entry { format!("enter{index}") } else { "NULL".into() };
        let _ = writeln!(
            c,
            "    {{body{index}, {entry}, infos{index}, {}, sites{index}, constants{index}}},",
            body.site_count
        );
    }
    c.push_str("};\n\n");
    c + &definition(compilation, packaging)
}

fn definition(compilation: &Compilation, packaging: Packaging) -> String {
    let module = compilation.module;
    let (file_name, prelude) = match packaging {
        Packaging::Module { file_name } => (Some(file_name), None),
        Packaging::Package => (Some("__init__.py"), Some(PACKAGE_PRELUDE)),
        Packaging::Launched => (None, None),
    };
    let [file_name, prelude] =
        [file_name, prelude].map(|text| text.map_or("NULL".into(), |text| literal(text.bytes())));
    let marshalled = literal(module.marshalled.chars().map(|byte| byte as u8));
    format!(
        "static const char marshalled[] = {marshalled};

static Module module = {{
    .definition = {{PyModuleDef_HEAD_INIT, \"dragoman\"}},
    .file_name = {file_name},
    .prelude = {prelude},
    .marshalled = marshalled,
    .marshalled_size = sizeof marshalled - 1,
    .units = units,
    .runtime = &dg,
}};

PyMODINIT_FUNC {}(void) {{ return dg_define_module(&module); }}
",
        module.init_symbol
    )
}

/// A string literal, in which nothing can be read as an escape, a trigraph or its end.
fn literal(bytes: impl Iterator<Item = u8>) -> String {
    let mut text = String::from("\"");
    for (count, byte) in bytes.enumerate() {
        if count % 64 == 63 {
            text.push_str("\"\n    \"");
        }
        if byte.is_ascii_alphanumeric() || b" _.,:()<>=".contains(&byte) {
            text.push(byte.into());
        } else {
            let _ = write!(text, "\\{byte:03o}");
        }
    }
    text + "\""
}
