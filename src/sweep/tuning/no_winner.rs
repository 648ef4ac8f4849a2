//! Why a problem has no winner.

use crate::spec::Spec;
use crate::trial::bench::Reference;
use crate::trial::{Failure, FailureKind};

#[derive(Debug)]
pub(crate) enum NoWinner {
    BadReference(Reference),
    /// Several configs are wrong, all in this one way.
    AllWrongAlike(Failure),
    /// With the failure of the config that got furthest.
    AllFailed(Failure),
    NoneAllowed,
    NoUsableTime,
}

impl NoWinner {
    /// The failure with which the description ends, if there is one.
    pub fn failure(&self) -> Option<&Failure> {
        match self {
            NoWinner::BadReference(Reference::Failed(failure))
            | NoWinner::AllWrongAlike(failure)
            | NoWinner::AllFailed(failure) => Some(failure),
            _ => None,
        }
    }

    pub fn describe(&self, spec: &Spec) -> String {
        match self {
            NoWinner::BadReference(reference) => reference.describe(spec),
            NoWinner::AllWrongAlike(Failure { detail, .. }) => format!(
                "the configs agree with each other and not with the reference, so suspect the reference: {detail}"
            ),
            NoWinner::AllFailed(Failure { kind: FailureKind::Wrong, detail, .. }) => {
                format!("no config gave the right answer; for example, {detail}")
            }
            NoWinner::AllFailed(failure) => format!("no config works; for example, {failure}"),
            NoWinner::NoneAllowed => "no config that works meets the constraints".into(),
            NoWinner::NoUsableTime => "the device's timer gave no usable time in the race".into(),
        }
    }
}
