//! What a page knows about the request that it answers.

use axum::extract::FromRequestParts;
use axum::http::Uri;
use axum::http::request::Parts;
use axum::response::Response;
use maud::{Markup, html};
use seamwatch_model::access::{Caller, Scope};
use seamwatch_model::query::{Listing, PageSize};
use seamwatch_model::time::Timestamp;
use strum::{IntoStaticStr, VariantArray};

use super::done::{self, Done};
use super::layout::document;
use super::links;
use super::phrases::{clock_time, relative};
use crate::http::App;
use crate::http::error::{ApiError, Result};
use crate::service::Service;

/// The most rows of a list that one page shows.
pub const ROWS: usize = 25;

#[derive(Debug, Clone, Copy, PartialEq, Eq, IntoStaticStr, VariantArray)]
pub enum Tab {
    Overview,
    Harm,
    Alerts,
    Silences,
    Deliveries,
}

impl Tab {
    fn path(self) -> &'static str {
        match self {
            Self::Overview => "/",
            Self::Harm => "/boundaries",
            Self::Alerts => "/alerts",
            Self::Silences => "/silences",
            Self::Deliveries => "/deliveries",
        }
    }
}

/// The main navigation, as seen from the page at the path `here`.
pub fn tabs(here: Option<&str>) -> Markup {
    html! {
        nav aria-label="Main" {
            @for tab in Tab::VARIANTS {
                @let current = (Some(tab.path()) == here).then_some("page");
                a href=(tab.path()) aria-current=[current] { (<&str>::from(tab)) }
            }
        }
    }
}

pub struct Frame {
    pub service: Service,
    pub caller: Caller,
    pub now: Timestamp,
    pub uri: Uri,
    /// What the form did that led here.
    pub done: Option<Done>,
}

impl FromRequestParts<App> for Frame {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self> {
        let (done, uri) = links::take_parameter(&parts.uri, done::PARAMETER);
        Ok(Self {
            done: done.and_then(|done| done.parse().ok()),
            caller: Caller::from_request_parts(parts, app).await?,
            now: app.service.clock.now(),
            service: app.service.clone(),
            uri,
        })
    }
}

/// `listing`, with no more than `rows` to a page.
pub fn at_most(rows: usize, listing: Listing) -> Listing {
    let limit = PageSize::try_from(rows.min(listing.limit.get())).unwrap_or(listing.limit);
    Listing { limit, ..listing }
}

impl Frame {
    pub fn page(&self, title: &str, content: &Markup) -> Response {
        let navigation = html! {
            (tabs(Some(self.uri.path())))
            @if self.caller.used_token() {
                form method="post" action="/sign-out" { button { "Sign out" } }
            }
        };
        document(title, &navigation, &html! { (content) (done::notice(self)) })
    }

    /// The first `rows` of what the caller may see of an agent, or of one of its sessions.
    pub fn listing(&self, rows: usize, agent: Option<&str>, session: Option<&str>) -> Listing {
        Listing {
            limit: PageSize::try_from(rows).unwrap_or_default(),
            visible: self.caller.agents.clone(),
            agent: agent.map(str::to_owned),
            session: session.map(str::to_owned),
            ..Listing::default()
        }
    }

    /// Whether to offer forms. The guard in front of the routes is what enforces it.
    pub fn may_act(&self) -> bool {
        self.caller.may(Scope::Admin)
    }

    /// The field that brings the reader back to this page after a form.
    pub fn way_back(&self) -> Markup {
        let here = self.uri.path_and_query().map_or("/", |here| here.as_str());
        html! { input type="hidden" name="back" value=(here); }
    }

    pub fn time(&self, time: Timestamp) -> Markup {
        html! { time datetime=(time) title=(clock_time(time)) { (relative(time, self.now)) } }
    }
}
