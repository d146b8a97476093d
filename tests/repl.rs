//! The REPL, through a pipe and through a pseudo-terminal.

mod support;

use support::{dragoman, finish};

fn piped(language: &str, input: &str) -> (i32, String, String) {
    let finished = finish(&mut dragoman(&["repl", language]), input);
    (finished.status, finished.stdout, finished.stderr)
}

#[test]
fn a_pipe_gets_only_the_values() {
    let input =
        "\u{feff}var a = 1;\r\nfun next() {\n  return a = a + 1;\n}\n\nnext() +\n10\nnext();\nprint \"a\r\nb\";\na";
    assert_eq!(piped("lox", input), (0, "12\na\nb\n3\n".into(), String::new()));
}

#[test]
fn errors_do_not_end_the_session() {
    let (status, stdout, stderr) = piped("lox", "var a = 1;\n1 +;\n-\"a\"\n:wrong\n:show nothing\na\nfun f() {");
    assert_eq!((status, stdout.as_str()), (0, "1\n"));
    for message in ["Expect expression.", "must be a number.", "no command `:wrong`", "one of tokens", "Expect '}'"] {
        assert!(stderr.contains(message), "{message} is not in {stderr}");
    }
}

#[test]
fn a_command_shows_a_stage_of_the_last_entry() {
    let (_, stdout, _) = piped("lox", "0\n1 + 2\n:show ast\n:quit\n4");
    assert_eq!(stdout, "0\n3\nbinary +\n  number 1\n  number 2\n");
}

#[test]
fn a_file_can_be_loaded() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("my file.lox");
    std::fs::write(&path, "fun twice(x) { return 2 * x; }").unwrap();
    assert_eq!(piped("lox", &format!(":load {}\ntwice(21)", path.display())).1, "42\n");
}

#[test]
fn a_program_chooses_the_exit_status() {
    assert_eq!(piped("lox", "1\nexit(3);\n2"), (3, "1\n".into(), String::new()));
}

#[cfg(unix)]
mod on_a_terminal {
    use std::path::Path;

    use super::support::dragoman;
    use super::support::terminal::{CTRL_C, CTRL_D, LEFT, Terminal, UP};

    fn start(language: &str, state: &Path) -> Terminal {
        let mut command = dragoman(&["repl", language]);
        command.env("XDG_STATE_HOME", state);
        let mut terminal = Terminal::start(command, 50, 100);
        terminal.expect_last(">");
        terminal
    }

    #[test]
    fn an_entry_of_several_lines_is_indented_and_remembered() {
        let state = tempfile::tempdir().unwrap();
        let entry = "lox> fun f(x) {\n       return \"a\nb\" + x;\n     }";
        let mut first = start("lox", state.path());
        first.press("fun f(x) {\r\treturn \"a\rb\" + x;\r}\r").expect_last(&format!("{entry}\nlox>"));
        assert_eq!(first.press(CTRL_D).exit_status(), Some(0));
        let mut second = start("lox", state.path());
        second.press(UP).expect_last(entry).press("\rf(\"c\")\r").expect_last("\na\nbc\nlox>");
    }

    #[test]
    fn names_keywords_and_commands_are_completed() {
        let state = tempfile::tempdir().unwrap();
        let mut terminal = start("lox", state.path());
        terminal.press("var velocity = 7;\r").expect_last(";\nlox>");
        terminal.press("vel\t * 2\r").expect_last("velocity * 2\n14\nlox>");
        terminal.press(":sh\t to\t\r").expect(":show tokens").expect("Star").expect_last("lox>");
        terminal.press("whi\t").expect_last("lox> while");
    }

    #[test]
    fn tokens_have_colours_and_brackets_show_their_partners() {
        let state = tempfile::tempdir().unwrap();
        let mut terminal = start("lox", state.path());
        let underlined = |terminal: &Terminal| -> Vec<u16> {
            (0..20).filter(|&column| terminal.screen().cell(1, column + 5).unwrap().underline()).collect()
        };
        terminal.press("print (f(\")\"))").wait_until("the outer pair", |terminal| underlined(terminal) == [6, 13]);
        terminal.press(LEFT).wait_until("the inner pair", |terminal| underlined(terminal) == [8, 12]);
        let colour = |column: u16| terminal.screen().cell(1, column + 5).unwrap().fgcolor();
        assert_eq!([0, 7, 10].map(colour), [vt100::Color::Idx(5), vt100::Color::Default, vt100::Color::Idx(2)]);
    }

    #[test]
    fn ctrl_c_drops_an_entry_and_stops_a_loop() {
        let state = tempfile::tempdir().unwrap();
        let mut terminal = start("lox", state.path());
        terminal.press("fun broken() {\r").press(CTRL_C).expect_last("{\n\nlox>");
        terminal.press("var kept = 41; print \"go\" + \"ing\"; while (true) {}\r").expect("going");
        terminal.press(CTRL_C).expect_last("lox>").press("kept + 1\r").expect_last("42\nlox>");
    }
}
