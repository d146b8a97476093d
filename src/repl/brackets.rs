//! Pairs of brackets among an entry's tokens. Those in strings and comments are no tokens, so they do not count.

use std::ops::Range;

use dragoman_base::TokenClass;

pub type Token = (Range<usize>, TokenClass);

/// How many more brackets open than close.
pub fn balance(tokens: &[Token]) -> isize {
    tokens.iter().map(step).sum()
}

/// The indices of the bracket that the cursor has just passed or is about to enter, and of its partner.
pub fn pair_at(tokens: &[Token], cursor: usize) -> Option<[usize; 2]> {
    let passed = tokens.iter().position(|(range, class)| *class == TokenClass::Close && range.end == cursor);
    let index = passed.or_else(|| tokens.iter().position(|token| step(token) != 0 && token.0.start == cursor))?;
    let mut depth = 0;
    let is_partner = |&other: &usize| {
        depth += step(&tokens[other]);
        depth == 0
    };
    let partner = match tokens[index].1 {
        TokenClass::Open => (index..tokens.len()).find(is_partner),
        _ => (0..=index).rev().find(is_partner),
    };
    Some([index, partner?])
}

fn step((_, class): &Token) -> isize {
    isize::from(*class == TokenClass::Open) - isize::from(*class == TokenClass::Close)
}
