use dragoman_assembly::machine::{LC2, LC3, LC3_SECOND_EDITION, Machine};
use dragoman_assembly::simulator::{Exception, Options, Recorder, Simulator, State, Stop};
use dragoman_base::render_plain;

use crate::{assemble, block};

struct Run {
    stop: Stop,
    state: State,
    output: String,
    messages: Vec<String>,
}

fn run_with(machine: &'static Machine, options: Options, lines: &str, keys: &str) -> Run {
    let sources = block(lines);
    let image = assemble(machine, &sources);
    let (mut simulator, mut console) = (Simulator::new(&image, options), Recorder::with_keys(keys));
    let stop = simulator.run(&mut console, 2_000_000);
    console.warnings.extend(simulator.explain(stop, &sources));
    let messages = console.warnings.iter().map(|warning| render_plain(warning, &sources)).collect();
    Run { stop, state: simulator.state(), output: String::from_utf8(console.output).unwrap(), messages }
}

fn run(machine: &'static Machine, lines: &str, keys: &str) -> Run {
    run_with(machine, Options::default(), lines, keys)
}

const STRICT: Options = Options { strict: true, until: None };

#[test]
fn the_editions_differ_in_trap_and_lea() {
    let lines = "AND R1, R1, #0|A LEA R0, A|BRz B|ADD R1, R1, #1|B OUT|C BR C";
    let (third, second) = (run(&LC3, lines, "").state.registers, run(&LC3_SECOND_EDITION, lines, "").state.registers);
    assert_eq!([&third[1], &third[7], &second[1], &second[7]], ["x0000", "x0000", "x0001", "x3005"]);
}

#[test]
fn the_standard_traps() {
    let lines = "IN|GETC|OUT|LEA R0, P|PUTSP|HALT|P .FILL x6463|.FILL x0065|.FILL x0066";
    assert_eq!(run(&LC3, lines, "ab").output, "a\nbcde");
    assert_eq!(run(&LC3, "TRAP x26", "").stop, Stop::UnknownTrap(0x26));
}

#[test]
fn a_program_replaces_a_trap() {
    let lines = |end| format!("OUT|HALT|MINE ADD R1, R1, #1|{end}|.ORIG x21|.FILL MINE");
    for (machine, end) in [(&LC3, "RTI"), (&LC3_SECOND_EDITION, "RET"), (&LC2, "RET")] {
        let run = run(machine, &lines(end), "");
        assert_eq!((run.stop, run.output.as_str(), run.state.registers[1].as_str()), (Stop::Halted, "", "x0001"));
        assert!(run.state.changed.is_empty(), "the trap's own pushes are not the program's");
    }
}

#[test]
fn falling_into_data_ends_a_run() {
    let lines = "ADD R1, R1, #1|.FILL x1261|.FILL x41";
    let (lc2, lc3) = (run(&LC2, lines, ""), run(&LC3, lines, ""));
    assert_eq!((lc2.state.pc.as_str(), lc2.state.registers[1].as_str()), ("x3001", "x0001"));
    assert_eq!((lc3.state.pc.as_str(), lc3.state.registers[1].as_str()), ("x3002", "x0002"));
    assert_eq!(lc2.messages, ["test.asm:2:1: warning: execution falls into the data at x3001, on line 3"]);
    assert_eq!(lc3.messages, ["test.asm:2:1: error: execution falls into the data at x3001, on line 3"]);
    assert!(lc2.stop.is_normal(&LC2) && !lc3.stop.is_normal(&LC3));
    assert_eq!(run(&LC3, "NOP|.BLKW 1|HALT", "").stop, Stop::IntoData);
    assert_eq!(run(&LC2, "JMP A|HALT|A .FILL x1261|.FILL xF025", "").stop, Stop::Halted);
}

#[test]
fn leaving_the_program_ends_a_run_but_written_code_runs() {
    assert_eq!(
        run(&LC3, "NOP", "").messages,
        ["test.asm:2:1: error: execution runs past the end of the program, to x3001"]
    );
    assert_eq!(
        run(&LC3, "NOP|RET", "").messages,
        ["test.asm:3:1: error: execution goes to x0000, where nothing was loaded or written"]
    );
    assert_eq!(run(&LC3, "LD R0, H|LD R1, P|STR R0, R1, #0|JMP R1|H HALT|P .FILL x5000", "").stop, Stop::Halted);
}

#[test]
fn a_jump_to_itself_is_a_normal_end() {
    assert_eq!(run(&LC3, "LEA R1, A|A JMP R1", "").stop, Stop::Parked);
    assert_eq!(run(&LC3, "A BRp A|B BRz B", "").state.pc, "x3001");
    assert_eq!(run(&LC3, "JSR A|HALT|A JSR B|RET|B RET", "").stop, Stop::ReturnsToItself);
    assert_eq!(run(&LC3, "A NOP|BR A", "").stop, Stop::StepLimit);
}

#[test]
fn an_access_violation_warns_once_unless_it_is_strict() {
    let lines = "ADD R1, R1, #3|A LDR R0, R1, #0|ADD R1, R1, #-1|BRp A|HALT";
    assert_eq!(
        run(&LC3, lines, "").messages,
        ["test.asm:3:1: warning: access violation: a user program reads x0003 (system memory)"]
    );
    assert!(run(&LC3_SECOND_EDITION, lines, "").messages.is_empty());
    assert_eq!(run_with(&LC3, STRICT, lines, "").stop, Stop::Unhandled(Exception::AccessViolation(3)));
}

#[test]
fn an_exception_enters_its_handler_with_the_faulting_address() {
    for (fault, entry) in [("RTI", "x100"), (".FILL xD000", "x101"), ("LDR R0, R0, #0", "x102")] {
        let lines = format!("NOP|{fault}|H LDR R1, R6, #0|LDR R2, R6, #1|HALT|.ORIG {entry}|.FILL H");
        let registers = run_with(&LC3, STRICT, &lines, "").state.registers;
        assert_eq!([&registers[1], &registers[2], &registers[6]], ["x3001", "x8002", "x2FFE"], "{fault}");
    }
}

#[test]
fn each_key_interrupts_a_program_that_has_time_to_use_it() {
    for (machine, status, data) in [(&LC3, "xFE00", "xFE02"), (&LC2, "xF400", "xF401")] {
        let lines = format!(
            "LD R6, SP|LD R0, ON|STI R0, S|W LD R0, K|BRz W|OUT|AND R0, R0, #0|ST R0, K|BR W|H LDI R1, D|ST R1, K|RTI|\
             SP .FILL x5000|ON .FILL x4000|K .FILL 0|S .FILL {status}|D .FILL {data}|.ORIG x180|.FILL H"
        );
        let run = run(machine, &lines, "abcdef");
        assert_eq!(
            (run.output.as_str(), run.stop, run.state.registers[6].as_str()),
            ("abcdef", Stop::NoInput, "x5000")
        );
    }
}

#[test]
fn every_way_of_waiting_for_a_key_notices_the_end_of_input() {
    let waits = ["GETC", "IN", "A LDI R0, S|BRzp A", "A ADD R1, R1, #1|LDI R0, S|BRzp A", "LD R0, ON|STI R0, S|A BR A"];
    for wait in waits {
        assert_eq!(run(&LC3, &format!("{wait}|HALT|S .FILL xFE00|ON .FILL x4000"), "").stop, Stop::NoInput, "{wait}");
    }
    let timeout = "A LDI R0, S|ADD R1, R1, #1|BRp A|HALT|S .FILL xFE00";
    assert_eq!(run(&LC3, timeout, "").stop, Stop::Halted);
}

#[test]
fn clearing_the_machine_control_register_halts() {
    assert_eq!(run(&LC3, "STI R0, M|M .FILL xFFFE", "").stop, Stop::Halted);
    assert_eq!(run(&LC2, "STI R0, M|M .FILL xFFFF", "").stop, Stop::Halted);
}

#[test]
fn the_other_machines_device_is_named_when_it_is_read() {
    let messages = run(&LC3, "LD R1, S|LDR R0, R1, #0|HALT|S .FILL xF400", "").messages;
    assert!(messages[0].ends_with("use `--lang lc2`"), "{messages:?}");
    assert!(run(&LC3, "LD R6, S|STR R0, R6, #0|LDR R0, R6, #0|HALT|S .FILL xF400", "").messages.is_empty());
}

#[test]
fn a_hot_loop_sees_its_own_code_change() {
    // After 5,000 turns the loop makes its `ADD R2, R2, #1` add 2, and takes 5,000 more.
    let lines = "LD R1, N|A NOP|X ADD R2, R2, #1|ADD R1, R1, #-1|BRp A|ADD R3, R3, #0|BRp E|\
                 LD R0, X|ADD R0, R0, #1|ST R0, X|ADD R3, R3, #1|LD R1, N|BR A|E HALT|N .FILL #5000";
    assert_eq!(run(&LC3, lines, "").state.registers[2], format!("x{:04X}", 15_000));
}
