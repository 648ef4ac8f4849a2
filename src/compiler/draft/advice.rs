//! The edit for a draft that has failed on a device, in terms of the kernel's own arguments.

use super::alternatives::listed;
use super::{Draft, Fault};

impl Draft {
    /// `seen` says what happened.
    pub(crate) fn mark_failed(&mut self, fault: Fault, seen: &str) {
        let open = &self.unsettled;
        let integers = Vec::from_iter(open.integers.iter().map(|(name, _)| name.clone()));
        let floats = Vec::from_iter(open.inputs.iter().filter(|it| it.1).map(|it| it.0.clone()));
        let mut inputs = Vec::from_iter(open.inputs.iter().map(|(name, _)| name.clone()));
        inputs.dedup();
        let any = |what: &str, names: &[String]| {
            (!names.is_empty()).then(|| format!("{what} {}", listed(names)))
        };
        let (values, data) = (any("the value of", &integers), any("the data in", &open.indices));
        let launch = Some("`global` and `local`".to_owned());
        let suspects = match fault {
            Fault::DoesNotBuild => vec![
                any("the sources and their order, which must first define", &open.missing),
                any("the -D options, such as for", &[&open.types[..], &open.flags].concat()),
            ],
            Fault::DoesNotLaunch => vec![launch.filter(|_| open.has_open_group), values],
            Fault::TakesTooLong => vec![values, any("the data in", &inputs)],
            Fault::OutOfBounds => vec![data, any("the `len` of", &open.unbounded), values, launch],
            Fault::WritesNothing => {
                vec![values, any("the value of", &open.floats), any("the data in", &open.tested)]
            }
            Fault::NotANumber => {
                vec![
                    any("the `len` of", &open.unbounded),
                    any("the data in", &[floats, open.indices.clone()].concat()),
                    any("the value of", &open.floats),
                ]
            }
            Fault::DiffersFromItself => {
                vec![any("the `len` of", &open.unbounded), data, values, launch]
            }
        };
        let suspects = Vec::from_iter(suspects.into_iter().flatten());
        let edit = match &suspects[..] {
            [] => seen.into(),
            _ if fault == Fault::DiffersFromItself => format!(
                "{seen}. Unless the kernel lacks an atomic or a barrier, compare with your program: {}",
                suspects.join("; ")
            ),
            _ => format!("{seen}. Compare with your program: {}", suspects.join("; ")),
        };
        self.gaps.insert(0, edit.clone());
        self.edits.insert(0, edit);
    }
}
