//! The files that the compiler needs beside what it generates.

/// Reports on the target interpreter, and on the bytecode that it makes.
pub const PROBE: &str = include_str!("../scripts/probe.py");
/// Starts a program for `dragoman run`.
pub const LAUNCHER: &str = include_str!("../scripts/launch.py");
/// Unpacks and packs wheels.
pub const WHEEL_TOOL: &str = include_str!("../scripts/wheel.py");
pub(crate) const PACKAGE_PRELUDE: &str = include_str!("../scripts/package.py");

macro_rules! files {
    ($($name:literal)*) => { &[$(($name, include_str!(concat!("../runtime/", $name)))),*] };
}

/// The runtime's sources by name. `runtime.c` includes the rest, and generated code includes `fast.h`.
pub const RUNTIME: &[(&str, &str)] = files! {
    "runtime.c" "versions.h" "values.h" "dragoman.h" "fast.h" "units.h" "boxes.h" "operands.h" "consult.h" "frames.h"
    "binding.h" "lookup.h" "members.h" "variables.h" "attributes.h" "operators.h" "items.h" "builders.h" "generators.h"
    "iteration.h" "entries.h" "heaps.h" "records.h" "instances.h"
    "calls.h" "exceptions.h" "patterns.h" "startup.h"
};

/// What the runtime and generated code assume of the C compiler: Python's arithmetic has no fused multiply-add, and
/// frames are read through more than one type.
pub const C_FLAGS: &[&str] = &[
    "-std=gnu11",
    "-fPIC",
    "-fvisibility=hidden",
    "-fno-strict-aliasing",
    "-fwrapv",
    "-ffp-contract=off",
    "-fno-math-errno",
    "-fno-tree-vectorize",
    "-fno-tree-slp-vectorize",
    "-fno-stack-protector",
];
