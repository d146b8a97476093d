//! Running an instructor's tests on a program.

mod suite;

use dragoman_base::{Sources, render_plain};

pub use suite::{Suite, Test};

use crate::image::Image;
use crate::machine::Register;
use crate::place::Place;
use crate::simulator::{Options, Recorder, Simulator, Stop};

/// Where a subroutine under test returns to. The run stops on arrival, so nothing need be there.
const CALLER: u16 = 0xFDFF;
/// The R6 of a subroutine under test, unless the test sets one. There is room for a stack on both sides.
const STACK: u16 = 0xE000;

/// One way in which a program failed a test.
#[derive(Debug, PartialEq, Eq)]
pub enum Finding {
    Message(String),
    Output { expected: String, actual: String },
}

impl Suite {
    /// What is wrong with a program that has assembled. It passes the test if nothing is.
    pub fn run(&self, test: &Test, image: &Image, sources: &Sources, strict: bool) -> Vec<Finding> {
        self.try_run(test, image, sources, strict).unwrap_or_else(|message| vec![Finding::Message(message)])
    }

    fn try_run(&self, test: &Test, image: &Image, sources: &Sources, strict: bool) -> Result<Vec<Finding>, String> {
        let expected = suite::resolve(&test.expect, image)?;
        let preserved = test.preserved(image.machine)?;
        let mut simulator = self.prepare(test, image, &preserved, strict)?;
        let before = simulator.processor().registers;
        let mut console = Recorder::with_keys(test.input.as_bytes());
        let stop = simulator.run(&mut console, test.max_steps.unwrap_or(self.max_steps));
        check_ending(test, stop, &simulator, sources)?;

        let word = |value| image.machine.describe_word(value);
        let wrong =
            expected.into_iter().filter(|&(place, value)| simulator.get(place) != value).map(|(place, value)| {
                format!(
                    "{} is {}, and should be {}",
                    image.describe_place(place),
                    word(simulator.get(place)),
                    word(value)
                )
            });
        let clobbered = preserved.into_iter().filter_map(|register| {
            let (old, new) = (before[register as usize], simulator.get(Place::Register(register)));
            let name = image.machine.register_name(register);
            (old != new).then(|| format!("{name} is not preserved: it was {}, and is {}", word(old), word(new)))
        });
        /// A wrong array should not bury the other findings.
        const MOST_WRONG: usize = 8;
        let mut findings: Vec<Finding> = wrong.take(MOST_WRONG).chain(clobbered).map(Finding::Message).collect();
        if let Some(expected) = test.output.clone().filter(|expected| expected.as_bytes() != console.output) {
            findings.push(Finding::Output { expected, actual: String::from_utf8_lossy(&console.output).into_owned() });
        }
        Ok(findings)
    }

    fn prepare<'a>(
        &self,
        test: &Test,
        image: &'a Image,
        preserved: &[Register],
        strict: bool,
    ) -> Result<Simulator<'a>, String> {
        let until = test.until.as_ref().map(|label| image.address(label)).transpose()?;
        let until = until.or(test.call.as_ref().map(|_| CALLER));
        let mut simulator = Simulator::new(image, Options { strict, until });
        match test.seed.or(self.seed) {
            Some(seed) => simulator.randomize(seed),
            // A register that starts at zero would seem preserved by a routine that clears it.
            None => {
                for &register in preserved {
                    let value = image.machine.wrap(0x4321 + 0x0765 * register as u32);
                    simulator.set(Place::Register(register), value);
                }
            }
        }
        if let Some(label) = &test.call {
            simulator.set(Place::Pc, image.address(label)?);
            simulator.set(Place::Register(Register::R6), STACK);
            simulator.set(Place::Register(Register::R7), CALLER);
        }
        for (place, value) in [suite::resolve(&self.set, image)?, suite::resolve(&test.set, image)?].concat() {
            simulator.set(place, value);
        }
        Ok(simulator)
    }
}

fn check_ending(test: &Test, stop: Stop, simulator: &Simulator, sources: &Sources) -> Result<(), String> {
    if let Some(error) = simulator.explain(stop, sources).filter(|diagnostic| diagnostic.is_error()) {
        return Err(render_plain(&error, sources));
    }
    let end = || simulator.image().describe(simulator.processor().pc);
    match (&test.until, &test.call) {
        _ if stop == Stop::Reached => Ok(()),
        (Some(label), _) => Err(format!("the program ends at {} without reaching {label}", end())),
        (_, Some(label)) => Err(format!("{label} does not return: the program ends at {}", end())),
        (None, None) => Ok(()),
    }
}
