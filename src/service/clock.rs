//! The only place that reads the time of day.
//!
//! The system's clock can be set, rightly or wrongly. For a while after that there are two times
//! that it may be, and whatever cannot be undone goes by the one that does less harm.

use std::sync::{LazyLock, Mutex, PoisonError};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use seamwatch_model::time::Timestamp;

/// A smaller step is believed at once.
const SMALL_STEP: Duration = Duration::from_secs(60);
/// A larger one is believed once it has lasted this long.
const DOUBT: Duration = Duration::from_mins(10);

#[derive(Debug, Clone)]
pub enum Clock {
    System,
    /// Stands still until it is set.
    #[cfg(test)]
    Manual(std::sync::Arc<Mutex<Timestamp>>),
}

impl Clock {
    pub fn now(&self) -> Timestamp {
        match self {
            Self::System => {
                Timestamp::default()
                    + SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default()
            }
            #[cfg(test)]
            Self::Manual(time) => *time.lock().unwrap(),
        }
    }

    /// The time, disregarding a step forward that is still in doubt.
    pub fn earliest(&self) -> Timestamp {
        self.now().min(self.believed())
    }

    /// The time, disregarding a step back that is still in doubt.
    pub fn latest(&self) -> Timestamp {
        self.now().max(self.believed())
    }

    fn believed(&self) -> Timestamp {
        // Unlike the standard one, this instant runs on while a laptop sleeps.
        static START: LazyLock<boot_time::Instant> = LazyLock::new(boot_time::Instant::now);
        static BELIEF: Mutex<Option<Belief>> = Mutex::new(None);
        if !matches!(self, Self::System) {
            return self.now();
        }
        let mut belief = BELIEF.lock().unwrap_or_else(PoisonError::into_inner);
        let (shown, uptime) = (self.now(), START.elapsed());
        belief.get_or_insert(Belief::new(shown, uptime)).revise(shown, uptime)
    }
}

/// When the process started, by the setting of the clock that is believed.
struct Belief {
    start: Timestamp,
    /// The uptime since which the clock has shown something else.
    doubted_since: Option<Duration>,
}

impl Belief {
    fn new(shown: Timestamp, uptime: Duration) -> Self {
        Self { start: shown - uptime, doubted_since: None }
    }

    /// The time that is believed, given what the clock shows.
    fn revise(&mut self, shown: Timestamp, uptime: Duration) -> Timestamp {
        let expected = self.start + uptime;
        let is_stepped = shown.since(expected).max(expected.since(shown)) > SMALL_STEP;
        if is_stepped && uptime.saturating_sub(*self.doubted_since.get_or_insert(uptime)) < DOUBT {
            return expected;
        }
        *self = Self::new(shown, uptime);
        shown
    }
}

#[cfg(test)]
impl Clock {
    pub fn manual(start: Timestamp) -> Self {
        Self::Manual(std::sync::Arc::new(start.into()))
    }

    pub fn set(&self, now: Timestamp) {
        let Self::Manual(time) = self else { panic!("the system's clock cannot be set") };
        *time.lock().unwrap() = now;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_step_is_believed_once_it_has_lasted() {
        let time = |minutes| Timestamp::default() + Duration::from_mins(minutes);
        let mut belief = Belief::new(time(1_000), Duration::ZERO);
        for (uptime, shown, believed) in [
            (1, 5_001, 1_001),
            (2, 1_002, 1_002),
            (9, 9, 1_009),
            (18, 18, 1_018),
            (19, 19, 19),
            (20, 21, 21),
        ] {
            assert_eq!(belief.revise(time(shown), Duration::from_mins(uptime)), time(believed));
        }
    }
}
