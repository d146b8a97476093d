//! Stages 3 and 4: the names of the classes, then their parents, attributes and method signatures.

use dragoman_base::limits::MAX_NESTING;
use dragoman_base::{Diagnostic, Span};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::ast::{Ast, ClassDecl, ClassDeclId, MethodDecl, Name, VariableId};
use crate::builtins::FORBIDDEN_NAMES;
use crate::classes::{Body, Class, ClassTable, Method, Parameter, Type};
use crate::program::{Facts, Program};
use crate::report::{Report, error_at};

/// Enters classes in the table, and gives those that have a place in the hierarchy, in the order written.
pub fn declare(program: &mut Program, declarations: &[ClassDeclId], report: &mut Report) -> Vec<Type> {
    let Program { ast, table, facts } = program;
    let mut declarer =
        Declarer { ast, table, facts, report, waiting: FxHashSet::default(), unknown: FxHashSet::default() };
    let classes = declarer.name_classes(declarations);
    declarer.report.end_stage();
    for &class in &classes {
        declarer.with_ancestors(class);
    }
    classes.into_iter().filter(|&class| table.classes[class].parent.is_some()).collect()
}

/// The class that a type name stands for, or [`Type::ERROR`] once that is reported.
pub fn resolve_type(name: &Name, table: &ClassTable, report: &mut Report) -> Type {
    if let Some(&class) = table.by_name.get(&name.text) {
        return class;
    }
    if FORBIDDEN_NAMES.contains(&name.text.as_str()) {
        report.add(forbidden(name));
    } else {
        let message = format!("The type name '{}' could not be found (is an input file missing?)", name.text);
        let error = Diagnostic::error(message).label(name.span, "no class has this name");
        report.add_unknown(error, table.by_name.keys().map(String::as_str));
    }
    Type::ERROR
}

fn forbidden(name: &Name) -> Diagnostic {
    Diagnostic::error(format!("The type name '{}' is not allowed in user code", name.text))
        .label(name.span, "the language keeps this name for itself")
}

struct Declarer<'a, 'r> {
    ast: &'a Ast,
    table: &'a mut ClassTable,
    facts: &'a mut Facts,
    report: &'a mut Report<'r>,
    /// The classes that have a name but have not been visited.
    waiting: FxHashSet<Type>,
    /// The unknown type names that have been reported.
    unknown: FxHashSet<&'a str>,
}

impl<'a> Declarer<'a, '_> {
    fn name_classes(&mut self, declarations: &[ClassDeclId]) -> Vec<Type> {
        let mut seen: FxHashMap<&str, Span> = FxHashMap::default();
        let mut classes = Vec::new();
        for &declaration in declarations {
            let Name { text, span } = &self.ast.classes[declaration].name;
            if let Some(&first) = seen.get(text.as_str()) {
                let message = format!("The program already contains a class '{text}' at {}", self.report.place(first));
                self.report.add(repeated(message, *span, first));
                continue;
            }
            seen.insert(text, *span);
            let class = Class { name: text.clone(), declaration: Some(declaration), ..Class::default() };
            let class = self.table.classes.push(class);
            if self.taken_name(class).is_none() {
                self.table.by_name.insert(text.clone(), class);
            }
            self.waiting.insert(class);
            classes.push(class);
        }
        classes
    }

    /// The error for a class whose name belongs to the language.
    fn taken_name(&self, class: Type) -> Option<Diagnostic> {
        let name = &self.declaration(class).name;
        if FORBIDDEN_NAMES.contains(&name.text.as_str()) {
            return Some(forbidden(name));
        }
        self.table.by_name.get(&name.text).filter(|other| other.is_built_in())?;
        Some(error_at(name.span, format!("The type name '{}' conflicts with the name of built-in type", name.text)))
    }

    /// Climbs to the first ancestor that is already done, and declares the classes on the way back down.
    fn with_ancestors(&mut self, class: Type) {
        let mut path = Vec::new();
        let mut top = class;
        while self.waiting.remove(&top) {
            path.push(top);
            top = self.parent_of(top);
        }
        if let Some(start) = path.iter().position(|&class| class == top) {
            return self.report_cycle(&path[start..]);
        }
        if top != Type::ANY && self.table.classes[top].parent.is_none() {
            return;
        }
        for &class in path.iter().rev() {
            let depth = self.table.classes[top].depth + 1;
            if depth > MAX_NESTING {
                let message = format!("A class can have at most {MAX_NESTING} ancestors");
                return self.report.add(error_at(self.declaration(class).name.span, message));
            }
            self.table.classes[class].parent = Some(top);
            self.table.classes[class].depth = depth;
            self.members(class);
            top = class;
        }
    }

    fn parent_of(&mut self, class: Type) -> Type {
        if let Some(error) = self.taken_name(class) {
            self.report.add(error);
            return Type::ERROR;
        }
        let Some(extends) = &self.declaration(class).parent else { return Type::ANY };
        let parent = self.resolve(&extends.name);
        if parent != Type::ERROR && !parent.is_extensible() {
            let error = error_at(extends.name.span, format!("Extending '{}' is not allowed", extends.name.text));
            self.report.add(error.note("of the built-in classes, only `Any` and `IO` can be extended"));
            return Type::ERROR;
        }
        parent
    }

    fn report_cycle(&mut self, cycle: &[Type]) {
        let names: Vec<&str> = cycle.iter().chain(cycle.first()).map(|&class| self.table.name(class)).collect();
        let mut error =
            Diagnostic::error(format!("A circular superclass dependency detected: '{}'", names.join(" -> ")));
        for (class, extends) in
            cycle.iter().filter_map(|&class| Some((class, self.declaration(class).parent.as_ref()?)))
        {
            error = error.label(extends.name.span, format!("the parent of `{}`", self.table.name(class)));
        }
        self.report.add(error);
    }

    fn members(&mut self, class: Type) {
        let declaration = self.declaration(class);
        for &variable in &declaration.parameters {
            let parameter = self.attribute(class, variable);
            self.table.classes[class].parameters.push(parameter);
        }
        for definition in declaration.attributes() {
            self.attribute(class, definition.variable);
        }
        for method in declaration.methods() {
            self.method(class, method);
        }
    }

    fn attribute(&mut self, class: Type, variable: VariableId) -> Parameter {
        let attribute = self.typed(variable);
        if let Some((owner, first)) = self.table.attribute(class, &attribute.name) {
            let first = self.ast.variables[first].span;
            let message = self.already_contains(class, &format!("an attribute '{}'", attribute.name), owner, first);
            self.report.add(repeated(message, self.ast.variables[variable].span, first));
        } else {
            self.table.classes[class].attributes.insert(attribute.name.clone(), variable);
        }
        attribute
    }

    fn method(&mut self, class: Type, declaration: &'a MethodDecl) {
        if let Some(error) = self.clash(class, declaration) {
            return self.report.add(error);
        }
        let mut seen: FxHashMap<&str, Span> = FxHashMap::default();
        let mut parameters = Vec::new();
        for &variable in &declaration.parameters {
            let Name { text, span } = &self.ast.variables[variable].name;
            if let Some(first) = seen.insert(text, *span) {
                let (method, place) = (&declaration.name.text, self.report.place(first));
                let message = format!("The method '{method}' already contains a formal '{text}' at {place}");
                self.report.add(repeated(message, *span, first));
            }
            parameters.push(self.typed(variable));
        }
        let result = self.resolve(&declaration.result);
        self.table.add_method(Method {
            owner: class,
            name: declaration.name.text.clone(),
            parameters,
            result,
            body: Body::Written { parameters: declaration.parameters.clone(), expr: declaration.body },
            span: declaration.span,
            name_span: declaration.name.span,
            result_span: declaration.result.span,
        });
    }

    /// The error for a method that is repeated, or whose `override` is missing or overrides nothing.
    fn clash(&self, class: Type, declaration: &MethodDecl) -> Option<Diagnostic> {
        let name = &declaration.name.text;
        let head = Span { end: declaration.name.span.end, ..declaration.span };
        let Some(first) = self.table.method(class, name).map(|first| &self.table.methods[first]) else {
            return declaration.is_override.then(|| {
                Diagnostic::error(format!("Cannot override a method '{name}' because it was not previously defined"))
                    .label(head, format!("no ancestor of `{}` has this method", self.table.name(class)))
            });
        };
        let first_head = Span { end: first.name_span.end, ..first.span };
        let message = self.already_contains(class, &format!("a method '{name}'"), first.owner, first_head);
        if first.owner == class {
            return Some(repeated(message, head, first_head).note("methods cannot be overloaded"));
        }
        (!declaration.is_override).then(|| {
            let before = Span { end: head.start, ..head };
            repeated(format!("{message}. Use 'override def' to override it"), head, first_head).fix(
                "add `override`",
                before,
                "override ",
            )
        })
    }

    fn already_contains(&self, class: Type, member: &str, owner: Type, first: Span) -> String {
        let place = if owner.is_built_in() { String::new() } else { format!(" at {}", self.report.place(first)) };
        let (class, owner) = (self.table.name(class), self.table.name(owner));
        format!("The class '{class}' already contains {member} [declared in '{owner}'{place}]")
    }

    fn typed(&mut self, id: VariableId) -> Parameter {
        let variable = &self.ast.variables[id];
        let ty = self.resolve(&variable.type_name);
        self.facts.variable_types[id] = ty;
        Parameter { name: variable.name.text.clone(), ty, type_span: variable.type_name.span }
    }

    fn resolve(&mut self, name: &'a Name) -> Type {
        if self.unknown.contains(name.text.as_str()) {
            return Type::ERROR;
        }
        let ty = resolve_type(name, self.table, self.report);
        if ty == Type::ERROR && !FORBIDDEN_NAMES.contains(&name.text.as_str()) {
            self.unknown.insert(&name.text);
        }
        ty
    }

    fn declaration(&self, class: Type) -> &'a ClassDecl {
        &self.ast.classes[self.table.classes[class].declaration.expect("only written classes are declared here")]
    }
}

pub fn repeated(message: String, again: Span, first: Span) -> Diagnostic {
    let error = Diagnostic::error(message).label(again, "declared again here");
    if first == Span::NONE { error } else { error.label(first, "first declared here") }
}
