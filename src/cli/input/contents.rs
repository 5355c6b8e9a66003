//! Carries the contents of calls through the spool, since an event's JSON leaves them out.

use seamwatch_model::event::{CallContents, Event, Payload};

/// The event as JSON, and then a line with the contents of its calls if they have any.
pub fn encode(event: &Event) -> serde_json::Result<Vec<u8>> {
    let mut body = serde_json::to_vec(event)?;
    if let Payload::Turn(turn) = &event.payload
        && turn.tools.iter().any(|call| call.contents.is_some())
    {
        let contents = Vec::from_iter(turn.tools.iter().map(|call| &call.contents));
        body.push(b'\n');
        serde_json::to_writer(&mut body, &contents)?;
    }
    Ok(body)
}

pub fn decode(body: &[u8]) -> serde_json::Result<Event> {
    let Some(line_end) = memchr::memchr(b'\n', body) else { return serde_json::from_slice(body) };
    let mut event: Event = serde_json::from_slice(&body[..line_end])?;
    let contents: Vec<Option<Box<CallContents>>> = serde_json::from_slice(&body[line_end..])?;
    if let Payload::Turn(turn) = &mut event.payload {
        turn.tools.iter_mut().zip(contents).for_each(|(call, contents)| call.contents = contents);
    }
    Ok(event)
}
