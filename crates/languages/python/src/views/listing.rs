//! The bytecode and the IR as text.

use dragoman_base::{Line, SourceFile};
use rustc_hash::FxHashMap;

use super::unplaced;
use crate::ir::{Edge, Function, InstData, Op, Value};

pub fn heading(function: &Function) -> String {
    let code = function.code;
    let parameters = code.locals[..code.parameter_count() as usize].join(", ");
    if code.is_function() {
        format!("def {}({parameters}):", code.qualified_name)
    } else {
        format!("body of {}:", code.qualified_name)
    }
}

/// What an operation's argument or name stands for.
pub fn detail(function: &Function, inst: &InstData) -> String {
    use Op::*;
    match inst.op {
        Constant => function.constant_of(inst).text.clone(),
        SmallInt => inst.argument.to_string(),
        LoadLocal | TakeLocal | CheckLocal | StoreLocal | DeleteLocal | MakeCell | LoadCell | StoreCell
        | DeleteCell | LoadClassCell => function.code.locals[inst.argument as usize].clone(),
        Binary if inst.is_in_place() => format!("{}=", inst.operator()),
        Unary | Binary | Compare => inst.operator().into(),
        Is | Contains if inst.argument == 1 => "not".into(),
        Consult | HandBack => inst.source.name.clone(),
        _ => function.name_of(inst).into(),
    }
}

pub fn bytecode(function: &Function, file: &SourceFile) -> Vec<Line> {
    let code = function.code;
    let mut details: FxHashMap<u32, Vec<String>> = FxHashMap::default();
    for inst in function.insts.values().filter(|inst| !matches!(inst.op, Op::CheckLocal | Op::Consult | Op::HandBack)) {
        details
            .entry(inst.source.offset)
            .or_default()
            .extend(Some(detail(function, inst)).filter(|text| !text.is_empty()));
    }
    // Offsets are shown in bytes, as `dis` shows them.
    let instructions = code.instructions.iter().map(|instruction| {
        let note = match instruction.target {
            Some(target) => format!("to {}", 2 * target),
            None => details.get(&instruction.offset).map_or(String::new(), |details| details.join(", ")),
        };
        let (line, offset) = (instruction.position.line, 2 * instruction.offset);
        let text = format!("{line:6} {offset:5}  {:28} {:3}  {note}", instruction.name, instruction.argument);
        Line { span: instruction.position.span(file), text: text.trim_end().into() }
    });
    let handlers = code.handlers.iter().map(|handler| {
        unplaced(format!(
            "  on an exception in {}..{}, to {} at depth {}",
            2 * handler.start,
            2 * handler.end,
            2 * handler.target,
            handler.depth
        ))
    });
    [unplaced(heading(function))].into_iter().chain(instructions).chain(handlers).collect()
}

fn list(values: impl IntoIterator<Item = Value>) -> String {
    values.into_iter().map(|value| value.to_string()).collect::<Vec<_>>().join(", ")
}

fn with_values(block: impl std::fmt::Display, values: String) -> String {
    if values.is_empty() { block.to_string() } else { format!("{block}({values})") }
}

pub fn ir(function: &Function, file: &SourceFile) -> Vec<Line> {
    let edge = |edge: &Edge| {
        let parameters = &function.blocks[edge.block].parameters;
        with_values(edge.block, list(parameters.iter().map(|&(place, _)| edge.stack[place])))
    };
    let mut lines = vec![unplaced(heading(function))];
    for block in function.layout() {
        let parameters = list(function.blocks[block].parameters.iter().map(|&(_, value)| value));
        lines.push(unplaced(format!("{}:", with_values(block, parameters))));
        for inst in function.block_insts(block) {
            let unless_empty =
                |before: &str, text: String, after: &str| (!text.is_empty()).then(|| format!("{before}{text}{after}"));
            let parts = [
                unless_empty("", list(inst.outputs.iter().copied()), " ="),
                Some(inst.op.name().into()),
                unless_empty("[", detail(function, inst), "]"),
                unless_empty("", list(inst.kept.iter().chain(&inst.inputs).copied()), ""),
                unless_empty("-> ", inst.edges.iter().map(edge).collect::<Vec<_>>().join(", "), ""),
                inst.handler.map(|handler| format!("except {handler}")),
                inst.may_lend.then(|| "(lent)".into()),
            ];
            let text = format!("    {}", parts.into_iter().flatten().collect::<Vec<_>>().join(" "));
            lines.push(Line { span: inst.source.position.span(file), text });
        }
    }
    lines
}
