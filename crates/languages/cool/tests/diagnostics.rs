//! Each snapshot holds a broken program, `clc`'s lines for it, and the rich form.

use dragoman_base::{Language, Sources, render_plain, render_rich};
use dragoman_cool::Cool;

fn report(mut sources: Sources) -> String {
    let errors = Cool.check(&mut sources);
    let texts = sources.files().iter().map(|file| format!("{}\n", file.text));
    let plain = errors.iter().map(|error| render_plain(error, &sources)).chain(Cool.verdict(&errors));
    let rich = errors.iter().map(|error| format!("\n{}", render_rich(error, &sources, false)));
    texts.chain(plain).chain(rich).collect::<Vec<_>>().join("\n")
}

macro_rules! snapshots {
    ($($name:ident: $text:literal,)*) => {$(
        #[test]
        fn $name() {
            let text = $text.trim().replace("\n        ", "\n");
            insta::assert_snapshot!(report(Sources::single("a.cool", &text)));
        }
    )*};
}

snapshots! {
    stray_characters_name_their_cause: r#"
        class Main() { { 7 % 2; “hi; 2147483648; "\q" }; }
        /* never closed"#,
    a_string_left_open_is_one_mistake_in_the_rich_form: r#"
        class Main() {
          { "open };
        }"#,
    the_parser_goes_on_after_an_error: "
        class A(n: Int) {}
        class B() {
          def f(: Int = 1;
          var x: Int = 1
          def g(): Int = { val y: Int = 2; if (true) 1; f(1 2); 3; };
          def h(): Int = x match { case 1 => 2 case y: Int => };
        }",
    an_open_brace_is_shown_with_the_end_of_the_file: "
        class Main() {
          { while (true) { 1",
    an_earlier_stage_hides_the_later_ones: "
        class A() { var x: Missing = true + 1; }
        class A() {}",
    signatures_point_at_the_earlier_declaration: "
        class Child(var size: Int) extends Parent(1) {
          def area(): Int = 1;
          def out_nl(): Unit = ();
          override def volume(): Int = 1;
          def scale(by: Int, by: Strng): Strng = by;
        }
        class Parent(var size: Int) extends IO() { def area(): Int = 0; }
        class Hen() extends Egg() {}
        class Egg() extends Hen() {}
        class Row() extends ArrayAny(1) {}",
    a_mismatch_shows_where_the_expected_type_comes_from: r#"
        class Box(var item: Any) {
          var count: Int = "none";
          def put(text: String): Unit = { item = text; count };
          def text(): String = item;
          { put(1); put(); new Box(1, 2) };
        }"#,
    unknown_names_get_suggestions: "
        class Main() {
          var total: Int = 0;
          def size(): Int = totl;
          { size; this.total(); out_nl(); sise() };
        }",
    locals_are_declared_once_and_before_use: "
        class Main() {
          var n: Int = 0;
          { var n: Int = n + 1; var n: Int = 2; { var n: Int = 3; n } };
        }",
    operators_and_conditions_need_exact_types: r#"
        class Main() {
          { "n = " + 1; null + "a"; null == 1; !1; while (0) (); (1 + true) * missing };
        }"#,
    cases_must_be_reachable: "
        class Main() {
          { this match { case a: Any => 1 case null => 2 case m: Main => 3 case null => 4 case i: IO => 5 } };
        }",
    overrides_keep_the_signature: "
        class A() { def f(n: Int): A = this; }
        class B() extends A() {
          override def f(n: Any): Any = this;
          override def equals(): Boolean = true;
        }",
    a_program_needs_a_main: "class Mane() {}",
    main_takes_nothing: "class Main(var n: Int) {}",
}

#[test]
fn lines_count_from_the_start_of_each_file() {
    let mut sources = Sources::single("a.cool", "class Main() {}\n\nclass Shape() {}");
    sources.add("b.cool", b"// Line ends of every kind.\r\n\rclass Shape() {}".to_vec()).unwrap();
    insta::assert_snapshot!(report(sources));
}

#[test]
fn an_undecodable_byte_is_harmless_only_in_a_comment() {
    let mut sources = Sources::default();
    sources.add("a.cool", b"// caf\xe9\nclass Main() { { \"caf\xe9\" }; }".to_vec()).unwrap();
    insta::assert_snapshot!(report(sources));
}
