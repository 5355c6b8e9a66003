//! Holds events to what a server accepts. Nobody can mend a transcript, so what is too long is cut
//! instead of being refused.

use seamwatch_model::event::{Event, Payload};
use seamwatch_model::limits::{NAME_BYTES, NOTE_BYTES};

/// Escaped as JSON, a compaction's texts of this size still fit one request.
const TEXT_BYTES: usize = 1 << 20;
/// Enough for a long command. Beyond it, a target is the contents of some file.
const TARGET_BYTES: usize = 2_000;

pub fn fit(event: &mut Event) {
    name(&mut event.key.session);
    [
        &mut event.id,
        &mut event.version,
        &mut event.parent_session,
        &mut event.inherited_from,
        &mut event.project,
        &mut event.title,
    ]
    .into_iter()
    .flatten()
    .for_each(name);
    match &mut event.payload {
        Payload::User(message) => cut(&mut message.text, TEXT_BYTES),
        Payload::Turn(turn) => {
            cut(&mut turn.text, TEXT_BYTES);
            turn.error.iter_mut().for_each(|message| cut(message, NOTE_BYTES));
            turn.model.iter_mut().for_each(name);
            for call in &mut turn.tools {
                name(&mut call.name);
                cut(&mut call.target, TARGET_BYTES);
            }
        }
        Payload::Compaction(compaction) => {
            compaction.trigger.iter_mut().for_each(name);
            let texts = [
                &mut compaction.summary_text,
                &mut compaction.retained_text,
                &mut compaction.reloaded_text,
            ];
            texts.into_iter().flatten().for_each(|text| cut(text, TEXT_BYTES));
        }
        Payload::Context(added) => cut(&mut added.text, TEXT_BYTES),
        Payload::Instructions(loaded) => {
            let share = TEXT_BYTES / loaded.files.len().max(1);
            loaded.files.iter_mut().for_each(|file| cut(file, share));
        }
        Payload::Checkpoint(checkpoint) => {
            name(&mut checkpoint.reference);
            checkpoint.command.iter_mut().for_each(|command| cut(command, NOTE_BYTES));
        }
        _ => {}
    }
}

fn name(name: &mut String) {
    name.retain(|c| c != '\0');
    cut(name, NAME_BYTES);
    if name.trim().is_empty() {
        "unnamed".clone_into(name);
    }
}

fn cut(text: &mut String, bytes: usize) {
    text.truncate(text.floor_char_boundary(bytes));
}
