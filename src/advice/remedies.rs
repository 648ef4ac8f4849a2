//! Each warning in words, with its remedy.

use super::Advice;
use super::warnings::{Flaw, Warning, Whose};
use crate::wording::sizes;
use crate::wording::units::{bytes, count, time, times};
use crate::worker::memory::Demand;

pub(crate) struct Explanation {
    /// For programs.
    pub kind: &'static str,
    pub message: String,
    pub remedy: String,
}

impl Advice<'_> {
    pub(crate) fn explain(&self, warning: &Warning) -> Explanation {
        let units = self.result.device.compute_units;
        let (kind, message, remedy) = match warning {
            Warning::Launch(
                whose,
                Flaw::TooFewWorkItems { kernel, items, groups, wanted_items },
            ) => (
                "too_few_work_items",
                format!(
                    "{} runs `{kernel}` with {}{}, too few to fill the device's {}.",
                    subject(*whose),
                    count(*items, "work-item"),
                    groups
                        .map_or(String::new(), |groups| format!(" in {}", count(groups, "group"))),
                    count(units, "compute unit")
                ),
                format!(
                    "Give each work-item less to do, so that there are at least {wanted_items} of them, and several groups for each compute unit."
                ),
            ),
            Warning::Launch(whose, Flaw::LocalSizeOffMultiple { kernel, local, multiple }) => (
                "local_size_off_multiple",
                format!(
                    "{} runs `{kernel}` in groups of {local}, and the device prefers a multiple of {multiple}.",
                    subject(*whose)
                ),
                format!(
                    "Try a local size of {}, or another multiple of {multiple}.",
                    local.next_multiple_of(*multiple)
                ),
            ),
            Warning::NearMemory { demand } => (
                "near_memory",
                format!("The data nearly fills the device: {}.", self.demand(demand)),
                "Leave room for other programs: work in pieces, in place, or in a narrower type."
                    .into(),
            ),
            Warning::BeyondMemory { demand, largest } => (
                "beyond_memory",
                format!(
                    "The data at {} does not fit the device: {}.",
                    sizes(self.asked),
                    self.demand(demand)
                ),
                match largest {
                    Some(largest) => format!(
                        "Work in pieces of at most {}. Those that do not fit together must be transferred each time, so go by the times with transfers.",
                        sizes(largest)
                    ),
                    None => "Make the buffers smaller.".into(),
                },
            ),
            Warning::Launch(whose, Flaw::Long { kernel, nanoseconds }) => (
                "long_launch",
                format!(
                    "{} spends {} in one launch of `{kernel}`. A GPU that drives a display is reset after a few seconds, and on Windows after two.",
                    subject(*whose),
                    time(*nanoseconds)
                ),
                "Split the work over several shorter launches, or use a GPU that has no display."
                    .into(),
            ),
            Warning::EdgeOfRange { parameter, value, is_largest, inner, ratio } => {
                let (end, further) =
                    if *is_largest { ("largest", "larger") } else { ("smallest", "smaller") };
                (
                    "edge_of_range",
                    format!(
                        "The winner has the {end} {parameter} in the list, {value}, and at {inner} the best config took {} as long.",
                        times(*ratio)
                    ),
                    format!(
                        "Add {further} values of {parameter} if the source allows them. The next sweep tries only what is new."
                    ),
                )
            }
        };
        Explanation { kind, message, remedy }
    }

    fn demand(&self, demand: &Demand) -> String {
        let device = &self.result.device;
        format!(
            "it needs {} of {}, and its largest buffer {} of the {} that one may have",
            bytes(demand.total),
            bytes(device.global_mem_size),
            bytes(demand.largest),
            bytes(device.max_alloc_size)
        )
    }
}

fn subject(whose: Whose) -> &'static str {
    match whose {
        Whose::Baseline => "The baseline",
        Whose::Winner => "The winner",
        Whose::Both => "The baseline, like the winner,",
    }
}
