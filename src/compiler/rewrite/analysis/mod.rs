//! What is true of a kernel in the simple form. No analysis changes it, and each errs towards "not known".

pub mod addresses;
pub mod edges;
pub mod form;
pub mod loops;
pub mod memory;
pub mod packing;
pub mod sums;
pub mod tree;
pub mod varying;
