//! Guesses at what kind of value each one is, from literals and from how it is used.
//!
//! They only choose which fast paths to emit. A wrong guess costs speed, never correctness.

use crate::bytecode::ConstantKind;
use crate::ir::{Function, InstData, Op, Value};

/// In the order in which they win when a local is assigned several.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Guess {
    Int,
    Unknown,
    Float,
    /// Not a number.
    Other,
}

pub struct Guesses {
    values: Vec<Guess>,
}

impl Guesses {
    pub fn new(function: &Function) -> Self {
        let code = function.code;
        let mut guesses = Self { values: vec![Guess::Unknown; function.makers.len()] };
        let mut locals: Vec<Guess> = (0..code.local_count())
            .map(|local| if local < code.parameter_count() { Guess::Unknown } else { Guess::Int })
            .collect();
        // Three rounds carry a guess through a few assignments, which is as far as it is worth trusting.
        for _ in 0..3 {
            for inst in function.insts.values() {
                if inst.op == Op::StoreLocal {
                    let local = &mut locals[inst.argument as usize];
                    *local = guesses.of(inst.inputs[0]).max(*local);
                }
                for &output in &inst.outputs {
                    guesses.values[output.as_u32() as usize] = match function.maker(output) {
                        Some(maker) if maker.op == Op::LoadLocal => locals[maker.argument as usize],
                        Some(maker) => guesses.of_result(function, maker),
                        None => Guess::Unknown,
                    };
                }
            }
        }
        guesses
    }

    pub fn of(&self, value: Value) -> Guess {
        self.values[value.as_u32() as usize]
    }

    fn of_result(&self, function: &Function, inst: &InstData) -> Guess {
        use Op::*;
        let widest = || inst.inputs.iter().map(|&input| self.of(input)).max().unwrap_or(Guess::Unknown);
        match inst.op {
            SmallInt | GetLength => Guess::Int,
            Constant => match function.constant_of(inst).kind {
                ConstantKind::Int(_) => Guess::Int,
                ConstantKind::Float(_) => Guess::Float,
                ConstantKind::None | ConstantKind::Bool(_) => Guess::Unknown,
                _ => Guess::Other,
            },
            Binary | Unary => match (inst.operator(), widest()) {
                (_, Guess::Other) => Guess::Other,
                ("/", _) => Guess::Float,
                ("<<" | ">>", _) => Guess::Int,
                ("&" | "//" | "%", Guess::Unknown) if self.of(inst.inputs[1]) == Guess::Int => Guess::Int,
                (_, guess) => guess,
            },
            Next if iterates_over_range(function, inst) => Guess::Int,
            Call => match function.call(inst).loader.map_or("", |loader| function.name_of(loader)) {
                "len" | "int" | "ord" | "find" | "index" | "start" | "end" => Guess::Int,
                "float" | "sqrt" | "sin" | "cos" | "exp" | "log" | "random" => Guess::Float,
                "str" | "repr" | "chr" | "list" | "tuple" | "set" | "sorted" | "join" | "strip" | "lstrip"
                | "rstrip" | "lower" | "upper" | "replace" | "format" | "group" | "split" => Guess::Other,
                _ => Guess::Unknown,
            },
            BuildTuple | BuildList | BuildSet | BuildDict | BuildKeyedDict | BuildSlice | BuildString | Format
            | LoadSlice | ListToTuple => Guess::Other,
            _ => Guess::Unknown,
        }
    }
}

/// Whether the [`Op::Next`] of a loop seems to take its items from `range(...)`.
pub fn iterates_over_range(function: &Function, next: &InstData) -> bool {
    let mut maker = function.maker(next.kept[0]);
    while let Some(conversion) = maker.filter(|maker| maker.op == Op::GetIterator) {
        maker = function.maker(conversion.inputs[0]);
    }
    let loader = maker.filter(|maker| maker.op == Op::Call).and_then(|call| function.call(call).loader);
    loader.is_some_and(|loader| function.name_of(loader) == "range")
}
