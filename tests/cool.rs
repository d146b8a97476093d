//! Cool through the command line. Single programs with their output are in `tests/programs/cool`.

mod support;

use std::fs;

use support::{Finished, dragoman, finish};

const HELLO: &str = "examples/cool/hello.cool";
const SUCCEEDED: &str = "Build succeeded: Errors: 0. Warnings: 0\n";

fn run(arguments: &[&str], input: &str) -> Finished {
    finish(&mut dragoman(arguments), input)
}

#[test]
fn files_make_one_program_in_any_order() {
    let [main, shapes] = ["examples/cool/shapes/main.cool", "examples/cool/shapes/shapes.cool"];
    let stdout = "a square of area 9\na rectangle of area 10\nsome shape of area 12\n";
    for files in [[main, shapes], [shapes, main]] {
        assert_eq!(run(&files, ""), Finished { status: 0, stdout: stdout.into(), stderr: String::new() });
    }
}

#[test]
fn only_check_and_build_end_with_a_verdict() {
    let error = "<stdin>(1,1): Error: The program does not contain a class 'Main'\n";
    let failed = format!("{error}Build failed: Errors: 1. Warnings: 0\n");
    for (command, stderr) in [("run", error), ("check", &failed), ("build", &failed)] {
        let expected = Finished { status: 65, stdout: String::new(), stderr: stderr.into() };
        assert_eq!(run(&[command, "--lang", "cool", "-"], ""), expected);
    }
    assert_eq!(run(&["check", HELLO], "").stderr, SUCCEEDED);
}

#[test]
fn assembly_goes_to_stdout_or_to_the_file_after_the_flag() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("hello.asm");
    let printed = run(&["build", HELLO, "-S"], "");
    assert!(printed.stdout.contains("hello.cool:3: { out_string(\"Hello, Cool!\"); out_nl() };"), "{printed:?}");
    assert_eq!(printed.stderr, SUCCEEDED);
    assert_eq!(run(&["build", HELLO, "-S", file.to_str().unwrap()], "").stdout, "");
    assert_eq!(fs::read_to_string(file).unwrap(), printed.stdout);
}

#[test]
fn a_source_after_the_assembly_flag_is_an_input() {
    let folder = tempfile::tempdir().unwrap();
    let (library, text) = (folder.path().join("library.cool"), "class Unused() {}");
    fs::write(&library, text).unwrap();
    let built = run(&["build", "-S", library.to_str().unwrap(), HELLO], "");
    assert!(built.status == 0 && built.stdout.contains("hello.cool:3"), "{built:?}");
    assert_eq!(fs::read_to_string(library).unwrap(), text);
}

#[test]
fn an_exhausted_heap_is_an_abort() {
    let hoard = "class Link(var rest: Link) {}
        class Main() { var all: Link = null; { while (true) all = new Link(all) }; }";
    let finished = run(&["run", "--max-heap", "16M", "--lang", "cool", "-"], hoard);
    assert_eq!((finished.status, finished.stderr.as_str()), (1, "Out of memory\n"));
}

#[test]
fn an_abort_in_the_rich_form_shows_the_calls() {
    let program = "\
class Stack(var items: ArrayAny) {
  def top(): Any = items.get(items.length());
  { top() };
}
class Main() { { new Stack(new ArrayAny(2)) }; }";
    let finished = run(&["run", "--diagnostics", "rich", "--lang", "cool", "-"], program);
    insta::assert_snapshot!(format!("{program}\n\n{}", finished.stderr));
}

#[test]
fn the_prompt_keeps_classes_and_variables_across_errors() {
    let entries = r#"
class Shape() { def name(): String = "shape"; def tell(x: Any): String = x match { case s: Shape => s.name() }; }
var shape: Shape = new Shape()
class Circle(var radius: Int, var label: String) extends Shape() {
  override def name(): String = label;
  override def equals(other: Any): Boolean = true;
}
shape.tell(new Circle(1, "a later subclass"))
shape = new Circle(2, "é"); shape
shape == new Shape()
class Broken() { def f(): Int = true; }
new Broken()
var n: Int = 1 / 0
out_int(n); n + 1
class Shape() { def name(): Int = 7; }
new Shape().name() + shape.name().length()
"#;
    let finished = run(&["repl", "cool"], entries);
    insta::assert_snapshot!(format!("{entries}\n{}\n{}", finished.stdout, finished.stderr));
}
