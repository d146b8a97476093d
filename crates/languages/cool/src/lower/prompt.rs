//! Entries at the prompt, and the printing of their values.

use dragoman_ir::{self as ir, Trait, Value};

use super::layout::{Place, Routine, SHOW};
use super::{Lowering, Writer, default_value, representation};
use crate::ast::{Definition, Statement};
use crate::classes::Type;
use crate::program::Program;

impl Lowering {
    /// Adds the program's new classes, and makes the module's entry a function that runs `statements`.
    pub fn add_entry(&mut self, program: &Program, statements: &[Statement]) {
        self.add_classes(program);
        self.module.entry = self.module.declare("entry", &[], ir::Type::Any);
        self.write(program, self.module.entry, |writer| writer.entry(statements));
        self.write_pending(program);
    }
}

impl Writer<'_> {
    fn entry(&mut self, statements: &[Statement]) -> Value {
        self.b.set_title("the entry");
        self.this = Some(self.call(Routine::New(Type::IO), &[]));
        let mut last = None;
        for &statement in statements {
            last = None;
            match statement {
                Statement::Local(definition) => self.define_global(definition),
                Statement::Expr(expr) => last = Some((self.expr(expr), self.type_of(expr))),
            }
        }
        if let Some((value, ty)) = last.filter(|&(_, ty)| ty != Type::UNIT) {
            self.b.primitive("cool_start_line", &[]);
            self.show(value);
            self.print(&format!(" : {}\n", self.program.table.name(ty)));
        }
        self.unit()
    }

    /// If the initializer aborts, the variable keeps the value that an attribute would start with.
    fn define_global(&mut self, Definition { variable, value }: Definition) {
        let (name, ty) = (&self.ast.variables[variable].name.text, self.program.facts.variable_types[variable]);
        let global = self.b.module.add_global(name, representation(ty), default_value(ty));
        self.layout.places.insert(variable, Place::Global(global));
        let value = self.expr(value);
        self.store(variable, value);
    }

    fn show(&mut self, value: Value) -> Value {
        let (value, selector) = (self.b.boxed(value), self.b.module.name(SHOW));
        let is_object = self.b.has(value, Trait::Responds(selector));
        let object = |writer: &mut Self| writer.b.invoke(value, selector, &[], ir::Type::Any);
        self.by_truth(is_object, object, |writer| writer.b.primitive("cool_out_value", &[value]))
    }

    /// The body of [`Routine::Show`], which prints `Point(x = 1, next = <Point>)`.
    pub(super) fn show_attributes(&mut self, class: Type) -> Value {
        self.this = Some(self.b.param(0));
        self.print(&format!("{}(", self.program.table.name(class)));
        for (index, attribute) in self.program.table.all_attributes(class).into_iter().enumerate() {
            self.print(&format!(
                "{}{} = ",
                if index == 0 { "" } else { ", " },
                self.ast.variables[attribute].name.text
            ));
            let value = self.load(attribute);
            let value = self.b.boxed(value);
            self.b.primitive("cool_out_value", &[value]);
        }
        self.print(")")
    }
}
