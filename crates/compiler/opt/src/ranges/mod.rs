//! Range analysis: between which bounds each integer lies, given the tests that lead to it.
//!
//! That decides checks of bounds, signs, divisors and overflow. Intervals cannot say `i < n`, but once both are known
//! not to be negative, the bounds check `below(i, n)` *is* the loop's own test `lt(i, n)`, and simplification drops it.
//! A dynamic value has an interval too, which holds whenever it is an integer.

mod interval;

use cranelift_entity::EntityRef;
use dragoman_ir::graph::{Dominators, Graph};
use dragoman_ir::{Binary, Block, Const, Element, Exit, Function, Inst, Module, Op, Scoped, Type, Unary, Value};

use self::interval::Interval;
use crate::effects::Effects;
use crate::simplify::simplify;

/// A function whose intervals have not settled by then is left as it is.
const MOST_ROUNDS: usize = 12;

pub fn decide_by_ranges(module: &mut Module) {
    let effects = Effects::of(module);
    for func in module.defined() {
        let mut function = module.take(func);
        let is_test = |value: Value| matches!(function[value].op, Op::Binary(operator) if operator.gives_bool() && is_integer(&function, value));
        let rewrites = if function.insts().any(is_test) { Analysis::new(&function).solve() } else { Vec::new() };
        for &(value, rewrite) in &rewrites {
            apply(module, &mut function, value, rewrite);
        }
        if !rewrites.is_empty() {
            simplify(module, &effects, &mut function);
        }
        module[func] = function;
    }
}

fn is_integer(function: &Function, operation: Value) -> bool {
    matches!(function[function[operation].args[0]].ty, Type::Int | Type::I32)
}

#[derive(Clone, Copy)]
enum Rewrite {
    Decided(bool),
    /// Another operator, and another right operand if one is given.
    Cheaper(Binary, Option<i64>),
}

fn apply(module: &Module, function: &mut Function, value: Value, rewrite: Rewrite) {
    match rewrite {
        Rewrite::Decided(truth) => {
            let [truth, yes] = [truth, true].map(|truth| function.constant(module, Const::Bool(truth), Type::Bool));
            function[value] = Inst::new(Op::Binary(Binary::And), &[truth, yes], Type::Bool, function[value].site);
        }
        Rewrite::Cheaper(operator, right) => {
            function[value].op = Op::Binary(operator);
            if let Some(right) = right {
                function[value].args[1] = function.constant(module, Const::Int(right), function[value].ty);
            }
        }
    }
}

struct Analysis<'f> {
    function: &'f Function,
    graph: Graph<Block>,
    /// Each starts empty. A parameter's only grows.
    intervals: Vec<Interval>,
    /// What the tests above have left of an interval.
    narrowed: Scoped<Value, Interval>,
    is_settled: bool,
    rewrites: Vec<(Value, Rewrite)>,
}

impl<'f> Analysis<'f> {
    fn new(function: &'f Function) -> Self {
        let initial = |inst: &Inst| match inst.op {
            Op::Const(Const::Int(number)) => Interval::new(number, number),
            Op::Const(_) => Interval::of_type(inst.ty),
            _ => Interval::EMPTY,
        };
        let mut intervals: Vec<Interval> = function.values.values().map(initial).collect();
        function.params().iter().for_each(|&param| intervals[param.index()] = Interval::of_type(function[param].ty));
        let (graph, narrowed) = (function.graph(), Scoped::default());
        Self { function, graph, intervals, narrowed, is_settled: false, rewrites: Vec::new() }
    }

    fn solve(mut self) -> Vec<(Value, Rewrite)> {
        let dominators = Dominators::new(&self.graph);
        for _ in 0..MOST_ROUNDS {
            self.is_settled = true;
            self.rewrites.clear();
            for &block in dominators.preorder() {
                self.narrowed.enter(block, &dominators);
                self.block(block);
            }
            if self.is_settled {
                return self.rewrites;
            }
        }
        Vec::new()
    }

    fn block(&mut self, block: Block) {
        let function = self.function;
        if let &[from] = self.graph.predecessors(block)
            && let Exit::Branch(condition, [yes, _]) = function[from].exit
        {
            self.assume(&function[condition], block == yes);
        }
        for &value in &function[block].insts {
            self.intervals[value.index()] = self.evaluate(value);
        }
        let Exit::Jump(target, args) = &function[block].exit else { return };
        let goes_back = self.graph.rank(*target) <= self.graph.rank(block);
        for (&param, &arg) in function[*target].params.iter().zip(args) {
            let (old, passed) = (self.intervals[param.index()], self.get(arg));
            let new = if goes_back { old.widen(passed, function[param].ty) } else { old.join(passed) };
            self.intervals[param.index()] = new;
            self.is_settled &= !goes_back || new == old;
        }
    }

    fn get(&self, value: Value) -> Interval {
        self.narrowed.get(value).unwrap_or(self.intervals[value.index()])
    }

    fn assume(&mut self, test: &Inst, holds: bool) {
        let (Op::Binary(operator), &[left, right]) = (test.op, &test.args[..]) else { return };
        if !matches!(self.function[left].ty, Type::Int | Type::I32) {
            return;
        }
        let (a, b) = (self.get(left), self.get(right));
        let (a, b) = match (operator, holds) {
            (Binary::Lt, true) => (a.at_most(b.high - 1), b.at_least(a.low + 1)),
            (Binary::Le, true) => (a.at_most(b.high), b.at_least(a.low)),
            (Binary::Lt, false) => (a.at_least(b.low), b.at_most(a.high)),
            (Binary::Le, false) => (a.at_least(b.low + 1), b.at_most(a.high - 1)),
            (Binary::Below, true) if b.low >= 0 => (a.at_least(0).at_most(b.high - 1), b.at_least(1)),
            (Binary::Eq, true) => (a.meet(b), a.meet(b)),
            (Binary::Eq, false) => (a.apart_from(b), b.apart_from(a)),
            _ => return,
        };
        self.narrow(left, a);
        self.narrow(right, b);
    }

    fn narrow(&mut self, value: Value, interval: Interval) {
        let inst = &self.function[value];
        if !matches!(inst.op, Op::Const(_)) {
            self.narrowed.set(value, interval);
        }
        // An `Int` is the same number boxed or not.
        if inst.op == Op::Unbox && inst.ty == Type::Int {
            self.narrowed.set(inst.args[0], interval);
        }
    }

    fn evaluate(&mut self, value: Value) -> Interval {
        let inst = &self.function[value];
        let all = Interval::of_type(inst.ty);
        match inst.op {
            _ if inst.ty == Type::Float => all,
            Op::Unary(Unary::BitLength) => Interval::new(0, 60),
            Op::Length => Interval::new(0, i32::MAX.into()),
            Op::LoadElement(Element::Byte) => Interval::new(0, u8::MAX.into()),
            Op::LoadElement(Element::Unit) => Interval::new(0, u32::MAX.into()),
            Op::Payload => all.at_least(0),
            Op::Box | Op::Unbox | Op::Convert => self.get(inst.args[0]).wrapped(inst.ty),
            Op::Select => self.get(inst.args[1]).join(self.get(inst.args[2])),
            Op::Binary(operator) if is_integer(self.function, value) => {
                let (a, b) = (self.get(inst.args[0]), self.get(inst.args[1]));
                if a.is_empty() || b.is_empty() {
                    return Interval::EMPTY;
                }
                self.rewrites.extend(improve(operator, a, b).map(|rewrite| (value, rewrite)));
                a.exact(operator, b, inst.ty).filter(|_| !operator.gives_bool()).unwrap_or(all)
            }
            _ => all,
        }
    }
}

fn improve(operator: Binary, a: Interval, b: Interval) -> Option<Rewrite> {
    let are_natural = a.low >= 0 && b.low >= 0;
    let power_of_two = (are_natural && b.low == b.high && b.low.count_ones() == 1).then_some(b.low);
    a.compare(operator, b).map(Rewrite::Decided).or_else(|| match operator {
        Binary::AddOverflows | Binary::SubOverflows | Binary::MulOverflows => {
            a.exact(operator, b, Type::Int).map(|_| Rewrite::Decided(false))
        }
        Binary::Below => are_natural.then_some(Rewrite::Cheaper(Binary::Lt, None)),
        Binary::Div => power_of_two.map(|divisor| Rewrite::Cheaper(Binary::Shr, Some(divisor.ilog2().into()))),
        Binary::Rem => power_of_two.map(|divisor| Rewrite::Cheaper(Binary::And, Some(divisor - 1))),
        _ => None,
    })
}
