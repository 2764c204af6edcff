//! The signs by which one English sentence is a lasting rule, or only looks like one.

mod patterns;

use self::patterns::Cue;
use crate::core::sys::text::regex;

/// The most bytes in a rule. A longer sentence is pasted, not typed.
const LONGEST_RULE: usize = 400;
/// The fewest words in a rule.
const FEWEST_WORDS: usize = 3;
/// The most words in a sentence that only confirms or finishes the one before it.
const MAX_WORDS_IN_ADDITION: usize = 14;

/// The punctuation that ends a sentence. Code, quotations and abbreviations match too, so that
/// the punctuation in them is passed over.
const SENTENCE_END: &str = r#"`[^`]*`|"[^"]*"|(?i:\b(?:e\.g|i\.e|etc|vs)\.)|[.!?]+(?:\s+|$)"#;
/// One interjection or list number at the start of a sentence: "No,", "actually", "1.".
///
/// Where no punctuation follows it, as in "no use tabs", the next word is captured as `bare`.
const INTERJECTION: &str = r"(?xi)^(?:
    (?:no+|nope|wrong|again|stop|wait|ugh(?:\ no)?|ok(?:ay)?|yes|good|great|thanks|sorry|note|important)\s*[,.:;!—–-]+\s*
  | (?:actually|also|and|but|so|please|pls|btw|by\ the\ way)\b[\s,:]*
  | (?:no|nope|ugh|ok)\s+(?<bare>we|i|don['’]?t|never|always|stop|you)\b
  | \d+[.)]\s+)";

/// The start of a sentence that says that the agent was wrong.
const OBJECTION: &str = r"(?i)^(?:no+|nope|wrong)[,.!]";

/// Code or a quotation. Single quotes count only around a longer text, unlike apostrophes.
const QUOTATION: &str = r#"`[^`]*`|"[^"]*"|“[^”]*”|\B'[^']{12,}'\B"#;

/// How plainly a person has said that something is a lasting rule.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Sign {
    /// They say that it lasts: "from now on".
    Lasting,
    /// They order it with "always" or "never".
    Absolute,
    /// They describe a convention, a liking or a habit.
    Custom,
}

/// One sentence of a person's message, ready to be searched for cues.
pub struct Sentence<'a> {
    /// The sentence as it was typed.
    pub typed: &'a str,
    /// The sentence without the interjections in front.
    pub statement: &'a str,
    /// The statement in lower case, with code and quotations blanked.
    plain: String,
}

impl<'a> Sentence<'a> {
    /// Reads the sentences of one line of a message.
    pub fn all_in(line: &'a str) -> Vec<Self> {
        let mut sentences = Vec::new();

        for typed in split_sentences(line) {
            let statement = without_interjections(typed);
            let plain = regex!(QUOTATION)
                .replace_all(statement, "item")
                .to_lowercase()
                .replace('’', "'");
            sentences.push(Self {
                typed,
                statement,
                plain,
            });
        }
        sentences
    }

    /// The strongest sign that it states a lasting rule, if it has one.
    pub fn sign(&self) -> Option<Sign> {
        if !self.could_be_a_rule() || self.is_temporary() {
            None
        } else if self.has(&patterns::LASTING) {
            Some(Sign::Lasting)
        } else if regex!(OBJECTION).is_match(self.typed) && self.has(&patterns::DUTY) {
            Some(Sign::Custom)
        } else if self.specifies_a_feature() {
            None
        } else if self.has(&patterns::ABSOLUTE) {
            Some(Sign::Absolute)
        } else if self.has(&patterns::CONVENTION) || self.has(&patterns::HABIT) {
            Some(Sign::Custom)
        } else {
            None
        }
    }

    /// Whether it has the length of a rule, and is more than conversation.
    pub fn could_be_a_rule(&self) -> bool {
        self.typed.len() <= LONGEST_RULE
            && self.word_count() >= FEWEST_WORDS
            && !self.is_conversation()
    }

    /// Whether it limits itself and its neighbouring sentences to the current task.
    pub fn is_temporary(&self) -> bool {
        self.has(&patterns::ONLY_THIS_TASK)
    }

    /// Whether it says what the product should do, and not how the agent should work.
    pub fn specifies_a_feature(&self) -> bool {
        self.has(&patterns::FEATURE)
    }

    /// Whether it makes a rule of the sentence before it, as "That's the convention." does.
    pub fn confirms(&self) -> bool {
        self.has(&patterns::CONFIRMATION)
            && self.word_count() <= MAX_WORDS_IN_ADDITION
            && !self.is_conversation()
    }

    /// Whether it is a short sentence that finishes the rule before it: "Named exports only."
    pub fn continues(&self) -> bool {
        self.has(&patterns::CONTINUATION)
            && self.word_count() <= MAX_WORDS_IN_ADDITION
            && !self.is_conversation()
            && !self.is_temporary()
    }

    /// Whether it is a question, a guess or an idiom, though it may hold a rule's words.
    fn is_conversation(&self) -> bool {
        let is_question = self.has(&patterns::QUESTION) && !self.has(&patterns::POLITE_REQUEST);
        is_question || self.has(&patterns::NOT_AN_ORDER) || self.has(&patterns::OTHER_SCRIPT)
    }

    fn has(&self, cue: &Cue) -> bool {
        cue.is_in(&self.plain)
    }

    fn word_count(&self) -> usize {
        self.plain.split_whitespace().count()
    }
}

/// Splits a line into its sentences, and leaves out the bullet of a list item.
fn split_sentences(line: &str) -> Vec<&str> {
    let line = line.trim().trim_start_matches(['-', '*', '•']).trim_start();

    let mut sentences = Vec::new();
    let mut start = 0;
    for found in regex!(SENTENCE_END).find_iter(line) {
        if found.as_str().starts_with(['.', '!', '?']) {
            sentences.push(line[start..found.end()].trim());
            start = found.end();
        }
    }
    sentences.push(line[start..].trim());

    sentences.retain(|sentence| !sentence.is_empty());
    sentences
}

fn without_interjections(sentence: &str) -> &str {
    let interjection = regex!(INTERJECTION);
    let mut rest = sentence;
    while let Some(found) = interjection.captures(rest) {
        let end = match found.name("bare") {
            Some(next_word) => next_word.start(),
            None => found[0].len(),
        };
        rest = &rest[end..];
    }
    rest
}
