//! The front end's stages, in the form that `show` prints.

mod tree;

use dragoman_base::{Row, Section, SourceFile, Table};

pub use self::tree::tree;
use crate::resolution::{Access, Binding, Resolution, VariableKind};
use crate::token::Token;

pub fn tokens(file: &SourceFile, tokens: &[Token]) -> Section {
    let row = |token: &Token| {
        let text = file.text[file.range(token.span)].replace('\n', "\\n");
        Row {
            span: token.span,
            cells: vec![file.position(token.span.start).to_string(), format!("{:?}", token.kind), text],
        }
    };
    Section::Table(Table {
        title: "tokens",
        columns: vec!["at", "kind", "text"],
        rows: tokens.iter().map(row).collect(),
    })
}

/// One row for each mention of a variable. `depth` counts the scopes around its declaration, and `hops` those
/// between the mention and the declaration.
pub fn symbols(file: &SourceFile, resolution: &Resolution) -> Section {
    let mut bindings: Vec<&Binding> = resolution.all_bindings().collect();
    bindings.sort_by_key(|binding| binding.span);
    let rows = bindings.into_iter().map(|binding| symbol(file, resolution, binding)).collect();
    let columns = vec!["at", "name", "use", "kind", "declared", "depth", "hops"];
    Section::Table(Table { title: "symbols", columns, rows })
}

fn symbol(file: &SourceFile, resolution: &Resolution, binding: &Binding) -> Row {
    let variable = &resolution.variables[binding.variable];
    let access = match binding.access {
        Access::Declare => "declare",
        Access::Read => "read",
        Access::Assign => "assign",
    };
    let kind = match variable.kind {
        VariableKind::Global if variable.declaration.is_none() => "undefined",
        VariableKind::Native(_) if variable.declaration.is_none() => "native",
        VariableKind::Global | VariableKind::Native(_) => "global",
        _ if variable.owner != binding.function => "captured",
        VariableKind::Parameter => "parameter",
        VariableKind::Local | VariableKind::This | VariableKind::Super(_) => "local",
    };
    let cells = vec![
        file.position(binding.span.start).to_string(),
        variable.name.to_string(),
        access.to_owned(),
        kind.to_owned(),
        variable.declaration.map_or("-".to_owned(), |span| file.position(span.start).to_string()),
        variable.depth.to_string(),
        (binding.depth - variable.depth).to_string(),
    ];
    Row { span: binding.span, cells }
}
