//! What crosses between C and Rust: pointers, strings, error codes, and never a panic.

use crate::error::{Error, ErrorKind, Result};
use crate::profile::choice::Accept;
use std::cell::RefCell;
use std::ffi::{CStr, CString, c_char, c_int};
use std::panic::{AssertUnwindSafe, catch_unwind};

const ERROR_INTERNAL: c_int = 6;

thread_local! {
    static LAST_ERROR: RefCell<CString> = RefCell::default();
}

#[unsafe(no_mangle)]
extern "C" fn cltune_last_error() -> *const c_char {
    LAST_ERROR.try_with(|message| message.borrow().as_ptr()).unwrap_or(c"".as_ptr())
}

#[unsafe(no_mangle)]
extern "C" fn cltune_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}

/// Runs the body of a C function, and gives its status code.
pub(super) fn status(body: impl FnOnce() -> Result<()>) -> c_int {
    let (code, message) = match catch_unwind(AssertUnwindSafe(body)) {
        Ok(Ok(())) => return 0,
        Ok(Err(error)) => (code(&error), error.to_string()),
        Err(_) => (ERROR_INTERNAL, "cltune has a bug; please report it".into()),
    };
    // A thread that is ending has nowhere to keep the message.
    let _ = LAST_ERROR.try_with(|last| last.replace(c_string(message)));
    code
}

/// Like `status`, for a function that hands a new object to its caller.
pub(super) fn create<T>(out: Option<&mut *mut T>, body: impl FnOnce() -> Result<T>) -> c_int {
    status(|| {
        let out = required(out, "the pointer for the result")?;
        *out = std::ptr::null_mut();
        *out = Box::into_raw(Box::new(body()?));
        Ok(())
    })
}

fn code(error: &Error) -> c_int {
    match error.kind() {
        ErrorKind::Spec => 1,
        ErrorKind::Profile | ErrorKind::Store | ErrorKind::NotFound => 2,
        ErrorKind::Argument => 3,
        ErrorKind::Build => 4,
        ErrorKind::Device => 5,
        ErrorKind::Cancelled => ERROR_INTERNAL,
    }
}

pub(super) fn required<T>(pointer: Option<T>, what: &str) -> Result<T> {
    pointer.ok_or_else(|| ErrorKind::Argument.error(format!("{what} is null")))
}

/// A `const char *` from the caller: null, or NUL-terminated and alive during the call.
#[repr(transparent)]
pub(super) struct Text(*const c_char);

impl Text {
    pub fn get(&self, what: &str) -> Result<&str> {
        required((!self.0.is_null()).then_some(()), what)?;
        // SAFETY: only C makes one of these, under the promise above.
        let text = unsafe { CStr::from_ptr(self.0) };
        text.to_str().map_err(|_| ErrorKind::Argument.error(format!("{what} is not UTF-8")))
    }
}

/// # Safety
/// Unless it is null, `start` must point to `count` items that outlive the call.
pub(super) unsafe fn slice<'a, T>(start: *const T, count: usize, what: &str) -> Result<&'a [T]> {
    if count == 0 {
        return Ok(&[]);
    }
    // SAFETY: the caller's promise.
    required((!start.is_null()).then(|| unsafe { std::slice::from_raw_parts(start, count) }), what)
}

pub(super) fn c_string(text: String) -> CString {
    CString::new(text.replace('\0', " ")).unwrap_or_default()
}

pub(super) fn accept(weakest: c_int) -> Result<Accept> {
    let levels = [Accept::Exact, Accept::OtherDriver, Accept::NearbySize, Accept::SimilarDevice];
    let level = usize::try_from(weakest).ok().and_then(|index| levels.get(index).copied());
    level.ok_or_else(|| {
        ErrorKind::Argument.error(format!(
            "{weakest} is not a match from CLTUNE_MATCH_EXACT to CLTUNE_MATCH_SIMILAR_DEVICE"
        ))
    })
}
