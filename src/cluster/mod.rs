//! Sweeps on a Slurm cluster: an array of shards, and a job that merges them and races.

mod options;
mod scripts;
mod slurm;
mod submit;

pub(crate) use options::SbatchOptions;
pub(crate) use slurm::own_shard;
pub(crate) use submit::{Submission, Submitted};
