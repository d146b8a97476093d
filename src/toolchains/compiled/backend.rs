//! From a module to running code: the steps that `run`, `build`, `show` and the REPL share.

use dragoman_base::{Sources, View};
use dragoman_ir::{Module, text};
use dragoman_native::{Compiled, Compiler, Processor};
use dragoman_runtime::{Budget, Console, Image, Instance, Stop, Symbols, Value};

use crate::failure::{Failure, RUNTIME_ERROR, SOURCE_ERROR};

pub struct Backend {
    compiler: Compiler,
    optimizes: bool,
}

impl Backend {
    pub fn new(processor: Processor, optimizes: bool) -> Result<Self, Failure> {
        let compiler = Compiler::new(processor, optimizes).map_err(|problem| Failure::new(RUNTIME_ERROR, problem))?;
        Ok(Self { compiler, optimizes })
    }

    pub fn compile(
        &mut self,
        mut module: Module,
        sources: &Sources,
        symbols: &mut Symbols,
    ) -> Result<Compiled, Failure> {
        dragoman_opt::optimize(&mut module, self.optimizes);
        self.compiler.compile(&module, sources, symbols).map_err(|limit| Failure::new(SOURCE_ERROR, limit))
    }

    pub fn show(mut self, stage: &str, mut module: Module, sources: &Sources) -> Result<View, Failure> {
        if stage == "asm" {
            let compiled = self.compile(module, sources, &mut Symbols::default())?;
            return Ok(dragoman_native::disassemble(&compiled, sources));
        }
        if stage == "opt" {
            dragoman_opt::optimize(&mut module, self.optimizes);
        }
        Ok(text::view(&module))
    }
}

pub fn start(budget: Budget, static_bytes: usize, console: Console) -> Result<Instance, Failure> {
    Instance::new(budget, static_bytes, console)
        .map_err(|error| Failure::new(RUNTIME_ERROR, format!("cannot reserve the program's memory: {error}")))
}

/// Loads and runs an image. The inner error is how the program ended.
pub fn run(instance: &mut Instance, image: Image) -> Result<Result<Value, Stop>, Failure> {
    instance.execute(image).map_err(|error| Failure::new(RUNTIME_ERROR, format!("cannot load the program: {error}")))
}
