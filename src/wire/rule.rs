//! Which launches a winner may replace, and with what.

use super::formula::Formula;
use super::launch::DeviceName;

wire! {
    pub struct Rule {
        /// The key of the program's source.
        pub program: String,
        pub kernel: String,
        pub device: DeviceName,
        /// The global size that was tuned.
        pub global: Vec<usize>,
        /// The program's own local size. Empty if it leaves that to the driver.
        pub local: Vec<usize>,
        pub has_offset: bool,
        pub args: Vec<Expected>,
        pub options: String,
        /// Fastest first. Empty if nothing beat the program's own launch.
        pub variants: Vec<Variant>,
    }
}

wire! {
    pub enum Expected {
        /// A sampler too.
        Value { size: usize },
        Null,
        Local { size: usize },
        /// It overlaps no other.
        Memory { most_bytes: usize },
        Same { first: usize },
    }
}

wire! {
    /// One launch that gives the same results as the program's, wherever its conditions hold.
    pub struct Variant {
        /// `None` for the program's own kernel with its own arguments and offset.
        pub rewritten: Option<Rewritten>,
        pub conditions: Vec<Formula>,
        pub global: Vec<Formula>,
        pub local: Vec<usize>,
    }
}

wire! {
    /// It takes the program's arguments but for local memory, and then `more`. It has no offset.
    pub struct Rewritten {
        pub source: String,
        pub kernel: String,
        /// Each is an `int`.
        pub more: Vec<Formula>,
    }
}
