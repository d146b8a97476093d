//! Runs `tests/programs` and `examples` through `dragoman test`. To add a test, add a program: see `docs/testing.md`.

mod support;

use std::path::Path;
use std::process::Command;

use dragoman_base::{Sources, render_rich};
use dragoman_grade::find_programs;
use dragoman_ir::{text, verify};
use support::{dragoman, finish};

/// The languages that share the optimizer, the back end and the collector.
const COMPILED: &[&str] = &["lox", "cool", "lisp", "scheme"];

fn test(arguments: &[&str]) -> Command {
    // A debug build on a busy machine is slow.
    dragoman(&[&["test", "--timeout", "300"], arguments].concat())
}

#[track_caller]
fn assert_passes(command: &mut Command) {
    let finished = finish(command, "");
    assert_eq!(finished.status, 0, "{command:?}\n{}{}", finished.stdout, finished.stderr);
}

#[test]
fn as_they_run_by_default() {
    assert_passes(&mut test(&["tests/programs", "examples"]));
}

#[test]
fn without_the_optimizer() {
    for language in COMPILED {
        assert_passes(&mut test(&["tests/programs", "--lang", language, "--", "-O0"]));
    }
}

#[test]
fn under_collector_stress() {
    for language in COMPILED {
        assert_passes(test(&["tests/programs", "--lang", language]).env("DRAGOMAN_GC_STRESS", "1"));
    }
}

/// Linking is slow, so this takes a sample.
#[test]
fn as_executables() {
    assert_passes(&mut test(&[
        "--build",
        "examples",
        "tests/programs/lox/natives",
        "tests/programs/lox/runtime_errors/tail_calls_overflow.lox",
        "tests/programs/lox/compile_errors/resolver.lox",
    ]));
}

#[test]
fn their_ir_reads_back_as_it_is_printed() {
    let is_compiled = |path: &Path| {
        path.extension().is_some_and(|own| ["lox", "cool", "lisp", "scm"].iter().any(|known| own == *known))
    };
    let programs = find_programs(&Path::new(env!("CARGO_MANIFEST_DIR")).join("examples"), &is_compiled).unwrap();
    assert!(!programs.is_empty());
    // The files of this example are parts of one program.
    for program in
        programs.into_iter().filter(|path| !path.parent().is_some_and(|folder| folder.ends_with("cool/shapes")))
    {
        let printed = finish(dragoman(&["show", "ir"]).arg(&program), "").stdout;
        let sources = Sources::single(&program.to_string_lossy(), &printed);
        let module =
            text::parse(&sources.files()[0]).unwrap_or_else(|error| panic!("{}", render_rich(&error, &sources, false)));
        assert_eq!(verify(&module), Ok(()));
        assert!(text::to_string(&module) == printed, "{} reads back differently", program.display());
    }
}
