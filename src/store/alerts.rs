//! Alerts, silences and the outbox.
