//! A program as a tree of text, which can be shrunk without knowing its language.

use std::fmt;

/// Joins texts and pieces of code.
macro_rules! code {
    ($($part:expr),* $(,)?) => { $crate::code::Code::Sequence(vec![$($part.into()),*]) };
}

#[derive(Debug, Clone)]
pub enum Code {
    Text(String),
    Sequence(Vec<Code>),
    /// Code that `simplest` could replace, and so could any part of it that has the same `simplest`.
    Optional {
        code: Box<Code>,
        simplest: String,
    },
}

impl Code {
    pub fn or(self, simplest: impl Into<String>) -> Self {
        Self::Optional { code: Box::new(self), simplest: simplest.into() }
    }

    /// A line that could be left out.
    pub fn line(self) -> Self {
        code![self, "\n"].or("")
    }

    pub fn join(parts: impl IntoIterator<Item = impl Into<Code>>, separator: &str) -> Self {
        Self::Sequence(parts.into_iter().flat_map(|part| [separator.into(), part.into()]).skip(1).collect())
    }

    /// Simplifies as far as the text stays `interesting`. Outer parts are tried before inner ones.
    pub fn shrink(&mut self, interesting: impl Fn(&str) -> bool) {
        let mut size = usize::MAX;
        while self.to_string().len() < size {
            size = self.to_string().len();
            let mut index = 0;
            while let Some(replacements) = self.optional(&mut { index }).map(|part| part.replacements()) {
                match replacements
                    .into_iter()
                    .map(|part| self.with(index, part))
                    .find(|code| interesting(&code.to_string()))
                {
                    Some(simpler) => *self = simpler,
                    None => index += 1,
                }
            }
        }
    }

    fn with(&self, mut index: usize, part: Code) -> Self {
        let mut copy = self.clone();
        *copy.optional(&mut index).expect("the index was found in the original") = part;
        copy
    }

    /// The optional part that `skip` others come before.
    fn optional(&mut self, skip: &mut usize) -> Option<&mut Code> {
        match self {
            Self::Text(_) => None,
            Self::Sequence(parts) => parts.iter_mut().find_map(|part| part.optional(skip)),
            Self::Optional { .. } if *skip == 0 => Some(self),
            Self::Optional { code, .. } => {
                *skip -= 1;
                code.optional(skip)
            }
        }
    }

    fn replacements(&self) -> Vec<Code> {
        let Self::Optional { code, simplest } = self else { return Vec::new() };
        let mut found = vec![simplest.as_str().into()];
        code.parts_like(simplest, &mut found);
        found
    }

    fn parts_like(&self, wanted: &str, found: &mut Vec<Code>) {
        match self {
            Self::Text(_) => {}
            Self::Sequence(parts) => parts.iter().for_each(|part| part.parts_like(wanted, found)),
            Self::Optional { simplest, .. } if simplest == wanted => found.push(self.clone()),
            Self::Optional { code, .. } => code.parts_like(wanted, found),
        }
    }

    fn write(&self, text: &mut String) {
        match self {
            Self::Text(own) => text.push_str(own),
            Self::Sequence(parts) => parts.iter().for_each(|part| part.write(text)),
            Self::Optional { code, .. } => code.write(text),
        }
    }
}

/// Lines are indented by the brackets that are open.
impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (mut text, mut depth) = (String::new(), 0usize);
        self.write(&mut text);
        for line in text.lines() {
            writeln!(f, "{:1$}{line}", "", 2 * depth.saturating_sub(line.starts_with(['}', ')']).into()))?;
            depth = (depth + line.matches(['{', '(']).count()).saturating_sub(line.matches(['}', ')']).count());
        }
        Ok(())
    }
}

impl From<&str> for Code {
    fn from(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}

impl From<&String> for Code {
    fn from(text: &String) -> Self {
        Self::Text(text.clone())
    }
}

impl From<String> for Code {
    fn from(text: String) -> Self {
        Self::Text(text)
    }
}

impl From<usize> for Code {
    fn from(number: usize) -> Self {
        Self::Text(number.to_string())
    }
}

impl FromIterator<Code> for Code {
    fn from_iter<I: IntoIterator<Item = Code>>(parts: I) -> Self {
        Self::Sequence(parts.into_iter().collect())
    }
}

#[test]
fn shrinking_keeps_only_what_matters() {
    let sum = code!["(", code!["bad"].or("0"), " + ", code!["7"].or("0"), ")"].or("0");
    let mut program =
        code![code!["a;"].line(), code!["if {\n", code!["b;"].line(), code!["f", sum].line(), "}"].line()];
    assert_eq!(program.to_string(), "a;\nif {\n  b;\n  f(bad + 7)\n}\n");
    program.shrink(|text| text.contains("bad"));
    assert_eq!(program.to_string(), "fbad\n");
}
