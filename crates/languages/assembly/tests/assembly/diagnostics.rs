use dragoman_assembly::Image;
use dragoman_assembly::machine::{ACCUMULATOR, LC2, LC3, Machine};
use dragoman_base::{Sources, render_rich};

use crate::{block, file};

fn report(machine: &'static Machine, sources: Sources) -> String {
    let diagnostics = Image::load(machine, &sources).1;
    let rendered: Vec<String> = diagnostics.iter().map(|diagnostic| render_rich(diagnostic, &sources, false)).collect();
    format!("{}\n{}", sources.files()[0].text, rendered.join("\n\n"))
}

#[test]
fn misspelt_lines() {
    let lines = "ADDD R1, R1, #1|LOOP BRzn LOOP|BRzz LOOP|SUB R1, R2, R3|HLT|xAB .FILL 1|OUT ADD R0, R0, #1|\
                 X .FIL 3|ADD R1, R1, #x1|ADD R1, R1, –1|.STRINGZ “a”|.STRINGZ \"open|.STRINGZ 'ab'|// note";
    insta::assert_snapshot!(report(&LC3, block(lines)));
}

#[test]
fn wrong_operands() {
    let lines = "ADD R1, R1|ADD R1, R1, N|NOT R8, R1|LD R1, R2|ADD R1, R1, #16|AND R1, R1, x1F|AND R1, R1, #32|\
                 TRAP x100|N .BLKW|.FILL 65536|.FILL \"a\"|.BLKW -1|.FILL 'A'|.STRINGZ \"\\d é\"";
    insta::assert_snapshot!(report(&LC3, block(lines)));
}

#[test]
fn labels() {
    let lines = "count .FILL 0|COUNT .FILL 1|LD R0, CUONT|LD R0, FAR|BR LATE|.BLKW 257|FAR .FILL 0|.END|LATE RET";
    insta::assert_snapshot!(report(&LC3, block(lines)));
}

#[test]
fn lc2_source_assembled_as_lc3() {
    let lines = "A JMP A|JMPR R1, #0|JSRR R1, #0|BRlt A|LDR R0, R1, #40|BRz x3005|STI R0, CRT|CRT .FILL xF3FF";
    insta::assert_snapshot!(report(&LC3, block(lines)));
}

#[test]
fn lc3_source_assembled_as_lc2() {
    let lines = "JMP R1|JSRR R1|STR R7, R6, #-1|LDI R0, KBSR|JSR FAR|KBSR .FILL xFE00|.BLKW 506|FAR RET";
    insta::assert_snapshot!(report(&LC2, block(lines)));
}

#[test]
fn blocks() {
    let text = "Exercise 1: it's\ndue on Monday.\n.ORIG x3000\nHALT\nHALT\n.END\n.ORIG x3001\nRET\n.END\nThe end.\n";
    insta::assert_snapshot!("prose_and_overlap", report(&LC3, Sources::single("test.asm", text)));
    insta::assert_snapshot!("no_origin", report(&LC3, Sources::single("test.asm", "HALT\n")));
    insta::assert_snapshot!("past_memory", report(&LC3, Sources::single("test.asm", ".ORIG xFFFF\nBR A\nHALT\nA RET")));
}

#[test]
fn accumulator_mistakes() {
    let text = "MOV CX, 1\nADD CX, @1\nSTO AX, @2\nSTO CX, @156\nADD CX, 256\nHALT\nSUB CX, 1\nL: ADD CX, 1\n";
    insta::assert_snapshot!(report(&ACCUMULATOR, Sources::single("test.acc", text)));
}

#[test]
fn an_undecodable_byte_in_a_string_is_an_error_that_names_the_cause() {
    let diagnostics = Image::load(&LC3, &file("a.asm", b".ORIG x3000\n.STRINGZ \"\xE9\"")).1;
    assert!(diagnostics[0].is_error() && diagnostics[0].message.contains("not valid UTF-8"), "{diagnostics:?}");
}

#[test]
fn a_file_far_too_large_gets_one_error() {
    let diagnostics = Image::load(&LC3, &file("a.asm", format!("{}\n", ",".repeat(200)).repeat(6_000))).1;
    assert!(diagnostics.len() == 1 && diagnostics[0].message.contains("more than fits"), "{:?}", diagnostics[0]);
}
