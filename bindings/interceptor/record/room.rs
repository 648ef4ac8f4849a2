//! Keeps recorded data within its limits, on disk and in memory.

use crate::state::{COUNTERS, SETUP};
use crate::wire::Task;
use crate::wire::counters::{Counters, Data, Field, Row, Total};
use crate::wire::launch::LaunchFolder;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};

/// A shape with less than one part in so many of the time gives up its room to a new one.
const COLD: u64 = 200;

static IN_MEMORY: AtomicU64 = AtomicU64::new(0);

/// For the data of one launch, before and after. All that is not kept is given back with it.
pub struct Room {
    counters: Counters<'static>,
    bytes: u64,
    pub folder: LaunchFolder,
}

impl Room {
    pub fn claim(row: Row<'_>, bytes: u64) -> Option<Room> {
        let Task::Record { folder, most_bytes, most_in_memory } = &SETUP.as_ref()?.task else {
            return None;
        };
        let (counters, recording) = ((*COUNTERS)?, Path::new(folder));
        (bytes <= *most_bytes).then_some(())?;
        let room =
            Room { counters, bytes, folder: LaunchFolder::new(recording, row.get(Field::Id)) };
        counters.add(Total::DataBytes, bytes);
        (IN_MEMORY.fetch_add(bytes, SeqCst) + bytes <= *most_in_memory).then_some(())?;
        while counters.total(Total::DataBytes).load(SeqCst) > *most_bytes {
            evict(counters, recording)?;
        }
        Some(room)
    }

    pub fn keep(self, row: Row<'_>, bytes: u64) {
        row.field(Field::DataBytes).store(bytes, SeqCst);
        self.counters.add(Total::DataBytes, bytes);
    }
}

impl Drop for Room {
    fn drop(&mut self) {
        IN_MEMORY.fetch_sub(self.bytes, SeqCst);
        self.counters.total(Total::DataBytes).fetch_sub(self.bytes, SeqCst);
    }
}

/// Removes the data of the coldest shape. If that turns hot, a later launch is recorded.
fn evict(counters: Counters<'_>, recording: &Path) -> Option<()> {
    let time = |row: &Row<'_>| row.get(Field::Nanoseconds);
    let whole: u64 = counters.rows().map(|row| time(&row)).sum();
    let saved = counters.rows().filter(|row| row.get(Field::Data) == Data::Saved as u64);
    let row = saved.min_by_key(time).filter(|row| time(row) < whole / COLD)?;
    if row.move_data(Data::Saved, Data::Busy) {
        let _ = std::fs::remove_dir_all(LaunchFolder::new(recording, row.get(Field::Id)).0);
        counters.total(Total::DataBytes).fetch_sub(row.get(Field::DataBytes), SeqCst);
        row.note(crate::wire::reason::Reason::NoRoom);
        row.move_data(Data::Busy, Data::Missing);
    }
    Some(())
}
