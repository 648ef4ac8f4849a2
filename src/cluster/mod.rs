//! Sweeps on a Slurm cluster.

pub(crate) mod scripts;
pub(crate) mod slurm;
