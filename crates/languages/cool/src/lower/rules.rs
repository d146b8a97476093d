//! The built-in methods, and the operators that are more than an instruction. Each is a small function that is
//! always inlined.

use dragoman_ir::{self as ir, Binary, Element, Trait, Unary, Value};

use super::Writer;
use super::layout::Routine;
use crate::builtins::Builtin;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Rule {
    Divide,
    /// `+` on strings.
    Join,
    /// `equals` on a value of any class, or on null.
    Equals,
}

impl Rule {
    pub fn signature(self) -> (String, Vec<ir::Type>, ir::Type) {
        use ir::Type::{Any, Bool, I32};
        let (name, operand, result) = match self {
            Rule::Divide => ("divide", I32, I32),
            Rule::Join => ("join", Any, Any),
            Rule::Equals => ("equals", Any, Bool),
        };
        (name.into(), vec![operand; 2], result)
    }
}

impl Writer<'_> {
    pub(super) fn rule(&mut self, rule: Rule) -> Value {
        let (left, right) = (self.b.param(0), self.b.param(1));
        match rule {
            Rule::Divide => self.divide(left, right),
            Rule::Join => {
                let (left, right) = (self.spell_null(left), self.spell_null(right));
                self.join(left, right)
            }
            Rule::Equals => self.equals(left, right),
        }
    }

    pub(super) fn builtin(&mut self, builtin: Builtin) -> Value {
        let (this, arguments) = (self.this(), self.b.function.params()[1..].to_vec());
        match builtin {
            Builtin::Abort => self.b.primitive("cool_abort", &[this]),
            Builtin::Equals => self.same_value(this, arguments[0]),
            Builtin::StringLength => self.string_length(this),
            Builtin::Concat => {
                self.require_non_null(arguments[0], "cool_null_suffix");
                self.join(this, arguments[0])
            }
            Builtin::Substring => self.substring(this, arguments[0], arguments[1]),
            Builtin::ArrayLength => self.b.length(this, ir::Type::I32),
            Builtin::Get => {
                self.require_index(this, arguments[0], "cool_bad_get");
                self.b.load_element(Element::Value, this, arguments[0])
            }
            Builtin::Set => {
                self.require_index(this, arguments[0], "cool_bad_set");
                self.b.store_element(Element::Value, this, arguments[0], arguments[1]);
                self.unit()
            }
            Builtin::OutString => self.b.primitive("cool_out_string", &arguments),
            Builtin::OutInt => self.b.primitive("cool_out_int", &arguments),
            Builtin::OutNewline => self.print("\n"),
            Builtin::InString => self.b.primitive("cool_in_string", &[]),
            Builtin::InInt => self.b.primitive("cool_in_int", &[]),
        }
    }

    pub(super) fn print(&mut self, text: &str) -> Value {
        let text = self.string(text);
        self.b.primitive("cool_out_string", &[text])
    }

    fn require_index(&mut self, array: Value, index: Value, abort: &str) {
        let length = self.b.length(array, ir::Type::I32);
        let (is_inside, failure) = (self.b.binary(Binary::Below, index, length), self.abort(abort, &[index, length]));
        self.b.require(is_inside, failure);
    }

    /// The processor traps on a divisor of 0, and on -1 under the smallest integer. One test sets both aside.
    fn divide(&mut self, dividend: Value, divisor: Value) -> Value {
        let (one, join) = (self.b.i32(1), self.b.join(ir::Type::I32));
        let failure = self.abort("cool_zero_divisor", &[]);
        let special = self.b.aside(|b| {
            let is_minus_one = b.binary(Binary::Below, one, divisor);
            b.require(is_minus_one, failure);
            let negated = b.unary(Unary::Neg, dividend);
            b.jump(join, &[negated]);
        });
        let successor = self.b.binary(Binary::Add, divisor, one);
        let is_ordinary = self.b.binary(Binary::Below, one, successor);
        self.b.require(is_ordinary, special);
        let quotient = self.b.binary(Binary::Div, dividend, divisor);
        self.b.jump(join, &[quotient]);
        self.b.enter_join(join)
    }

    /// Only the classes that override `equals` have it among their methods.
    fn equals(&mut self, left: Value, right: Value) -> Value {
        let method = self.program.table.equals();
        let inherited = |writer: &mut Self| writer.call(Routine::Method(method), &[left, right]);
        if !self.layout.is_virtual(method, self.program, self.b.module) {
            return inherited(self);
        }
        let selector = self.layout.selector(method, self.program, self.b.module);
        let overrides = self.b.has(left, Trait::Responds(selector));
        self.by_truth(overrides, |writer| writer.invoke(method, &[left, right]), inherited)
    }
}
