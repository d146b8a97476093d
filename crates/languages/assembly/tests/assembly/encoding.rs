use dragoman_assembly::machine::{ACCUMULATOR, LC2, LC3, Machine};
use dragoman_base::{Language, Sources};

use crate::{assemble, block, cells, file};

#[track_caller]
fn check(machine: &'static Machine, cases: &[(&str, &[u16])]) {
    for (source, expected) in cases {
        let words: Vec<u16> = assemble(machine, &block(source)).cells().map(|(_, word)| word.value).collect();
        assert_eq!(format!("{words:04X?}"), format!("{expected:04X?}"), "{source}");
    }
}

#[test]
fn every_lc3_instruction() {
    check(
        &LC3,
        &[
            ("ADD R1, R2, R3|ADD R1, R2, #-16|AND R7, R0, R4|AND R7, R0, #15", &[0x1283, 0x12B0, 0x5E04, 0x5E2F]),
            ("NOT R4, R6|RTI|RET|JMP R3|JSRR R4|TRAP x30", &[0x99BF, 0x8000, 0xC1C0, 0xC0C0, 0x4100, 0xF030]),
            ("A LD R1, A|LDI R2, A|LEA R3, A|ST R4, A|STI R5, A", &[0x23FF, 0xA5FE, 0xE7FD, 0x39FC, 0xBBFB]),
            ("LDR R1, R2, #-32|STR R3, R4, #31|JSR A|A BR A", &[0x62A0, 0x771F, 0x4800, 0x0FFF]),
            ("BRn #1|BRz #1|BRp #1|BRnz #1|BRnp #1|BRzp #1", &[0x0801, 0x0401, 0x0201, 0x0C01, 0x0A01, 0x0601]),
            ("GETC|OUT|PUTC|PUTS|IN|PUTSP|HALT|NOP", &[0xF020, 0xF021, 0xF021, 0xF022, 0xF023, 0xF024, 0xF025, 0]),
        ],
    );
}

#[test]
fn the_lc2_addresses_pages_and_has_jumps_of_its_own() {
    check(
        &LC2,
        &[
            ("RET|A JMP A|JSR A|JMPR R2, #63|JSRR R3, x0001", &[0xD000, 0x4001, 0x4801, 0xC0BF, 0xC8C1]),
            ("LD R1, x3105|BRz x31FF|BRz #3|LDR R0, R1, #40|TRAP x0025", &[0x2305, 0x05FF, 0x0403, 0x6068, 0xF025]),
            ("A BRlt A|BReq A|BRgt A|BRle A|BRne A|BRge A", &[0x0800, 0x0400, 0x0200, 0x0C00, 0x0A00, 0x0600]),
            ("RTI|A BRnop A|NOP A|BR A", &[0x8000, 0x0001, 0x0001, 0x0E01]),
        ],
    );
    let last_word = Sources::single("a.asm", ".ORIG x31FF\nLD R0, NEXT\nNEXT .FILL 0\n");
    assert_eq!(cells(&assemble(&LC2, &last_word))[0], (0x31FF, 0x2000));
}

#[test]
fn the_spellings_that_students_write() {
    check(
        &LC3,
        &[
            ("add r1 r1 #1|ADD R1,R1,1|ADD\u{a0}R1,R1#1 ; é", &[0x1261; 3]),
            ("_a:|one|two: three BR _A|BR THREE", &[0x0FFF, 0x0FFE]),
            (
                "ADD R1, R1, xFFFF|ADD R1, R1, #65535|ADD R1, R1, b1111111111111111|AND R1, R1, x1F",
                &[0x127F, 0x127F, 0x127F, 0x527F],
            ),
            (".FILL $1F|.FILL %101|.FILL x-A|.FILL 'A'|A .FILL a", &[0x1F, 5, 0xFFF6, 0x41, 0x3004]),
            (".BLKW 2 #7|A .BLKW 1, A|.BLKW 0|.BLKW x2", &[7, 7, 0x3002, 0, 0]),
            (r#".STRINGZ "\e\0;\"\q""#, &[27, 0, 59, 34, 92, 113, 0]),
            (".STRINGZ \"é\"", &[0xC3, 0xA9, 0]),
            ("LD R0, B1|B1 .FILL b10", &[0x2000, 2]),
            ("JSR PUTC|PUTC OUT|NOP: .FILL NOP", &[0x4800, 0xF021, 0x3002]),
        ],
    );
}

#[test]
fn a_file_assembles_the_same_however_it_was_saved() {
    let text = "; é\n.ORIG x3000\nA LEA R0, A\n.STRINGZ \"a b\"\n.END";
    let utf16: Vec<u8> = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let latin1: Vec<u8> = text.chars().map(|character| character as u8).collect();
    let expected = cells(&assemble(&LC3, &file("a.asm", text)));
    for bytes in [
        utf16,
        latin1,
        text.replace('\n', "\r\n").into(),
        text.replace('\n', "\r").into(),
        format!("{text}\x1A").into(),
    ] {
        assert_eq!(cells(&assemble(&LC3, &file("A.ASM", bytes))), expected);
    }
}

#[test]
fn execution_starts_at_the_first_block_of_user_code() {
    let text = ".ORIG x0180\n.FILL H\n.ORIG x1000\nH RTI\n.ORIG x4000\n.FILL 1\n.ORIG x5000\nHALT\n.ORIG x3000\nRET";
    assert_eq!(assemble(&LC3, &Sources::single("a.asm", text)).entry(), 0x5000);
}

#[test]
fn every_stage_is_shown() {
    let show = |machine: &'static Machine, mut sources: Sources, stages: &[&str]| {
        let views = stages.iter().map(|stage| format!("-- {stage}\n{}", machine.show(stage, &mut sources).0.to_text()));
        views.collect::<Vec<_>>().join("\n")
    };
    let source = block("LOOP: ADD R1, R1, #-1 ; count|BRp LOOP|LDR R0, R6, #2|HALT|TEXT .STRINGZ \"a\"");
    insta::assert_snapshot!(
        "lc3_stages",
        show(&LC3, source, &["tokens", "ast", "symbols", "listing", "asm", "memory"])
    );
    let source = Sources::single("a.acc", "MOV CX, @1\nADD CX, 1\nSTO CX, @2\n");
    insta::assert_snapshot!("accumulator_stages", show(&ACCUMULATOR, source, &["listing", "asm"]));
}
