//! The IR's text form, and the verifier on modules that are read from it.

use dragoman_base::{Sources, render_plain};
use dragoman_ir::{Module, text, verify};

/// Every kind of line, as it is printed.
const EVERYTHING: &str = include_str!("everything.ir");

fn parse(text: &str) -> Result<Module, String> {
    let sources = Sources::single("test.ir", text);
    text::parse(&sources.files()[0]).map_err(|error| render_plain(&error, &sources))
}

/// What is wrong with a function whose lines are separated by `|`.
fn fault(body: &str) -> String {
    let text = format!("field x: int\nfunction @f: any {{\n{}\n}}", body.replace('|', "\n"));
    parse(&text).and_then(|module| verify(&module)).expect_err(body)
}

#[test]
fn what_is_printed_reads_back() {
    let module = parse(EVERYTHING).unwrap();
    assert_eq!(verify(&module), Ok(()));
    assert_eq!(text::to_string(&module), EVERYTHING);
}

#[test]
fn a_fault_in_the_text_has_a_place() {
    for (body, expected) in [
        ("b0:|return v1", "4:8: error: expected a value of this function"),
        ("b0:|jump b1", "4:6: error: expected a block of this function"),
        ("b1:|unreachable", "5:1: error: expected the block `b0`"),
        ("b0(v0: any, v0: any):|unreachable", "3:13: error: `v0` is defined twice"),
        ("b0(v4000000000: any):|unreachable", "3:4: error: too many numbers are skipped"),
        ("b0:|v0: any = load y([nil])", "4:16: error: there is no field `y`"),
        ("b0:|v0: any = box(1)", "5:1: error: expected an operation or an exit"),
        ("b0:|return [\"open]", "4:9: error: expected a name"),
        ("b0:|return [pair]", "4:9: error: a constant of this shape has to be a static"),
    ] {
        assert_eq!(fault(body), format!("test.ir:{expected}"));
    }
    assert_eq!(parse("shape nil()").unwrap_err(), "test.ir:1:7: error: there is already a shape `nil`");
}

#[test]
fn the_verifier_names_what_is_ill_formed() {
    for (body, expected) in [
        ("b0:|jump b0", "the entry block has a predecessor"),
        ("b0:|v0: any = box(v1)|v1: int = neg(1)|return v0", "v0 uses v1, which is not defined there"),
        ("b0:|branch true, b1, b2|b1:|v0: any = box(1)|return v0|b2:|return v0", "the exit of b2 uses v0"),
        ("b0:|v0: int = add(1, 1.0)|unreachable", "v0 is ill-typed"),
        ("b0(v0: any):|store x(v0, 1)|unreachable", "v1 is ill-typed"),
        ("b0:|v0: any = call @f(1)|return v0", "v0 is ill-typed"),
        ("b0:|v0: any = tail call @f()|return [nil]", "v0 is marked as a tail call"),
        ("b0:|return 1", "the exit of b0 needs [Any] but has [Int]"),
        ("b0:|jump b1|b1(v0: any):|return v0", "the exit of b0 needs [Any] but has []"),
        ("b0:|branch true, b1, b2|b1:|jump b2|b2:|unreachable", "b0 branches to b2"),
    ] {
        assert!(fault(body).starts_with(&format!("`f`: {expected}")), "{body}: {}", fault(body));
    }
}

#[test]
fn damaged_text_is_read_or_refused() {
    let pieces: Vec<&str> = EVERYTHING.split_inclusive(|character: char| !character.is_alphanumeric()).collect();
    let mut refused = 0;
    for index in 0..pieces.len() {
        for replacement in ["", pieces[index * 31 % pieces.len()]] {
            let text = [&pieces[..index], &[replacement], &pieces[index + 1..]].concat().concat();
            match parse(&text).and_then(|module| verify(&module).map(|()| text::to_string(&module))) {
                Ok(printed) => assert_eq!(parse(&printed).map(|module| text::to_string(&module)), Ok(printed)),
                Err(_) => refused += 1,
            }
        }
    }
    assert!(refused > pieces.len() / 2);
}
