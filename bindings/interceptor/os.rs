//! The calls to the C library, and files that must not harm the program.

use std::ffi::{CStr, CString, OsStr, c_char, c_int, c_uint, c_void};
use std::fs::{self, File};
use std::io::{self, Write};
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::ptr::null;
use std::sync::atomic::AtomicU64;

const RTLD_LAZY: c_int = 1;
const RTLD_NOLOAD: c_int = 4;
const RTLD_DI_SERINFO: c_int = 4;
const RTLD_DI_SERINFOSIZE: c_int = 5;
const PROT_READ_WRITE: c_int = 3;
const MAP_SHARED: c_int = 1;
const RLIMIT_FSIZE: c_int = 1;

unsafe extern "C" {
    fn dlopen(name: *const c_char, flags: c_int) -> *mut c_void;
    fn dlsym(library: *mut c_void, name: *const c_char) -> usize;
    fn dladdr(address: usize, info: *mut [usize; 4]) -> c_int;
    fn dlinfo(library: *mut c_void, request: c_int, info: *mut usize) -> c_int;
    fn dlerror() -> *const c_char;
    fn mmap(at: usize, len: usize, access: c_int, flags: c_int, file: c_int, from: i64) -> isize;
    fn getrlimit(resource: c_int, limits: *mut [u64; 2]) -> c_int;
    safe fn pthread_atfork(
        before: extern "C" fn(),
        in_parent: extern "C" fn(),
        in_child: extern "C" fn(),
    ) -> c_int;
}

/// It stays loaded.
#[derive(Clone, Copy)]
pub struct Library(*mut c_void);

impl Library {
    pub fn open(path: &Path) -> Option<Library> {
        Library::load(CString::new(path.as_os_str().as_bytes()).ok()?.as_ptr(), RTLD_LAZY)
    }

    pub fn of_program() -> Option<Library> {
        Library::load(null(), RTLD_LAZY)
    }

    pub fn around(address: usize) -> Option<Library> {
        let mut info = [0; 4];
        // SAFETY: a `Dl_info` is four pointers, the file's name first.
        (unsafe { dladdr(address, &mut info) } != 0).then_some(())?;
        Library::load(info[0] as *const c_char, RTLD_LAZY | RTLD_NOLOAD)
    }

    fn load(name: *const c_char, flags: c_int) -> Option<Library> {
        // SAFETY: the name is null or a C string. The program must not find an error of ours.
        let (library, _) = unsafe { (dlopen(name, flags), dlerror()) };
        (!library.is_null()).then_some(Library(library))
    }

    /// 0 if it has none of that name.
    pub fn function(self, name: &str) -> usize {
        // SAFETY: the library is loaded.
        CString::new(name).map_or(0, |name| unsafe { (dlsym(self.0, name.as_ptr()), dlerror()).0 })
    }

    /// Where the libraries that it needs are looked for, apart from the system's cache.
    pub fn search_path(self) -> Vec<PathBuf> {
        let mut head = [0; 4];
        // SAFETY: a `Dl_serinfo` is its size and a count, and then two words for each folder, its name
        // first. The second call is given the room that the first asked for.
        unsafe {
            if dlinfo(self.0, RTLD_DI_SERINFOSIZE, head.as_mut_ptr()) != 0 {
                return Vec::new();
            }
            let mut info = vec![0; head[0].div_ceil(size_of::<usize>()).max(2)];
            info[..2].copy_from_slice(&head[..2]);
            if dlinfo(self.0, RTLD_DI_SERINFO, info.as_mut_ptr()) != 0 {
                return Vec::new();
            }
            let names = info[2..].iter().step_by(2).take(head[1] as c_uint as usize);
            let name = |&at: &usize| OsStr::from_bytes(CStr::from_ptr(at as _).to_bytes()).into();
            names.map(name).collect()
        }
    }
}

pub fn around_forks(
    before: extern "C" fn(),
    in_parent: extern "C" fn(),
    in_child: extern "C" fn(),
) {
    pthread_atfork(before, in_parent, in_child);
}

/// A file of exactly so many words, shared with every other process that maps it.
pub fn map_words(path: &Path, words: usize) -> Option<&'static [AtomicU64]> {
    let (file, len) = (File::options().read(true).write(true).open(path).ok()?, 8 * words);
    (file.metadata().ok()?.len() == len as u64).then_some(())?;
    // SAFETY: the mapping is as long as the file, is never removed, and is used only through atomics.
    unsafe {
        let start = mmap(0, len, PROT_READ_WRITE, MAP_SHARED, file.as_raw_fd(), 0);
        (start != -1).then(|| std::slice::from_raw_parts(start as *const AtomicU64, words))
    }
}

/// Makes the file's own folder too, but none above that. Only the user can read either.
pub fn write_private(path: &Path, content: &[u8]) -> io::Result<()> {
    let mut limits = [u64::MAX; 2];
    // SAFETY: a `rlimit` is two such numbers, the one in force first.
    unsafe { getrlimit(RLIMIT_FSIZE, &mut limits) };
    // A write beyond it would raise a signal that ends the program.
    if content.len() as u64 > limits[0] {
        return Err(io::ErrorKind::FileTooLarge.into());
    }
    let _ = fs::DirBuilder::new().mode(0o700).create(path.parent().unwrap_or(path));
    let mut options = File::options();
    options.write(true).create(true).truncate(true).mode(0o600).open(path)?.write_all(content)
}
