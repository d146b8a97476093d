//! Arithmetic in a fast path.
//!
//! A whole expression is emitted once for ints and once for floats, so that nothing inside it tests or makes a tag.

use std::rc::Rc;

use super::known::{Known, Source};
use super::put;
use super::run::FastPath;
use crate::analysis::Guess;
use crate::bytecode::ConstantKind;

/// An operator, or `abs`, `min` or `max`, with its operands.
pub struct Formula {
    operator: &'static str,
    operands: Vec<Known>,
}

/// Which kinds of number a fast path expects of a value.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Expected {
    Int,
    Float,
    Either,
}

/// A number as a double, with C that says whether it is really an int. `None` says that it is not.
struct Real {
    name: String,
    is_int: Option<String>,
}

pub fn formula(operator: &'static str, operands: Vec<Known>) -> Known {
    Known::Formula(Rc::new(Formula { operator, operands }))
}

impl FastPath<'_, '_> {
    fn expected(&self, value: &Known) -> Expected {
        let of_guess = |guess| match guess {
            Guess::Float => Expected::Float,
            Guess::Unknown if self.compilation.facts.has_floats => Expected::Either,
            _ => Expected::Int,
        };
        match value {
            Known::Word(word) => of_guess(word.guess),
            Known::Object(_, guess) => of_guess(*guess),
            Known::Float(_) | Known::Constant(_, ConstantKind::Float(_)) => Expected::Float,
            Known::Formula(formula) => match formula.operator {
                "/" => Expected::Float,
                "+" | "-" | "*" | "**" | "abs" | "min" | "max" => self.expected_of_all(&formula.operands),
                _ => Expected::Int,
            },
            _ => Expected::Int,
        }
    }

    fn expected_of_all(&self, values: &[Known]) -> Expected {
        let kinds: Vec<Expected> = values.iter().map(|value| self.expected(value)).collect();
        [Expected::Float, Expected::Either].into_iter().find(|kind| kinds.contains(kind)).unwrap_or(Expected::Int)
    }

    pub fn expects_int(&self, value: &Known) -> bool {
        self.expected(value) == Expected::Int
    }

    /// Tries each way in turn. Each gives C for the result, or leaves through the guards that it emits.
    pub fn first_of(&mut self, c_type: &str, count: usize, mut way: impl FnMut(&mut Self, usize) -> String) -> String {
        let (result, done) = (self.declare(c_type), self.c.fresh("join"));
        for index in 0..count {
            let next = (index + 1 < count).then(|| self.c.fresh("otherwise"));
            let outer = next.clone().map(|next| std::mem::replace(&mut self.exit, next));
            let value = way(self, index);
            put!(self.c, "{result} = {value};");
            if let (Some(next), Some(outer)) = (next, outer) {
                self.exit = outer;
                put!(self.c, "goto {done};");
                self.c.label(next);
            }
        }
        self.c.label(done);
        result
    }

    pub fn evaluate(&mut self, formula: &Rc<Formula>) -> Known {
        let value = Known::Formula(formula.clone());
        match self.expected(&value) {
            Expected::Int => Known::Int(self.as_int(&value)),
            Expected::Float => Known::Float(self.as_float(&value)),
            Expected::Either => {
                let word = self.first_of("Ref ", 2, |path, way| {
                    let number =
                        if way == 0 { Known::Int(path.as_int(&value)) } else { Known::Float(path.as_float(&value)) };
                    path.as_word(&number)
                });
                Known::word(word, Source::Arithmetic)
            }
        }
    }

    pub fn compare(&mut self, operator: &str, code: u32, operands: &[Known; 2]) -> Known {
        let is_equality = operator == "==" || operator == "!=";
        let is_other = |value: &Known| match value {
            Known::Word(word) => word.guess == Guess::Other,
            Known::Object(_, guess) => *guess == Guess::Other,
            Known::Constant(_, kind) => !matches!(kind, ConstantKind::Int(_) | ConstantKind::Float(_)),
            _ => false,
        };
        let mut ways = match self.expected_of_all(operands) {
            _ if operands.iter().any(is_other) => vec![],
            Expected::Either if !is_equality => vec![Expected::Int, Expected::Float],
            Expected::Float => vec![Expected::Float],
            _ => vec![Expected::Int],
        };
        // The last way takes any built-in values, but needs them as Refs.
        if ways.is_empty() || is_equality || !operands.iter().any(Known::is_computed) {
            ways.push(Expected::Either);
        }
        Known::Bool(self.first_of("bool ", ways.len(), |path, way| {
            let [left, right] = operands.each_ref().map(|operand| match ways[way] {
                Expected::Int => path.as_int(operand),
                Expected::Float => path.as_real(operand).name,
                Expected::Either => path.as_word(operand),
            });
            match ways[way] {
                Expected::Either => path.answer(format!("dg.find_order({left}, {right}, {code})")),
                _ => format!("{left} {operator} {right}"),
            }
        }))
    }

    pub fn as_int(&mut self, value: &Known) -> String {
        let conversion = match value {
            Known::Int(name) => return name.clone(),
            Known::Constant(_, ConstantKind::Int(value)) => return format!("({value}ll)"),
            Known::Formula(formula) => return self.int_formula(formula),
            Known::Object(name, _) => format!("dg_int_in({name}"),
            other => format!("dg_int_of({}", self.as_word(other)),
        };
        let name = self.declare("int64_t ");
        self.guard(format!("{conversion}, &{name})"));
        name
    }

    fn int_formula(&mut self, formula: &Formula) -> String {
        let operands: Vec<String> = formula.operands.iter().map(|operand| self.as_int(operand)).collect();
        let result = self.declare("int64_t ");
        let checked = |function: &str, a: &str, b: &str| format!("{function}({a}, {b}, &{result})");
        let condition = match (formula.operator, &operands[..]) {
            ("+", [a, b]) => checked("!__builtin_add_overflow", a, b),
            ("-", [a, b]) => checked("!__builtin_sub_overflow", a, b),
            ("*", [a, b]) => checked("!__builtin_mul_overflow", a, b),
            ("//", [a, b]) => checked("dg_int_floor_divide", a, b),
            ("%", [a, b]) => checked("dg_int_remainder", a, b),
            ("<<", [a, b]) => checked("dg_int_shift_left", a, b),
            (">>", [a, b]) => checked("dg_int_shift_right", a, b),
            ("**", [a, b]) => checked("dg_int_power", a, b),
            ("-", [a]) => checked("!__builtin_sub_overflow", "0", a),
            ("abs", [a]) => format!("({result} = {a} < 0 ? -{a} : {a}) >= 0"),
            ("~", [a]) => format!("({result} = ~{a}, 1)"),
            (operator @ ("&" | "|" | "^"), [a, b]) => format!("({result} = {a} {operator} {b}, 1)"),
            ("min" | "max", _) => return self.extreme(formula.operator, result, &operands),
            _ => format!("({result} = 0)"),
        };
        self.guard(condition);
        result
    }

    /// The first of the least or greatest operands, as Python chooses it.
    fn extreme(&mut self, function: &str, result: String, operands: &[String]) -> String {
        put!(self.c, "{result} = {};", operands[0]);
        for operand in &operands[1..] {
            put!(self.c, "if ({operand} {} {result}) {result} = {operand};", if function == "min" { "<" } else { ">" });
        }
        result
    }

    pub fn as_float(&mut self, value: &Known) -> String {
        let conversion = match value {
            Known::Object(name, _) => format!("dg_float_in({name}"),
            Known::Word(word) => format!("dg_float_of({}", word.name),
            other => {
                let real = self.as_real(other);
                real.is_int.into_iter().for_each(|is_int| self.guard(format!("!{is_int}")));
                return real.name;
            }
        };
        let name = self.declare("double ");
        self.guard(format!("{conversion}, &{name})"));
        name
    }

    /// An int or a float, as a double.
    pub fn as_double(&mut self, value: &Known) -> String {
        self.as_real(value).name
    }

    fn as_real(&mut self, value: &Known) -> Real {
        let float = |name| Real { name, is_int: None };
        let conversion = match value {
            Known::Float(name) => return float(name.clone()),
            Known::Constant(_, ConstantKind::Float(bits)) => return float(format!("dg_from_bits({bits:#x}ull)")),
            Known::Formula(formula) if !self.expects_int(value) => return float(self.float_formula(formula)),
            Known::Object(name, _) => format!("dg_real_in({name}"),
            Known::Word(word) => format!("dg_real_of({}", word.name),
            _ => {
                let whole = self.as_int(value);
                self.guard(format!("dg_is_exact({whole})"));
                return Real { name: format!("(double){whole}"), is_int: Some("1".into()) };
            }
        };
        let (name, is_int) = (self.declare("double "), self.bind("int ", 0));
        self.guard(format!("{conversion}, &{name}, &{is_int})"));
        Real { name, is_int: Some(is_int) }
    }

    fn float_formula(&mut self, formula: &Formula) -> String {
        let (operator @ ("+" | "-" | "*" | "/" | "**"), [left, right]) = (formula.operator, &formula.operands[..])
        else {
            let operands: Vec<String> = formula.operands.iter().map(|operand| self.as_float(operand)).collect();
            let result = self.declare("double ");
            match formula.operator {
                "-" => put!(self.c, "{result} = -{};", operands[0]),
                "abs" => put!(self.c, "{result} = __builtin_fabs({});", operands[0]),
                function => return self.extreme(function, result, &operands),
            }
            return result;
        };
        let (a, b) = (self.as_real(left), self.as_real(right));
        // Two ints give an int, which the other version of the formula computes.
        if let (Some(a), Some(b), false) = (&a.is_int, &b.is_int, operator == "/") {
            self.guard(format!("!({a} & {b})"));
        }
        let (a, b) = (a.name, b.name);
        if operator == "**" {
            let result = self.declare("double ");
            self.guard(format!("dg_float_power({a}, {b}, &{result})"));
            return result;
        }
        if operator == "/" {
            self.guard(format!("{b} != 0"));
        }
        self.bind("double ", format!("{a} {operator} {b}"))
    }
}

impl Formula {
    pub fn has_int_operand(&self) -> bool {
        self.operands.iter().any(|operand| matches!(operand, Known::Int(_) | Known::Constant(_, ConstantKind::Int(_))))
    }
}
