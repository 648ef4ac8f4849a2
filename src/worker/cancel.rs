//! Whether the user has asked to stop. Everything that waits looks here.

use crate::trial::bench::Stop;
use std::sync::atomic::{AtomicBool, Ordering};

static IS_REQUESTED: AtomicBool = AtomicBool::new(false);

/// Returns whether a stop had been requested before.
pub(crate) fn request() -> bool {
    IS_REQUESTED.swap(true, Ordering::Relaxed)
}

pub(crate) fn check() -> Result<(), Stop> {
    if IS_REQUESTED.load(Ordering::Relaxed) { Err(Stop::Interrupted) } else { Ok(()) }
}
