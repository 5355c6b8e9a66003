//! Tests of the real binary, from outside. They are one crate so that they link once.
#![cfg(test)]

mod harness;

mod access;
mod alerts;
mod analyze;
mod api;
mod architecture;
mod calibration;
mod check;
mod compatibility;
mod demo;
mod faults;
mod fleet;
mod forgetting;
mod hook;
mod hook_install;
mod import;
mod intake;
mod judge;
mod lists;
mod otlp;
mod pages;
mod pins;
mod recover;
mod replay;
mod startup;
mod transcripts;
mod upgrade;
mod upkeep;
mod watch;
