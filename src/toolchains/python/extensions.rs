//! Compiles a set of modules, in parallel and through the cache.

use std::fs;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use dragoman_base::Sources;
use dragoman_grade::in_parallel;
use dragoman_python::{Compilation, Packaging};
use indicatif::{ProgressBar, ProgressStyle};

use super::c_compiler::CCompiler;
use super::cache::{self, Cache};
use super::interpreter::Interpreter;
use crate::failure::{Failure, Outcome, SOURCE_ERROR, SUCCESS};
use crate::output;
use crate::program::read_sources;
use crate::report::Reporter;

/// A source file, and where its extension goes.
pub struct Job {
    pub source: PathBuf,
    /// The last part of the name by which it is imported.
    pub module_name: String,
    pub folder: PathBuf,
}

pub struct Extensions<'a> {
    pub interpreter: &'a Interpreter,
    pub cache: &'a Cache,
    pub reporter: Reporter,
    pub prints_report: bool,
}

impl Extensions<'_> {
    /// Gives each job's extension in the cache, or `None` if a source has an error.
    pub fn compile_all(&self, jobs: &[Job]) -> Result<Option<Vec<PathBuf>>, Failure> {
        let compiler = CCompiler::new(self.interpreter, self.cache);
        let style =
            ProgressStyle::with_template("compiling {bar:30} {pos}/{len} {wide_msg}").expect("the template is valid");
        let progress = ProgressBar::new(jobs.len() as u64).with_style(style);
        let first_failure = OnceLock::new();
        // The largest go first, so that no core is left with a long one at the end.
        let mut order: Vec<(usize, &Job)> = jobs.iter().enumerate().collect();
        order.sort_by_cached_key(|(_, job)| std::cmp::Reverse(fs::metadata(&job.source).map_or(0, |file| file.len())));
        let mut results =
            in_parallel(&order, std::thread::available_parallelism().unwrap_or(NonZeroUsize::MIN), |&(place, job)| {
                progress.set_message(job.source.display().to_string());
                let made = if first_failure.get().is_none() { self.compile(&compiler, job) } else { Ok(None) };
                progress.inc(1);
                (place, made.unwrap_or_else(|failure| first_failure.set(failure).ok().and(None)))
            });
        progress.finish_and_clear();
        self.cache.trim();
        if let Some(failure) = first_failure.into_inner() {
            return Err(failure);
        }
        results.sort();
        let Some(made): Option<Vec<_>> = results.into_iter().map(|(_, made)| made).collect() else { return Ok(None) };
        made.into_iter()
            .map(|(entry, report)| output::print(&report).map(|()| entry))
            .collect::<Result<_, _>>()
            .map(Some)
    }

    /// Gives the entry in the cache, and the report if one is wanted.
    fn compile(&self, compiler: &CCompiler, job: &Job) -> Result<Option<(PathBuf, String)>, Failure> {
        let sources = read_sources(std::slice::from_ref(&job.source))?;
        let file_name = &*job.source.file_name().unwrap_or_default().to_string_lossy();
        let setting = [&cache::compiler_stamp(), &compiler.runtime_id, &job.module_name, file_name].join("\n");
        let entry = self.cache.folder.join(cache::digest([setting.as_bytes(), &sources.files()[0].bytes]) + ".so");
        let is_cached = cache::touch(&entry);
        if is_cached && !self.prints_report {
            return Ok(Some((entry, String::new())));
        }
        let Some(module) = super::read(self.interpreter, &sources, &job.module_name, 0, self.reporter)? else {
            return Ok(None);
        };
        let compilation = Compilation::new(&module);
        if !is_cached {
            let packaging =
                if file_name == "__init__.py" { Packaging::Package } else { Packaging::Module { file_name } };
            compiler.compile(&compilation.to_c(packaging), &entry)?;
        }
        Ok(Some((entry, if self.prints_report { compilation.report(&sources.files()[0]) } else { String::new() })))
    }

    /// Compiles a file into the entry that the launcher of `dragoman run` has named.
    pub fn compile_for_launcher(&self, sources: &Sources, level: u8, entry: &Path) -> Outcome {
        let Some(module) = super::read(self.interpreter, sources, "_dragoman", level, self.reporter)? else {
            return Ok(SOURCE_ERROR);
        };
        CCompiler::new(self.interpreter, self.cache)
            .compile(&Compilation::new(&module).to_c(Packaging::Launched), entry)?;
        self.cache.trim();
        Ok(SUCCESS)
    }
}
