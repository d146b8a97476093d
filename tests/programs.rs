//! Runs `tests/programs` and `examples` through `dragoman test`. To add a test, add a program: see `docs/testing.md`.

mod support;

use std::process::Command;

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
