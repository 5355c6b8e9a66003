//! Errors, as pages that say what went wrong and offer a way on.

use axum::extract::{Request, State};
use axum::http::{StatusCode, Uri, header};
use axum::middleware::Next;
use axum::response::Response;
use maud::{Markup, html};

use super::findings::prose;
use super::frame::tabs;
use super::layout::{document, plain_card};
use super::links;
use crate::http::error::{ApiError, ErrorBody};
use crate::http::prefix;
use crate::service::Service;

/// Does the same as [`as_page`] for what a browser meets outside the pages' own routes: an unknown
/// address, or a refusal by the guard. The API stays JSON for everyone.
pub async fn errors_for_browsers(
    service: State<Service>,
    request: Request,
    next: Next,
) -> Response {
    let accept = request.headers().get(header::ACCEPT).and_then(|accept| accept.to_str().ok());
    let wants_page = accept.is_some_and(|accept| accept.contains("text/html"))
        && !request.uri().path().starts_with("/v1/");
    if wants_page { as_page(service, request, next).await } else { next.run(request).await }
}

/// Gives an error a page in place of its JSON. Any other response passes as it is.
pub async fn as_page(State(service): State<Service>, request: Request, next: Next) -> Response {
    let attempt = Attempt::of(&request, service.config.path_prefix());
    let response = next.run(request).await;
    let Some(ErrorBody { error, .. }) = response.extensions().get() else { return response };

    let (title, explanation) = explain(response.status(), error, &attempt);
    let content = html! { (explanation) (way_on(response.status(), &attempt)) };
    let mut page = document(title, &tabs(None), &plain_card(title, &content));
    *page.status_mut() = response.status();
    for name in [header::RETRY_AFTER, header::WWW_AUTHENTICATE] {
        if let Some(value) = response.headers().get(&name) {
            page.headers_mut().insert(name, value.clone());
        }
    }
    page
}

/// What the reader tried to do.
enum Attempt {
    Visit(Uri),
    /// Has the address of the page that held the form.
    Form(String),
}

impl Attempt {
    fn of(request: &Request, prefix: &str) -> Self {
        if request.method().is_safe() {
            return Self::Visit(request.uri().clone());
        }
        let referrer = request.headers().get(header::REFERER);
        let referrer = referrer.and_then(|address| Uri::try_from(address.as_bytes()).ok());
        let page = referrer.and_then(|uri| prefix::without(prefix, &uri));
        // A browser reads `//host` as another site, also with a backslash.
        let page = page.filter(|uri| !uri.path().starts_with("//") && !uri.path().contains('\\'));
        Self::Form(page.map_or("/".to_owned(), |uri| uri.to_string()))
    }
}

fn explain(status: StatusCode, error: &str, attempt: &Attempt) -> (&'static str, Markup) {
    let cause = html! { p.cause { (prose(&plainly(error))) } };
    match (status, attempt) {
        (StatusCode::UNAUTHORIZED, _) => {
            ("You are signed out", html! { p { "Nothing was changed. Sign in, and try again." } })
        }
        (StatusCode::FORBIDDEN, _) => ("That is not allowed", cause),
        (StatusCode::NOT_FOUND, _) if error == ApiError::NoRoute.to_string() => {
            ("There is no such page", html! { p { "The address may be mistyped or cut short." } })
        }
        (StatusCode::NOT_FOUND | StatusCode::GONE, _) => (
            "That is not here",
            html! {
                (cause)
                p.note {
                    "If this link once worked, what it led to has been erased or has aged out, "
                    "or a late event or a rescore has removed it."
                }
            },
        ),
        (StatusCode::METHOD_NOT_ALLOWED, _) => (
            "There is no such page",
            html! { p { "This address belongs to a button. Nothing was changed." } },
        ),
        _ if status.is_server_error() => ("The service has a problem", cause),
        (_, Attempt::Visit(_)) => ("That address cannot be shown", cause),
        (_, Attempt::Form(_)) => ("Nothing was changed", cause),
    }
}

fn way_on(status: StatusCode, attempt: &Attempt) -> Markup {
    let (address, label) = match (status, attempt) {
        (StatusCode::UNAUTHORIZED, Attempt::Form(page)) => (links::sign_in(page), "Sign in"),
        (StatusCode::UNAUTHORIZED, Attempt::Visit(uri)) => (links::sign_in(uri.path()), "Sign in"),
        (_, Attempt::Form(page)) => (page.clone(), "Go back"),
        (StatusCode::BAD_REQUEST, Attempt::Visit(uri)) if uri.query().is_some() => {
            (uri.path().to_owned(), "Show this page without filters")
        }
        (_, Attempt::Visit(_)) => ("/".to_owned(), "Go to the overview"),
    };
    html! { a href=(address) { (label) } }
}

/// An error that was worded for a program, in words for a person.
fn plainly(error: &str) -> String {
    if error.starts_with("cursor is not") {
        return "this link to a later page of the list is incomplete".to_owned();
    }
    let unread = error.strip_prefix("Failed to deserialize").and_then(|it| it.split_once(": "));
    let Some((_, detail)) = unread else { return error.to_owned() };
    let Some((field, problem)) = detail.split_once(": ") else { return detail.to_owned() };
    let choice = problem.strip_prefix("unknown variant ");
    match choice.and_then(|choice| choice.rsplit_once(", expected ")) {
        Some((given, choices)) => format!("the {field} cannot be {given}. It must be {choices}."),
        None if problem.contains("digit") => format!("the {field} must be a whole number."),
        None if problem.contains("`true` or `false`") => {
            format!("`{field}` must be `true` or `false`.")
        }
        None => format!("the {field} cannot be used: {problem}"),
    }
}
