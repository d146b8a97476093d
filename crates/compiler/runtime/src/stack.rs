//! Walking the native stack, along the chain of frame pointers that all compiled functions keep.

use crate::{Call, Machine, Trace, Value, arch, continuation};

/// How many calls a trace keeps at each of its ends.
const TRACE_END: usize = 10;

/// A function that is waiting for its callee.
#[derive(Clone, Copy)]
pub(crate) struct Frame {
    pub pointer: *mut usize,
    /// Where it will go on.
    pub resume: usize,
    /// The frame pointer of the function that it waits for.
    pub callee: *mut usize,
    /// Whether a continuation holds an exact copy of it, and so of all the older frames.
    pub is_shared: bool,
}

/// The frames older than `newest`, from the newest to the oldest.
pub(crate) fn frames(newest: *mut usize, shared_frame: Value) -> impl Iterator<Item = Frame> {
    let caller_of = move |callee: *mut usize| {
        // SAFETY: a frame pointer points at the caller's frame pointer, which the return address follows.
        let (pointer, resume) = unsafe { (*callee.as_ref()? as *mut usize, *callee.add(1)) };
        let is_shared = resume == arch::return_barrier_address();
        let resume = if is_shared { continuation::copied_frame(shared_frame.address()).1 } else { resume };
        (!pointer.is_null()).then_some(Frame { pointer, resume, callee, is_shared })
    };
    std::iter::successors(caller_of(newest), move |frame| caller_of(frame.pointer))
}

impl Machine {
    /// The calls that are active, inlined ones included. Only a primitive that is marked as tracing may ask.
    pub fn trace(&self) -> Trace {
        // A runaway recursion repeats one call millions of times.
        let mut last = (0, None);
        let sites = frames(self.frame, self.shared_frame).flat_map(|frame| {
            if last.0 != frame.resume {
                last = (frame.resume, self.loaded.calls.get(&frame.resume));
            }
            let call = last.1;
            let innermost = call.and_then(|(call, image)| Some((call.site?, &self.loaded.sites[*image])));
            std::iter::successors(innermost, |&(site, tables)| Some((tables.0[site as usize].caller?, tables)))
        });
        let (mut innermost, mut outermost) = (Vec::new(), std::collections::VecDeque::new());
        let mut omitted = 0;
        for site in sites {
            if innermost.len() < TRACE_END {
                innermost.push(site);
                continue;
            }
            if outermost.len() == TRACE_END {
                outermost.pop_front();
                omitted += 1;
            }
            outermost.push_back(site);
        }
        let describe = |(site, (sites, names)): (u32, &(Vec<crate::image::SiteImage>, Vec<String>))| {
            let site = &sites[site as usize];
            let (function, file) = (names[site.function as usize].clone(), names[site.file as usize].clone());
            Call { function, file, span: site.span, line: site.line, column: site.column, end_line: site.end_line }
        };
        Trace {
            innermost: innermost.into_iter().map(describe).collect(),
            omitted,
            outermost: outermost.into_iter().map(describe).collect(),
        }
    }
}
