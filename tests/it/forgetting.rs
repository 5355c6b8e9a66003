//! Tests of forgetting.
