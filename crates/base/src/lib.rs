//! What every language and tool shares: source files, diagnostics, and the form in which a stage is shown.
//!
//! Invariant: this crate knows no language, and does no I/O.

mod diagnostic;
mod editing;
mod language;
pub mod limits;
mod render;
mod source;
pub mod spelling;
mod view;

pub use diagnostic::{Diagnostic, Fix, Frame, Label, Severity, has_errors};
pub use editing::{Editing, TokenClass};
pub use language::{Language, Stage};
pub use render::{render_json, render_plain, render_rich};
pub use source::{Position, SourceFile, Sources, Span, TooLarge};
pub use view::{Line, Node, Row, Section, Table, View};
