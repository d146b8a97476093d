//! The syntax tree, with or without the inferred types.

use dragoman_base::Node;

use crate::ast::{
    Ast, Branch, Call, Case, ClassDecl, Definition, ExprId, ExprKind, Feature, Link, Statement, Step, VariableId,
};
use crate::parser::Entry;
use crate::program::Program;

/// A chain that would reach deeper than this is shown as a flat list of steps.
const DEEPEST_CHAIN: usize = 100;

pub fn nodes(program: &Program, part: &Entry, is_typed: bool) -> Vec<Node> {
    let mut printer = Printer { program, ast: &program.ast, is_typed, depth: 0 };
    let mut nodes: Vec<Node> = part.classes.iter().map(|&class| printer.class(&program.ast.classes[class])).collect();
    nodes.extend(part.statements.iter().map(|&statement| printer.statement(statement)));
    nodes
}

struct Printer<'a> {
    program: &'a Program,
    ast: &'a Ast,
    is_typed: bool,
    /// How many levels the enclosing chains take.
    depth: usize,
}

impl Printer<'_> {
    fn class(&mut self, class: &ClassDecl) -> Node {
        let mut children = self.parameters(&class.parameters);
        if let Some(extends) = &class.parent {
            children.push(Node::new("extends", &extends.name.text, extends.name.span, self.arguments(extends)));
        }
        children.extend(class.features.iter().map(|feature| match feature {
            Feature::Attribute(definition) => self.definition("attribute", *definition),
            Feature::Block(block) => self.expr(*block),
            Feature::Method(method) => {
                let mut parts = self.parameters(&method.parameters);
                parts.push(Node::new("result", &method.result.text, method.result.span, Vec::new()));
                parts.push(self.expr(method.body));
                let kind = if method.is_override { "override" } else { "method" };
                Node::function(kind, format!("{}.{}", class.name.text, method.name.text), method.span, parts)
            }
        }));
        Node::function("class", &class.name.text, class.span, children)
    }

    fn parameters(&self, parameters: &[VariableId]) -> Vec<Node> {
        let node = |&id| Node::new("parameter", self.variable(id), self.ast.variables[id].span, Vec::new());
        parameters.iter().map(node).collect()
    }

    fn variable(&self, id: VariableId) -> String {
        let variable = &self.ast.variables[id];
        format!("{}: {}", variable.name.text, variable.type_name.text)
    }

    fn definition(&mut self, kind: &'static str, Definition { variable, value }: Definition) -> Node {
        let span = self.ast.variables[variable].span.to(self.ast.span(value));
        Node::new(kind, self.variable(variable), span, vec![self.expr(value)])
    }

    fn expr(&mut self, expr: ExprId) -> Node {
        let none = String::new;
        let (kind, detail, children) = match &self.ast.exprs[expr].kind {
            ExprKind::Integer(value) => ("integer", value.to_string(), Vec::new()),
            ExprKind::String(value) => ("string", format!("{value:?}"), Vec::new()),
            ExprKind::Boolean(value) => ("boolean", value.to_string(), Vec::new()),
            ExprKind::Unit => ("unit", none(), Vec::new()),
            ExprKind::Null => ("null", none(), Vec::new()),
            ExprKind::This => ("this", none(), Vec::new()),
            ExprKind::Variable(name) => ("variable", name.text.clone(), Vec::new()),
            ExprKind::Assign(name, value) => ("assign", name.text.clone(), vec![self.expr(*value)]),
            ExprKind::Parentheses(inner) => return self.expr(*inner),
            ExprKind::Unary(op, operand) => ("unary", op.symbol().into(), vec![self.expr(*operand)]),
            ExprKind::Block(statements) => ("block", none(), statements.iter().map(|s| self.statement(*s)).collect()),
            ExprKind::If(branches, otherwise) => ("if", none(), self.branches(branches, *otherwise)),
            ExprKind::While(branch) => ("while", none(), self.branch(*branch)),
            ExprKind::New(call) => ("new", call.name.text.clone(), self.arguments(call)),
            ExprKind::SelfCall(call) => ("self-call", self.callee(expr, call), self.arguments(call)),
            ExprKind::SuperCall(call) => ("super-call", self.callee(expr, call), self.arguments(call)),
            ExprKind::Apply(..) => return self.chain(expr),
        };
        self.node(expr, kind, detail, children)
    }

    fn statement(&mut self, statement: Statement) -> Node {
        match statement {
            Statement::Local(definition) => self.definition("local", definition),
            Statement::Expr(expr) => self.expr(expr),
        }
    }

    fn branches(&mut self, branches: &[Branch], otherwise: ExprId) -> Vec<Node> {
        let ast = self.ast;
        let when = |branch: &Branch| {
            Node::new("when", "", ast.span(branch.condition).to(ast.span(branch.body)), self.branch(*branch))
        };
        let mut nodes: Vec<Node> = branches.iter().map(when).collect();
        nodes.push(Node::new("else", "", ast.span(otherwise), vec![self.expr(otherwise)]));
        nodes
    }

    fn branch(&mut self, Branch { condition, body }: Branch) -> Vec<Node> {
        vec![self.expr(condition), self.expr(body)]
    }

    fn chain(&mut self, expr: ExprId) -> Node {
        let (first, links) = self.ast.chain(expr);
        if self.depth + links.len() > DEEPEST_CHAIN && links.len() > 1 {
            let mut steps = vec![self.expr(first)];
            steps.extend(links.iter().map(|&link| self.link(link, Vec::new())));
            return self.node(expr, "chain", String::new(), steps);
        }
        self.depth += links.len();
        let first = self.expr(first);
        let node = links.iter().fold(first, |operand, &link| self.link(link, vec![operand]));
        self.depth -= links.len();
        node
    }

    fn link(&mut self, Link { whole, step, .. }: Link, mut children: Vec<Node>) -> Node {
        let (kind, detail, rest) = match step {
            Step::Binary(op, right) => ("binary", op.symbol().into(), vec![self.expr(*right)]),
            Step::Call(call) => ("call", self.callee(whole, call), self.arguments(call)),
            Step::Match(cases) => ("match", String::new(), cases.iter().map(|case| self.case(case)).collect()),
        };
        children.extend(rest);
        self.node(whole, kind, detail, children)
    }

    fn case(&mut self, case: &Case) -> Node {
        let pattern = case.variable.map_or_else(|| "null".into(), |variable| self.variable(variable));
        Node::new("case", pattern, case.span, vec![self.expr(case.body)])
    }

    /// Once the types are known, a method's name comes with the class that declares it.
    fn callee(&self, expr: ExprId, call: &Call) -> String {
        let target = self.program.facts.targets.get(&expr).filter(|_| self.is_typed);
        target.map_or_else(|| call.name.text.clone(), |&method| self.program.table.qualified_name(method))
    }

    fn arguments(&mut self, call: &Call) -> Vec<Node> {
        call.arguments.iter().map(|&argument| self.expr(argument)).collect()
    }

    fn node(&self, expr: ExprId, kind: &'static str, mut detail: String, children: Vec<Node>) -> Node {
        if self.is_typed {
            let ty = self.program.table.name(self.program.facts.expr_types[expr]);
            detail = format!("{detail} : {ty}").trim_start().into();
        }
        Node::new(kind, detail, self.ast.span(expr), children)
    }
}
