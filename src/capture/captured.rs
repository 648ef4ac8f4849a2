//! A launch as the interceptor has kept it.

use crate::spec::digest::Digest;
use crate::wire;
use crate::wire::counters::varied_bit;
use crate::wire::launch::{Arg, Launch, LaunchFolder};

pub(super) struct Captured {
    pub launch: Launch,
    pub files: LaunchFolder,
    /// The arguments that changed between the launches of its shape.
    pub varied: u64,
    pub reorders_sums: bool,
}

impl Captured {
    pub fn has_varied(&self, arg: usize) -> bool {
        self.varied & varied_bit(arg) != 0
    }

    /// Of all but its data, and the values that changed or may hold padding.
    pub fn id(&self) -> String {
        let mut launch = self.launch.clone();
        for (place, arg) in launch.args.iter_mut().enumerate() {
            if let Arg::Value { bytes } = arg
                && (self.has_varied(place) || bytes.len() > 8)
            {
                bytes.clear();
            }
        }
        launch.device.driver.clear();
        Digest::default().bytes(&wire::encode(&launch)).text(self.reorders_sums).hex()
    }
}
