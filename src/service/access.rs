//! Tokens: making them, and telling whose a secret is.

use std::collections::{BTreeSet, HashMap};
use std::sync::{OnceLock, PoisonError, RwLock};
use std::time::Duration;

use seamwatch_model::access::{Caller, Scope, Token};
use seamwatch_model::query::Agents;
use secrecy::{ExposeSecret, SecretString};
use sha2::{Digest, Sha256};

use super::{Result, Service, ServiceError, Workers};

/// How long a change made by another process, such as a revocation, takes to count.
const RELOAD_EVERY: Duration = Duration::from_secs(1);

/// Whom a service answers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Admitted {
    Tokens,
    /// No token is stored, and it can tell the account that runs it from others.
    OwnAccount,
    /// No token is stored, and that account proves itself with a file of its own.
    OwnerToken,
    Anyone,
}

#[derive(Default)]
pub(super) struct Gate {
    /// The stored tokens by their hash, so that a request costs no query. `None` until they are read.
    tokens: RwLock<Option<HashMap<String, Token>>>,
    owner_token_hash: OnceLock<String>,
}

impl Gate {
    /// Nobody gets in before the tokens are read.
    fn admit(&self, secret: Option<&str>, is_trusted: bool) -> Option<Caller> {
        let tokens = self.tokens.read().unwrap_or_else(PoisonError::into_inner);
        let tokens = tokens.as_ref()?;
        if tokens.is_empty() && is_trusted {
            return Some(Caller::default());
        }
        let hash = hash(secret?);
        if tokens.is_empty() {
            return (self.owner_token_hash.get() == Some(&hash)).then(Caller::admin);
        }
        tokens.get(&hash).filter(|token| token.revoked_at.is_none()).map(Caller::holding)
    }

    fn has_no_tokens(&self) -> bool {
        self.admit(None, true).is_some()
    }
}

pub fn new_secret() -> SecretString {
    format!("sw_{}", hex::encode(rand::random::<[u8; 32]>())).into()
}

/// A secret is 256 random bits, so a slow hash would add nothing.
fn hash(secret: &str) -> String {
    hex::encode(Sha256::digest(secret))
}

pub(super) fn start(workers: &mut Workers) {
    workers.every(
        RELOAD_EVERY,
        "reload tokens",
        |service| async move { service.reload_tokens().await },
    );
}

impl Service {
    /// The caller that `secret` stands for. Until a token is stored, one who `is_trusted` needs none.
    pub async fn identify(&self, secret: Option<&str>, is_trusted: bool) -> Result<Option<Caller>> {
        let is_trusted = is_trusted || self.config.allow_unauthenticated;
        let caller = self.gate.admit(secret, is_trusted);
        if caller.is_some() || secret.is_none() {
            return Ok(caller);
        }
        // The token may have been made a moment ago.
        self.reload_tokens().await?;
        Ok(self.gate.admit(secret, is_trusted))
    }

    pub fn admitted(&self) -> Admitted {
        match self.gate.owner_token_hash.get() {
            _ if !self.gate.has_no_tokens() => Admitted::Tokens,
            _ if self.config.allow_unauthenticated => Admitted::Anyone,
            Some(_) => Admitted::OwnerToken,
            None => Admitted::OwnAccount,
        }
    }

    /// Lets this secret do everything, until a token is stored.
    pub fn admit_owner_token(&self, secret: &SecretString) {
        self.gate.owner_token_hash.get_or_init(|| hash(secret.expose_secret()));
    }

    /// Fails if the service would listen on the network with no token to protect it.
    pub async fn check_exposure(&self) -> Result<()> {
        self.reload_tokens().await?;
        let address = self.config.listen();
        let needs_account =
            self.admitted() == Admitted::OwnAccount && !self.config.access.owner_token;
        if needs_account && !address.ip().to_canonical().is_loopback() {
            return Err(ServiceError::Invalid(format!(
                "{address} is reachable from the network and no token exists; \
                 run `seamwatch tokens create`, or pass --allow-unauthenticated"
            )));
        }
        Ok(())
    }

    /// Stores a new token and returns its secret, which cannot be had again.
    pub async fn create_token(
        &self,
        name: &str,
        scopes: BTreeSet<Scope>,
        agents: Agents,
    ) -> Result<SecretString> {
        let secret = new_secret();
        let token = Token {
            name: name.to_owned(),
            scopes,
            agents,
            created_at: self.clock.now(),
            revoked_at: None,
        };
        let mut tx = self.store.begin().await?;
        if !tx.add_token(&hash(secret.expose_secret()), &token).await? {
            return Err(ServiceError::Conflict(format!("a token named {name:?} exists already")));
        }
        tx.commit().await?;
        Ok(secret)
    }

    pub async fn revoke_token(&self, name: &str) -> Result<()> {
        let mut tx = self.store.begin().await?;
        if !tx.revoke_token(name, self.clock.now()).await? {
            return Err(ServiceError::NotFound("token"));
        }
        Ok(tx.commit().await?)
    }

    async fn reload_tokens(&self) -> Result<()> {
        let tokens = self.store.tokens().await?.into_iter().collect();
        *self.gate.tokens.write().unwrap_or_else(PoisonError::into_inner) = Some(tokens);
        Ok(())
    }
}
