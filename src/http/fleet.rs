//! Metrics, and agents as a whole.

use super::Routes;

pub fn routes() -> Routes {
    Routes::new()
}
