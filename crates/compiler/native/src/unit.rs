//! Running Cranelift on each function and stub, on all cores when there is enough code.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};

use cranelift_codegen::binemit::Reloc;
use cranelift_codegen::control::ControlPlane;
use cranelift_codegen::ir::ExternalName;
use cranelift_codegen::isa::TargetIsa;
use cranelift_codegen::{CodegenError, Context, FinalizedRelocTarget};
use cranelift_frontend::FunctionBuilderContext;
use dragoman_ir::{Func, Site};
use rustc_hash::FxHashSet;

use crate::stubs::{self, Stub};
use crate::translate::{self, Notes, Shared};

/// Below this many instructions, starting a thread costs more than it saves.
const LEAST_PARALLEL_WORK: usize = 400;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Callee {
    Function(Func),
    Stub(Stub),
}

/// The machine code of one function or stub, before it has a place.
pub struct Unit {
    pub callee: Callee,
    pub code: Vec<u8>,
    pub links: Vec<Link>,
    pub calls: Vec<Call>,
    pub sites: Vec<(Range<u32>, Site)>,
}

pub struct Link {
    pub offset: u32,
    pub kind: Reloc,
    pub addend: i64,
    pub target: Callee,
}

pub struct Call {
    pub return_offset: u32,
    pub site: Site,
    pub roots: Box<[u32]>,
}

/// The functions in their order, and then the stubs that they need.
pub fn compile_all(shared: &Shared, functions: &[Func]) -> Result<Vec<Unit>, String> {
    let size = |index: usize| shared.module[functions[index]].values.len();
    // The largest go first, so that no core is left with one at the end.
    let mut queue: Vec<usize> = (0..functions.len()).collect();
    queue.sort_by_key(|&index| std::cmp::Reverse(size(index)));
    let next = AtomicUsize::new(0);
    let work = || {
        let mut worker = Worker::default();
        let jobs = std::iter::from_fn(|| queue.get(next.fetch_add(1, Ordering::Relaxed)));
        jobs.map(|&index| (index, worker.compile(shared, Callee::Function(functions[index])))).collect::<Vec<_>>()
    };
    let wanted = (0..functions.len()).map(size).sum::<usize>() / LEAST_PARALLEL_WORK;
    let helpers =
        if wanted == 0 { 0 } else { wanted.min(std::thread::available_parallelism().map_or(1, usize::from) - 1) };
    let mut results = std::thread::scope(|scope| {
        // A thread that cannot be started leaves more for the others.
        let start = |_| std::thread::Builder::new().spawn_scoped(scope, work).ok();
        let threads: Vec<_> = (0..helpers).filter_map(start).collect();
        let mut results = work();
        results.extend(
            threads
                .into_iter()
                .flat_map(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))),
        );
        results
    });
    results.sort_by_key(|&(index, _)| index);
    let mut units = results.into_iter().map(|(_, unit)| unit).collect::<Result<Vec<Unit>, String>>()?;

    let (mut worker, mut seen, mut scanned) = (Worker::default(), FxHashSet::default(), 0);
    while let Some(unit) = units.get(scanned) {
        let targets = unit.links.iter().map(|link| link.target);
        let needed: Vec<Callee> =
            targets.filter(|&target| matches!(target, Callee::Stub(_)) && seen.insert(target)).collect();
        for stub in needed {
            units.push(worker.compile(shared, stub)?);
        }
        scanned += 1;
    }
    Ok(units)
}

/// Cranelift's buffers, which are worth keeping from one function to the next.
struct Worker {
    context: Context,
    builder: FunctionBuilderContext,
}

impl Default for Worker {
    fn default() -> Self {
        Self { context: Context::new(), builder: FunctionBuilderContext::new() }
    }
}

impl Worker {
    fn compile(&mut self, shared: &Shared, callee: Callee) -> Result<Unit, String> {
        self.context.clear();
        let (notes, isa): (Notes, &dyn TargetIsa) = match callee {
            Callee::Function(func) => translate::function(shared, func, &mut self.context.func, &mut self.builder),
            Callee::Stub(stub) => {
                (stubs::write(shared, stub, &mut self.context.func, &mut self.builder), &*shared.target.quick)
            }
        };
        match self.context.compile(isa, &mut ControlPlane::default()).map_err(|error| error.inner) {
            Ok(_) => Ok(self.finish(callee, &notes)),
            Err(CodegenError::ImplLimitExceeded | CodegenError::CodeTooLarge) => Err(format!(
                "`{}` is too large to compile; split it into smaller functions",
                callee.name(shared.module)
            )),
            Err(error) => {
                panic!("Cranelift rejects `{}`: {error:?}\n{}", callee.name(shared.module), self.context.func)
            }
        }
    }

    fn finish(&self, callee: Callee, notes: &Notes) -> Unit {
        let buffer = &self.context.compiled_code().expect("the function has just been compiled").buffer;
        let links = buffer.relocs().iter().map(|reloc| {
            let FinalizedRelocTarget::ExternalName(ExternalName::User(name)) = reloc.target else {
                panic!("compiled code refers to {:?}", reloc.target)
            };
            let target = notes.callees[self.context.func.params.user_named_funcs()[name].index as usize];
            Link { offset: reloc.offset, kind: reloc.kind, addend: reloc.addend, target }
        });
        // Each source location is the index of a place in the notes.
        let ranges = buffer.get_srclocs_sorted();
        let place = |index: usize| notes.places.get(ranges[index].loc.bits() as usize);
        let first_slot = notes
            .slots
            .zip(buffer.frame_layout())
            .map_or(0, |(slots, frame)| (frame.frame_to_fp_offset - frame.stackslots[slots].offset) / 8);
        let calls = buffer.call_sites().filter_map(|call| {
            let index = ranges.partition_point(|range| range.start < call.ret_addr).checked_sub(1)?;
            let (site, slots) = place(index).filter(|_| call.ret_addr <= ranges[index].end)?;
            Some(Call {
                return_offset: call.ret_addr,
                site: *site,
                roots: slots.iter().map(|slot| first_slot - slot).collect(),
            })
        });
        let sites =
            (0..ranges.len()).filter_map(|index| Some((ranges[index].start..ranges[index].end, place(index)?.0)));
        Unit {
            callee,
            code: buffer.data().to_vec(),
            links: links.collect(),
            calls: calls.collect(),
            sites: sites.collect(),
        }
    }
}

impl Callee {
    pub fn name(self, module: &dragoman_ir::Module) -> String {
        match self {
            Callee::Function(func) => module[func].name.clone(),
            Callee::Stub(Stub::Cold(func)) => format!("stub:{}", module[func].name),
            Callee::Stub(Stub::Primitive(primitive)) => format!("stub:{}", primitive.name),
            Callee::Stub(Stub::Remember) => "stub:remember".into(),
        }
    }
}
