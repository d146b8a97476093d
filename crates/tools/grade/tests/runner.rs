//! The implementation under test is `sh`, so each program says what it prints, and hides its expectations behind `#`.
#![cfg(unix)]

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use dragoman_grade::process::Limits;
use dragoman_grade::{Book, Implementation, Interpreter, Report, Runner, Verdict, find_programs, junit, summary};
use tempfile::TempDir;

fn runner(book: Book) -> Runner {
    Runner {
        implementation: Implementation { run: vec!["sh".into()], check: None, build: None },
        book,
        limits: Limits { time: Duration::from_secs(60), output: 1 << 20, memory: 1 << 30 },
    }
}

fn jlox() -> Runner {
    runner(Book::whole(Interpreter::Jlox))
}

fn folder(files: &[(&str, &str)]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    folder
}

/// Tests the programs among `files`, and names them without their temporary folder.
fn reports(runner: &Runner, files: &[(&str, &str)]) -> Vec<Report> {
    let folder = folder(files);
    let is_program =
        |path: &Path| path.extension().is_some_and(|found| found == "lox" || found == "sh" || found == "cool");
    let test = |program: &PathBuf| Report {
        program: program.strip_prefix(folder.path()).unwrap().to_owned(),
        verdict: runner.test(program).unwrap().verdict,
        duration: Duration::ZERO,
    };
    find_programs(folder.path(), &is_program).unwrap().iter().map(test).collect()
}

fn transcript(runner: &Runner, files: &[(&str, &str)]) -> String {
    let reports = reports(runner, files);
    reports.iter().map(|report| report.describe(false)).collect::<String>() + &summary(&reports, false)
}

fn only_problem(runner: &Runner, script: &str) -> String {
    match reports(runner, &[("a.lox", script)]).remove(0).verdict {
        Verdict::Failed(mut problems) if problems.len() == 1 => problems.remove(0).message,
        other => panic!("{other:?}"),
    }
}

#[test]
fn the_books_comments() {
    let files = [
        ("pass/output.lox", "echo 1 # // expect: 1\necho # // expect:\nprintf 2 # // expect: 2"),
        ("pass/silent.lox", ""),
        ("pass/input.lox", "cat # // expect: typed"),
        ("pass/input.in", "typed\n"),
        (
            "pass/compile.lox",
            "# // [java line 7] Error: b\n# // Error at 'x': a\n# // [c line 9] Error: c\n\
          echo \"[line 7] Error: b\n[f line 2] Error at 'x': a\" >&2; exit 65",
        ),
        (
            "pass/runtime.lox",
            r"printf 'Oops.\n[line 1] in f()\n[line 9]' >&2; exit 70 # // expect runtime error: Oops.",
        ),
        ("fail/output.lox", "seq 1 4 # // expect: 1\n# // expect: 2\n# // expect: three\n# // expect: 4"),
        ("fail/warning.lox", "echo careful >&2"),
        ("fail/compile.lox", "exit 65 # // Error at end: a"),
        ("fail/line.lox", "printf 'Oops.\\n[line 2]\\n' >&2; exit 70 # // expect runtime error: Oops."),
        ("fail/crash.lox", "echo before; kill -s KILL $$"),
        ("skip/other.lox", "// nontest"),
    ];
    insta::assert_snapshot!(transcript(&jlox(), &files));
}

#[test]
fn files_beside_the_program() {
    let files = [
        ("pass.sh", "cat; exit 3"),
        ("pass.in", "é\n"),
        ("pass.out", "\u{feff}é\r\n"),
        ("pass.code", "3\r\n"),
        ("status.sh", "echo why >&2; exit 1"),
        ("status.out", ""),
        ("line_end.sh", "echo a"),
        ("line_end.out", "a"),
        ("invalid.sh", r"printf '\377'"),
        ("invalid.out", "\u{fffd}"),
        ("bad_code.sh", ""),
        ("bad_code.code", "seventy"),
        ("library.sh", ""),
    ];
    insta::assert_snapshot!(transcript(&jlox(), &files));
}

#[test]
fn the_comments_of_clc() {
    let program = "\
read n; echo \"  $0(1,2): got $n\" >&2; echo; exit
// DIAG: checked Suite/a.cool(3,4) and Suite/a.cool(5,6)
// IN: 1
// OUT: ../Programs/Suite/a.cool(1,2): got 1
// IN: 2
// OUT: a.cool(1,2): got 3
";
    let mut runner = jlox();
    runner.implementation.check =
        Some(["sh", "-c", "echo \"checked $0(3,4) and $0(5,6)\"", "{}"].map(Into::into).to_vec());
    insta::assert_snapshot!(transcript(&runner, &[("with space/a.cool", program)]));
}

#[test]
fn an_executable_is_built_and_a_failed_build_is_judged() {
    let mut runner = jlox();
    let script = r#"grep -q Error "$0" && exec sh "$0"; printf '#!/bin/sh\necho built' >"$2"; chmod +x "$2""#;
    runner.implementation.build = Some(["sh", "-c", script].map(Into::into).to_vec());
    let files = [("a.lox", "// expect: built"), ("b.lox", "echo '[line 1] Error: x' >&2; exit 65 # // Error: x")];
    assert_eq!(transcript(&runner, &files), "PASS a.lox\nPASS b.lox\n2 passed, 0 failed, 0 skipped\n");
}

#[test]
fn a_chapter_selects_among_the_books_tests_only() {
    let names =
        ["precedence", "unexpected_character", "class/inherit_self", "limit/stack_overflow", "scanning/numbers"];
    let names = names.map(|name| format!("test/{name}.lox"));
    let files: Vec<_> = names.iter().map(String::as_str).chain(["mine/class/a.lox"]).map(|name| (name, "")).collect();
    let ran = |book| {
        let reports = reports(&runner(book), &files);
        let ran = reports.iter().filter(|report| !report.is_skipped());
        ran.map(|report| report.program.file_stem().unwrap().to_str().unwrap()).collect::<Vec<_>>().join(" ")
    };
    assert_eq!(ran(Book::through(4).unwrap()), "a numbers");
    assert_eq!(ran(Book::through(12).unwrap()), "a precedence unexpected_character");
    assert_eq!(ran(Book::through(24).unwrap()), "a stack_overflow precedence unexpected_character");
    assert_eq!(ran(Book::whole(Interpreter::Jlox)), "a inherit_self precedence unexpected_character");
    assert_eq!(
        ran(Book::whole(Interpreter::Dragoman)),
        "a inherit_self stack_overflow precedence unexpected_character"
    );
}

#[test]
fn a_loop_and_a_flood_are_stopped() {
    assert_eq!(only_problem(&jlox(), "yes"), "it was stopped after 1 MiB of output");
    let mut hasty = jlox();
    hasty.limits.time = Duration::from_millis(100);
    assert_eq!(only_problem(&hasty, "exec >&- 2>&-; sleep 100"), "it was stopped after 0.1 s");
}

#[test]
#[cfg(target_os = "linux")]
fn the_memory_of_a_grandchild_counts() {
    let mut thrifty = jlox();
    thrifty.limits.memory = 16 << 20;
    let hoard = "(hoard=$(yes | head -c 40000000); sleep 100; echo $hoard); true";
    assert_eq!(only_problem(&thrifty, hoard), "it was stopped for using over 16 MiB of memory");
}

#[test]
#[cfg(target_os = "linux")]
fn no_process_outlives_its_test() {
    let folder = folder(&[("a.lox", "sleep 100 & echo $! >\"$0.pid\"")]);
    assert_eq!(jlox().test(&folder.path().join("a.lox")).unwrap().verdict, Verdict::Passed);
    let status = format!("/proc/{}/status", fs::read_to_string(folder.path().join("a.lox.pid")).unwrap().trim());
    let start = Instant::now();
    while fs::read_to_string(&status).is_ok_and(|status| !status.contains("zombie")) {
        assert!(start.elapsed() < Duration::from_secs(20), "the background process is still there");
        std::thread::sleep(Duration::from_millis(10));
    }
}

#[test]
fn a_missing_implementation_is_not_a_failed_test() {
    let mut runner = jlox();
    runner.implementation.run = vec!["./no-such-lox".into()];
    let error = runner.test(&folder(&[("a.lox", "")]).path().join("a.lox")).unwrap_err();
    assert!(error.to_string().starts_with("cannot run ./no-such-lox: "), "{error}");
}

#[test]
fn names_and_output_stay_text_in_xml() {
    let files = [("a/<\"&>.lox", r"printf '</failure>\033\n'"), ("a/b.lox", ""), ("c.sh", "")];
    insta::assert_snapshot!(junit(&reports(&jlox(), &files)));
}
