//! The simulator and the full-screen debugger, on a real pseudo-terminal.
#![cfg(unix)]

mod support;

use std::fs;

use support::dragoman;
use support::terminal::{CTRL_C, CTRL_D, Terminal, UP};
use tempfile::TempDir;

const F4: &str = "\x1bOS";
const F5: &str = "\x1b[15~";
const F6: &str = "\x1b[17~";
const F7: &str = "\x1b[18~";
const F8: &str = "\x1b[19~";
const F9: &str = "\x1b[20~";
const DOWN: &str = "\x1b[B";

fn start(arguments: &[&str]) -> Terminal {
    Terminal::start(dragoman(arguments), 24, 80)
}

fn program(lines: &str) -> (TempDir, String) {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("a.asm");
    fs::write(&path, format!(".ORIG x3000\n{}\n", lines.replace('|', "\n"))).unwrap();
    (folder, path.to_str().unwrap().to_owned())
}

#[test]
fn keys_are_read_raw_and_the_terminal_is_restored() {
    let (_folder, path) =
        program("IN|A LDI R1, S|BRzp A|LDI R0, D|ADD R0, R0, #1|OUT|GETC|HALT|S .FILL xFE00|D .FILL xFE02");
    for (last_key, status) in [("\r", Some(0)), (CTRL_C, None)] {
        let mut terminal = start(&["run", "--edition", "2", &path]);
        terminal.expect("Input a character>").press("a").expect_last("> a").press("x").expect_last("> a\ny");
        assert_eq!(terminal.press(last_key).exit_status(), status);
    }
}

#[test]
fn a_program_without_halt_shows_its_result() {
    let mut terminal = start(&["examples/lc2/sum.asm"]);
    terminal.expect("R2 = x0010 (16)").expect_last("RESULT = x0010 (16)");
    assert_eq!(terminal.exit_status(), Some(0));
}

#[test]
fn function_keys_move_through_a_program() {
    let mut terminal = start(&["debug", "examples/lc3/triangle.asm"]);
    terminal.expect("PC x3000").press("next 4\r").expect("PC x3004").expect("│1 + 2 + 3 =");
    terminal.press(F7).expect("SUM at x300A").press(F6).expect("PC x3004").press(F8).expect("R0 x0006");
    terminal.press(F6).press(F4).expect("PC x3005");
    terminal.press(&[DOWN, DOWN, DOWN, DOWN, UP, F9].concat()).expect("Breakpoint 1 at x3008");
    terminal.press(F5).expect("*> 11 x3008").expect("TOTAL    x0006");
    terminal.press("\r").expect("The program has halted.").expect("│1 + 2 + 3 = 6");
    terminal.press("help\r").expect("step into calls").expect("leave");
    assert_eq!(terminal.press("quit\r").exit_status(), Some(0));
    terminal.wait_until("the usual screen", |terminal| !terminal.screen().alternate_screen());
}

#[test]
fn keys_go_to_a_running_program_until_it_is_paused() {
    let (_folder, path) = program("GETC|OUT|A ADD R1, R2, #1|BR A");
    let mut terminal = start(&["debug", &path]);
    terminal.expect("PC x3000").press(F5).expect("waits for a key").press("k").expect("│k ").expect("Running.");
    terminal.press(CTRL_C).expect("Paused.").expect("warning: line 4: R2 is used before it is set");
    assert_eq!(terminal.press(CTRL_D).exit_status(), Some(0));
}

#[test]
fn a_signal_restores_the_terminal() {
    let mut terminal = start(&["debug", "examples/lc3/hello.asm"]);
    terminal.expect("PC x3000").terminate();
    assert_eq!(terminal.exit_status(), None);
    terminal.wait_until("the usual screen", |terminal| !terminal.screen().alternate_screen());
}

#[test]
fn the_accumulator_machine_shows_its_memory_map() {
    let mut terminal = start(&["debug", "examples/acc/successor.acc", "--set", "@1=41"]);
    terminal.expect("| LOADER").press(F5).expect("The program has ended.").expect("@2 = 42").expect("CX 42");
}

#[test]
fn a_small_terminal_gets_a_notice() {
    let mut terminal = Terminal::start(dragoman(&["debug", "examples/lc3/hello.asm"]), 5, 20);
    assert_eq!(terminal.expect("The debugger needs").press(CTRL_D).exit_status(), Some(0));
}

/// `UPDATE_PICTURE=1 cargo test --test assembly_terminal` draws it again.
#[test]
fn the_manuals_picture_is_what_the_debugger_shows() {
    let mut terminal = Terminal::start(dragoman(&["debug", "examples/lc3/triangle.asm"]), 28, 92);
    terminal.expect("PC x3000").press("break DONE\r").expect("Breakpoint 1 at");
    terminal.press(F5).expect("Breakpoint 1.").press(F5).expect("R6 xFDFD").press(F7).expect("x3013, line 24");
    terminal.wait_until("the end of the frame", |terminal| !terminal.screen().hide_cursor());
    let (path, drawn) = (concat!(env!("CARGO_MANIFEST_DIR"), "/docs/images/debugger.svg"), picture(terminal.screen()));
    if std::env::var_os("UPDATE_PICTURE").is_some() {
        fs::write(path, &drawn).unwrap();
    }
    assert!(
        fs::read_to_string(path).unwrap() == drawn,
        "the picture is out of date; the screen is:\n{}",
        terminal.text()
    );
}

fn picture(screen: &vt100::Screen) -> String {
    const BACKGROUND: &str = "#1e2127";
    const PALETTE: [&str; 8] = ["#5c6370", "#e06c75", "#98c379", "#e5c07b", "#61afef", "#c678dd", "#56b6c2", "#d7dae0"];
    let (rows, columns) = screen.size();
    let (rows, columns) = (u16::from(rows), u16::from(columns));
    let (width, height) = (columns * 9 + 20, rows * 18 + 20);
    let mut svg = format!(
        "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 {width} {height}' width='{width}' font-size='15' \
         font-family='DejaVu Sans Mono, Menlo, Consolas, monospace'>\n\
         <rect width='{width}' height='{height}' rx='6' fill='{BACKGROUND}'/>\n"
    );
    let look = |cell: &vt100::Cell| match cell.fgcolor() {
        _ if cell.inverse() => BACKGROUND,
        vt100::Color::Idx(index) => PALETTE[usize::from(index) % 8],
        _ if cell.dim() => "#7f8794",
        _ => PALETTE[7],
    };
    for row in 0..rows {
        let cells: Vec<_> = (0..columns).map(|column| (column * 9 + 10, screen.cell(row, column).unwrap())).collect();
        for run in cells.chunk_by(|one, next| look(one.1) == look(next.1)) {
            let (x, y, colour) = (run[0].0, row * 18 + 10, look(run[0].1));
            if colour == BACKGROUND {
                svg +=
                    &format!("<rect x='{x}' y='{y}' width='{}' height='18' fill='{}'/>\n", run.len() * 9, PALETTE[7]);
            }
            for word in run.split(|(_, cell)| cell.contents().trim().is_empty()).filter(|word| !word.is_empty()) {
                let text: String = word.iter().map(|(_, cell)| cell.contents()).collect();
                let (x, length, text) = (word[0].0, word.len() * 9, text.replace('&', "&amp;").replace('<', "&lt;"));
                svg += &format!("<text x='{x}' y='{}' textLength='{length}' fill='{colour}'>{text}</text>\n", y + 14);
            }
        }
    }
    svg + "</svg>\n"
}
