//! The tree, the resolution, entries of the REPL and the limits.

use dragoman_base::limits::MAX_NESTING;
use dragoman_base::{Editing, Language, Sources, render_plain, render_rich};
use dragoman_lox::resolution::Variable;
use dragoman_lox::{Analysis, Lox, analyze, analyze_entry};

const SAMPLE: &str = "\
class B < A {
  m(x) { fun f() { return super.m(x, -1 + 2 * 3 - 4); } return f; }
}
for (var i = 0; i < 2 or !nil; i = i + 1) if (i) B().f = \"s\"; else if (true) {} else print clock;
";

fn analysis_of(text: &str) -> Analysis {
    analyze(&Sources::single("test.lox", text).files()[0])
}

fn errors(bytes: impl Into<Vec<u8>>) -> Vec<String> {
    let mut sources = Sources::default();
    sources.add("test.lox", bytes.into()).unwrap();
    let diagnostics = Lox.check(&mut sources);
    diagnostics.iter().filter(|found| found.is_error()).map(|error| render_plain(error, &sources)).collect()
}

fn names_where(text: &str, holds: impl Fn(&Variable) -> bool) -> String {
    let analysis = analysis_of(text);
    let variables = analysis.resolution.variables.values().filter(|variable| holds(variable));
    variables.map(|variable| &*variable.name).collect::<Vec<_>>().join(" ")
}

#[test]
fn stages() {
    let show = |stage, text| Lox.show(stage, &mut Sources::single("test.lox", text)).0.to_text();
    let tokens = show("tokens", "var a = \"x\ny\" >= 1.5; // done");
    insta::assert_snapshot!([SAMPLE, &show("ast", SAMPLE), &show("symbols", SAMPLE), &tokens].join("\n"));
}

#[test]
fn a_capture_passes_through_the_functions_between() {
    let resolution = analysis_of("fun a(x, y) { fun b(z) { fun c() { return x + z + x; } } }").resolution;
    let captures = resolution.functions.values().map(|function| {
        function.captures.iter().map(|&variable| &*resolution.variables[variable].name).collect::<String>()
    });
    assert_eq!(captures.collect::<Vec<_>>(), ["", "", "x", "xz"]);
}

#[test]
fn variables_know_how_they_are_used() {
    let globals = "var once; var twice; fun twice() {} var set; set = 1; var clock; exit(0); { var a = a = 1; }";
    assert_eq!(names_where(globals, |variable| variable.is_reassigned), "twice set clock a");
    let locals = "{ fun f() { f(); } fun g() {} class C { m() { g(); return C; } } }";
    assert_eq!(names_where(locals, |variable| variable.is_captured), "f g C");
    assert_eq!(names_where(locals, |variable| variable.is_captured_early), "f C");
}

#[test]
fn scope_errors_wait_for_a_clean_parse() {
    assert_eq!(
        errors("return;\nprint;\n@"),
        ["[line 3] Error: Unexpected character.", "[line 2] Error at ';': Expect expression."]
    );
}

#[test]
fn a_file_may_be_saved_in_many_ways() {
    assert_eq!(errors(b"\xef\xbb\xbf#!/bin/lox\r\nprint\xc2\xa01; // caf\xe9"), [""; 0]);
    assert_eq!(errors(b"print \"caf\xe9\";"), ["[line 1] Error: Unexpected character."]);
}

#[test]
fn an_entry_may_end_with_its_result() {
    let entry = |text| analyze_entry(&Sources::single("entry", text).files()[0], &["count"]);
    for (text, has_result) in [("count + 1", true), ("count + 1;", false), ("var a = later", false), ("", false)] {
        assert_eq!((entry(text).program.result.is_some(), entry(text).diagnostics), (has_result, vec![]), "{text}");
    }
    assert_eq!(entry("cuont").diagnostics[0].fix.as_ref().unwrap().replacement, "count");
}

#[test]
fn an_entry_is_finished_unless_more_text_could_help() {
    for entry in ["", "1 + 2", "print 1;", "fun f() {}", "1 + ;", "}", "print \"{\"", "@ +"] {
        assert!(Lox.is_finished(entry), "{entry}");
    }
    for entry in ["1 +", "f(1,", "fun f() {", "if (a)", "print \"a", "class A", "{ print ;", "for (;"] {
        assert!(!Lox.is_finished(entry), "{entry}");
    }
}

#[test]
fn long_chains_are_not_nesting() {
    let chains =
        [("print 1", " + 1", ";"), ("a", " or a", ";"), ("a", ".b()", ";"), ("if (a) {}", " else if (a) {}", "")];
    for (first, link, last) in chains {
        assert_eq!(errors([first, &link.repeat(3 * MAX_NESTING), last].concat()), [""; 0]);
    }
}

#[test]
fn nesting_has_a_limit() {
    let check = || {
        let shapes = [("(", "1", ")", ";"), ("f(", "1", ")", ";"), ("-", "1", "", ";"), ("a = ", "1", "", ";")];
        let blocks =
            [("{", "", "}", ""), ("if (a) {", "", "}", ""), ("while (a) ", "a;", "", ""), ("fun f() {", "", "}", "")];
        for (open, middle, close, end) in shapes.into_iter().chain(blocks) {
            let nest = |depth| errors([&open.repeat(depth), middle, &close.repeat(depth), end].concat());
            assert_eq!(nest(MAX_NESTING), [""; 0]);
            assert!(matches!(&nest(MAX_NESTING + 1)[..], [only] if only.ends_with("Too much nesting.")), "{open}");
        }
    };
    std::thread::Builder::new().stack_size(128 << 20).spawn(check).unwrap().join().unwrap();
}

#[test]
fn a_flood_of_errors_is_cut_short() {
    let errors = errors(vec![0; 100_000]);
    assert_eq!((errors.len(), errors[5_000].as_str()), (5_001, "[line 1] Error: Too many errors."));
}

#[test]
fn every_cut_of_a_program_can_be_analyzed_and_reported() {
    for (start, length) in (0..SAMPLE.len()).flat_map(|start| [1, 7, SAMPLE.len()].map(|length| (start, length))) {
        let text = [&SAMPLE[..start], SAMPLE.get(start + length..).unwrap_or("")].concat();
        let mut sources = Sources::single("test.lox", &text);
        for diagnostic in Lox.show("symbols", &mut sources).1 {
            assert!(render_rich(&diagnostic, &sources, false).contains("test.lox:"), "{text}");
        }
    }
}
