//! A generic webhook, signed as [Standard Webhooks](https://www.standardwebhooks.com) specifies.

use base64::Engine;
use base64::prelude::{BASE64_STANDARD, BASE64_STANDARD_NO_PAD};
use hmac::{Hmac, KeyInit, Mac};
use seamwatch_model::alert::Alert;
use seamwatch_model::time::Timestamp;
use secrecy::{ExposeSecret, SecretString};
use serde_json::{Value, json};
use sha2::Sha256;

use super::{Message, text};

pub struct SigningKey(Hmac<Sha256>);

impl SigningKey {
    pub fn parse(secret: &SecretString) -> Result<Self, &'static str> {
        let secret = secret.expose_secret();
        let encoded = secret.strip_prefix("whsec_").unwrap_or(secret).trim_end_matches('=');
        let key = BASE64_STANDARD_NO_PAD.decode(encoded).ok().filter(|key| !key.is_empty());
        let mac = key.and_then(|key| Hmac::new_from_slice(&key).ok());
        mac.map(Self).ok_or("`secret` must be whsec_ and then a key in base64")
    }

    fn sign(&self, id: &str, timestamp: &str, body: &str) -> String {
        let mut mac = self.0.clone();
        for part in [id, ".", timestamp, ".", body] {
            mac.update(part.as_bytes());
        }
        format!("v1,{}", BASE64_STANDARD.encode(mac.finalize().into_bytes()))
    }
}

/// The timestamp is that of the attempt, since receivers refuse an old one as a replay.
pub fn headers(
    id: &str,
    now: Timestamp,
    body: &str,
    key: Option<&SigningKey>,
) -> Vec<(&'static str, String)> {
    let timestamp = now.seconds().to_string();
    let signature = key.map(|key| ("webhook-signature", key.sign(id, &timestamp, body)));
    let unsigned = [("webhook-id", id.to_owned()), ("webhook-timestamp", timestamp)];
    unsigned.into_iter().chain(signature).collect()
}

/// A group has the shape of its first notice, so a receiver that knows no groups can read it.
pub fn body(message: &Message) -> Value {
    let alert = &message.first.alert;
    let mut body =
        json!({"type": message.first.r#type, "timestamp": alert.updated_at, "data": alert});
    if message.is_group() {
        body["group"] = json!({
            "count": message.count(),
            "title": text::headline(message),
            "url": message.group_url,
            "alerts": message.alerts().map(outline).collect::<Value>(),
        });
    }
    body
}

fn outline(alert: &Alert) -> Value {
    let Alert { id, state, resolution, severity, kind, agent, session, version, url, .. } = alert;
    json!({
        "id": id, "state": state, "resolution": resolution, "severity": severity, "kind": kind,
        "agent": agent, "session": session, "version": version, "url": url,
        "action": alert.recommendation.action,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_signature_is_the_one_that_the_reference_library_computes() {
        let secret = "whsec_AAECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh8=".into();
        let key = SigningKey::parse(&secret).unwrap();
        let signature = key.sign("msg_1", "1700000000", r#"{"type":"drift.detected"}"#);
        assert_eq!(signature, "v1,FVSp1isE4AcGFBqgLWcSb+FkCbKsFFVfGT5XfX5RxXI=");
    }

    #[test]
    fn a_secret_that_holds_no_key_is_refused() {
        for secret in ["whsec_", "whsec_not base64!"] {
            assert!(SigningKey::parse(&secret.into()).is_err(), "{secret}");
        }
    }
}
