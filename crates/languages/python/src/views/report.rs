//! What `dragoman build --report` says of one function.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use dragoman_base::SourceFile;

use crate::Compilation;
use crate::analysis::{Intrinsic, Planner, Segment};
use crate::ir::{InstData, Op};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Verdict {
    Fast,
    General,
}

pub fn of_function(compilation: &Compilation, index: usize, file: &SourceFile) -> String {
    let planner = Planner::new(&compilation.functions, index, &compilation.facts);
    let (function, hot) = (planner.function, planner.hot_blocks());
    let mut text = format!("{}:{}: {}", file.name, function.code.first_line, function.code.qualified_name);
    if hot.is_empty() {
        return text + ": compact code only, since it runs once or only raises\n";
    }
    let mut remarks: BTreeMap<u32, BTreeSet<(Verdict, String)>> = BTreeMap::new();
    let mut remark = |inst: &InstData, verdict, text: Option<String>| {
        text.into_iter()
            .for_each(|text| _ = remarks.entry(inst.source.position.line).or_default().insert((verdict, text)));
    };
    for block in function.blocks.keys() {
        if !hot.contains(block) {
            let working =
                function.block_insts(block).filter(|inst| matches!(inst.op, Op::Call | Op::Binary | Op::Raise));
            working.for_each(|inst| remark(inst, Verdict::General, Some("compact code, since it seldom runs".into())));
            continue;
        }
        for segment in planner.segments(block) {
            match segment {
                Segment::Run(insts) => insts
                    .iter()
                    .map(|&inst| &function.insts[inst])
                    .for_each(|inst| remark(inst, Verdict::Fast, gain(&planner, inst))),
                Segment::Single(inst) => {
                    let (verdict, text) = of_single(&planner, &function.insts[inst]).unzip();
                    remark(&function.insts[inst], verdict.unwrap_or(Verdict::General), text);
                }
            }
        }
    }
    text.push_str(if compilation.facts.inline_costs.contains_key(&index) {
        ": small enough to inline\n"
    } else {
        "\n"
    });
    for (&line, remarks) in remarks.iter().filter(|(line, _)| (1..=file.line(file.span().end)).contains(line)) {
        let _ = writeln!(text, "{line:6} | {}", file.line_text(line).trim());
        for (verdict, label) in [(Verdict::Fast, "fast"), (Verdict::General, "not fast")] {
            let said: Vec<&str> =
                remarks.iter().filter(|remark| remark.0 == verdict).map(|remark| remark.1.as_str()).collect();
            if !said.is_empty() {
                let _ = writeln!(text, "       = {label}: {}", said.join("; "));
            }
        }
    }
    text
}

fn callee_name(planner: &Planner, call: &InstData) -> String {
    let name = planner.function.call(call).loader.map(|loader| super::listing::detail(planner.function, loader));
    name.filter(|name| !name.is_empty()).map_or("a computed callee".into(), |name| format!("`{name}`"))
}

fn gain<'f>(planner: &Planner<'f>, inst: &'f InstData) -> Option<String> {
    Some(match inst.op {
        Op::Binary | Op::Unary => "unboxed arithmetic".into(),
        Op::Compare | Op::Contains => "direct comparison".into(),
        Op::LoadAttribute if !planner.inlined(inst).is_empty() => {
            format!("`{}` inlined", planner.function.name_of(inst))
        }
        Op::LoadAttribute | Op::StoreAttribute => "cached attributes".into(),
        Op::LoadItem | Op::StoreItem | Op::Unpack => "direct subscripts".into(),
        Op::Call if matches!(planner.intrinsic(inst), Some(Intrinsic::Inline(_))) => {
            format!("{} inlined", callee_name(planner, inst))
        }
        Op::Call => format!("{} done in place", callee_name(planner, inst)),
        _ => return None,
    })
}

fn of_single(planner: &Planner, inst: &InstData) -> Option<(Verdict, String)> {
    let cause = match inst.op {
        Op::Next => {
            return Some((Verdict::Fast, "direct iteration over built-in containers and compiled generators".into()));
        }
        Op::Call if planner.may_call_native(inst) => {
            return Some((Verdict::Fast, format!("direct call of {}", callee_name(planner, inst))));
        }
        Op::Call => format!("what {} is and takes is found as it runs", callee_name(planner, inst)),
        Op::CallUnpacked => "`*` and `**` in a call build a tuple and a dict".into(),
        Op::Binary => format!("`{}` does not seem to be on machine-sized numbers", inst.operator()),
        Op::LoadAttribute | Op::StoreAttribute => {
            format!("`{}` may be a property that cannot be inlined", planner.function.name_of(inst))
        }
        Op::BuildTuple
        | Op::BuildList
        | Op::BuildSet
        | Op::BuildDict
        | Op::BuildString
        | Op::LoadSlice
        | Op::MakeFunction => "it allocates an object".into(),
        Op::Consult | Op::HandBack => format!("the interpreter runs {}", inst.source.name),
        _ => return None,
    };
    Some((Verdict::General, cause))
}
