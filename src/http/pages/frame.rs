//! What a page knows about the request that it answers.

use axum::extract::FromRequestParts;
use axum::http::Uri;
use axum::http::request::Parts;
use axum::response::Response;
use maud::{Markup, html};
use seamwatch_model::access::{Caller, Scope};
use seamwatch_model::query::{Listing, Page, PageSize};
use seamwatch_model::time::Timestamp;
use strum::{IntoStaticStr, VariantArray};

use super::layout::document;
use super::links::varied;
use super::phrases::{clock_time, relative, spaced};
use crate::http::App;
use crate::http::error::{ApiError, Result};
use crate::service::Service;

/// The most rows of a list that one page shows.
pub const ROWS: usize = 25;

#[derive(Debug, Clone, Copy, PartialEq, Eq, IntoStaticStr, VariantArray)]
pub enum Tab {
    Overview,
    Alerts,
    Silences,
    Deliveries,
}

impl Tab {
    fn path(self) -> &'static str {
        match self {
            Self::Overview => "/",
            Self::Alerts => "/alerts",
            Self::Silences => "/silences",
            Self::Deliveries => "/deliveries",
        }
    }
}

pub struct Frame {
    pub service: Service,
    pub caller: Caller,
    pub now: Timestamp,
    pub uri: Uri,
}

impl FromRequestParts<App> for Frame {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self> {
        Ok(Self {
            caller: Caller::from_request_parts(parts, app).await?,
            now: app.service.clock.now(),
            service: app.service.clone(),
            uri: parts.uri.clone(),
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
            nav aria-label="Main" {
                @for tab in Tab::VARIANTS {
                    @let current = (tab.path() == self.uri.path()).then_some("page");
                    a href=(tab.path()) aria-current=[current] { (<&str>::from(tab)) }
                }
            }
            @if self.caller.used_token() {
                form method="post" action="/sign-out" { button { "Sign out" } }
            }
        };
        document(title, &navigation, content)
    }

    /// The first `rows` of what the caller may see of an agent, or of one of its sessions.
    pub fn listing(&self, rows: usize, agent: Option<&str>, session: Option<&str>) -> Listing {
        let listing = Listing {
            visible: self.caller.agents.clone(),
            agent: agent.map(str::to_owned),
            session: session.map(str::to_owned),
            ..Listing::default()
        };
        at_most(rows, listing)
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

    /// Says so if a list is narrowed to an agent or a session.
    pub fn narrowing(&self, listing: &Listing) -> Markup {
        html! {
            @if listing.agent.is_some() || listing.session.is_some() {
                ul.meta {
                    @if let Some(agent) = &listing.agent { li { "Agent: " (agent) } }
                    @if let Some(session) = &listing.session { li { "Session: " (session) } }
                    li { a href=(self.uri.path()) { "Show all" } }
                }
            }
        }
    }

    pub fn time(&self, time: Timestamp) -> Markup {
        html! { time datetime=(time) title=(clock_time(time)) { (relative(time, self.now)) } }
    }

    /// Links to the first and to the next page of a list, whose section has the id `section`.
    pub fn pager<T>(&self, section: &str, listing: &Listing, page: &Page<T>) -> Markup {
        self.pager_by("cursor", section, listing, page)
    }

    /// As [`Self::pager`], for a list whose cursor is the parameter `name`.
    pub fn pager_by<T>(
        &self,
        name: &str,
        section: &str,
        listing: &Listing,
        page: &Page<T>,
    ) -> Markup {
        let link = |cursor| format!("{}#{section}", varied(&self.uri, name, cursor));
        html! {
            @if listing.cursor.is_some() || page.next.is_some() {
                nav.pager aria-label={ "Pages of " (section) } {
                    @if listing.cursor.is_some() { a href=(link(None)) { "← First page" } }
                    @if let Some(next) = &page.next {
                        a href=(link(Some(next))) rel="next" { "Next page →" }
                    }
                }
            }
        }
    }

    /// Links that set the list's parameter `name` to each variant, or leave it out.
    pub fn choices<T>(&self, name: &str, section: &str, chosen: Option<T>) -> Markup
    where
        T: VariantArray + Copy + PartialEq + Into<&'static str>,
    {
        let options = [None].into_iter().chain(T::VARIANTS.iter().copied().map(Some));
        html! {
            nav.choices aria-label={ "Filter by " (name) } {
                @for option in options {
                    @let value = option.map(T::into);
                    @let current = (option == chosen).then_some("true");
                    @let link = varied(&self.uri, name, value);
                    a href={ (link) "#" (section) } aria-current=[current] {
                        @match value { Some(value) => (spaced(value)), None => { "any " (name) } }
                    }
                }
            }
        }
    }
}
