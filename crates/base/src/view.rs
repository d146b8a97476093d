//! The one form in which every stage of every language is shown. Each piece keeps the span that it came from.

use std::fmt::Write;

use serde_json::{Value as Json, json};

use crate::render::span_json;
use crate::{Sources, Span};

#[derive(Debug, Default, Clone)]
pub struct View {
    pub sections: Vec<Section>,
}

#[derive(Debug, Clone)]
pub enum Section {
    Tree(Vec<Node>),
    Table(Table),
    /// The code of one function, which `--function` can select.
    Code {
        function: String,
        lines: Vec<Line>,
    },
}

#[derive(Debug, Clone)]
pub struct Node {
    pub kind: &'static str,
    /// A name, an operator or a value; may be empty.
    pub detail: String,
    pub span: Span,
    /// Whether this node defines a function, named by `detail`, which `--function` can select.
    pub is_function: bool,
    pub children: Vec<Node>,
}

#[derive(Debug, Clone)]
pub struct Table {
    pub title: &'static str,
    pub columns: Vec<&'static str>,
    pub rows: Vec<Row>,
}

#[derive(Debug, Clone)]
pub struct Row {
    pub span: Span,
    pub cells: Vec<String>,
}

#[derive(Debug, Clone)]
pub struct Line {
    pub span: Span,
    pub text: String,
}

impl Node {
    pub fn new(kind: &'static str, detail: impl Into<String>, span: Span, children: Vec<Node>) -> Self {
        Self { kind, detail: detail.into(), span, is_function: false, children }
    }

    pub fn function(kind: &'static str, name: impl Into<String>, span: Span, children: Vec<Node>) -> Self {
        Self { is_function: true, ..Self::new(kind, name, span, children) }
    }
}

impl From<Section> for View {
    fn from(section: Section) -> Self {
        Self { sections: vec![section] }
    }
}

impl View {
    /// Keeps the functions called `name`, and the table rows that lie within `extents`.
    pub fn narrow(&mut self, name: &str, extents: &[Span]) {
        self.sections.retain_mut(|section| match section {
            Section::Tree(nodes) => {
                *nodes = functions_called(name, std::mem::take(nodes));
                !nodes.is_empty()
            }
            Section::Table(table) => {
                table.rows.retain(|row| extents.iter().any(|extent| extent.contains(row.span)));
                !table.rows.is_empty()
            }
            Section::Code { function, .. } => is_called(function, name),
        });
    }

    /// The spans of the functions called `name` in this view's trees.
    pub fn extents_of(self, name: &str) -> Vec<Span> {
        let trees = self.sections.into_iter().flat_map(|section| match section {
            Section::Tree(nodes) => functions_called(name, nodes),
            _ => Vec::new(),
        });
        trees.map(|node| node.span).collect()
    }

    pub fn to_text(&self) -> String {
        let sections = self.sections.iter().map(|section| {
            let mut text = String::new();
            match section {
                Section::Tree(nodes) => nodes.iter().for_each(|node| write_node(node, 0, &mut text)),
                Section::Table(table) => write_table(table, self.sections.len() > 1, &mut text),
                Section::Code { lines, .. } => text.extend(lines.iter().flat_map(|line| [&line.text, "\n"])),
            }
            text
        });
        sections.collect::<Vec<_>>().join("\n")
    }

    pub fn to_json(&self, sources: &Sources) -> Json {
        let sections = self.sections.iter().map(|section| match section {
            Section::Tree(nodes) => json!({"kind": "tree", "nodes": nodes_json(nodes, sources)}),
            Section::Table(Table { title, columns, rows }) => {
                let rows = rows.iter().map(|row| json!({"cells": row.cells, "span": span_json(row.span, sources)}));
                json!({"kind": "table", "title": title, "columns": columns, "rows": rows.collect::<Json>()})
            }
            Section::Code { function, lines } => {
                let lines = lines.iter().map(|line| json!({"text": line.text, "span": span_json(line.span, sources)}));
                json!({"kind": "code", "function": function, "lines": lines.collect::<Json>()})
            }
        });
        json!({"sections": sections.collect::<Json>()})
    }
}

/// `area` selects `Circle.area`, and the optimizer's copies of it such as `Circle.area#2`.
fn is_called(function: &str, name: &str) -> bool {
    let original = function.rsplit_once('#').map_or(function, |(original, _)| original);
    function == name || original.strip_suffix(name).is_some_and(|owner| owner.is_empty() || owner.ends_with('.'))
}

fn functions_called(name: &str, nodes: Vec<Node>) -> Vec<Node> {
    let search = |node: Node| {
        if node.is_function && is_called(&node.detail, name) {
            vec![node]
        } else {
            functions_called(name, node.children)
        }
    };
    nodes.into_iter().flat_map(search).collect()
}

fn write_node(node: &Node, depth: usize, text: &mut String) {
    let line = format!("{:indent$}{} {}", "", node.kind, node.detail, indent = 2 * depth);
    let _ = writeln!(text, "{}", line.trim_end());
    node.children.iter().for_each(|child| write_node(child, depth + 1, text));
}

fn write_table(table: &Table, titled: bool, text: &mut String) {
    /// One long cell must not widen every row.
    const WIDEST: usize = 40;
    if titled {
        let _ = writeln!(text, "{}", table.title);
    }
    let header: Vec<String> = table.columns.iter().map(|column| column.to_uppercase()).collect();
    let rows = || std::iter::once(&header).chain(table.rows.iter().map(|row| &row.cells));
    let mut widths = vec![0; header.len()];
    for (column, cell) in rows().flat_map(|cells| cells.iter().enumerate()) {
        widths[column] = widths[column].max(cell.chars().count().min(WIDEST));
    }
    for cells in rows() {
        let padded: Vec<String> = cells.iter().zip(&widths).map(|(cell, &width)| format!("{cell:width$}")).collect();
        let _ = writeln!(text, "{}", padded.join("  ").trim_end());
    }
}

fn nodes_json(nodes: &[Node], sources: &Sources) -> Json {
    let node_json = |node: &Node| {
        let mut object = json!({"kind": node.kind, "detail": node.detail, "span": span_json(node.span, sources)});
        // `json!` would copy the subtree at every level.
        object["children"] = nodes_json(&node.children, sources);
        object
    };
    nodes.iter().map(node_json).collect()
}
