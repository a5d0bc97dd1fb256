//! Compiles generated/p25519.c into a static library, and hands the header's sizes to Rust.

use std::{env, fs, path::PathBuf, process::Command};

/// Runs the tool that `variable` names, or else `default`.
fn run(variable: &str, default: &str, arguments: &[&str], paths: &[&PathBuf]) {
    println!("cargo:rerun-if-env-changed={variable}");
    let tool = env::var(variable).unwrap_or_else(|_| default.into());
    let status = Command::new(&tool).args(arguments).args(paths).status();
    assert!(matches!(status, Ok(s) if s.success()), "{tool}: {status:?}");
}

fn main() {
    println!("cargo:rerun-if-changed=generated");
    let header = fs::read_to_string("generated/p25519.h")
        .expect("first run: fieldsmith gen p25519 --single-file -o generated");
    let out = PathBuf::from(env::var_os("OUT_DIR").unwrap());

    let mut sizes = String::new();
    for line in header.lines() {
        if let Some((name, value)) = line
            .strip_prefix("#define P25519_")
            .and_then(|rest| rest.split_once("_BYTES "))
        {
            sizes += &format!("pub const {name}: usize = {value};\n");
        }
    }
    fs::write(out.join("sizes.rs"), sizes).unwrap();

    let (object, library) = (out.join("p25519.o"), out.join("libp25519.a"));
    let flags = ["-std=c11", "-O2", "-fPIC", "-c", "generated/p25519.c", "-o"];
    run("CC", "cc", &flags, &[&object]);
    run("AR", "ar", &["rcs"], &[&library, &object]);
    println!("cargo:rustc-link-search=native={}", out.display());
    println!("cargo:rustc-link-lib=static=p25519");
}
