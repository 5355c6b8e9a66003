//! Serving under the path of `public_url`. Every route and page is written as if at the root, and
//! the prefix comes off and goes on here alone, so that no link can forget it.

use std::sync::Arc;

use axum::Router;
use axum::body::to_bytes;
use axum::extract::{Request, State};
use axum::http::Uri;
use axum::http::header::{CONTENT_LENGTH, CONTENT_TYPE, LOCATION};
use axum::middleware::{self, Next};
use axum::response::Response;
use maud::html;

use super::error::Result;
use crate::service::ServiceError;

const ADDRESS_ATTRIBUTES: [&str; 4] = ["href", "src", "action", "formaction"];

pub fn serve_under(prefix: &str, router: Router) -> Router {
    if prefix.is_empty() {
        return router;
    }
    // A router's own layers run after it has chosen a route.
    let translation = middleware::from_fn_with_state(Arc::from(prefix), translate);
    Router::new().fallback_service(router).layer(translation)
}

async fn translate(
    State(prefix): State<Arc<str>>,
    mut request: Request,
    next: Next,
) -> Result<Response> {
    // Some proxies pass the prefix on, and others take it off.
    if let Some(uri) = without(&prefix, request.uri()) {
        *request.uri_mut() = uri;
    }
    let (mut head, mut body) = next.run(request).await.into_parts();

    let location = head.headers.get(LOCATION).and_then(|location| location.to_str().ok());
    if let Some(Ok(location)) = location.map(|path| format!("{prefix}{path}").parse()) {
        head.headers.insert(LOCATION, location);
    }
    if head.headers.get(CONTENT_TYPE).is_some_and(|it| it.as_bytes().starts_with(b"text/html")) {
        let page = to_bytes(body, usize::MAX).await;
        let page = page.map_err(|cause| ServiceError::Internal(cause.to_string()))?;
        body = prefixed(&prefix, &String::from_utf8_lossy(&page)).into();
        head.headers.remove(CONTENT_LENGTH);
    }
    Ok(Response::from_parts(head, body))
}

/// `None` unless `uri` lies under `prefix`.
pub fn without(prefix: &str, uri: &Uri) -> Option<Uri> {
    let rest = uri.path_and_query()?.as_str().strip_prefix(prefix)?;
    match rest.chars().next() {
        Some('/') => rest.parse().ok(),
        Some('?') | None => format!("/{rest}").parse().ok(),
        Some(_) => None,
    }
}

/// A page's text has its quotation marks escaped, so `href="/` can only begin an attribute.
fn prefixed(prefix: &str, page: &str) -> String {
    let prefix = html! { (prefix) }.into_string();
    ADDRESS_ATTRIBUTES.iter().fold(page.to_owned(), |page, name| {
        page.replace(&format!(" {name}=\"/"), &format!(" {name}=\"{prefix}/"))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_whole_segment_is_a_prefix() {
        let stripped = |path| without("/sw", &Uri::from_static(path)).map(|uri| uri.to_string());
        assert_eq!(stripped("/sw/alerts?open=true").unwrap(), "/alerts?open=true");
        assert_eq!(stripped("/sw?search=a").unwrap(), "/?search=a");
        assert_eq!(stripped("/sw").unwrap(), "/");
        assert_eq!([stripped("/swift"), stripped("/alerts")], [None, None]);
    }

    #[test]
    fn recorded_text_is_not_taken_for_a_link() {
        let page = html! { a href="/alerts" { r#"<a href="/x">"# } a href="#top" {} };
        let expected = html! { a href="/sw/alerts" { r#"<a href="/x">"# } a href="#top" {} };
        assert_eq!(prefixed("/sw", &page.into_string()), expected.into_string());
    }
}
