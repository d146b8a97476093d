//! Reporting how a run ended.

use dragoman_base::{Diagnostic, Frame, Sources, Span};
use dragoman_runtime::{Call, Fault, Stop};

use crate::report::Reporter;

/// Gives the exit status.
pub fn report(stop: &Stop, reporter: Reporter, sources: &Sources) -> u8 {
    let Stop::Fault(fault) = stop else { return stop.announce() };
    reporter.print(sources, [&diagnostic(fault)]);
    fault.manner.status
}

fn diagnostic(fault: &Fault) -> Diagnostic {
    let span = |call: &Call| Span { start: call.span.0, end: call.span.1 };
    let frame = |call: &Call| Frame::Call { function: call.function.clone(), span: span(call) };
    let trace = &fault.trace;
    let omitted = (trace.omitted > 0).then_some(Frame::Omitted(trace.omitted));
    let diagnostic = Diagnostic {
        help: fault.help.clone(),
        trace: trace.innermost.iter().map(frame).chain(omitted).chain(trace.outermost.iter().map(frame)).collect(),
        ..Diagnostic::error(&fault.message).plain(fault.plain())
    };
    match trace.innermost.first() {
        Some(call) => diagnostic.label(span(call), &fault.detail),
        None => diagnostic,
    }
}
