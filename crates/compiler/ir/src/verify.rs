//! Checks that a module is well formed, which means:
//!
//! - every value is defined once, where it dominates its uses;
//! - every operation has arguments of the number and the types that it needs;
//! - jumps, returns and direct calls agree with what they lead to;
//! - nothing leads to the entry block, and a branch's or switch's target has no other predecessor and no parameters;
//! - a tail call is returned at once;
//! - clauses take and give only `Any`, and only mutable fields are stored to.

use cranelift_entity::SecondaryMap;

use crate::graph::Dominators;
use crate::{Binary, Block, Const, Element, Exit, Form, Function, Inst, Module, Op, Type, Unary, Value};

/// The first fault, with the names of the function and of the block or value that has it.
pub fn verify(module: &Module) -> Result<(), String> {
    for shape in module.declared_shapes() {
        for clause in module[shape].clauses.iter().map(|&clause| &module[clause]).filter(|clause| clause.has_body()) {
            if clause.result != Type::Any || clause.params().iter().any(|&param| clause[param].ty != Type::Any) {
                return Err(format!("`{}` is a clause, so its parameters and result must be of type any", clause.name));
            }
        }
    }
    let mut functions = module.functions.values().filter(|function| function.has_body());
    functions.try_for_each(|function| {
        verify_function(module, function).map_err(|fault| format!("`{}`: {fault}", function.name))
    })
}

fn verify_function(module: &Module, function: &Function) -> Result<(), String> {
    let graph = function.graph();
    let dominators = Dominators::new(&graph);
    if !graph.predecessors(Block::ENTRY).is_empty() {
        return Err("the entry block has a predecessor".into());
    }
    let mut homes: SecondaryMap<Value, Option<Block>> = SecondaryMap::new();
    for &block in dominators.preorder() {
        let data = &function[block];
        let undefined = |args: &[Value], homes: &SecondaryMap<Value, Option<Block>>| {
            let is_defined = |arg: Value| homes[arg].is_some_and(|home| dominators.dominates(home, block));
            args.iter().copied().find(|&arg| !is_defined(arg) && !is_valid_constant(&function[arg]))
        };
        for (index, &value) in data.params.iter().chain(&data.insts).enumerate() {
            let inst = &function[value];
            if let Some(arg) = undefined(&inst.args, &homes) {
                return Err(format!("{value} uses {arg}, which is not defined there"));
            }
            if homes[value].replace(block).is_some() {
                return Err(format!("{value} is defined twice"));
            }
            if (inst.op == Op::Param) != (index < data.params.len()) || !is_well_typed(module, function, inst) {
                let types: Vec<Type> = inst.args.iter().map(|&arg| function[arg].ty).collect();
                return Err(format!("{value} is ill-typed: {:?} from {types:?} to {:?}", inst.op, inst.ty));
            }
            let is_returned =
                data.insts.last() == Some(&value) && matches!(data.exit, Exit::Return(last) if last == value);
            if inst.is_tail && !(inst.op.is_call() && is_returned) {
                return Err(format!("{value} is marked as a tail call, but is not a call that is returned at once"));
            }
        }
        if let Some(arg) = undefined(data.exit.args(), &homes) {
            return Err(format!("the exit of {block} uses {arg}, which is not defined there"));
        }
        let types = |values: &[Value]| values.iter().map(|&value| function[value].ty).collect::<Vec<_>>();
        let wanted = match &data.exit {
            Exit::Jump(target, _) => types(&function[*target].params),
            Exit::Branch(..) => vec![Type::Bool],
            Exit::Switch(..) => vec![Type::Any],
            Exit::Return(_) => vec![function.result],
            Exit::Unreachable => Vec::new(),
        };
        if types(data.exit.args()) != wanted {
            return Err(format!("the exit of {block} needs {wanted:?} but has {:?}", types(data.exit.args())));
        }
        let is_shared = |target: &Block| graph.predecessors(*target).len() > 1 || !function[*target].params.is_empty();
        if let Some(target) = data.exit.successors().find(is_shared).filter(|_| !matches!(data.exit, Exit::Jump(..))) {
            return Err(format!("{block} branches to {target}, which has parameters or another predecessor"));
        }
    }
    Ok(())
}

fn is_valid_constant(inst: &Inst) -> bool {
    let Op::Const(constant) = inst.op else { return false };
    matches!(
        (constant, inst.ty),
        (_, Type::Any)
            | (Const::Undefined, _)
            | (Const::Bool(_), Type::Bool)
            | (Const::Int(_), Type::Int | Type::I32)
            | (Const::Float(_), Type::Float)
    )
}

fn is_well_typed(module: &Module, function: &Function, inst: &Inst) -> bool {
    use Type::{Any, Bool, Float, I32, Int, Void};
    let types: Vec<Type> = inst.args.iter().map(|&arg| function[arg].ty).collect();
    let is = |parameters: &[Type], result: Type| types == parameters && inst.ty == result;
    let all_any = types.iter().all(|&ty| ty == Any);
    let of_element = |element: Element| if element == Element::Value { Any } else { Int };
    match inst.op {
        Op::Param => inst.ty != Void,
        Op::Const(_) | Op::Variable | Op::Assign(_) | Op::Copy => false,
        Op::Unary(Unary::Not) => is(&[Bool], Bool),
        Op::Unary(Unary::Neg) => [Int, I32, Float].iter().any(|&ty| is(&[ty], ty)),
        Op::Unary(Unary::BitLength) => is(&[Int], Int),
        Op::Unary(_) => is(&[Float], Float),
        Op::Binary(operator) => {
            operand_types(operator).iter().any(|&ty| is(&[ty, ty], if operator.gives_bool() { Bool } else { ty }))
        }
        Op::Select => is(&[Bool, inst.ty, inst.ty], inst.ty),
        Op::Convert => {
            matches!((&*types, inst.ty), (&[from @ (Int | I32 | Float)], Int | I32 | Float) if from != inst.ty)
        }
        Op::Box => [Bool, Int, I32, Float].iter().any(|&ty| is(&[ty], Any)),
        Op::Unbox => [Bool, Int, I32, Float].iter().any(|&ty| is(&[Any], ty)),
        Op::Payload | Op::Entry(_) => is(&[Any], Int),
        Op::Immediate(shape) => is(&[Int], Any) && module[shape].form == Form::Immediate,
        Op::Has(_) => is(&[Any], Bool),
        Op::New(shape) => match module[shape].form {
            Form::Record | Form::Pair => {
                is(&module[shape].fields.iter().map(|&field| module[field].ty).collect::<Vec<_>>(), Any)
            }
            form => form == Form::Array(Element::Value) && all_any && inst.ty == Any,
        },
        Op::Load(field) => is(&[Any], module[field].ty),
        Op::Store(field) => is(&[Any, module[field].ty], Void) && module[field].is_mutable,
        Op::NewArray(shape) => is(&[Int, Any], Any) && matches!(module[shape].form, Form::Array(_)),
        Op::Length => is(&[Any], Int) || is(&[Any], I32),
        Op::LoadElement(element) => [Int, I32].iter().any(|&index| is(&[Any, index], of_element(element))),
        Op::StoreElement(element) => [Int, I32].iter().any(|&index| is(&[Any, index, of_element(element)], Void)),
        Op::GetProperty(_) => is(&[Any], Any),
        Op::SetProperty(_) => is(&[Any, Any], Void),
        Op::LoadGlobal(global) => is(&[], module[global].ty),
        Op::StoreGlobal(global) => is(&[module[global].ty], Void),
        Op::Call(callee) => {
            let callee = &module[callee];
            callee.has_body()
                && is(&callee.params().iter().map(|&param| callee[param].ty).collect::<Vec<_>>(), callee.result)
        }
        Op::CallValue => !types.is_empty() && all_any && inst.ty == Any,
        Op::Apply => is(&[Any, Any], Any),
        Op::Invoke(_) => types.first() == Some(&Any) && !types.contains(&Void),
        Op::CallCode => types.first() == Some(&Int) && !types.contains(&Void),
        Op::Primitive(primitive) => is(primitive.parameters, primitive.result),
    }
}

fn operand_types(operator: Binary) -> &'static [Type] {
    use Binary::*;
    match operator {
        Add | Sub | Mul | Div | Lt | Le => &[Type::Int, Type::I32, Type::Float],
        Rem | Shl | Shr | Below => &[Type::Int, Type::I32],
        And | Or | Xor => &[Type::Int, Type::I32, Type::Bool],
        Eq => &[Type::Int, Type::I32, Type::Float, Type::Bool, Type::Any],
        AddOverflows | SubOverflows | MulOverflows => &[Type::Int],
    }
}
