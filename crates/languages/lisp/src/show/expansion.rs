//! The core language, laid out as Scheme. Two locals of one name are told apart by a number, which shows hygiene at work.

use dragoman_base::{Line, Section, Span, View};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::ast::{Arm, Clause, Expr, ExprKind, Global, Lambda, Local, Statement};
use crate::expand::Expander;
use crate::intrinsics::Intrinsic;
use crate::prelude;
use crate::syntax::Kind;

const WIDTH: usize = 100;
/// Deeper forms are not indented further, or the text would grow with the square of their depth.
const MOST_INDENTED: usize = 60;

struct Form {
    /// An atom, or nothing for a list.
    text: String,
    items: Vec<Form>,
    width: usize,
    span: Span,
}

struct Writer<'a> {
    expander: &'a Expander,
    spellings: FxHashMap<Local, String>,
    /// How many locals have each name. A global that the form mentions counts as the first of its name.
    counts: FxHashMap<&'a str, usize>,
}

pub fn expansion(program: &mut [Expr], expander: &Expander) -> View {
    let section = |expr: &mut Expr| {
        let mut globals = FxHashSet::default();
        collect_globals(expr, &mut globals);
        let mut writer = Writer { expander, spellings: FxHashMap::default(), counts: FxHashMap::default() };
        writer.counts = globals.into_iter().map(|global| (writer.global_name(global), 1)).collect();
        let function = if let ExprKind::Define(global, _) = expr.kind { writer.global_name(global) } else { "" };
        let mut lines = vec![Line { span: expr.span, text: String::new() }];
        writer.expr(expr).lay_out(&mut lines);
        Section::Code { function: function.into(), lines }
    };
    View { sections: program.iter_mut().map(section).collect() }
}

fn collect_globals(expr: &mut Expr, globals: &mut FxHashSet<Global>) {
    if let ExprKind::Global(global) | ExprKind::SetGlobal(global, _) = expr.kind {
        globals.insert(global);
    }
    expr.for_each_child(&mut |child| collect_globals(child, globals));
}

impl<'a> Writer<'a> {
    fn expr(&mut self, expr: &Expr) -> Form {
        let form = match &expr.kind {
            ExprKind::Literal(datum) => {
                let quote = if matches!(datum.kind, Kind::Atom(_)) { "" } else { "'" };
                atom(format!("{quote}{}", self.expander.tables.names.write(datum)))
            }
            ExprKind::Unspecified => atom("#<unspecified>"),
            ExprKind::Local(local) => self.local(*local),
            ExprKind::Global(global) => atom(self.global_name(*global)),
            ExprKind::SetLocal(local, value) => list([atom("set!"), self.local(*local), self.expr(value)]),
            ExprKind::SetGlobal(global, value) => {
                list([atom("set!"), atom(self.global_name(*global)), self.expr(value)])
            }
            ExprKind::Define(global, value) => {
                list([atom("define"), atom(self.global_name(*global)), self.expr(value)])
            }
            ExprKind::Shadowed(local, meanings) if !self.expander.tables.locals[*local].is_used_early => {
                self.expr(&meanings[0])
            }
            ExprKind::Shadowed(local, meanings) => {
                let test = list([atom("%defined?"), self.local(*local)]);
                list([atom("if"), test, self.expr(&meanings[0]), self.expr(&meanings[1])])
            }
            ExprKind::Cond(arms, otherwise) => self.cond(arms, otherwise),
            ExprKind::Block(statements, result) => self.block(statements, result),
            ExprKind::Lambda(lambda) => self.lambda(lambda),
            ExprKind::WithContinuation(lambda) => list([atom("call/cc"), self.lambda(lambda)]),
            ExprKind::Call(operator, operands) => {
                list([&**operator].into_iter().chain(operands).map(|item| self.expr(item)))
            }
            ExprKind::Intrinsic(intrinsic, operands) => list(
                [atom(self.intrinsic_name(*intrinsic))].into_iter().chain(operands.iter().map(|item| self.expr(item))),
            ),
        };
        Form { span: expr.span, ..form }
    }

    fn cond(&mut self, arms: &[Arm], otherwise: &Expr) -> Form {
        if let [Arm { subject: None, test, body: Some(body) }] = arms {
            let alternative = (!matches!(otherwise.kind, ExprKind::Unspecified)).then_some(otherwise);
            return list(
                [atom("if")].into_iter().chain([test, body].into_iter().chain(alternative).map(|item| self.expr(item))),
            );
        }
        let mut items = vec![atom("cond")];
        for Arm { subject, test, body } in arms {
            let subject =
                subject.as_ref().map(|(local, value)| list([atom("define"), self.local(*local), self.expr(value)]));
            items.push(list(subject.into_iter().chain([test].into_iter().chain(body).map(|item| self.expr(item)))));
        }
        items.push(list([atom("else"), self.expr(otherwise)]));
        list(items)
    }

    fn block(&mut self, statements: &[Statement], result: &Expr) -> Form {
        let binds = statements.iter().any(|statement| !matches!(statement, Statement::Evaluate(_)));
        let mut items = if binds { vec![atom("let"), list([])] } else { vec![atom("begin")] };
        for statement in statements {
            match statement {
                Statement::Evaluate(expr) => items.push(self.expr(expr)),
                Statement::Declare(local) => items.push(list([atom("define"), self.local(*local)])),
                Statement::Let(local, value) => {
                    items.push(list([atom("define"), self.local(*local), self.expr(value)]))
                }
                Statement::Procedures(group) => {
                    items.extend(
                        group
                            .iter()
                            .map(|(local, lambda)| list([atom("define"), self.local(*local), self.lambda(lambda)])),
                    );
                }
            }
        }
        items.push(self.expr(result));
        list(items)
    }

    fn lambda(&mut self, lambda: &Lambda) -> Form {
        let form = match &lambda.clauses[..] {
            [clause] => list([atom("lambda")].into_iter().chain(self.clause(clause))),
            clauses => {
                list([atom("case-lambda")].into_iter().chain(clauses.iter().map(|clause| list(self.clause(clause)))))
            }
        };
        Form { span: lambda.span, ..form }
    }

    fn clause(&mut self, clause: &Clause) -> [Form; 2] {
        let mut parameters: Vec<Form> = clause.parameters.iter().map(|&parameter| self.local(parameter)).collect();
        let formals = match (clause.has_rest, parameters.len()) {
            (true, 1) => parameters.remove(0),
            (true, count) => {
                parameters.insert(count - 1, atom("."));
                list(parameters)
            }
            (false, _) => list(parameters),
        };
        [formals, self.expr(&clause.body)]
    }

    fn local(&mut self, local: Local) -> Form {
        let name = self.expander.tables.names.text(self.expander.tables.locals[local].name);
        let spelling = self.spellings.entry(local).or_insert_with(|| {
            let count = self.counts.entry(name).and_modify(|count| *count += 1).or_insert(1);
            if *count == 1 { name.into() } else { format!("{name}.{count}") }
        });
        atom(spelling.as_str())
    }

    fn global_name(&self, global: Global) -> &'a str {
        prelude::as_seen(
            self.expander.tables.names.text(self.expander.tables.globals[global].name),
            self.expander.dialect,
        )
    }

    /// Only the intrinsics that the expander and the prelude's public macros write can be in a program.
    fn intrinsic_name(&self, intrinsic: Intrinsic) -> String {
        let (types, names) = (&self.expander.tables.record_types, &self.expander.tables.names);
        let field = |record_type, index: usize| {
            types[record_type].fields.get(index).map_or("identity", |&field| names.text(field))
        };
        match intrinsic {
            Intrinsic::Not => "not".into(),
            Intrinsic::Same => "eq?".into(),
            Intrinsic::Make(record_type) => format!("%make:{}", names.text(types[record_type].name)),
            Intrinsic::Is(record_type) => format!("%is:{}", names.text(types[record_type].name)),
            Intrinsic::Field(record_type, index) => format!("%field:{}", field(record_type, index)),
            Intrinsic::SetField(record_type, index) => format!("%set-field:{}", field(record_type, index)),
            other => format!("%{other:?}"),
        }
    }
}

fn atom(text: impl Into<String>) -> Form {
    let text = text.into();
    Form { width: text.chars().count(), text, items: Vec::new(), span: Span::NONE }
}

fn list(items: impl IntoIterator<Item = Form>) -> Form {
    let items: Vec<Form> = items.into_iter().collect();
    Form {
        width: 1 + items.iter().map(|item| item.width + 1).sum::<usize>(),
        text: String::new(),
        items,
        span: Span::NONE,
    }
}

impl Form {
    /// Goes on in the last line. A list that does not fit keeps one operand beside its operator, and indents the rest.
    fn lay_out(&self, lines: &mut Vec<Line>) {
        let column = append(lines, &self.text);
        if !self.text.is_empty() {
            return;
        }
        append(lines, "(");
        let keyword = self.items.first().map_or("", |first| &first.text);
        let beside = if matches!(keyword, "" | "begin" | "cond" | "case-lambda") { 1 } else { 2 };
        let indent = if matches!(keyword, "define" | "lambda" | "let" | "begin" | "cond" | "case-lambda") {
            2
        } else {
            keyword.len() + beside
        };
        for (index, item) in self.items.iter().enumerate() {
            if index >= beside && column + self.width > WIDTH {
                let span = if item.span == Span::NONE { self.span } else { item.span };
                lines.push(Line { span, text: " ".repeat((column + indent).min(MOST_INDENTED)) });
            } else if index > 0 {
                append(lines, " ");
            }
            item.lay_out(lines);
        }
        append(lines, ")");
    }
}

/// Gives the column at which the text starts.
fn append(lines: &mut [Line], text: &str) -> usize {
    lines.last_mut().map_or(0, |line| {
        line.text.push_str(text);
        line.text.len() - text.len()
    })
}
