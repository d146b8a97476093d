//! The TOML file in which an instructor writes tests.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use serde::Deserialize;

use crate::image::Image;
use crate::machine::{Machine, Register};
use crate::place::{Place, zero_terminated};
use crate::syntax::number;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Suite {
    pub language: Option<String>,
    pub edition: Option<u8>,
    pub strict: Option<bool>,
    /// Files that are loaded with each submission, named from the folder of this one.
    #[serde(default)]
    pub load: Vec<PathBuf>,
    #[serde(default = "default_max_steps")]
    pub(super) max_steps: u64,
    pub(super) seed: Option<u64>,
    #[serde(default)]
    pub(super) set: Values,
    #[serde(default, rename = "test")]
    pub tests: Vec<Test>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Test {
    pub name: String,
    #[serde(default = "default_points")]
    pub points: f64,
    /// Whether Gradescope keeps the result from students until the grades are published.
    #[serde(default)]
    pub hidden: bool,
    pub(super) max_steps: Option<u64>,
    pub(super) seed: Option<u64>,
    #[serde(default)]
    pub(super) set: Values,
    #[serde(default)]
    pub(super) input: String,
    pub(super) call: Option<String>,
    pub(super) until: Option<String>,
    #[serde(default)]
    pub(super) expect: Values,
    pub(super) output: Option<String>,
    #[serde(default)]
    preserve: Vec<String>,
}

type Values = BTreeMap<String, Value>;

#[derive(Debug, Deserialize)]
#[serde(untagged, deny_unknown_fields)]
#[serde(expecting = "expected a number, a string such as \"x1F\" or \"LABEL\", a list of those, or { text = \"...\" }")]
pub(super) enum Value {
    Word(Scalar),
    Words(Vec<Scalar>),
    Text { text: String },
}

#[derive(Debug, Deserialize)]
#[serde(untagged)]
pub(super) enum Scalar {
    Number(i64),
    Written(String),
}

fn default_max_steps() -> u64 {
    1_000_000
}

fn default_points() -> f64 {
    1.0
}

impl Suite {
    pub fn parse(text: &str) -> Result<Self, String> {
        toml::from_str(text).map_err(|error| error.to_string().trim_end().to_owned())
    }

    /// Finds the mistakes that are the instructor's, so that they do not cost every student points.
    pub fn validate(&self, machine: &'static Machine) -> Result<(), String> {
        if self.tests.is_empty() {
            return Err("there is no `[[test]]`".into());
        }
        validate_values(&self.set, machine)?;
        let mut names = BTreeSet::new();
        self.tests.iter().try_for_each(|test| {
            let outcome =
                if names.insert(&test.name) { test.validate(machine) } else { Err("the name is used twice".into()) };
            outcome.map_err(|message| format!("in the test `{}`: {message}", test.name))
        })
    }
}

impl Test {
    fn validate(&self, machine: &'static Machine) -> Result<(), String> {
        if !(self.points.is_finite() && self.points >= 0.0) {
            return Err("`points` must be zero or more".into());
        }
        if self.call.is_some() && machine.is_accumulator() {
            return Err("the accumulator machine has no subroutines to call".into());
        }
        self.preserved(machine)?;
        validate_values(&self.set, machine).and(validate_values(&self.expect, machine))
    }

    pub(super) fn preserved(&self, machine: &Machine) -> Result<Vec<Register>, String> {
        let register = |name: &String| machine.register(name).ok_or_else(|| format!("`{name}` is not a register"));
        self.preserve.iter().map(register).collect()
    }
}

/// Checks all that does not depend on a submission's labels.
fn validate_values(values: &Values, machine: &'static Machine) -> Result<(), String> {
    let empty = Image::new(machine);
    let could_be_label =
        |text: &str| number(text).is_none() && text.starts_with(|first: char| first.is_alphabetic() || first == '_');
    for (place, value) in values {
        let words = value.words(|scalar| match scalar {
            Scalar::Written(text) if could_be_label(text) => Ok(0),
            _ => scalar.word(&empty),
        })?;
        match empty.place(place) {
            Err(_) if could_be_label(place) => {}
            place => drop(empty.spread(place?, words)?),
        }
    }
    Ok(())
}

pub(super) fn resolve(values: &Values, image: &Image) -> Result<Vec<(Place, u16)>, String> {
    let mut resolved = Vec::new();
    for (place, value) in values {
        resolved.extend(image.spread(image.place(place)?, value.words(|scalar| scalar.word(image))?)?);
    }
    Ok(resolved)
}

impl Value {
    fn words(&self, word: impl Fn(&Scalar) -> Result<u16, String>) -> Result<Vec<u16>, String> {
        match self {
            Value::Word(scalar) => Ok(vec![word(scalar)?]),
            Value::Words(scalars) => scalars.iter().map(word).collect(),
            Value::Text { text } => Ok(zero_terminated(text.as_bytes())),
        }
    }
}

impl Scalar {
    fn word(&self, image: &Image) -> Result<u16, String> {
        match self {
            Scalar::Number(value) => image.word(*value),
            Scalar::Written(text) => image.value(text),
        }
    }
}
