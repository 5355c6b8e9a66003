//! The OpenAPI document, made from the routes themselves.

use axum::Router;
use axum::body::Bytes;
use axum::http::header::CONTENT_TYPE;
use axum::routing::get;
use utoipa::OpenApi;

use super::error::ErrorBody;
use super::{App, Routes};

#[derive(OpenApi)]
#[openapi(components(schemas(ErrorBody)))]
struct Document;

pub fn base() -> Routes {
    Routes::with_openapi(Document::openapi())
}

/// The routes, and one more that describes them.
pub fn documented(api: Routes) -> Router<App> {
    let (router, document) = api.split_for_parts();
    let json = Bytes::from(document.to_json().expect("the document is plain data"));
    router.route("/openapi.json", get(async || ([(CONTENT_TYPE, "application/json")], json)))
}
