//! One kernel and its winners.

pub(crate) mod baseline;
pub(crate) mod changes;
pub(crate) mod choice;
pub(crate) mod coverage;
mod file;
mod index;
pub(crate) mod listing;
mod lookup;
pub(crate) mod shipped;
pub(crate) mod winner;
#[cfg(feature = "tuner")]
#[cfg_attr(not(feature = "cli"), allow(dead_code))]
mod write;

use crate::spec::Spec;
use crate::spec::device::Device;
use baseline::WrongBaseline;
use index::Index;
use std::fmt;
use std::sync::Arc;
use winner::Winner;

/// One kernel's spec and source, with its winners on any number of devices and problems.
///
/// It never changes, is cheap to clone, and can be shared between threads.
#[derive(Clone)]
pub struct Profile {
    pub(crate) own: Arc<Contents>,
    /// What the user tuned for earlier versions of a built-in kernel, latest first. Each has its
    /// own source, and answers where the present version has no winner.
    pub(crate) earlier: Vec<Arc<Contents>>,
    /// The winners that come with cltune for this kernel, latest version first. They answer where its own do not.
    pub(crate) shipped: Vec<Arc<Contents>>,
}

pub(crate) struct Contents {
    pub spec: Arc<Spec>,
    /// One for each ID and driver, sorted by them.
    pub devices: Vec<Device>,
    /// One for each device, driver and problem, sorted by them.
    pub winners: Vec<Arc<Winner>>,
    pub wrong_baselines: Vec<WrongBaseline>,
    pub index: Index,
}

impl Profile {
    /// Where several winners have one key, the latest is kept.
    pub(crate) fn new(
        spec: Arc<Spec>,
        mut devices: Vec<Device>,
        mut winners: Vec<Arc<Winner>>,
        mut wrong_baselines: Vec<WrongBaseline>,
    ) -> Profile {
        for device in &mut devices {
            let stored = std::mem::replace(device, device.clone().with_present_id()).id;
            for winner in winners.iter_mut().filter(|w| stored != device.id && w.device == stored) {
                let winner = Arc::make_mut(winner);
                winner.device.clone_from(&device.id);
                if let Some(rewritten) = winner.rewritten.as_mut().map(Arc::make_mut) {
                    Arc::make_mut(&mut rewritten.winner).device.clone_from(&device.id);
                }
            }
        }
        devices.sort_by(|a, b| (&a.id, &a.driver).cmp(&(&b.id, &b.driver)));
        devices.dedup_by(|a, b| (&a.id, &a.driver) == (&b.id, &b.driver));
        winners.sort_by(|a, b| {
            a.key().cmp(&b.key()).then_with(|| b.evidence.measured_at.cmp(&a.evidence.measured_at))
        });
        winners.dedup_by(|a, b| a.key() == b.key());
        wrong_baselines.sort_by_cached_key(|wrong| {
            (wrong.device.clone(), wrong.driver.clone(), wrong.problem.clone())
        });
        wrong_baselines.dedup();
        let index = Index::new(&spec, &devices, &winners);
        let own = Arc::new(Contents { spec, devices, winners, wrong_baselines, index });
        Profile { own, earlier: Vec::new(), shipped: Vec::new() }
    }

    /// Like `new`, but keeps only the devices that a winner or a wrong baseline names.
    #[cfg(feature = "sqlite")]
    pub(crate) fn of_used_devices(
        spec: Arc<Spec>,
        mut devices: Vec<Device>,
        winners: Vec<Arc<Winner>>,
        wrong_baselines: Vec<WrongBaseline>,
    ) -> Profile {
        let of_winners = winners.iter().map(|winner| (&winner.device, &winner.driver));
        let of_baselines = wrong_baselines.iter().map(|wrong| (&wrong.device, &wrong.driver));
        let used: std::collections::BTreeSet<_> = of_winners.chain(of_baselines).collect();
        devices.retain(|device| used.contains(&(&device.id, &device.driver)));
        Profile::new(spec, devices, winners, wrong_baselines)
    }

    pub(crate) fn device_of(&self, winner: &Winner) -> Option<&Device> {
        self.own.device_of(winner)
    }

    /// The parts that the user tuned.
    #[cfg(feature = "tuner")]
    pub(crate) fn tuned(&self) -> impl Iterator<Item = &Arc<Contents>> {
        [&self.own].into_iter().chain(&self.earlier)
    }

    /// The kernel's name, from its spec.
    pub fn name(&self) -> &str {
        &self.own.spec.name
    }
}

impl Contents {
    pub fn device_of(&self, winner: &Winner) -> Option<&Device> {
        winner.place_among(&self.devices).map(|place| &self.devices[place])
    }
}

impl fmt::Debug for Profile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Profile")
            .field("name", &self.name())
            .field("winners", &self.own.winners.len())
            .finish()
    }
}
