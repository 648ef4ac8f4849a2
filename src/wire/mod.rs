//! What cltune and its interceptor pass to each other.
//!
//! The interceptor compiles these files too, so they use only `std` and each other. Both sides come
//! from one build, and nothing here is a stored format but [`Source::key`].

#[macro_use]
mod codec;
pub mod cache;
pub mod counters;
pub mod formula;
pub mod launch;
pub mod reason;
pub mod rule;

pub use codec::{decode, encode, hash};
pub use launch::Source;

/// The variable that names the file with a [`Setup`].
pub const SETUP: &str = "CLTUNE_SETUP";
/// The variable that names the file with the counters. Without it nothing is counted.
pub const COUNTERS: &str = "CLTUNE_COUNTERS";
/// The variable that names the system's own OpenCL library.
pub const LOADER: &str = "CLTUNE_LOADER";

wire! {
    pub struct Setup {
        /// The folder of [`cache`].
        pub cache: String,
        pub task: Task,
    }
}

wire! {
    pub enum Task {
        /// `most_bytes` is for the data in `folder`, and `most_in_memory` for that on its way there.
        Record { folder: String, most_bytes: u64, most_in_memory: u64 },
        /// Of two rules that fit a launch equally well, the first counts.
        Run { rules: Vec<rule::Rule> },
    }
}
