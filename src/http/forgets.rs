//! What was dropped, and when.

use super::Routes;

pub fn routes() -> Routes {
    Routes::new()
}
