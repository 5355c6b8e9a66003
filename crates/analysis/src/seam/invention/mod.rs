//! What a summary claims that nothing in the session supports.
//!
//! A recording lacks tool output, and may lack messages, so a claim is not invented merely
//! because no event holds it. Each check looks for a second sign.

mod claims;
mod ids;
mod quotations;
mod tasks;
mod work;

use self::claims::Claims;
pub use self::quotations::{quotations, shows_a_gap};
use super::Past;
use super::body::body;
use super::fault::Fault;
use super::remains::{Remains, Summary};

pub fn check(remains: &Remains<'_>, past: &Past<'_>) -> Vec<Fault> {
    let Summary::Written(summary) = remains.summary else { return Vec::new() };
    let mut faults = Vec::from_iter(ids::slip(summary, remains, past));
    if !past.record.is_from_the_start() || shows_a_gap(remains.quotations(), past.record) {
        return faults;
    }
    let claims = Claims::of(body(summary));
    let request = quotations::misquoted(remains.quotations(), &claims, past.record);
    // Work that was done on a message which the events lack may be missing with it.
    if request.is_none() {
        faults.extend(work::undone(&claims, past.record));
    }
    faults.extend(request.or_else(|| tasks::attributed(summary, &claims, past)));
    faults.extend(tasks::unasked(&claims, past.record));
    faults
}
