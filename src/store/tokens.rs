//! Access tokens, by the hash of their secret.

use seamwatch_model::access::Token;
use seamwatch_model::query::Agents;
use seamwatch_model::time::Timestamp;

use super::sql::sql;
use super::{Result, Store, Tx};

type Row = (String, String, String, Option<String>, i64, Option<i64>);

fn decode((hash, name, scopes, agents, created_at, revoked_at): Row) -> Result<(String, Token)> {
    let agents = agents.map(|agents| serde_json::from_str(&agents)).transpose()?;
    let token = Token {
        name,
        scopes: serde_json::from_str(&scopes)?,
        agents: agents.map_or(Agents::All, Agents::Only),
        created_at: Timestamp::from_micros(created_at),
        revoked_at: revoked_at.map(Timestamp::from_micros),
    };
    Ok((hash, token))
}

impl Store {
    /// Every token with its hash, revoked or not, oldest first.
    pub async fn tokens(&self) -> Result<Vec<(String, Token)>> {
        let query = sql("SELECT hash, name, scopes, agents, created_at, revoked_at FROM tokens
                         ORDER BY created_at");
        query.all(self).await?.into_iter().map(decode).collect()
    }
}

impl Tx {
    /// False if a token in force has the name already.
    pub async fn add_token(&mut self, hash: &str, token: &Token) -> Result<bool> {
        let agents = match &token.agents {
            Agents::All => None,
            Agents::Only(agents) => Some(serde_json::to_string(agents)?),
        };
        let insert = sql("INSERT INTO tokens (hash, name, scopes, agents, created_at)
                          VALUES (?, ?, ?, ?, ?) ON CONFLICT DO NOTHING")
        .bind(hash)
        .bind(&token.name)
        .bind(serde_json::to_string(&token.scopes)?)
        .bind(agents)
        .bind(token.created_at);
        Ok(insert.execute(self).await? == 1)
    }

    /// False if no token in force has the name.
    pub async fn revoke_token(&mut self, name: &str, now: Timestamp) -> Result<bool> {
        let update = sql("UPDATE tokens SET revoked_at = ? WHERE name = ? AND revoked_at IS NULL");
        Ok(update.bind(now).bind(name).execute(self).await? == 1)
    }
}
