//! Keeps a model that has just failed from being tried again for every claim.

use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

#[derive(Default)]
pub struct Pause {
    until: Mutex<Option<Instant>>,
}

impl Pause {
    pub fn begin(&self, now: Instant, length: Duration) {
        *self.until.lock().unwrap_or_else(PoisonError::into_inner) = Some(now + length);
    }

    pub fn holds(&self, now: Instant) -> bool {
        self.until.lock().unwrap_or_else(PoisonError::into_inner).is_some_and(|until| now < until)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pause_ends() {
        let pause = Pause::default();
        let start = Instant::now();
        assert!(!pause.holds(start));

        pause.begin(start, Duration::from_secs(60));
        assert!(pause.holds(start + Duration::from_secs(59)));
        assert!(!pause.holds(start + Duration::from_secs(60)));
    }
}
