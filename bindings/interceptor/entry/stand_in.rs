//! The exports of libOpenCL.so.1, and the search for the library that the program would have had.

use super::layer::WAS_CALLED;
use crate::driver::{Driver, FUNCTIONS, ROUTES, Table, Word};
use crate::os::Library;
use crate::{hooks, wire};
use std::cell::Cell;
use std::env;
use std::path::PathBuf;
use std::sync::OnceLock;

const NAME: &str = "libOpenCL.so.1";

static ENTRY: OnceLock<Table> = OnceLock::new();

thread_local! {
    static IS_STARTING: Cell<bool> = const { Cell::new(false) };
}

macro_rules! functions {
    ($($place:literal $name:ident $version:literal ($($parameter:ident)*))*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name($($parameter: Word),*) -> Word {
            // SAFETY: these are the program's own arguments.
            unsafe { ENTRY.get().map_or_else(start, Driver).$name($($parameter),*) }
        }
    )*};
}
include!("../functions.rs");

/// No lock is held here, since loading a library takes the linker's. Threads that race get the same result.
#[cold]
fn start() -> Driver {
    // A driver may call these exports while the loader starts it.
    if IS_STARTING.replace(true) {
        return Driver::of_route(0);
    }
    let mut table = [0; _];
    if let Some(loader) = real_loader() {
        FUNCTIONS.iter().for_each(|&(place, name)| table[place as usize] = loader.function(name));
    }
    let (real, mut platforms) = (Driver(ROUTES[0].get_or_init(|| table)), 0u32);
    WAS_CALLED.set(false);
    // SAFETY: only the count is written.
    unsafe { call!(real.clGetPlatformIDs(0, 0, &raw mut platforms)) };
    // A loader with layers brings each call back here, and it must be seen only once.
    if !WAS_CALLED.get() {
        hooks::install::<0>(&mut table);
    }
    IS_STARTING.set(false);
    Driver(ENTRY.get_or_init(|| table))
}

/// In the linker's order: the library path, the program's own folders, the system's cache, and its folders.
fn real_loader() -> Option<Library> {
    let search_path = |library: Option<Library>| library.map_or(Vec::new(), Library::search_path);
    let common = search_path(Library::open("libc.so.6".as_ref()));
    let own = search_path(Library::of_program()).into_iter().filter(|it| !common.contains(it));
    let given = env::var_os("LD_LIBRARY_PATH").unwrap_or_default();
    let first = env::split_paths(&given).chain(own).map(|folder| folder.join(NAME));
    let cached = env::var_os(wire::LOADER).map(PathBuf::from);
    let candidates = first.chain(cached).chain(common.iter().map(|folder| folder.join(NAME)));
    let mut libraries = candidates.filter_map(|path| Library::open(&path));
    libraries.find(|library| library.function("clInitLayer") == 0)
}
