use dragoman_assembly::debugger::{Debugger, Reply, Setup};
use dragoman_assembly::machine::{ACCUMULATOR, LC2, LC3, Machine};
use dragoman_base::{Sources, render_plain};

use crate::{assemble, block};

/// What comes of commands that `|` separates.
fn transcript(machine: &'static Machine, sources: &Sources, commands: &str) -> String {
    let image = assemble(machine, sources);
    let mut debugger = Debugger::new(&image, sources, Setup::default());
    let mut text = String::new();
    for command in commands.split('|') {
        text += &format!("> {command}\n");
        match debugger.command(command) {
            Ok(Reply::Text(reply) | Reply::Memory(reply, _)) => text += &reply,
            Ok(Reply::Moving) => {
                let pause = debugger.advance(10_000).expect("the command ends");
                let (reply, diagnostic) = debugger.explain(pause);
                let diagnostics = debugger.take_warnings().into_iter().chain(diagnostic);
                text.extend(diagnostics.map(|diagnostic| render_plain(&diagnostic, sources) + "\n"));
                text += &reply;
            }
            Ok(Reply::Quit) => break,
            Err(message) => text += &format!("error: {message}\n"),
        }
    }
    text
}

fn warnings(lines: &str) -> Vec<String> {
    let text = transcript(&LC3, &block(lines), "continue");
    text.lines().filter_map(|line| line.strip_prefix("test.asm:")).map(str::to_owned).collect()
}

fn triangle() -> Sources {
    Sources::single("triangle.asm", include_str!("../../../../../examples/lc3/triangle.asm"))
}

#[test]
fn stepping_through_recursion() {
    let commands = "next 4|step|stack|break DONE|continue|stack|list|memory R6 4|delete 1|finish|finish|print R0|\
                    back 2|stack|watch TOTAL|continue|reverse|delete|continue|registers|restart|next 5|print R0";
    insta::assert_snapshot!(transcript(&LC3, &triangle(), commands));
}

#[test]
fn bad_commands_change_nothing() {
    let commands = "contniue|step 0|finish|break 99|break DOEN|break other.asm:3|watch|delete 4|set R9=1|set R1=70000|\
                    stack now|back|break triangle.asm:13|set N=1,2|memory N 2|back|print N|points|help";
    insta::assert_snapshot!(transcript(&LC3, &triangle(), commands));
}

#[test]
fn a_program_waits_for_keys_and_gets_them_again_after_stepping_back() {
    let commands = "continue|input a\\n|continue|print R0|back 2|step|print R0";
    insta::assert_snapshot!(transcript(&LC2, &block("GETC|GETC|N .FILL 0"), commands));
}

#[test]
fn the_accumulator_machine_has_a_memory_map() {
    let sources = Sources::single("a.acc", "MOV CX, @1\nADD CX, 1\nSTO CX, @2\n");
    insta::assert_snapshot!(transcript(
        &ACCUMULATOR,
        &sources,
        "set @1=41|watch @2|continue|map|continue|list|back|registers"
    ));
}

#[test]
fn a_value_used_before_it_is_set() {
    assert_eq!(warnings("ADD R0, R1, #1|HALT"), ["2:1: warning: R1 is used before it is set"]);
    assert_eq!(warnings("LD R0, N|HALT|N .BLKW 1"), ["2:1: warning: x3002 (N) is used before it is set"]);
    assert_eq!(warnings("ST R1, N|LD R0, N|OUT|HALT|N .BLKW 1"), ["4:1: warning: R0 is used before it is set"]);
    assert_eq!(
        warnings("BRz A|A HALT"),
        ["2:1: warning: this branch tests the condition codes before anything has set them"]
    );
    assert_eq!(warnings("ST R1, N|AND R1, R1, #0|ADD R1, R1, #1|LD R1, N|NOP|HALT|N .BLKW 1"), [""; 0]);
}

#[test]
fn a_return_address_lost_from_r7() {
    assert_eq!(
        warnings("JSR OUTER|HALT|OUTER JSR INNER|BACK NOP|RET|INNER RET"),
        [
            "6:1: warning: the return address of OUTER is lost: RET goes to x3003 (BACK), not to x3001, since line 4 overwrote R7"
        ]
    );
    assert_eq!(warnings("JSR OUTER|HALT|OUTER JSR INNER|RET|INNER RET").len(), 1);
    assert_eq!(warnings("JSR SKIP|.FILL 5|HALT|SKIP ADD R7, R7, #1|RET"), [""; 0]);
}

#[test]
fn a_store_into_code() {
    let lines = "LD R0, A|ST R0, A|A HALT";
    assert_eq!(warnings(lines), ["3:1: warning: this stores into code at x3002 (A), overwriting line 4"]);
}
