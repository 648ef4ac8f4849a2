//! The loader for C and C++. `include/cltune.h` documents each function, and what it asks of its
//! caller: every pointer is null, or valid for its type and not in use by another thread's `&mut`.

mod boundary;
mod choice;
mod kernel;
mod profile;
