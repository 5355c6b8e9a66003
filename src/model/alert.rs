//! Alerts: the history of what on-call was told.
