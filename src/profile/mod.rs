//! One kernel and its winners.

mod file;
pub(crate) mod lookup;
pub(crate) mod shipped;
pub(crate) mod winner;

use crate::spec::Spec;
use crate::spec::device::Device;
use lookup::Index;
use std::fmt;
use std::sync::Arc;
use winner::Winner;

/// One kernel's spec and source, with its winners on any number of devices and problems.
///
/// It never changes, is cheap to clone, and can be shared between threads.
#[derive(Clone)]
pub struct Profile {
    pub(crate) own: Arc<Contents>,
    /// The winners that come with cltune for this kernel. They answer where its own do not.
    pub(crate) shipped: Option<Arc<Contents>>,
}

pub(crate) struct Contents {
    pub spec: Arc<Spec>,
    /// One for each ID and driver, sorted by them.
    pub devices: Vec<Device>,
    /// One for each device, driver and problem, sorted by them.
    pub winners: Vec<Arc<Winner>>,
    pub index: Index,
}

impl Profile {
    /// Where several winners have one key, the latest is kept.
    pub(crate) fn new(
        spec: Arc<Spec>,
        mut devices: Vec<Device>,
        mut winners: Vec<Arc<Winner>>,
    ) -> Profile {
        devices.sort_by(|a, b| (&a.id, &a.driver).cmp(&(&b.id, &b.driver)));
        devices.dedup_by(|a, b| (&a.id, &a.driver) == (&b.id, &b.driver));
        winners.sort_by(|a, b| {
            a.key().cmp(&b.key()).then_with(|| b.evidence.measured_at.cmp(&a.evidence.measured_at))
        });
        winners.dedup_by(|a, b| a.key() == b.key());
        let index = Index::new(&spec, &devices, &winners);
        Profile { own: Arc::new(Contents { spec, devices, winners, index }), shipped: None }
    }

    pub(crate) fn with_shipped(self) -> Profile {
        let shipped = crate::profile::shipped::shipped(&self.own.spec);
        Profile { shipped: shipped.map(|shipped| shipped.own), ..self }
    }

    pub(crate) fn device_of(&self, winner: &Winner) -> Option<&Device> {
        winner.place_among(&self.own.devices).map(|place| &self.own.devices[place])
    }

    /// The kernel's name, from its spec.
    pub fn name(&self) -> &str {
        &self.own.spec.name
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
