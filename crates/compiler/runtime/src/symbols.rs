//! Interned names. A symbol is an immediate that holds its number here.

use rustc_hash::FxHashMap;

use crate::{Shape, Value};

#[derive(Debug, Default, Clone)]
pub struct Symbols {
    names: Vec<String>,
    numbers: FxHashMap<String, u32>,
}

impl Symbols {
    pub fn intern(&mut self, name: &str) -> Value {
        let number = self.numbers.get(name).copied().unwrap_or_else(|| {
            self.numbers.insert(name.into(), self.names.len() as u32);
            self.names.push(name.into());
            self.names.len() as u32 - 1
        });
        Value::immediate(Shape::SYMBOL, number.into())
    }

    pub fn name(&self, symbol: Value) -> &str {
        &self.names[symbol.payload() as usize]
    }

    /// All the names, in the order of their numbers.
    pub fn names(&self) -> &[String] {
        &self.names
    }
}
