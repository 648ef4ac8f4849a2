//! Every built-in kernel against a host computation in higher precision, and under Oclgrind.

mod answers;
#[path = "../common/mod.rs"]
mod common;
#[path = "../common/host.rs"]
mod host;
mod oclgrind;
mod space;
mod wide;

use answers::Size;
use cltune::{ElementType, Step};
use host::Host;
use space::{Kind, Space};

/// One element, primes, and sizes on and just off a multiple of every block.
const LENGTHS: [Size; 5] = [&[1], &[127], &[4099], &[1 << 15], &[(1 << 18) + 17]];
/// m, n and k. A kernel is built anew when n or k stops being a multiple of its vectors, so the
/// shapes come in two sets that each need one build.
const RAGGED_SHAPES: [Size; 4] = [&[1, 1, 1], &[67, 131, 13], &[131, 33, 1025], &[5, 1031, 257]];
const ALIGNED_SHAPES: [Size; 3] = [&[1, 16, 16], &[256, 256, 16], &[67, 272, 272]];

fn check_samples(kernel: &str, kind: Kind) {
    let host = Host::new();
    let space = Space::of_builtin(kernel, kind, &host);
    for (index, sample) in space.covering_samples().iter().enumerate() {
        let shapes = [&RAGGED_SHAPES[..], &ALIGNED_SHAPES][index % 2];
        for size in if kernel == "matmul" { shapes } else { &LENGTHS } {
            answers::check(&host, &space, sample, size);
        }
    }
}

macro_rules! tests_of {
    ($($kernel:ident),*) => {
        const KERNELS: &[&str] = &[$(stringify!($kernel)),*];

        $(mod $kernel {
            use super::*;

            #[test]
            #[ignore = "it builds dozens of configs; .ci/run runs it"]
            fn cpu_configs_match_the_host() {
                check_samples(stringify!($kernel), Kind::Cpu);
            }

            #[test]
            #[ignore = "it builds dozens of configs; .ci/run runs it"]
            fn gpu_configs_match_the_host() {
                check_samples(stringify!($kernel), Kind::Gpu);
            }

            #[test]
            fn no_config_races_or_overruns() {
                oclgrind::check_builtin(stringify!($kernel));
            }
        })*
    };
}

tests_of!(axpy, copy, matmul, multiply, ratio_update, sum);

#[test]
fn every_builtin_kernel_is_tested() {
    let listed = common::Sandbox::new().run("kernels --json").list("kernels");
    let mut names: Vec<_> = listed.iter().map(|kernel| kernel["name"].as_str().unwrap()).collect();
    names.sort();
    assert_eq!(names, KERNELS);
}

#[test]
fn matmul_is_right_for_a_tall_ragged_shape() {
    let host = Host::new();
    for kind in [Kind::Cpu, Kind::Gpu] {
        let space = Space::of_builtin("matmul", kind, &host);
        answers::check(&host, &space, &space.covering_samples()[0], &[4097, 33, 1023]);
    }
}

#[test]
fn the_textbook_sum_is_right_at_one_to_four_levels() {
    let host = Host::new();
    let space = Space::of_builtin("sum", Kind::Cpu, &host);
    for real in [ElementType::F32, ElementType::F64] {
        let baseline = space.baseline(real);
        let group = baseline.config["LOCAL"].as_u64().unwrap();
        for levels in 1..=4 {
            let fewest = group.pow(levels - 1) + 1;
            for n in [fewest, group.pow(levels).min(fewest + (1 << 21) - 1)] {
                let kernel = answers::check(&host, &space, &baseline, &[n]);
                let steps = kernel.choice().plan().steps();
                let launches = steps.iter().filter(|step| matches!(step, Step::Launch(_)));
                assert_eq!(launches.count(), levels as usize, "n={n}");
            }
        }
    }
}
