//! Cranelift's settings.

use cranelift_codegen::isa::OwnedTargetIsa;
use cranelift_codegen::settings::{self, Configurable};

/// Which instructions the code may use.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Processor {
    /// All that this machine has.
    Host,
    /// Those of any recent machine of this architecture, for an executable that may be copied to another.
    Baseline,
}

pub struct Target {
    /// For code that is worth optimizing.
    pub thorough: OwnedTargetIsa,
    pub quick: OwnedTargetIsa,
    /// For code that runs once, or is so large that the usual register allocator would take too long.
    pub hasty: OwnedTargetIsa,
}

impl Target {
    pub fn new(processor: Processor, optimizes: bool) -> Result<Self, String> {
        let (quick, hasty) = (isa(processor, "none", "backtracking")?, isa(processor, "none", "single_pass")?);
        Ok(Self {
            thorough: if optimizes { isa(processor, "speed", "backtracking")? } else { quick.clone() },
            quick,
            hasty,
        })
    }
}

fn isa(processor: Processor, level: &str, allocator: &str) -> Result<OwnedTargetIsa, String> {
    let mut flags = settings::builder();
    for (name, value) in [
        ("opt_level", level),
        ("regalloc_algorithm", allocator),
        // The collector and stack traces walk the frame pointers, and the pinned register holds the machine.
        ("preserve_frame_pointers", "true"),
        ("enable_pinned_reg", "true"),
        ("unwind_info", "false"),
        ("enable_verifier", if cfg!(debug_assertions) { "true" } else { "false" }),
    ] {
        flags.set(name, value).map_err(|error| error.to_string())?;
    }
    let mut builder = cranelift_native::builder_with_options(processor == Processor::Host)?;
    if cfg!(target_arch = "x86_64") {
        // x86-64-v2, which rounds a float in one instruction.
        builder.enable("nehalem").map_err(|error| error.to_string())?;
    }
    builder.finish(settings::Flags::new(flags)).map_err(|error| error.to_string())
}
