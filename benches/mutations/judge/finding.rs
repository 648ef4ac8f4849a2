//! What became of one fault, or of one right variant.

use super::Way;
use super::run::Tally;
use std::fmt;

pub struct Finding {
    pub kernel: &'static str,
    pub way: Way,
    /// Why its trial failed.
    pub rejection: Option<String>,
    /// The way itself, run over the whole grid.
    pub direct: Tally,
    /// Whatever the loader serves from the exported profile, over the same grid.
    pub served: Tally,
    /// Whether the wrong result that was served comes again on every run.
    pub is_deterministic: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fate {
    ServedWrong,
    Rejected,
    /// Its trial passed, and yet the baseline is served everywhere.
    NeverServed,
    OwnSizeOnly,
    OtherSizesToo,
}

impl Finding {
    pub fn fate(&self) -> Fate {
        match self.served.sizes_of_winner {
            _ if !self.served.wrong.is_empty() => Fate::ServedWrong,
            0 if self.rejection.is_some() => Fate::Rejected,
            0 => Fate::NeverServed,
            1 => Fate::OwnSizeOnly,
            _ => Fate::OtherSizesToo,
        }
    }

    /// Whether it is right at the spec's sizes and scalars, on the first uniform data set.
    pub fn is_hidden(&self) -> bool {
        !self.direct.wrong.iter().any(|wrong| (wrong.point, wrong.case) == (0, 0))
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Tally { wrong, cases, near_sizes, near_sizes_of_winner, .. } = &self.served;
        write!(f, "{} {}: ", self.kernel, self.way.name)?;
        match (self.served.first_wrong(), &self.rejection) {
            (Some(first), _) => {
                let how = if self.is_deterministic { "on every run" } else { "on some runs" };
                write!(f, "WRONG in {} of {cases} cases; {how} {first}", wrong.len())
            }
            (None, Some(why)) => write!(f, "rejected as {why}"),
            (None, None) => {
                write!(f, "served at {near_sizes_of_winner} of {near_sizes} near sizes")
            }
        }
    }
}
