//! Errors, as pages.

use axum::extract::Request;
use axum::http::{StatusCode, header};
use axum::middleware::Next;
use axum::response::Response;
use maud::html;

use super::layout::plain_page;
use crate::http::error::ErrorBody;

/// Does the same as [`as_page`] for what a browser meets outside the pages' own routes: an unknown
/// address, or a refusal by the guard. The API stays JSON for everyone.
pub async fn errors_for_browsers(request: Request, next: Next) -> Response {
    let accept = request.headers().get(header::ACCEPT).and_then(|accept| accept.to_str().ok());
    let wants_page = accept.is_some_and(|accept| accept.contains("text/html"))
        && !request.uri().path().starts_with("/v1/");
    let response = next.run(request).await;
    if wants_page { as_page(response).await } else { response }
}

/// Gives an error a page in place of its JSON. Any other response passes as it is.
pub async fn as_page(response: Response) -> Response {
    let Some(ErrorBody { error, .. }) = response.extensions().get() else { return response };
    let status = response.status();
    let content = html! {
        p.cause { (error) }
        @if status == StatusCode::NOT_FOUND {
            p.note {
                "If this link once worked, what it led to has been erased or has aged out, "
                "or a late event or a rescore has removed it."
            }
        }
        a href="/" { "Go to the overview" }
    };
    let mut page = plain_page(status.canonical_reason().unwrap_or("Error"), &content);
    *page.status_mut() = status;
    for name in [header::RETRY_AFTER, header::WWW_AUTHENTICATE] {
        if let Some(value) = response.headers().get(&name) {
            page.headers_mut().insert(name, value.clone());
        }
    }
    page
}
