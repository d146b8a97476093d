//! One function's C: its sites, the general form of each operation, and its entry.

use std::fmt::Write;

use super::run::FastPath;
use super::{Text, put};
use crate::Compilation;
use crate::analysis::{Planner, Segment, iterates_over_range};
use crate::bytecode::ConstantKind;
use crate::ir::{Function, Inst, InstData, Name, Op};

pub struct Emitted {
    pub text: String,
    pub site_count: usize,
    pub has_entry: bool,
}

/// A function, as the code that is generated for it or that inlines it sees it.
pub struct Unit<'f> {
    pub index: usize,
    pub planner: Planner<'f>,
    /// The operations that have sites, in order.
    sites: Vec<Inst>,
}

impl<'f> Unit<'f> {
    pub fn new(compilation: &'f Compilation<'f>, index: usize) -> Self {
        let function = &compilation.functions[index];
        let placed = function.blocks.values().flat_map(|block| block.insts.iter().copied());
        let has_site = |op: Op| op.has_helper() || op == Op::Yield || op == Op::StartGenerator;
        let mut sites: Vec<Inst> = placed.filter(|&inst| has_site(function.insts[inst].op)).collect();
        sites.sort();
        Self { index, planner: Planner::new(&compilation.functions, index, &compilation.facts), sites }
    }

    pub fn function(&self) -> &'f Function<'f> {
        self.planner.function
    }

    pub fn site(&self, inst: Inst) -> Option<usize> {
        self.sites.binary_search(&inst).ok()
    }

    /// A constant as a Ref. Small ints are one object each anyway, so they need none.
    pub fn constant(&self, inst: &InstData) -> String {
        match self.function().literal(inst.outputs[0]) {
            Some(ConstantKind::Int(value @ -5..=256)) => format!("dg_tag_int({value})"),
            Some(ConstantKind::None) => "DG_NONE".into(),
            _ => format!("constants{}[{}]", self.index, inst.argument),
        }
    }

    fn site_table(&self) -> String {
        let (function, facts) = (self.function(), self.planner.facts);
        let mut table = format!("static const SiteInfo infos{}[] = {{\n", self.index);
        for inst in self.sites.iter().map(|&inst| &function.insts[inst]) {
            let operation = if inst.op.has_helper() { inst.op } else { Op::HandBack }.name();
            let argument = match inst.op {
                Op::LoadGlobal | Op::LoadName => facts.is_builtin(function.name_of(inst)).into(),
                Op::LoadAttribute => facts.reads_module(function, inst).into(),
                _ => inst.argument,
            };
            let name = match inst.name {
                Name::None => 0,
                Name::Identifier(index) => 1 + i64::from(index),
                Name::Constant(index) => -1 - i64::from(index),
            };
            let (start, offset, next) = (inst.source.start, inst.source.offset, inst.resume.unwrap_or(0));
            let _ = writeln!(
                table,
                "    {{DG_{operation}, {start}, {offset}, {next}, {}, {argument}, {name}, {}}},",
                inst.top, inst.offset_slots
            );
        }
        table + "};\n"
    }
}

pub fn emit(compilation: &Compilation, index: usize) -> Emitted {
    let unit = Unit::new(compilation, index);
    let function = unit.function();
    let code = function.code;
    let hot = unit.planner.hot_blocks();
    let mut body = Body { unit: &unit, c: Text::default() };
    body.dispatch_resumption();
    for block in function.layout() {
        body.c.label(block);
        if !hot.contains(block) {
            function.blocks[block].insts.iter().for_each(|&inst| body.general(inst));
            continue;
        }
        for segment in unit.planner.segments(block) {
            match segment {
                Segment::Single(inst) => body.single(inst),
                Segment::Run(insts) => body.run(compilation, insts),
            }
        }
    }
    body.dispatch_exceptions();

    let mut text = format!(
        "/* {}, line {} */\n{}",
        code.qualified_name.replace(['*', '\\'], ""),
        code.first_line,
        unit.site_table()
    );
    let _ = write!(
        text,
        "\nstatic __attribute__((noinline{})) Ref body{index}(PyThreadState *ts, Frame *f) {{\n    Site *const sites = sites{index};\n    Ref *const s = dg_slots(f);\n    int status;\n{}}}\n",
        if hot.is_empty() { ", cold" } else { "" },
        body.c.text
    );
    /// Past this, unrolling the entry's loops gains little.
    const MOST_LOCALS: u32 = 24;
    let has_entry = code.is_function() && !hot.is_empty() && !code.suspends() && code.local_count() <= MOST_LOCALS;
    if has_entry {
        let (parameters, locals) = (code.parameter_count(), code.local_count());
        let _ = write!(
            text,
            "\nstatic Ref enter{index}(PyThreadState *ts, Ref *arguments, Ref function, Frame *caller, Unit *unit) {{\n    return dg_enter(ts, arguments, function, caller, unit, body{index}, {parameters}, {locals}, {});\n}}\n",
            locals + code.stack_size
        );
    }
    Emitted { text, site_count: unit.sites.len(), has_entry }
}

struct Body<'u, 'f> {
    unit: &'u Unit<'f>,
    c: Text,
}

impl<'f> Body<'_, 'f> {
    fn dispatch_resumption(&mut self) {
        let function = self.unit.function();
        if !function.code.suspends() {
            return;
        }
        put!(self.c, "switch (dg_resume_point(f)) {{");
        for inst in function.insts.values().filter(|inst| matches!(inst.op, Op::Yield | Op::StartGenerator)) {
            put!(self.c, "case {}: goto {};", inst.source.offset + 1, inst.edges[0].block);
        }
        put!(self.c, "case 0: break;");
        put!(self.c, "default: return dg.decline(f);");
        put!(self.c, "}}");
    }

    fn dispatch_exceptions(&mut self) {
        let function = self.unit.function();
        let mut handlers: Vec<_> = function.insts.values().filter_map(|inst| inst.handler).collect();
        handlers.sort();
        handlers.dedup();
        self.c.label("failed");
        put!(self.c, "status = dg.unwind(ts, f);");
        self.c.label("raised");
        for handler in handlers {
            put!(self.c, "if (status == {}) goto {handler};", function.blocks[handler].offset);
        }
        put!(self.c, "return 0;");
    }

    fn run(&mut self, compilation: &'f Compilation<'f>, insts: &[Inst]) {
        let (slow, done) = (self.c.fresh("slow"), self.c.fresh("done"));
        let may_fail = FastPath::emit(compilation, self.unit, &mut self.c, insts, &slow);
        if may_fail {
            put!(self.c, "goto {done};");
            self.c.label(slow);
            insts.iter().for_each(|&inst| self.general(inst));
            self.c.label(done);
        }
    }

    /// An operation in hot code that is part of no run.
    fn single(&mut self, inst: Inst) {
        let function = self.unit.function();
        let data = &function.insts[inst];
        match (data.op, self.unit.site(inst)) {
            (Op::Next, _) => {
                let kind = if iterates_over_range(function, data) { "range" } else { "list" };
                put!(
                    self.c,
                    "if (DG_LIKELY(dg_next_in_{kind}(s[{}], &s[{}]))) goto {};",
                    data.top - 1,
                    data.top,
                    data.edges[1].block
                );
                self.general(inst);
            }
            (Op::Call, Some(site)) if self.unit.planner.may_call_native(data) => {
                put!(
                    self.c,
                    "GUARD(!dg_call(ts, f, &sites[{site}], {}, {}), failed);",
                    data.base(),
                    function.call(data).is_method
                );
            }
            _ => self.general(inst),
        }
    }

    fn general(&mut self, inst: Inst) {
        let data = &self.unit.function().insts[inst];
        let (top, local, c) = (data.top, data.argument, &mut self.c);
        let site = self.unit.site(inst).unwrap_or(0);
        match data.op {
            Op::Constant | Op::SmallInt => put!(c, "s[{top}] = {};", self.unit.constant(data)),
            Op::Null => put!(c, "s[{top}] = DG_NULL;"),
            Op::LoadLocal => put!(c, "s[{top}] = dg_{}(s[{local}]);", if data.may_lend { "lend" } else { "copy" }),
            Op::TakeLocal => put!(c, "s[{top}] = s[{local}], s[{local}] = DG_NULL;"),
            Op::CheckLocal => put!(c, "if (s[{local}] == DG_NULL) DO({site});"),
            Op::Copy => put!(c, "s[{top}] = dg_copy(s[{}]);", top - data.argument),
            Op::Swap => put!(c, "dg_swap(&s[{}], &s[{}]);", data.base(), top - 1),
            Op::Poll => put!(c, "if (DG_UNLIKELY(dg_interrupted(ts))) DO({site});"),
            Op::Jump => put!(c, "goto {};", data.edges[0].block),
            Op::Return => put!(c, "return dg_own(s[{}]);", top - 1),
            Op::StartGenerator => {
                let made = c.fresh("generator");
                put!(c, "Ref {made} = dg.start_generator(ts, f, &sites[{site}]);");
                put!(c, "GUARD({made}, failed);");
                put!(c, "return {made};");
            }
            Op::Yield => put!(c, "return dg.yield(f, &sites[{site}]);"),
            Op::Raise | Op::Reraise | Op::HandBack => put!(c, "status = RUN({site}); goto raised;"),
            _ if data.edges.is_empty() => put!(c, "DO({site}); /* {} */", data.op.name()),
            _ => put!(c, "BRANCH({site}, {}); goto {};", data.edges[0].block, data.edges[1].block),
        }
    }
}
