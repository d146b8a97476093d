//! The stages in order: for a whole program, for an entry of the REPL, and for `eval` and `load`.

use dragoman_base::{Diagnostic, SourceFile, Sources, Span, View, has_errors};
use dragoman_ir::{Lowered, Module, Session, Type};
use dragoman_runtime::lisp::Request;
use rustc_hash::FxHashMap;

use crate::ast::{Expr, ExprKind};
use crate::expand::Expander;
use crate::globals::Survey;
use crate::lower::Lowering;
use crate::simplify::simplify;
use crate::syntax::{Scope, Syntax};
use crate::{Lisp, lints, reader, show};

pub struct Compiler {
    expander: Expander,
    lowering: Lowering,
    module: Module,
    /// The program's own top level.
    scope: Scope,
    /// The top levels that `eval` has asked for, by the text of their import sets.
    environments: FxHashMap<String, Scope>,
    /// The place of the REPL's last entry, and its expansion.
    last_entry: Option<(Span, Vec<Expr>)>,
}

impl Compiler {
    pub fn new(language: &Lisp) -> Self {
        let mut expander = Expander::new(language);
        let (scope, module) = (expander.program_scope(), Module::new(language.dialect.manner().name));
        Self {
            expander,
            lowering: Lowering::default(),
            module,
            scope,
            environments: FxHashMap::default(),
            last_entry: None,
        }
    }

    pub fn for_repl(language: &Lisp) -> Self {
        let mut compiler = Self::new(language);
        compiler.expander.open(compiler.scope);
        compiler.open_module();
        compiler
    }

    pub fn check(mut self, sources: &mut Sources) -> Vec<Diagnostic> {
        if let Some(mut program) = self.expand_program(sources) {
            program.extend(self.expander.unused_libraries(sources));
            self.analyze_program(&mut program);
        }
        self.diagnostics()
    }

    pub fn compile_program(mut self, sources: &mut Sources) -> (Option<Lowered>, Vec<Diagnostic>) {
        let Some(mut program) = self.expand_program(sources) else { return (None, self.diagnostics()) };
        let survey = self.analyze_program(&mut program);
        self.lowering.program_name = sources.files().first().map(|file| file.name.clone()).unwrap_or_default();
        self.lowering.lower(&program, &survey.ready, &mut self.module, &mut self.expander);
        let diagnostics = self.diagnostics();
        (
            Some(if self.module.is_open {
                Lowered::Open(Box::new(self))
            } else {
                Lowered::Closed(Box::new(self.module))
            }),
            diagnostics,
        )
    }

    pub fn show_program(mut self, stage: &str, sources: &mut Sources) -> (View, Vec<Diagnostic>) {
        let forms = self.read(sources.files());
        let view = if matches!(stage, "tokens" | "ast") {
            self.show_source(stage, sources.files(), &forms)
        } else {
            let is_readable = self.expander.diagnostics.is_empty();
            let mut program = if is_readable { self.expander.program(forms, self.scope, sources) } else { Vec::new() };
            program.extend(self.expander.unused_libraries(sources));
            if stage == "symbols" && self.expander.diagnostics.is_empty() {
                self.analyze_program(&mut program);
            }
            self.show_expansion(stage, &mut program, sources)
        };
        (view, self.diagnostics())
    }

    fn show_source(&self, stage: &str, files: &[SourceFile], forms: &[Syntax]) -> View {
        if stage == "tokens" {
            show::tokens(files, self.expander.dialect)
        } else {
            show::tree(forms, &self.expander.tables.names)
        }
    }

    fn show_expansion(&self, stage: &str, program: &mut [Expr], sources: &Sources) -> View {
        if stage == "expanded" {
            show::expansion(program, &self.expander)
        } else {
            show::symbols(program, &self.expander, &self.lowering, sources)
        }
    }

    fn read(&mut self, files: &[SourceFile]) -> Vec<Syntax> {
        let mut forms = Vec::new();
        for file in files {
            let (more, problems) =
                reader::read_file(file, reader::lexer(file, self.expander.dialect), &mut self.expander.tables.names);
            forms.extend(more);
            self.expander.diagnostics.extend(problems);
        }
        forms
    }

    fn expand_program(&mut self, sources: &mut Sources) -> Option<Vec<Expr>> {
        let forms = self.read(sources.files());
        self.expand(forms, self.scope, sources)
    }

    /// The expansion, unless there is an error in it or before it.
    fn expand(&mut self, forms: Vec<Syntax>, scope: Scope, sources: &mut Sources) -> Option<Vec<Expr>> {
        if has_errors(&self.expander.diagnostics) {
            return None;
        }
        let libraries = self.expander.libraries.clone();
        let program = self.expander.program(forms, scope, sources);
        if has_errors(&self.expander.diagnostics) {
            // Their bodies will not run, so a later entry must import them afresh.
            self.expander.libraries = libraries;
            return None;
        }
        Some(program)
    }

    fn analyze_program(&mut self, program: &mut [Expr]) -> Survey {
        let survey = Survey::of(program, &self.expander.tables);
        self.lowering.handles_exceptions = survey.handles_exceptions();
        if survey.needs_compiler() {
            self.open_module();
        }
        if survey.opens_top_level() {
            self.expander.open(self.scope);
        }
        self.analyze(program);
        survey
    }

    fn analyze(&mut self, program: &mut [Expr]) {
        program.iter_mut().for_each(|form| simplify(form, &mut self.expander));
        if !has_errors(&self.expander.diagnostics) {
            let warnings = lints::warnings(program, &mut self.expander);
            self.expander.diagnostics.extend(warnings);
            self.lowering.closures.analyze(&*program, &self.expander.tables);
            self.lowering.reenters |= self.lowering.closures.captures_continuations;
        }
    }

    /// Code that comes later may do anything.
    fn open_module(&mut self) {
        (self.module.is_open, self.lowering.handles_exceptions, self.lowering.reenters) = (true, true, true);
    }

    /// Makes the module's entry a new function that runs `program`.
    fn extend_module(&mut self, program: &mut [Expr]) {
        let survey = Survey::of(program, &self.expander.tables);
        self.analyze(program);
        self.module.entry = self.module.declare("entry", &[], Type::Any);
        self.lowering.lower(program, &survey.ready, &mut self.module, &mut self.expander);
    }

    /// Has the last expression of each form that the user typed print its value.
    fn print_results(&mut self, program: &mut [Expr], typed: &[Span]) {
        let form_of = |expr: &Expr| {
            typed.binary_search_by_key(&expr.span.start, |form| expr.span.start.clamp(form.start, form.end - 1)).ok()
        };
        let forms: Vec<Option<usize>> = program.iter().map(form_of).collect();
        for (index, expr) in program.iter_mut().enumerate() {
            let is_definition = matches!(expr.kind, ExprKind::Define(..));
            if forms[index].is_some() && forms.get(index + 1) != Some(&forms[index]) && !is_definition {
                let span = expr.span;
                *expr = self.expander.call_prelude("%show-result", vec![expr.take()], span);
            }
        }
    }

    /// The top level for import sets, with the bodies of the libraries that they are the first to import.
    fn environment(&mut self, imports: &str, sources: &mut Sources, bodies: &mut Vec<Expr>) -> Result<Scope, String> {
        if let Some(&scope) = self.environments.get(imports) {
            return Ok(scope);
        }
        let sets = reader::read_text(imports, self.expander.dialect, &mut self.expander.tables.names)?;
        let scope = sets.as_list().map_or(self.scope, |sets| self.expander.environment(sets, sources, bodies));
        if self.expander.diagnostics.is_empty() {
            self.environments.insert(imports.into(), scope);
        }
        Ok(scope)
    }

    fn diagnostics(&mut self) -> Vec<Diagnostic> {
        let mut diagnostics = std::mem::take(&mut self.expander.diagnostics);
        diagnostics.sort_by_key(|diagnostic| diagnostic.span().start);
        diagnostics
    }
}

impl Session for Compiler {
    fn add(&mut self, sources: &mut Sources) -> Vec<Diagnostic> {
        let entry = &sources.files()[sources.files().len() - 1..];
        let (place, forms) = (entry[0].span(), self.read(entry));
        let typed: Vec<Span> = forms.iter().map(|form| form.span).collect();
        self.last_entry = None;
        if let Some(mut program) = self.expand(forms, self.scope, sources) {
            self.last_entry = Some((place, program.clone()));
            self.print_results(&mut program, &typed);
            program.insert(0, self.expander.call_prelude("%begin-entry", Vec::new(), Span::NONE));
            self.extend_module(&mut program);
        }
        self.diagnostics()
    }

    fn evaluate(&mut self, request: &Request, sources: &mut Sources) -> Vec<Diagnostic> {
        let mut program = Vec::new();
        let forms = if request.is_path {
            Ok(self.read(&sources.files()[sources.files().len() - 1..]))
        } else {
            reader::read_text(&request.source, self.expander.dialect, &mut self.expander.tables.names)
                .map(|form| vec![form])
        };
        match forms.and_then(|forms| Ok((forms, self.environment(&request.environment, sources, &mut program)?))) {
            Ok((forms, scope)) => {
                if let Some(expansion) = self.expand(forms, scope, sources) {
                    program.push(Expr::unspecified(Span::NONE));
                    program.extend(expansion);
                    self.extend_module(&mut program);
                }
            }
            Err(problem) => self.expander.diagnostics.push(Diagnostic::error(problem)),
        }
        self.diagnostics()
    }

    fn module(&self) -> &Module {
        &self.module
    }

    fn show(&self, stage: &str, sources: &Sources) -> Option<View> {
        let (place, program) = self.last_entry.as_ref()?;
        let file = sources.file(*place)?;
        let mut names = Default::default();
        Some(match stage {
            "tokens" => self.show_source(stage, std::slice::from_ref(file), &[]),
            "ast" => {
                show::tree(&reader::read_file(file, reader::lexer(file, self.expander.dialect), &mut names).0, &names)
            }
            _ => self.show_expansion(stage, &mut program.clone(), sources),
        })
    }

    fn names(&self) -> Vec<String> {
        self.expander.visible_names(self.scope).into_iter().map(String::from).collect()
    }
}
