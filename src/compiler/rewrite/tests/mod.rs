//! Small kernels against their rewritings, on PoCL. This file has the fixtures.

mod hazards;
mod language;
mod passes;
mod refusals;
mod specs;
mod sums;
mod trees;

use crate::compiler::proof::configs::with;
use crate::compiler::proof::driver::{Driver, Edits};
use crate::compiler::proof::pair::Pair;
use crate::spec::config::Config;

const LANES: &str = "SHAPE=1 WIDTH_X=4 GROUP_X=2";
const TEAM: &str = "SHAPE=2 TEAM=2 WIDTH=2";

/// A kernel `k(global T *y, global const T *x, int n, int m)`, and its launch.
#[derive(Clone, Copy)]
struct Sample<'a> {
    /// Stands above the kernel, from line 1.
    above: &'a str,
    /// It sees `int i`, the first global ID.
    body: &'a str,
    /// `T`.
    ty: &'a str,
    /// `n` is the first.
    global: &'a [usize],
    local: &'a [usize],
    /// Further top-level keys of the spec, and further keys of `y`.
    keys: &'a str,
    output: &'a str,
    /// The buffer that is passed as `x`.
    input: &'a str,
    /// PoCL builds several times faster without its optimiser.
    options: &'a str,
}

const PLAIN: Sample<'static> = Sample {
    above: "",
    body: "",
    ty: "int",
    global: &[22],
    local: &[1],
    keys: "rewrite = true",
    output: "len = 1024",
    input: "x",
    options: "-cl-opt-disable",
};

fn sample(body: &str) -> Sample<'_> {
    Sample { body, ..PLAIN }
}

impl Sample<'_> {
    fn source(&self) -> String {
        let Sample { above, body, ty, .. } = self;
        format!(
            "{above}\ntypedef {ty} T; kernel void k(global T *y, global const T *x, int n, int m) {{ \
             int i = get_global_id(0);\n{body}\n}}"
        )
    }

    fn spec(&self) -> String {
        let Sample { ty, global, local, keys, output, input, options, .. } = self;
        format!(
            "name = 'k'\nsource = 'k.cl'\noptions = '{options}'\n{keys}\n[args]\n\
             y = {{ type = '{ty}', role = 'inout', {output} }}\n\
             x = {{ type = '{ty}', role = 'in', len = 4096 }}\nm = {{ type = 'i32', value = 19 }}\n\
             [[launch]]\nkernel = 'k'\nglobal = {global:?}\nlocal = {local:?}\n\
             args = ['y', '{input}', {{ i32 = {} }}, 'm']\n",
            global[0]
        )
    }

    fn rewritten(&self) -> Result<Pair, String> {
        Pair::new(&self.source(), &self.spec(), &Driver::pocl().device)
    }

    #[track_caller]
    fn refusal(&self) -> String {
        self.rewritten().err().unwrap_or_else(|| panic!("`{}` was rewritten", self.body))
    }

    #[track_caller]
    fn has_teams(&self) -> bool {
        self.rewritten().unwrap().shapes().contains(&2)
    }

    /// Each config is given by how it differs from the baseline: `SHAPE=1 WIDTH_X=4`.
    #[track_caller]
    fn assert_same(&self, configs: &[&str]) -> Pair {
        self.assert_same_edited(configs, Edits::default())
    }

    #[track_caller]
    fn assert_same_edited(&self, configs: &[&str], edits: Edits<'_>) -> Pair {
        let mut pair = self.rewritten().unwrap();
        for changes in configs {
            if let Err(fault) = pair.compare_edited(Driver::pocl(), &config(&pair, changes), edits)
            {
                panic!("with {changes}: {fault}\n{}", self.source());
            }
        }
        pair
    }
}

#[track_caller]
fn config(pair: &Pair, changes: &str) -> Config {
    let baseline = &pair.rewriting.own_best;
    let changes = changes.split(' ').map(|change| {
        let (name, value) = change.split_once('=').unwrap();
        assert!(baseline.get(name).is_some(), "`{name}` is not among {baseline}");
        (name, value.parse().unwrap())
    });
    with(baseline, changes)
}

/// What a config does, in the words that the user reads.
fn rewrites(pair: &Pair, changes: &str) -> String {
    pair.rewriting.changes(&config(pair, changes)).unwrap().rewrites.join("; ")
}
