//! Removing, copying and checking what is stored.
