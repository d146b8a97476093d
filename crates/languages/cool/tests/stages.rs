//! What `show` prints before the IR.

use dragoman_base::{Language, Sources};
use dragoman_cool::Cool;

fn show(stage: &str, text: &str) -> String {
    format!("{text}\n\n{}", Cool.show(stage, &mut Sources::single("a.cool", text)).0.to_text())
}

#[test]
fn tokens() {
    insta::assert_snapshot!(show("tokens", "case é_1 => --007 /* no */ <= \"a\\n\"\n  \"\"\"raw\nlines\"\"\" val"));
}

#[test]
fn precedence() {
    let text = "class A() { {\n  -a.b() * 2 + 3 < 4 == !c match { case null => 5 } + 6;\n  1 + if (d) e = 2 else if (f) 3 else 4 * 5\n}; }";
    insta::assert_snapshot!(show("ast", text));
}

#[test]
fn class_table_and_inferred_types() {
    let text = "\
class Shape() { def scaled(by: Int): Shape = this; }
class Square(var side: Int) extends Shape() {
  override def scaled(by: Int): Square = if (by < 0) abort() else new Square(side * by);
  var pick: Any = if (true) this else if (false) null else new Shape().scaled(2);
}";
    insta::assert_snapshot!(show("symbols", text));
}
