//! Functions and classes.

use super::{Generator, Place, Type};
use crate::code::Code;

impl Generator {
    pub(super) fn global_function(&mut self, signature: usize) -> Code {
        code!["fun f", signature, self.function(signature, 2)].line()
    }

    /// The parameters and the body.
    pub(super) fn function(&mut self, signature: usize, depth: usize) -> Code {
        self.function_with(signature, depth, |_, _| code![])
    }

    /// `prologue` is given the parameters' names.
    fn function_with(
        &mut self,
        signature: usize,
        depth: usize,
        prologue: impl FnOnce(&mut Self, Code) -> Code,
    ) -> Code {
        let signature = self.signatures[signature].clone();
        self.inside(Place { level: signature.level, result: Some(signature.result), loops: 0, ..self.place }, |this| {
            let parameters = this.parameters(&signature.parameters);
            let (prologue, body) = (prologue(this, parameters.clone()), this.statements(0, 3, depth));
            code!["(", parameters, ") {\n", prologue, body, "return ", this.expression(signature.result, 2), ";\n}"]
        })
    }

    fn parameters(&mut self, types: &[Type]) -> Code {
        Code::join(types.iter().map(|&type_| self.scope.declare("p", type_)), ", ")
    }

    /// A function that counts down as it calls itself, once or twice, and a variable with its result.
    pub(super) fn recursion(&mut self, depth: usize) -> Code {
        let (name, counter, type_) = (self.scope.fresh("r"), self.scope.fresh("n"), self.type_());
        let function = self.inside(Place { result: Some(type_), loops: self.place.loops + 1, ..self.place }, |this| {
            this.scope.add(&counter, Type::Number, false);
            let carried = this.scope.declare("p", type_);
            let body = this.statements(0, 2, depth);
            let mut call = || code![&name, "(", &counter, " - 1, ", this.expression(type_, 2), ")"];
            let (first, second) = (call(), call());
            let rest = match this.random.below(3) {
                0 => code!["return ", first],
                1 => code![&carried, " = ", first, ";\nreturn ", second],
                _ => code![&carried, " = ", first, ";\nreturn ", this.expression(type_, 2)],
            };
            code![
                "(",
                &counter,
                ", ",
                &carried,
                ") {\nif (",
                &counter,
                " < 1) return ",
                &carried,
                ";\n",
                body,
                rest,
                ";\n}"
            ]
        });
        let call = code![&name, "(", self.random.below(4), ", ", self.expression(type_, 1), ")"];
        code!["fun ", &name, function, "\nvar ", self.scope.declare("v", type_), " = ", call, ";"]
    }

    pub(super) fn family(&mut self, family: usize) -> Code {
        let count = self.families[family].classes;
        let class = |index| {
            let parent =
                (index > 0 && !self.random.one_in(4)).then(|| format!("C{family}_{}", self.random.below(index)));
            self.class(&format!("C{family}_{index}"), family, parent, 2).line()
        };
        (0..count).map(class).collect()
    }

    /// A class without a parent has every member of its family, and one with a parent overrides some.
    pub(super) fn class(&mut self, name: &str, family: usize, parent: Option<String>, depth: usize) -> Code {
        let inherits = parent.as_ref().map(|_| family);
        let members = self.inside(Place { inherits, ..self.place }, |this| {
            let mut members = Vec::new();
            if inherits.is_none() || this.random.one_in(2) {
                members.push(this.initializer(family).line());
            }
            this.scope.add("this", Type::Instance(family), false);
            for (index, signature) in this.families[family].methods.clone().into_iter().enumerate() {
                if inherits.is_none() || this.random.one_in(2) {
                    members.push(code!["m", index, this.method(index, signature, depth)].line());
                }
            }
            members.into_iter().collect()
        });
        code!["class ", name, parent.map_or(String::new(), |parent| format!(" < {parent}")), " {\n", members, "}"]
    }

    fn method(&mut self, index: usize, signature: usize, depth: usize) -> Code {
        self.function_with(signature, depth, |this, arguments| {
            if this.place.inherits.is_none() || this.random.one_in(2) {
                return code![];
            }
            let result = this.scope.declare("v", this.signatures[signature].result);
            code!["var ", result, " = super.m", index, "(", arguments, ");"].line()
        })
    }

    /// It sets every field, in any order, from its parameters or from literals. It may run before the globals exist.
    fn initializer(&mut self, family: usize) -> Code {
        let members = self.families[family].clone();
        let names: Vec<String> = members.initializer.iter().map(|_| self.scope.fresh("p")).collect();
        let parameters = Code::join(&names, ", ");
        let mut fields: Vec<(usize, Type)> = members.fields.into_iter().enumerate().collect();
        self.random.shuffle(&mut fields);
        let mut body = Vec::new();
        if self.place.inherits.is_some() {
            body.push(code!["super.init(", parameters.clone(), ");"].line());
            fields.truncate(1);
        }
        for (index, type_) in fields {
            let given = names.iter().zip(&members.initializer).filter(|&(_, &given)| given == type_);
            let value = self.random.any(given).map_or_else(|| self.literal(type_), |(name, _)| name.into());
            let store = |value: Code| code!["this.x", index, " = ", value, ";"];
            body.push(match self.random.below(12) {
                0 => code!["if (newest) ", store(value), " else ", store(self.literal(type_))].line(),
                1 => code![store(self.literal(type_)), "\n", store(value)].line(),
                // The instance escapes before it is complete.
                2 => code!["newest = this;\n", store(value)].line(),
                _ => store(value).line(),
            });
        }
        let has_extra = self.random.one_in(4);
        body.extend(has_extra.then(|| code!["this.extra = ", self.literal(Type::Mixed), ";"].line()));
        body.push(code![format!("this.hasExtra = {has_extra};")].line());
        code!["init(", parameters, ") {\n", Code::Sequence(body), "}"]
    }
}
