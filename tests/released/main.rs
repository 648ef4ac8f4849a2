//! What was written against a release, or stored by one, still works with this build.
//!
//! Each folder of `fixtures/` is what `make-fixtures` recorded of one release, and is never edited.
//! Every test runs against each of them.

mod c_interface;
mod command_line;
#[path = "../common/mod.rs"]
mod common;
mod compare;
mod keys;
mod profiles;
mod release;
mod rust_interface;
mod store;
