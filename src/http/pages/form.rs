//! Posted forms, and the way back to the page that they came from.

use std::time::Duration;

use axum::extract::{FromRequest, Request};
use axum::http::Uri;
use axum::response::Redirect;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::done::{self, Done};
use super::links::encoded;
use crate::http::App;
use crate::http::error::{ApiError, Result};

const PATIENCE: Duration = Duration::from_secs(20);

pub struct Form<T>(pub T);

impl<T: DeserializeOwned> FromRequest<App> for Form<T> {
    type Rejection = ApiError;

    async fn from_request(request: Request, app: &App) -> Result<Self> {
        let reading = tokio::time::timeout(PATIENCE, axum::Form::from_request(request, app));
        let form = reading.await.or(Err(ApiError::SlowBody))?;
        Ok(Self(form.map_err(|cause| ApiError::BadRequest(cause.body_text()))?.0))
    }
}

/// The address of the page that held a form, with the form's place in it as the fragment.
#[derive(Default, Deserialize)]
pub struct Back(String);

impl From<String> for Back {
    fn from(address: String) -> Self {
        Self(address)
    }
}

impl Back {
    /// Goes to `fallback` unless the address is on this server.
    pub fn or(self, fallback: &str) -> Redirect {
        Redirect::to(if self.is_local() { &self.0 } else { fallback })
    }

    /// As [`Self::or`], and has the page say what was done.
    pub(super) fn after(self, done: &Done, fallback: &str) -> Redirect {
        let address = if self.is_local() { &self.0 } else { fallback };
        let (page, fragment) = address.split_at(address.find('#').unwrap_or(address.len()));
        let joint = if page.contains('?') { '&' } else { '?' };
        let done = encoded(&done.to_string()).to_string();
        Redirect::to(&format!("{page}{joint}{}={done}{fragment}", done::PARAMETER))
    }

    pub(super) fn page_or(&self, fallback: &'static str) -> Uri {
        let page = self.0.parse().ok().filter(|_| self.is_local());
        page.unwrap_or_else(|| Uri::from_static(fallback))
    }

    fn is_local(&self) -> bool {
        // A browser reads `//host` as another site, also with a backslash or a tab in it.
        let is_plain = self.0.bytes().all(|byte| byte.is_ascii_graphic() && byte != b'\\');
        is_plain && self.0.starts_with('/') && !self.0.starts_with("//")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_address_on_this_server_is_gone_back_to() {
        let is_local = |address: &str| Back(address.to_owned()).is_local();
        assert!(["/", "/alerts?state=firing", "/sessions/a%2Fb/c"].into_iter().all(is_local));
        let others = ["", "https://a.test", "//a.test", "/\\a.test", "/\t/a.test", "/a#\nb"];
        assert!(!others.into_iter().any(is_local));
    }
}
