//! Counts that all of a program's processes keep in one shared file, so that they outlive a crash.

use super::codec::hash;
use super::reason::Reason;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};

/// The first holds the totals.
const ROWS: usize = 4096;
const ROW_WORDS: usize = 64;
pub const WORDS: usize = ROWS * ROW_WORDS;
const FIRST_REASON: usize = Field::Global as usize + 3;
const NAME: usize = FIRST_REASON + Reason::ALL.len();
/// How many rows are tried for an ID.
const PROBES: usize = 64;

#[derive(Clone, Copy)]
pub struct Counters<'a>(pub &'a [AtomicU64]);

/// The launches of one kernel, or in a recording of one shape.
#[derive(Clone, Copy)]
pub struct Row<'a>(&'a [AtomicU64]);

#[derive(Clone, Copy)]
pub enum Total {
    /// Those that have loaded the interceptor.
    Processes,
    Builds,
    BuildNs,
    Transfers,
    TransferNs,
    DataBytes,
    /// The launches that found no free row.
    Unlisted,
}

#[derive(Clone, Copy)]
pub enum Field {
    Id,
    /// The same for the rows of one kernel.
    Kernel,
    Launches,
    Replaced,
    /// The launches whose times are in `Nanoseconds`.
    Timed,
    Nanoseconds,
    /// A bit for each argument that has had several values. The last stands for all the rest.
    Varied,
    /// A [`Data`].
    Data,
    DataBytes,
    /// Of the first launch. It takes three words, with 0 for an axis that it lacks.
    Global,
}

#[derive(Clone, Copy)]
pub enum Data {
    Missing,
    Busy,
    Saved,
}

pub fn id(bytes: &[u8]) -> u64 {
    let hash = hash(bytes);
    ((hash >> 64) as u64 ^ hash as u64).max(1)
}

pub fn varied_bit(arg: usize) -> u64 {
    1 << arg.min(63)
}

impl<'a> Counters<'a> {
    pub fn total(self, total: Total) -> &'a AtomicU64 {
        &self.0[total as usize]
    }

    pub fn add(self, total: Total, amount: u64) {
        self.total(total).fetch_add(amount, SeqCst);
    }

    pub fn rows(self) -> impl Iterator<Item = Row<'a>> {
        self.0.chunks_exact(ROW_WORDS).skip(1).map(Row).filter(|row| row.get(Field::Launches) > 0)
    }

    /// The row with this ID, which is made if there is none.
    pub fn row(self, id: u64, kernel: u64, name: &str, global: &[usize]) -> Option<Row<'a>> {
        (0..PROBES).find_map(|probe| {
            let place = 1 + (id as usize % ROWS + probe) % (ROWS - 1);
            let row = Row(self.0.get(place * ROW_WORDS..)?.get(..ROW_WORDS)?);
            if let Err(owner) = row.field(Field::Id).compare_exchange(0, id, SeqCst, SeqCst) {
                return (owner == id).then_some(row);
            }
            row.field(Field::Kernel).store(kernel, SeqCst);
            for (word, &size) in row.0[Field::Global as usize..].iter().zip(global) {
                word.store(size as u64, SeqCst);
            }
            for (word, part) in row.0[NAME..].iter().zip(name.as_bytes().chunks(8)) {
                word.store(part.iter().rfold(0, |all, &byte| all << 8 | u64::from(byte)), SeqCst);
            }
            Some(row)
        })
    }
}

impl<'a> Row<'a> {
    pub fn field(self, field: Field) -> &'a AtomicU64 {
        &self.0[field as usize]
    }

    pub fn get(self, field: Field) -> u64 {
        self.field(field).load(SeqCst)
    }

    /// Gives the new count.
    pub fn add(self, field: Field, amount: u64) -> u64 {
        self.field(field).fetch_add(amount, SeqCst) + amount
    }

    pub fn note(self, reason: Reason) {
        self.0[FIRST_REASON + reason as usize].fetch_add(1, SeqCst);
    }

    pub fn count_of(self, reason: Reason) -> u64 {
        self.0[FIRST_REASON + reason as usize].load(SeqCst)
    }

    pub fn commonest_reason(self) -> Option<Reason> {
        let noted = Reason::ALL.iter().copied().filter(|&reason| self.count_of(reason) > 0);
        // A launch often changes nothing only because an earlier one, which was not kept, has run.
        noted.max_by_key(|&reason| (reason != Reason::Unchanged, self.count_of(reason)))
    }

    /// Says whether the data was in the first state.
    pub fn move_data(self, from: Data, to: Data) -> bool {
        self.field(Field::Data).compare_exchange(from as u64, to as u64, SeqCst, SeqCst).is_ok()
    }

    pub fn name(self) -> String {
        let bytes = self.0[NAME..].iter().flat_map(|word| word.load(SeqCst).to_le_bytes());
        String::from_utf8_lossy(&Vec::from_iter(bytes.take_while(|&byte| byte != 0))).into()
    }

    pub fn global(self) -> Vec<u64> {
        let sizes = self.0[Field::Global as usize..FIRST_REASON].iter().map(|it| it.load(SeqCst));
        sizes.take_while(|&size| size > 0).collect()
    }
}
