//! Lisp and Scheme where a program with its output is not enough: the REPL, files, executables and sizes.

mod support;

use std::fs;
use std::path::Path;
use std::process::Command;

use support::{dragoman, finish};

/// The exit status, stdout and stderr.
fn outcome(command: &mut Command, input: &str) -> (i32, String, String) {
    let finished = finish(command, input);
    (finished.status, finished.stdout, finished.stderr)
}

fn run(program: &str) -> (i32, String, String) {
    outcome(&mut dragoman(&["run", "--lang", "scheme", "-"]), program)
}

fn prints(stdout: &str) -> (i32, String, String) {
    (0, stdout.into(), String::new())
}

fn write_files(folder: &Path, files: &[(&str, &str)]) {
    files.iter().for_each(|(name, text)| fs::write(folder.join(name), text).unwrap());
}

#[test]
fn the_repl_prints_every_value_but_none() {
    let input =
        "(def a 0) a\n(list\n) (< 2 1)\n\n(begin 1 2.0)\n(def f (fn (p q) (+ p q)))\n(f 6 7)\n(def + *)\n(f 6 7)";
    assert_eq!(outcome(&mut dragoman(&["repl", "lisp"]), input), prints("0\n()\nFalse\n2.0\n13\n42\n"));
}

#[test]
fn the_repl_recovers_its_dynamic_state_after_an_error() {
    let input = "(define (f) (g))\n(parameterize ((current-output-port (open-output-string))) (f))\n)\n(if)\n\
                 (define (g) (values \"a\" #\\b))\n(display 1)\n(f)\n(when 1 2)\n:show expanded";
    let (status, stdout, stderr) = outcome(&mut dragoman(&["repl", "scheme"]), input);
    assert_eq!((status, stdout.as_str()), (0, "1\n\"a\"\n#\\b\n2\n(if 1 2)\n"));
    let expected = "<entry 1>:1:14: error: unbound variable: g\n\
                    <entry 3>:1:1: error: there is one closing parenthesis too many\n\
                    <entry 4>:1:1: error: this `if` is malformed\n";
    assert_eq!(stderr, expected);
}

#[test]
fn a_continuation_outlives_its_entry() {
    let input = "(define k #f)\n(+ 1 (call/cc (lambda (c) (set! k c) 1)))\n(k 10)\n(k 20)";
    assert_eq!(outcome(&mut dragoman(&["repl", "scheme"]), input), prints("2\n11\n21\n"));
}

#[cfg(unix)]
#[test]
fn the_articles_session_works_on_a_terminal() {
    use support::terminal::{CTRL_C, CTRL_D, Terminal};
    let state = tempfile::tempdir().unwrap();
    let mut command = dragoman(&["repl", "lisp"]);
    command.env("XDG_STATE_HOME", state.path());
    let mut terminal = Terminal::start(command, 50, 100);
    terminal.expect_last("lispy>");
    terminal.press("(def circle-area\r(fn (r) (* pi (* r r))))\r").expect_last("r))))\nlispy>");
    terminal.press("(circle-a\t 10)\r").expect_last("(circle-area 10)\n314.1592653589793\nlispy>");
    terminal.press("(def spin (fn () (spin))) (+ 20 22) (spin)\r").expect("\n42");
    terminal.press(CTRL_C).expect_last("lispy>").press("(circle-area 1)\r").expect_last("3.141592653589793\nlispy>");
    assert_eq!(terminal.press(CTRL_D).exit_status(), Some(0));
}

#[test]
fn a_run_time_error_points_at_the_programs_own_code() {
    for (program, report) in [
        (
            "(define (f x)\n  (vector-ref x 3))\n(f (vector))",
            "2:3: error: vector-ref: the length is 0, so there is no index 3",
        ),
        ("(define (f x)\n  (map car x))\n(f '(1))", "2:3: error: car: expected a pair, got 1"),
        ("(define-record-type p (make) p? (x x))\n(list (x 1))", "2:7: error: x: expected a record of type p, got 1"),
        (
            "(define-syntax m (syntax-rules () ((_ x) (car x))))\n(list (m 1))",
            "2:7: error: car: expected a pair, got 1",
        ),
        ("(define (f g)\n  (g 1))\n(f 5)", "2:3: error: cannot call 5, which is not a procedure"),
        ("(guard (e (#f 1))\n  (error 'f \"bad:\" \"a\" 1))", "2:3: error: f: bad: \"a\" 1"),
        ("(define (f)\n  (+ 1 (f)))\n(f)", "2:8: error: stack overflow"),
        (" (raise '#0=(1 . #0#))", "1:2: error: uncaught exception: #0=(1 . #0#)"),
    ] {
        assert_eq!(run(program), (70, String::new(), format!("<stdin>:{report}\n")));
    }
}

/// Without tail calls, each of these loops would need more than the largest stack.
#[test]
fn every_tail_position_is_one() {
    let program = "
        (define (ping n) (if (= n 0) 'ping (pong (- n 1) 1 2 3 4 5 6 7 8 9)))
        (define (pong n a b c d e f g h i) (and #t (or #f (when #t (case 1 ((1) (ping n)))))))
        (define (by-apply n) (if (= n 0) 'apply (apply by-apply (list (- n 1)))))
        (define (by-values n) (if (= n 0) 'values (call-with-values (lambda () (- n 1)) by-values)))
        (define (by-arrow n) (cond ((= n 0) 'arrow) ((- n 1) => by-arrow)))
        (for-each (lambda (loop) (display (loop 40000000))) (list ping by-apply by-values by-arrow))";
    assert_eq!(run(program), prints("pingapplyvaluesarrow"));
}

#[test]
fn lists_and_recursions_can_be_a_million_long() {
    let program = "
        (define (build n) (if (= n 0) '() (cons n (build (- n 1)))))
        (define items (build 1000000))
        (display (apply + (append (map - items items) items)))";
    assert_eq!(run(program), prints("500000500000"));
}

#[test]
fn a_file_is_complete_even_if_its_port_is_never_closed() {
    let folder = tempfile::tempdir().unwrap();
    let program = r#"(write '(λ "x") (open-output-file "kept")) (car 0)"#;
    assert_eq!(outcome(dragoman(&["run", "--lang", "scheme", "-"]).current_dir(&folder), program).0, 70);
    assert_eq!(fs::read_to_string(folder.path().join("kept")).unwrap(), r#"(λ "x")"#);
}

#[test]
fn an_executable_that_loads_code_carries_its_sources_and_the_compiler() {
    let (sources, elsewhere) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let main = "(import (scheme base) (scheme load) (scheme process-context) (twice))\n\
                (load (cadr (command-line)))";
    let library = "(define-library (twice) (import (scheme base)) (export twice) (begin (define (twice x) (* 2 x))))";
    write_files(sources.path(), &[("main.scm", main), ("twice.sld", library)]);
    write_files(elsewhere.path(), &[("late.scm", "(display (twice 21))\n(twice 'x)")]);
    let executable = elsewhere.path().join("program.exe");
    let mut build = dragoman(&["build", "main.scm", "-o", executable.to_str().unwrap()]);
    assert_eq!(outcome(build.current_dir(&sources), ""), prints(""));
    drop(sources);
    let (status, stdout, stderr) = outcome(Command::new(&executable).arg("late.scm").current_dir(&elsewhere), "");
    assert_eq!((status, stdout.as_str()), (70, "42"));
    assert_eq!(stderr, "twice.sld:1:88: error: *: expected a number, got x\n");
}
