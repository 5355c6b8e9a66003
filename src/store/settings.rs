//! The settings that sessions were scored with, stored once under a hash of their content.

use seamwatch_model::settings::Settings;
use sha2::{Digest, Sha256};

use super::sql::sql;
use super::{Result, Store, StoreError, Tx};

impl Store {
    pub async fn settings(&self, id: &str) -> Result<Settings> {
        let row = sql("SELECT body FROM settings WHERE id = ?").bind(id).first(self).await?;
        let (body,): (String,) =
            row.ok_or_else(|| StoreError::Damaged(format!("the settings {id} are missing")))?;
        Ok(serde_json::from_str(&body)?)
    }
}

impl Tx {
    /// Stores the settings, and returns their id.
    pub async fn put_settings(&mut self, settings: &Settings) -> Result<String> {
        let body = serde_json::to_string(settings)?;
        let id = hex::encode(&Sha256::digest(&body)[..16]);
        let insert = sql("INSERT INTO settings (id, body) VALUES (?, ?) ON CONFLICT DO NOTHING");
        insert.bind(&id).bind(body).execute(self).await?;
        Ok(id)
    }
}
