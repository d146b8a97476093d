//! `dragoman build` for modules, packages and wheels.

use std::ffi::OsStr;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use dragoman_python::support::WHEEL_TOOL;
use walkdir::WalkDir;

use super::BuildFlags;
use super::cache::Cache;
use super::extensions::{Extensions, Job};
use super::interpreter::Interpreter;
use crate::failure::{FILE_ERROR, Failure, Outcome, SOURCE_ERROR, SUCCESS};
use crate::output;
use crate::program::Program;

/// What a build will write. Nothing is written until every module has compiled.
#[derive(Default)]
struct Plan {
    jobs: Vec<Job>,
    copies: Vec<(PathBuf, PathBuf)>,
}

pub fn build(program: &Program, flags: &BuildFlags, output: Option<&Path>) -> Outcome {
    let output = output.ok_or_else(|| Failure::usage("say where the extension modules go, with -o DIR"))?;
    let (interpreter, cache) = (Interpreter::find(&flags.interpreter)?, Cache::locate()?);
    let extensions = Extensions {
        interpreter: &interpreter,
        cache: &cache,
        reporter: program.reporter,
        prints_report: flags.report,
    };
    if let Some(objection) = interpreter.objection() {
        if flags.for_launcher.is_some() {
            return Err(Failure::usage(format!("{objection}; the program runs uncompiled")));
        }
        let _ = writeln!(io::stderr(), "dragoman: {objection}; the sources are copied as they are");
    }
    if let Some(level) = flags.for_launcher {
        return extensions.compile_for_launcher(&program.read()?, level, output);
    }
    let is_supported = interpreter.traits.unsupported.is_none();
    let mut plan = Plan::default();
    for path in &program.files {
        let is_wheel = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("whl"));
        if path.is_dir() {
            plan.add_package(path, &output.join(name_of(path)?), output)?;
        } else if !is_supported {
            plan.copies.push((path.clone(), output.join(name_of(path)?)));
        } else if !is_wheel {
            plan.jobs.push(
                job(path, output)?
                    .ok_or_else(|| Failure::usage(format!("{} cannot be imported under that name", path.display())))?,
            );
        } else if build_wheel(&extensions, path, output)? != SUCCESS {
            return Ok(SOURCE_ERROR);
        }
    }
    plan.jobs.retain(|_| is_supported);
    plan.carry_out(&extensions)
}

/// The Python files among these paths and inside them.
pub fn source_files(paths: &[PathBuf]) -> Result<Vec<PathBuf>, Failure> {
    let mut found = Vec::new();
    for path in paths {
        if path.is_dir() {
            found.extend(files_in(path, None)?.into_iter().filter(|file| is_source(file)));
        } else {
            found.push(path.clone());
        }
    }
    Ok(found)
}

fn is_source(path: &Path) -> bool {
    path.extension() == Some("py".as_ref())
}

fn is_same(a: &Path, b: &Path) -> bool {
    fs::canonicalize(a).is_ok_and(|a| fs::canonicalize(b).is_ok_and(|b| a == b))
}

/// The files of a package, apart from Python's caches, Git's folder and what is under `skipped`.
fn files_in(folder: &Path, skipped: Option<&Path>) -> Result<Vec<PathBuf>, Failure> {
    let is_kept = |entry: &walkdir::DirEntry| {
        let is_skipped = || {
            ["__pycache__", ".git"].map(OsStr::new).contains(&entry.file_name())
                || skipped.is_some_and(|skipped| is_same(entry.path(), skipped))
        };
        entry.depth() == 0 || !entry.file_type().is_dir() || !is_skipped()
    };
    let entries = WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter().filter_entry(is_kept);
    let entries: Vec<_> = entries.collect::<Result<_, _>>().map_err(|error| Failure::reading(folder, error.into()))?;
    Ok(entries.into_iter().filter(|entry| entry.file_type().is_file()).map(walkdir::DirEntry::into_path).collect())
}

/// The last part of a path, also for `.` and `..`.
fn name_of(path: &Path) -> Result<PathBuf, Failure> {
    let full = || fs::canonicalize(path).map_err(|error| Failure::reading(path, error));
    Ok(match path.file_name() {
        Some(name) => name.into(),
        None => full()?.file_name().unwrap_or_default().into(),
    })
}

/// The job for a file, unless its name is not one that an extension can have.
fn job(source: &Path, folder: &Path) -> Result<Option<Job>, Failure> {
    let stem = source.file_stem().unwrap_or_default();
    let name = if stem == "__init__" { name_of(&source.with_file_name("."))? } else { stem.into() };
    let is_importable =
        |name: &&str| *name != "-" && name.chars().all(|letter| letter.is_alphanumeric() || "_-".contains(letter));
    Ok(name.to_str().filter(is_importable).map(|name| Job {
        source: source.into(),
        module_name: name.into(),
        folder: folder.into(),
    }))
}

impl Plan {
    /// The sources stay beside the extensions, for tracebacks, `inspect` and `python -m`.
    fn add_package(&mut self, package: &Path, destination: &Path, output: &Path) -> Result<(), Failure> {
        for file in files_in(package, Some(output))? {
            let inner = file.strip_prefix(package).expect("the walk stays inside");
            let copy = destination.join(inner);
            let is_metadata =
                |part: &OsStr| Path::new(part).extension().is_some_and(|end| end == "data" || end == "dist-info");
            if is_source(&file) && !file.ends_with("__main__.py") && !inner.iter().any(is_metadata) {
                self.jobs.extend(job(&file, copy.parent().expect("a copy lies in a folder"))?);
            }
            self.copies.push((file, copy));
        }
        Ok(())
    }

    fn carry_out(mut self, extensions: &Extensions) -> Outcome {
        let Some(entries) = extensions.compile_all(&self.jobs)? else { return Ok(SOURCE_ERROR) };
        let suffix = &extensions.interpreter.traits.suffix;
        let place_of =
            |job: &Job| job.folder.join(format!("{}{suffix}", job.source.file_stem().unwrap_or_default().display()));
        let places: Vec<PathBuf> = self.jobs.iter().map(place_of).collect();
        if let Some(twice) = places.iter().enumerate().find(|(index, place)| places[..*index].contains(place)) {
            return Err(Failure::usage(format!("two of the sources would both become {}", twice.1.display())));
        }
        self.copies.extend(entries.into_iter().zip(places));
        for (from, to) in self.copies.iter().filter(|(from, to)| !is_same(from, to)) {
            let failed = |error| Failure::writing(to, error);
            fs::create_dir_all(to.parent().expect("a copy lies in a folder")).map_err(failed)?;
            output::produce(to, &[], |draft| fs::copy(from, draft).map(drop).map_err(failed))?;
        }
        Ok(SUCCESS)
    }
}

fn build_wheel(extensions: &Extensions, wheel: &Path, output: &Path) -> Outcome {
    let scratch = extensions.cache.scratch()?;
    let (contents, packed) =
        (scratch.path().join(wheel.file_stem().unwrap_or_default()), scratch.path().join("packed"));
    let tool = |arguments: &[&OsStr]| {
        let printed = extensions.interpreter.run_script(WHEEL_TOOL, arguments)?;
        printed.map_err(|cause| Failure::new(FILE_ERROR, format!("cannot use the wheel {}: {cause}", wheel.display())))
    };
    tool(&["unpack".as_ref(), wheel.as_ref(), contents.as_ref()])?;
    let mut plan = Plan::default();
    plan.add_package(&contents, &contents, output)?;
    if plan.carry_out(extensions)? != SUCCESS {
        return Ok(SOURCE_ERROR);
    }
    let name = tool(&["pack".as_ref(), wheel.as_ref(), contents.as_ref(), packed.as_ref()])?;
    let path = output.join(&*String::from_utf8_lossy(&name));
    let failed = |error| Failure::writing(&path, error);
    fs::create_dir_all(output).map_err(failed)?;
    output::produce(&path, &[wheel.into()], |draft| fs::copy(&packed, draft).map(drop).map_err(failed))?;
    Ok(SUCCESS)
}
