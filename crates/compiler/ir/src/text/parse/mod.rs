//! Reading what `print` writes. Any name may be used before the line that declares it.

mod function;
mod line;

use std::collections::hash_map::Entry;

use dragoman_base::{Diagnostic, SourceFile};
use dragoman_runtime::shape::BUILT_IN;
use rustc_hash::FxHashMap;

use self::line::{Line, Parsed, error};
use super::{ELEMENTS, TYPES};
use crate::{Const, Element, Field, Form, Func, Global, Module, Name, Set, Shape, ShapeData, Static, StaticData, Type};

/// The module, or the first fault in its text. Whether it is well formed is for [`crate::verify`] to say.
///
/// Values and blocks keep their numbers. The entry is the first function, unless a line names another.
/// The text has no sites, and none of the tables of entries that the last pass makes.
pub fn parse(file: &SourceFile) -> Result<Module, Box<Diagnostic>> {
    let mut parser = Parser::new();
    let (mut declarations, mut functions) = (Vec::new(), Vec::new());
    let mut lines = line::lines(file);
    while let Some(line) = lines.next() {
        parser.declare(&mut line.clone())?;
        if line.peek().text == "function" {
            functions.push(function::split_off(line, &mut lines)?);
        } else {
            declarations.push(line);
        }
    }
    if functions.is_empty() {
        return error(file.span().after(), "a module needs a function");
    }
    for mut line in declarations {
        parser.define(&mut line)?;
        line.finish()?;
    }
    functions.into_iter().try_for_each(|text| parser.function(text))?;
    Ok(parser.module)
}

struct Parser {
    module: Module,
    functions: Names<Func>,
    shapes: Names<Shape>,
    fields: Names<Field>,
    globals: Names<Global>,
    statics: Names<Static>,
    /// How many more numbers of values and blocks may be skipped. Each takes memory, as if it were used.
    spare_numbers: usize,
}

struct Names<T> {
    kind: &'static str,
    known: FxHashMap<String, T>,
}

impl<T: Copy> Names<T> {
    fn new(kind: &'static str, built_in: impl IntoIterator<Item = (&'static str, T)>) -> Self {
        Self { kind, known: built_in.into_iter().map(|(name, item)| (name.to_owned(), item)).collect() }
    }

    fn declare(&mut self, line: &mut Line, make: impl FnOnce(&str) -> T) -> Parsed<()> {
        let span = line.peek().span;
        match self.known.entry(line.name()?) {
            Entry::Occupied(entry) => error(span, format!("there is already a {} `{}`", self.kind, entry.key())),
            Entry::Vacant(entry) => {
                let item = make(entry.key());
                entry.insert(item);
                Ok(())
            }
        }
    }

    fn read(&self, line: &mut Line) -> Parsed<T> {
        let (span, name) = (line.peek().span, line.name()?);
        self.known
            .get(&name)
            .map_or_else(|| error(span, format!("there is no {} `{name}`", self.kind)), |&item| Ok(item))
    }
}

impl Parser {
    fn new() -> Self {
        Self {
            module: Module::new(""),
            functions: Names::new("function", []),
            shapes: Names::new("shape", BUILT_IN.iter().map(|&(name, _)| name).zip((0..).map(Shape))),
            fields: Names::new("field", [("car", Field::CAR), ("cdr", Field::CDR)]),
            globals: Names::new("global", []),
            statics: Names::new("static", []),
            spare_numbers: 1 << 22,
        }
    }

    /// Gives a line's name its place in the module.
    fn declare(&mut self, line: &mut Line) -> Parsed<()> {
        let module = &mut self.module;
        let keyword = line.advance();
        match keyword.text {
            "open" | "entry" | "bad_call" | "bad_invoke" => Ok(()),
            "field" => self.fields.declare(line, |name| module.add_field(name, Type::Any, false)),
            "shape" => self.shapes.declare(line, |name| module.add_shape(ShapeData::new(name, Form::Record))),
            "static" => {
                self.statics.declare(line, |_| module.statics.push(StaticData::Bytes(Shape::BYTES, Vec::new())))
            }
            "global" => self.globals.declare(line, |name| module.add_global(name, Type::Any, Const::Undefined)),
            "function" => {
                line.expect("@")?;
                let first = self.functions.known.is_empty().then_some(module.entry);
                self.functions.declare(line, |name| {
                    let func = first.unwrap_or_else(|| module.declare(name, &[], Type::Any));
                    module[func].name = name.to_owned();
                    func
                })
            }
            _ => error(keyword.span, "expected a declaration"),
        }
    }

    fn define(&mut self, line: &mut Line) -> Parsed<()> {
        match line.advance().text {
            "entry" => self.module.entry = self.func(line)?,
            "bad_call" => self.module.bad_call = Some(self.func(line)?),
            "bad_invoke" => self.module.bad_invoke = Some(self.func(line)?),
            "field" => {
                let (field, ty) = (self.fields.read(line)?, annotation(line)?);
                let data = &mut self.module[field];
                (data.ty, data.shapes, data.is_mutable) = (ty, Set::of_type(ty), line.eat("mutable"));
            }
            "global" => {
                let (global, ty) = (self.globals.read(line)?, annotation(line)?);
                line.expect("=")?;
                let initial = self.constant_of_type(line, ty)?;
                let data = &mut self.module[global];
                (data.ty, data.shapes, data.initial) = (ty, Set::of_type(ty), initial);
            }
            "shape" => self.define_shape(line)?,
            "static" => self.define_static(line)?,
            _ => self.module.is_open = true,
        }
        Ok(())
    }

    fn define_shape(&mut self, line: &mut Line) -> Parsed<()> {
        let shape = self.shapes.read(line)?;
        let mut data = self.module[shape].clone();
        if line.eat("of") {
            data.form = Form::Array(element(line)?);
        } else {
            data.fields = line.list(|line| self.fields.read(line))?;
        }
        while !line.is_done() {
            let part = line.advance();
            match part.text {
                "label" => data.label = line.name()?,
                "open" => data.is_open = true,
                "read_by_runtime" => data.is_read_by_runtime = true,
                "delegate" => data.delegate = Some(self.fields.read(line)?),
                "arity" => data.arity = Some(line.number()?),
                "clauses" => data.clauses = line.list(|line| self.func(line))?,
                "methods" => data.methods = line.list(|line| self.method(line))?,
                _ => return error(part.span, "expected a part of a shape"),
            }
        }
        self.module[shape] = data;
        Ok(())
    }

    fn method(&mut self, line: &mut Line) -> Parsed<(Name, Func)> {
        let name = self.name(line)?;
        line.expect(":")?;
        Ok((name, self.func(line)?))
    }

    /// An array's shape has to come before its statics, because it says what their elements are.
    fn define_static(&mut self, line: &mut Line) -> Parsed<()> {
        let object = self.statics.read(line)?;
        line.expect("=")?;
        let shape = self.shapes.read(line)?;
        self.module[object] = match self.module[shape].form {
            Form::Array(Element::Byte) => StaticData::Bytes(shape, line.list(Line::number)?),
            Form::Array(Element::Unit) => StaticData::Units(shape, line.list(Line::number)?),
            _ => StaticData::Values(shape, line.list(|line| self.constant_of_type(line, Type::Any))?),
        };
        Ok(())
    }

    fn constant_of_type(&mut self, line: &mut Line, wanted: Type) -> Parsed<Const> {
        let span = line.peek().span;
        let (constant, ty) = self.constant(line)?;
        if ty == wanted { Ok(constant) } else { error(span, "this constant is of the wrong type") }
    }

    fn constant(&mut self, line: &mut Line) -> Parsed<(Const, Type)> {
        if line.eat("undefined") {
            return Ok((Const::Undefined, type_name(line)?));
        }
        if !line.eat("[") {
            return line.take("a constant", raw_constant);
        }
        let constant = match line.take("", raw_constant) {
            Ok((constant, _)) => constant,
            Err(_) if line.peek().text.starts_with('"') => Const::Text(self.name(line)?),
            Err(_) if line.eat("symbol") => Const::Symbol(self.name(line)?),
            Err(_) if self.statics.known.contains_key(line.peek().text) => Const::Static(self.statics.read(line)?),
            Err(_) => self.immediate(line)?,
        };
        line.expect("]")?;
        Ok((constant, Type::Any))
    }

    fn immediate(&self, line: &mut Line) -> Parsed<Const> {
        let (span, shape) = (line.peek().span, self.shapes.read(line)?);
        match self.module[shape].form {
            Form::Singleton => Ok(Const::singleton(shape)),
            Form::Immediate => Ok(Const::Immediate(shape, line.number()?)),
            _ => error(span, "a constant of this shape has to be a static"),
        }
    }

    fn set(&mut self, line: &mut Line) -> Parsed<Set> {
        line.expect("{")?;
        let (is_unbounded, mut shapes) = (line.eat("*"), Vec::new());
        if is_unbounded && line.peek().text != "}" {
            line.expect("but")?;
        }
        while !line.eat("}") {
            let (span, shape) = (line.peek().span, self.shapes.read(line)?);
            if is_unbounded && !shape.is_built_in() {
                return error(span, "only a built-in shape can be left out of `*`");
            }
            shapes.push(shape);
        }
        let listed = self.module.sets.of(shapes);
        Ok(if is_unbounded { Set::ALL.without(listed) } else { listed })
    }

    fn func(&self, line: &mut Line) -> Parsed<Func> {
        line.expect("@")?;
        self.functions.read(line)
    }

    fn name(&mut self, line: &mut Line) -> Parsed<Name> {
        Ok(self.module.name(&line.name()?))
    }
}

fn raw_constant(text: &str) -> Option<(Const, Type)> {
    let is_integer = |digits: &str| digits.bytes().all(|byte| byte.is_ascii_digit() || byte == b'-');
    match text.strip_suffix("i32") {
        Some(digits) => Some((Const::Int(digits.parse::<i32>().ok()?.into()), Type::I32)),
        None if is_integer(text) => Some((Const::Int(text.parse().ok()?), Type::Int)),
        None => match text.parse() {
            Ok(truth) => Some((Const::Bool(truth), Type::Bool)),
            Err(_) => Some((Const::float(text.parse().ok()?), Type::Float)),
        },
    }
}

fn annotation(line: &mut Line) -> Parsed<Type> {
    line.expect(":")?;
    type_name(line)
}

fn type_name(line: &mut Line) -> Parsed<Type> {
    line.word_of(TYPES).map_or_else(|| line.expected("a type"), Ok)
}

fn element(line: &mut Line) -> Parsed<Element> {
    line.word_of(ELEMENTS).map_or_else(|| line.expected("`values`, `bytes` or `units`"), Ok)
}
