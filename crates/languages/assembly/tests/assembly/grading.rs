use dragoman_assembly::grading::{Finding, Suite};
use dragoman_assembly::machine::LC3;

use crate::{assemble, block};

fn grade(test: &str, lines: &str) -> Vec<String> {
    let suite = Suite::parse(&format!("max-steps = 5000\n[[test]]\nname = 'a'\n{test}")).unwrap();
    suite.validate(&LC3).unwrap();
    let sources = block(lines);
    let findings = suite.run(&suite.tests[0], &assemble(&LC3, &sources), &sources, false).into_iter();
    let text = |finding| match finding {
        Finding::Message(message) => message,
        Finding::Output { expected, actual } => format!("{actual:?}, not {expected:?}"),
    };
    findings.map(text).collect()
}

const PASSES: [&str; 0] = [];

#[test]
fn registers_memory_and_output_are_checked() {
    let lines = "GETC|OUT|LD R1, A|ST R1, B|HALT|A .BLKW 1|B .BLKW 1";
    let test =
        "input = 'x'\noutput = 'x'\nset = { A = -2 }\nexpect = { R0 = \"'x'\", A = [-2, 'xFFFE'], 'A+1' = 65534 }";
    assert_eq!(grade(test, lines), PASSES);
    let test = "input = 'x'\noutput = 'y'\nexpect = { B = 'A' }";
    assert_eq!(grade(test, lines), ["x3006 (B) is x0000 (0), and should be x3005 (12293)", "\"x\", not \"y\""]);
}

#[test]
fn a_subroutine_must_return() {
    assert_eq!(grade("call = 'F'", "HALT|F STR R7, R6, #-1|LDR R7, R6, #-1|RET"), PASSES);
    assert_eq!(grade("call = 'F'", "F HALT"), ["F does not return: the program ends at x3000 (F)"]);
    assert_eq!(grade("call = 'SUMM'", "SUM RET"), ["the program has no label `SUMM`; did you mean `SUM`?"]);
    assert!(grade("call = 'F'", "F NOP|BR F")[0].ends_with("has not ended after 5000 instructions"));
    assert_eq!(grade("until = 'E'\nexpect = { R1 = 1 }", "ADD R1, R1, #1|E ADD R1, R1, #1"), PASSES);
}

#[test]
fn clearing_a_preserved_register_is_noticed_without_a_seed() {
    let findings = grade("call = 'F'\npreserve = ['R1', 'R2']", "F AND R2, R2, #0|RET");
    assert!(findings.len() == 1 && findings[0].starts_with("R2 is not preserved"), "{findings:?}");
}

#[test]
fn a_seed_exposes_what_was_never_set_and_spares_what_was() {
    let lines = "LD R1, A|LD R2, B|HALT|A .BLKW 1|B .FILL 0";
    assert_eq!(grade("expect = { R0 = 0, R1 = 0, R2 = 0 }", lines), PASSES);
    let seeded = || grade("seed = 7\nexpect = { R0 = 0, R1 = 0, R2 = 0 }", lines);
    assert_eq!((seeded().len(), seeded()), (2, seeded()));
}

#[test]
fn endless_output_is_cut_off() {
    let lines = "LEA R0, T|A PUTS|BR A|T .BLKW 5000 x41";
    assert!(grade("", lines)[0].ends_with("prints too much"));
}

#[test]
fn the_instructors_own_mistakes_are_found_first() {
    let cases = [
        ("expects = {}", "unknown field `expects`"),
        ("points = -1", "zero or more"),
        ("preserve = ['R8']", "`R8` is not a register"),
        ("set = { R1 = 70000 }", "does not fit"),
        ("set = { R1 = [1, 2] }", "holds one word"),
        ("set = { R1 = 1.5 }", "expected a number"),
        ("[[test]]\nname = 'a'", "used twice"),
    ];
    for (test, cause) in cases {
        let error =
            Suite::parse(&format!("[[test]]\nname = 'a'\n{test}")).and_then(|suite| suite.validate(&LC3)).unwrap_err();
        assert!(error.contains(cause), "{error}");
    }
}
