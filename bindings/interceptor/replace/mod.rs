//! Makes a winner's launch in place of the program's, where all that it assumes holds.

mod choice;
mod variants;

pub use variants::Spares;

use crate::driver::{Word, is_ok};
use crate::launch::Launch;
use crate::state::{self, Build, COUNTERS, KernelFunction, SETUP};
use crate::wire::Task;
use crate::wire::counters::{Field, Row};
use crate::wire::reason::Reason;
use crate::wire::rule::Rule;

pub fn rules_for(build: &Build, kernel: &str) -> Result<Vec<&'static Rule>, Reason> {
    let Some(Task::Run { rules }) = SETUP.as_ref().map(|setup| &setup.task) else {
        return Err(Reason::NoWinner);
    };
    let (_, key) = build.source.as_ref().map_err(|reason| *reason)?;
    let mut named = rules.iter().filter(|rule| rule.kernel == kernel).peekable();
    named.peek().ok_or(Reason::NoWinner)?;
    let own = Vec::from_iter(named.filter(|rule| rule.program == *key));
    if own.is_empty() { Err(Reason::OtherBuild) } else { Ok(own) }
}

/// If the replacement fails, nothing has been enqueued, and the program's own launch gives its own error.
pub fn launch(launch: Launch) -> Word {
    let Some(kernel) = state::with(|state| state.kernels.get(launch.kernel).cloned()) else {
        return launch.enqueue();
    };
    let replaced = state::guarded(|| {
        let choice = choice::choose(&launch, &kernel);
        Some(choice.and_then(|choice| variants::enqueue(&launch, &kernel, &choice)))
    });
    let status = if replaced == Some(Ok(())) { 0 } else { launch.enqueue() };
    if let Some(row) = row_of(&kernel.function).filter(|_| is_ok(status)) {
        row.add(Field::Launches, 1);
        match replaced {
            Some(Ok(())) => drop(row.add(Field::Replaced, 1)),
            Some(Err(reason)) => row.note(reason),
            None => {}
        }
    }
    status
}

fn row_of(KernelFunction { name, id, row, .. }: &KernelFunction) -> Option<Row<'static>> {
    let counters = (*COUNTERS)?;
    *row.get().unwrap_or_else(|| {
        let found = counters.row(*id, *id, name, &[]);
        row.get_or_init(|| found)
    })
}
