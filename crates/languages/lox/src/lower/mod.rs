//! From the tree to the IR. Every rule of Lox is written here, as tests and branches that the optimizer may remove.
//!
//! | Lox | IR |
//! |---|---|
//! | a number, a string | a float, a text |
//! | a function | a record of what it captures, with its code as a clause |
//! | a class | a record of what its methods capture, which delegates to its superclass and has a clause that constructs |
//! | an instance | an open record, which delegates to its class |
//! | a variable that is captured and assigned | a record of one field |

mod classes;
mod expressions;
mod faults;
mod functions;
mod natives;
mod operators;
mod properties;
mod statements;
mod variables;

use std::collections::BTreeSet;

use dragoman_base::{Diagnostic, Sources, View, has_errors};
use dragoman_ir::{Builder, Const, FrontEnd, Module, Session, Set, Shape, Type, Value};
use rustc_hash::FxHashMap;

use self::classes::ClassShapes;
use self::functions::Pending;
use self::variables::{GlobalSlot, Place};
use crate::resolution::{Resolution, VariableId};
use crate::{Analysis, Lox, Unit, analyze, analyze_entry};

impl FrontEnd for Lox {
    fn lower(&self, sources: &mut Sources) -> (Option<Module>, Vec<Diagnostic>) {
        let [file] = sources.files() else { return (None, vec![Diagnostic::error("a Lox program is one file")]) };
        let analysis = analyze(file);
        if has_errors(&analysis.diagnostics) {
            return (None, analysis.diagnostics);
        }
        let mut program = Program::new(false);
        program.add_script(&analysis);
        (Some(program.module), analysis.diagnostics)
    }

    fn session(&self) -> Box<dyn Session> {
        Box::new(Program::new(true))
    }
}

/// A module, with what later entries of the REPL need to know about it.
struct Program {
    module: Module,
    lasting: Lasting,
}

#[derive(Default)]
struct Lasting {
    globals: FxHashMap<Box<str>, GlobalSlot>,
    /// The numbers of parameters that initializers have.
    arities: BTreeSet<usize>,
    /// The classes that may inherit their initializer, and so need a clause for each of those numbers.
    heirs: Vec<ClassShapes>,
}

/// What all the functions of one script share while they are lowered.
struct Script<'a> {
    lasting: &'a mut Lasting,
    resolution: &'a Resolution,
    /// Functions that are declared, and whose bodies are yet to be written.
    pending: Vec<Pending<'a>>,
    /// For a global, the position in the text after which it is certainly defined.
    defined_from: FxHashMap<VariableId, u32>,
    cells: FxHashMap<VariableId, Shape>,
}

/// Writes the body of one function.
struct Body<'a, 'b> {
    b: Builder<'b>,
    script: &'b mut Script<'a>,
    places: FxHashMap<VariableId, Place>,
    /// What `return;` gives: nil, or in an initializer `this`.
    default_result: Value,
    /// A method's receiver, which is certainly an instance.
    this: Option<Value>,
}

impl Program {
    fn new(is_open: bool) -> Self {
        let mut module = Module::new("lox");
        module.is_open = is_open;
        faults::define_handlers(&mut module);
        Self { module, lasting: Lasting { arities: BTreeSet::from([0]), ..Lasting::default() } }
    }

    fn declared(&self) -> impl Iterator<Item = &str> {
        self.lasting.globals.iter().filter(|(_, slot)| slot.is_declared).map(|(name, _)| &**name)
    }

    fn add_script(&mut self, analysis: &Analysis) {
        let module = &mut self.module;
        if module.is_open {
            module.entry = module.declare("main", &[], Type::Any);
        }
        let mut script = Script {
            lasting: &mut self.lasting,
            resolution: &analysis.resolution,
            pending: Vec::new(),
            defined_from: FxHashMap::default(),
            cells: FxHashMap::default(),
        };
        let entry = module.entry;
        let mut body = Body::new(Builder::new(module, entry), &mut script, "script");
        body.statements(&analysis.program.statements);
        if let Some(result) = &analysis.program.result {
            body.print_unless_nil(result);
        }
        body.finish();
        while let Some(pending) = script.pending.pop() {
            pending.write(module, &mut script);
        }
        classes::complete_heirs(module, &self.lasting);
    }
}

impl<'a, 'b> Body<'a, 'b> {
    fn new(mut b: Builder<'b>, script: &'b mut Script<'a>, title: &str) -> Self {
        b.set_title(title);
        let default_result = b.constant(Const::NIL);
        Self { b, script, places: FxHashMap::default(), default_result, this: None }
    }

    fn print_unless_nil(&mut self, expression: &crate::ast::Expression) {
        let (value, done, show) = (self.value(expression), self.b.block(), self.b.block());
        self.b.branch_on_shape(value, Set::only(Shape::NIL), done, show);
        self.b.switch_to(show).primitive("lox_print", &[value]);
        self.b.jump(done, &[]);
        self.b.switch_to(done);
    }

    fn finish(mut self) {
        self.b.ret(self.default_result);
        self.b.finish();
    }
}

impl Session for Program {
    fn add(&mut self, sources: &mut Sources) -> Vec<Diagnostic> {
        let Some(file) = sources.files().last() else { return Vec::new() };
        let analysis = analyze_entry(file, &self.declared().collect::<Vec<_>>());
        if !has_errors(&analysis.diagnostics) {
            self.add_script(&analysis);
        }
        analysis.diagnostics
    }

    fn module(&self) -> &Module {
        &self.module
    }

    fn show(&self, stage: &str, sources: &Sources) -> Option<View> {
        let globals: Vec<&str> = self.declared().collect();
        Some(crate::show_stage(stage, Unit::Entry { globals: &globals }, sources.files().last()?).0.into())
    }

    fn names(&self) -> Vec<String> {
        self.declared().chain(crate::natives::NATIVES.iter().map(|native| native.name)).map(String::from).collect()
    }
}
