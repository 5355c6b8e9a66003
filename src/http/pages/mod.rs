//! The pages. They are drawn on the server, and work without scripts.

mod assets;
mod layout;

use axum::Router;

pub(super) use self::layout::plain_page;
use super::App;

pub fn routes() -> Router<App> {
    assets::routes()
}
