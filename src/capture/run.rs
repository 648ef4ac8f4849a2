//! Runs a program with the winners applied.

use super::interceptor::{CounterFile, Interceptor};
use super::rules::Rules;
use crate::error::Result;
use crate::wire::Task;
use crate::wire::counters::Field;
use crate::worker::os::program::Program;
use serde::Serialize;
use std::ffi::OsString;

pub(crate) struct Run<'a> {
    pub program: Program<'a>,
    counters: Option<CounterFile>,
}

/// What became of one kernel's launches.
#[derive(Serialize)]
pub(crate) struct Tally {
    pub kernel: String,
    pub launches: u64,
    pub replaced: u64,
    /// For most of those that were not replaced.
    pub reason: Option<&'static str>,
}

impl<'a> Run<'a> {
    /// As if cltune were not there.
    pub fn plain(command: &'a [OsString]) -> Run<'a> {
        let program = Program { command, variables: Vec::new(), has_output_on_stderr: false };
        Run { program, counters: None }
    }

    pub fn new(command: &'a [OsString], Rules(rules): Rules, counts: bool) -> Result<Run<'a>> {
        let counters = counts.then(CounterFile::new).transpose()?;
        let variables =
            Interceptor::install()?.variables(Task::Run { rules }, counters.as_ref())?;
        Ok(Run { program: Program { variables, ..Run::plain(command).program }, counters })
    }

    /// By name.
    pub fn tallies(&self) -> Vec<Tally> {
        let mut tallies = self.counters.as_ref().map_or(Vec::new(), |file| {
            file.read(|counters| {
                Vec::from_iter(counters.rows().map(|row| Tally {
                    kernel: row.name(),
                    launches: row.get(Field::Launches),
                    replaced: row.get(Field::Replaced),
                    reason: row.commonest_reason().map(|reason| reason.text()),
                }))
            })
        });
        tallies.sort_by(|a, b| (&a.kernel, b.replaced).cmp(&(&b.kernel, a.replaced)));
        tallies
    }
}
