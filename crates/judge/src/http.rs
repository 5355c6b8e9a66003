//! What the download and the endpoint share as HTTP clients.

use std::error::Error;
use std::time::Duration;

use itertools::Itertools;
use reqwest::blocking::{Client, ClientBuilder};

/// `timeout` bounds the wait for a reply, and each read of its body.
#[expect(deprecated, reason = "the rest of the program uses ring")]
pub fn client(timeout: Duration) -> ClientBuilder {
    // This fails only if a provider is installed already, which serves as well.
    let _ = rustls::crypto::ring::default_provider().install_default();
    Client::builder().user_agent(concat!("seamwatch/", env!("CARGO_PKG_VERSION"))).timeout(timeout)
}

/// An error with its causes, which is where a client names the time-out or the refusal.
pub fn explained(error: &dyn Error) -> String {
    std::iter::successors(Some(error), |&error| error.source()).join(": ")
}
