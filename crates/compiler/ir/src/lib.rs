//! The SSA intermediate representation, and graph algorithms for any IR. `docs/ir.md` is the tour.
//!
//! Invariant: nothing here knows a language. A front end spells out every rule of its own in these operations.

mod builder;
mod constant;
mod edit;
mod front_end;
mod function;
pub mod graph;
mod module;
mod op;
mod scoped;
mod sets;
mod ssa;
pub mod text;
mod verify;

pub use builder::Builder;
pub use constant::{Const, StaticData};
pub use dragoman_runtime::image::LIST_ENTRY;
pub use dragoman_runtime::shape::{Element, Form};
pub use dragoman_runtime::{Effect, Primitive, Shape, Type};
pub use front_end::{FrontEnd, Lowered, Session};
pub use function::{Args, Block, BlockData, Exit, Function, Hint, Inst, Value};
pub use module::{
    Entries, Field, FieldData, Func, Global, GlobalData, Module, Name, ShapeData, Site, SiteData, Static,
};
pub use op::{Binary, Op, Trait, Unary};
pub use scoped::Scoped;
pub use sets::{Set, Sets};
pub use verify::verify;
