//! Printing a module.

use std::collections::BTreeSet;

use cranelift_entity::EntityRef;
use dragoman_base::{Line, Section, Span, View};
use rustc_hash::FxHashSet;

use super::{ELEMENTS, HINTS, TYPES, is_word_character, word_for};
use crate::{
    Const, Exit, Field, Form, Func, Function, Inst, Module, Name, Op, Set, Shape, StaticData, Trait, Type, Value,
};

pub fn to_string(module: &Module) -> String {
    view(module).to_text()
}

/// The declarations, and then each function that has a body.
pub fn view(module: &Module) -> View {
    let printer = Printer::new(module);
    let declarations = printer.declarations().into_iter().map(|text| Line { span: Span::NONE, text }).collect();
    let functions = module.functions.iter().filter(|(_, function)| function.has_body());
    let code = functions
        .map(|(func, function)| Section::Code { function: function.name.clone(), lines: printer.function(func) });
    View {
        sections: std::iter::once(Section::Code { function: String::new(), lines: declarations }).chain(code).collect(),
    }
}

/// Holds the names as they are printed, which unlike those in the module are unique.
struct Printer<'m> {
    module: &'m Module,
    functions: Vec<String>,
    shapes: Vec<String>,
    fields: Vec<String>,
    globals: Vec<String>,
}

fn quoted(name: &str) -> String {
    if !name.is_empty() && name.chars().all(is_word_character) { name.into() } else { quote(name) }
}

fn quote(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

fn unique_names<'a>(names: impl Iterator<Item = &'a String>) -> Vec<String> {
    // In a set, `*` stands for all shapes.
    let mut taken = FxHashSet::from_iter(["*".to_owned()]);
    let unique = |(index, name): (usize, &String)| {
        let mut name = name.clone();
        while !taken.insert(name.clone()) {
            name = format!("{name}#{index}");
        }
        quoted(&name)
    };
    names.enumerate().map(unique).collect()
}

fn list<T>(items: impl IntoIterator<Item = T>, show: impl FnMut(T) -> String) -> String {
    items.into_iter().map(show).collect::<Vec<_>>().join(", ")
}

impl<'m> Printer<'m> {
    fn new(module: &'m Module) -> Self {
        Self {
            module,
            functions: unique_names(module.functions.values().map(|function| &function.name)),
            shapes: unique_names((0..module.shape_count() as u32).map(|shape| &module[Shape(shape)].name)),
            fields: unique_names(module.fields.values().map(|field| &field.name)),
            globals: unique_names(module.globals.values().map(|global| &global.name)),
        }
    }

    fn declarations(&self) -> Vec<String> {
        let module = self.module;
        let handlers =
            [("entry", Some(module.entry)), ("bad_call", module.bad_call), ("bad_invoke", module.bad_invoke)];
        let handlers = handlers.into_iter().filter_map(|(role, func)| Some(format!("{role} {}", self.func(func?))));
        let fields: BTreeSet<Field> = module.declared_shapes().flat_map(|shape| module[shape].fields.clone()).collect();
        let fields = fields.into_iter().map(|field| {
            let mutable = if module[field].is_mutable { " mutable" } else { "" };
            format!("field {}: {}{mutable}", self.fields[field.index()], word_for(TYPES, module[field].ty))
        });
        let statics = module.statics.iter().map(|(object, data)| {
            let contents = match data {
                StaticData::Values(_, values) => list(values, |&value| self.constant(value, Type::Any)),
                StaticData::Bytes(_, bytes) => list(bytes, u8::to_string),
                StaticData::Units(_, units) => list(units, u32::to_string),
            };
            format!("static {object} = {}({contents})", self.shapes[data.shape().index()])
        });
        let globals = module.globals.iter().map(|(global, data)| {
            let (ty, initial) = (word_for(TYPES, data.ty), self.constant(data.initial, data.ty));
            format!("global {}: {ty} = {initial}", self.globals[global.index()])
        });
        let shapes =
            module.declared_shapes().filter(|&shape| !module[shape].name.is_empty()).map(|shape| self.shape(shape));
        module
            .is_open
            .then(|| "open".into())
            .into_iter()
            .chain(handlers)
            .chain(fields)
            .chain(shapes)
            .chain(statics)
            .chain(globals)
            .collect()
    }

    fn shape(&self, shape: Shape) -> String {
        let data = &self.module[shape];
        let mut text = format!("shape {}", self.shapes[shape.index()]);
        let mut add = |is_present: bool, part: String| text.extend(is_present.then_some(part));
        match data.form {
            Form::Array(element) => add(true, format!(" of {}", word_for(ELEMENTS, element))),
            _ => add(true, format!("({})", list(&data.fields, |field| self.fields[field.index()].clone()))),
        }
        add(data.label != data.name, format!(" label {}", quote(&data.label)));
        add(data.is_open, " open".into());
        add(data.is_read_by_runtime, " read_by_runtime".into());
        data.delegate.inspect(|field| add(true, format!(" delegate {}", self.fields[field.index()])));
        data.arity.inspect(|arity| add(true, format!(" arity {arity}")));
        add(!data.clauses.is_empty(), format!(" clauses({})", list(&data.clauses, |&clause| self.func(clause))));
        let methods = list(&data.methods, |&(name, func)| format!("{}: {}", self.name(name), self.func(func)));
        add(!methods.is_empty(), format!(" methods({methods})"));
        text
    }

    fn function(&self, func: Func) -> Vec<Line> {
        let function = &self.module[func];
        let flags = [word_for(HINTS, function.hint), if function.has_rest { "rest" } else { "" }];
        let flags: String = flags.iter().filter(|flag| !flag.is_empty()).map(|flag| format!(" {flag}")).collect();
        let bare = |text: String| Line { span: Span::NONE, text };
        let mut lines =
            vec![bare(format!("function {}: {}{flags} {{", self.func(func), word_for(TYPES, function.result)))];
        for &block in function.graph().order() {
            let data = &function[block];
            let params = list(&data.params, |&param| self.definition(param, &function[param]));
            let params = if params.is_empty() { params } else { format!("({params})") };
            lines.push(bare(format!("{block}{params}{}:", if data.is_cold { " cold" } else { "" })));
            for &value in &data.insts {
                let text = format!("    {}", self.inst(function, value));
                lines.push(Line { span: self.module[function[value].site].span, text });
            }
            lines.push(bare(format!("    {}", self.exit(function, &data.exit))));
        }
        lines.push(bare("}".into()));
        lines
    }

    fn definition(&self, value: Value, inst: &Inst) -> String {
        let shapes =
            if inst.shapes == Set::of_type(inst.ty) { String::new() } else { format!(" {}", self.set(inst.shapes)) };
        format!("{value}: {}{shapes}", word_for(TYPES, inst.ty))
    }

    fn inst(&self, function: &Function, value: Value) -> String {
        let inst = &function[value];
        let result = if inst.ty == Type::Void { String::new() } else { self.definition(value, inst) + " = " };
        let tail = if inst.is_tail { "tail " } else { "" };
        format!("{result}{tail}{}({})", self.op(inst.op), self.operands(function, &inst.args))
    }

    fn op(&self, op: Op) -> String {
        let shape = |shape: Shape| &self.shapes[shape.index()];
        match op {
            Op::Unary(operator) => operator.name().into(),
            Op::Binary(operator) => operator.name().into(),
            Op::Immediate(of) => format!("immediate {}", shape(of)),
            Op::Has(Trait::Callable) => "is_callable".into(),
            Op::Has(Trait::Open) => "is_open".into(),
            Op::Has(Trait::Responds(name)) => format!("responds {}", self.name(name)),
            Op::New(of) => format!("new {}", shape(of)),
            Op::Load(field) => format!("load {}", self.fields[field.index()]),
            Op::Store(field) => format!("store {}", self.fields[field.index()]),
            Op::NewArray(of) => format!("new_array {}", shape(of)),
            Op::LoadElement(element) => format!("load_element {}", word_for(ELEMENTS, element)),
            Op::StoreElement(element) => format!("store_element {}", word_for(ELEMENTS, element)),
            Op::GetProperty(name) => format!("get_property {}", self.name(name)),
            Op::SetProperty(name) => format!("set_property {}", self.name(name)),
            Op::LoadGlobal(global) => format!("load_global {}", self.globals[global.index()]),
            Op::StoreGlobal(global) => format!("store_global {}", self.globals[global.index()]),
            Op::Call(callee) => format!("call {}", self.func(callee)),
            Op::Invoke(name) => format!("invoke {}", self.name(name)),
            Op::Primitive(primitive) => format!("primitive {}", primitive.name),
            Op::Entry(column) => format!("entry {column}"),
            _ => super::SIMPLE_OPS
                .iter()
                .find(|(simple, _)| *simple == op)
                .map_or_else(|| format!("{op:?}"), |(_, word)| (*word).into()),
        }
    }

    fn exit(&self, function: &Function, exit: &Exit) -> String {
        let operands = self.operands(function, exit.args());
        match exit {
            Exit::Jump(target, args) if args.is_empty() => format!("jump {target}"),
            Exit::Jump(target, _) => format!("jump {target}({operands})"),
            Exit::Branch(_, [yes, no]) => format!("branch {operands}, {yes}, {no}"),
            Exit::Switch(_, cases) => {
                format!("switch {operands}, {}", list(cases, |&(set, target)| format!("{} {target}", self.set(set))))
            }
            Exit::Return(_) => format!("return {operands}"),
            Exit::Unreachable => "unreachable".into(),
        }
    }

    fn operands(&self, function: &Function, values: &[Value]) -> String {
        list(values, |&value| {
            function
                .as_constant(value)
                .map_or_else(|| value.to_string(), |constant| self.constant(constant, function[value].ty))
        })
    }

    /// A boxed constant is in brackets.
    fn constant(&self, constant: Const, ty: Type) -> String {
        let text = match constant {
            Const::Undefined => return format!("undefined {}", word_for(TYPES, ty)),
            Const::Bool(truth) => truth.to_string(),
            Const::Int(number) if ty == Type::I32 => format!("{number}i32"),
            Const::Int(number) => number.to_string(),
            Const::Float(bits) => format!("{:?}", f64::from_bits(bits)),
            Const::Immediate(shape, _) if self.module[shape].form == Form::Singleton => {
                self.shapes[shape.index()].clone()
            }
            Const::Immediate(shape, payload) => format!("{} {payload}", self.shapes[shape.index()]),
            Const::Symbol(name) => format!("symbol {}", self.name(name)),
            Const::Text(name) => quote(&self.module[name]),
            Const::Static(object) => object.to_string(),
        };
        if ty == Type::Any { format!("[{text}]") } else { text }
    }

    /// An unbounded set is printed as all, `*`, but for the shapes that follow.
    fn set(&self, set: Set) -> String {
        let listed = if set.is_unbounded() { Set::BUILT_IN.without(set) } else { set };
        let names = self.module.sets.iter(listed).map(|shape| self.shapes[shape.index()].as_str());
        let words: Vec<&str> = set
            .is_unbounded()
            .then_some(if listed.is_empty() { "*" } else { "* but" })
            .into_iter()
            .chain(names)
            .collect();
        format!("{{{}}}", words.join(" "))
    }

    fn func(&self, func: Func) -> String {
        format!("@{}", self.functions[func.index()])
    }

    fn name(&self, name: Name) -> String {
        quoted(&self.module[name])
    }
}
