//! Branching on a value's shape, with as few tests as the shapes that it can have allow.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I8;
use cranelift_codegen::ir::{self, InstBuilder, JumpTableData};
use cranelift_entity::EntityRef;
use dragoman_ir::{Block, Form, Set, Shape, Value};
use dragoman_runtime::Value as Word;
use dragoman_runtime::value::{
    FLOAT_BIT, IMMEDIATE_TAG, OBJECT_TAG, PAIR_TAG, POINTER_BIT, TAG_BITS, TAG_MASK, header,
};

use super::{Translator, UNREACHABLE};

/// From this many runs of shapes on, a jump table beats comparisons.
const LEAST_TABLE_RUNS: usize = 6;

/// What one test of the word itself, without a load, can pick out.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Immediate(Shape),
    Immediates,
    Int,
    Float,
    Pair,
    Objects,
}

/// The shapes from `first` up to the next run's all go to `target`.
#[derive(Clone, Copy)]
struct Run {
    first: u32,
    target: Block,
}

impl Translator<'_> {
    pub(super) fn switch(&mut self, value: Value, cases: &[(Set, Block)]) {
        let (mut kinds, runs) = self.classify(self.function[value].shapes, cases);
        let word = self.get(value);
        // Objects that go to several places count as one kind with no target.
        let cost = |kind: Kind| if matches!(kind, Kind::Immediates | Kind::Pair | Kind::Objects) { 3 } else { 2 };
        let saving =
            |target: Option<Block>| kinds.iter().filter(|test| test.1 == target).map(|test| cost(test.0)).sum::<u32>();
        let is_cold = |target: Option<Block>| target.is_some_and(|block| self.cold[block.index()]);
        let Some(last) = kinds.iter().map(|test| test.1).max_by_key(|&target| (saving(target), is_cold(target))) else {
            self.out.ins().trap(UNREACHABLE);
            return;
        };
        kinds.sort_by_key(|&(_, target)| (target == last, is_cold(target)));
        for (index, &(kind, target)) in kinds.iter().enumerate().take_while(|(_, test)| test.1 != last) {
            let rest = &kinds[index + 1..];
            let is_only_pointer = !rest.iter().any(|test| matches!(test.0, Kind::Float | Kind::Pair | Kind::Objects));
            let (condition, holds) = self.test(word, kind, is_only_pointer);
            let hit =
                target.map_or_else(|| self.out.block(), |block| self.blocks[block].expect("the block is reachable"));
            let rest_is_cold = rest.iter().all(|test| test.1.is_some_and(|block| self.cold[block.index()]));
            let miss = if rest_is_cold { self.out.cold_block() } else { self.out.block() };
            let (yes, no) = if holds { (hit, miss) } else { (miss, hit) };
            self.out.ins().brif(condition, yes, &[], no, &[]);
            if target.is_none() {
                self.out.enter(hit);
                self.switch_on_header(word, &runs);
            }
            self.out.enter(miss);
        }
        match last {
            Some(block) => self.jump(block),
            None => self.switch_on_header(word, &runs),
        }
    }

    /// Where each kind of word that the value can be goes, and where each shape of object does.
    fn classify(&self, possible: Set, cases: &[(Set, Block)]) -> (Vec<(Kind, Option<Block>)>, Vec<Run>) {
        let module = self.out.shared.module;
        let (mut kinds, mut immediates, mut objects, mut others) = (Vec::new(), Vec::new(), Vec::new(), None);
        let mut unmatched = possible.built_in_common(Set::BUILT_IN);
        let has_declared = unmatched != possible;
        for &(set, target) in cases {
            for shape in module.sets.iter(set.built_in_common(unmatched)) {
                match module[shape].form {
                    Form::Int => kinds.push((Kind::Int, Some(target))),
                    Form::Float => kinds.push((Kind::Float, Some(target))),
                    Form::Pair => kinds.push((Kind::Pair, Some(target))),
                    Form::Singleton | Form::Immediate => immediates.push((Kind::Immediate(shape), Some(target))),
                    _ => objects.push((shape, target)),
                }
            }
            unmatched = unmatched.without(set);
            if has_declared && others.is_none() {
                objects.extend(module.sets.iter(set.without(Set::BUILT_IN)).map(|shape| (shape, target)));
                others = set.is_unbounded().then_some(target);
            }
        }
        match immediates[..] {
            [(_, target), _, ..] if immediates.iter().all(|test| test.1 == target) => {
                kinds.push((Kind::Immediates, target))
            }
            _ => kinds.extend(immediates),
        }
        let runs = runs(objects, others);
        kinds.extend(runs.first().map(|run| (Kind::Objects, (runs.len() == 1).then_some(run.target))));
        (kinds, runs)
    }

    /// A condition, and whether it is nonzero when the word is of this kind.
    fn test(&mut self, word: ir::Value, kind: Kind, is_only_pointer: bool) -> (ir::Value, bool) {
        match kind {
            Kind::Immediate(shape) => {
                let is_singleton = self.out.shared.module[shape].form == Form::Singleton;
                let compared = if is_singleton { word } else { self.out.ins().ireduce(I8, word) };
                (self.out.ins().icmp_imm_u(IntCC::Equal, compared, Word::immediate(shape, 0).0 as i64), true)
            }
            Kind::Immediates => (self.tag_differs(word, IMMEDIATE_TAG, TAG_MASK), false),
            Kind::Int => (self.tag_differs(word, 0, TAG_MASK), false),
            Kind::Float => (self.tag_differs(word, 0, FLOAT_BIT), true),
            Kind::Pair | Kind::Objects if is_only_pointer => (self.tag_differs(word, 0, POINTER_BIT), true),
            Kind::Pair => (self.tag_differs(word, PAIR_TAG, TAG_MASK), false),
            Kind::Objects => (self.tag_differs(word, OBJECT_TAG, TAG_MASK), false),
        }
    }

    fn jump(&mut self, block: Block) {
        let target = self.target(block);
        self.out.ins().jump(target, &[]);
    }

    fn switch_on_header(&mut self, object: ir::Value, runs: &[Run]) {
        let bits = self.shape_bits(object);
        self.search(bits, runs);
    }

    fn search(&mut self, bits: ir::Value, runs: &[Run]) {
        let bits_of = |shape: u32| header(Shape(shape), 0) as i64;
        match *runs {
            [only] => self.jump(only.target),
            [before, inside, after] if before.target == after.target => {
                let is_inside = if after.first - inside.first == 1 {
                    self.out.ins().icmp_imm_u(IntCC::Equal, bits, bits_of(inside.first))
                } else {
                    let distance = self.out.ins().iadd_imm_s(bits, -bits_of(inside.first));
                    self.out.ins().icmp_imm_u(
                        IntCC::UnsignedLessThan,
                        distance,
                        bits_of(after.first) - bits_of(inside.first),
                    )
                };
                let (yes, no) = (self.target(inside.target), self.target(before.target));
                self.out.ins().brif(is_inside, yes, &[], no, &[]);
            }
            [first, .., last]
                if runs.len() >= LEAST_TABLE_RUNS && (last.first - first.first) as usize <= 64 + 16 * runs.len() =>
            {
                self.jump_table(bits, runs);
            }
            _ => {
                let (lower, upper) = runs.split_at(runs.len() / 2);
                let is_lower = self.out.ins().icmp_imm_u(IntCC::UnsignedLessThan, bits, bits_of(upper[0].first));
                let halves = [(lower, self.out.block()), (upper, self.out.block())];
                self.out.ins().brif(is_lower, halves[0].1, &[], halves[1].1, &[]);
                for (half, block) in halves {
                    self.out.enter(block);
                    self.search(bits, half);
                }
            }
        }
    }

    fn jump_table(&mut self, bits: ir::Value, runs: &[Run]) {
        let mut call =
            |block: Block| self.out.func.dfg.block_call(self.blocks[block].expect("the block is reachable"), &[]);
        let targets = runs.windows(2).flat_map(|pair| (pair[0].first..pair[1].first).map(|_| pair[0].target));
        let entries: Vec<ir::BlockCall> = targets.map(&mut call).collect();
        let table = JumpTableData::new(call(runs[runs.len() - 1].target), &entries);
        let table = self.out.create_jump_table(table);
        let shape = self.out.ins().ushr_imm_u(bits, i64::from(TAG_BITS));
        let index = self.out.ins().iadd_imm_s(shape, -i64::from(runs[0].first));
        self.out.ins().br_table(index, table);
    }
}

/// Merges neighbours with one target. The declared shapes that are not listed go to `others`, or cannot occur.
fn runs(mut objects: Vec<(Shape, Block)>, others: Option<Block>) -> Vec<Run> {
    objects.sort_by_key(|&(shape, _)| shape);
    objects.dedup_by_key(|&mut (shape, _)| shape);
    let mut runs = Vec::new();
    let mut unlisted = dragoman_runtime::shape::FIRST_DECLARED;
    for (Shape(shape), target) in objects {
        runs.extend(others.filter(|_| shape > unlisted).map(|target| Run { first: unlisted, target }));
        runs.push(Run { first: shape, target });
        unlisted = unlisted.max(shape + 1);
    }
    runs.extend(others.map(|target| Run { first: unlisted, target }));
    runs.dedup_by_key(|run| run.target);
    runs
}
