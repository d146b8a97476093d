//! Making objects and arrays.

use dragoman_ir::{self as ir, Binary, Const, Hint, Value};

use super::layout::Routine;
use super::{Writer, default_value, representation};
use crate::ast::{Call, ExprId, Feature};
use crate::classes::Type;

impl Writer<'_> {
    /// `new C(...)`.
    pub(super) fn instantiation(&mut self, expr: ExprId, call: &Call) -> Value {
        let arguments = self.arguments(None, call);
        self.at(self.ast.span(expr));
        match self.program.facts.expr_types[expr] {
            Type::ARRAY => self.new_array(expr, arguments[0]),
            class => self.call(Routine::New(class), &arguments),
        }
    }

    fn new_array(&mut self, site: ExprId, length: Value) -> Value {
        let (length, zero) = (self.coerce(length, ir::Type::I32), self.b.i32(0));
        let (is_valid, failure) =
            (self.b.binary(Binary::Le, zero, length), self.abort("cool_negative_length", &[length]));
        self.b.require(is_valid, failure);
        let (length, null) = (self.b.convert(length, ir::Type::Int), self.b.constant(Const::NIL));
        self.b.new_array(self.layout.array_shape(site), length, null)
    }

    /// The body of [`Routine::New`].
    pub(super) fn allocation(&mut self, class: Type) -> Value {
        self.b.function.hint = Hint::Constructor;
        let types =
            self.program.table.all_attributes(class).into_iter().map(|id| self.program.facts.variable_types[id]);
        let defaults: Vec<Value> = types.map(|ty| self.b.raw(default_value(ty), representation(ty))).collect();
        let object = self.b.new_object(self.layout.shape(class), &defaults);
        if !class.is_built_in() {
            self.call(Routine::Initialize(class), &[&[object], self.b.function.params()].concat());
        }
        object
    }

    /// The body of [`Routine::Initialize`].
    pub(super) fn initialization(&mut self, class: Type) -> Value {
        let class = &self.program.table.classes[class];
        let declaration = &self.ast.classes[class.declaration.expect("a built-in class has no constructor")];
        self.b.set_title(&format!("new {}", class.name));
        self.at(declaration.name.span).this = Some(self.b.param(0));
        for (index, &parameter) in declaration.parameters.iter().enumerate() {
            self.store(parameter, self.b.param(1 + index));
        }
        if let (Some(extends), Some(parent)) =
            (&declaration.parent, class.parent.filter(|parent| !parent.is_built_in()))
        {
            let arguments = self.arguments(self.this, extends);
            self.at(extends.name.span).call(Routine::Initialize(parent), &arguments);
        }
        for feature in &declaration.features {
            match *feature {
                Feature::Attribute(definition) => {
                    let value = self.expr(definition.value);
                    self.at(self.ast.variables[definition.variable].span).store(definition.variable, value);
                }
                Feature::Block(block) => _ = self.expr(block),
                Feature::Method(_) => {}
            }
        }
        self.unit()
    }
}
