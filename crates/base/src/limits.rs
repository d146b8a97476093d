//! The limits on input that every language shares.

/// The largest source file. Positions are 32 bits wide and count through all the files of a program.
pub const MAX_SOURCE_BYTES: usize = 64 << 20;

/// The deepest nesting. Parsers and tree walks recurse, so this bounds the stack that they need.
pub const MAX_NESTING: usize = 10_000;
