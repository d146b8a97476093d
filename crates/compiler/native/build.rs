//! Builds the runtime once more, as the archive that `dragoman build` links into standalone executables.

use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

fn main() {
    let variable = |name: &str| env::var(name).unwrap_or_else(|_| panic!("cargo sets {name}"));
    let (out, target) = (PathBuf::from(variable("OUT_DIR")), variable("TARGET"));
    println!("cargo::rerun-if-changed=../runtime");
    println!("cargo::rerun-if-changed=build.rs");

    // `cargo clippy` links nothing, so it is spared the wait.
    if env::var_os("CLIPPY_ARGS").is_some() {
        fs::write(out.join("runtime.a"), "")
            .and(fs::write(out.join("libraries.txt"), ""))
            .expect("OUT_DIR is writable");
        return;
    }
    let profile = if variable("PROFILE") == "release" { "runtime" } else { "runtime-dev" };
    let status = Command::new(variable("CARGO"))
        .args(["rustc", "--package", "dragoman-runtime", "--lib", "--crate-type", "staticlib", "--features", "entry"])
        .args(["--locked", "--profile", profile, "--target", &target, "--target-dir"])
        .arg(out.join("target"))
        .arg("--")
        .arg(format!("--print=native-static-libs={}", out.join("libraries.txt").display()))
        .env_remove("CARGO_ENCODED_RUSTFLAGS")
        .env_remove("RUSTC_WORKSPACE_WRAPPER")
        .status()
        .expect("cargo can be started");
    assert!(status.success(), "the runtime's archive could not be built");
    let archive = out.join("target").join(target).join(profile).join("libdragoman_runtime.a");
    fs::copy(archive, out.join("runtime.a")).expect("cargo has written the archive");
}
