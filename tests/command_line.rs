//! The command line's contract: what goes to which stream, the exit statuses, and what becomes of files.

mod support;

use std::fs;
use std::io::Read;
use std::process::{Command, Stdio};

use serde_json::{Value as Json, json};
use support::{Finished, dragoman, finish};
use tempfile::TempDir;

/// A folder to run commands in.
struct Desk(TempDir);

impl Desk {
    fn with(files: &[(&str, &str)]) -> Self {
        let desk = Self(tempfile::tempdir().unwrap());
        files.iter().for_each(|(name, text)| desk.write(name, text));
        desk
    }

    fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        let path = self.0.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).and_then(|()| fs::write(path, bytes)).unwrap();
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.0.path().join(name)).unwrap()
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = dragoman(arguments);
        command.current_dir(self.0.path());
        command
    }

    fn run(&self, line: &str) -> Finished {
        finish(&mut self.command(&line.split(' ').collect::<Vec<_>>()), "")
    }
}

/// Runs a command on Lox from stdin.
fn lox(arguments: &[&str], program: &str) -> Finished {
    finish(dragoman(arguments).args(["--lang", "lox", "-"]), program)
}

fn finished(status: i32, stdout: &str, stderr: &str) -> Finished {
    Finished { status, stdout: stdout.into(), stderr: stderr.into() }
}

#[test]
fn the_language_comes_from_the_flag_the_settings_or_the_extension() {
    let settings = ("course/dragoman.toml", "[languages]\ntxt = \"lox\"");
    let desk = Desk::with(&[("A.LOX", "print 1;"), ("a.txt", "print 1;"), ("course/week/a.txt", "print 1;"), settings]);
    for line in ["A.LOX", "run A.LOX", "-O0 A.LOX", "--lang lox a.txt", "course/week/a.txt"] {
        assert_eq!(desk.run(line), finished(0, "1\n", ""), "{line}");
    }
}

#[test]
fn each_kind_of_failure_has_its_status() {
    let desk = Desk::with(&[("a.lox", ""), ("a.txt", ""), ("syntax.lox", "print;"), ("crash.lox", "-nil;")]);
    let cases = [
        ("chekc a.lox", 64, "check"),
        ("run", 64, "<FILE>"),
        ("a.txt", 64, "give --lang"),
        ("--lang cobol a.lox", 64, "no language called `cobol`"),
        ("show nothing a.lox", 64, "symbols"),
        ("show ast a.lox --function f", 64, "no function called `f`"),
        ("test a.lox --chapter 5", 64, "chapters with tests"),
        ("test a.txt", 64, "no test was run"),
        ("check syntax.lox", 65, "Expect expression."),
        ("build syntax.lox", 65, "Expect expression."),
        ("show asm syntax.lox", 65, "Expect expression."),
        ("crash.lox", 70, "Operand must be a number."),
        ("missing.lox", 74, "cannot read missing.lox"),
        ("test missing", 74, "cannot read missing"),
        ("test a.lox --with ./missing", 74, "cannot run ./missing"),
        ("build a.lox -o missing/a", 74, "cannot write missing/a"),
    ];
    for (line, status, message) in cases {
        let result = desk.run(line);
        assert!(result.status == status && result.stderr.contains(message), "{line}: {result:?}");
    }
}

#[test]
fn a_file_runs_the_same_however_it_was_saved() {
    let desk = Desk::with(&[]);
    let clean = "print \"é\nb\";\n";
    let utf16: Vec<u8> = format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let crlf = format!("\u{feff}#!/usr/bin/env dragoman\n{clean}").replace('\n', "\r\n").into_bytes();
    let latin1_comment = [clean.replace(' ', "\u{a0}").as_bytes(), b"// caf\xe9"].concat();
    for bytes in [utf16, crlf, latin1_comment] {
        desk.write("my café.lox", bytes);
        assert_eq!(finish(&mut desk.command(&["my café.lox"]), ""), finished(0, "é\nb\n", ""));
    }
}

#[test]
fn a_run_time_error_has_three_forms_and_loses_no_output() {
    let program = "fun half(x) {\n  var unused;\n  return x / 2;\n}\nprint half(8);\nprint half(\"eight\");\n";
    let plain = "Operands must be numbers.\n[line 3] in half()\n[line 6] in script\n";
    assert_eq!(lox(&["run"], program), finished(70, "4\n", plain));
    insta::assert_snapshot!(lox(&["run", "--diagnostics", "rich"], program).stderr);
    let lines = lox(&["run", "--diagnostics", "json"], program).stderr;
    let found: Vec<Json> = lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(found.iter().map(|found| &found["severity"]).collect::<Vec<_>>(), ["warning", "error"]);
    assert_eq!(found[1]["labels"][0]["span"]["start"], json!({"line": 3, "column": 12}));
}

#[test]
fn an_exhausted_heap_is_an_orderly_error_even_if_nothing_reads_the_data() {
    for hoarder in [
        "class Link {} var last; while (true) { var link = Link(); link.next = last; last = link; }",
        "class Link { init(next) { this.next = next; } } { var last; while (true) last = Link(last); }",
        "fun wrap(f) { fun get() { return f; } return get; } var last; while (true) last = wrap(last);",
        "var text = \"ab\"; while (true) text = text + text;",
    ] {
        let result = lox(&["run", "--max-heap", "16M"], &format!("print 1; {hoarder}"));
        let outcome = (result.status, result.stdout.as_str(), result.stderr.lines().next());
        assert_eq!(outcome, (70, "1\n", Some("Out of memory.")), "{hoarder}");
    }
}

#[test]
fn check_runs_nothing() {
    assert_eq!(lox(&["check"], "print nowhere;"), finished(0, "", ""));
    let rich = lox(&["check", "--diagnostics", "rich"], "print nowhere;");
    assert!(rich.status == 0 && rich.stderr.starts_with("warning: 'nowhere' is not defined"), "{rich:?}");
}

#[test]
fn every_stage_is_shown_as_text_and_as_json() {
    let program =
        "fun wanted(n) { if (n > 0) print 1 + wanted(n - 1) + wanted(n - 2); return n; }\nwanted(clock() + 12345);";
    for stage in ["tokens", "ast", "symbols", "ir", "opt", "asm"] {
        let (whole, narrowed) =
            (lox(&["show", stage], program), lox(&["show", stage, "--function", "wanted"], program));
        assert!(whole.stdout.contains("clock") && !narrowed.stdout.contains("clock"), "{stage}: {narrowed:?}");
        assert!(narrowed.stdout.contains("wanted"), "{stage}: {narrowed:?}");
        let json: Json = serde_json::from_str(&lox(&["show", stage, "--json"], program).stdout).unwrap();
        assert!(json["sections"][0]["kind"].is_string(), "{stage}: {json}");
    }
}

#[test]
fn a_broken_program_still_shows_its_tree() {
    let expected = finished(65, "error\nprint\n  number 1\n", "[line 1] Error at '2': Expect variable name.\n");
    assert_eq!(lox(&["show", "ast"], "var 2; print 1;"), expected);
}

#[test]
fn build_never_destroys_a_file_for_nothing() {
    let desk = Desk::with(&[("good.lox", "print 1;"), ("bad.lox", "print;"), ("earlier", "kept")]);
    assert_eq!(desk.run("build good.lox -o ./good.lox").status, 64);
    assert_eq!(desk.run("build bad.lox -o earlier").status, 65);
    assert_eq!([desk.read("good.lox"), desk.read("earlier")], ["print 1;", "kept"]);
    assert_eq!(fs::read_dir(desk.0.path()).unwrap().count(), 3);
}

#[test]
fn an_executable_needs_neither_its_source_nor_dragoman() {
    let desk = Desk::with(&[("hello.lox", "print \"hello\";")]);
    assert_eq!(desk.run("build hello.lox"), finished(0, "", ""));
    fs::remove_file(desk.0.path().join("hello.lox")).unwrap();
    assert_eq!(finish(Command::new(desk.0.path().join("hello")).env_clear(), ""), finished(0, "hello\n", ""));
}

#[test]
fn a_closed_pipe_ends_the_run_quietly() {
    let desk = Desk::with(&[("endless.lox", "while (true) print \"more\";")]);
    let mut child = desk.command(&["endless.lox"]).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdout.take().unwrap().read_exact(&mut [0; 5]).unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(0), vec![]));
}

#[test]
fn test_reports_failures_and_writes_junit() {
    let desk = Desk::with(&[
        ("t/good.lox", "print 1; // expect: 1"),
        ("t/wrong.lox", "print 2; // expect: 1"),
        ("t/flood.lox", "while (true) print \"all work and no play\";"),
    ]);
    let result = desk.run("test t --max-output 1 --timeout 300 --junit report.xml -- -O0");
    assert_eq!((result.status, result.stderr.as_str()), (1, ""));
    insta::assert_snapshot!(result.stdout.replace('\\', "/"));
    assert!(desk.read("report.xml").contains(r#"tests="3" failures="2""#));
}

#[test]
fn completions_know_the_commands() {
    let result = finish(&mut dragoman(&["completions", "bash"]), "");
    assert!(result.status == 0 && result.stdout.contains("--diagnostics"), "{result:?}");
}

#[test]
#[cfg(unix)]
fn a_terminal_gets_the_rich_form_in_colour_unless_that_is_refused() {
    for refuses in [false, true] {
        let mut command = dragoman(&["check", "examples/mistakes.lox"]);
        command.envs(refuses.then_some(("NO_COLOR", "1")));
        let mut terminal = support::terminal::Terminal::start(command, 24, 100);
        terminal.expect("warning: Unused local variable 'unused'.");
        assert_eq!(terminal.screen().cell(0, 0).unwrap().fgcolor() == vt100::Color::Default, refuses);
    }
}

#[test]
#[cfg(target_os = "linux")]
fn killing_the_test_runner_kills_its_tests() {
    use std::io::BufRead;

    // The test holds a named pipe open, whose reader sees the end only once the test is gone.
    let desk = Desk::with(&[("a.lox", "exec >pipe; echo started; sleep 600 & sleep 600")]);
    assert!(Command::new("mkfifo").arg(desk.0.path().join("pipe")).status().unwrap().success());
    let mut runner = desk.command(&["test", "a.lox", "--with", "sh", "--timeout", "600"]).spawn().unwrap();
    let mut lines = std::io::BufReader::new(fs::File::open(desk.0.path().join("pipe")).unwrap()).lines();
    assert_eq!(lines.next().unwrap().unwrap(), "started");
    runner.kill().and_then(|()| runner.wait()).unwrap();
    let (sender, ended) = std::sync::mpsc::channel();
    std::thread::spawn(move || sender.send(lines.count()));
    assert_eq!(ended.recv_timeout(std::time::Duration::from_secs(60)), Ok(0));
}
