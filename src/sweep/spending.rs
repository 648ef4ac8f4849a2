//! Where a sweep's time went.

use super::tuning::Stage;
use std::time::Duration;

/// Building is taken out of the stage in which it fell.
#[derive(Default)]
pub(crate) struct Spending {
    by_stage: [Duration; 4],
    building: Duration,
    stage: usize,
}

impl Spending {
    /// Both times are totals since the sweep began.
    pub fn enter(&mut self, stage: Stage, elapsed: Duration, building: Duration) {
        self.building = building;
        let accounted = building + self.by_stage.iter().sum();
        self.by_stage[self.stage] += elapsed.saturating_sub(accounted);
        self.stage = stage as usize;
    }

    /// Builds and trials.
    pub fn searching(&self) -> Duration {
        self.building + self.by_stage[Stage::Search as usize]
    }

    pub fn parts(&self) -> [(&'static str, Duration); 5] {
        let [setup, search, checks, race] = self.by_stage;
        [
            ("setup", setup),
            ("building", self.building),
            ("trials", search),
            ("checks", checks),
            ("race", race),
        ]
    }
}
