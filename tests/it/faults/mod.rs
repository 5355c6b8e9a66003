//! Whatever goes wrong, nothing acknowledged is lost and nothing counts twice.

mod crashes;
mod ledger;
mod storage;
