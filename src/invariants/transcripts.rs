//! The checks of reading a transcript.

use crate::core::{
    agent::running::{
        transcript,
        transcript::{ReadPosition, format::Transcript},
    },
    learn::remarks,
    sys::monitor::Monitor,
};

/// Reading on from a cursor misses nothing that one reading gives, and a remark quotes only what was said.
pub fn transcripts(bytes: &[u8]) {
    events_in(bytes);
}

/// Makes those checks, and gives the number of events that were read.
pub(super) fn events_in(bytes: &[u8]) -> usize {
    let file = tempfile::NamedTempFile::new().expect("a temporary file can be made");
    let count_events = |content: &[u8], from: &ReadPosition| {
        std::fs::write(file.path(), content).expect("it can be written");
        let mut count = 0;
        let transcript = Transcript::in_file(file.path().to_owned());
        let cursor = transcript::read(&transcript, from, &Monitor::default(), |_, _| count += 1);
        // A file that is not yet recognised as a transcript is read from its start next time.
        (count, cursor.unwrap_or_default())
    };

    // The file is first read while a row is only half written.
    let first_half = &bytes[..bytes.len() / 2];
    let cut = first_half
        .iter()
        .rposition(|byte| *byte == b'}')
        .unwrap_or(0);
    let (at_once, _) = count_events(bytes, &ReadPosition::default());
    let (before_cut, cursor) = count_events(&bytes[..cut], &ReadPosition::default());
    let (after_cut, _) = count_events(bytes, &cursor);
    assert!(before_cut + after_cut >= at_once);

    let said = String::from_utf8_lossy(bytes);
    for remark in remarks::find(&said) {
        assert!(
            remark
                .quote
                .split_whitespace()
                .all(|word| said.contains(word))
        );
    }
    at_once
}
