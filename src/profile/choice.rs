//! The answer to a lookup, and the reason for it.

use super::coverage::SIZE_RATIO;
use super::winner::{Evidence, Rewritten, Winner};
use crate::spec::config::Config;
use crate::spec::plan::Plan;
use crate::spec::scalar::Scalar;
use std::fmt;
use std::sync::Arc;

/// How closely a choice's winner matches what was asked: the weakest of device, driver and size.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Match {
    /// The same device ID, driver and sizes.
    Exact,
    /// The same device ID and sizes, under another driver version.
    OtherDriver,
    /// Tuned at other sizes, and checked over a range that holds these. No range reaches beyond a
    /// factor of 4.
    NearbySize,
    /// Tuned on a device of the same vendor, platform and type. It was never verified on this one.
    SimilarDevice,
    /// No winner is safe here, so this is the spec's untuned config.
    Baseline,
}

/// The weakest [`Match`] for which a winner is served. Below it, the baseline is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Accept {
    /// [`Match::Exact`] alone.
    Exact,
    /// [`Match::OtherDriver`] or better.
    OtherDriver,
    /// [`Match::NearbySize`] or better.
    #[default]
    NearbySize,
    /// [`Match::SimilarDevice`] or better.
    SimilarDevice,
}

/// A config for a device and a problem, with its plan and the reason why it was chosen.
#[derive(Clone, Debug)]
pub struct Choice {
    plan: Arc<Plan>,
    basis: Basis,
    replacement: Option<Replacement>,
}

/// A rewritten winner that was found beside a choice.
#[derive(Clone, Debug)]
pub(crate) struct Replacement {
    pub choice: Arc<Choice>,
    #[cfg_attr(not(feature = "cli"), expect(dead_code, reason = "only the command shows it"))]
    pub rewritten: Arc<Rewritten>,
    /// Why a `Kernel` runs the user's own source in spite of it.
    pub objection: Option<BaselineReason>,
}

#[derive(Clone, Debug)]
enum Basis {
    Tuned(Arc<Winner>, Likeness),
    /// With the scalars that it has failed with.
    Baseline(Config, BaselineReason, Vec<String>),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Likeness {
    pub same_device: bool,
    pub same_driver: bool,
    pub same_size: bool,
    pub tuned_by: TunedBy,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum TunedBy {
    User,
    /// Of a built-in kernel that has changed since.
    UserForEarlierVersion,
    Cltune,
}

/// Why no winner is served.
#[derive(Clone, Debug)]
pub(crate) enum BaselineReason {
    NeverTuned,
    OtherDevices,
    OtherTypes,
    TooFar(Arc<Winner>),
    TooWeak(Match),
    OutOfRange(Arc<Winner>),
    Unfit(Arc<Winner>, String),
    #[cfg(feature = "opencl")]
    Refused(String),
    #[cfg(feature = "opencl")]
    OtherScalar(Arc<str>, Scalar),
    /// With the two buffers' names.
    #[cfg(feature = "opencl")]
    Overlap([String; 2]),
    /// A rewritten plan needs more of this buffer than the user's own.
    #[cfg(feature = "opencl")]
    OtherBuffer(String),
}

impl Likeness {
    pub fn kind(self) -> Match {
        match self {
            Likeness { same_device: false, .. } => Match::SimilarDevice,
            Likeness { same_size: false, .. } => Match::NearbySize,
            Likeness { same_driver: false, .. } => Match::OtherDriver,
            _ => Match::Exact,
        }
    }
}

impl Accept {
    pub(super) fn allows(self, kind: Match) -> bool {
        // Both run from strong to weak, in step.
        kind as u8 <= self as u8
    }
}

impl Choice {
    pub(super) fn tuned(plan: Arc<Plan>, winner: Arc<Winner>, fit: Likeness) -> Choice {
        Choice { plan, basis: Basis::Tuned(winner, fit), replacement: None }
    }

    pub(super) fn baseline(
        plan: Plan,
        config: Config,
        reason: BaselineReason,
        wrong_with: Vec<String>,
    ) -> Choice {
        let basis = Basis::Baseline(config, reason, wrong_with);
        Choice { plan: Arc::new(plan), basis, replacement: None }
    }

    pub(crate) fn set_replacement(&mut self, replacement: Option<Replacement>) {
        self.replacement = replacement;
    }

    /// Unless there is an objection to it.
    pub(crate) fn replacement(&self) -> Option<&Replacement> {
        self.replacement.as_ref().filter(|replacement| replacement.objection.is_none())
    }

    /// A rewritten kernel that does the same faster, with its own config, plan and evidence. All else
    /// here describes your own source.
    ///
    /// A `Kernel` runs it whenever it may, and its choice has one for just as long. If you run its
    /// plan yourself, no buffer that is written may overlap another, and it must
    /// [allow](Choice::allows_scalar) each scalar that you replace.
    pub fn rewritten(&self) -> Option<&Choice> {
        self.replacement().map(|replacement| &*replacement.choice)
    }

    /// For a baseline that stands in again.
    #[cfg(feature = "opencl")]
    pub(crate) fn set_reason(&mut self, reason: BaselineReason) {
        if let Basis::Baseline(_, old, _) = &mut self.basis {
            *old = reason;
        }
    }

    /// The value of each parameter.
    pub fn config(&self) -> &Config {
        match &self.basis {
            Basis::Tuned(winner, _) => &winner.config,
            Basis::Baseline(config, ..) => config,
        }
    }

    /// What to build and launch, at the sizes that were asked for.
    pub fn plan(&self) -> &Plan {
        &self.plan
    }

    /// The kind of match.
    pub fn kind(&self) -> Match {
        self.winner().map_or(Match::Baseline, |(_, fit)| fit.kind())
    }

    /// Whether this is a winner that was tuned on a device with the same ID.
    pub fn same_device(&self) -> bool {
        self.winner().is_some_and(|(_, fit)| fit.same_device)
    }

    /// Whether this is a winner that was tuned under the same driver version.
    pub fn same_driver(&self) -> bool {
        self.winner().is_some_and(|(_, fit)| fit.same_driver)
    }

    /// Whether this is a winner that was tuned at the same sizes.
    pub fn same_size(&self) -> bool {
        self.winner().is_some_and(|(_, fit)| fit.same_size)
    }

    /// Whether this is a winner that came with cltune, and not one of your own sweeps.
    pub fn is_shipped(&self) -> bool {
        self.winner().is_some_and(|(_, fit)| fit.tuned_by == TunedBy::Cltune)
    }

    /// Whether this config may run with `value` in place of the spec's value for a scalar.
    ///
    /// Ask this if you run the [`plan`](Choice::plan) yourself. A `Kernel` does so, and turns to the
    /// baseline, which takes any value unless a sweep has found it wrong with one.
    pub fn allows_scalar(&self, name: &str, value: impl Into<Scalar>) -> bool {
        let Some(own) = self.plan.scalar(name) else { return true };
        match &self.basis {
            Basis::Tuned(winner, _) => winner.coverage.has_scalar(name, own, value.into()),
            Basis::Baseline(.., wrong_with) => {
                value.into() == own || wrong_with.iter().all(|failed| failed != name)
            }
        }
    }

    /// What was measured where the winner was tuned. `None` for [`Match::Baseline`].
    pub fn evidence(&self) -> Option<&Evidence> {
        self.winner().map(|(winner, _)| &winner.evidence)
    }

    /// Why this config was chosen, in words for a log.
    pub fn reason(&self) -> String {
        let mut own = self.own_reason();
        let unchecked = self.winner().and_then(|_| self.plan.spec.unchecked_warning());
        own.extend(unchecked.map(|warning| format!("; {warning}")));
        match self.replacement.as_ref().map(|replacement| &replacement.objection) {
            None => own,
            Some(None) => format!("{own}; a rewritten kernel is faster"),
            Some(Some(why)) => format!("{own}; the rewritten kernel is not used: {why}"),
        }
    }

    fn own_reason(&self) -> String {
        match &self.basis {
            Basis::Baseline(_, reason, _) => reason.to_string(),
            Basis::Tuned(winner, fit) => {
                let or =
                    |same: bool, this: &str, other: String| if same { this.into() } else { other };
                let device = or(
                    fit.same_device,
                    if self.is_shipped() { "this model" } else { "this device" },
                    format!("the similar device {}", winner.device),
                );
                let driver =
                    or(fit.same_driver, "this driver", format!("driver {}", winner.driver));
                let size = or(fit.same_size, "this size", winner.problem.to_string());
                let origin = match fit.tuned_by {
                    TunedBy::User => "",
                    TunedBy::UserForEarlierVersion => "for an earlier version of the kernel, and ",
                    TunedBy::Cltune => "shipped with cltune, and ",
                };
                format!("{origin}tuned on {device}, with {driver}, at {size}")
            }
        }
    }

    pub(crate) fn winner(&self) -> Option<(&Winner, Likeness)> {
        match &self.basis {
            Basis::Tuned(winner, fit) => Some((winner, *fit)),
            Basis::Baseline(..) => None,
        }
    }
}

impl fmt::Display for Match {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Match::Exact => "exact",
            Match::OtherDriver => "other_driver",
            Match::NearbySize => "nearby_size",
            Match::SimilarDevice => "similar_device",
            Match::Baseline => "baseline",
        })
    }
}

impl fmt::Display for BaselineReason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            BaselineReason::NeverTuned => {
                write!(f, "this version of the kernel has not been tuned")
            }
            BaselineReason::OtherDevices => {
                write!(f, "this kernel was tuned on other devices only")
            }
            BaselineReason::OtherTypes => {
                write!(f, "this device was tuned for other types, or the other cache mode, only")
            }
            BaselineReason::TooFar(winner) => write!(
                f,
                "the nearest tuned problem, {}, is more than {SIZE_RATIO}x away",
                winner.problem
            ),
            BaselineReason::TooWeak(kind) => {
                write!(f, "the best match is {kind}, which was not accepted")
            }
            BaselineReason::OutOfRange(winner) if !winner.coverage.is_one_size() => write!(
                f,
                "the winner for {} is known to be right only at {}",
                winner.problem,
                winner.coverage.describe_sizes()
            ),
            BaselineReason::OutOfRange(winner) => write!(
                f,
                "the winner for {} is not known to be right at other sizes",
                winner.problem
            ),
            BaselineReason::Unfit(winner, why) => {
                write!(f, "the winner for {} cannot be used here: {why}", winner.problem)
            }
            #[cfg(feature = "opencl")]
            BaselineReason::Refused(why) => write!(f, "the driver refused the tuned config: {why}"),
            #[cfg(feature = "opencl")]
            BaselineReason::OtherScalar(name, value) => {
                write!(f, "the winner is not known to be right with `{name}` = {value}")
            }
            #[cfg(feature = "opencl")]
            BaselineReason::Overlap([first, second]) => {
                write!(f, "`{first}` and `{second}` overlap, and the winner was not checked so")
            }
            #[cfg(feature = "opencl")]
            BaselineReason::OtherBuffer(name) => write!(f, "it needs another buffer for `{name}`"),
        }
    }
}
