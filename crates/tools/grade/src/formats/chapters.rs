//! Which of the tests of *Crafting Interpreters* an interpreter should pass, by the chapter that it has reached.

use std::path::{Path, PathBuf};

/// Whose behaviour is expected where the book's two interpreters differ.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Interpreter {
    Jlox,
    Clox,
    /// jlox's, but with IEEE equality and an orderly stack overflow.
    Dragoman,
}

#[derive(Debug, Clone, Copy)]
pub struct Book {
    pub interpreter: Interpreter,
    /// The last chapter that is done.
    chapter: u8,
}

const LAST_JLOX_CHAPTER: u8 = 13;
const LAST_CHAPTER: u8 = 30;
const NEVER: u8 = u8::MAX;

/// Before there are statements, a chapter has tests of its own, which no later one passes.
const EARLY_TESTS: &[(&str, &[u8])] =
    &[("scanning", &[4]), ("expressions/parse", &[6]), ("expressions/evaluate", &[7, 17, 18, 19, 20])];

/// The chapter of jlox and the chapter of clox from which on tests and folders of tests pass. Where several rows
/// name a test, it needs them all.
#[rustfmt::skip]
const NEEDS: &[(u8, u8, &[&str])] = &[
    // Statements and globals: every test.
    (8, 21, &[""]),
    // Blocks and locals.
    (8, 22, &[
        "assignment/local", "block/scope", "variable/in_middle_of_block", "variable/in_nested_block",
        "variable/scope_reuse_in_different_blocks", "variable/shadow_and_local", "variable/shadow_global",
        "variable/shadow_local", "variable/undefined_local",
    ]),
    (11, 22, &["variable/duplicate_local", "variable/use_local_in_initializer"]),
    // Control flow.
    (9, 23, &["block/empty", "for", "if", "logical_operator", "variable/unreached_undefined", "while"]),
    // Functions.
    (10, 24, &["call", "for/return_inside", "for/syntax", "function", "return", "unexpected_character", "while/return_inside"]),
    (11, 24, &[
        "closure/assign_to_shadowed_later", "function/local_mutual_recursion", "return/at_top_level",
        "variable/collide_with_parameter", "variable/duplicate_parameter", "variable/early_bound",
    ]),
    // Closures.
    (10, 25, &[
        "closure", "for/closure_in_body", "for/return_closure", "function/local_recursion", "regression/40",
        "while/closure_in_body", "while/return_closure",
    ]),
    // Classes and fields.
    (10, 27, &["operator/not"]),
    (12, 27, &["call/object", "class", "field", "number/decimal_point_at_eof", "number/trailing_dot", "operator/not_class"]),
    // Methods.
    (12, 28, &[
        "assignment/to_this", "class/local_reference_self", "class/reference_self", "closure/close_over_method_parameter",
        "constructor", "field/get_and_set_method", "field/method", "field/method_binds_this", "method",
        "operator/equals_class", "operator/equals_method", "return/in_method", "this", "variable/local_from_method",
    ]),
    // Inheritance.
    (13, 29, &[
        "class/inherit_self", "class/inherited_method", "class/local_inherit_other", "class/local_inherit_self",
        "inheritance", "regression/394", "super",
    ]),
    // The sizes of clox's operands.
    (NEVER, 23, &["limit/loop_too_large"]),
    (NEVER, 24, &["limit/no_reuse_constants", "limit/too_many_constants", "limit/too_many_locals"]),
    (NEVER, 25, &["limit/too_many_upvalues"]),
    (NEVER, NEVER, &["benchmark"]),
];

/// What jlox leaves to Java, with the chapter from which on clox does better.
const LEFT_TO_JAVA: &[(&str, u8)] = &[("number/nan_equality", 21), ("limit/stack_overflow", 24)];

impl Book {
    /// Expects all of a finished interpreter.
    pub fn whole(interpreter: Interpreter) -> Self {
        Self { interpreter, chapter: if interpreter == Interpreter::Clox { LAST_CHAPTER } else { LAST_JLOX_CHAPTER } }
    }

    /// Expects what the book's interpreter does at the end of a chapter, if that chapter has tests.
    pub fn through(chapter: u8) -> Option<Self> {
        let interpreter = if chapter <= LAST_JLOX_CHAPTER { Interpreter::Jlox } else { Interpreter::Clox };
        matches!(chapter, 4 | 6..=LAST_JLOX_CHAPTER | 17..=LAST_CHAPTER).then_some(Self { interpreter, chapter })
    }

    /// Why a program is not run, if it is one of the book's tests that does not apply.
    pub(crate) fn excuse(self, program: &Path) -> Option<String> {
        let name = name_in_suite(program)?;
        let covers = |entry: &str| name.starts_with(entry);
        if let Some((_, chapters)) = EARLY_TESTS.iter().find(|(entry, _)| covers(entry)) {
            return (!chapters.contains(&self.chapter)).then(|| "it is for an early chapter".into());
        }
        let is_clox = self.interpreter == Interpreter::Clox;
        let rows = NEEDS.iter().filter(|(_, _, entries)| entries.iter().any(|entry| covers(entry)));
        let left_to_java =
            LEFT_TO_JAVA.iter().filter(|(entry, _)| covers(entry) && self.interpreter != Interpreter::Dragoman);
        let needs = rows.map(|&(jlox, clox, _)| (jlox, clox)).chain(left_to_java.map(|&(_, clox)| (NEVER, clox)));
        match needs.map(|(jlox, clox)| if is_clox { clox } else { jlox }).max()? {
            NEVER => Some("it does not apply to this interpreter".into()),
            needed => (needed > self.chapter).then(|| format!("it needs chapter {needed}")),
        }
    }
}

/// The path of a program below the book's `test` folder, without its extension. That folder is known by two files at
/// its top, so that someone's own tests in a folder called `class` or `expressions` are never skipped.
fn name_in_suite(program: &Path) -> Option<PathBuf> {
    let program = std::path::absolute(program).ok()?;
    let is_top =
        |folder: &&Path| ["precedence.lox", "unexpected_character.lox"].iter().all(|name| folder.join(name).is_file());
    let top = program.ancestors().skip(1).take(2).find(is_top)?;
    Some(program.strip_prefix(top).ok()?.with_extension(""))
}
