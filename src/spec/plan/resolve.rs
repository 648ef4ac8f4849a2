//! The one function that makes a plan.

use super::launch::Number;
use super::{Arg, Buffer, Composite, Form, Launch, Plan, Role, Step};
use crate::spec::config::Config;
use crate::spec::expr::Value;
use crate::spec::image::Image;
use crate::spec::macros::{self, Origin};
use crate::spec::scalar::Scalar;
use crate::spec::scope::{Evaluated, Scope};
use crate::spec::{
    Action, ArgSpec, BufferSpec, CompositeSpec, Formula, KernelLaunch, LaunchSpec, TypeRef, options,
};
use crate::text::diagnostic::Diagnostic;
use std::sync::Arc;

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
            options: (!spec.in_options.is_empty()).then(|| {
                options::filled(&spec.options, |name| config.get(name).map(macros::tokens))
            }),
            programs: Vec::new(),
            buffers: Vec::with_capacity(spec.buffers.len()),
            steps: Vec::new(),
        };
        for entry in &spec.macros {
            plan.macros.push(match &entry.origin {
                Origin::Type(index) => self.slot(spec.names.types.start + index).clone(),
                Origin::Parameter(slot) => self.slot(*slot).clone(),
                Origin::Define(formula) => self.macro_value(formula)?,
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
                plan.steps.push(match &launch.action {
                    Action::Kernel(own) => {
                        let program = self.program(own, &mut plan.programs)?;
                        Step::Launch(self.launch(own, origin, program)?)
                    }
                    &Action::Fill { buffer, ref value } => Step::Fill {
                        buffer,
                        value: self.scalar(spec.buffers[buffer].element, value)?,
                    },
                });
            }
        }
        if plan.programs.is_empty() {
            plan.programs.push(Vec::new());
        }
        match launches.first() {
            Some(first) if plan.steps.is_empty() => {
                Err(Diagnostic::new(first.span.clone(), "no launch applies to this config"))
            }
            _ => Ok(plan),
        }
    }

    fn macro_value(&mut self, formula: &Formula) -> Evaluated<Value> {
        let value = self.eval(formula)?;
        macros::check(&value).map(|()| value).map_err(|message| formula.fault(message))
    }

    /// The place of the launch's program in the list, to which it is added if it is new.
    fn program(
        &mut self,
        launch: &KernelLaunch,
        all: &mut Vec<Vec<(String, Value)>>,
    ) -> Evaluated<usize> {
        let choice = launch.source.map(|it| (macros::SOURCE_CHOICE.into(), Value::Int(it as i64)));
        let mut own = Vec::from_iter(choice);
        for (name, formula) in &launch.defines {
            own.push((name.clone(), self.macro_value(formula)?));
        }
        Ok(all.iter().position(|known| *known == own).unwrap_or_else(|| {
            all.push(own);
            all.len() - 1
        }))
    }

    pub fn buffer(&mut self, buffer: &BufferSpec) -> Evaluated<Buffer> {
        let (spec, ty) = (self.spec, buffer.element);
        // A config that needs no scratch may ask for none, but OpenCL has no empty buffers.
        let least = u64::from(buffer.role != Role::Scratch || buffer.image.is_some());
        let mut extents = [1; 3];
        for (extent, formula) in extents.iter_mut().zip(&buffer.shape) {
            *extent = self.extent(formula, least)?.max(1);
        }
        let element = spec.element(ty, self.problem);
        let (each, form) = match (buffer.image, spec.number_type(ty, self.problem)) {
            (Some(format), _) => {
                (format.elements_per_pixel(), Form::Image(Image { format, extents }))
            }
            (_, Some(number)) if number.lanes != 3 => (number.lanes.into(), Form::Plain),
            _ => {
                let layout = spec.layout(ty, self.problem);
                (layout.bytes / element.size(), Form::Records(Arc::new(layout)))
            }
        };
        let len = extents.into_iter().fold(each, usize::saturating_mul);
        if len > isize::MAX as usize / element.size() {
            return Err(buffer.shape[0].fault(format!(
                "{len} elements of `{}` are beyond the limit of any address space",
                buffer.name
            )));
        }
        Ok(Buffer { name: buffer.name.clone(), element, len, role: buffer.role, form })
    }

    fn launch(&mut self, own: &KernelLaunch, origin: usize, program: usize) -> Evaluated<Launch> {
        let KernelLaunch { name: kernel, global, local, offset, args, .. } = own;
        let mut launch = Launch {
            kernel: kernel.clone(),
            dimensions: global.len(),
            global: [1; 3],
            local: None,
            args: Vec::with_capacity(args.len()),
            offset: [0; 3],
            program,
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
        for (first, formula) in launch.offset.iter_mut().zip(offset) {
            *first = self.extent(formula, 0)?;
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
            launch.args.push(self.arg(arg)?);
        }
        Ok(launch)
    }

    fn arg(&mut self, arg: &ArgSpec) -> Evaluated<Arg> {
        Ok(match arg {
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
            ArgSpec::Composite(whole) => Arg::Composite(self.composite(whole)?),
            // OpenCL has no empty local arguments either.
            ArgSpec::Local(bytes) => Arg::Local(self.extent(bytes, 0)?.max(1)),
            ArgSpec::Sampler(sampler) => Arg::Sampler(*sampler),
            ArgSpec::Null => Arg::Null,
        })
    }

    fn composite(&mut self, whole: &CompositeSpec) -> Evaluated<Composite> {
        let layout = self.spec.layout(whole.ty, self.problem);
        let (mut bytes, mut numbers) = (vec![0; layout.bytes], Vec::new());
        for (field, given) in layout.fields.iter().zip(&whole.fields) {
            for (&offset, given) in field.offsets.iter().zip(given) {
                if let Arg::Scalar { name, value } = self.arg(given)? {
                    value.write_to(&mut bytes[offset..]);
                    numbers.push(Number { offset, name, value });
                }
            }
        }
        Ok(Composite { name: whole.name.clone(), bytes, numbers })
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
