//! The fast path of a run: guards and reads, then its one effect, then the references that it took over.

use std::fmt::Display;

use super::function::Unit;
use super::known::{Known, Source, Word};
use super::reads::Scope;
use super::{Text, put};
use crate::Compilation;
use crate::ir::{Inst, InstData, Op};

pub struct FastPath<'c, 'f> {
    pub compilation: &'f Compilation<'f>,
    pub c: &'c mut Text,
    /// Where a failing guard goes.
    pub exit: String,
    may_fail: bool,
    /// The lowest slot that the run changes.
    base: u32,
    /// The values from before the run that it has used up, and must drop.
    taken: Vec<Word>,
}

impl<'f> FastPath<'_, 'f> {
    /// Gives whether any guard leads to `slow`.
    pub fn emit(compilation: &'f Compilation<'f>, unit: &Unit<'f>, c: &mut Text, insts: &[Inst], slow: &str) -> bool {
        let function = unit.function();
        let all = || insts.iter().map(|&inst| &function.insts[inst]);
        let depth_read = |inst: &InstData| match inst.op {
            Op::Copy | Op::Test => inst.base() - inst.argument,
            _ => inst.base(),
        };
        let (base, lowest) = (all().map(InstData::base).min().unwrap_or(0), all().map(depth_read).min().unwrap_or(0));
        let mut path = FastPath { compilation, c, exit: slow.into(), may_fail: false, base, taken: Vec::new() };
        let mut scope =
            Scope { unit, namespaces: "f->f_globals, f->f_builtins".into(), locals: None, stack: Vec::new() };
        for slot in lowest..function.insts[insts[0]].top {
            let source = if slot < base { Source::Other } else { Source::Slot(slot) };
            let guess = all()
                .find_map(|inst| inst.inputs.get(slot.checked_sub(inst.base())? as usize))
                .map(|&value| unit.planner.guesses.of(value));
            let word = Word {
                name: path.bind("Ref ", format!("s[{slot}]")),
                source,
                guess: guess.unwrap_or(crate::analysis::Guess::Unknown),
            };
            path.taken.extend((slot >= base).then(|| word.clone()));
            scope.stack.push(Known::Word(word));
        }
        let (&last, reads) = insts.split_last().expect("a run is not empty");
        reads.iter().for_each(|&inst| path.read(&mut scope, inst));
        let site = insts.iter().rev().find_map(|&inst| unit.site(inst)).unwrap_or(0);
        path.finish(scope, last, (base - lowest) as usize, site);
        path.may_fail
    }

    pub fn guard(&mut self, condition: impl Display) {
        self.may_fail = true;
        put!(self.c, "GUARD({condition}, {});", self.exit);
    }

    /// C for whether an [`Op::Test`] or [`Op::TestNone`] holds.
    pub fn condition(&mut self, scope: &mut Scope, inst: &InstData) -> String {
        let value = self.force(scope.pop());
        if inst.inputs.is_empty() {
            scope.stack.push(value.clone());
        }
        if inst.op == Op::Test { self.as_truth(&value) } else { self.is_none(&value) }
    }

    /// Emits the last operation, and leaves the frame as the general form would. `untouched` values at the bottom of
    /// the scope's stack were only looked at.
    fn finish(&mut self, mut scope: Scope<'_, 'f>, inst: Inst, untouched: usize, site: usize) {
        let data = &scope.unit.function().insts[inst];
        let (mut condition, mut last) = (None, None);
        match data.op {
            Op::Test | Op::TestNone => {
                let holds = self.condition(&mut scope, data);
                condition = Some(self.bind("bool ", holds));
            }
            Op::Pop => _ = self.force(scope.pop()),
            Op::StoreLocal | Op::Return => last = Some(scope.pop()),
            _ if scope.unit.planner.only_reads(data) => self.read(&mut scope, inst),
            _ => self.store(&mut scope, inst),
        }
        // Tagging may still fail, so it all comes before the first reference is taken.
        let mut tagged = |value: Known| {
            let value = self.force(value);
            (self.as_word(&value), value)
        };
        let left: Vec<(String, Known)> = scope.stack.drain(untouched..).map(&mut tagged).collect();
        let last = last.map(tagged);
        let last = last.map(|(word, value)| self.reference(word, &value, true)).map(|owned| self.bind("Ref ", owned));
        for (slot, (word, value)) in (self.base..).zip(left) {
            let reference = self.reference(word, &value, false);
            put!(self.c, "s[{slot}] = {reference};");
        }
        // The last value waits in its slot while finalizers run.
        let top = data.top_after() + u32::from(last.is_some());
        let waits = last.as_ref().filter(|_| !self.taken.is_empty());
        waits.inspect(|last| put!(self.c, "s[{}] = {last};", top - 1));
        if scope.unit.function().minor >= 14 {
            self.taken.reverse();
        }
        for word in std::mem::take(&mut self.taken) {
            put!(self.c, "RELEASE({site}, {top}, {});", word.name);
        }
        let last = if waits.is_some() { Some(format!("s[{}]", top - 1)) } else { last };
        match (data.op, last, condition) {
            (Op::Return, Some(result), _) => put!(self.c, "return {result};"),
            (_, Some(value), _) => {
                let old = self.bind("Ref ", format!("s[{}]", data.argument));
                put!(self.c, "s[{}] = {value};", data.argument);
                put!(self.c, "RELEASE({site}, {}, {old});", top - 1);
            }
            (_, _, Some(holds)) => {
                put!(self.c, "if ({holds}) goto {}; else goto {};", data.edges[0].block, data.edges[1].block)
            }
            _ => {}
        }
    }

    /// C for a Ref that can stay in a slot: one that may be lent, or else one that lasts by itself.
    fn reference(&mut self, word: String, value: &Known, must_last: bool) -> String {
        match value {
            Known::Object(name, _) => format!("dg_new_ref({name})"),
            Known::Word(Word { source: Source::Lender, .. }) if !must_last => format!("dg_lend({word})"),
            Known::Word(Word { source: source @ Source::Slot(_), .. })
                if let Some(place) = self.taken.iter().position(|taken| taken.source == *source) =>
            {
                self.taken.remove(place);
                if must_last { format!("dg_own({word})") } else { word }
            }
            Known::Word(Word { source, .. }) if *source != Source::Arithmetic => format!("dg_copy({word})"),
            _ => word,
        }
    }

    fn store(&mut self, scope: &mut Scope<'_, 'f>, inst: Inst) {
        let function = scope.unit.function();
        let data = &function.insts[inst];
        let mut operands = scope.take(data.inputs.len());
        if data.op == Op::Call {
            let (callee, arguments) = self.callee_and_arguments(function, data, operands);
            let (callee, list) = (self.as_object(&callee), self.as_object(&arguments[0]));
            self.guard(format!("{callee} == dg.known.list_append && PyList_Check({list})"));
            operands = vec![arguments[1].clone(), Known::Object(list, crate::analysis::Guess::Other)];
            scope.stack.push(Known::word("DG_NONE".into(), Source::Arithmetic));
        }
        let is_new = operands[0].is_computed();
        let value = self.as_word(&operands[0]);
        // A number that was not made here may have copies in the frame, which must get the same object.
        let stored = if is_new { format!("{value}, NULL, 0") } else { format!("{value}, f, {}", self.base) };
        let put_in = |place: &str| {
            if is_new { format!("dg_put_number({place}, {value})") } else { format!("dg_put({place}, {stored})") }
        };
        let outcome = match data.op {
            Op::StoreCell => format!("dg.put(dg_cell(s[{}]), {stored})", data.argument),
            Op::ListAppend => format!("dg.append(dg_object(s[{}]), {stored})", data.base() - data.argument),
            Op::Call => format!("dg.append({}, {stored})", self.as_object(&operands[1])),
            Op::StoreAttribute => {
                let (site, owner) = (scope.site(inst), self.as_object(&operands[1]));
                let place = self.bind("PyObject **", format!("dg_attribute_place({site}, {owner})"));
                format!(
                    "DG_LIKELY({place} && *{place}) ? {} : dg.put_attribute({site}, {owner}, {stored})",
                    put_in(&place)
                )
            }
            _ => {
                let container = self.as_object(&operands[1]);
                let key = self.index(&operands[2]).map_or(operands[2].clone(), Known::Int);
                let key = self.as_word(&key);
                let place = self.bind("PyObject **", format!("dg_list_place({container}, {key})"));
                format!("{place} ? {} : dg.put_item({container}, {key}, {value}, f, {})", put_in(&place), self.base)
            }
        };
        self.guard(outcome);
    }
}
