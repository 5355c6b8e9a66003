//! Finds the conversation that a fork was copied from.
//!
//! A fork does not name it. But the copies keep their ids, the fork has no bill for their responses,
//! and it is saved beside the conversation that has.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::bills;
use super::event_folder::{FOLDER, STATE, event_files, number_and_id};
use crate::files::harness::beside::records;
use crate::files::harness::fields::string;
use crate::files::identity::IdHash;

#[derive(Debug, Serialize, Deserialize)]
pub struct Parent {
    session: String,
    events: BTreeSet<IdHash>,
}

impl Parent {
    /// `folder` has the events of the conversation whose `state` this is.
    pub fn of(state: &Value, folder: &Path) -> Option<Self> {
        let files = event_files(folder).ok()?;
        let own = bills(state);
        let events = files.iter().flat_map(|file| records(file));
        let responses = events.filter_map(|it| string(&it["llm_response_id"]).map(str::to_owned));
        let last_copied = responses.take_while(|response| !own.contains_key(response)).last()?;

        relatives(&files[0])?.find_map(|relative| {
            let state = records(&relative.join(STATE)).next()?;
            let session =
                string(&state["id"]).filter(|_| bills(&state).contains_key(&last_copied))?;
            let files = event_files(&relative.join(FOLDER)).ok()?;
            let ids = files.iter().filter_map(|file| Some(IdHash::of(number_and_id(file)?.1)));
            Some(Self { session: session.to_owned(), events: ids.collect() })
        })
    }

    /// The parent's session, if the event `id` is a copy of one of its own.
    pub fn owning(&self, id: &str) -> Option<String> {
        self.events.contains(&IdHash::of(id)).then(|| self.session.clone())
    }
}

/// The conversations in the same place that have the same first event.
fn relatives(first_event: &Path) -> Option<impl Iterator<Item = PathBuf> + use<>> {
    let name = Path::new(FOLDER).join(first_event.file_name()?);
    let place = fs::read_dir(first_event.parent()?.join("../..")).ok()?;
    let conversations = place.flatten().map(|entry| entry.path());
    Some(conversations.filter(|conversation| conversation.join(&name).is_file()).sorted())
}
