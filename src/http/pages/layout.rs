//! What every page has around its content.

use axum::http::{HeaderName, header};
use axum::response::{IntoResponse, Response};
use maud::{DOCTYPE, Markup, html};

use super::assets::{ICON, SCRIPT, STYLESHEET};

const HEADERS: [(HeaderName, &str); 4] = [
    (
        header::CONTENT_SECURITY_POLICY,
        "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; \
         connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    ),
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    // Under `no-referrer` a browser sends `Origin: null` with a form, which the guard refuses.
    (header::REFERRER_POLICY, "same-origin"),
    (header::CACHE_CONTROL, "no-store"),
];

/// A page with no navigation, for signing in.
pub fn plain_page(title: &str, content: &Markup) -> Response {
    document(title, &html! {}, &plain_card(title, content))
}

/// One narrow card under a heading.
pub(super) fn plain_card(title: &str, content: &Markup) -> Markup {
    html! { .card.plain { h1 { (title) } (content) } }
}

pub(super) fn document(title: &str, navigation: &Markup, content: &Markup) -> Response {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (title) " · seamwatch" }
                link rel="icon" href=(ICON.url);
                link rel="stylesheet" href=(STYLESHEET.url);
                script src=(SCRIPT.url) defer {}
            }
            body {
                a.skip href="#content" { "Skip to the content" }
                header.masthead {
                    a.brand href="/" {
                        img src=(ICON.url) alt="" width="22" height="22"; "seamwatch"
                    }
                    (navigation)
                }
                main #content { (content) }
            }
        }
    };
    (HEADERS, page).into_response()
}
