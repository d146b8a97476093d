//! `run`, `build`, `debug` and `test` for assembly, through files and pipes.

mod support;

use std::fs;
use std::process::Stdio;

use serde_json::{Value as Json, json};
use support::{Finished, dragoman, finish};
use tempfile::TempDir;

const TESTS: &str = "examples/lc3/grading/length.toml";
const SUBMISSIONS: &str = "examples/lc3/grading/submissions";

fn run(arguments: &[&str]) -> Finished {
    finish(&mut dragoman(arguments), "")
}

fn path(folder: &TempDir, name: &str) -> String {
    folder.path().join(name).to_str().unwrap().to_owned()
}

fn final_state(arguments: &[&str]) -> (i32, Json) {
    let folder = TempDir::new().unwrap();
    let state = path(&folder, "state.json");
    let finished = run(&[&["run", "--state", &state], arguments].concat());
    (finished.status, serde_json::from_slice(&fs::read(state).unwrap()).unwrap())
}

#[test]
fn the_array_sum_leaves_sixteen() {
    let registers = ["x300D", "x0000", "x0010", "x0000", "x0000", "x0000", "x0000", "x0000"];
    let state = json!({"pc": "x3008", "registers": registers, "changed": {"x300E": "x0010"}});
    assert_eq!(final_state(&["examples/lc2/sum.asm"]), (0, state));
}

#[test]
fn a_run_is_preset_and_bounded() {
    let (status, state) = final_state(&["examples/lc2/sum.asm", "--set", "array=1,x2,0", "--until", "DONE"]);
    assert_eq!((status, &state["registers"][2], &state["changed"]), (0, &json!("x0003"), &json!({})));
    let (status, state) = final_state(&["examples/lc2/sum.asm", "--max-steps", "3"]);
    assert_eq!((status, &state["pc"]), (70, &json!("x3003")));
    assert_eq!(run(&["examples/lc3/hello.asm", "--max-steps", "3", "--set", "TEXT=\"a,b\""]).stdout, "a,b");
    for flags in [["--set", "R1"], ["--set", "R1=70000"], ["--until", "NOWHERE"], ["--edition", "4"]] {
        assert_eq!(run(&[&["examples/lc3/hello.asm"], &flags[..]].concat()).status, 64, "{flags:?}");
    }
}

#[test]
fn a_course_chooses_its_edition() {
    let folder = TempDir::new().unwrap();
    let program = path(&folder, "a.asm");
    fs::write(&program, ".ORIG x3000\nLDR R0, R0, #0\nHALT\n").unwrap();
    let (warned, strict) = (run(&[&program]), run(&[&program, "--strict"]));
    assert!(warned.status == 0 && warned.stderr.contains("a.asm:2:1: warning: access violation"), "{warned:?}");
    assert_eq!(strict.status, 70);
    fs::write(path(&folder, "dragoman.toml"), "[lc3]\nedition = 2\n").unwrap();
    assert_eq!(run(&[&program]).stderr, "");
    assert_eq!(run(&[&program, "--edition", "3"]), warned);
}

#[test]
fn waiting_for_a_key_after_the_end_of_input_fails() {
    let finished = finish(&mut dragoman(&["examples/lc3/shout.asm"]), "ab");
    assert_eq!((finished.status, finished.stdout.as_str()), (70, "AB"));
    assert!(finished.stderr.contains("shout.asm:3:1: error: the program waits for a key"), "{finished:?}");
}

#[test]
fn a_closed_pipe_ends_the_run_quietly() {
    let folder = TempDir::new().unwrap();
    let program = path(&folder, "a.asm");
    fs::write(&program, ".ORIG x3000\nA OUT\nBR A\n").unwrap();
    let mut child = dragoman(&[&program]).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    drop(child.stdout.take());
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
}

#[test]
fn what_is_built_runs() {
    let folder = TempDir::new().unwrap();
    for name in ["a.obj", "a.HEX", "a.bin"] {
        let output = path(&folder, name);
        assert_eq!(run(&["build", "examples/lc3/hello.asm", "-o", &output, "--sym", "--lst"]).status, 0);
        assert_eq!(run(&[&output]).stdout, "Hello, world!\n");
        assert!(run(&["show", "asm", &output]).stdout.contains("LEA R0, L3003"));
    }
    assert!(fs::read_to_string(path(&folder, "a.sym")).unwrap().contains("TEXT              3003"));
    assert!(fs::read_to_string(path(&folder, "a.lst")).unwrap().contains("(3001) F022"));
    assert_eq!(run(&["build", &path(&folder, "a.obj")]).status, 64, "an input is never overwritten");
}

#[test]
fn the_accumulator_machine_builds_and_runs() {
    let folder = TempDir::new().unwrap();
    let output = path(&folder, "successor");
    run(&["build", "examples/acc/successor.acc", "-o", &output]);
    assert_eq!(fs::read(output).unwrap(), [1, 0, 101, 2, 0, 1, 3, 0, 102]);
    let finished = run(&["run", "--set", "@1=41", "examples/acc/successor.acc"]);
    assert_eq!(finished, Finished { status: 0, stdout: "@1 = 41\n@2 = 42\n".into(), stderr: String::new() });
}

#[test]
fn the_debugger_takes_commands_from_a_pipe_or_a_script() {
    let commands = "break PRINT\r\ncontinue\r\nprint R0\r\nnonsense\r\ndelete\r\ncontinue\r\n";
    let arguments = ["debug", "examples/lc3/shout.asm", "--input", "examples/lc3/shout.in"];
    let piped = finish(&mut dragoman(&arguments), commands);
    assert!(piped.stdout.contains("R0 = x0048 (72, 'H')\n"), "{piped:?}");
    assert!(piped.stdout.ends_with("HELLO, LC-3\nThe program has halted.\nx300C, line 15: HALT\n"), "{piped:?}");
    assert!(piped.status == 64 && piped.stderr.starts_with("<stdin>:4: error: there is no command"), "{piped:?}");

    let folder = TempDir::new().unwrap();
    let script = path(&folder, "commands");
    fs::write(&script, commands).unwrap();
    assert_eq!(run(&[&arguments[..], &["--script", &script]].concat()).stdout, piped.stdout);
}

#[test]
fn each_submission_fails_alone() {
    let finished = run(&["test", TESTS, SUBMISSIONS, "--verbose"]);
    assert_eq!(finished.status, 1);
    insta::assert_snapshot!(finished.stdout.replace('\\', "/"));
    assert_eq!(run(&["test", TESTS, &format!("{SUBMISSIONS}/correct.asm")]).status, 0);
}

#[test]
fn points_go_to_a_spreadsheet_as_numbers_and_names_as_text() {
    let folder = TempDir::new().unwrap();
    let submission = path(&folder, "=1+1,a.asm");
    fs::copy(format!("{}/{SUBMISSIONS}/clobbers.asm", env!("CARGO_MANIFEST_DIR")), &submission).unwrap();
    run(&["build", &submission]);
    assert_eq!(
        run(&["test", TESTS, folder.path().to_str().unwrap(), "--format", "csv"]).stdout,
        "submission,counts a word,counts nothing,keeps its caller's registers,total\n\"'=1+1,a.asm\",3,1,0,4\n"
    );
}

#[test]
fn gradescope_gets_its_results() {
    let finished = run(&["test", TESTS, &format!("{SUBMISSIONS}/clobbers.asm"), "--format", "gradescope"]);
    let results: Json = serde_json::from_str(&finished.stdout).unwrap();
    let last = &results["tests"][2];
    assert_eq!([&results["score"], &last["score"], &last["max_score"]], [4.0, 0.0, 2.0]);
    assert!(last["output"].as_str().unwrap().contains("R2 is not preserved"), "{last}");
}
