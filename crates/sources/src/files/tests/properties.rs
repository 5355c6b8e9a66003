//! What holds for every kind of file.

use super::*;

#[test]
fn a_reader_that_is_saved_and_restored_after_every_record_gives_the_same_events() {
    for file in FILES {
        let (mut reader, mut output) = (Reader::default(), output());
        for piece in Records::new(file.as_bytes()) {
            reader.read(piece.unwrap(), &mut output).unwrap();
            reader = rmp_serde::from_slice(&rmp_serde::to_vec_named(&reader).unwrap()).unwrap();
        }
        reader.finish(&mut output).unwrap();
        assert_eq!(output.events, events(file));
    }
}
