//! The OpenCL functions that are watched. Every other goes straight to the driver.

use crate::driver::Table;
use crate::state::SETUP;
use crate::wire::Task;

/// Declares hooks, and a function that puts them into a table. In each, the first name is the driver,
/// and the second makes the program's own call.
macro_rules! hooks {
    (|$driver:ident, $pass_on:ident| $(fn $name:ident($($arg:ident: $ty:ty),*) $body:block)*) => {
        $(#[allow(unused_variables)]
        unsafe extern "C" fn $name<const ROUTE: usize>($($arg: $ty),*) -> Word {
            let $driver = Driver::of_route(ROUTE);
            // SAFETY: these are the program's own arguments.
            let $pass_on = || unsafe { call!($driver.$name($($arg),*)) };
            $body
        })*

        pub fn install<const ROUTE: usize>(table: &mut $crate::driver::Table) {
            $(let entry = &mut table[$crate::driver::Function::$name as usize];
            if *entry != 0 {
                *entry = $name::<ROUTE> as *const () as Word;
            })*
        }
    };
}

mod kernels;
mod memory;
mod programs;
mod queues;
mod transfers;

pub fn install<const ROUTE: usize>(table: &mut Table) {
    let Some(setup) = &*SETUP else { return };
    memory::install::<ROUTE>(table);
    programs::install::<ROUTE>(table);
    kernels::install::<ROUTE>(table);
    if let Task::Record { .. } = setup.task {
        queues::install::<ROUTE>(table);
        transfers::install::<ROUTE>(table);
    }
}
