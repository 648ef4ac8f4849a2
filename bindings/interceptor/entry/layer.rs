//! What a loader calls, if it supports layers.

use crate::driver::{Function, ROUTES, Table, Word, answer, items};
use crate::{hooks, os};
use std::cell::Cell;

const LAYER_API_VERSION: u32 = 0x4240;
const LAYER_NAME: u32 = 0x4241;
const INVALID_VALUE: isize = -30;

thread_local! {
    /// Whether a `clGetPlatformIDs` of this thread has come through the layer.
    pub static WAS_CALLED: Cell<bool> = const { Cell::new(false) };
}

#[unsafe(no_mangle)]
unsafe extern "C" fn clGetLayerInfo(
    code: u32,
    room: usize,
    out: *mut u8,
    size: *mut usize,
) -> Word {
    // SAFETY: the loader passes these as for any `clGet*Info`.
    unsafe {
        match code {
            LAYER_API_VERSION => answer(&[100u32], room, out, size),
            LAYER_NAME => answer(b"cltune\0", room, out, size),
            _ => INVALID_VALUE as Word,
        }
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn clInitLayer(
    count: u32,
    below: *const Word,
    own_count: *mut u32,
    own: *mut *const Word,
) -> Word {
    if below.is_null() || own_count.is_null() || own.is_null() {
        return INVALID_VALUE as Word;
    }
    // SAFETY: the loader's table has so many entries.
    let below = unsafe { items(below, count as usize) };
    let mut table: Table = std::array::from_fn(|place| below.get(place).copied().unwrap_or(0));
    // What is still to be timed outlives a `dlclose` of the loader.
    os::Library::around(table[Function::clFinish as usize]);
    match (1..ROUTES.len()).find(|&route| ROUTES[route].set(table).is_ok()) {
        Some(1) => install::<1>(&mut table),
        Some(2) => install::<2>(&mut table),
        Some(3) => install::<3>(&mut table),
        _ => {}
    }
    let whole = Vec::from_iter(table.into_iter().chain(below.iter().copied().skip(table.len())));
    // SAFETY: neither is null.
    unsafe { (*own_count, *own) = (count, whole.leak().as_ptr()) };
    0
}

/// Newer loaders pass over a layer that lacks this.
#[unsafe(no_mangle)]
unsafe extern "C" fn clInitLayerWithProperties(
    count: u32,
    below: *const Word,
    own_count: *mut u32,
    own: *mut *const Word,
    _properties: Word,
) -> Word {
    // SAFETY: the same promises hold.
    unsafe { clInitLayer(count, below, own_count, own) }
}

fn install<const ROUTE: usize>(table: &mut Table) {
    hooks::install::<ROUTE>(table);
    table[Function::clGetPlatformIDs as usize] = list_platforms::<ROUTE> as *const () as Word;
}

unsafe extern "C" fn list_platforms<const ROUTE: usize>(
    room: Word,
    out: Word,
    count: Word,
) -> Word {
    WAS_CALLED.set(true);
    // SAFETY: these are the program's own arguments.
    unsafe { crate::driver::Driver::of_route(ROUTE).clGetPlatformIDs(room, out, count) }
}
