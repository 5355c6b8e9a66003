//! The stylesheet, the script and the icon, which are part of the binary.

use std::sync::LazyLock;

use axum::Router;
use axum::http::header::{CACHE_CONTROL, CONTENT_TYPE, X_CONTENT_TYPE_OPTIONS};
use axum::routing::get;
use xxhash_rust::xxh3::xxh3_64;

use crate::http::App;

pub struct Asset {
    path: &'static str,
    media_type: &'static str,
    text: &'static str,
    /// The path with a hash of the text, so that a browser may keep it for good.
    pub url: String,
}

pub static STYLESHEET: LazyLock<Asset> = LazyLock::new(|| {
    let text = concat!(
        include_str!("assets/base.css"),
        include_str!("assets/elements.css"),
        include_str!("assets/evidence.css"),
        include_str!("assets/oncall.css"),
    );
    Asset::new("/assets/pages.css", "text/css; charset=utf-8", text)
});

pub static SCRIPT: LazyLock<Asset> = LazyLock::new(|| {
    let text = concat!(
        include_str!("assets/copy.js"),
        include_str!("assets/oncall.js"),
        include_str!("assets/refresh.js")
    );
    Asset::new("/assets/pages.js", "text/javascript; charset=utf-8", text)
});

pub static ICON: LazyLock<Asset> = LazyLock::new(|| {
    Asset::new("/assets/icon.svg", "image/svg+xml", include_str!("assets/icon.svg"))
});

impl Asset {
    fn new(path: &'static str, media_type: &'static str, text: &'static str) -> Self {
        Self { path, media_type, text, url: format!("{path}?v={:x}", xxh3_64(text.as_bytes())) }
    }
}

pub fn routes() -> Router<App> {
    [&*STYLESHEET, &*SCRIPT, &*ICON].into_iter().fold(Router::new(), |router, asset| {
        let headers = [
            (CONTENT_TYPE, asset.media_type),
            (CACHE_CONTROL, "public, max-age=31536000, immutable"),
            (X_CONTENT_TYPE_OPTIONS, "nosniff"),
        ];
        router.route(asset.path, get(async move || (headers, asset.text)))
    })
}
