//! Writing a function's body, one instruction after another.

use dragoman_base::Span;

use crate::{
    Args, Binary, Block, Const, Element, Exit, Field, Func, Function, Global, Inst, Module, Name, Op, Primitive, Set,
    Shape, Site, SiteData, Trait, Type, Unary, Value,
};

/// Appends to the current block. After an exit there is none, and what is written until the next
/// [`Builder::switch_to`] is dropped, so a front end need not track which code is reachable.
pub struct Builder<'m> {
    pub module: &'m mut Module,
    pub function: Function,
    func: Func,
    block: Option<Block>,
    /// The site of the instructions that are added from now on.
    pub site: Site,
    title: Name,
}

impl<'m> Builder<'m> {
    /// Starts the body of a declared function.
    pub fn new(module: &'m mut Module, func: Func) -> Self {
        let function = module[func].clone();
        let title = module.name(&function.name);
        Self { module, function, func, block: Some(Block::ENTRY), site: Site::NONE, title }
    }

    /// Goes through a finished function, and offers each instruction to `expand`, which may write other code in its
    /// place and give the value that replaces it.
    pub fn rewrite(module: &'m mut Module, func: Func, mut expand: impl FnMut(&mut Self, Value) -> Option<Value>) {
        let (function, title) = (module.take(func), module[Site::NONE].function);
        let mut builder = Self { module, function, func, block: None, site: Site::NONE, title };
        let mut replacements: Vec<Value> = builder.function.values.keys().collect();
        for &block in builder.function.graph().order() {
            let data = &mut builder.switch_to(block).function[block];
            let (insts, mut exit) = (std::mem::take(&mut data.insts), std::mem::take(&mut data.exit));
            for value in insts {
                builder.function[value].args.iter_mut().for_each(|arg| *arg = replacements[arg.as_u32() as usize]);
                builder.site = builder.function[value].site;
                if let Some(replacement) = expand(&mut builder, value) {
                    replacements[value.as_u32() as usize] = replacement;
                } else {
                    let block = builder.current_block();
                    builder.function[block].insts.push(value);
                }
            }
            exit.args_mut().iter_mut().for_each(|arg| *arg = replacements[arg.as_u32() as usize]);
            builder.exit(exit);
        }
        builder.function.split_edges();
        builder.function.compact();
        builder.module[func] = builder.function;
    }

    /// Puts the function into the module, in SSA form.
    pub fn finish(mut self) {
        self.function.split_edges();
        self.function.repair_ssa();
        self.function.compact();
        self.module[self.func] = self.function;
    }

    /// Sets what a stack trace calls this function, where that is not its name.
    pub fn set_title(&mut self, title: &str) {
        self.title = self.module.name(title);
    }

    /// Blames the following instructions on `span`.
    pub fn at(&mut self, span: Span) -> &mut Self {
        if span == Span::NONE {
            self.site = Site::NONE;
        } else if span != self.module[self.site].span {
            self.site = self.module.sites.push(SiteData { span, function: self.title, caller: Site::NONE });
        }
        self
    }

    pub fn param(&self, index: usize) -> Value {
        self.function.params()[index]
    }

    pub fn type_of(&self, value: Value) -> Type {
        self.function[value].ty
    }

    pub fn push(&mut self, op: Op, args: &[Value], ty: Type) -> Value {
        let block = self.current_block();
        self.function.append(block, Inst::new(op, args, ty, self.site))
    }

    // Constants.

    /// A constant of type `Any`.
    pub fn constant(&mut self, constant: Const) -> Value {
        self.raw(constant, Type::Any)
    }

    pub fn raw(&mut self, constant: Const, ty: Type) -> Value {
        self.function.constant(self.module, constant, ty)
    }

    pub fn bool(&mut self, truth: bool) -> Value {
        self.raw(Const::Bool(truth), Type::Bool)
    }

    pub fn int(&mut self, number: i64) -> Value {
        self.raw(Const::Int(number), Type::Int)
    }

    pub fn i32(&mut self, number: i32) -> Value {
        self.raw(Const::Int(number.into()), Type::I32)
    }

    pub fn float(&mut self, number: f64) -> Value {
        self.raw(Const::float(number), Type::Float)
    }

    pub fn text(&mut self, text: &str) -> Value {
        let name = self.module.name(text);
        self.constant(Const::Text(name))
    }

    // Variables, which must be assigned on every path to a read.

    pub fn variable(&mut self, ty: Type) -> Value {
        self.function.values.push(Inst::new(Op::Variable, &[], ty, Site::NONE))
    }

    pub fn assign(&mut self, variable: Value, value: Value) {
        self.push(Op::Assign(variable), &[value], Type::Void);
    }

    pub fn read(&mut self, variable: Value) -> Value {
        self.push(Op::Copy, &[variable], self.type_of(variable))
    }

    // Computing.

    pub fn unary(&mut self, operator: Unary, operand: Value) -> Value {
        self.push(Op::Unary(operator), &[operand], self.type_of(operand))
    }

    pub fn binary(&mut self, operator: Binary, left: Value, right: Value) -> Value {
        let ty = if operator.gives_bool() { Type::Bool } else { self.type_of(left) };
        self.push(Op::Binary(operator), &[left, right], ty)
    }

    pub fn select(&mut self, condition: Value, yes: Value, no: Value) -> Value {
        self.push(Op::Select, &[condition, yes, no], self.type_of(yes))
    }

    pub fn convert(&mut self, number: Value, ty: Type) -> Value {
        if self.type_of(number) == ty { number } else { self.push(Op::Convert, &[number], ty) }
    }

    /// The value as an `Any`, which it may be already.
    pub fn boxed(&mut self, value: Value) -> Value {
        let Inst { op, ty, shapes, .. } = self.function[value];
        match (op, ty) {
            (_, Type::Any) => value,
            (Op::Const(constant), _) => self.constant(constant),
            _ => {
                let boxed = self.push(Op::Box, &[value], Type::Any);
                self.function[boxed].shapes = shapes;
                boxed
            }
        }
    }

    /// The value as a `ty`, which it may be already.
    pub fn unbox(&mut self, value: Value, ty: Type) -> Value {
        if self.type_of(value) == ty { value } else { self.push(Op::Unbox, &[value], ty) }
    }

    pub fn has(&mut self, value: Value, wanted: Trait) -> Value {
        self.push(Op::Has(wanted), &[value], Type::Bool)
    }

    /// Whether a value has one of these shapes. Where the answer decides a branch, [`Builder::branch_on_shape`] is less code.
    pub fn is(&mut self, value: Value, shapes: Set) -> Value {
        let (yes, no, join) = (self.block(), self.block(), self.join(Type::Bool));
        self.branch_on_shape(value, shapes, yes, no);
        for (block, truth) in [(yes, true), (no, false)] {
            let truth = self.bool(truth);
            self.switch_to(block).jump(join, &[truth]);
        }
        self.enter_join(join)
    }

    // Memory.

    pub fn new_object(&mut self, shape: Shape, contents: &[Value]) -> Value {
        let object = self.push(Op::New(shape), contents, Type::Any);
        self.function[object].shapes = Set::only(shape);
        object
    }

    pub fn load(&mut self, object: Value, field: Field) -> Value {
        self.push(Op::Load(field), &[object], self.module[field].ty)
    }

    pub fn store(&mut self, object: Value, field: Field, value: Value) {
        self.push(Op::Store(field), &[object, value], Type::Void);
    }

    pub fn new_array(&mut self, shape: Shape, length: Value, fill: Value) -> Value {
        let array = self.push(Op::NewArray(shape), &[length, fill], Type::Any);
        self.function[array].shapes = Set::only(shape);
        array
    }

    pub fn length(&mut self, array: Value, ty: Type) -> Value {
        self.push(Op::Length, &[array], ty)
    }

    pub fn load_element(&mut self, element: Element, array: Value, index: Value) -> Value {
        self.push(
            Op::LoadElement(element),
            &[array, index],
            if element == Element::Value { Type::Any } else { Type::Int },
        )
    }

    pub fn store_element(&mut self, element: Element, array: Value, index: Value, value: Value) {
        self.push(Op::StoreElement(element), &[array, index, value], Type::Void);
    }

    pub fn get_property(&mut self, object: Value, name: Name) -> Value {
        self.push(Op::GetProperty(name), &[object], Type::Any)
    }

    pub fn set_property(&mut self, object: Value, name: Name, value: Value) {
        self.push(Op::SetProperty(name), &[object, value], Type::Void);
    }

    pub fn load_global(&mut self, global: Global) -> Value {
        self.push(Op::LoadGlobal(global), &[], self.module[global].ty)
    }

    pub fn store_global(&mut self, global: Global, value: Value) {
        self.push(Op::StoreGlobal(global), &[value], Type::Void);
    }

    // Calls.

    pub fn call(&mut self, callee: Func, arguments: &[Value]) -> Value {
        self.push(Op::Call(callee), arguments, self.module[callee].result)
    }

    pub fn call_value(&mut self, callee: Value, arguments: &[Value]) -> Value {
        self.push(Op::CallValue, &[&[callee], arguments].concat(), Type::Any)
    }

    pub fn apply(&mut self, callee: Value, list: Value) -> Value {
        self.push(Op::Apply, &[callee, list], Type::Any)
    }

    pub fn invoke(&mut self, object: Value, name: Name, arguments: &[Value], result: Type) -> Value {
        self.push(Op::Invoke(name), &[&[object], arguments].concat(), result)
    }

    /// Calls a primitive. One that does not return ends the block.
    ///
    /// # Panics
    /// If the runtime has none of that name.
    pub fn primitive(&mut self, name: &str, arguments: &[Value]) -> Value {
        let primitive = Primitive::named(name).unwrap_or_else(|| panic!("there is no primitive `{name}`"));
        let result = self.push(Op::Primitive(primitive), arguments, primitive.result);
        self.function[result].shapes = primitive.gives.map_or(Set::ALL, Set::from_mask);
        if !primitive.returns {
            self.unreachable();
        }
        result
    }

    // Control.

    pub fn block(&mut self) -> Block {
        self.function.add_block(&[])
    }

    pub fn cold_block(&mut self) -> Block {
        let block = self.block();
        self.function[block].is_cold = true;
        block
    }

    /// A block with one parameter, where several ways of computing a value meet.
    pub fn join(&mut self, ty: Type) -> Block {
        self.function.add_block(&[ty])
    }

    /// Goes on in a [`Builder::join`], and gives its value.
    pub fn enter_join(&mut self, join: Block) -> Value {
        self.switch_to(join).function[join].params[0]
    }

    pub fn switch_to(&mut self, block: Block) -> &mut Self {
        self.block = Some(block);
        self
    }

    pub fn current_block(&mut self) -> Block {
        *self.block.get_or_insert_with(|| self.function.add_block(&[]))
    }

    pub fn jump(&mut self, target: Block, arguments: &[Value]) {
        self.exit(Exit::Jump(target, Args::from_slice(arguments)));
    }

    /// The targets of a branch or a switch have no parameters.
    pub fn branch(&mut self, condition: Value, yes: Block, no: Block) {
        self.exit(Exit::Branch(condition, [yes, no]));
    }

    pub fn branch_on_shape(&mut self, value: Value, shapes: Set, yes: Block, no: Block) {
        self.switch(value, &[(shapes, yes)], no);
    }

    /// Goes to the first case that has the value's shape.
    pub fn switch(&mut self, value: Value, cases: &[(Set, Block)], otherwise: Block) {
        self.exit(Exit::Switch(value, [cases, &[(Set::ALL, otherwise)]].concat()));
    }

    /// Goes on in a new block if the condition holds, and otherwise to `failure`.
    pub fn require(&mut self, condition: Value, failure: Block) {
        let success = self.block();
        self.branch(condition, success, failure);
        self.switch_to(success);
    }

    /// Goes on in a new block if the value has one of these shapes, and otherwise to `failure`.
    pub fn require_shape(&mut self, value: Value, shapes: Set, failure: Block) {
        let success = self.block();
        self.branch_on_shape(value, shapes, success, failure);
        self.switch_to(success);
    }

    /// Writes a cold block, which `write` must end, and comes back to the current one.
    pub fn aside(&mut self, write: impl FnOnce(&mut Self)) -> Block {
        let (block, current, site) = (self.cold_block(), self.block, self.site);
        write(self.switch_to(block));
        (self.block, self.site) = (current, site);
        block
    }

    pub fn ret(&mut self, value: Value) {
        self.exit(Exit::Return(value));
    }

    /// Returns a value. If it is the result of the call that was just written, that is a proper tail call.
    pub fn tail_return(&mut self, value: Value) {
        let block = self.current_block();
        if self.function[value].op.is_call() && self.function[block].insts.last() == Some(&value) {
            self.function[value].is_tail = true;
        }
        self.ret(value);
    }

    /// Ends a block that control never leaves, as after a call that does not return.
    pub fn unreachable(&mut self) {
        self.exit(Exit::Unreachable);
    }

    pub fn exit(&mut self, exit: Exit) {
        if let Some(block) = self.block.take() {
            self.function[block].exit = exit;
        }
    }
}
