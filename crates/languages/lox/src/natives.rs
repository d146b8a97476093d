//! The functions that every program starts with. They are ordinary globals, so a program may redefine them.

#[derive(Debug, PartialEq, Eq)]
pub struct Native {
    pub name: &'static str,
    pub arity: usize,
}

/// The book has only `clock`. The others are what the two well-known Lox interpreters written in Lox need.
pub const NATIVES: &[Native] = &[
    Native { name: "clock", arity: 0 },
    Native { name: "getc", arity: 0 },
    Native { name: "chr", arity: 1 },
    Native { name: "print_error", arity: 1 },
    Native { name: "exit", arity: 1 },
    Native { name: "read", arity: 0 },
    Native { name: "utf", arity: 4 },
    Native { name: "printerr", arity: 1 },
];

pub fn named(name: &str) -> Option<&'static Native> {
    NATIVES.iter().find(|native| native.name == name)
}
