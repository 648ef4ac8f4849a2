//! Asks a device what a recorded launch needs: how its source is read, and whether its spec gives what
//! the program got.

use super::Tuner;
use super::job::Job;
use super::rewriting::{Rewriter, integer};
use crate::compiler::front::Environment;
use crate::compiler::signature::Signature;
use crate::error::{ErrorKind, Result};
use crate::spec::problem::Problem;
use crate::spec::{Spec, builtin};
use crate::trial::bench::{Bench, DataSet};
use crate::wording::gist;
use crate::worker::bench::DeviceBench;
use crate::worker::protocol::Attached;
use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

/// A race shows only in some runs. A slow kernel gets fewer.
const RUNS: usize = 3;
const LONGEST_REPEATED_NS: u64 = 500_000_000;

/// For one device.
pub(crate) struct Replayer<'a> {
    tuner: &'a Tuner<'a>,
    pub attached: &'a Attached,
    /// What its compiler defines, by the options that can change that.
    macros: BTreeMap<String, BTreeMap<String, Option<i64>>>,
}

pub(crate) struct Reproduced {
    /// Why nothing about it can be varied, if that is so.
    pub obstacle: Option<String>,
}

impl<'a> Replayer<'a> {
    pub fn new(tuner: &'a Tuner<'a>, attached: &'a Attached) -> Replayer<'a> {
        Replayer { tuner, attached, macros: BTreeMap::new() }
    }

    pub fn signature(
        &mut self,
        source: &str,
        options: &str,
        kernel: &str,
        dimensions: usize,
    ) -> Result<Signature> {
        let flags =
            Vec::from_iter(options.split(' ').filter(|it| it.starts_with("-cl-"))).join(" ");
        let (known, mut bench) = (self.macros.entry(flags.clone()).or_default(), None);
        loop {
            let environment = Environment {
                options: options.into(),
                driver: known.clone(),
                ..Default::default()
            };
            let read = || Signature::read(source, &environment, kernel, dimensions);
            let signature = catch_unwind(AssertUnwindSafe(read)).unwrap_or_default();
            // A bench needs a spec, which is not built here.
            let any = builtin::names().find_map(builtin::spec);
            let Some(any) = any.filter(|_| !signature.questions.is_empty()) else {
                return Ok(signature);
            };
            let any = Arc::new(any?);
            let bench = bench.get_or_insert_with(|| self.tuner.bench(&any, self.attached));
            let texts = bench.macros(&flags, &signature.questions)?.done().unwrap_or_default();
            // A text that is no integer could mean anything in an `#if`.
            let values = texts
                .iter()
                .map(|text| text.as_deref().map_or(Some(None), |it| integer(it).map(Some)));
            match values.collect::<Option<Vec<_>>>().filter(|values| !values.is_empty()) {
                Some(values) => known.extend(signature.questions.into_iter().zip(values)),
                None => return Ok(signature),
            }
        }
    }

    /// Whether the baseline gives what the spec expects, or why not.
    pub fn reproduce(&self, spec: &Arc<Spec>) -> Result<Result<Reproduced, String>> {
        match self.run(&mut self.tuner.bench(spec, self.attached)) {
            Err(why) if why.kind() != ErrorKind::Cancelled => {
                Ok(Err(gist(&why.to_string()).into()))
            }
            ran => ran,
        }
    }

    fn run(&self, bench: &mut DeviceBench<'_>) -> Result<Result<Reproduced, String>> {
        let spec = bench.spec.clone();
        let problem = spec.complete(&Problem::new())?;
        let baseline = Job::new(&spec, self.attached, &problem)?.inspection.baseline;
        if let Err(failure) = bench.inspect(&problem, vec![baseline.clone()])?.into_result() {
            return Ok(Err(format!("it does not build: {}", gist(&failure.detail))));
        }
        let reference = bench.load(&problem, &DataSet::default())?;
        if !reference.is_loaded() {
            return Ok(Err(gist(&reference.describe(&spec)).into()));
        }
        for _ in 0..RUNS {
            match bench.verify(&baseline)?.into_result() {
                Ok(Some(LONGEST_REPEATED_NS..)) => break,
                Ok(_) => {}
                Err(failure) => return Ok(Err(gist(&failure.detail).into())),
            }
        }
        if !spec.parameters.is_empty() {
            return Ok(Ok(Reproduced { obstacle: None }));
        }
        let mut rewriter = Rewriter::default();
        rewriter.is_estimating = true;
        Ok(Ok(Reproduced { obstacle: rewriter.rewrite(bench, &problem, &baseline)?.err() }))
    }
}
