//! A program with all that is known of it, and the order of the five stages that find it out.

use cranelift_entity::SecondaryMap;
use dragoman_base::{Diagnostic, SourceFile, Sources};
use rustc_hash::FxHashMap;

use crate::ast::{Ast, ClassDeclId, ExprId, VariableId};
use crate::classes::{ClassTable, MethodId, Type};
use crate::parser::Parser;
use crate::report::{Report, error_at};
use crate::scanner::{Tokens, scan};
use crate::{check, signatures};

#[derive(Debug, Default, Clone)]
pub struct Program {
    pub ast: Ast,
    pub table: ClassTable,
    pub facts: Facts,
}

/// What the checks have learnt about the tree.
#[derive(Debug, Default, Clone)]
pub struct Facts {
    pub expr_types: SecondaryMap<ExprId, Type>,
    pub variable_types: SecondaryMap<VariableId, Type>,
    /// The variable that a name or an assignment means.
    pub bindings: FxHashMap<ExprId, VariableId>,
    /// The method that a call finds in the static type of its receiver.
    pub targets: FxHashMap<ExprId, MethodId>,
}

/// How far to take a program.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Extent {
    Syntax,
    /// Everything but the need for a class `Main`.
    Types,
    Whole,
}

impl Program {
    pub fn analyze(sources: &Sources, extent: Extent) -> (Self, Vec<Diagnostic>) {
        let mut program = Self::default();
        let mut report = Report::new(sources);
        let files: Vec<Tokens> = sources.files().iter().map(|file| scan(file, &mut report)).collect();
        report.end_stage();
        let parse = |tokens| Parser::new(sources, &tokens, &mut program.ast, &mut report).file();
        let declarations: Vec<ClassDeclId> = files.into_iter().flat_map(parse).collect();
        report.end_stage();
        if extent != Extent::Syntax {
            program.add_classes(&declarations, &mut report);
        }
        if let (Extent::Whole, Some(first)) = (extent, sources.files().first()) {
            program.check_main(first, &mut report);
        }
        (program, report.finish())
    }

    /// Takes classes through the last three stages.
    pub fn add_classes(&mut self, declarations: &[ClassDeclId], report: &mut Report) {
        let classes = signatures::declare(self, declarations, report);
        report.end_stage();
        for class in classes {
            check::class(self, class, report);
        }
        report.end_stage();
    }

    pub fn main(&self) -> Option<Type> {
        self.table.by_name.get("Main").copied()
    }

    fn check_main(&self, first: &SourceFile, report: &mut Report) {
        let help = "running a program is `new Main()`, as in `class Main() { { new IO().out_string(\"Hi\") }; }`";
        match self.main().and_then(|main| self.table.classes[main].declaration) {
            None => report.add(error_at(first.span_of(0..0), "The program does not contain a class 'Main'").help(help)),
            Some(main) => {
                if let Some(&parameter) = self.ast.classes[main].parameters.first() {
                    let span = self.ast.variables[parameter].span;
                    report.add(error_at(span, "The class 'Main' cannot have varformals").help(help));
                }
            }
        }
    }
}
