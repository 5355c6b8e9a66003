//! A server on another host is verified, unless the user has chosen otherwise.

use std::io::ErrorKind;
use std::net::IpAddr;

use sqlx::ConnectOptions;
use sqlx::postgres::{PgConnectOptions, PgSslMode};
use url::Url;

use crate::store::{Result, StoreError};

/// `variable` reads the environment, from which the driver takes whatever the URL leaves out.
pub fn options(url: &str, variable: impl Fn(&str) -> Option<String>) -> Result<PgConnectOptions> {
    let url = Url::parse(url).map_err(|cause| StoreError::Other(cause.to_string()))?;
    let options = PgConnectOptions::from_url(&url)?;
    let setting = |keys: &[&str], name| {
        let given = url.query_pairs().filter(|(key, _)| keys.contains(&&**key)).last();
        given.map(|(_, value)| value.into_owned()).or_else(|| variable(name))
    };
    let mode = setting(&["sslmode", "ssl-mode"], "PGSSLMODE");
    let is_chosen = mode.is_some_and(|mode| mode.parse::<PgSslMode>().is_ok());
    let is_here = is_this_machine(options.get_host())
        && setting(&["hostaddr"], "PGHOSTADDR").as_deref().is_none_or(is_this_machine);
    if is_chosen || is_here || options.get_socket().is_some() {
        return Ok(options);
    }
    Ok(options.ssl_mode(PgSslMode::VerifyFull))
}

/// A host that starts with a slash is the folder of a socket.
fn is_this_machine(host: &str) -> bool {
    let address = host.trim_matches(['[', ']']).parse::<IpAddr>();
    address.is_ok_and(|address| address.to_canonical().is_loopback())
        || host.eq_ignore_ascii_case("localhost")
        || host.starts_with('/')
}

/// Adds what to do, if it is TLS that failed.
pub fn explained(error: sqlx::Error) -> StoreError {
    let is_tls = match &error {
        sqlx::Error::Io(cause) => cause.kind() == ErrorKind::InvalidData,
        other => matches!(other, sqlx::Error::Tls(_)),
    };
    if !is_tls {
        return error.into();
    }
    StoreError::Unavailable(format!(
        "{error}; name a private root with ?sslrootcert=FILE, or on a network that you trust, \
         do without the check with ?sslmode=prefer"
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_this_machine_goes_unverified_unless_the_user_chooses() {
        for (url, variable, is_verified) in [
            ("postgres://db.example.com/x", None, true),
            ("postgres://192.0.2.7/x?sslrootcert=root.crt", None, true),
            ("postgres://localhost/x?host=db.example.com", None, true),
            ("postgres://localhost/x?hostaddr=192.0.2.7", None, true),
            ("postgres://localhost/x", Some(("PGHOSTADDR", "192.0.2.7")), true),
            ("postgres://db.example.com/x", Some(("PGSSLMODE", "")), true),
            ("postgres://db.example.com/x", Some(("PGSSLMODE", "prefer")), false),
            ("postgres://db.example.com/x?sslmode=disable", None, false),
            ("postgres://localhost/x", None, false),
            ("postgres://127.0.0.1:6432/x", None, false),
            ("postgres://[::1]/x", None, false),
            ("postgres:///x?host=/run/postgresql", None, false),
        ] {
            let read = |name: &str| variable.filter(|it| it.0 == name).map(|it| it.1.to_owned());
            let mode = options(url, read).unwrap().get_ssl_mode();
            assert_eq!(matches!(mode, PgSslMode::VerifyFull), is_verified, "{url} {variable:?}");
        }
    }
}
