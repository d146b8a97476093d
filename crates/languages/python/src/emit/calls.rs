//! The calls that a fast path does by itself: builtins, `math`, and the module's own small functions.

use super::function::Unit;
use super::known::{Known, Source};
use super::numbers::formula;
use super::put;
use super::reads::Scope;
use super::run::FastPath;
use crate::analysis::{Guess, Intrinsic};
use crate::ir::{Block, Function, InstData, Op};

impl<'f> FastPath<'_, 'f> {
    /// Splits a call's operands into the callee and the arguments, of which `self` is the first.
    pub fn callee_and_arguments(
        &mut self,
        function: &Function,
        inst: &InstData,
        mut operands: Vec<Known>,
    ) -> (Known, Vec<Known>) {
        if !function.call(inst).is_method {
            let arguments = operands.split_off(2);
            return (operands.swap_remove(function.plain_callee()), arguments);
        }
        // A method that was loaded before the run may have turned out to be a plain callable.
        if let Known::Word(word) = &operands[1 - function.plain_callee()]
            && matches!(word.source, Source::Slot(_))
        {
            self.guard(format!("{} != DG_NULL", word.name));
        }
        (operands.remove(0), operands)
    }

    pub fn call(&mut self, scope: &Scope<'_, 'f>, inst: &'f InstData, operands: Vec<Known>) -> Known {
        let (callee, arguments) = self.callee_and_arguments(scope.unit.function(), inst, operands);
        match scope.unit.planner.intrinsic(inst).expect("only known calls are in a run") {
            Intrinsic::Builtin(name) => self.builtin(name, &callee, arguments),
            Intrinsic::Math(name) => self.math(name, &callee, &arguments[0]),
            Intrinsic::Inline(candidates) => {
                let arguments: Vec<Known> = arguments.into_iter().map(|argument| self.force(argument)).collect();
                self.inline_one_of(candidates, &callee, &arguments)
            }
        }
    }

    fn builtin(&mut self, name: &str, callee: &Known, arguments: Vec<Known>) -> Known {
        let expected = match name {
            "int" => "(PyObject *)&PyLong_Type".into(),
            "float" => "(PyObject *)&PyFloat_Type".into(),
            "get" => "dg.known.dict_get".into(),
            "len" | "ord" | "chr" | "isinstance" | "abs" | "min" | "max" => format!("dg.known.{name}"),
            _ => format!("dg.known.str_{name}"),
        };
        let callee = self.as_object(callee);
        self.guard(format!("{callee} == {expected}"));
        let first = &arguments[0];
        match name {
            "abs" => formula("abs", arguments),
            "min" => formula("min", arguments),
            "max" => formula("max", arguments),
            "float" => Known::Float(self.as_double(first)),
            "int" => Known::Int(self.truncate(first)),
            "chr" => {
                let code = self.as_int(first);
                self.guard(format!("(uint64_t){code} < 256"));
                Known::Object(self.bind("PyObject *", format!("dg.characters[{code}]")), Guess::Other)
            }
            "isinstance" => {
                let (value, classes) = (self.as_word(first), self.as_object(&arguments[1]));
                Known::Bool(self.answer(format!("dg_is_instance({value}, {classes})")))
            }
            _ => {
                let object = self.as_object(first);
                self.query(name, &object, &arguments[1..])
            }
        }
    }

    fn truncate(&mut self, number: &Known) -> String {
        if let Known::Bool(truth) = number {
            return format!("(int64_t){truth}");
        }
        if self.expects_int(number) {
            return self.as_int(number);
        }
        let real = self.as_double(number);
        self.guard(format!("__builtin_fabs({real}) < 0x1p62"));
        self.bind("int64_t ", real)
    }

    /// A builtin or a method that asks something of one object.
    fn query(&mut self, name: &str, object: &str, arguments: &[Known]) -> Known {
        let words: Vec<String> = arguments.iter().map(|argument| self.as_word(argument)).collect();
        match name {
            "len" => {
                let length = self.bind("int64_t ", format!("dg_length({object})"));
                self.guard(format!("{length} >= 0"));
                Known::Int(length)
            }
            "ord" => Known::Int(format!("(int64_t){}", self.answer(format!("dg_character({object})")))),
            "get" => {
                self.guard(format!("PyDict_Check({object})"));
                let value = self.bind("PyObject *", format!("dg.find_in_dict({object}, {})", words[0]));
                self.guard(format!("{value} != DG_UNKNOWN"));
                let default = words.get(1).map_or("DG_NONE", String::as_str);
                Known::word(self.bind("Ref ", format!("{value} ? (Ref){value} : {default}")), Source::Other)
            }
            "startswith" | "endswith" => {
                let direction = if name == "startswith" { -1 } else { 1 };
                Known::Bool(self.answer(format!("dg.find_affix({object}, {}, {direction})", words[0])))
            }
            _ => {
                let code = self.answer(format!("dg_character({object})"));
                Known::Bool(format!("dg_{name}({code})"))
            }
        }
    }

    fn math(&mut self, name: &str, callee: &Known, argument: &Known) -> Known {
        let (callee, memo) = (self.as_object(callee), self.declare("static PyObject *"));
        self.guard(format!("{callee} == {memo} || dg.find_math(&{memo}, {callee}, \"{name}\")"));
        let argument = self.as_double(argument);
        let result = self.bind("double ", format!("{name}({argument})"));
        // Python raises an error for most of the other results.
        self.guard(format!("isfinite({result})"));
        Known::Float(result)
    }

    pub fn inline_one_of(&mut self, candidates: &[usize], callee: &Known, arguments: &[Known]) -> Known {
        let callee = self.as_object(callee);
        if let [only] = candidates {
            return self.inline(*only, &callee, arguments);
        }
        let word = self.first_of("Ref ", candidates.len(), |path, way| {
            let result = path.inline(candidates[way], &callee, arguments);
            path.as_word(&result)
        });
        Known::word(word, Source::Other)
    }

    fn inline(&mut self, index: usize, callee: &str, arguments: &[Known]) -> Known {
        self.guard(format!("dg_runs({callee}, &units[{index}])"));
        let unit = Unit::new(self.compilation, index);
        // What an inlined function gives back is never lent, since nothing says how long that would have to last.
        let mut locals: Vec<Known> = arguments.iter().map(Known::copied).collect();
        locals.resize(unit.function().code.locals.len(), Known::Null);
        let namespaces = format!("DG_NAMESPACES_OF({callee})");
        let scope = Scope { unit: &unit, namespaces, locals: Some(locals), stack: Vec::new() };
        if unit.function().blocks.len() == 1 {
            return self.inline_block(scope, Function::ENTRY, None).expect("a function of one block returns");
        }
        let exit = (self.declare("Ref "), self.c.fresh("returned"));
        self.inline_block(scope, Function::ENTRY, Some(&exit));
        self.c.label(exit.1);
        Known::word(exit.0, Source::Other)
    }

    /// Emits every path from `block`. Each leaves its result in the variable of `exit` and goes to its label. With
    /// no `exit` there is one path, and this gives its result.
    fn inline_block(
        &mut self,
        mut scope: Scope<'_, 'f>,
        block: Block,
        exit: Option<&(String, String)>,
    ) -> Option<Known> {
        let function = scope.unit.function();
        if function.terminator(block).op == Op::Raise {
            self.guard("false");
            return None;
        }
        for &inst in &function.blocks[block].insts {
            let data = &function.insts[inst];
            match data.op {
                Op::Poll => {}
                Op::Pop => _ = self.force(scope.pop()),
                Op::StoreLocal => {
                    let value = self.force(scope.pop());
                    scope.locals.as_mut()?[data.argument as usize] = value;
                }
                Op::Jump => return self.inline_block(scope, data.edges[0].block, exit),
                Op::Test | Op::TestNone => {
                    let (condition, otherwise) = (self.condition(&mut scope, data), self.c.fresh("otherwise"));
                    put!(self.c, "if (!{condition}) goto {otherwise};");
                    self.inline_block(scope.clone(), data.edges[0].block, exit);
                    self.c.label(otherwise);
                    return self.inline_block(scope, data.edges[1].block, exit);
                }
                Op::Return => {
                    let Some((result, label)) = exit else { return Some(scope.pop()) };
                    let word = self.as_word(&scope.pop());
                    put!(self.c, "{result} = {word}; goto {label};");
                }
                _ => self.read(&mut scope, inst),
            }
        }
        None
    }
}
