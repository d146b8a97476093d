//! Writing Cranelift's IR: what functions and stubs both need.

use std::ops::{Deref, DerefMut};

use cranelift_codegen::ir::types::{F64, I8, I32, I64};
use cranelift_codegen::ir::{self, AbiParam, AliasRegionData, InstBuilder, MemFlagsData, Signature};
use cranelift_codegen::isa::CallConv;
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
use dragoman_ir::{Func, Module, Primitive, Site, Type};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::layout::Layouts;
use crate::statics::StaticArea;
use crate::target::Target;
use crate::unit::Callee;

/// What all the threads that compile one module read.
pub struct Shared<'a> {
    pub module: &'a Module,
    pub layouts: &'a Layouts,
    pub statics: &'a StaticArea,
    pub target: &'a Target,
}

/// What Cranelift's output refers to by number.
#[derive(Default)]
pub struct Notes {
    pub callees: Vec<Callee>,
    /// By source location: the site, and the slots that hold live pointers during a call there.
    pub places: Vec<(Site, Vec<u32>)>,
    pub slots: Option<ir::StackSlot>,
}

pub struct Emitter<'a> {
    builder: FunctionBuilder<'a>,
    pub shared: &'a Shared<'a>,
    pub notes: Notes,
    imports: FxHashMap<Callee, ir::FuncRef>,
    /// Whether the code that is being written seldom runs.
    pub is_cold: bool,
    /// Stores to one of these regions do not hide what Cranelift knows of another.
    pub heap: MemFlagsData,
    pub frame: MemFlagsData,
    machine: MemFlagsData,
}

pub fn clif_type(ty: Type) -> ir::Type {
    match ty {
        Type::Bool => I8,
        Type::I32 => I32,
        Type::Float => F64,
        Type::Any | Type::Int | Type::Void => I64,
    }
}

pub fn signature(call_conv: CallConv, parameters: impl IntoIterator<Item = Type>, result: Option<Type>) -> Signature {
    let param = |ty: Type| if ty == Type::Bool { AbiParam::new(I8).uext() } else { AbiParam::new(clif_type(ty)) };
    Signature {
        params: parameters.into_iter().map(param).collect(),
        returns: result.into_iter().map(param).collect(),
        call_conv,
    }
}

impl Shared<'_> {
    pub fn signature(&self, func: Func) -> Signature {
        let function = &self.module[func];
        signature(CallConv::Tail, function.params().iter().map(|&param| function[param].ty), Some(function.result))
    }
}

impl<'a> Emitter<'a> {
    pub fn new(shared: &'a Shared<'a>, clif: &'a mut ir::Function, context: &'a mut FunctionBuilderContext) -> Self {
        let [heap, frame, machine] = [(0, "heap"), (1, "frame"), (2, "machine")].map(|(user_id, name)| {
            let region = clif.dfg.alias_regions.insert(AliasRegionData { user_id, description: name.into() });
            MemFlagsData::trusted().with_alias_region(Some(region))
        });
        let builder = FunctionBuilder::new(clif, context);
        Self {
            builder,
            shared,
            notes: Notes::default(),
            imports: FxHashMap::default(),
            is_cold: false,
            heap,
            frame,
            machine,
        }
    }

    /// Opens the entry block, and gives the parameters.
    pub fn start(&mut self) -> Vec<ir::Value> {
        let entry = self.create_block();
        self.append_block_params_for_function_params(entry);
        self.enter(entry);
        self.block_params(entry).to_vec()
    }

    pub fn finish(mut self) -> Notes {
        self.builder.seal_all_blocks();
        self.builder.finalize(self.shared.target.quick.frontend_config());
        self.notes
    }

    /// Goes on in a block to which no more jumps will be written.
    pub fn enter(&mut self, block: ir::Block) {
        self.switch_to_block(block);
        self.seal_block(block);
    }

    /// A block that is as cold as the current one.
    pub fn block(&mut self) -> ir::Block {
        if self.is_cold { self.cold_block() } else { self.create_block() }
    }

    pub fn cold_block(&mut self) -> ir::Block {
        let block = self.create_block();
        self.set_cold_block(block);
        block
    }

    /// Goes on in a cold block that runs if the condition holds, and gives the block in which both paths go on.
    pub fn leave_if(&mut self, condition: ir::Value) -> ir::Block {
        let (rare, join) = (self.cold_block(), self.block());
        self.ins().brif(condition, rare, &[], join, &[]);
        self.enter(rare);
        join
    }

    pub fn rejoin(&mut self, join: ir::Block) {
        self.ins().jump(join, &[]);
        self.enter(join);
    }

    /// Like [`Emitter::leave_if`], for paths that compute a value. `usual` is its value if the condition fails.
    pub fn leave_with(&mut self, condition: ir::Value, usual: ir::Value) -> ir::Block {
        let (rare, join, ty) = (self.cold_block(), self.block(), self.func.dfg.value_type(usual));
        self.append_block_param(join, ty);
        self.ins().brif(condition, rare, &[], join, &[usual.into()]);
        self.enter(rare);
        join
    }

    pub fn rejoin_with(&mut self, join: ir::Block, value: ir::Value) -> ir::Value {
        self.ins().jump(join, &[value.into()]);
        self.enter(join);
        self.block_params(join)[0]
    }

    pub fn machine(&mut self) -> ir::Value {
        self.ins().get_pinned_reg(I64)
    }

    pub fn load_machine(&mut self, ty: ir::Type, offset: i32) -> ir::Value {
        let (machine, flags) = (self.machine(), self.machine);
        self.ins().load(ty, flags, machine, offset)
    }

    pub fn store_machine(&mut self, offset: i32, value: ir::Value) {
        let (machine, flags) = (self.machine(), self.machine);
        self.ins().store(flags, value, machine, offset);
    }

    pub fn load_heap(&mut self, ty: ir::Type, address: ir::Value, offset: i32) -> ir::Value {
        let flags = self.heap;
        self.ins().load(ty, flags, address, offset)
    }

    pub fn store_heap(&mut self, address: ir::Value, offset: i32, value: ir::Value) {
        let flags = self.heap;
        self.ins().store(flags, value, address, offset);
    }

    pub fn import(&mut self, callee: Callee) -> ir::FuncRef {
        if let Some(&known) = self.imports.get(&callee) {
            return known;
        }
        let signature = match callee {
            Callee::Function(func) => self.shared.signature(func),
            Callee::Stub(stub) => stub.signature(self.shared),
        };
        let name = ir::UserExternalName::new(0, self.notes.callees.len() as u32);
        let name = ir::ExternalName::user(self.func.declare_imported_user_function(name));
        let signature = self.import_signature(signature);
        let import = self.import_function(ir::ExtFuncData { name, signature, colocated: true, patchable: false });
        self.notes.callees.push(callee);
        self.imports.insert(callee, import);
        import
    }

    pub fn call(&mut self, callee: Callee, args: &[ir::Value]) -> SmallVec<[ir::Value; 1]> {
        let import = self.import(callee);
        let call = self.ins().call(import, args);
        self.inst_results(call).into()
    }

    pub fn call_primitive(&mut self, primitive: &'static Primitive, args: &[ir::Value]) -> ir::Value {
        let parameters = [Type::Any].into_iter().chain(primitive.parameters.iter().copied());
        let signature = signature(self.shared.target.quick.default_call_conv(), parameters, Some(primitive.result));
        let (signature, machine) = (self.import_signature(signature), self.machine());
        let code = self.load_machine(I64, self.shared.statics.primitive(primitive));
        let call = self.ins().call_indirect(signature, code, &[&[machine], args].concat());
        self.inst_results(call)[0]
    }
}

impl<'a> Deref for Emitter<'a> {
    type Target = FunctionBuilder<'a>;

    fn deref(&self) -> &Self::Target {
        &self.builder
    }
}

impl DerefMut for Emitter<'_> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.builder
    }
}
