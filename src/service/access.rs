//! Tokens: making them, and telling whose a secret is.

use std::collections::{BTreeSet, HashMap};
use std::sync::{PoisonError, RwLock};
use std::time::Duration;

use seamwatch_model::access::{Caller, Scope, Token};
use seamwatch_model::query::Agents;
use secrecy::SecretString;
use sha2::{Digest, Sha256};

use super::{Result, Service, ServiceError, Workers};

/// How long a change made by another process, such as a revocation, takes to count.
const RELOAD_EVERY: Duration = Duration::from_secs(1);

/// The stored tokens by their hash, so that a request costs no query. `None` until they are read.
#[derive(Default)]
pub(super) struct Gate(RwLock<Option<HashMap<String, Token>>>);

impl Gate {
    /// Nobody gets in before the tokens are read.
    fn admit(&self, secret: Option<&str>) -> Option<Caller> {
        let tokens = self.0.read().unwrap_or_else(PoisonError::into_inner);
        let tokens = tokens.as_ref()?;
        if tokens.is_empty() {
            return Some(Caller::default());
        }
        tokens.get(&hash(secret?)).filter(|token| token.revoked_at.is_none()).map(Caller::holding)
    }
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
    /// The caller that `secret` stands for. With no token stored, everyone is let in.
    pub async fn identify(&self, secret: Option<&str>) -> Result<Option<Caller>> {
        let caller = self.gate.admit(secret);
        if caller.is_some() || secret.is_none() {
            return Ok(caller);
        }
        // The token may have been made a moment ago.
        self.reload_tokens().await?;
        Ok(self.gate.admit(secret))
    }

    /// Fails if the service would be open to the network with no token to protect it.
    pub async fn check_exposure(&self) -> Result<()> {
        self.reload_tokens().await?;
        let (address, is_open) = (self.config.listen(), self.gate.admit(None).is_some());
        if is_open
            && !address.ip().to_canonical().is_loopback()
            && !self.config.allow_unauthenticated
        {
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
        let secret = format!("sw_{}", hex::encode(rand::random::<[u8; 32]>()));
        let token = Token {
            name: name.to_owned(),
            scopes,
            agents,
            created_at: self.clock.now(),
            revoked_at: None,
        };
        let mut tx = self.store.begin().await?;
        if !tx.add_token(&hash(&secret), &token).await? {
            return Err(ServiceError::Conflict(format!("a token named {name:?} exists already")));
        }
        tx.commit().await?;
        Ok(secret.into())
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
        *self.gate.0.write().unwrap_or_else(PoisonError::into_inner) = Some(tokens);
        Ok(())
    }
}
