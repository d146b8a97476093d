//! The templates of `syntax-rules`.

use std::ops::Range;

use dragoman_base::Span;
use rustc_hash::FxHashMap;

use super::pattern::{Match, Variables};
use super::rules::Vocabulary;
use super::{Expander, MAX_DEPTH, Outcome};
use crate::syntax::{Kind, Name, Scope, Syntax};

#[derive(Debug)]
pub struct Template {
    root: Part,
    mentions: Vec<Mention>,
}

/// One place where a template has a pattern variable.
#[derive(Debug)]
struct Mention {
    variable: usize,
    /// How many ellipses follow it here, beyond those that followed it in the pattern.
    spare_ellipses: usize,
}

#[derive(Debug)]
enum Part {
    Mention(usize),
    /// A name or a constant.
    Leaf(Syntax),
    Sequence {
        items: Vec<Item>,
        tail: Option<Box<Part>>,
        is_vector: bool,
        span: Span,
    },
}

#[derive(Debug)]
struct Item {
    part: Part,
    ellipses: usize,
    mentions: Range<usize>,
}

struct Compiler<'a> {
    expander: &'a mut Expander,
    vocabulary: &'a Vocabulary,
    variables: &'a Variables,
    mentions: Vec<Mention>,
}

struct Transcriber<'a> {
    expander: &'a mut Expander,
    /// For each mention, the part of its variable's match that the ellipses have come to, and its spare ellipses.
    cursors: Vec<(&'a Match, usize)>,
    aliases: FxHashMap<Name, Name>,
    scope: Scope,
    form: &'a Syntax,
}

impl Expander {
    pub(super) fn template(
        &mut self,
        syntax: &Syntax,
        vocabulary: &Vocabulary,
        variables: &Variables,
    ) -> Outcome<Template> {
        let mut compiler = Compiler { expander: self, vocabulary, variables, mentions: Vec::new() };
        Ok(Template { root: compiler.part(syntax, 0, false)?, mentions: compiler.mentions })
    }

    /// Fills in a template for the use `form` of a macro that was defined in `scope`.
    pub(super) fn transcribe(
        &mut self,
        template: &Template,
        found: &[Match],
        scope: Scope,
        form: &Syntax,
    ) -> Outcome<Syntax> {
        let cursors =
            template.mentions.iter().map(|mention| (&found[mention.variable], mention.spare_ellipses)).collect();
        let result =
            Transcriber { expander: self, cursors, aliases: FxHashMap::default(), scope, form }.part(&template.root)?;
        if result.depth() > MAX_DEPTH { Err(self.too_deep(form)) } else { Ok(result) }
    }
}

impl Compiler<'_> {
    /// `depth` ellipses follow `syntax`. Inside `(... template)`, an ellipsis is an ordinary name.
    fn part(&mut self, syntax: &Syntax, depth: usize, is_escaped: bool) -> Outcome<Part> {
        let (items, tail) = match &syntax.kind {
            Kind::Name(name) if let Some(&variable) = self.variables.numbers.get(name) => {
                let Some(spare_ellipses) = depth.checked_sub(self.variables.depths[variable]) else {
                    let message =
                        format!("`{}` needs as many ellipses here as in the pattern", self.expander.text(*name));
                    return Err(self.expander.error(syntax, message));
                };
                self.mentions.push(Mention { variable, spare_ellipses });
                return Ok(Part::Mention(self.mentions.len() - 1));
            }
            Kind::Name(_) if self.is_ellipsis(syntax, is_escaped) => {
                return Err(self.expander.error(syntax, "an ellipsis must follow a template"));
            }
            Kind::List(items) if items.len() == 2 && self.is_ellipsis(&items[0], is_escaped) => {
                return self.part(&items[1], depth, true);
            }
            Kind::List(_) | Kind::Dotted(_) => syntax.as_chain(),
            Kind::Vector(items) => (&items[..], None),
            _ => return Ok(Part::Leaf(syntax.clone())),
        };
        Ok(Part::Sequence {
            items: self.items(items, depth, is_escaped)?,
            tail: tail.map(|tail| self.part(tail, depth, is_escaped).map(Box::new)).transpose()?,
            is_vector: matches!(syntax.kind, Kind::Vector(_)),
            span: written_at(syntax),
        })
    }

    fn items(&mut self, mut unread: &[Syntax], depth: usize, is_escaped: bool) -> Outcome<Vec<Item>> {
        let mut items = Vec::new();
        while let [syntax, rest @ ..] = unread {
            let ellipses = rest.iter().take_while(|next| self.is_ellipsis(next, is_escaped)).count();
            let first = self.mentions.len();
            let part = self.part(syntax, depth + ellipses, is_escaped)?;
            if ellipses > 0 && !self.mentions[first..].iter().any(|mention| mention.spare_ellipses <= depth) {
                return Err(self.expander.error(&rest[0], "nothing before this ellipsis repeats in the pattern"));
            }
            items.push(Item { part, ellipses, mentions: first..self.mentions.len() });
            unread = &rest[ellipses..];
        }
        Ok(items)
    }

    fn is_ellipsis(&mut self, syntax: &Syntax, is_escaped: bool) -> bool {
        !is_escaped && self.expander.is_ellipsis(syntax, self.vocabulary)
    }
}

impl<'a> Transcriber<'a> {
    fn part(&mut self, part: &Part) -> Outcome<Syntax> {
        self.expander.spend(1, self.form)?;
        let span = self.form.span;
        let (mut syntax, template) = match part {
            Part::Mention(mention) => match self.cursors[*mention].0 {
                Match::One(syntax) => return Ok(syntax.clone()),
                _ => return Err(self.expander.error(self.form, "a template has too few ellipses")),
            },
            Part::Leaf(leaf) => (Syntax::new(self.renamed(leaf), span), written_at(leaf)),
            Part::Sequence { items, tail, is_vector, span: template } => {
                let mut copies = Vec::with_capacity(items.len());
                items.iter().try_for_each(|item| self.repeat(item, item.ellipses, &mut copies))?;
                let tail = tail.as_ref().map(|tail| self.part(tail)).transpose()?;
                self.expander.spend(tail.as_ref().map_or(0, |tail| tail.parts().len()), self.form)?;
                let copy = if *is_vector {
                    Syntax::new(Kind::Vector(copies.into()), span)
                } else {
                    Syntax::list(copies, tail, span)
                };
                (copy, *template)
            }
        };
        syntax.template = template;
        Ok(syntax)
    }

    fn renamed(&mut self, leaf: &Syntax) -> Kind {
        let Some(name) = leaf.as_name() else { return leaf.kind.clone() };
        Kind::Name(*self.aliases.entry(name).or_insert_with(|| self.expander.tables.names.alias(name, self.scope)))
    }

    /// An ellipsis steps through the variables that have no ellipsis to spare, and those that were matched with them.
    /// The others stay as they are.
    fn repeat(&mut self, item: &Item, ellipses: usize, copies: &mut Vec<Syntax>) -> Outcome<()> {
        if ellipses == 0 {
            copies.push(self.part(&item.part)?);
            return Ok(());
        }
        let saved = self.cursors[item.mentions.clone()].to_vec();
        let repeated =
            |cursor: &'a Match| if let Match::Many { items, group } = cursor { Some((items, *group)) } else { None };
        let drivers: Vec<_> =
            saved.iter().filter(|(_, spare)| *spare == 0).filter_map(|(cursor, _)| repeated(cursor)).collect();
        let count = drivers.first().map(|(items, _)| items.len());
        let Some(count) = count.filter(|&count| drivers.iter().all(|(items, _)| items.len() == count)) else {
            return Err(self.expander.error(self.form, "the macro pairs up lists of different lengths"));
        };
        for index in 0..count {
            for (slot, &(cursor, spare)) in self.cursors[item.mentions.clone()].iter_mut().zip(&saved) {
                *slot = match repeated(cursor) {
                    Some((items, group)) if items.len() == count && drivers.iter().any(|driver| driver.1 == group) => {
                        (&items[index], spare)
                    }
                    _ => (cursor, spare.saturating_sub(1)),
                };
            }
            self.repeat(item, ellipses - 1, copies)?;
        }
        self.cursors[item.mentions.clone()].copy_from_slice(&saved);
        Ok(())
    }
}

fn written_at(syntax: &Syntax) -> Span {
    if syntax.template == Span::NONE { syntax.span } else { syntax.template }
}
