//! Where the store is.

use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;

use serde::Deserialize;
use url::Url;

#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub enum Database {
    Sqlite(PathBuf),
    Postgres(PostgresUrl),
}

/// It may hold a password, so it prints only its host and database.
#[derive(Clone, PartialEq, Eq)]
pub struct PostgresUrl(Url);

impl PostgresUrl {
    pub fn expose(&self) -> &str {
        self.0.as_str()
    }
}

impl fmt::Debug for PostgresUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let port = self.0.port().map(|port| format!(":{port}")).unwrap_or_default();
        write!(f, "postgres://{}{port}{}", self.0.host_str().unwrap_or_default(), self.0.path())
    }
}

impl fmt::Display for Database {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Sqlite(path) => path.display().fmt(f),
            Self::Postgres(url) => write!(f, "{url:?}"),
        }
    }
}

impl FromStr for Database {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.split_once("://") {
            Some(("postgres" | "postgresql", _)) => Url::parse(text)
                .map(|url| Self::Postgres(PostgresUrl(url)))
                .map_err(|cause| format!("the PostgreSQL URL is not valid: {cause}")),
            Some(("sqlite", path)) => path.parse(),
            Some((scheme, _)) => {
                Err(format!("a database is a file or a postgres:// URL, not {scheme}://"))
            }
            None if text.is_empty() || text == ":memory:" => {
                Err("a database needs a file, since acknowledged events are on disk".to_owned())
            }
            None => Ok(Self::Sqlite(text.into())),
        }
    }
}

impl TryFrom<String> for Database {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_password_is_never_printed() {
        let database: Database =
            "postgres://app:open@db:6432/logs?password=sesame".parse().unwrap();
        assert_eq!(database.to_string(), "postgres://db:6432/logs");
        assert_eq!(format!("{database:?}"), "Postgres(postgres://db:6432/logs)");
    }
}
