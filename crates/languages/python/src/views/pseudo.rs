//! Structured pseudo-code. It is only a view: C is emitted from the graph.
//!
//! Stack values are put together into expressions, and one that must wait while a statement runs is named after its
//! slot. CPython lays blocks out in the order of the source, so a loop or a branch is a range of them.

use dragoman_base::{Line, SourceFile};
use rustc_hash::FxHashSet;

use super::listing::heading;
use super::phrases::{Phrase, phrase};
use super::unplaced;
use crate::ir::{Block, Function, InstData, Op};

struct Writer<'f> {
    function: &'f Function<'f>,
    file: &'f SourceFile,
    order: Vec<Block>,
    /// Each block's place in `order`.
    places: Vec<usize>,
    /// For each place, the last one that jumps back to it.
    loop_ends: Vec<Option<usize>>,
    /// The first place of each enclosing loop, and the place after it.
    loops: Vec<(usize, usize)>,
    /// The lines, and with each label its place, since only those that something names are kept.
    lines: Vec<(Option<usize>, Line)>,
    named: FxHashSet<usize>,
    depth: usize,
    stack: Vec<Phrase>,
}

pub fn lines(function: &Function, file: &SourceFile) -> Vec<Line> {
    let order = function.layout();
    let (mut places, mut loop_ends) = (vec![0; order.len()], vec![None; order.len()]);
    order.iter().enumerate().for_each(|(place, block)| places[block.as_u32() as usize] = place);
    let flow = function.normal_flow();
    for (place, &block) in order.iter().enumerate().filter(|(_, block)| flow.is_reachable(**block)) {
        let targets = function.successors(block).map(|target| places[target.as_u32() as usize]);
        targets.filter(|&target| target <= place).for_each(|target| loop_ends[target] = Some(place));
    }
    // A loop takes in any loop that starts inside it, as a `while` does the one that its repeated test closes.
    for first in (0..order.len()).rev() {
        loop_ends[first] = loop_ends[first].and_then(|last| loop_ends[first..=last].iter().copied().max()?);
    }
    let (lines, count) = (vec![(None, unplaced(heading(function)))], order.len());
    let mut writer = Writer {
        function,
        file,
        order,
        places,
        loop_ends,
        loops: vec![],
        lines,
        named: FxHashSet::default(),
        depth: 1,
        stack: vec![],
    };
    writer.range(0, count, count);
    let Writer { lines, named, .. } = writer;
    lines
        .into_iter()
        .filter(|(label, _)| label.is_none_or(|place| named.contains(&place)))
        .map(|(_, line)| line)
        .collect()
}

fn slot_name(slot: usize) -> Phrase {
    Phrase::simple(format!("t{slot}"))
}

impl<'f> Writer<'f> {
    fn place(&self, block: Block) -> usize {
        self.places[block.as_u32() as usize]
    }

    fn say(&mut self, inst: &InstData, text: impl std::fmt::Display) {
        let line =
            Line { span: inst.source.position.span(self.file), text: format!("{}{text}", "    ".repeat(self.depth)) };
        self.lines.push((None, line));
    }

    fn indented(&mut self, inst: &InstData, opening: String, body: impl FnOnce(&mut Self)) {
        self.say(inst, opening);
        self.depth += 1;
        let before = self.lines.len();
        body(self);
        if self.lines[before..].iter().all(|(label, _)| label.is_some()) {
            self.say(inst, "pass");
        }
        self.depth -= 1;
    }

    /// Writes the blocks from `place` up to `end`, after which control goes on at `onward`.
    fn range(&mut self, mut place: usize, end: usize, onward: usize) {
        while place < end {
            let is_open = self.loops.last().is_some_and(|&(first, _)| first == place);
            place = match self.loop_ends[place].filter(|&last| last < end && !is_open) {
                Some(last) => {
                    self.loops.push((place, last + 1));
                    self.indented(self.function.terminator(self.order[place]), "loop:".into(), |writer| {
                        writer.range(place, last + 1, place)
                    });
                    self.loops.pop();
                    let mut exits = self.order[place..=last].iter().flat_map(|&block| self.function.successors(block));
                    if last + 1 == end && exits.any(|target| self.place(target) == end) {
                        self.go(self.function.terminator(self.order[last]), end, onward);
                    }
                    last + 1
                }
                None => self.block(place, end, onward),
            };
        }
    }

    /// Writes a block and what it branches over, and gives the next place.
    fn block(&mut self, place: usize, end: usize, onward: usize) -> usize {
        let function = self.function;
        let insts: Vec<&InstData> = function.block_insts(self.order[place]).collect();
        let (last, body) = insts.split_last().expect("a block has a terminator");
        self.lines.push((Some(place), unplaced(format!("{}L{place}:", "    ".repeat(self.depth - 1)))));
        self.stack = (0..(insts[0].top - function.code.local_count()) as usize).map(slot_name).collect();
        if let Some(handler) = body.iter().find_map(|inst| inst.handler).map(|handler| self.place(handler))
            && self.named.insert(handler)
        {
            self.say(insts[0], format!("on exception goto L{handler}"));
        }
        body.iter().for_each(|inst| self.operation(inst));
        let following = |next: usize| if next < end { next } else { onward };
        let targets: Vec<usize> = last.edges.iter().map(|edge| self.place(edge.block)).collect();
        let [when_so, otherwise] = targets[..] else {
            self.operation(last);
            self.name_waiting_values(last);
            targets.iter().for_each(|&target| self.go(last, target, following(place + 1)));
            return place + 1;
        };
        let [so, not_so] = self.conditions(last);
        let (near, far, near_condition, far_condition) =
            if when_so == place + 1 { (when_so, otherwise, so, not_so) } else { (otherwise, when_so, not_so, so) };
        let is_inside = |target: usize| target < end || (target == end && onward == end);
        if near == place + 1 && near < far && is_inside(far) {
            let before_far = function.terminator(self.order[far - 1]);
            let join = before_far
                .edges
                .first()
                .map(|edge| self.place(edge.block))
                .filter(|&join| before_far.op == Op::Jump && far < join && is_inside(join));
            let after = join.unwrap_or(far);
            self.indented(last, format!("if {near_condition}:"), |writer| writer.range(near, far, following(after)));
            join.into_iter().for_each(|join| {
                self.indented(last, "else:".into(), |writer| writer.range(far, join, following(join)))
            });
            return after;
        }
        self.indented(last, format!("if {far_condition}:"), |writer| writer.go(last, far, usize::MAX));
        self.go(last, near, following(place + 1));
        place + 1
    }

    fn go(&mut self, inst: &InstData, target: usize, anyway: usize) {
        match self.loops.last() {
            _ if target == anyway => {}
            Some(&(first, _)) if target == first => self.say(inst, "continue"),
            Some(&(_, after)) if target == after => self.say(inst, "break"),
            _ => {
                self.named.insert(target);
                self.say(inst, format!("goto L{target}"));
            }
        }
    }

    /// The conditions for a test's two edges.
    fn conditions(&mut self, inst: &InstData) -> [String; 2] {
        let taken = self.stack.split_off(self.stack.len() - inst.inputs.len());
        self.name_waiting_values(inst);
        let top = taken.first().or(self.stack.last()).cloned().unwrap_or_default();
        let result = slot_name(self.stack.len()).text;
        match inst.op {
            Op::Test => [top.text.clone(), format!("not {}", top.operand())],
            Op::TestNone => ["is", "is not"].map(|operator| format!("{} {operator} None", top.operand())),
            Op::Next => {
                ["is exhausted", "is an item"].map(|outcome| format!("({result} := next({})) {outcome}", top.text))
            }
            op => ["ends", "goes on"].map(|outcome| format!("({result} := {}({})) {outcome}", op.name(), top.text)),
        }
    }

    /// Gives each value on the stack the name of its slot, so that it is computed before what follows.
    fn name_waiting_values(&mut self, inst: &InstData) {
        let waiting: Vec<usize> = (0..self.stack.len())
            .filter(|&slot| ![&slot_name(slot).text, ""].contains(&self.stack[slot].text.as_str()))
            .collect();
        if !waiting.is_empty() {
            let (names, values): (Vec<_>, Vec<_>) = waiting
                .iter()
                .map(|&slot| (slot_name(slot).text, std::mem::replace(&mut self.stack[slot], slot_name(slot)).text))
                .unzip();
            self.say(inst, format!("{} = {}", names.join(", "), values.join(", ")));
        }
    }

    fn operation(&mut self, inst: &InstData) {
        /// A longer expression is named, which also keeps the work linear.
        const LONGEST: usize = 200;
        let base = self.stack.len() - inst.inputs.len();
        match inst.op {
            Op::Poll | Op::Catch | Op::CheckLocal | Op::Box | Op::Jump => {}
            Op::Swap => self.stack.swap(base, base + inst.inputs.len() - 1),
            Op::Copy => {
                self.name_waiting_values(inst);
                self.stack.push(self.stack[base - inst.argument as usize].clone());
            }
            Op::Pop => {
                let value = self.stack.remove(base);
                if value.text.ends_with(')') || value.text.starts_with("yield") {
                    self.name_waiting_values(inst);
                    self.say(inst, value.text);
                }
            }
            _ => {
                let taken = self.stack.split_off(base);
                let is_expression = inst.outputs.len() == 1 || inst.op == Op::LoadMethod;
                if !is_expression || !inst.kept.is_empty() {
                    self.name_waiting_values(inst);
                }
                let depth = if inst.outputs.is_empty() { (inst.argument & 0xff).max(1) } else { 1 };
                let kept = inst.kept.iter().map(|_| slot_name(base.saturating_sub(depth as usize)));
                let made = phrase(self.function, inst, &kept.chain(taken).collect::<Vec<_>>());
                if is_expression {
                    let is_long = made.text.len() > LONGEST;
                    self.stack.push(made);
                    self.stack.resize(base + inst.outputs.len(), Phrase::default());
                    return if is_long {
                        self.name_waiting_values(inst)
                    };
                }
                self.stack.extend((base..base + inst.outputs.len()).map(slot_name));
                let names: Vec<&str> = self.stack[base..].iter().rev().map(|name| name.text.as_str()).collect();
                self.say(
                    inst,
                    if names.is_empty() { made.text } else { format!("{} = {}", names.join(", "), made.text) },
                );
            }
        }
    }
}
