//! Cutting an open module into the pieces that are compiled one after another.

use dragoman_ir::{Func, Module};

/// Remembers how much of a growing module has been handed out.
#[derive(Default)]
pub struct Increments {
    /// The number of clauses and methods that each shape had, by its number.
    known: Vec<usize>,
}

impl Increments {
    /// A module with the new entry function and the functions of the shapes that are new or have grown. What these
    /// call directly is compiled again with them, so that it can be inlined.
    pub fn next(&mut self, module: &Module) -> Module {
        let continues = !self.known.is_empty();
        self.known.resize(module.shape_count(), 0);
        let (mut roots, mut unchanged): (Vec<Func>, Vec<_>) = (vec![module.entry], Vec::new());
        roots.extend(module.bad_call.into_iter().chain(module.bad_invoke));
        for shape in module.declared_shapes() {
            let count = module[shape].functions().count();
            if std::mem::replace(&mut self.known[shape.index()], count) == count {
                unchanged.push(shape);
            } else {
                roots.extend(module[shape].functions());
            }
        }
        let mut piece = module.fork(roots);
        piece.continues = continues;
        for shape in unchanged {
            (piece[shape].clauses, piece[shape].methods) = (Vec::new(), Vec::new());
        }
        piece
    }
}
