//! Each variable that the program defines, with the place that the analysis has given it.

use dragoman_base::{Row, Section, Sources, Span, Table, View};

use crate::ast::{Expr, ExprKind, Lambda, Local, Statement};
use crate::closures::Role;
use crate::expand::Expander;
use crate::lower::Lowering;
use crate::syntax::Name;

struct Lister<'a> {
    expander: &'a Expander,
    lowering: &'a Lowering,
    sources: &'a Sources,
    rows: Vec<Row>,
}

pub fn symbols(program: &mut [Expr], expander: &Expander, lowering: &Lowering, sources: &Sources) -> View {
    let mut lister = Lister { expander, lowering, sources, rows: Vec::new() };
    program.iter_mut().for_each(|form| lister.visit(form));
    let mut rows = lister.rows;
    rows.sort_by_key(|row| row.span);
    rows.dedup_by(|one, other| one.cells == other.cells);
    Section::Table(Table { title: "Variables", columns: vec!["place", "name", "kind", "kept as"], rows }).into()
}

impl Lister<'_> {
    fn visit(&mut self, expr: &mut Expr) {
        match &expr.kind {
            ExprKind::Define(global, _) => {
                let info = &self.expander.tables.globals[*global];
                self.add(
                    info.span,
                    info.name,
                    "global",
                    if info.is_assigned || info.is_open { "variable" } else { "constant" },
                );
            }
            ExprKind::Lambda(lambda) | ExprKind::WithContinuation(lambda) => self.parameters(lambda),
            ExprKind::Block(statements, _) => statements.iter().for_each(|statement| self.statement(statement)),
            _ => {}
        }
        expr.for_each_child(&mut |child| self.visit(child));
    }

    fn statement(&mut self, statement: &Statement) {
        match statement {
            Statement::Evaluate(_) => {}
            Statement::Let(local, _) | Statement::Declare(local) => self.local(*local, "local"),
            Statement::Procedures(group) => {
                for (local, lambda) in group {
                    self.local(*local, "procedure");
                    self.parameters(lambda);
                }
            }
        }
    }

    fn parameters(&mut self, lambda: &Lambda) {
        lambda
            .clauses
            .iter()
            .flat_map(|clause| &clause.parameters)
            .for_each(|&parameter| self.local(parameter, "parameter"));
    }

    fn local(&mut self, local: Local, kind: &str) {
        let (info, closures) = (&self.expander.tables.locals[local], &self.lowering.closures);
        let place = match closures.roles[local] {
            Role::Label => "label",
            Role::Exit => "jump",
            Role::Called => "function",
            Role::Value if kind == "procedure" => "closure",
            Role::Value if !info.is_assigned => "value",
            Role::Value if self.lowering.needs_cell(local) => "heap cell",
            Role::Value => "variable",
        };
        self.add(info.span, info.name, kind, place);
    }

    fn add(&mut self, span: Span, name: Name, kind: &str, place: &str) {
        if let Some(file) = self.sources.file(span) {
            let cells = [&file.position(span.start).to_string(), self.expander.tables.names.text(name), kind, place];
            self.rows.push(Row { span, cells: cells.map(String::from).into() });
        }
    }
}
