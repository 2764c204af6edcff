//! The checks of reading a transcript.

use crate::core::{
    agent::running::transcript::{Conversation, Detail, format::Transcript},
    learn::{activity, remarks},
    sys::monitor::Monitor,
};

/// Reading on from a position gives what one reading does, and a remark quotes only what was said.
pub fn transcripts(bytes: &[u8]) {
    events_in(bytes);
}

/// Makes those checks, and gives the number of turns and uses that were read.
pub(super) fn events_in(bytes: &[u8]) -> usize {
    let file = tempfile::NamedTempFile::new().expect("a temporary file can be made");
    let read_on = |content: &[u8], earlier: Conversation| {
        std::fs::write(file.path(), content).expect("it can be written");
        let transcript = Transcript::in_file(file.path().to_owned());
        earlier
            .continued(&transcript, Detail::Full, &Monitor::default())
            .unwrap_or_default()
    };

    // The file is first read while a row is only half written.
    let cut = bytes[..bytes.len() / 2]
        .iter()
        .rposition(|byte| *byte == b'}')
        .unwrap_or(0);
    let at_once = read_on(bytes, Conversation::default());
    let in_two_steps = read_on(bytes, read_on(&bytes[..cut], Conversation::default()));
    assert!(
        in_two_steps.turns.len() >= at_once.turns.len()
            && in_two_steps.uses.len() >= at_once.uses.len()
    );

    for used in &at_once.uses {
        assert!(
            used.turns_before <= at_once.turns.len() && used.request < Some(at_once.turns.len())
        );
    }
    for turn in &at_once.turns {
        activity::objection_in(turn);
        for remark in remarks::find(&turn.text) {
            assert!(
                remark
                    .quote
                    .split_whitespace()
                    .all(|word| turn.text.contains(word))
            );
        }
    }
    at_once.turns.len() + at_once.uses.len()
}
