//! Keeps a web page of another site from using the service through its visitor's browser.

use std::net::Ipv4Addr;

use axum::http::request::Parts;
use axum::http::uri::Authority;
use axum::http::{HeaderValue, header};

use crate::config::Config;
use crate::http::error::{ApiError, Result};

/// A browser names the page behind every write, and behind every read whose answer it could see.
/// Following a link, as from an alert, is neither.
pub fn refuse_other_sites(request: &Parts, config: &Config) -> Result<()> {
    let Some(origin) = request.headers.get(header::ORIGIN) else { return Ok(()) };
    let origin = origin.to_str().unwrap_or_default();
    let is_this_host =
        origin.split_once("://").is_some_and(|(_, site)| Some(site) == host(request));
    let is_public_url = || {
        config.public_url.as_ref().is_some_and(|url| url.origin().ascii_serialization() == origin)
    };
    if is_this_host || is_public_url() {
        return Ok(());
    }
    Err(ApiError::Forbidden(format!("a page of {origin:?} may not use this service")))
}

/// A site can point its own name at this machine, and so pass for the same origin. With no token
/// to stop it, only names that no stranger controls are answered.
pub fn refuse_unknown_host(request: &Parts, config: &Config) -> Result<()> {
    let Some(host) = host(request) else { return Ok(()) };
    if host.parse::<Authority>().is_ok_and(|authority| is_ours(authority.host(), config)) {
        return Ok(());
    }
    Err(ApiError::Forbidden(format!(
        "the host {host:?} is unknown; set --public-url, or list it in `access.allowed_hosts`"
    )))
}

fn host(request: &Parts) -> Option<&str> {
    request.headers.get(header::HOST).map(HeaderValue::to_str).map(Result::unwrap_or_default)
}

fn is_ours(name: &str, config: &Config) -> bool {
    // An IPv6 address has no dot, and nor has a name such as `localhost` or a container's.
    let is_local =
        !name.contains('.') || name.parse::<Ipv4Addr>().is_ok() || name.ends_with(".localhost");
    let public = config.public_url.as_ref().and_then(|url| url.host_str());
    let mut configured = config.access.allowed_hosts.iter().map(String::as_str).chain(public);
    is_local || configured.any(|known| known.eq_ignore_ascii_case(name))
}
