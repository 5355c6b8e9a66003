//! OpenTelemetry over HTTP.

use super::Routes;

pub fn routes() -> Routes {
    Routes::new()
}
