//! Data as the expander sees them: with their places, and with names that remember the macro that wrote them.

use std::rc::Rc;

use cranelift_entity::{PrimaryMap, entity_impl};
use dragoman_base::Span;
use dragoman_runtime::lisp::read::Atom;
use rustc_hash::FxHashMap;

#[derive(Debug, Clone)]
pub struct Syntax {
    pub kind: Kind,
    /// Where the user wrote this or, if a macro wrote it, the use of that macro.
    pub span: Span,
    /// The part of a macro's template that this was copied from.
    pub template: Span,
    depth: u32,
}

#[derive(Debug, Clone)]
pub enum Kind {
    Name(Name),
    /// Anything without parts that is not a name.
    Atom(Rc<Atom>),
    List(Rc<[Syntax]>),
    /// At least two items, of which the last follows the dot and is no list.
    Dotted(Rc<[Syntax]>),
    Vector(Rc<[Syntax]>),
    Bytevector(Rc<[u8]>),
    Labelled(u32, Rc<Syntax>),
}

impl Syntax {
    pub fn new(kind: Kind, span: Span) -> Self {
        let mut syntax = Self { kind, span, template: Span::NONE, depth: 0 };
        syntax.depth = syntax.parts().iter().map(|part| part.depth + 1).max().unwrap_or(0);
        syntax
    }

    pub fn atom(atom: Atom, span: Span) -> Self {
        Self::new(Kind::Atom(Rc::new(atom)), span)
    }

    /// `(a . (b))` is the same list as `(a b)`, and `( . a)` is `a`.
    pub fn list(mut items: Vec<Syntax>, tail: Option<Syntax>, span: Span) -> Self {
        let Some(tail) = tail else { return Self::new(Kind::List(items.into()), span) };
        if items.is_empty() {
            return tail;
        }
        match &tail.kind {
            Kind::List(more) | Kind::Dotted(more) => items.extend_from_slice(more),
            _ => items.push(tail.clone()),
        }
        Self::new(if tail.as_list().is_some() { Kind::List(items.into()) } else { Kind::Dotted(items.into()) }, span)
    }

    /// How many levels of parts lie below this.
    pub fn depth(&self) -> usize {
        self.depth as usize
    }

    pub fn parts(&self) -> &[Syntax] {
        match &self.kind {
            Kind::List(items) | Kind::Dotted(items) | Kind::Vector(items) => items,
            Kind::Labelled(_, datum) => std::slice::from_ref(datum),
            Kind::Name(_) | Kind::Atom(_) | Kind::Bytevector(_) => &[],
        }
    }

    pub fn as_name(&self) -> Option<Name> {
        if let Kind::Name(name) = self.kind { Some(name) } else { None }
    }

    pub fn as_atom(&self) -> Option<&Atom> {
        if let Kind::Atom(atom) = &self.kind { Some(atom) } else { None }
    }

    pub fn as_list(&self) -> Option<&[Syntax]> {
        if let Kind::List(items) = &self.kind { Some(items) } else { None }
    }

    /// The cars of a chain of pairs, and its last cdr unless that is the empty list.
    pub fn as_chain(&self) -> (&[Syntax], Option<&Syntax>) {
        match &self.kind {
            Kind::List(items) => (items, None),
            Kind::Dotted(items) => (&items[..items.len() - 1], items.last()),
            _ => (&[], Some(self)),
        }
    }
}

/// A symbol, or an alias for one.
///
/// Each use of a macro gives the names in its template fresh aliases. A binding of an alias captures only that alias,
/// and an alias that nothing binds means what its original meant where the macro was defined. That is all of hygiene.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Name(u32);
entity_impl!(Name);

/// A region of the program with bindings of its own.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Scope(u32);
entity_impl!(Scope);

#[derive(Default)]
pub struct Names {
    entries: PrimaryMap<Name, Entry>,
    symbols: FxHashMap<Rc<str>, Name>,
}

struct Entry {
    text: Rc<str>,
    original: Option<(Name, Scope)>,
}

impl Names {
    pub fn symbol(&mut self, text: &str) -> Name {
        self.symbols.get(text).copied().unwrap_or_else(|| {
            let text: Rc<str> = text.into();
            let name = self.entries.push(Entry { text: text.clone(), original: None });
            self.symbols.insert(text, name);
            name
        })
    }

    pub fn alias(&mut self, original: Name, scope: Scope) -> Name {
        self.entries.push(Entry { text: self.entries[original].text.clone(), original: Some((original, scope)) })
    }

    /// What an alias stands for, and where to look that up.
    pub fn original(&self, name: Name) -> Option<(Name, Scope)> {
        self.entries[name].original
    }

    pub fn text(&self, name: Name) -> &str {
        &self.entries[name].text
    }

    /// The symbol behind any number of aliases.
    pub fn unaliased(&self, name: Name) -> Name {
        self.symbols[self.text(name)]
    }

    /// The written form of `syntax`, which reads back as the same datum.
    pub fn write(&self, syntax: &Syntax) -> String {
        let join = |items: &[Syntax]| items.iter().map(|item| self.write(item)).collect::<Vec<_>>().join(" ");
        match &syntax.kind {
            Kind::Name(name) => Atom::Symbol(self.text(*name).into()).to_string(),
            Kind::Atom(atom) => atom.to_string(),
            Kind::List(items) => format!("({})", join(items)),
            Kind::Dotted(items) => {
                format!("({} . {})", join(&items[..items.len() - 1]), join(&items[items.len() - 1..]))
            }
            Kind::Vector(items) => format!("#({})", join(items)),
            Kind::Bytevector(bytes) => {
                format!("#u8({})", bytes.iter().map(u8::to_string).collect::<Vec<_>>().join(" "))
            }
            Kind::Labelled(label, datum) => format!("#{label}={}", self.write(datum)),
        }
    }
}
