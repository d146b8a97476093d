//! What a whole program does with its globals: which it may use too early, and which of the prelude's it can reach.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ast::{Expr, ExprKind, Global, Tables};
use crate::order::{Step, used_early};

pub struct Survey {
    /// The globals that have a value wherever they are used, because a top-level definition comes first.
    pub ready: FxHashSet<Global>,
    /// The names of the prelude's variables that the program can reach.
    reached: FxHashSet<&'static str>,
    /// Whether `eval` may be called without an environment.
    evals_at_top_level: bool,
}

impl Survey {
    pub fn of(program: &mut [Expr], tables: &Tables) -> Self {
        let mut definitions = FxHashMap::default();
        let mut mentions = Vec::new();
        let mut evals_at_top_level = false;
        for (index, form) in program.iter_mut().enumerate() {
            if let ExprKind::Define(global, _) = form.kind {
                definitions.entry(global).or_insert(index);
            }
            mentions.push(Vec::new());
            collect_mentions(form, tables, &mut mentions[index], &mut evals_at_top_level);
        }
        let step = |(form, mentions): (&Expr, &Vec<Global>)| Step {
            uses: mentions
                .iter()
                .flat_map(|&global| tables.meanings(global))
                .filter_map(|global| definitions.get(&global).copied())
                .collect(),
            is_procedure: matches!(&form.kind, ExprKind::Define(global, value)
                if matches!(value.kind, ExprKind::Lambda(_)) && !tables.globals[*global].is_assigned),
        };
        let is_early = used_early(&program.iter().zip(&mentions).map(step).collect::<Vec<_>>());
        let ready: FxHashSet<Global> =
            definitions.into_iter().filter(|&(_, index)| !is_early[index]).map(|(global, _)| global).collect();
        let meanings = mentions
            .iter()
            .flatten()
            .flat_map(|&global| tables.meanings(global).take_while(|global| !ready.contains(global)));
        let reached = meanings.filter_map(|global| Some(tables.globals[global].entry?.name)).collect();
        Self { ready, reached, evals_at_top_level }
    }

    pub fn needs_compiler(&self) -> bool {
        self.reaches(&["eval", "load", "environment", "scheme-report-environment", "null-environment"])
    }

    /// Whether code that is compiled while the program runs can see the program's own variables.
    pub fn opens_top_level(&self) -> bool {
        self.reaches(&["load"])
            || (self.reaches(&["eval"]) && (self.evals_at_top_level || self.reaches(&["interaction-environment"])))
    }

    pub fn handles_exceptions(&self) -> bool {
        self.reaches(&["with-exception-handler", "%guard"])
    }

    fn reaches(&self, names: &[&str]) -> bool {
        names.iter().any(|name| self.reached.contains(name))
    }
}

fn collect_mentions(expr: &mut Expr, tables: &Tables, mentions: &mut Vec<Global>, evals_at_top_level: &mut bool) {
    let is_eval = |global| {
        tables.meanings(global).any(|global| tables.globals[global].entry.is_some_and(|entry| entry.name == "eval"))
    };
    match &mut expr.kind {
        ExprKind::Call(operator, operands) if let (ExprKind::Global(global), 2) = (&operator.kind, operands.len()) => {
            mentions.push(*global);
            return operands
                .iter_mut()
                .for_each(|operand| collect_mentions(operand, tables, mentions, evals_at_top_level));
        }
        ExprKind::Global(global) | ExprKind::SetGlobal(global, _) => {
            *evals_at_top_level |= is_eval(*global);
            mentions.push(*global);
        }
        _ => {}
    }
    expr.for_each_child(&mut |child| collect_mentions(child, tables, mentions, evals_at_top_level));
}

impl Tables {
    /// A global, and then those that it falls back on.
    pub fn meanings(&self, global: Global) -> impl Iterator<Item = Global> {
        std::iter::successors(Some(global), |&global| self.globals[global].fallback)
    }

    /// The variable that a global stands for: the imported one, unless the program may give it a value of its own.
    pub fn resolve(&self, global: Global) -> Global {
        let is_own = |global: &Global| {
            let info = &self.globals[*global];
            info.is_defined || info.is_assigned || info.is_open
        };
        self.meanings(global).find(is_own).unwrap_or(global)
    }

    /// The name in the prelude of what `expr` certainly refers to.
    pub fn prelude_name(&self, expr: &Expr) -> Option<&'static str> {
        let ExprKind::Global(global) = expr.kind else { return None };
        Some(self.globals[self.resolve(global)].entry?.name)
    }
}
