//! Runs a loader's choices over the grid, as an application would, and compares the results.

use super::data::Data;
use super::grid::{Answer, Case, Point};
use super::subjects::BASELINE;
use crate::host::Host;
use cltune::{Error, Kernel, Loader};
use opencl3::memory::ClMem;
use std::fmt;

/// Whether to run a problem for which the loader prepares the baseline. It is slow by design, and
/// is run over the whole grid once.
#[derive(PartialEq)]
pub enum Baseline {
    Run,
    Skip,
}

#[derive(Default)]
pub struct Tally {
    pub cases: usize,
    pub wrong: Vec<Wrong>,
    /// The problems for which something other than the baseline was prepared.
    pub sizes_of_winner: usize,
    /// The problems within 4x of the tuned one, and those of them that got no baseline.
    pub near_sizes: usize,
    pub near_sizes_of_winner: usize,
}

/// A wrong result, or an error: the baseline is right everywhere, so none has a reason.
pub struct Wrong {
    pub point: usize,
    pub case: usize,
    pub is_on_uniform_data: bool,
    description: String,
}

impl Tally {
    /// One on uniform data, if there is one.
    pub fn first_wrong(&self) -> Option<&Wrong> {
        self.wrong.iter().min_by_key(|wrong| !wrong.is_on_uniform_data)
    }
}

impl fmt::Display for Wrong {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.description)
    }
}

pub fn grid(host: &Host, loader: &Loader, grid: &[Point], baseline: Baseline) -> Tally {
    let mut tally = Tally::default();
    for (index, point) in grid.iter().enumerate() {
        let mut prepared = loader.prepare(&point.problem);
        let is_winner = prepared.as_ref().is_ok_and(|kernel| {
            kernel.choice().config().get("WAY") != Some(&(BASELINE as i64).into())
        });
        tally.cases += point.cases.len();
        tally.sizes_of_winner += usize::from(is_winner);
        tally.near_sizes += usize::from(point.is_near);
        tally.near_sizes_of_winner += usize::from(point.is_near && is_winner);
        if baseline == Baseline::Skip && prepared.is_ok() && !is_winner {
            continue;
        }
        for (number, case) in point.cases.iter().enumerate() {
            let result = prepared.as_mut().map_err(|error| error.clone());
            let fault = match result.and_then(|kernel| run(host, kernel, case)) {
                Ok(after) => compare(case, &after),
                Err(error) => Some(format!("an error: {error}")),
            };
            tally.wrong.extend(fault.map(|fault| Wrong {
                point: index,
                case: number,
                is_on_uniform_data: case.data == Data::Uniform,
                description: format!("{}, {fault}", describe(point, case)),
            }));
        }
    }
    tally
}

fn describe(point: &Point, case: &Case) -> String {
    let scalars = case.scalars.iter().map(|(name, _, value)| format!(" {name}={value}"));
    let data = format!("{:?}", case.data).to_lowercase();
    format!("at {}{} on {data} data", point.problem, scalars.collect::<String>())
}

/// What each buffer holds afterwards.
fn run(host: &Host, kernel: &mut Kernel, case: &Case) -> Result<Vec<Vec<u32>>, Error> {
    for (name, element, value) in &case.scalars {
        kernel.set_scalar_bytes(name, &element.bits(*value).to_ne_bytes())?;
    }
    let mut bound = Vec::new();
    for (name, bits) in &case.buffers {
        let buffer = host.buffer(bits);
        // SAFETY: the buffer is alive.
        unsafe { kernel.set_buffer(name, buffer.get()) }?;
        bound.push((buffer, bits.len()));
    }
    // SAFETY: the queue is of the loader's context and device, and every fault stays within the
    // buffers' padding.
    let run = unsafe { kernel.enqueue(host.queue.get(), &[]) }?;
    Ok(bound.iter().map(|(buffer, len)| host.read(buffer, *len, run.event())).collect())
}

/// The first thing that is wrong.
fn compare(case: &Case, after: &[Vec<u32>]) -> Option<String> {
    let Answer { buffer, element, values, rtol, atol } = &case.answer;
    for (index, (&expected, &bits)) in values.iter().zip(&after[*buffer]).enumerate() {
        let got = element.value(bits);
        if got.is_nan() || (got - expected).abs() > atol + rtol * expected.abs() {
            let name = &case.buffers[*buffer].0;
            let expected = element.bits(expected);
            let [got, expected] = [bits, expected].map(|bits| element.describe(bits));
            return Some(format!("{name}[{index}] is {got} for {expected}"));
        }
    }
    case.buffers.iter().zip(after).enumerate().find_map(|(index, ((name, before), after))| {
        let (kept, what) = match index == *buffer {
            true => (values.len(), "is written past its end"),
            false => (0, "is changed"),
        };
        (before[kept..] != after[kept..]).then(|| format!("{name} {what}"))
    })
}
