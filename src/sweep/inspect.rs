//! What can be found wrong with a spec and a problem before anything is run.

use crate::error::Result;
use crate::search::domain::Domain;
use crate::search::space::Space;
use crate::spec::config::Config;
use crate::spec::plan::Plan;
use crate::spec::scope::Scope;
use crate::spec::{FROM_MEMORY, Init};
use crate::trial::Rng;
use crate::worker::verify::{Part, data_file};
use rand::SeedableRng;

/// How many configs are planned, to find faults and a config for each launch.
const SAMPLE: u64 = 256;

pub(crate) struct Inspection {
    pub baseline: Config,
    /// Between them they use each launch that any config of the sample does.
    pub exemplars: Vec<Config>,
    pub warnings: Vec<String>,
}

/// Fails if the baseline or the reference has no plan, or some data does not fit its buffer.
pub(crate) fn inspect(space: &mut Space<'_>) -> Result<Inspection> {
    let mut scope = space.scope();
    let spec = scope.spec;
    let baseline = scope.baseline().map_err(|fault| spec.show(&fault))?;
    let reference = scope.reference_plan().map_err(|fault| spec.show(&fault))?;
    let notes = inspect_data(&mut scope, &reference)?;

    let mut warnings = spec.warnings.clone();
    let broken = scope.broken_size_constraint();
    warnings.extend(broken.map(|constraint| {
        constraint.fault(format!("the baseline breaks this constraint at {}", scope.problem))
    }));
    warnings.extend(space.fault().cloned().map(|mut fault| {
        fault.message = format!(
            "configs for which a constraint cannot be evaluated are left out: {}",
            fault.message
        );
        fault
    }));

    let size = space.size();
    let mut rng = Rng::seed_from_u64(0);
    // Each point of an uncountable space may take long to find.
    let wanted = if size.is_estimate { 1 } else { size.configs.min(SAMPLE) };
    let points: Vec<_> = (0..wanted)
        .map_while(
            |rank| if size.configs <= SAMPLE { space.nth(rank) } else { space.sample(&mut rng) },
        )
        .collect();
    let mut is_covered = vec![false; spec.launches.len()];
    let (mut exemplars, mut first_fault) = (Vec::new(), None);
    for config in
        [baseline.clone()].into_iter().chain(points.iter().map(|point| space.config(point)))
    {
        match scope.plan(&config) {
            Ok(plan) if plan.launches().any(|launch| !is_covered[launch.origin]) => {
                plan.launches().for_each(|launch| is_covered[launch.origin] = true);
                exemplars.push(config);
            }
            Ok(_) => {}
            Err(mut fault) => {
                fault.message =
                    format!("some configs cannot be launched, such as {config}: {}", fault.message);
                first_fault.get_or_insert(fault);
            }
        }
    }
    let warnings =
        warnings.iter().chain(&first_fault).map(|warning| spec.show(warning).to_string());
    Ok(Inspection { baseline, exemplars, warnings: warnings.chain(notes).collect() })
}

/// Gives the notes on what was converted.
fn inspect_data(scope: &mut Scope<'_>, reference: &Plan) -> Result<Vec<String>> {
    let (spec, mut notes) = (scope.spec, Vec::new());
    for (buffer, own) in reference.buffers().iter().zip(&spec.buffers) {
        for part in Part::all(spec, scope.problem, own, buffer) {
            for content in own.expect.iter().chain([&own.init]) {
                match part.content(content) {
                    // It has just been written, and may be large.
                    Init::File(file) if file.path.starts_with(FROM_MEMORY) => {}
                    Init::File(file) => notes.extend(data_file::read(spec, file, &part)?.notes),
                    Init::Expr(formula) => {
                        for index in [0, part.numbers.elements() - 1] {
                            scope.set_counter(spec.names.index_slot(), index as u64);
                            scope.scalar(part.ty, formula).map_err(|fault| spec.show(&fault))?;
                        }
                    }
                    _ => {}
                }
            }
        }
    }
    Ok(notes)
}
