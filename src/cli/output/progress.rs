//! A sweep's progress bar. It draws nothing unless standard error is a terminal.

use super::units;
use crate::sweep::Stage;
use crate::trial::Trial;
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use std::cell::RefCell;
use std::time::Duration;

const STEPS: u64 = 1000;
/// Drawing competes with a CPU device for its cores, so it is rare.
const DRAWS_PER_SECOND: u8 = 4;

thread_local! {
    /// The bar that is up, if any.
    static SHOWN: RefCell<Option<ProgressBar>> = const { RefCell::new(None) };
}

/// Takes the bar down while `print` runs, and draws it again below what was printed.
pub(super) fn make_way<T>(print: impl FnOnce() -> T) -> T {
    SHOWN.with_borrow(|shown| match shown {
        Some(bar) => bar.suspend(print),
        None => print(),
    })
}

pub(in crate::cli) struct Progress {
    bar: ProgressBar,
    budget: Option<Duration>,
    best_ns: Option<u64>,
    tried: u64,
    /// How many configs this run will try if the budget allows.
    planned: u64,
}

impl Progress {
    pub fn new(title: String, budget: Option<Duration>) -> Self {
        let bar = ProgressBar::with_draw_target(
            Some(STEPS),
            ProgressDrawTarget::stderr_with_hz(DRAWS_PER_SECOND),
        )
        .with_prefix(title);
        if let Ok(style) = ProgressStyle::with_template("{prefix}\n{spinner} [{bar:16}] {wide_msg}")
        {
            bar.set_style(style.progress_chars("=> "));
        }
        if !bar.is_hidden() {
            bar.enable_steady_tick(Duration::from_secs(1) / DRAWS_PER_SECOND.into());
            SHOWN.set(Some(bar.clone()));
        }
        Progress { bar, budget, best_ns: None, tried: 0, planned: 0 }
    }

    /// By the pace so far or by the budget, whichever ends sooner.
    fn time_left(&self, stage: Stage, elapsed: Duration) -> Option<Duration> {
        let by_pace = (stage == Stage::Search && self.tried > 0).then(|| {
            let seconds = elapsed.as_secs_f64() * self.planned.saturating_sub(self.tried) as f64
                / self.tried as f64;
            Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX)
        });
        by_pace.into_iter().chain(self.budget.map(|budget| budget.saturating_sub(elapsed))).min()
    }

    pub fn plan(&mut self, earlier: &[Trial], new_trials: u64) {
        self.best_ns = earlier.iter().filter_map(Trial::estimate_ns).min();
        self.planned = new_trials;
    }

    pub fn add(&mut self, trial: &Trial, is_new: bool) {
        self.tried += u64::from(is_new);
        self.best_ns = self.best_ns.into_iter().chain(trial.estimate_ns()).min();
    }

    pub fn draw(&self, stage: Stage, elapsed: Duration) {
        if self.bar.is_hidden() {
            return;
        }
        let mut message = match stage {
            Stage::Reference => "computing the right answer".into(),
            Stage::Search => format!("{} tried", self.tried),
            Stage::Checks => "checking the finalists".into(),
            Stage::Race => "racing the finalists".into(),
        };
        message.extend(self.best_ns.map(|best| format!(", best {}", units::time(best))));
        if let Some(left) = self.time_left(stage, elapsed) {
            message += &format!(", {:#} left", indicatif::HumanDuration(left));
            self.bar.set_position(
                (STEPS as f64 * elapsed.as_secs_f64()
                    / (elapsed.as_secs_f64() + left.as_secs_f64())) as u64,
            );
        }
        self.bar.set_message(message);
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        SHOWN.set(None);
        self.bar.finish_and_clear();
    }
}
