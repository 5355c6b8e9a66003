//! Errors, as pages.

use axum::http::{StatusCode, header};
use axum::response::Response;
use maud::html;

use super::layout::plain_page;
use crate::http::error::ErrorBody;

/// Gives an error a page in place of its JSON. Any other response passes as it is.
pub async fn as_page(response: Response) -> Response {
    let Some(ErrorBody { error, .. }) = response.extensions().get() else { return response };
    let status = response.status();
    let content = html! {
        p.cause { (error) }
        @if status == StatusCode::NOT_FOUND {
            p.note {
                "It may have been erased or have aged out. "
                "A late event or a rescore can also remove a boundary."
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
