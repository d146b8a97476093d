//! Python through the binary, against the machine's `python3`. Other versions and outside suites are in `.ci/suites`.
#![cfg(unix)]

mod support;

use std::fs;
use std::path::Path;
use std::process::Command;

use support::{Finished, dragoman, finish};
use tempfile::TempDir;

const TESTS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/python");

fn isolated(mut command: Command, folder: &Path) -> Command {
    command.current_dir(folder).env("DRAGOMAN_CACHE", env!("CARGO_TARGET_TMPDIR")).env("PYTHONDONTWRITEBYTECODE", "1");
    command.env_remove("VIRTUAL_ENV").env_remove("DRAGOMAN_STATS");
    command
}

fn ours(folder: impl AsRef<Path>, arguments: &[&str]) -> Command {
    isolated(dragoman(arguments), folder.as_ref())
}

fn python(folder: impl AsRef<Path>, arguments: &[&str]) -> Command {
    let mut command = Command::new("python3");
    command.args(arguments);
    isolated(command, folder.as_ref())
}

#[track_caller]
fn succeed(command: &mut Command) -> Finished {
    let finished = finish(command, "");
    assert_eq!(finished.status, 0, "{command:?}\n{}{}", finished.stdout, finished.stderr);
    finished
}

/// Gives the output, the number of native calls and the number of frames handed back.
#[track_caller]
fn counted(mut command: Command) -> (String, u64, u64) {
    let finished = succeed(command.env("DRAGOMAN_STATS", "1"));
    let line = finished.stderr.lines().find(|line| line.contains("native calls")).expect("statistics are printed");
    let counts: Vec<u64> = line.split(' ').filter_map(|word| word.parse().ok()).collect();
    (finished.stdout, counts[0], counts[1])
}

fn folder_of(files: &[(&str, &str)]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    folder
}

#[test]
fn cases_that_other_compilers_get_wrong() {
    let paths = fs::read_dir(format!("{TESTS}/cases")).unwrap().map(|entry| entry.unwrap().path());
    let programs: Vec<_> = paths.filter(|path| path.extension() == Some("py".as_ref())).collect();
    assert!(programs.len() >= 17);
    for program in programs {
        let (output, calls, handed_back) = counted(ours(TESTS, &["run", program.to_str().unwrap()]));
        assert_eq!(output, fs::read_to_string(program.with_extension("out")).unwrap(), "{program:?}");
        let needs_interpreter = program.ends_with("trace_lines.py") || program.ends_with("recursion_limit.py");
        assert!(calls > 0 && (handed_back > 0) == needs_interpreter, "{program:?}: {calls} and {handed_back}");
    }
}

#[test]
fn the_whole_language_runs_natively_and_leaks_nothing() {
    let (output, calls, handed_back) = counted(ours(TESTS, &["run", "language.py", "--", "5000"]));
    assert_eq!(output, succeed(&mut python(TESTS, &["language.py", "0"])).stdout);
    assert!(calls > 200_000 && handed_back == 0, "{calls} and {handed_back}");
}

#[test]
fn rare_errors_tracing_and_finalizers_match_the_interpreter() {
    let compiled = succeed(&mut ours(TESTS, &["run", "corners.py"]));
    assert_eq!(compiled.stdout, succeed(&mut python(TESTS, &["corners.py"])).stdout);
}

#[test]
fn random_functions_behave_as_interpreted() {
    succeed(&mut python(TESTS, &["fuzz.py", env!("CARGO_BIN_EXE_dragoman"), "python3", "1", "1", "25"]));
}

#[test]
fn run_is_a_drop_in_for_python() {
    let main =
        "import sys, helper\nprint(sys.argv, sys.path[0], __name__, __file__, sorted(globals()))\nhelper.fail()\n";
    let folder = folder_of(&[("main.py", main), ("helper.py", "def fail():\n    return 1 // 0\n")]);
    let run = |arguments| finish(&mut ours(&folder, arguments), "");
    assert_eq!(run(&["main.py", "--", "-x", "y z"]), finish(&mut python(&folder, &["main.py", "-x", "y z"]), ""));
    fs::write(folder.path().join("helper.py"), "def fail():\n    raise SystemExit(7)\n").unwrap();
    assert_eq!(run(&["run", "-m", "main", "--", "x"]), finish(&mut python(&folder, &["-m", "main", "x"]), ""));
}

const PACKAGE: &[(&str, &str)] = &[
    ("shop/__init__.py", "from .till import total\n"),
    ("shop/till.py", "def total(n):\n    return n * 2\n\nif __name__ == '__main__':\n    print('till')\n"),
    (
        "shop/__main__.py",
        "import importlib.resources as r, shop\nprint(shop.total(21), (r.files(shop) / 'note.txt').read_text())\n",
    ),
    ("shop/note.txt", "kept"),
    ("shop-1.0.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"),
];

#[test]
fn a_package_keeps_its_data_and_its_main_modules() {
    let folder = folder_of(PACKAGE);
    let built = succeed(&mut ours(&folder, &["build", "shop", "-o", "out", "--report"]));
    assert!(built.stdout.contains("return n * 2\n       = fast: unboxed arithmetic"), "{}", built.stdout);
    let out = folder.path().join("out");
    assert_eq!(counted(python(&out, &["-m", "shop"])), ("42 kept\n".into(), 3, 0));
    assert_eq!(succeed(&mut python(&out, &["-m", "shop.till"])).stdout, "till\n");
}

#[test]
fn a_wheel_gets_the_platforms_tags() {
    let folder = folder_of(PACKAGE);
    succeed(&mut python(&folder, &["-m", "zipfile", "-c", "shop-1.0-py3-none-any.whl", "shop", "shop-1.0.dist-info"]));
    succeed(&mut ours(&folder, &["build", "shop-1.0-py3-none-any.whl", "-o", "out"]));
    let out = folder.path().join("out");
    let name = fs::read_dir(&out).unwrap().next().unwrap().unwrap().file_name().into_string().unwrap();
    succeed(&mut python(&out, &["-m", "zipfile", "-e", &name, "."]));
    let tag = name.strip_prefix("shop-1.0-").and_then(|rest| rest.strip_suffix(".whl")).unwrap();
    let metadata = fs::read_to_string(out.join("shop-1.0.dist-info/WHEEL")).unwrap();
    assert!(
        tag.starts_with("cp3") && metadata.ends_with(&format!("Root-Is-Purelib: false\nTag: {tag}\n")),
        "{metadata}"
    );
    assert_eq!(counted(python(&out, &["-m", "shop"])), ("42 kept\n".into(), 3, 0));
}

#[test]
fn a_syntax_error_is_a_diagnostic() {
    let folder = folder_of(&[("bad.py", "x = 1\ny = (x +\n")]);
    for arguments in [&["check", "bad.py"][..], &["run", "bad.py"], &["build", "bad.py", "-o", "out"]] {
        let finished = finish(&mut ours(&folder, arguments), "");
        assert!(finished.stderr.ends_with("bad.py:2:5: error: '(' was never closed\n"), "{finished:?}");
        assert_eq!(finished.status, 65);
    }
    assert!(!folder.path().join("out").exists());
}

#[test]
fn missing_tools_are_named_and_the_program_still_runs() {
    let folder = folder_of(&[("hello.py", "print('hello')\n")]);
    let built = finish(ours(&folder, &["build", "hello.py", "-o", "."]).env("CC", "no-such-compiler"), "");
    assert!(built.status == 74 && built.stderr.contains("Install gcc or clang"), "{built:?}");
    let ran = succeed(ours(&folder, &["hello.py"]).env("CC", "no-such-compiler"));
    assert!(ran.stdout == "hello\n" && ran.stderr == built.stderr, "{ran:?}");
    let missing = finish(&mut ours(&folder, &["run", "--python", "no-such-python", "hello.py"]), "");
    assert!(missing.status == 74 && missing.stderr.contains("--python"), "{missing:?}");
}

#[test]
fn every_stage_can_be_shown() {
    let folder = folder_of(&[("f.py", "def f(n):\n    if n < 2:\n        n = g(n).size\n    return n + 1\n")]);
    let show = |stage| succeed(&mut ours(&folder, &["show", stage, "f.py", "--function", "f"])).stdout;
    assert_eq!(show("pseudo"), "def f(n):\n    if n < 2:\n        n = g(n).size\n    return n + 1\n");
    for (stage, piece) in
        [("bytecode", "COMPARE_OP"), ("ir", "= load_attribute [size] v"), ("c", "__builtin_add_overflow")]
    {
        assert!(show(stage).contains(piece), "{stage}");
    }
}
