//! The two ways in which a program's calls arrive.

mod layer;
mod stand_in;
