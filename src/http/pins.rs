//! Pins and the briefing.

use super::Routes;

pub fn routes() -> Routes {
    Routes::new()
}
