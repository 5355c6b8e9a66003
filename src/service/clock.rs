//! The only place that reads the time of day.

use std::time::{SystemTime, UNIX_EPOCH};

use seamwatch_model::time::Timestamp;

#[derive(Debug, Clone)]
pub enum Clock {
    System,
    /// Stands still until it is set.
    #[cfg(test)]
    Manual(std::sync::Arc<std::sync::Mutex<Timestamp>>),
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
