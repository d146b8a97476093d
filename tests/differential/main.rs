//! Random valid programs must do the same with and without the optimizer, as executables, and under collector stress.
//!
//! `cargo test` tries a few. For a long run, with any failures shrunk and saved:
//! `SEEDS=0..100000 cargo test --release --test differential -- --nocapture`

#[macro_use]
mod code;
mod compare;
mod cool;
mod lox;
mod random;
mod scheme;
mod scope;

use std::num::NonZeroUsize;
use std::ops::Range;
use std::path::Path;
use std::{env, fs};

use crate::code::Code;
use crate::compare::{Comparison, Trial};
use crate::random::Random;

const SHORT_RUN: Range<u64> = 0..8;

/// Building takes several times as long as running, so only every so many programs are built.
const BUILD_EVERY: u64 = 8;

/// A language plugs in with a function that makes a program that is valid, ends soon, and prints what it computes.
struct Generator {
    extension: &'static str,
    program: fn(Random) -> Code,
}

#[test]
fn lox() {
    run(&Generator { extension: "lox", program: lox::program });
}

#[test]
fn cool() {
    run(&Generator { extension: "cool", program: cool::program });
}

#[test]
fn scheme() {
    run(&Generator { extension: "scm", program: scheme::program });
}

fn run(generator: &Generator) {
    let seeds: Vec<u64> = seeds().collect();
    let threads = std::thread::available_parallelism().unwrap_or(NonZeroUsize::MIN);
    let results = dragoman_grade::in_parallel(&seeds, threads, |&seed| try_seed(generator, seed));
    let count = |holds: fn(&Comparison) -> bool| results.iter().filter(|result| holds(result)).count();
    let faults = count(|result| matches!(result, Comparison::Fault(_)));
    let whole = count(|result| matches!(result, Comparison::Same { status: 0 }));
    let too_long = count(|result| *result == Comparison::TooLong);
    let stopped = seeds.len() - faults - whole - too_long;
    println!(
        "{}: {whole} ran to their end, {stopped} to an error, {too_long} too long, {faults} faults",
        generator.extension
    );
    assert_eq!(faults, 0);
    assert!(seeds.len() < 20 || 2 * whole > seeds.len(), "most programs should run to their end");
}

fn try_seed(generator: &Generator, seed: u64) -> Comparison {
    let mut program = (generator.program)(Random::new(seed));
    let trial = Trial::new(generator.extension);
    let comparison = trial.compare(&program.to_string(), seed.is_multiple_of(BUILD_EVERY));
    if let Comparison::Fault(fault) = &comparison {
        program.shrink(|candidate| trial.has_fault(candidate, fault));
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("differential");
        let path = folder.join(format!("seed-{seed}.{}", generator.extension));
        fs::create_dir_all(folder).and_then(|()| fs::write(&path, program.to_string())).unwrap();
        eprintln!("{}: {fault}", path.display());
    }
    comparison
}

fn seeds() -> Range<u64> {
    let Ok(text) = env::var("SEEDS") else { return SHORT_RUN };
    let range = text.split_once("..").and_then(|(start, end)| Some(start.parse().ok()?..end.parse().ok()?));
    range.expect("SEEDS should look like 0..1000")
}
