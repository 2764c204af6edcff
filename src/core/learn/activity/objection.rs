//! Telling where a person objected, and which objections say the same.
//!
//! People seldom word a complaint as a rule. They refuse a tool call, speak while the agent works, stop it, or say
//! "don't".

use crate::core::{
    agent::running::transcript::{Turn, TurnKind},
    learn::remarks,
    skill::ranking::{terms, terms::Term},
    sys::{text, text::regex},
};

/// A message that starts by contradicting. With `-u`, words end as in ASCII, which is many times quicker to match.
const CONTRADICTION: &str = r"(?i-u)^(?:no+|nope|nah|wrong|wait|stop|actually|ugh|undo|revert|hold on|that(?:'s| is) (?:not|wrong)|not (?:like|what|quite)|why (?:did|are|do) you)\b";
const HARMLESS: &str = r"(?i-u)^no (?:problem|worries|need|rush|idea|preference|changes)\b";
/// A sentence that forbids something, or complains of it.
const PROHIBITION: &str = r"(?ix-u)(?:^|(?:[,;:(]|—|–)\s*|\s-\s|\b(?:please|and|but|so|just|also)\s+)(?:don'?t|do\ not|stop|no\ more)\s+\w
    | \blet'?s\ not\b | \b(?:i|we)\ don'?t\ (?:want|like|need|think)\b | \bi\ (?:said|told\ you|asked\ you)\b
    | \byou\ (?:didn'?t|did\ not|forgot|shouldn'?t|keep)\b | \bfrom\ now\ on\b";
const REASSURANCE: &str = r"(?i-u)\bdon'?t (?:worry|know|mind|care|hesitate)\b";
const SENTENCE: &str = r"[^\n]+?(?:[.!?]+(?:\s|$)|\n|$)";
/// A message of more bytes is the brief for a task, whatever it forbids.
const LONGEST_REMARK: usize = 700;
const LONGEST_OBJECTION: usize = 300;

/// The words with which the person objected in a turn, if they did. They are empty for an interrupt.
pub fn in_turn(turn: &Turn) -> Option<String> {
    let words = remarks::own_words(&turn.text).replace('’', "'");
    let mut sentences = regex!(SENTENCE)
        .find_iter(&words)
        .map(|sentence| sentence.as_str().trim());
    let forbids = |sentence: &&str| {
        regex!(PROHIBITION).is_match(sentence) && !regex!(REASSURANCE).is_match(sentence)
    };
    let contradicts = regex!(CONTRADICTION).is_match(&words) && !regex!(HARMLESS).is_match(&words);

    let objection = match turn.kind {
        TurnKind::Interrupt | TurnKind::Refusal => &words,
        // A command that is typed ahead only waits its turn.
        TurnKind::MidTurn if !words.starts_with('/') => &words,
        _ if contradicts => &words,
        _ if words.len() > LONGEST_REMARK => return None,
        _ => sentences.find(forbids)?,
    };
    Some(text::shorten(&text::one_line(objection), LONGEST_OBJECTION))
}

/// For each objection, the position of the first one of its group. Two are alike if they share at least two words that
/// matter, and half of the shorter one's.
pub fn group(objections: &[&str]) -> Vec<usize> {
    /// An objection is compared with only this many before it, so that the time for each is bounded.
    const LOOK_BACK: usize = 300;

    let empty_words = terms::distinct(
        "don dont let no nope stop wait actually want need like think instead make now more any ok okay yes thing one",
    );
    let terms_of = |words: &&str| -> Vec<Term> {
        terms::distinct(words)
            .into_iter()
            .filter(|term| !empty_words.contains(term))
            .collect()
    };
    let all: Vec<_> = objections.iter().map(terms_of).collect();

    let mut firsts = Vec::new();
    for (position, own) in all.iter().enumerate() {
        let is_alike = |earlier: &usize| {
            let other = &all[*earlier];
            let shared = own.iter().filter(|term| other.contains(term)).count();
            (shared >= 2 && shared * 2 >= own.len().min(other.len()))
                || (shared == 1 && own.len() + other.len() <= 3)
        };
        let earlier = (position.saturating_sub(LOOK_BACK)..position).find(is_alike);
        firsts.push(earlier.map_or(position, |earlier| firsts[earlier]));
    }
    firsts
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::core::agent::running::transcript::RowStamp;

    fn objection(kind: TurnKind, text: &str) -> Option<String> {
        in_turn(&RowStamp::new(None, None).turn(kind, text).unwrap())
    }

    #[test]
    fn only_the_sentence_that_objects_is_taken() {
        let words = objection(
            TurnKind::Turn,
            "Looks good. Don’t ask me again, just pick. Then open a PR.",
        );
        assert_eq!(words.unwrap(), "Don't ask me again, just pick.");
        assert_eq!(
            objection(TurnKind::Refusal, "vent it first").unwrap(),
            "vent it first"
        );
    }

    #[test]
    fn everyday_talk_is_no_objection() {
        for text in [
            "Thanks, that looks good.",
            "No problem, go on.",
            "I don't know yet.",
            "Don't worry about it.",
            "Why does it stop here?",
            "```\n// don't do this\n```",
        ] {
            assert_eq!(objection(TurnKind::Turn, text), None, "{text}");
        }
        assert_eq!(objection(TurnKind::MidTurn, "/compact"), None);
    }

    #[test]
    fn one_complaint_in_other_words_is_one_group() {
        let said = [
            "stop asking questions, just pick one",
            "use the blue glaze",
            "Don't ask me any more questions",
            "No more questions.",
            "no",
            "no",
        ];
        assert_eq!(group(&said), [0, 1, 0, 0, 4, 5]);
    }
}
