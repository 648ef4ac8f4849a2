//! The tuner, as a Rust program calls it.
//!
//! A `Spec` says what to tune. `drafts` and `data` make an ordinary spec of that, and the `Tuner` gives it
//! to the engine.

mod builder;
mod data;
mod drafts;
mod element;
mod outputs;
mod progress;
mod spec;
mod sweep;
mod tuner;

pub use builder::SpecBuilder;
pub(crate) use data::Data;
pub use element::Element;
pub use outputs::Outputs;
pub use progress::Progress;
pub use spec::Spec;
pub use sweep::Sweep;
pub use tuner::Tuner;
