//! `define-library`, `import`, `include` and `cond-expand`: everything that finds code by name.

use std::io;
use std::path::{Path, PathBuf};

use dragoman_base::spelling::closest;
use dragoman_runtime::lisp::read::Atom;
use dragoman_runtime::lisp::{Dialect, features};

use super::keywords::Keyword;
use super::scope::{Binding, Region, ScopeInfo};
use super::{Expander, Outcome, Reported};
use crate::ast::Expr;
use crate::syntax::{Name, Scope, Syntax};
use crate::{prelude, reader};

const EXTENSIONS: [&str; 4] = ["sld", "scm", "ss", "lisp"];

/// A file has many paths, so one that includes itself is caught by how often its text is read.
const MAX_INCLUSIONS: usize = 200;

type Exports = Vec<(Name, Binding)>;

#[derive(Clone)]
pub enum Library {
    /// Its body runs, and so is expanded, when it is first imported.
    Declared(Syntax),
    Expanding,
    Ready(Exports),
}

impl Expander {
    /// A top level that sees only what these import sets name, for `eval`.
    pub fn environment(
        &mut self,
        sets: &[Syntax],
        sources: &mut dragoman_base::Sources,
        bodies: &mut Vec<Expr>,
    ) -> Scope {
        let scope = self.scopes.push(ScopeInfo::new(Region::TopLevel { sees_everything: false, is_open: true }));
        std::mem::swap(&mut self.sources, sources);
        self.import(sets, scope, bodies);
        std::mem::swap(&mut self.sources, sources);
        scope
    }

    /// Binds what `sets` name in `scope`. The code of each library that has not run yet is added to `bodies`.
    pub(super) fn import(&mut self, sets: &[Syntax], scope: Scope, bodies: &mut Vec<Expr>) {
        for set in sets {
            let Ok(exports) = self.import_set(set, bodies) else { continue };
            if let Region::TopLevel { sees_everything, is_open: false } = &mut self.scopes[scope].region {
                *sees_everything &= self.dialect == Dialect::Lisp || !is_standard(set, &self.tables.names);
            }
            self.scopes[scope].bindings.extend(exports);
        }
    }

    fn import_set(&mut self, set: &Syntax, bodies: &mut Vec<Expr>) -> Outcome<Exports> {
        let (modifier, inner, operands) = match self.expect_list(set, "the name of a library")? {
            [modifier, inner, operands @ ..] if inner.as_list().is_some() => {
                (self.word(modifier).to_owned(), inner, operands)
            }
            _ => return self.nested(set, |expander| expander.library(set, bodies)),
        };
        let mut exports = self.import_set(inner, bodies)?;
        match (modifier.as_str(), operands) {
            ("only" | "except", names) => {
                let chosen = names.iter().map(|name| self.exported(name, &exports)).collect::<Outcome<Vec<_>>>()?;
                exports.retain(|(name, _)| chosen.contains(name) == (modifier == "only"));
            }
            ("prefix", [prefix]) => {
                let prefix = self.expect_name(prefix)?;
                for (name, _) in &mut exports {
                    *name = self.tables.names.symbol(&format!("{}{}", self.text(prefix), self.text(*name)));
                }
            }
            ("rename", pairs) => {
                let mut renames = Vec::new();
                for pair in pairs {
                    let Some([old, new]) = pair.as_list() else {
                        return Err(self.error(pair, "expected (old-name new-name)"));
                    };
                    renames.push((self.exported(old, &exports)?, self.symbol(new)?));
                }
                for (name, _) in &mut exports {
                    *name = renames.iter().find(|(old, _)| old == name).map_or(*name, |&(_, new)| new);
                }
            }
            _ => return Err(self.error(set, "expected a library's name, or `only`, `except`, `prefix` or `rename`")),
        }
        Ok(exports)
    }

    fn exported(&mut self, syntax: &Syntax, exports: &Exports) -> Outcome<Name> {
        let name = self.symbol(syntax)?;
        if exports.iter().any(|(exported, _)| *exported == name) {
            return Ok(name);
        }
        let diagnostic = Self::diagnostic(syntax, format!("the library does not export `{}`", self.text(name)));
        let similar = closest(self.text(name), exports.iter().map(|(exported, _)| self.text(*exported)));
        Err(self.report(
            similar.into_iter().fold(diagnostic, |diagnostic, other| diagnostic.did_you_mean(syntax.span, other)),
        ))
    }

    pub(super) fn declare_library(&mut self, form: &Syntax) -> Outcome<()> {
        let Some(name) = form.parts().get(1).filter(|name| name.as_list().is_some()) else {
            return Err(self.malformed(Keyword::DefineLibrary, form));
        };
        self.libraries.insert(self.tables.names.write(name), Library::Declared(form.clone()));
        Ok(())
    }

    /// Expands the libraries that nothing imports, for the sake of their errors.
    pub fn unused_libraries(&mut self, sources: &mut dragoman_base::Sources) -> Vec<Expr> {
        let declared = self.libraries.values().filter_map(|library| match library {
            Library::Declared(form) => Some(form.parts()[1].clone()),
            _ => None,
        });
        let mut names: Vec<Syntax> = declared.collect();
        names.sort_by_key(|name| name.span);
        let mut bodies = Vec::new();
        self.environment(&names, sources, &mut bodies);
        bodies
    }

    fn library(&mut self, name: &Syntax, bodies: &mut Vec<Expr>) -> Outcome<Exports> {
        let key = self.tables.names.write(name);
        if !self.has_library(name)? {
            let file = self.library_paths(name).first().map(|path| path.display().to_string()).unwrap_or_default();
            let diagnostic = Self::diagnostic(name, format!("there is no library {key}"));
            return Err(self.report(match closest(&key, prelude::libraries().map(|(known, _)| known)) {
                Some(known) => diagnostic.did_you_mean(name.span, known),
                None => diagnostic.help(format!("define it with `define-library`, earlier in this file or in {file}")),
            }));
        }
        let exports = match self.libraries.insert(key.clone(), Library::Expanding) {
            Some(Library::Ready(exports)) => exports,
            Some(Library::Declared(form)) => self.expand_library(&form, bodies),
            Some(Library::Expanding) => return Err(self.error(name, format!("{key} imports itself"))),
            None => {
                let words = prelude::libraries().filter(|(known, _)| *known == key).flat_map(|(_, words)| words);
                words.map(|word| self.tables.names.symbol(word)).map(|name| (name, Binding::Standard(name))).collect()
            }
        };
        self.libraries.insert(key, Library::Ready(exports.clone()));
        Ok(exports)
    }

    /// Whether a library is standard or declared, if need be after reading the file that its name suggests.
    fn has_library(&mut self, name: &Syntax) -> Outcome<bool> {
        let key = self.tables.names.write(name);
        if self.libraries.contains_key(&key) || prelude::libraries().any(|(known, _)| known == key) {
            return Ok(true);
        }
        for path in self.library_paths(name) {
            let bytes = (self.read_file)(&path);
            if bytes
                .as_ref()
                .is_err_and(|error| matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory))
            {
                continue;
            }
            for form in self.read_forms(&path, bytes, false, name)? {
                if let Some([head, declared, ..]) = form.as_list()
                    && self.word(head) == "define-library"
                    && !self.libraries.contains_key(&self.tables.names.write(declared))
                {
                    self.declare_library(&form)?;
                }
            }
            if self.libraries.contains_key(&key) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// `(a b)` is `a/b.sld`: beside the program, in `lib` there, or beside the file that imports it or one level up.
    fn library_paths(&self, name: &Syntax) -> Vec<PathBuf> {
        let relative: PathBuf = name.parts().iter().map(|part| self.tables.names.write(part)).collect();
        let program = self.sources.files().first().map(|file| folder_of(&file.name)).unwrap_or_default();
        let importer = self.folder_around(name);
        let mut folders = vec![program.clone(), program.join("lib"), importer.clone(), importer.join("..")];
        folders.dedup();
        let with_extension =
            |folder: &PathBuf, extension| PathBuf::from(format!("{}.{extension}", folder.join(&relative).display()));
        folders.iter().flat_map(|folder| EXTENSIONS.map(|extension| with_extension(folder, extension))).collect()
    }

    fn expand_library(&mut self, form: &Syntax, bodies: &mut Vec<Expr>) -> Exports {
        let sees_everything = self.dialect == Dialect::Lisp;
        let scope = self.scopes.push(ScopeInfo::new(Region::TopLevel { sees_everything, is_open: false }));
        let (mut exports, mut forms) = (Vec::new(), Vec::new());
        let mut declarations: Vec<Syntax> = form.parts()[2..].iter().rev().cloned().collect();
        while let Some(declaration) = declarations.pop() {
            let (head, rest) = declaration.as_list().and_then(<[Syntax]>::split_first).unwrap_or((&declaration, &[]));
            let word = self.word(head).to_owned();
            let mut splice = |keyword| self.spliced_forms(keyword, &declaration, rest).unwrap_or_default().into_iter();
            match word.as_str() {
                "export" => exports.extend_from_slice(rest),
                "begin" => forms.extend_from_slice(rest),
                "include" => forms.extend(splice(Keyword::Include)),
                "include-ci" => forms.extend(splice(Keyword::IncludeFolded)),
                "include-library-declarations" => declarations.extend(splice(Keyword::Include).rev()),
                "cond-expand" => declarations.extend(splice(Keyword::CondExpand).rev()),
                "import" => self.import(rest, scope, bodies),
                _ => {
                    self.error(&declaration, "expected `export`, `import`, `include`, or definitions in `begin`");
                }
            }
        }
        bodies.extend(self.top_level(forms, scope));
        exports.iter().filter_map(|export| self.export(export, scope).ok()).collect()
    }

    fn export(&mut self, export: &Syntax, scope: Scope) -> Outcome<(Name, Binding)> {
        let (inner, outer) = match export.as_list() {
            Some([rename, inner, outer]) if self.word(rename) == "rename" => (inner, outer),
            _ => (export, export),
        };
        let name = self.expect_name(inner)?;
        match self
            .lookup(name, scope)
            .filter(|binding| !matches!(binding, Binding::Global(global) if self.is_unbound(*global)))
        {
            Some(binding) => Ok((self.symbol(outer)?, binding)),
            None => Err(self.error(inner, format!("`{}` is exported but not defined", self.text(name)))),
        }
    }

    /// The forms that `cond-expand` chooses, or that `include` reads.
    pub(super) fn spliced_forms(&mut self, keyword: Keyword, form: &Syntax, rest: &[Syntax]) -> Outcome<Vec<Syntax>> {
        let mut forms = Vec::new();
        for operand in rest {
            match (keyword, operand.as_list(), operand.as_atom()) {
                (Keyword::CondExpand, Some([requirement, chosen @ ..]), _) => {
                    if self.word(requirement) == "else" || self.is_met(requirement)? {
                        return Ok(chosen.to_vec());
                    }
                }
                (Keyword::Include | Keyword::IncludeFolded, _, Some(Atom::String(file))) => {
                    let path = self.folder_around(operand).join(file);
                    forms.extend(self.read_forms(
                        &path,
                        (self.read_file)(&path),
                        keyword == Keyword::IncludeFolded,
                        operand,
                    )?);
                }
                _ => return Err(self.malformed(keyword, form)),
            }
        }
        Ok(forms)
    }

    fn is_met(&mut self, requirement: &Syntax) -> Outcome<bool> {
        self.spend(1, requirement)?;
        let Some([head, operands @ ..]) = requirement.as_list() else {
            return self.expect_name(requirement).map(|name| features().contains(&self.text(name)));
        };
        let word = self.word(head).to_owned();
        let mut all = || operands.iter().map(|operand| self.is_met(operand)).collect::<Outcome<Vec<bool>>>();
        match (word.as_str(), operands) {
            ("and", _) => Ok(!all()?.contains(&false)),
            ("or", _) => Ok(all()?.contains(&true)),
            ("not", [_]) => Ok(!all()?[0]),
            ("library", [name]) => self.has_library(name),
            _ => Err(self.error(requirement, "expected a feature, or `and`, `or`, `not` or `library`")),
        }
    }

    fn read_forms(
        &mut self,
        path: &Path,
        bytes: io::Result<Vec<u8>>,
        folds_case: bool,
        at: &Syntax,
    ) -> Outcome<Vec<Syntax>> {
        let bytes = bytes.map_err(|error| self.error(at, format!("cannot read {}: {error}", path.display())))?;
        if self.sources.files().iter().filter(|file| file.bytes == bytes).count() >= MAX_INCLUSIONS {
            self.steps_left = None;
            return Err(self.error(at, format!("{} includes itself", path.display())));
        }
        let file = match self.sources.add(path.to_string_lossy(), bytes) {
            Ok(file) => file,
            Err(error) => return Err(self.error(at, error.to_string())),
        };
        let mut lexer = reader::lexer(file, self.dialect);
        lexer.folds_case = folds_case;
        let (forms, problems) = reader::read_file(file, lexer, &mut self.tables.names);
        self.allow_for(&forms);
        let outcome = if problems.is_empty() { Ok(forms) } else { Err(Reported) };
        self.diagnostics.extend(problems);
        outcome
    }

    fn folder_around(&self, syntax: &Syntax) -> PathBuf {
        self.sources.file(syntax.span).map(|file| folder_of(&file.name)).unwrap_or_default()
    }

    /// Declarations are not expressions, so their words are known by spelling.
    fn word(&self, syntax: &Syntax) -> &str {
        syntax.as_name().map_or("", |name| self.text(name))
    }

    fn symbol(&mut self, syntax: &Syntax) -> Outcome<Name> {
        self.expect_name(syntax).map(|name| self.tables.names.unaliased(name))
    }
}

fn is_standard(set: &Syntax, names: &crate::syntax::Names) -> bool {
    match set.parts() {
        [_, inner, ..] if inner.as_list().is_some() => is_standard(inner, names),
        parts => parts.first().and_then(Syntax::as_name).is_some_and(|name| names.text(name) == "scheme"),
    }
}

fn folder_of(file: &str) -> PathBuf {
    Path::new(file).parent().map(Path::to_path_buf).unwrap_or_default()
}
