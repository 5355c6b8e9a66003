//! Alerts, silences and deliveries.

use super::Routes;

pub fn routes() -> Routes {
    Routes::new()
}
