//! The class table, as tables.

use dragoman_base::{Row, Section, Span, Table};

use crate::ast::VariableId;
use crate::classes::Type;
use crate::program::Program;

pub fn tables(program: &Program) -> Vec<Section> {
    let classes =
        || program.table.classes.keys().filter(|&class| ![Type::ERROR, Type::NOTHING, Type::NULL].contains(&class));
    let table =
        |title, columns: &[&'static str], rows| Section::Table(Table { title, columns: columns.to_vec(), rows });
    vec![
        table(
            "Classes",
            &["class", "parent", "parameters"],
            classes().map(|class| class_row(program, class)).collect(),
        ),
        table(
            "Attributes",
            &["class", "attribute", "type"],
            classes().flat_map(|class| attribute_rows(program, class)).collect(),
        ),
        table(
            "Methods",
            &["class", "method", "overrides", "signature"],
            classes().flat_map(|class| method_rows(program, class)).collect(),
        ),
    ]
}

fn class_row(Program { ast, table, .. }: &Program, id: Type) -> Row {
    let class = &table.classes[id];
    let parent = class.parent.map_or("", |parent| table.name(parent));
    let parameters = if id.is_instantiable() { table.describe_parameters(&class.parameters) } else { String::new() };
    let span = class.declaration.map_or(Span::NONE, |declaration| ast.classes[declaration].name.span);
    Row { span, cells: vec![class.name.clone(), parent.into(), parameters] }
}

fn attribute_rows(Program { ast, table, facts }: &Program, class: Type) -> Vec<Row> {
    let row = |attribute: VariableId| {
        let name = &ast.variables[attribute].name;
        let cells = [table.name(class), &name.text, table.name(facts.variable_types[attribute])];
        Row { span: name.span, cells: cells.map(String::from).to_vec() }
    };
    table.own_attributes(class).into_iter().map(row).collect()
}

fn method_rows(Program { table, .. }: &Program, class: Type) -> Vec<Row> {
    let row = |id| {
        let method = &table.methods[id];
        let overrides = table.overridden(id).map(|inherited| table.qualified_name(inherited)).unwrap_or_default();
        let cells = vec![table.name(class).into(), method.name.clone(), overrides, table.describe_signature(method)];
        Row { span: method.name_span, cells }
    };
    table.own_methods(class).into_iter().map(row).collect()
}
