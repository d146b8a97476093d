//! The three printed forms of a diagnostic.

use annotate_snippets::{AnnotationKind, Group, Level, Patch, Renderer, Snippet};
use serde_json::{Value as Json, json};

use crate::{Diagnostic, Frame, Severity, SourceFile, Sources, Span};

/// The form for people: an excerpt with labels, then notes, a stack trace and a fix.
pub fn render_rich(diagnostic: &Diagnostic, sources: &Sources, coloured: bool) -> String {
    let level = match diagnostic.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
    };
    let mut main = Group::with_title(level.primary_title(&diagnostic.message));
    let mut shown: Vec<&SourceFile> = Vec::new();
    for file in diagnostic.labels.iter().filter_map(|label| sources.file(label.span)) {
        if shown.iter().any(|other| std::ptr::eq(*other, file)) {
            continue;
        }
        shown.push(file);
        let labels = || diagnostic.labels.iter().enumerate().filter(|(_, label)| file.span().contains(label.span));
        let Some(extent) = labels().map(|(_, label)| label.span).reduce(Span::to) else { continue };
        let excerpt = Excerpt::around(file, extent);
        main = main.element(excerpt.snippet().annotations(labels().map(|(index, label)| {
            let kind = if index == 0 { AnnotationKind::Primary } else { AnnotationKind::Context };
            kind.span(excerpt.range(label.span)).label(Some(label.text.as_str()).filter(|text| !text.is_empty()))
        })));
    }
    main = main.elements(diagnostic.notes.iter().map(|note| Level::NOTE.message(printable(note))));
    if diagnostic.trace.len() > 1 {
        let lines: Vec<String> = diagnostic.trace.iter().map(|frame| describe_frame(frame, sources)).collect();
        main = main.element(Level::NOTE.with_name("calls").message(printable(&lines.join("\n"))));
    }
    main = main.elements(diagnostic.help.iter().map(|help| Level::HELP.message(printable(help))));

    let mut report = vec![main];
    if let Some(fix) = &diagnostic.fix
        && let Some(file) = sources.file(fix.span)
    {
        let excerpt = Excerpt::around(file, fix.span);
        let edit = excerpt.snippet().patch(Patch::new(excerpt.range(fix.span), &fix.replacement));
        report.push(Level::HELP.secondary_title(printable(&fix.title)).element(edit));
    }
    if coloured { Renderer::styled() } else { Renderer::plain() }.render(&report)
}

/// The form for scripts: the reference tool's lines, or `FILE:LINE:COLUMN: error: MESSAGE`.
pub fn render_plain(diagnostic: &Diagnostic, sources: &Sources) -> String {
    diagnostic.plain.clone().unwrap_or_else(|| {
        let place = place(diagnostic.span(), sources).map(|place| place + ": ").unwrap_or_default();
        format!("{place}{}: {}", diagnostic.severity.name(), diagnostic.message)
    })
}

/// The form for tools: one JSON object on one line.
pub fn render_json(diagnostic: &Diagnostic, sources: &Sources) -> String {
    let labels =
        diagnostic.labels.iter().map(|label| json!({"text": label.text, "span": span_json(label.span, sources)}));
    let trace = diagnostic.trace.iter().map(|frame| match frame {
        Frame::Call { function, span } => json!({"function": function, "span": span_json(*span, sources)}),
        Frame::Omitted(count) => json!({"omitted": count}),
    });
    let fix = diagnostic
        .fix
        .as_ref()
        .map(|fix| json!({"title": fix.title, "span": span_json(fix.span, sources), "replacement": fix.replacement}));
    json!({
        "severity": diagnostic.severity,
        "message": diagnostic.message,
        "labels": labels.collect::<Json>(),
        "notes": diagnostic.notes,
        "help": diagnostic.help,
        "fix": fix,
        "trace": trace.collect::<Json>(),
    })
    .to_string()
}

pub(crate) fn span_json(span: Span, sources: &Sources) -> Json {
    sources.file(span).map_or(
        Json::Null,
        |file| json!({"file": file.name, "start": file.position(span.start), "end": file.position(span.end)}),
    )
}

fn place(span: Span, sources: &Sources) -> Option<String> {
    sources.file(span).map(|file| format!("{}:{}", file.name, file.position(span.start)))
}

fn describe_frame(frame: &Frame, sources: &Sources) -> String {
    match frame {
        Frame::Call { function, span } => {
            format!("in {function}{}", place(*span, sources).map(|place| format!(" at {place}")).unwrap_or_default())
        }
        Frame::Omitted(count) => format!("... {count} more calls ..."),
    }
}

/// The renderer passes notes through as they are, and a note may quote a program's text.
fn printable(text: &str) -> String {
    text.replace(|character: char| character.is_control() && character != '\n', "\u{fffd}")
}

/// The lines around a span. The renderer scans all that it is given, so it is not given the whole file.
struct Excerpt<'a> {
    file: &'a SourceFile,
    first_line: u32,
    span: Span,
}

impl<'a> Excerpt<'a> {
    fn around(file: &'a SourceFile, extent: Span) -> Self {
        let first_line = file.line(extent.start);
        Self { file, first_line, span: file.line_span(first_line).to(file.line_span(file.line(extent.end))) }
    }

    fn snippet<T: Clone>(&self) -> Snippet<'a, T> {
        let text = &self.file.text[self.file.range(self.span)];
        Snippet::source(text).path(&self.file.name).line_start(self.first_line as usize)
    }

    fn range(&self, span: Span) -> std::ops::Range<usize> {
        (span.start - self.span.start) as usize..(span.end.min(self.span.end) - self.span.start) as usize
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_diagnostic_in_three_forms() {
        let sources = Sources::single("area.lisp", "(def area 1)\n(aera 10)\n");
        let file = &sources.files()[0];
        let diagnostic = Diagnostic::error("Unknown name")
            .label(file.span_of(14..18), "not defined")
            .label(file.span_of(5..9), "a similar name")
            .did_you_mean(file.span_of(14..18), "area");
        assert_eq!(render_plain(&diagnostic, &sources), "area.lisp:2:2: error: Unknown name");
        let json: Json = serde_json::from_str(&render_json(&diagnostic, &sources)).unwrap();
        assert_eq!(json["fix"]["span"]["end"], json!({"line": 2, "column": 6}));
        insta::assert_snapshot!(render_rich(&diagnostic, &sources, false));
    }
}
