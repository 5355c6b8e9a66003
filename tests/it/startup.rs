//! Tests of startup.
