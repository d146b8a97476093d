//! The patterns of `syntax-rules`.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::keywords::Keyword;
use super::rules::Vocabulary;
use super::{Expander, Outcome};
use crate::syntax::{Kind, Name, Scope, Syntax};

#[derive(Debug)]
pub enum Pattern {
    Anything,
    Variable(usize),
    Literal(Name),
    Constant(Syntax),
    List(Box<Items>),
    Vector(Box<Pattern>),
}

/// `(before ... repeated <ellipsis> after ... . tail)`
#[derive(Debug, Default)]
pub struct Items {
    before: Vec<Pattern>,
    /// With the variables that it binds.
    repeated: Option<(Pattern, Range<usize>)>,
    after: Vec<Pattern>,
    tail: Option<Pattern>,
}

/// The variables of one pattern, numbered from left to right.
#[derive(Default)]
pub struct Variables {
    pub numbers: FxHashMap<Name, usize>,
    /// How many ellipses follow each.
    pub depths: Vec<usize>,
}

/// What a variable matched.
#[derive(Debug, Clone)]
pub enum Match {
    Missing,
    One(Syntax),
    /// `group` is the same for the variables that one ellipsis repeated.
    Many {
        items: Vec<Match>,
        group: usize,
    },
}

impl Variables {
    pub fn count(&self) -> usize {
        self.depths.len()
    }
}

impl Expander {
    fn pattern(&mut self, syntax: &Syntax, vocabulary: &Vocabulary, variables: &mut Variables) -> Outcome<Pattern> {
        Ok(match &syntax.kind {
            Kind::Name(name) if vocabulary.literals.contains(name) => Pattern::Literal(*name),
            Kind::Name(_) if self.is_ellipsis(syntax, vocabulary) => {
                return Err(self.error(syntax, "an ellipsis must follow a pattern, and a list may have only one"));
            }
            Kind::Name(_) if self.is_keyword(syntax, Keyword::Underscore, vocabulary.scope) => Pattern::Anything,
            Kind::Name(name) => {
                if variables.numbers.insert(*name, variables.count()).is_some() {
                    return Err(self.error(syntax, format!("`{}` is in this pattern twice", self.text(*name))));
                }
                variables.depths.push(0);
                Pattern::Variable(variables.count() - 1)
            }
            Kind::List(_) | Kind::Dotted(_) => {
                let (items, tail) = syntax.as_chain();
                self.list_pattern(items, tail, vocabulary, variables)?
            }
            Kind::Vector(items) => Pattern::Vector(Box::new(self.list_pattern(items, None, vocabulary, variables)?)),
            _ => Pattern::Constant(syntax.clone()),
        })
    }

    pub(super) fn list_pattern(
        &mut self,
        items: &[Syntax],
        tail: Option<&Syntax>,
        vocabulary: &Vocabulary,
        variables: &mut Variables,
    ) -> Outcome<Pattern> {
        let mut list = Items::default();
        let mut items = items.iter().peekable();
        while let Some(item) = items.next() {
            let first = variables.count();
            let pattern = self.pattern(item, vocabulary, variables)?;
            if list.repeated.is_some() {
                list.after.push(pattern);
            } else if items.next_if(|next| self.is_ellipsis(next, vocabulary)).is_some() {
                variables.depths[first..].iter_mut().for_each(|depth| *depth += 1);
                list.repeated = Some((pattern, first..variables.count()));
            } else {
                list.before.push(pattern);
            }
        }
        list.tail = tail.map(|tail| self.pattern(tail, vocabulary, variables)).transpose()?;
        Ok(Pattern::List(Box::new(list)))
    }

    /// Whether `input` fits. `scopes` are those of the macro's use and of its definition.
    pub(super) fn matches(
        &mut self,
        pattern: &Pattern,
        input: &Syntax,
        scopes: (Scope, Scope),
        found: &mut [Match],
    ) -> Outcome<bool> {
        self.spend(1, input)?;
        Ok(match (pattern, &input.kind) {
            (Pattern::Anything, _) => true,
            (Pattern::Variable(number), _) => {
                found[*number] = Match::One(input.clone());
                true
            }
            (Pattern::Literal(literal), Kind::Name(name)) => {
                self.mean_the_same((*name, scopes.0), (*literal, scopes.1))
            }
            (Pattern::Constant(constant), Kind::Atom(atom)) => constant.as_atom() == Some(atom),
            (Pattern::Constant(Syntax { kind: Kind::Bytevector(expected), .. }), Kind::Bytevector(bytes)) => {
                expected == bytes
            }
            (Pattern::List(list), _) => self.matches_list(list, input, scopes, found)?,
            (Pattern::Vector(list), Kind::Vector(items)) => {
                self.matches(list, &Syntax::new(Kind::List(items.clone()), input.span), scopes, found)?
            }
            _ => false,
        })
    }

    fn matches_list(
        &mut self,
        list: &Items,
        input: &Syntax,
        scopes: (Scope, Scope),
        found: &mut [Match],
    ) -> Outcome<bool> {
        let (items, tail) = input.as_chain();
        let Some(spare) = items.len().checked_sub(list.before.len() + list.after.len()) else { return Ok(false) };
        if list.tail.is_none() && (tail.is_some() || (spare > 0 && list.repeated.is_none())) {
            return Ok(false);
        }
        let (before, rest) = items.split_at(list.before.len());
        let (middle, after) = rest.split_at(spare);
        for (pattern, item) in list.before.iter().zip(before).chain(list.after.iter().zip(after)) {
            if !self.matches(pattern, item, scopes, found)? {
                return Ok(false);
            }
        }
        let mut unmatched = middle;
        if let Some((pattern, variables)) = &list.repeated {
            let mut columns = vec![Vec::new(); variables.len()];
            for item in std::mem::take(&mut unmatched) {
                if !self.matches(pattern, item, scopes, found)? {
                    return Ok(false);
                }
                let row = found[variables.clone()].iter_mut().map(|one| std::mem::replace(one, Match::Missing));
                columns.iter_mut().zip(row).for_each(|(column, one)| column.push(one));
            }
            for (slot, items) in found[variables.clone()].iter_mut().zip(columns) {
                *slot = Match::Many { items, group: variables.start };
            }
        }
        let Some(pattern) = &list.tail else { return Ok(true) };
        self.spend(unmatched.len(), input)?;
        self.matches(pattern, &Syntax::list(unmatched.to_vec(), tail.cloned(), input.span), scopes, found)
    }
}
