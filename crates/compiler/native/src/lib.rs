//! The native back end: a lowered module becomes machine code through Cranelift.
//!
//! The code holds no absolute address, so one [`Image`] serves the JIT and object files alike.
//!
//! Invariant: the back end cannot tell which language a function came from.

mod disassemble;
mod layout;
mod link;
mod object_file;
mod roots;
mod statics;
mod stubs;
mod target;
mod translate;
mod unit;

use dragoman_base::{Sources, Span};
use dragoman_ir::Module;
use dragoman_runtime::{Image, Symbols};

pub use disassemble::disassemble;
pub use object_file::{RUNTIME_ARCHIVE, object_file, runtime_libraries};
pub use target::Processor;

use crate::layout::Layouts;
use crate::statics::StaticArea;
use crate::target::Target;

/// Compiles a module, or the pieces of an open module one after another.
pub struct Compiler {
    target: Target,
    statics: StaticArea,
    /// How many shapes the earlier images described.
    known_shapes: usize,
}

pub struct Compiled {
    pub image: Image,
    pub routines: Vec<Routine>,
}

/// Where a function or a stub lies in the code, and what each part of it came from.
pub struct Routine {
    pub name: String,
    pub code: std::ops::Range<u32>,
    /// Offsets from the routine's start, in order.
    pub spans: Vec<(std::ops::Range<u32>, Span)>,
}

impl Compiler {
    pub fn new(processor: Processor, optimizes: bool) -> Result<Self, String> {
        Ok(Self { target: Target::new(processor, optimizes)?, statics: StaticArea::default(), known_shapes: 0 })
    }

    /// `symbols` are those of the machine that will load the image. The error is a limit that the program passes.
    pub fn compile(&mut self, module: &Module, sources: &Sources, symbols: &mut Symbols) -> Result<Compiled, String> {
        let known_symbols = symbols.names().len();
        let functions = module.reachable(module.roots());
        let layouts = Layouts::new(module);
        self.statics.place(module, &layouts, &functions, symbols);
        let context = translate::Shared { module, layouts: &layouts, statics: &self.statics, target: &self.target };
        let units = unit::compile_all(&context, &functions)?;
        let mut linked = link::link(module, sources, units);
        let new_shapes = module
            .declared_shapes()
            .filter(|&shape| shape.index() >= self.known_shapes || module[shape].functions().next().is_some());
        let shapes = new_shapes.map(|shape| (shape, linked.describe(module, &layouts, shape, symbols))).collect();
        self.known_shapes = module.shape_count();
        let image = &mut linked.compiled.image;
        (image.shapes, image.statics) = (shapes, self.statics.take_new());
        image.symbols = symbols.names()[known_symbols..].to_vec();
        Ok(linked.compiled)
    }
}
