//! Each snapshot holds sources beside what jlox prints for them and what a terminal shows.

use dragoman_base::{Language, Sources, render_plain, render_rich};
use dragoman_lox::Lox;

fn report(programs: &[&str]) -> String {
    let mut text = String::new();
    for program in programs {
        let mut sources = Sources::single("test.lox", program);
        text += &format!("----- source\n{program}\n");
        for diagnostic in Lox.check(&mut sources) {
            let plain = if diagnostic.is_error() { render_plain(&diagnostic, &sources) } else { String::new() };
            text += &format!("----- {plain}\n{}\n", render_rich(&diagnostic, &sources, false));
        }
        text += "\n";
    }
    text
}

#[test]
fn scanner_errors() {
    insta::assert_snapshot!(report(&["print \u{201c}1;", "if (a && b) print 1;", "print \"one;\nprint \"two\";\n",]));
}

#[test]
fn missing_punctuation() {
    insta::assert_snapshot!(report(&[
        "var a = 1\nprint a;",
        "print f(1, (2 + 3);",
        "fun f(a b) {}",
        "if a > 1 print a;",
        "fun f() {\n  if (true) {\n    print 1;\n}\n",
        "class A {",
        "print 1 +",
    ]));
}

#[test]
fn habits_from_other_languages() {
    insta::assert_snapshot!(report(&[
        "let x = 1;",
        "fun f() { retrun 1; }",
        "x += 1;",
        "var p = new Point();",
        "print .5;\nprint 5.;",
        "var class = 1;",
        "if (x) var y = 1;",
        "class A { init() { super(); } }",
        "a + b = c;",
    ]));
}

#[test]
fn scope_errors() {
    insta::assert_snapshot!(report(&[
        "fun f(a) {\n  var a;\n}",
        "{ var a = a; }",
        "return;",
        "class A { init() { return 1; } }",
        "print this;\nsuper.m();",
        "class A < B { m() { class C { n() { super.n(); } } } }",
        "class A < A {}",
    ]));
}

#[test]
fn warnings() {
    insta::assert_snapshot!(report(&[
        "fun f(unused) {\n  var a;\n  var _b;\n  var c;\n  c = 1;\n}",
        "fun f(a) {\n  if (a) return 1; else return 2;\n  print a;\n}\nwhile (true) {}\nprint 1;",
        "fun f(count) { return cuont + cuont; }\nprint cont;\nprint null;\ntotal = clock();",
        "class A { area() { this.side = 1; return this.side; } }\nA().area().size;\nA().aera().aera();",
    ]));
}
