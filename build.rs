//! Builds the interceptor, which the `cltune` command carries inside it.
//!
//! `cargo install` installs only executables, and `cargo package` leaves out nested packages. So this
//! calls the compiler itself. It links with a script of its own, since a stand-in for libOpenCL.so.1
//! needs symbol versions, which a `cdylib` cannot have.

use std::collections::BTreeMap;
use std::env::{var, var_os};
use std::path::{Path, PathBuf};
use std::process::Command;

macro_rules! functions {
    ($($place:literal $name:ident $version:literal ($($parameter:ident)*))*) => {
        const FUNCTIONS: &[(&str, &str)] = &[$((stringify!($name), $version)),*];
    };
}
include!("bindings/interceptor/functions.rs");

const OF_A_LAYER: [&str; 3] = ["clGetLayerInfo", "clInitLayer", "clInitLayerWithProperties"];

fn main() -> std::io::Result<()> {
    println!("cargo::rerun-if-changed=bindings/interceptor");
    println!("cargo::rerun-if-changed=src/wire");
    let out = PathBuf::from(var_os("OUT_DIR").unwrap_or_default());
    let library = out.join("interceptor.so");
    let is = |name: &str, value: &str| var(name).is_ok_and(|own| own == value);
    let is_wanted = is("CARGO_FEATURE_TUNER", "1")
        && is("CARGO_CFG_TARGET_OS", "linux")
        && is("CARGO_CFG_TARGET_ENV", "gnu")
        && is("CARGO_CFG_TARGET_POINTER_WIDTH", "64")
        && is("CARGO_CFG_TARGET_ENDIAN", "little");
    if is_wanted { build(&out, &library) } else { std::fs::write(library, "") }
}

fn build(out: &Path, library: &Path) -> std::io::Result<()> {
    let (archive, script) = (out.join("libinterceptor.a"), out.join("versions.map"));
    run(Command::new(var_os("RUSTC").unwrap_or("rustc".into()))
        .args(["bindings/interceptor/lib.rs", "--crate-name=interceptor", "--edition=2024"])
        .args(["--crate-type=staticlib", "-Copt-level=2", "-Clto", "-Ccodegen-units=1"])
        .args(["--cap-lints=allow", "--target", &var("TARGET").unwrap_or_default(), "-o"])
        .arg(&archive))?;
    std::fs::write(&script, version_script())?;
    run(Command::new(var_os("RUSTC_LINKER").unwrap_or("cc".into()))
        .args(["-shared", "-Wl,-soname,libOpenCL.so.1,-Bsymbolic,--gc-sections,-s"])
        .args([
            "-Wl,-z,defs,-z,nodelete,-z,noexecstack,-u,clInitLayer",
            "-Xlinker",
            "--version-script",
        ])
        .args(["-Xlinker".as_ref(), script.as_os_str(), archive.as_os_str()])
        .args(["-lgcc_s", "-lm", "-lpthread", "-ldl", "-o"])
        .arg(library))
}

fn version_script() -> String {
    let mut versions = BTreeMap::<&str, String>::new();
    for (name, version) in OF_A_LAYER.map(|name| (name, "1.0")).iter().chain(FUNCTIONS) {
        *versions.entry(version).or_default() += &format!("{name}; ");
    }
    let node = |(version, names)| {
        let rest = if version == "1.0" { "local: *; " } else { "" };
        format!("OPENCL_{version} {{ global: {names}{rest}}};\n")
    };
    versions.into_iter().map(node).collect()
}

fn run(command: &mut Command) -> std::io::Result<()> {
    match command.status()? {
        status if status.success() => Ok(()),
        status => Err(std::io::Error::other(format!("{command:?} has failed: {status}"))),
    }
}
