//! The operations of a fast path that only read and compute.

use super::function::Unit;
use super::known::{Known, Source};
use super::numbers::formula;
use super::run::FastPath;
use crate::analysis::Guess;
use crate::bytecode::ConstantKind;
use crate::ir::{Inst, InstData, Op};

/// The function whose operations are being emitted: the frame's own, or one that is inlined.
#[derive(Clone)]
pub struct Scope<'u, 'f> {
    pub unit: &'u Unit<'f>,
    /// C for its globals and builtins, as arguments.
    pub namespaces: String,
    /// The locals of an inlined function. Those of the frame's own are in its slots.
    pub locals: Option<Vec<Known>>,
    pub stack: Vec<Known>,
}

impl Scope<'_, '_> {
    pub fn take(&mut self, count: usize) -> Vec<Known> {
        self.stack.split_off(self.stack.len() - count)
    }

    pub fn pop(&mut self) -> Known {
        self.stack.pop().expect("the run has loaded its operands")
    }

    /// C for the address of an operation's site.
    pub fn site(&self, inst: Inst) -> String {
        format!("&sites{}[{}]", self.unit.index, self.unit.site(inst).expect("the operation has a site"))
    }
}

impl<'f> FastPath<'_, 'f> {
    pub fn read(&mut self, scope: &mut Scope<'_, 'f>, inst: Inst) {
        let function = scope.unit.function();
        let data = &function.insts[inst];
        let operands = scope.take(data.inputs.len());
        let results = match data.op {
            Op::CheckLocal => return self.guard(format!("s[{}] != DG_NULL", data.argument)),
            Op::Copy => {
                let place = scope.stack.len() - data.argument as usize;
                scope.stack[place] = self.force(scope.stack[place].clone());
                vec![scope.stack[place].clone()]
            }
            Op::Swap => {
                let mut swapped = operands;
                swapped.swap(0, data.inputs.len() - 1);
                swapped
            }
            Op::LoadMethod => {
                let receiver = self.force(operands[0].clone());
                let object = self.as_object(&receiver);
                vec![self.found(format!("dg_method({}, {object})", scope.site(inst))), receiver]
            }
            Op::Unpack => {
                let tuple = self.as_object(&operands[0]);
                let items = self.bind("PyObject **", format!("dg_items({tuple}, {})", data.argument));
                self.guard(&items);
                let item = |index| Known::Object(self.bind("PyObject *", format!("{items}[{index}]")), Guess::Unknown);
                (0..data.argument).rev().map(item).collect()
            }
            _ => vec![self.compute(scope, inst, operands).guessed(scope.unit.planner.guesses.of(data.outputs[0]))],
        };
        scope.stack.extend(results);
    }

    fn compute(&mut self, scope: &Scope<'_, 'f>, inst: Inst, operands: Vec<Known>) -> Known {
        let (function, facts) = (scope.unit.function(), scope.unit.planner.facts);
        let data = &function.insts[inst];
        let negated = |truth: String, is_negated| Known::Bool(if is_negated { format!("!{truth}") } else { truth });
        match (data.op, &operands[..]) {
            (Op::Null, _) => Known::Null,
            (Op::LoadLocal, _) => match &scope.locals {
                Some(locals) => locals[data.argument as usize].clone(),
                None => {
                    let word = self.bind("Ref ", format!("s[{}]", data.argument));
                    Known::word(word, if data.may_lend { Source::Lender } else { Source::Other })
                }
            },
            (Op::LoadCell, _) => self.found(format!("dg_cell(s[{}])[0]", data.argument)),
            (Op::LoadGlobal | Op::LoadName, _) => {
                if data.op == Op::LoadName {
                    self.guard("f->f_locals == f->f_globals");
                }
                let kind = if facts.is_builtin(function.name_of(data)) { "builtin" } else { "global" };
                self.found(format!("dg_{kind}({}, {})", scope.site(inst), scope.namespaces))
            }
            (Op::LoadAttribute, [owner]) => self.attribute(scope, inst, owner),
            (Op::LoadItem, [container, key]) => {
                let container = self.as_object(container);
                let lookup = match self.index(key) {
                    Some(index) => format!("dg_item_at({container}, {index})"),
                    None => format!("dg_item({container}, {})", self.as_word(key)),
                };
                self.found(lookup)
            }
            (Op::Unary | Op::Binary, _) => formula(data.operator(), operands),
            (Op::Compare, [left, right]) => self.comparison(data, left, right),
            (Op::Not | Op::ToBool, [value]) => negated(self.as_truth(value), data.op == Op::Not),
            (Op::Is, [left, right]) => {
                let [left, right] = [left, right].map(|operand| self.identity(operand, right));
                negated(format!("({left} == {right})"), data.argument == 1)
            }
            (Op::Contains, [item, container]) => {
                let (item, container) = (self.as_word(item), self.as_object(container));
                negated(self.answer(format!("dg.find_membership({item}, {container})")), data.argument == 1)
            }
            (Op::Call, _) => self.call(scope, data, operands),
            _ => Known::Constant(
                scope.unit.constant(data),
                function.literal(data.outputs[0]).expect("only constants are left"),
            ),
        }
    }

    /// A subscript as a C int, if it is surely meant to be one.
    pub fn index(&mut self, key: &Known) -> Option<String> {
        let is_int = match key {
            Known::Formula(formula) => self.expects_int(key) || formula.has_int_operand(),
            Known::Word(word) => word.guess == Guess::Int,
            other => matches!(other, Known::Int(_) | Known::Constant(_, ConstantKind::Int(_))),
        };
        is_int.then(|| self.as_int(key))
    }

    /// A word that is equal only for the same object. A number without one can only be told from a singleton.
    fn identity(&mut self, value: &Known, right: &Known) -> String {
        match right {
            Known::Constant(_, ConstantKind::None | ConstantKind::Bool(_)) => {
                format!("({} | DG_LENT)", self.as_word(value))
            }
            _ => self.as_object(value),
        }
    }

    fn attribute(&mut self, scope: &Scope<'_, 'f>, inst: Inst, owner: &Known) -> Known {
        let planner = &scope.unit.planner;
        let data = &planner.function.insts[inst];
        let (site, object) = (scope.site(inst), self.as_object(owner));
        let kind = if planner.facts.reads_module(planner.function, data) { "module_attribute" } else { "attribute" };
        let getters = planner.inlined(data);
        if getters.is_empty() {
            return self.found(format!("dg_{kind}({site}, {object})"));
        }
        // Other classes may have a plain attribute of the same name.
        let word = self.first_of("Ref ", 2, |path, way| {
            let value = if way == 0 {
                let getter = path.found(format!("dg.find_getter({site}, {object})"));
                path.inline_one_of(getters, &getter, &[Known::Object(object.clone(), Guess::Other)])
            } else {
                path.found(format!("dg.find_attribute({site}, {object})"))
            };
            path.as_word(&value)
        });
        Known::word(word, Source::Other)
    }

    fn comparison(&mut self, inst: &InstData, left: &Known, right: &Known) -> Known {
        let operator = inst.operator();
        if let ("==" | "!=", Known::Constant(text, ConstantKind::Text)) = (operator, right) {
            let word = self.as_word(left);
            let equal = self.answer(format!("dg_equals_text({word}, dg_object({text}))"));
            return Known::Bool(if operator == "==" { equal } else { format!("!{equal}") });
        }
        self.compare(operator, inst.argument & 7, &[left.clone(), right.clone()])
    }
}
