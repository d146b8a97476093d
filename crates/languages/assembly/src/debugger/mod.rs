//! A debugger, apart from any screen.
//!
//! A front end passes each line to [`Debugger::command`]. If that sets the program moving, the front end calls
//! [`Debugger::advance`] until it pauses, and is free to read keys and to draw in between.

mod calls;
mod checks;
mod command;
mod history;
mod views;

use dragoman_base::{Diagnostic, Sources};
use rustc_hash::FxHashMap;

pub use command::Reply;
pub use views::CodeRow;

use crate::image::Image;
use crate::place::Place;
use crate::simulator::{Options, Recorder, Simulator, Stop};
use calls::Call;
use checks::Checks;
use history::History;

pub struct Debugger<'a> {
    image: &'a Image,
    sources: &'a Sources,
    setup: Setup,
    simulator: Simulator<'a>,
    console: Recorder,
    /// The calls that have not returned, outermost first.
    calls: Vec<Call>,
    checks: Checks,
    history: History,
    /// A point's number is its index plus one, so a deleted one leaves a gap.
    points: Vec<Option<Point>>,
    motion: Option<Motion>,
    /// The first word of each line that has any, by the position at which the line starts.
    line_addresses: FxHashMap<u32, u16>,
}

/// How the program starts, and starts again.
#[derive(Debug, Default, Clone)]
pub struct Setup {
    pub options: Options,
    pub presets: Vec<(Place, u16)>,
    pub keys: Vec<u8>,
    /// The most instructions that one command may execute.
    pub max_steps: Option<u64>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Point {
    Break(u16),
    Watch(Place),
}

/// Why the program is no longer moving.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Pause {
    Arrived,
    Breakpoint {
        number: usize,
    },
    Watchpoint {
        number: usize,
        place: Place,
        old: u16,
        new: u16,
    },
    LostReturnAddress,
    StartOfHistory,
    /// More input lets the same command go on.
    WaitsForKey,
    Interrupted,
    Stopped(Stop),
}

#[derive(Debug, Clone, Copy)]
struct Motion {
    is_backwards: bool,
    /// How many more steps count towards arriving. Without a number, only a point or a stop ends the motion.
    remaining: Option<u64>,
    /// A step counts only if it ends with at most this many calls active.
    depth: usize,
    taken: u64,
}

impl<'a> Debugger<'a> {
    pub fn new(image: &'a Image, sources: &'a Sources, setup: Setup) -> Self {
        let mut debugger = Self {
            image,
            sources,
            simulator: Simulator::new(image, setup.options),
            console: Recorder::with_keys(setup.keys.clone()),
            calls: Vec::new(),
            checks: Checks::default(),
            history: History::default(),
            points: setup.options.until.map(|address| Some(Point::Break(address))).into_iter().collect(),
            motion: None,
            line_addresses: views::line_addresses(image, sources),
            setup,
        };
        for (place, value) in debugger.setup.presets.clone() {
            debugger.assign(place, value);
        }
        debugger
    }

    /// Takes at most `budget` steps of the current command, and says why it ended, if it has.
    pub fn advance(&mut self, budget: u32) -> Option<Pause> {
        let Some(mut motion) = self.motion.take() else { return Some(Pause::Arrived) };
        let pause = (0..budget).find_map(|_| self.move_once(&mut motion));
        if matches!(pause, None | Some(Pause::WaitsForKey)) {
            self.motion = Some(motion);
        }
        pause
    }

    pub fn simulator(&self) -> &Simulator<'a> {
        &self.simulator
    }

    /// All that the program has printed. Stepping back shortens it.
    pub fn output(&self) -> &[u8] {
        &self.console.output
    }

    pub fn type_keys(&mut self, keys: &[u8]) {
        self.console.keys.extend(keys);
    }

    pub fn take_warnings(&mut self) -> Vec<Diagnostic> {
        std::mem::take(&mut self.console.warnings)
    }

    /// Each point with its number.
    pub fn points(&self) -> impl Iterator<Item = (usize, Point)> {
        self.points.iter().enumerate().filter_map(|(index, point)| Some((index + 1, (*point)?)))
    }

    pub fn number_of(&self, wanted: Point) -> Option<usize> {
        self.points().find(|&(_, point)| point == wanted).map(|(number, _)| number)
    }

    fn move_once(&mut self, motion: &mut Motion) -> Option<Pause> {
        if self.setup.max_steps.is_some_and(|most| motion.taken >= most) {
            return Some(Pause::Stopped(Stop::StepLimit));
        }
        let watched = self.points().filter_map(|(number, point)| match point {
            Point::Watch(place) => Some((number, place, self.simulator.get(place))),
            Point::Break(_) => None,
        });
        let watched: Vec<_> = watched.collect();
        if let Err(pause) = if motion.is_backwards { self.step_back() } else { self.step() } {
            return Some(pause);
        }
        motion.taken += 1;
        if self.calls.len() <= motion.depth {
            motion.remaining = motion.remaining.map(|remaining| remaining - 1);
        }
        let change = watched.into_iter().find_map(|(number, place, old)| {
            let new = self.simulator.get(place);
            (new != old).then_some(Pause::Watchpoint { number, place, old, new })
        });
        let breakpoint = self.number_of(Point::Break(self.simulator.processor().pc));
        let arrival = (motion.remaining == Some(0)).then_some(Pause::Arrived);
        change.or(breakpoint.map(|number| Pause::Breakpoint { number })).or(arrival)
    }

    fn step(&mut self) -> Result<(), Pause> {
        let address = self.simulator.processor().pc;
        let mut record = self.record();
        self.simulator.step(&mut self.console).map_err(|stop| match (stop, self.calls.last()) {
            (Stop::NoInput, _) => Pause::WaitsForKey,
            (Stop::ReturnsToItself, Some(&call)) => self.warn_of_lost_return(address, call),
            _ => Pause::Stopped(stop),
        })?;
        let outcome = self.track_calls(address, &mut record);
        self.check_step(address, &mut record);
        self.remember(record);
        outcome
    }

    fn assign(&mut self, place: Place, value: u16) {
        self.simulator.set(place, value);
        self.checks.note_assignment(place);
    }

    fn restart(&mut self) {
        let points = std::mem::take(&mut self.points);
        *self = Self { points, ..Self::new(self.image, self.sources, self.setup.clone()) };
    }
}
