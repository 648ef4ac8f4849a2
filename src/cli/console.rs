//! Shows what a `Tuner` does: its notes and warnings, and a progress bar.

use super::output::progress::Progress;
use super::output::{self, units};
use crate::error::Result;
use crate::sweep::size_map::RangeResult;
use crate::sweep::{Event, Observer, Stage, SweepResult};
use crate::wording;
use crate::worker::os::Process;
use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::time::Duration;

type Show<'a, T> = &'a dyn Fn(&T) -> Result<()>;

pub(super) struct Console<'a> {
    is_verbose: bool,
    on_result: Show<'a, SweepResult>,
    on_range: Option<Show<'a, RangeResult>>,
    progress: RefCell<Option<Progress>>,
    lacks_a_winner: Cell<bool>,
    /// The IDs of the devices that it has had to wait for, which is said once for each.
    shared: RefCell<BTreeSet<String>>,
}

impl<'a> Console<'a> {
    /// `on_result` is called once the bar is down and the result's warnings are out.
    pub fn new(is_verbose: bool, on_result: Show<'a, SweepResult>) -> Self {
        Console {
            is_verbose,
            on_result,
            on_range: None,
            progress: RefCell::default(),
            lacks_a_winner: false.into(),
            shared: RefCell::default(),
        }
    }

    pub fn with_ranges(self, on_range: Show<'a, RangeResult>) -> Self {
        Console { on_range: Some(on_range), ..self }
    }

    pub fn clear(&self) {
        self.progress.take();
    }

    /// Takes down a bar that is still up, and says whether every problem had a winner.
    pub fn close(self) -> super::Found {
        if self.lacks_a_winner.get() {
            super::Found::NotEverything
        } else {
            super::Found::Everything
        }
    }

    fn update(&self, change: impl FnOnce(&mut Progress)) {
        self.progress.borrow_mut().as_mut().map(change);
    }
}

impl Observer for Console<'_> {
    fn event(&self, event: Event<'_>) {
        match event {
            Event::SpecWarning(warning) => output::say("warning", warning),
            Event::LeftOut(spec) => output::say(
                "note",
                format_args!(
                    "`{}` is left out, since it lacks the sizes or types that were given",
                    spec.name
                ),
            ),
            Event::NoDevice(why) => {
                output::say("warning", format_args!("the source is not checked: {why}"))
            }
            Event::Waiting(device) if !self.shared.borrow_mut().insert(device.id.clone()) => {}
            Event::Waiting(device) => output::say(
                "note",
                format_args!(
                    "another sweep is using {}; the two take turns, and waiting does not count against the budget",
                    device.name
                ),
            ),
            Event::NotWaiting(device, holders) => output::say(
                "warning",
                format_args!(
                    "the turn on {} is kept by {}; this sweep goes on without it",
                    device.name,
                    processes(holders)
                ),
            ),
            Event::Started { spec, device, problem, budget, is_rewritten } => {
                let title = wording::title(&spec.name, problem, device);
                let title = if is_rewritten { title + ", rewritten" } else { title };
                // The old bar must be down before the new one goes up.
                self.progress.take();
                self.progress.replace(Some(Progress::new(title, budget)));
            }
            Event::Comparing(spec, device, problem) => {
                self.progress.take();
                let progress = Progress::new(wording::title(&spec.name, problem, device), None);
                progress.draw(Stage::Race, Duration::ZERO);
                self.progress.replace(Some(progress));
            }
            Event::Planned { earlier, new_trials } => {
                self.update(|progress| progress.plan(earlier, new_trials))
            }
            Event::Trial { spec, trial, is_new } => {
                self.update(|progress| progress.add(trial, is_new));
                if self.is_verbose {
                    let result = match &trial.result {
                        Ok(timing) => units::time(timing.estimate_ns),
                        Err(failure) => output::gist(&output::detail(failure)).into(),
                    };
                    let config = output::config(spec, &trial.config);
                    output::say("trial", format_args!("{config}: {}, {result}", trial.outcome()));
                }
            }
            Event::Progress { stage, elapsed } => {
                self.update(|progress| progress.draw(stage, elapsed))
            }
        }
    }

    fn finished(&self, result: &SweepResult) -> Result<()> {
        self.progress.take();
        if let Some(why) = why_no_winner(result) {
            let title = wording::title(&result.spec.name, &result.problem, &result.device);
            output::say("error", format_args!("{title} has no winner: {why}"));
            self.lacks_a_winner.set(true);
        }
        result.warnings().iter().for_each(|warning| output::say("warning", warning));
        if let Some(failure) = result.baseline_failure().filter(|_| result.no_winner().is_none()) {
            let warning = format!("the baseline does not work: {failure}");
            output::say("warning", output::with_option(&warning, Some(failure)));
        }
        (self.on_result)(result)
    }

    fn finished_range(&self, result: &RangeResult) -> Result<()> {
        self.progress.take();
        if let Some(gaps) = output::range::gaps(&result.regions) {
            output::say("error", format_args!("{} has {gaps}", output::range::title(&result.map)));
            self.lacks_a_winner.set(true);
        }
        self.on_range.map_or(Ok(()), |show| show(result))
    }
}

fn processes(holders: &[Process]) -> String {
    let named = holders.iter().map(|Process { id, is_stopped }| {
        format!("process {id}{}", if *is_stopped { ", which is stopped" } else { "" })
    });
    named.reduce(|first, next| format!("{first} and {next}")).unwrap_or("another process".into())
}

pub(super) fn why_no_winner(result: &SweepResult) -> Option<String> {
    result.no_winner().map(|why| output::with_option(&why.describe(&result.spec), why.failure()))
}
