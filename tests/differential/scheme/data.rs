//! What is particular to each type: its literals, and the procedures that give it.

use super::Type::{self, Any, Boolean, Integer, List, Real, Vector};
use super::{Generator, form};
use crate::code::Code;

/// Values around the sizes at which an integer could leave a register or an immediate.
const EDGE_INTEGERS: &[&str] = &[
    "-1",
    "-7",
    "255",
    "2147483647",
    "4294967296",
    "140737488355327",
    "1125899906842624",
    "1152921504606846975",
    "-1152921504606846976",
    "2305843009213693952",
    "4611686018427387904",
    "9223372036854775807",
    "-9223372036854775808",
];

const REALS: &[&str] = &["0.5", "-0.0", "0.0", "2.0", "1e100", "1e-200", "+nan.0", "+inf.0", "1/3", "-5/2", "3"];

/// For each result, a template whose `_` are filled with expressions of the given types. None can more than add to
/// the size of its largest operand, or a loop would exhaust the memory.
const OPERATIONS: &[(Type, &str, &[Type])] = &[
    (Integer, "(+ _ _)", &[Integer, Integer]),
    (Integer, "(+ _ 1)", &[Integer]),
    (Integer, "(- _ _)", &[Integer, Integer]),
    (Integer, "(- _)", &[Integer]),
    (Integer, "(* _ -3)", &[Integer]),
    (Integer, "(remainder (* _ _) 100000000000000000000039)", &[Integer, Integer]),
    (Integer, "(quotient _ -1)", &[Integer]),
    (Integer, "(quotient _ 4)", &[Integer]),
    (Integer, "(modulo _ 8)", &[Integer]),
    (Integer, "(modulo _ (- -1 (abs _)))", &[Integer, Integer]),
    (Integer, "(max _ _)", &[Integer, Integer]),
    (Integer, "(length _)", &[List]),
    (Integer, "(apply + _)", &[List]),
    (Integer, "(let ((l _)) (if (pair? l) (car l) (setting)))", &[List]),
    (Integer, "(string-length _)", &[Type::String]),
    (Real, "_", &[Integer]),
    (Real, "(+ _ _)", &[Real, Real]),
    (Real, "(- _ _)", &[Real, Real]),
    (Real, "(* (inexact _) _)", &[Real, Real]),
    (Real, "(/ _ 2)", &[Real]),
    (Real, "(floor _)", &[Real]),
    (Real, "(abs _)", &[Real]),
    (Real, "(vector-ref _ (modulo _ 3))", &[Vector, Integer]),
    (Boolean, "(< _ _)", &[Integer, Integer]),
    (Boolean, "(>= _ _)", &[Real, Real]),
    (Boolean, "(= _ _)", &[Real, Integer]),
    (Boolean, "(even? _)", &[Integer]),
    (Boolean, "(null? _)", &[List]),
    (Boolean, "(pair? _)", &[Any]),
    (Boolean, "(not _)", &[Any]),
    (Boolean, "(eqv? _ _)", &[Real, Any]),
    (Boolean, "(equal? _ _)", &[List, Any]),
    (Boolean, "(and _ _)", &[Boolean, Boolean]),
    (Type::String, "(string-append _ \"é\")", &[Type::String]),
    (Type::String, "(number->string _)", &[Real]),
    (List, "(cons _ _)", &[Integer, List]),
    (List, "(list _ _)", &[Integer, Integer]),
    (List, "`(1 ,_ ,@_)", &[Integer, List]),
    (List, "(reverse _)", &[List]),
    (List, "(let ((l _)) (if (null? l) l (cdr l)))", &[List]),
    (List, "(let ((n _)) (map (lambda (x) (+ x n)) _))", &[Integer, List]),
    (Vector, "(vector _ _ _)", &[Real, Real, Real]),
    (Vector, "(make-vector 3 _)", &[Real]),
    (Vector, "(vector-map + _ _)", &[Vector, Vector]),
    (Any, "(cons _ _)", &[Real, Any]),
    (Any, "(or _ _)", &[Any, Any]),
    (Any, "(memv _ _)", &[Integer, List]),
];

impl Generator {
    pub(super) fn operation(&mut self, type_: Type, depth: usize) -> Code {
        match type_ {
            Type::Record(record) => self.apply(format!("make-r{record}"), &self.records[record].clone(), depth),
            Type::Procedure(signature) => self.lambda(signature, depth),
            Any if !self.random.one_in(3) => self.expression(self.type_(), depth + 1),
            _ => {
                let row = self.random.any(OPERATIONS.iter().filter(|(result, ..)| *result == type_));
                let (_, template, operands) = row.expect("each of the other types has operations");
                self.fill(template, operands, depth)
            }
        }
    }

    fn fill(&mut self, template: &str, operands: &[Type], depth: usize) -> Code {
        let mut operands = operands.iter().map(|&type_| self.expression(type_, depth));
        template.split('_').map(|text| code![text, Code::from_iter(operands.next())]).collect()
    }

    pub(super) fn field(&mut self, type_: Type, depth: usize) -> Option<Code> {
        let record = self.random.below(self.records.len());
        let field = self.records[record].iter().position(|&field| field == type_)?;
        Some(self.apply(format!("r{record}-x{field}"), &[Type::Record(record)], depth))
    }

    pub(super) fn mutation(&mut self, depth: usize) -> Code {
        let record = self.random.below(self.records.len());
        let field = self.random.below(self.records[record].len());
        match self.random.below(4) {
            0 => self.fill("(vector-set! _ (modulo _ 3) _)", &[Vector, Integer, Real], depth),
            1 => self.fill("(let ((l _)) (when (pair? l) (set-car! l _)))", &[List, Integer], depth),
            _ => self.apply(
                format!("set-r{record}-x{field}!"),
                &[Type::Record(record), self.records[record][field]],
                depth,
            ),
        }
    }

    /// A value that needs no variable.
    pub(super) fn literal(&self, type_: Type) -> Code {
        let made = |maker: String, types: &[Type]| {
            form([maker.into()].into_iter().chain(types.iter().map(|&type_| self.literal(type_))))
        };
        match type_ {
            Integer if self.random.one_in(4) => self.random.pick(EDGE_INTEGERS).into(),
            Integer => self.random.below(10).into(),
            Real => self.random.pick(REALS).into(),
            Boolean => self.random.pick(&["#t", "#f"]).into(),
            Any if self.random.one_in(3) => self.random.pick(&["'a", "'()", "#\\x"]).into(),
            Any => self.literal(self.random.pick(&[Integer, Real, Boolean, Type::String])),
            List => made("list".into(), &vec![Integer; self.random.below(4)]),
            Vector => made("vector".into(), &[Real; 3]),
            Type::Record(record) => made(format!("make-r{record}"), &self.records[record]),
            Type::String | Type::Procedure(_) => self.simplest(type_).into(),
        }
    }

    pub(super) fn simplest(&self, type_: Type) -> String {
        match type_ {
            Integer => "1".into(),
            Real => "1.5".into(),
            Boolean => "#t".into(),
            Type::String => "\"s\"".into(),
            Any => "#f".into(),
            List => "'()".into(),
            Vector => "(vector 0 0 0)".into(),
            Type::Record(record) => {
                let fields: String =
                    self.records[record].iter().map(|&field| format!(" {}", self.simplest(field))).collect();
                format!("(make-r{record}{fields})")
            }
            Type::Procedure(signature) => format!("f{signature}"),
        }
    }
}
