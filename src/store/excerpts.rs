//! What the pages read from the log.
