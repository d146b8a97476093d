//! Damaged, deep and long programs give errors or valid IR, and never a panic.

use std::path::Path;

use dragoman_base::limits::MAX_NESTING;
use dragoman_base::{Diagnostic, Language, Sources};
use dragoman_cool::Cool;
use dragoman_ir::{FrontEnd, verify};

/// The errors of a program, which has valid IR if there are none.
fn lower(text: &str) -> Vec<Diagnostic> {
    let (module, errors) = Cool.lower(&mut Sources::single("a.cool", text));
    assert_eq!(module.map(|module| verify(&module)), errors.is_empty().then_some(Ok(())), "{text}");
    errors
}

fn in_main(expr: &str) -> String {
    format!("class Main() {{ var n: Int = 1; def me(): Main = this; {{ {expr} }}; }}")
}

/// Runs a test on as much stack as the `dragoman` command has.
fn with_large_stack(test: fn()) {
    std::thread::Builder::new().stack_size(256 << 20).spawn(test).unwrap().join().unwrap();
}

#[test]
fn programs_with_words_moved_or_lost() {
    let mut seed = 2020_u64;
    let mut below = |limit: usize| {
        seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (seed >> 33) as usize % limit
    };
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../tests/programs/cool");
    let mut paths: Vec<_> = folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "cool"));
    paths.sort();
    assert!(!paths.is_empty());
    for text in paths.iter().map(|path| std::fs::read_to_string(path).unwrap()) {
        let original: Vec<&str> = text.split_inclusive([' ', '(', ')', '.']).collect();
        lower(&text);
        for round in 0..30 {
            let mut words = original.clone();
            words[below(original.len())] = if round % 3 == 0 { "" } else { original[below(original.len())] };
            let damaged = words.concat();
            lower(&damaged);
            Cool.show("symbols", &mut Sources::single("a.cool", &damaged));
        }
    }
}

#[test]
fn nesting_is_accepted_up_to_the_limit_and_refused_once_past_it() {
    with_large_stack(|| {
        for (open, close) in [("(", ")"), ("{", "}"), ("-", ""), ("n = ", ""), ("1 match { case i: Int => ", "}")] {
            let nested = |depth| in_main(&format!("{}1{}", open.repeat(depth), close.repeat(depth)));
            assert_eq!(lower(&nested(MAX_NESTING)), [], "{open}");
            let messages: Vec<String> =
                lower(&nested(3 * MAX_NESTING)).into_iter().map(|error| error.message).collect();
            assert_eq!(messages, ["Expressions can nest at most 10000 levels deep"]);
        }
    });
}

#[test]
fn chains_are_not_nesting() {
    // On a test's small stack, which recursion along the chain would overflow.
    for (first, link, last) in [("1", " + n", ""), ("this", ".me()", ""), ("", "if (n == 2) 3 else ", "4")] {
        let text = in_main(&format!("{first}{}{last}", link.repeat(2 * MAX_NESTING)));
        assert_eq!(lower(&text), []);
        assert_eq!(Cool.show("ast", &mut Sources::single("a.cool", &text)).1, []);
    }
}

#[test]
fn a_flood_of_errors_is_cut_short() {
    let errors = lower(&"@".repeat(100_000));
    assert_eq!((errors.len(), errors[1000].message.as_str()), (1001, "Stopping after 1000 errors"));
}
