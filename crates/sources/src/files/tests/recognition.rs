//! Telling what a file is, and saying what is wrong with it.

use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;
use itertools::Itertools;

use super::*;

fn notes(bytes: impl AsRef<[u8]>) -> Vec<(NoteKind, String)> {
    let notes = read_named("file", bytes).unwrap().notes;
    notes.iter().map(|note| (note.kind, note.to_string())).collect()
}

#[test]
fn packing_and_encoding_change_nothing() {
    for file in FILES {
        let windows = format!("\u{feff}{}", file.replace('\n', "\r\n"));
        let utf16 = windows.encode_utf16().flat_map(u16::to_le_bytes).collect_vec();
        let mut gzip = GzEncoder::new(Vec::new(), Compression::fast());
        gzip.write_all(&utf16).unwrap();
        let zstd = zstd::encode_all(file.as_bytes(), 1).unwrap();
        let pretty = serde_json::Deserializer::from_str(file).into_iter::<Value>();
        let pretty = pretty.map(|record| format!("{:#}", record.unwrap())).join("\n");
        for bytes in [windows.into_bytes(), utf16, gzip.finish().unwrap(), zstd, pretty.into()] {
            assert_eq!(events(bytes), events(file));
        }
    }
}

#[test]
fn utf16_without_its_mark_is_refused_with_the_remedy() {
    for bytes_of in [u16::to_le_bytes, u16::to_be_bytes] {
        let bytes = EVENTS.encode_utf16().flat_map(bytes_of).collect_vec();
        let error = read_named("file", bytes).unwrap_err().to_string();
        assert!(error.contains("UTF-16 with a byte-order mark"), "{error}");
    }
}

#[test]
fn files_that_were_joined_read_as_they_do_apart() {
    let other = |file: &str| {
        let renamed = file.replace("orchard", "grove").replace("kiln", "oven");
        let renamed = renamed.replace("c1a0", "c1a1").replace("bells", "pipes");
        renamed
            .replace("Uuid\":\"", "Uuid\":\"x")
            .replace("uuid\":\"", "uuid\":\"x")
            .replace("msg_", "xmsg_")
    };
    let files = [CLAUDE_CODE, CODEX, PI, OPENCODE].map(|file| [file.to_owned(), other(file)]);
    let files = files.into_iter().flatten().chain([EVENTS.to_owned()]).collect_vec();
    let by_session = |events: Vec<Event>| events.into_iter().into_group_map_by(|it| it.key.clone());
    assert_eq!(
        by_session(events(files.concat())),
        by_session(files.iter().flat_map(events).collect())
    );
}

#[test]
fn a_damaged_line_is_reported_and_the_rest_is_read() {
    let damaged = format!("half a line\n{}", PI.replacen(r#""role":"bash"#, "\n", 1));
    assert_eq!(read_named("file", &damaged).unwrap().events.len(), events(PI).len());
    assert_eq!(
        notes(damaged),
        ["line 1: not a JSON object", "line 10: the record is cut short"]
            .map(|note| (NoteKind::Damaged, note.to_owned()))
    );
}

#[test]
fn an_invalid_event_is_reported_with_its_line_and_field() {
    let file = [
        br#"{"text":"no type"}"#.as_slice(),
        br#"{"type":"turn","session":"s"}"#,
        br#"{"type":"turn","agent":"a","session":"s","timestamp":"2031-01-01T00:00:00Z"}"#,
        b"{\"type\":\"user\",\"agent\":\"a\",\"session\":\"s\",\"text\":\"caf\xE9\"}",
        br#"{"type":"turn","agent":"a","session":"s","mood":1}"#,
        br#"{"type":"turn","agent":"a","session":"s","mood":2}"#,
    ];
    let notes = notes(file.join(&b'\n'));
    let expected = [
        (NoteKind::Invalid, "line 1: an event needs `type`"),
        (NoteKind::Invalid, "line 2: `agent` "),
        (NoteKind::Invalid, "line 3: `timestamp` is over a day in the future"),
        (NoteKind::Invalid, "line 4: not valid UTF-8"),
        (NoteKind::Ignored, "line 5: "),
    ];
    for ((kind, note), (expected_kind, start)) in notes.iter().zip_eq(expected) {
        assert!(*kind == expected_kind && note.starts_with(start), "{note}");
    }
}

#[test]
fn a_file_of_another_kind_is_refused_without_reading_it_all() {
    let (mut reader, mut output) = (Reader::default(), output());
    let table = "name,size\n".repeat(2 * PATIENCE);
    let mut records = Records::new(table.as_bytes());
    let error = records.find_map(|piece| reader.read(piece.unwrap(), &mut output).err());
    assert!(error.unwrap().to_string().ends_with("transcript (line 1: not a JSON object)"));
    assert!(read_named("file", r#"{"name": "a package"}"#).is_err());
    assert_eq!(events(" \n"), []);
}

#[test]
fn events_without_ids_are_copies_only_if_they_have_the_same_time() {
    let (mut reader, mut output) = (Reader::default(), output());
    for file in [EVENTS.repeat(2), EVENTS.to_owned()] {
        reader.open("file");
        read_into(&mut reader, file.as_bytes(), &mut output).unwrap();
    }
    let ends = output.events.iter().flat_map(|event| event.id.as_ref()?.rsplit('-').next());
    assert_eq!(ends.collect_vec(), ["1", "1", "c1", "2", "2", "c1", "3", "1", "c1"]);
}
