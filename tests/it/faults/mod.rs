//! Whatever goes wrong, nothing acknowledged is lost and nothing counts twice.

mod clients;
mod crashes;
mod full_disk;
mod ledger;
mod storage;
