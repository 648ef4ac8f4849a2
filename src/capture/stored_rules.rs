//! A store's rules, cached until it changes. Making them takes about 1 ms for each spec, which a short
//! program would feel at every start.

use super::interceptor::Interceptor;
use super::rules::Rules;
use crate::error::Result;
use crate::spec::digest::Digest;
use crate::store::Store;
use crate::wire::{self, cache};
use crate::worker::os::host;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

/// SQLite's, which counts the changes to the file.
const HEADER_BYTES: u64 = 100;

pub(crate) fn stored_rules(store: &Path) -> Result<Rules> {
    // The stamp comes first, so that rules are never older than it.
    let place = stamp(store).ok().and_then(|stamp| Some((Interceptor::install().ok()?, stamp)));
    let cached = place.as_ref().and_then(|(it, stamp)| cache::read_sealed(&it.setup_file(stamp)));
    if let Some(rules) = cached.and_then(|bytes| wire::decode(&bytes)) {
        return Ok(Rules(rules));
    }
    let rules = Rules::from_store(&Store::open_to_read(store)?)?;
    if let Some((interceptor, stamp)) = place {
        let _ = interceptor.keep_setup(&stamp, &cache::sealed(&wire::encode(&rules.0)));
    }
    Ok(rules)
}

/// Of the store as it is now, and of the cltune that reads it.
fn stamp(store: &Path) -> io::Result<String> {
    let (mut digest, mut header) = (Digest::default(), Vec::new());
    for path in [store, &host::own_command()] {
        let about = path.metadata()?;
        about.is_file().then_some(()).ok_or(io::ErrorKind::InvalidInput)?;
        digest.text(path.canonicalize()?.display()).text(about.len());
        digest.text(format_args!("{:?}", about.modified()?));
    }
    File::open(store)?.take(HEADER_BYTES).read_to_end(&mut header)?;
    Ok(digest.bytes(&header).hex())
}
