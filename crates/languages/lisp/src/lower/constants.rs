//! Quoted data, which exist before the program starts.

use dragoman_ir::{Const, Element, Field, Module, Shape, Static, StaticData, Value};
use dragoman_runtime::lisp::NumberStore;
use dragoman_runtime::lisp::read::Atom;
use rustc_hash::FxHashMap;

use super::Body;
use crate::ast::{Expr, ExprKind};
use crate::intrinsics::Intrinsic;
use crate::syntax::{Kind, Name, Syntax};

/// What is known while one literal is converted.
#[derive(Default)]
struct Datum {
    labels: FxHashMap<u32, Const>,
    /// Where `eval` had a value with no written form: the object, the index in it, and the value's number.
    holes: Vec<(Static, usize, u32)>,
}

impl Body<'_> {
    pub(super) fn literal(&mut self, syntax: &Syntax) -> Value {
        if let Some(&Atom::Object(number)) = syntax.as_atom() {
            return self.embedded_object(number);
        }
        let mut datum = Datum::default();
        let constant = self.datum(syntax, &mut datum);
        for (object, index, number) in datum.holes {
            let (value, target) = (self.embedded_object(number), self.ir.constant(Const::Static(object)));
            if self.ir.module[object].shape() == Shape::PAIR {
                self.ir.store(target, [Field::CAR, Field::CDR][index], value);
            } else {
                let index = self.ir.int(index as i64);
                self.ir.store_element(Element::Value, target, index, value);
            }
        }
        self.ir.constant(constant)
    }

    fn embedded_object(&mut self, number: u32) -> Value {
        let number = self.ir.int(number.into());
        self.meet(|body, destination| body.call_prelude("%embedded-object", &[number], destination))
    }

    /// The value of a literal, or of an array of them.
    pub(super) fn constant_expression(&mut self, expr: &Expr) -> Option<Const> {
        match &expr.kind {
            ExprKind::Literal(syntax) => Some(self.datum(syntax, &mut Datum::default())),
            ExprKind::Intrinsic(Intrinsic::Array(shape), elements) => {
                let elements =
                    elements.iter().map(|element| self.constant_expression(element)).collect::<Option<_>>()?;
                Some(self.ir.module.add_static(StaticData::Values(*shape, elements)))
            }
            _ => None,
        }
    }

    fn datum(&mut self, syntax: &Syntax, datum: &mut Datum) -> Const {
        match &syntax.kind {
            Kind::Name(name) => self.symbol(*name),
            Kind::Atom(atom) => self.atom(atom, datum),
            Kind::Bytevector(bytes) => self.ir.module.add_static(StaticData::Bytes(Shape::BYTES, bytes.to_vec())),
            Kind::List(items) if items.is_empty() => Const::EMPTY,
            Kind::List(_) | Kind::Dotted(_) | Kind::Vector(_) => {
                let object = self.reserve();
                self.fill(object, syntax, datum)
            }
            // The label is known before the parts are converted, since they may refer to it.
            Kind::Labelled(label, inner) if inner.depth() > 0 && !matches!(inner.kind, Kind::Labelled(..)) => {
                let object = self.reserve();
                datum.labels.insert(*label, Const::Static(object));
                self.fill(object, inner, datum)
            }
            Kind::Labelled(label, inner) => {
                let constant = self.datum(inner, datum);
                datum.labels.insert(*label, constant);
                constant
            }
        }
    }

    fn reserve(&mut self) -> Static {
        self.ir.module.statics.push(StaticData::Values(Shape::PAIR, Vec::new()))
    }

    /// Makes `first` the vector, or the first pair of the list, that `syntax` is.
    fn fill(&mut self, first: Static, syntax: &Syntax, datum: &mut Datum) -> Const {
        if let Kind::Vector(items) = &syntax.kind {
            let elements = items.iter().enumerate().map(|(index, item)| self.part(first, index, item, datum)).collect();
            self.ir.module[first] = StaticData::Values(Shape::VECTOR, elements);
            return Const::Static(first);
        }
        let (items, tail) = syntax.as_chain();
        let pairs: Vec<Static> = [first].into_iter().chain(items[1..].iter().map(|_| self.reserve())).collect();
        for (index, (item, &pair)) in items.iter().zip(&pairs).enumerate() {
            let car = self.part(pair, 0, item, datum);
            let cdr = pairs
                .get(index + 1)
                .map(|&next| Const::Static(next))
                .or_else(|| Some(self.part(pair, 1, tail?, datum)));
            self.ir.module[pair] = StaticData::Values(Shape::PAIR, vec![car, cdr.unwrap_or(Const::EMPTY)]);
        }
        Const::Static(first)
    }

    fn part(&mut self, object: Static, index: usize, syntax: &Syntax, datum: &mut Datum) -> Const {
        if let Some(&Atom::Object(number)) = syntax.as_atom() {
            datum.holes.push((object, index, number));
        }
        self.datum(syntax, datum)
    }

    fn atom(&mut self, atom: &Atom, datum: &Datum) -> Const {
        match atom {
            Atom::Boolean(truth) => Const::Bool(*truth),
            Atom::Number(number) => Statics(self.ir.module).number(number),
            Atom::Character(character) => Const::Immediate(Shape::CHAR, (*character).into()),
            Atom::String(text) if self.is_standard || self.inlining > 0 => {
                self.program.messages.get(text).copied().unwrap_or_else(|| {
                    let string = self.string(text);
                    *self.program.messages.entry(text.clone()).or_insert(string)
                })
            }
            Atom::String(text) => self.string(text),
            Atom::Symbol(name) => Const::Symbol(self.ir.module.name(name)),
            Atom::Reference(label) => datum.labels.get(label).copied().unwrap_or(Const::UNIT),
            Atom::Object(_) => Const::UNIT,
        }
    }

    pub(super) fn string(&mut self, text: &str) -> Const {
        self.ir.module.add_static(StaticData::Units(Shape::STRING, text.chars().map(u32::from).collect()))
    }

    pub(super) fn symbol(&mut self, name: Name) -> Const {
        Const::Symbol(self.ir.module.name(self.expander.tables.names.text(name)))
    }
}

struct Statics<'a>(&'a mut Module);

impl NumberStore for Statics<'_> {
    type Stored = Const;

    fn small(&mut self, integer: i64) -> Const {
        Const::Int(integer)
    }

    fn double(&mut self, float: f64) -> Const {
        Const::float(float)
    }

    fn big(&mut self, bytes: &[u8]) -> Const {
        self.0.add_static(StaticData::Bytes(Shape::BIG_INT, bytes.into()))
    }

    fn of_two(&mut self, shape: Shape, parts: [Const; 2]) -> Const {
        self.0.add_static(StaticData::Values(shape, parts.into()))
    }
}
