//! Statements. `depth` bounds how far they nest.

use super::{Generator, Place, Type};
use crate::code::Code;

const MOST_NESTED_LOOPS: usize = 2;

impl Generator {
    pub(super) fn statements(&mut self, least: usize, most: usize, depth: usize) -> Code {
        (0..self.random.within(least..=most)).map(|_| self.statement(depth)).collect()
    }

    pub(super) fn statement(&mut self, depth: usize) -> Code {
        let type_ = self.type_();
        let may_loop = self.place.loops < MOST_NESTED_LOOPS;
        let statement = match self.random.below(if depth == 0 { 14 } else { 26 }) {
            0..=2 => {
                let value = self.expression(type_, 3);
                code!["var ", self.scope.declare("v", type_), " = ", value, ";"]
            }
            3..=6 => code![self.assignment(type_, 3).unwrap_or_else(|| self.expression(type_, 2)), ";"],
            7..=9 => code!["print ", self.any_call(2).unwrap_or_else(|| self.expression(type_, 2)), ";"],
            10..=11 => self.reshaping(),
            14..=16 => self.conditional(depth - 1),
            17..=19 if may_loop => self.counted_loop(depth - 1),
            20 if may_loop => self.list_walk(depth - 1),
            21 if may_loop => self.recursion(depth - 1),
            22..=23 => self.local_function(depth - 1),
            24 => self.local_class(depth - 1),
            25 => self.block(self.place, depth - 1),
            _ => code!["print ", self.expression(type_, 3), ";"],
        };
        statement.line()
    }

    fn block(&mut self, place: Place, depth: usize) -> Code {
        self.inside(place, |this| code!["{\n", this.statements(1, 3, depth), "}"])
    }

    fn conditional(&mut self, depth: usize) -> Code {
        let tested = self.random.pick(&[Type::Boolean, Type::Boolean, Type::Mixed]);
        let head = code!["if (", self.expression(tested, 2), ") "];
        match (self.random.below(3), self.place.result) {
            (0, Some(result)) => code![head, "return ", self.expression(result, 2), ";"],
            (1, _) => code![head, self.block(self.place, depth)],
            _ => code![head, self.block(self.place, depth), " else ", self.block(self.place, depth)],
        }
    }

    fn counted_loop(&mut self, depth: usize) -> Code {
        let is_outermost = self.place.result.is_none() && self.place.loops == 0;
        let limit = self.random.below(if is_outermost { 12 } else { 5 });
        self.inside(Place { loops: self.place.loops + 1, ..self.place }, |this| {
            let i = this.scope.fresh("i");
            this.scope.add(&i, Type::Number, false);
            let head = match this.random.below(6) {
                0 => format!("var {i} = {limit}; {i} > 0; {i} = {i} - 1"),
                1 => format!("var {i} = 0.5; {i} <= {limit}; {i} = {i} + 0.75"),
                2 => format!("var {i} = 1; {i} < {limit} * 999; {i} = {i} * 16"),
                3 => format!("var {i} = -1; ({i} = {i} + 1) != {limit};"),
                _ => format!("var {i} = 0; {i} < {limit}; {i} = {i} + 1"),
            };
            code!["for (", head, ") ", this.block(this.place, depth)]
        })
    }

    /// Follows a field that may be nil, for a few steps at most, since it may lead in a circle.
    fn list_walk(&mut self, depth: usize) -> Code {
        let family = self.random.below(self.families.len());
        let link = self.families[family].fields.iter().position(|&field| field == Type::Optional(family));
        let start = self.expression(Type::Optional(family), 2);
        self.inside(Place { loops: self.place.loops + 1, ..self.place }, |this| {
            let (node, steps) = (this.scope.fresh("node"), this.scope.fresh("i"));
            this.scope.add(&node, Type::Instance(family), false);
            // The body gets a copy of its own, because a closure must not see the nil that ends the walk.
            let next = link.map_or("nil".to_owned(), |link| format!("{node}.x{link}"));
            let head = format!("for (var {steps} = 0; {node}_ != nil and {steps} < 4; {steps} = {steps} + 1) {{\n");
            let body = code![format!("var {node} = {node}_;\n"), this.statements(1, 3, depth)];
            code!["{\nvar ", &node, "_ = ", start, ";\n", head, body, format!("{node}_ = {next};\n}}\n}}")]
        })
    }

    fn local_function(&mut self, depth: usize) -> Code {
        let signature = self.random.below(self.signatures.len());
        let function = self.function(signature, depth.min(1));
        let name = self.scope.declare("l", Type::Function(signature));
        // It escapes to where it can be called after its scope has ended.
        let escape = self
            .target(Type::Function(signature), 1)
            .map_or(code![], |target| code!["\n", target, " = ", &name, ";"].or(""));
        code!["fun ", &name, function, escape]
    }

    fn local_class(&mut self, depth: usize) -> Code {
        let (family, name) = (self.random.below(self.families.len()), self.scope.fresh("K"));
        let parent = self.scope.readable(Type::Class(family), &self.random).unwrap_or(format!("C{family}_0"));
        let parent = (!self.random.one_in(4)).then_some(parent);
        let class = self.class(&name, family, parent, depth.min(1));
        self.scope.add(&name, Type::Class(family), false);
        let instance = code![&name, self.arguments(&self.families[family].initializer.clone(), 1)];
        code![class, "\nvar ", self.scope.declare("v", Type::Instance(family)), " = ", instance, ";"]
    }

    /// Uses a field that only some instances have or that hides a method, or runs an initializer again.
    fn reshaping(&mut self) -> Code {
        let family = self.random.below(self.families.len());
        let (object, members) = (self.expression(Type::Instance(family), 1), self.families[family].clone());
        let method = self.random.below(members.methods.len());
        match self.random.below(7) {
            0 => code![object, ".m", method, " = ", self.expression(Type::Function(members.methods[method]), 1), ";"],
            1 => code!["print ", object, ".init", self.arguments(&members.initializer, 1), ";"],
            2 if self.is_careless => code!["print ", object, ".extra;"],
            2 => "if (newest) print newest.x0;".into(),
            3..=4 => code!["{\nvar it = ", object, ";\nif (it.hasExtra) print it.extra;\n}"],
            _ => {
                let value = self.expression(Type::Mixed, 2);
                code!["{\nvar it = ", object, ";\nit.extra = ", value, ";\nit.hasExtra = true;\n}"]
            }
        }
    }
}
