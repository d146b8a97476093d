//! Runs each file of `passes/` through the passes that its first line names, and compares the result with a snapshot.

use std::fs;
use std::path::Path;

use dragoman_base::{Sources, render_plain};
use dragoman_ir::{text, verify};
use dragoman_opt::PIPELINE;

fn run_file(path: &Path) {
    let name = path.file_stem().unwrap().to_str().unwrap();
    let sources = Sources::single(name, &fs::read_to_string(path).unwrap());
    let file = &sources.files()[0];
    let mut module = text::parse(file).unwrap_or_else(|error| panic!("{}", render_plain(&error, &sources)));
    assert_eq!(verify(&module), Ok(()), "{name}");
    let passes = file.line_text(1).strip_prefix("; passes: ").expect("the first line names the passes");
    for wanted in passes.split(' ') {
        let pass = PIPELINE.iter().find(|pass| pass.name == wanted).expect("the pipeline has such a pass");
        (pass.run)(&mut module);
        assert_eq!(verify(&module), Ok(()), "{name}, after {wanted}");
    }
    insta::with_settings!({snapshot_path => "passes", prepend_module_to_snapshot => false, omit_expression => true}, {
        insta::assert_snapshot!(name, text::to_string(&module));
    });
}

#[test]
fn each_file_gives_its_snapshot() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/passes");
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let files: Vec<_> = paths.filter(|path| path.extension().is_some_and(|extension| extension == "ir")).collect();
    assert!(!files.is_empty());
    files.iter().for_each(|path| run_file(path));
}
