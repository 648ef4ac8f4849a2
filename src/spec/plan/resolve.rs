//! The one function that makes a plan.

use super::{Arg, Buffer, Launch, Plan, Step};
use crate::spec::config::Config;
use crate::spec::macros::{self, Origin};
use crate::spec::scalar::Scalar;
use crate::spec::scope::{Evaluated, Scope};
use crate::spec::{Action, ArgSpec, BufferSpec, Formula, LaunchSpec, TypeRef};
use crate::text::diagnostic::Diagnostic;

const MOST_STEPS: u64 = 10_000;

impl Scope<'_> {
    pub fn plan(&mut self, config: &Config) -> Evaluated<Plan> {
        self.resolve(config, &self.spec.launches)
    }

    pub(in crate::spec) fn resolve(
        &mut self,
        config: &Config,
        launches: &[LaunchSpec],
    ) -> Evaluated<Plan> {
        let spec = self.spec;
        self.set_config(config)?;
        let mut plan = Plan {
            spec: spec.clone(),
            macros: Vec::with_capacity(spec.macros.len()),
            buffers: Vec::with_capacity(spec.buffers.len()),
            steps: Vec::new(),
        };
        for entry in &spec.macros {
            plan.macros.push(match &entry.origin {
                Origin::Type(index) => self.slot(spec.names.types.start + index).clone(),
                Origin::Parameter(slot) => self.slot(*slot).clone(),
                Origin::Define(formula) => {
                    let value = self.eval(formula)?;
                    macros::check(&value).map_err(|message| formula.fault(message))?;
                    value
                }
            });
        }
        for buffer in &spec.buffers {
            plan.buffers.push(self.buffer(buffer)?);
        }
        for (origin, launch) in launches.iter().enumerate() {
            if !launch.when.as_ref().map_or(Ok(true), |when| self.holds(when))? {
                continue;
            }
            let repeats = launch.repeat.as_ref().map_or(Ok(1), |repeat| self.count(repeat, 0))?;
            if plan.steps.len() as u64 + repeats > MOST_STEPS {
                return Err(Diagnostic::new(
                    launch.span.clone(),
                    format!("this plan is beyond the limit of {MOST_STEPS} launches"),
                ));
            }
            for step in 0..repeats {
                self.set_counter(spec.names.step_slot(), step);
                plan.steps.push(self.step(&launch.action, origin)?);
            }
        }
        match launches.first() {
            Some(first) if plan.steps.is_empty() => {
                Err(Diagnostic::new(first.span.clone(), "no launch applies to this config"))
            }
            _ => Ok(plan),
        }
    }

    pub fn buffer(&mut self, buffer: &BufferSpec) -> Evaluated<Buffer> {
        let element = self.spec.element(buffer.element, self.problem);
        // A config that needs no scratch may ask for none, but OpenCL has no empty buffers.
        let len = self.extent(&buffer.len, u64::from(buffer.role != super::Role::Scratch))?.max(1);
        if len > isize::MAX as usize / element.size() {
            return Err(buffer.len.fault(format!(
                "{len} elements of `{}` are beyond the limit of any address space",
                buffer.name
            )));
        }
        Ok(Buffer { name: buffer.name.clone(), element, len, role: buffer.role })
    }

    fn step(&mut self, action: &Action, origin: usize) -> Evaluated<Step> {
        let (kernel, global, local, args) = match action {
            Action::Kernel { name, global, local, args } => (name, global, local, args),
            Action::Fill { buffer, value } => {
                return Ok(Step::Fill {
                    buffer: *buffer,
                    value: self.scalar(self.spec.buffers[*buffer].element, value)?,
                });
            }
        };
        let mut launch = Launch {
            kernel: kernel.clone(),
            dimensions: global.len(),
            global: [1; 3],
            local: None,
            args: Vec::with_capacity(args.len()),
            origin,
        };
        let mut group = [1; 3];
        for (extent, formula) in launch.global.iter_mut().zip(global) {
            // A driver takes a global size of 0, and does nothing very quickly.
            *extent = self.extent(formula, 1)?;
        }
        for (extent, formula) in group.iter_mut().zip(local) {
            *extent = self.extent(formula, 0)?;
        }
        if !local.is_empty() && !group.contains(&0) {
            let ragged =
                (0..global.len()).find(|&axis| !launch.global[axis].is_multiple_of(group[axis]));
            if let Some(axis) = ragged.filter(|_| !self.allows_ragged_groups) {
                let message = format!(
                    "the global size {} is not a multiple of the local size {}",
                    launch.global[axis], group[axis]
                );
                return Err(global[axis]
                    .fault(message)
                    .hint("use `round_up` and a bounds check in the kernel, or add a constraint"));
            }
            launch.local = Some(group);
        }
        for (arg, _) in args {
            launch.args.push(match arg {
                ArgSpec::Buffer(index) => Arg::Buffer(*index),
                ArgSpec::Scalar(index) => {
                    let scalar = &self.spec.scalars[*index];
                    Arg::Scalar {
                        name: Some(scalar.name.clone()),
                        value: self.scalar(scalar.element, &scalar.value)?,
                    }
                }
                ArgSpec::Computed(element, value) => {
                    Arg::Scalar { name: None, value: self.scalar(*element, value)? }
                }
                // OpenCL has no empty local arguments either.
                ArgSpec::Local(bytes) => Arg::Local(self.extent(bytes, 0)?.max(1)),
            });
        }
        Ok(Step::Launch(launch))
    }

    fn extent(&mut self, formula: &Formula, least: u64) -> Evaluated<usize> {
        let count = self.count(formula, least)?;
        count
            .try_into()
            .map_err(|_| formula.fault(format!("{count} is beyond this machine's address space")))
    }

    pub fn scalar(&mut self, element: TypeRef, formula: &Formula) -> Evaluated<Scalar> {
        Scalar::convert(self.spec.element(element, self.problem), &self.eval(formula)?)
            .map_err(|message| formula.fault(message))
    }
}
