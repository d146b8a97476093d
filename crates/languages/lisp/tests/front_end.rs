//! What the front end says about programs, each snapshot with its source.

use std::io;
use std::path::Path;

use dragoman_base::{Language, Sources, render_rich};
use dragoman_ir::{FrontEnd, verify};
use dragoman_lisp::{Dialect, Lisp};

const SCHEME: Lisp = Lisp { dialect: Dialect::Scheme, read_file };
const ARTICLE: Lisp = Lisp { dialect: Dialect::Lisp, read_file };

fn read_file(path: &Path) -> io::Result<Vec<u8>> {
    match path.to_str() {
        Some("again.scm") => Ok(br#"(include "again.scm")"#.to_vec()),
        Some("ring.sld") => Ok(b"(define-library (ring) (import (ring)))".to_vec()),
        _ => Err(io::ErrorKind::NotFound.into()),
    }
}

fn report(language: Lisp, programs: &[&str]) -> String {
    let one = |program: &&str| {
        let mut sources = Sources::single("test", program);
        let diagnostics = language.check(&mut sources);
        let rendered: Vec<String> = diagnostics.iter().map(|problem| render_rich(problem, &sources, false)).collect();
        format!("{program}\n\n{}\n", rendered.join("\n"))
    };
    programs.iter().map(one).collect::<Vec<_>>().join("\n--------\n")
}

/// The front end recurses as deep as its input, so it needs the stack that the command gives it.
fn messages_on_a_large_stack(program: String) -> Vec<String> {
    let check = move || {
        SCHEME.lower(&mut Sources::single("test", &program)).1.into_iter().map(|problem| problem.message).collect()
    };
    std::thread::Builder::new().stack_size(256 << 20).spawn(check).unwrap().join().unwrap()
}

#[test]
fn parentheses_are_blamed_by_indentation() {
    insta::assert_snapshot!(report(
        SCHEME,
        &[
            "(define (f n)\n  (if (< n 1\n      1\n      (g n)))\n\n(define (g n)\n  (let ((m (* n 2))\n    m))",
            "(define (f n)\n  (display n))\n  (newline))",
            "(display (+ 1 2)))",
            "(let ([x 1)) x)",
        ]
    ));
}

#[test]
fn text_that_cannot_be_read() {
    insta::assert_snapshot!(report(
        SCHEME,
        &[
            "(display \"one)\n(newline)",
            "(display “curly”)",
            "(list #\\nothing \"\\q\" #u8(256) #7# #x1.5 '(1 . 2 3))",
            "#| open",
        ]
    ));
}

#[test]
fn malformed_forms() {
    insta::assert_snapshot!(report(
        SCHEME,
        &[
            "(let (x 1) x)\n(if 1 2 3 4)\n(lambda (a a))\n(list () if (define y 1))\n(cond (else 1) (#t 2))",
            "(define-record-type p (make y) p? (x x))\n(guard e 1)",
        ]
    ));
}

#[test]
fn malformed_forms_of_the_article() {
    insta::assert_snapshot!(report(ARTICLE, &["(quote a b)\n(fn (a a) a)\n(begin)\n(def x)"]));
}

#[test]
fn errors_in_macros_show_the_use_and_the_template() {
    insta::assert_snapshot!(report(
        SCHEME,
        &[
            "(define-syntax m\n  (syntax-rules ()\n    ((_ a) (let ((a)) a))\n    ((_ a b) (syntax-error \"not\" b))))\n(m x)\n(m)\n(m 1 (2))",
            "(define-syntax m (syntax-rules () ((_ a ...) (list a))))",
        ]
    ));
}

#[test]
fn libraries_that_cannot_be_imported() {
    insta::assert_snapshot!(report(
        SCHEME,
        &[
            "(import (scheme bsae) (my tools) (only (scheme write) dispaly) (ring))",
            "(define-library (unused) (export missing) (import (scheme base)))",
            "(include \"again.scm\")",
        ]
    ));
}

#[test]
fn what_would_fail_is_a_warning() {
    insta::assert_snapshot!(report(
        SCHEME,
        &[
            "(define (circle-area radius) (* 3 radius raduis))\n(circle-aera 10)\n(circle-area)\n(cons 1)\n(map car)",
            "(import (scheme base))\n(display 1)",
        ]
    ));
}

#[test]
fn stages() {
    let program = "(define-syntax swap! (syntax-rules () ((_ a b) (let ((tmp a)) (set! a b) (set! b tmp)))))\n\
                   (define (f tmp other)\n  \
                     (do ((i 0 (+ i 1))) ((= i 3)) (swap! tmp other))\n  \
                     (call/cc (lambda (k) (when tmp (k `(,tmp))) (lambda () other))))";
    let show = |stage, program| SCHEME.show(stage, &mut Sources::single("test", program)).0.to_text();
    let views = [
        show("tokens", "'(a . #\\b)"),
        show("ast", "'(a . #\\b)"),
        show("expanded", program),
        show("symbols", program),
    ];
    insta::assert_snapshot!(format!("{program}\n\n{}", views.join("\n")));
}

#[test]
fn a_macro_that_never_ends_is_named() {
    for (rule, excess) in [
        ("((_ . x) (grow x))", "nests more than 20000 levels deep"),
        ("((_ x ...) (list (grow)))", "nests more than 20000 levels deep"),
        ("((_ x ...) (grow x ... x ...))", "takes more than 20000000 steps"),
    ] {
        let messages = messages_on_a_large_stack(format!("(define-syntax grow (syntax-rules () {rule})) (grow 1)"));
        assert_eq!(messages, [format!("the expansion of `grow` {excess}")]);
    }
}

#[test]
fn only_nesting_counts_towards_the_limit() {
    let nested = |depth: usize| format!("{}0{}", "(list ".repeat(depth), ")".repeat(depth));
    assert_eq!(messages_on_a_large_stack(nested(10_000)), [""; 0]);
    assert_eq!(messages_on_a_large_stack(nested(10_001)), ["this is nested more than 10000 levels deep"]);
    assert_eq!(messages_on_a_large_stack(format!("(cond {})", "((read) 1)".repeat(25_000))), [""; 0]);
}

/// Random sequences of tokens are mostly wrong, and each must give either an error or a well-formed module.
#[test]
fn no_sequence_of_tokens_causes_a_panic() {
    let words: Vec<&str> =
        "( ( ( ( ) ) ) ) x x y 1 . ' ` , ,@ ... _ #( define def fn lambda let letrec do if set! begin \
                            cond else => case define-syntax syntax-rules call/cc car values let-values #0= #0#"
            .split_whitespace()
            .collect();
    let mut state = 1_u64;
    let mut below = |limit: usize| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (state >> 33) as usize % limit
    };
    for round in 0..1500 {
        let mut program = String::from("(");
        (0..below(14)).for_each(|_| program.extend([words[below(words.len())], " "]));
        program += &")".repeat(program.matches('(').count().saturating_sub(program.matches(')').count()));
        let (module, diagnostics) = [SCHEME, ARTICLE][round % 2].lower(&mut Sources::single("test", &program));
        assert_eq!(
            module.as_ref().map(verify),
            (!dragoman_base::has_errors(&diagnostics)).then_some(Ok(())),
            "{program}"
        );
    }
}
