//! What `sweep` and `advise` share: the options of a sweep.

use super::{Common, INTERRUPTED, options, replay};
use crate::error::{ErrorKind, Result};
use crate::search::Strategy;
use crate::spec::problem::parse_count;
use crate::sweep::Settings;
use crate::sweep::warm_start::PriorResults;
use crate::text::duration;
use crate::worker::protocol::Timeouts;
use crate::worker::{Cancel, os};
use std::path::PathBuf;
use std::time::Duration;

#[derive(clap::Args)]
pub(super) struct TuningOptions {
    /// The time for each kernel, device and problem, the race included [default: the spec's or 30s; no limit
    /// with --evals or --strategy exhaustive]
    #[arg(long, value_name = "TIME", value_parser = duration::parse)]
    budget: Option<Duration>,
    /// How many new configs to try, the baseline aside; 0 only races [default: the spec's]
    #[arg(long, value_name = "N", value_parser = parse_count)]
    evals: Option<u64>,
    /// The order in which configs are tried; auto takes the most promising first, and stops early
    /// if it cannot try them all and has long stopped improving
    #[arg(long, default_value = "auto", value_parser = options::strategy())]
    strategy: Strategy,
    /// Seeds the search's random choices [default: a new one each time]
    #[arg(long, value_name = "S")]
    seed: Option<u64>,
    /// A Kernel Tuner cache, a T4 file or an exported CSV whose times guide the search; repeat it for more
    #[arg(long = "prior", value_name = "RECORDING")]
    priors: Vec<PathBuf>,
    /// The limit for one launch [default: 10s]
    #[arg(long, value_name = "TIME", value_parser = duration::parse)]
    timeout: Option<Duration>,
    /// The limit for a build, a first launch (which may compile), or the reference [default: 60s]
    #[arg(long, value_name = "TIME", value_parser = duration::parse)]
    build_timeout: Option<Duration>,
    /// How far behind the best finalist a confident winner may be
    #[arg(long, default_value = "2%", value_name = "SHARE", value_parser = options::tolerance)]
    tolerance: f64,
    /// The confidence of the verdict and of the intervals
    #[arg(long, default_value = "95%", value_name = "SHARE", value_parser = options::confidence)]
    confidence: f64,
    /// Measure again what the store already has; nothing is deleted
    #[arg(long)]
    fresh: bool,
    /// Print each trial to standard error once it is stored
    #[arg(long, short)]
    pub verbose: bool,
}

/// From here on, a signal ends the work at the next safe point. A second one ends the process at
/// once, and its workers then end themselves.
pub(super) fn cancel_on_signal() -> Cancel {
    let cancel = Cancel::default();
    request_on_signal(cancel.clone());
    cancel
}

pub(super) fn request_on_signal(cancel: Cancel) {
    os::on_termination(move || {
        if cancel.request() {
            std::process::exit(INTERRUPTED.into());
        }
    });
}

impl TuningOptions {
    pub fn settings(&self, common: &Common) -> Result<Settings> {
        let defaults = Timeouts::default();
        Ok(Settings {
            store: common.db.clone(),
            budget: self.budget,
            evals: self.evals,
            strategy: self.strategy,
            seed: self.seed,
            priors: self.priors()?,
            timeouts: Timeouts {
                launch: self.timeout.unwrap_or(defaults.launch),
                build: self.build_timeout.unwrap_or(defaults.build),
            },
            confidence: self.confidence,
            tolerance: self.tolerance,
            is_fresh: self.fresh,
            ..Settings::default()
        })
    }

    pub fn priors(&self) -> Result<Vec<PriorResults>> {
        if !self.priors.is_empty() && self.strategy != Strategy::Auto {
            return Err(
                ErrorKind::Argument.error("--prior guides the search, so it needs --strategy auto")
            );
        }
        let read = |file: &PathBuf| {
            let results = replay::read(file)?.configs().collect();
            Ok(PriorResults { name: file.display().to_string(), results })
        };
        self.priors.iter().map(read).collect()
    }
}
