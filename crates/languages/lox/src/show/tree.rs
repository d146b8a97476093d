//! The syntax tree as nodes.

use std::iter::once;

use dragoman_base::{Node, Section, Span};

use crate::ast::{
    Class, Expression, ExpressionKind, For, Function, Link, LogicalOperator, Name, Program, Statement, StatementKind,
    UnaryOperator,
};

pub fn tree(program: &Program) -> Section {
    Section::Tree(program.statements.iter().map(statement).chain(program.result.iter().map(expression)).collect())
}

fn statement(this: &Statement) -> Node {
    let node = |kind, children| Node::new(kind, "", this.span, children);
    match &this.kind {
        StatementKind::Expression(value) => node("expression", vec![expression(value)]),
        StatementKind::Print(value) => node("print", vec![expression(value)]),
        StatementKind::Var { variable, initializer } => {
            Node::new("var", &*variable.name.text, this.span, initializer.iter().map(expression).collect())
        }
        StatementKind::Function { function: declared, .. } => function("fun", declared.name.text.to_string(), declared),
        StatementKind::Class(declared) => class(declared, this.span),
        StatementKind::Block(statements) => node("block", statements.iter().map(statement).collect()),
        StatementKind::If { branches, otherwise } => {
            let branches = branches
                .iter()
                .flat_map(|branch| [expression(&branch.condition), part("then", statement(&branch.body))]);
            node("if", branches.chain(otherwise.iter().map(|body| part("else", statement(body)))).collect())
        }
        StatementKind::While(looping) => node("while", vec![expression(&looping.condition), statement(&looping.body)]),
        StatementKind::For(looping) => node("for", for_loop(looping)),
        StatementKind::Return { value, .. } => node("return", value.iter().map(expression).collect()),
        StatementKind::Error => node("error", Vec::new()),
    }
}

fn for_loop(looping: &For) -> Vec<Node> {
    let parts = [
        looping.initializer.as_ref().map(|initializer| part("initializer", statement(initializer))),
        looping.condition.as_ref().map(|condition| part("condition", expression(condition))),
        looping.increment.as_ref().map(|increment| part("increment", expression(increment))),
        Some(statement(&looping.body)),
    ];
    parts.into_iter().flatten().collect()
}

fn function(kind: &'static str, name: String, this: &Function) -> Node {
    let parameters = this.parameters.iter().map(|parameter| leaf("parameter", &parameter.name));
    Node::function(kind, name, this.span, parameters.chain(this.body.iter().map(statement)).collect())
}

fn class(this: &Class, span: Span) -> Node {
    let name = &*this.variable.name.text;
    let superclass = this.superclass.iter().map(|superclass| leaf("superclass", &superclass.value.name));
    let methods = this.methods.iter().map(|method| function("method", format!("{name}.{}", method.name.text), method));
    Node::new("class", name, span, superclass.chain(methods).collect())
}

fn expression(this: &Expression) -> Node {
    let (kind, detail, children): (_, String, _) = match &this.kind {
        ExpressionKind::Nil => ("nil", String::new(), Vec::new()),
        ExpressionKind::Boolean(value) => ("boolean", value.to_string(), Vec::new()),
        ExpressionKind::Number(value) => ("number", value.to_string(), Vec::new()),
        ExpressionKind::String(value) => ("string", format!("{value:?}"), Vec::new()),
        ExpressionKind::Variable(variable) => return leaf("variable", &variable.name),
        ExpressionKind::This(_) => ("this", String::new(), Vec::new()),
        ExpressionKind::Super(access) => ("super", access.method.text.to_string(), Vec::new()),
        ExpressionKind::Group(inner) => ("group", String::new(), vec![expression(inner)]),
        ExpressionKind::Assign { variable, value } => {
            ("assign", variable.name.text.to_string(), vec![expression(value)])
        }
        ExpressionKind::Set { object, field, value } => {
            ("set", field.text.to_string(), vec![expression(object), expression(value)])
        }
        ExpressionKind::Unary { operator, operand, .. } => {
            let sign = if *operator == UnaryOperator::Not { "!" } else { "-" };
            ("unary", sign.into(), vec![expression(operand)])
        }
        ExpressionKind::Binary { first, rest } => {
            let signs: Vec<&str> = rest.iter().map(|operation| operation.operator.sign()).collect();
            let operands = once(&**first).chain(rest.iter().map(|operation| &operation.operand));
            ("binary", signs.join(" "), operands.map(expression).collect())
        }
        ExpressionKind::Logical { operator, operands } => {
            let word = if *operator == LogicalOperator::And { "and" } else { "or" };
            ("logical", word.into(), operands.iter().map(expression).collect())
        }
        ExpressionKind::Chain { first, links } => {
            ("chain", String::new(), once(expression(first)).chain(links.iter().map(link)).collect())
        }
    };
    Node::new(kind, detail, this.span, children)
}

fn link(this: &Link) -> Node {
    match this {
        Link::Get(name) => leaf("get", name),
        Link::Call { arguments, .. } => Node::new("call", "", this.span(), arguments.iter().map(expression).collect()),
    }
}

fn leaf(kind: &'static str, name: &Name) -> Node {
    Node::new(kind, &*name.text, name.span, Vec::new())
}

/// Says what role `child` plays in its parent.
fn part(role: &'static str, child: Node) -> Node {
    Node::new(role, "", child.span, vec![child])
}
