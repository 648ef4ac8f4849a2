//! The options that choose among stored results.

use super::options::ProblemOptions;
use crate::query::Filter;

#[derive(clap::Args)]
pub(super) struct FilterOptions {
    /// Only this device: an index, an ID, gpu, cpu, or part of a name
    #[arg(long = "device", value_name = "D")]
    devices: Vec<String>,
    #[command(flatten)]
    problems: ProblemOptions,
}

impl FilterOptions {
    pub fn filter(&self) -> Filter {
        let (selectors, problems) = (self.devices.clone(), self.problems.set());
        Filter { selectors, problems, workers: super::workers() }
    }
}
