//! The library that `cltune record` and `cltune run` put between a program and its OpenCL driver.
//!
//! It is both a loader layer and a stand-in for libOpenCL.so.1. Three rules keep the program safe:
//!
//! - Whatever fails here, the program's own call goes through.
//! - The one lock is never held during a call to the driver, which may call the program back.
//! - It starts no thread, keeps no descriptor open, and prints nothing.

#![allow(non_snake_case, reason = "OpenCL's functions keep their names")]
#![allow(clippy::too_many_arguments, reason = "and their parameters")]

#[macro_use]
mod driver;
mod entry;
#[macro_use]
mod hooks;
mod includes;
mod launch;
mod os;
mod record;
mod replace;
mod state;
#[allow(dead_code, unused_imports, reason = "cltune uses the rest")]
#[path = "../../src/wire/mod.rs"]
mod wire;
