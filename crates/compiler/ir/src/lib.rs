//! The SSA intermediate representation, and graph algorithms for any IR.

pub mod graph;
