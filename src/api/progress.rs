//! Tells a program how far its sweep has come.

use crate::sweep::{Event, Observer};
use crate::trial::Trial;
use std::cell::RefCell;
use std::time::Duration;

pub(super) type OnProgress<'a> = dyn Fn(&Progress) + Send + Sync + 'a;

/// How far a sweep has come. The counts start again when it turns to the rewritten kernel.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Progress {
    /// The trials that this run has added.
    pub tried: u64,
    /// How many it will add if the budget allows.
    pub planned: u64,
    /// The best time so far, roughly.
    pub best: Option<Duration>,
    /// The time that this part of the sweep has taken.
    pub elapsed: Duration,
    /// Whether the configs are those of the rewritten kernel.
    pub is_rewritten: bool,
    /// The trial that has just been stored, if that is the news. A finalist that fails later comes again.
    pub trial: Option<Trial>,
}

pub(super) struct Listener<'a> {
    on_progress: Option<&'a OnProgress<'a>>,
    progress: RefCell<Progress>,
    pub notes: RefCell<Vec<String>>,
}

impl<'a> Listener<'a> {
    pub fn new(on_progress: Option<&'a OnProgress<'a>>) -> Listener<'a> {
        Listener { on_progress, progress: RefCell::default(), notes: RefCell::default() }
    }
}

impl Observer for Listener<'_> {
    fn event(&self, event: Event<'_>) {
        let progress = &mut *self.progress.borrow_mut();
        progress.trial = None;
        match event {
            Event::SpecWarning(warning) => return self.notes.borrow_mut().push(warning.into()),
            Event::Started { is_rewritten, .. } => {
                *progress = Progress { is_rewritten, best: progress.best, ..Progress::default() };
            }
            Event::Planned { earlier, new_trials } => {
                progress.planned = new_trials;
                progress.best = earlier.iter().filter_map(Trial::time).chain(progress.best).min();
            }
            Event::Trial { trial, is_new, .. } => {
                progress.tried += u64::from(is_new);
                progress.planned = progress.planned.max(progress.tried);
                progress.best = trial.time().into_iter().chain(progress.best).min();
                progress.trial = Some(trial.clone());
            }
            Event::Progress { elapsed, .. } => progress.elapsed = elapsed,
            Event::LeftOut(_)
            | Event::NoDevice(_)
            | Event::Comparing(..)
            | Event::Waiting(_)
            | Event::NotWaiting(..) => {
                return;
            }
        }
        self.on_progress.inspect(|tell| tell(progress));
    }
}
