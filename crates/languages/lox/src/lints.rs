//! Warnings about a program that is valid but probably wrong.

use dragoman_base::{Diagnostic, Span, spelling};

use crate::Unit;
use crate::ast::{Expression, ExpressionKind, Program, Statement, StatementKind};
use crate::natives::NATIVES;
use crate::resolution::{Access, Binding, Resolution, Variable, VariableKind};

/// A suggestion looks at every variable, so only this many undefined names get one.
const MOST_SUGGESTIONS: usize = 50;

/// Names from other languages, and what Lox has in their place.
const FOREIGN_NAMES: &[(&[&str], &str)] = &[(&["null", "NULL", "None", "undefined"], "nil"), (&["self"], "this")];

pub fn warnings(unit: Unit, program: &Program, resolution: &Resolution) -> Vec<Diagnostic> {
    let mut warnings: Vec<Diagnostic> = resolution.variables.values().filter_map(unused).collect();
    undefined_names(unit, resolution, &mut warnings);
    // An entry does not know the properties of the others.
    if let Unit::File = unit {
        warnings.extend(undefined_properties(resolution));
    }
    flow(&program.statements, &mut warnings);
    warnings.sort_by_key(Diagnostic::span);
    warnings
}

/// Parameters are exempt, because a method or a callback cannot choose how many it has.
fn unused(variable: &Variable) -> Option<Diagnostic> {
    if variable.kind != VariableKind::Local || variable.is_read || variable.name.starts_with('_') {
        return None;
    }
    let (name, span) = (&variable.name, variable.declaration?);
    let label = if variable.is_reassigned { "it is assigned to, but never read" } else { "it is never used" };
    let warning = Diagnostic::warning(format!("Unused local variable '{name}'.")).label(span, label);
    Some(if variable.is_reassigned {
        warning
    } else {
        warning.fix("if that is meant, start its name with `_`", span, format!("_{name}"))
    })
}

/// Warns at the first mention of each global that nothing declares.
fn undefined_names(unit: Unit, resolution: &Resolution, warnings: &mut Vec<Diagnostic>) {
    let earlier = if let Unit::Entry { globals } = unit { globals } else { &[] };
    let mut mentions: Vec<&Binding> = resolution.all_bindings().collect();
    mentions.retain(|binding| {
        let variable = &resolution.variables[binding.variable];
        !is_defined(variable) && !earlier.contains(&&*variable.name)
    });
    mentions.sort_by_key(|binding| (binding.variable, binding.span));
    mentions.dedup_by_key(|binding| binding.variable);
    for (index, binding) in mentions.into_iter().enumerate() {
        let name = &*resolution.variables[binding.variable].name;
        let warning = Diagnostic::warning(format!("'{name}' is not defined anywhere."))
            .label(binding.span, "the program fails if it gets here");
        let similar = if index < MOST_SUGGESTIONS { similar_name(name, binding, resolution, earlier) } else { None };
        warnings.push(match (similar, unit) {
            (Some(similar), _) => warning.did_you_mean(binding.span, similar),
            // A later entry may define it.
            (None, Unit::Entry { .. }) => continue,
            _ if matches!(name, "break" | "continue") => warning.note(format!("Lox has no `{name}` statement")),
            _ if binding.access == Access::Assign => warning.help("a variable is declared with `var` before it is set"),
            _ => warning,
        });
    }
}

fn undefined_properties(resolution: &Resolution) -> impl Iterator<Item = Diagnostic> {
    let defined = &resolution.field_names | &resolution.method_names;
    let mut undefined: Vec<_> =
        resolution.read_properties.iter().filter(|(name, _)| !defined.contains(*name)).collect();
    undefined.sort_by_key(|&(_, span)| span);
    undefined.into_iter().enumerate().map(move |(index, (name, &span))| {
        let warning = Diagnostic::warning(format!("Property '{name}' is not defined anywhere."))
            .label(span, "no class has such a method, and nothing sets such a field");
        match (index < MOST_SUGGESTIONS).then(|| spelling::closest(name, defined.iter().map(|name| &**name))) {
            Some(Some(similar)) => warning.did_you_mean(span, similar),
            _ => warning,
        }
    })
}

fn is_defined(variable: &Variable) -> bool {
    variable.declaration.is_some() || variable.kind != VariableKind::Global
}

fn similar_name<'a>(name: &str, at: &Binding, resolution: &'a Resolution, earlier: &[&'a str]) -> Option<&'a str> {
    if let Some((_, word)) = FOREIGN_NAMES.iter().find(|(names, _)| names.contains(&name)) {
        return Some(word);
    }
    let is_visible = |variable: &Variable| variable.scope.is_none_or(|scope| scope.contains(at.span));
    let visible = resolution.variables.values().filter(|variable| is_defined(variable) && is_visible(variable));
    let built_in = NATIVES.iter().map(|native| native.name).chain(["nil", "true", "false", "print"]);
    spelling::closest(name, visible.map(|variable| &*variable.name).chain(built_in).chain(earlier.iter().copied()))
}

/// Why control never gets past a statement.
#[derive(Clone, Copy)]
struct DeadEnd {
    span: Span,
    reason: &'static str,
}

/// Warns about what follows a dead end in `statements`, and gives that dead end.
fn flow(statements: &[Statement], warnings: &mut Vec<Diagnostic>) -> Option<DeadEnd> {
    let mut rest = statements.iter();
    let dead_end = rest.find_map(|statement| dead_end(statement, warnings))?;
    if let Some(first) = rest.next() {
        let warning = Diagnostic::warning("Unreachable code.").label(first.span, "this never runs");
        warnings.push(warning.label(dead_end.span, dead_end.reason));
    }
    Some(dead_end)
}

fn dead_end(statement: &Statement, warnings: &mut Vec<Diagnostic>) -> Option<DeadEnd> {
    let start = Span { start: statement.span.start, end: statement.span.start + 1 };
    let endless = DeadEnd { span: start, reason: "only a `return` can leave this loop" };
    match &statement.kind {
        StatementKind::Return { keyword, .. } => Some(DeadEnd { span: *keyword, reason: "the function returns here" }),
        StatementKind::Block(statements) => flow(statements, warnings),
        StatementKind::If { branches, otherwise } => {
            let bodies = branches.iter().map(|branch| &branch.body).chain(otherwise.as_deref());
            let dead_ends = bodies.filter_map(|body| dead_end(body, warnings)).count();
            (dead_ends > branches.len()).then_some(DeadEnd { span: start, reason: "no branch of this `if` goes on" })
        }
        StatementKind::While(looping) => {
            dead_end(&looping.body, warnings);
            is_true(&looping.condition).then_some(endless)
        }
        StatementKind::For(looping) => {
            dead_end(&looping.body, warnings);
            looping.condition.as_ref().is_none_or(is_true).then_some(endless)
        }
        StatementKind::Function { function, .. } => {
            flow(&function.body, warnings);
            None
        }
        StatementKind::Class(class) => {
            for method in &class.methods {
                flow(&method.body, warnings);
            }
            None
        }
        StatementKind::Expression(_) | StatementKind::Print(_) | StatementKind::Var { .. } | StatementKind::Error => {
            None
        }
    }
}

fn is_true(condition: &Expression) -> bool {
    matches!(condition.kind, ExpressionKind::Boolean(true))
}
