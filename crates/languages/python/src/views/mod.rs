//! The stages that `dragoman show` prints, and the report of `dragoman build --report`.

mod listing;
mod phrases;
mod pseudo;
mod report;

use dragoman_base::{Line, Section, SourceFile, Span, Stage, View};

use crate::{Compilation, emit};

pub const STAGES: &[Stage] = &[
    Stage { name: "bytecode", summary: "The instructions that the target interpreter compiles the source to." },
    Stage { name: "pseudo", summary: "The same, put together again as expressions and structured statements." },
    Stage { name: "ir", summary: "The SSA form, which is alike for every version of Python." },
    Stage { name: "c", summary: "The C that is compiled into the extension module." },
];

impl Compilation<'_> {
    /// One of [`STAGES`].
    pub fn show(&self, stage: &str, file: &SourceFile) -> View {
        let sections = self.functions.iter().enumerate().map(|(index, function)| {
            let lines = match stage {
                "bytecode" => listing::bytecode(function, file),
                "pseudo" => pseudo::lines(function, file),
                "ir" => listing::ir(function, file),
                _ => emit::function(self, index).text.lines().map(|text| unplaced(text.into())).collect(),
            };
            Section::Code { function: function.code.qualified_name.clone(), lines }
        });
        View { sections: sections.collect() }
    }

    /// For each function, what has a fast path, what has none, and why.
    pub fn report(&self, file: &SourceFile) -> String {
        (0..self.functions.len()).map(|index| report::of_function(self, index, file)).collect()
    }
}

fn unplaced(text: String) -> Line {
    Line { span: Span::NONE, text }
}
