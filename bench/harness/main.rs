//! Times Dragoman beside the peers on `PATH`: `cargo bench --bench race -- --help`.

mod chart;
mod entrants;
mod measure;
mod results;

use std::error::Error;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Parser;
use clap::builder::PossibleValuesParser;

use crate::entrants::{Entrant, LANGUAGES, Language, Start, Workshop};
use crate::measure::Measurement;
use crate::results::{Row, Table};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// Prints a Markdown table for each language: the wall time and peak memory of each whole process, best of
/// interleaved rounds, and the fastest peer's time divided by Dragoman's. The output of every run is checked.
#[derive(Parser)]
#[command(bin_name = "cargo bench --bench race --")]
struct Options {
    /// The languages to time [default: all]
    #[arg(value_parser = PossibleValuesParser::new(LANGUAGES.iter().map(|language| language.name)))]
    languages: Vec<String>,
    /// Only these peers, which must then be installed
    #[arg(long, value_name = "PEER", value_delimiter = ',')]
    against: Vec<String>,
    /// Only the programs whose names contain this
    #[arg(long, value_name = "TEXT", default_value = "")]
    only: String,
    /// Time the programs in `held-out`, which nobody tunes for, instead of the others
    #[arg(long)]
    held_out: bool,
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..))]
    rounds: u32,
    /// Also draw the ratios
    #[arg(long, value_name = "FILE")]
    svg: Option<PathBuf>,
    /// Fail if a language's mean ratio is below this
    #[arg(long, value_name = "RATIO")]
    need: Option<f64>,
    /// The CPython to use, in whose environment Cython, mypy and Nuitka are looked for
    #[arg(long, value_name = "COMMAND", default_value = "python3")]
    python: String,
    /// Cargo passes this.
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() -> ExitCode {
    let options = Options::parse();
    // `cargo test --all-targets` starts this too, on a debug build that is not worth timing.
    match if options.bench { race(&options) } else { Ok(()) } {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn race(options: &Options) -> Result<()> {
    let is_chosen = |language: &&Language| chooses(&options.languages, language.name);
    let workshop = Workshop::new(&options.python)?;
    let mut tables = Vec::new();
    for language in LANGUAGES.iter().filter(is_chosen) {
        let table = race_language(language, &workshop, options)?;
        if !table.rows.is_empty() {
            println!("{table}");
            tables.push(table);
        }
    }
    if let Some(path) = &options.svg {
        fs::write(path, chart::draw(&tables))?;
    }
    if tables.is_empty() {
        return Err("no program was timed".into());
    }
    if let Some(peer) =
        options.against.iter().find(|peer| !tables.iter().any(|table| table.peers().contains(&peer.as_str())))
    {
        return Err(format!("{peer} ran no program").into());
    }
    match tables.iter().find(|table| table.mean_ratio() < options.need) {
        Some(table) => Err(format!("{} is below the ratio that is needed", table.language).into()),
        None => Ok(()),
    }
}

fn race_language(language: &Language, workshop: &Workshop, options: &Options) -> Result<Table> {
    let peers = language.peers.iter().filter(|peer| chooses(&options.against, peer.name));
    let entrants: Vec<&Entrant> = [&language.dragoman].into_iter().chain(peers).collect();
    let mut rows = Vec::new();
    for program in programs(language, options)? {
        let name = program.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        eprintln!("timing {}/{name}", language.name);
        let starts = entrants.iter().map(|entrant| entrant.prepare(&program, workshop)).collect();
        let mut best = best_of_rounds(starts, &program, options.rounds)?.into_iter().zip(&entrants);
        let (dragoman, _) = best.next().ok_or("nothing was timed")?;
        let dragoman = dragoman.map_err(|error| format!("dragoman fails {}: {error}", program.display()))?;
        let peers = best.filter_map(|(result, peer)| {
            let measurement = result.inspect_err(|error| eprintln!("  without {}: {error}", peer.name));
            Some((peer.name, measurement.ok()?))
        });
        rows.push(Row { program: name, dragoman, peers: peers.collect() });
    }
    Ok(Table { language: language.title, rows })
}

/// The entrants take turns, so that a busy moment slows them all. One that fails drops out.
fn best_of_rounds(starts: Vec<Result<Start>>, program: &Path, rounds: u32) -> Result<Vec<Result<Measurement>>> {
    let expected = fs::read(program.with_extension("out"))?;
    let time = |start: &Start| measure::run(start, &program.with_extension("in"), &expected);
    let mut field: Vec<Result<(Measurement, Start)>> =
        starts.into_iter().map(|start| start.and_then(|start| Ok((time(&start)?, start)))).collect();
    for _ in 1..rounds {
        let again = |(best, start): (Measurement, Start)| Ok((best.best_of(time(&start)?), start));
        field = field.into_iter().map(|entry| entry.and_then(again)).collect();
    }
    Ok(field.into_iter().map(|entry| entry.map(|(best, _)| best)).collect())
}

fn programs(language: &Language, options: &Options) -> Result<Vec<PathBuf>> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("bench").join(language.name);
    let folder = if options.held_out { folder.join("held-out") } else { folder };
    if !folder.is_dir() {
        return Ok(Vec::new());
    }
    let mut programs = fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    programs.retain(|path| {
        path.extension().is_some_and(|extension| extension == language.extension)
            && path.file_stem().is_some_and(|name| name.to_string_lossy().contains(&options.only))
    });
    programs.sort();
    Ok(programs)
}

/// An empty choice is a choice of everything.
fn chooses(choice: &[String], name: &str) -> bool {
    choice.is_empty() || choice.iter().any(|chosen| chosen == name)
}
