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
const INTERJECTION: &str = r"(?xi)^(?:(?:no+|nope|nah|wrong|incorrect|not\ quite|not\ like\ that|again|stop|wait|ugh|argh|hm+|oh|hey|ok(?:ay)?
        |right|yes|yeah|good|great|nice|thanks|looks\ good|close|almost|sorry|fyi|note|reminder|nit|heads\ up
        |one\ more\ thing|that['’]?s\ (?:wrong|not\ right|incorrect))\s*[,.:;!—–-]+\s*
      |(?:actually|also|and|but|so|please|pls|btw|by\ the\ way|just\ so\ you\ know|seriously)\b[\s,:]*
      |(?:no|nope|ugh|ok|fyi)\s+(?<bare>we|i|use|don['’]?t|never|always|stop|you)\b|\d+[.)]\s+)";
/// The start of a sentence that says that the agent was wrong.
const OBJECTION: &str = r"(?xi)^(?:no+[,.!]|nope|nah|wrong|incorrect|not\ (?:quite|like)|again\b|ugh|that['’]?s\ (?:wrong|not|incorrect)
      |you\ (?:keep|did\ it\ again|always))";
/// Code or a quotation. Single quotes count only around a longer text, unlike apostrophes.
const QUOTATION: &str = r#"`[^`]*`|"[^"]*"|“[^”]*”|\B'[^']{12,}'\B"#;

/// One sentence of a person's message, ready to be searched for cues.
pub struct Sentence<'a> {
    /// The sentence as it was typed.
    pub typed: &'a str,
    /// The sentence without the interjections in front.
    pub statement: &'a str,
    /// The statement in lower case, with code and quotations blanked.
    plain: String,
    /// Whether it, or an earlier sentence of its line, opens by saying that the agent was wrong.
    follows_objection: bool,
}

impl<'a> Sentence<'a> {
    /// Reads the sentences of one line of a message.
    pub fn all_in(line: &'a str) -> Vec<Self> {
        let mut sentences = Vec::new();
        let mut follows_objection = false;
        for typed in split_sentences(line) {
            follows_objection |= regex!(OBJECTION).is_match(typed);
            let statement = without_interjections(typed);
            let plain = regex!(QUOTATION)
                .replace_all(statement, "things")
                .to_lowercase()
                .replace('’', "'");
            sentences.push(Self {
                typed,
                statement,
                plain,
                follows_objection,
            });
        }
        sentences
    }

    /// Whether it states a lasting rule.
    pub fn is_rule(&self) -> bool {
        if !self.could_be_a_rule() {
            return false;
        }
        let is_declared_lasting = self.says_it_lasts() && !self.has(&patterns::INTENTION);
        if is_declared_lasting || self.is_absolute() || self.is_reminder() {
            return true;
        }

        // The other signs are weaker, and do not count where it points at one place or moment.
        if self.has(&patterns::SPECIFIC) {
            return false;
        }
        self.is_habit()
            || self.has(&patterns::BAN)
            || self.is_generic()
            || self.is_replacement()
            || self.is_correction()
            || self.has_wide_range()
    }

    /// Whether it has the length of a rule, and is more than conversation.
    pub fn could_be_a_rule(&self) -> bool {
        self.typed.len() <= LONGEST_RULE
            && self.word_count() >= FEWEST_WORDS
            && !self.is_conversation()
    }

    /// Whether it limits itself, and what stands beside it, to the task at hand.
    pub fn is_temporary(&self) -> bool {
        !self.has(&patterns::BEYOND_THIS_TASK) && self.has(&patterns::ONLY_THIS_TASK)
    }

    /// Whether it says outright that it holds beyond this task, as "from now on" does.
    pub fn says_it_lasts(&self) -> bool {
        self.has(&patterns::LASTING)
    }

    /// Whether it orders something with "always" or "never", and does not merely complain.
    pub fn is_absolute(&self) -> bool {
        self.has(&patterns::ABSOLUTE) && !self.has(&patterns::COMPLAINT)
    }

    /// Whether it makes a rule of the sentence before it, as "That's the convention." does.
    pub fn confirms(&self) -> bool {
        self.has(&patterns::CONFIRMATION)
            && self.word_count() <= MAX_WORDS_IN_ADDITION
            && !self.typed.ends_with('?')
    }

    /// Whether it is a short sentence that finishes the rule before it: "Named exports only."
    pub fn continues(&self) -> bool {
        self.has(&patterns::CONTINUATION)
            && self.word_count() <= MAX_WORDS_IN_ADDITION
            && !self.is_conversation()
            && !self.is_temporary()
    }

    /// Whether it is a question, a report or an idiom, though it may hold a rule's words.
    fn is_conversation(&self) -> bool {
        let is_question = self.typed.ends_with('?') || self.has(&patterns::QUESTION);
        if is_question && !self.is_rule_put_as_question() {
            return true;
        }
        self.has(&patterns::IDIOM_OR_HEARSAY) && !self.says_it_lasts()
    }

    fn is_rule_put_as_question(&self) -> bool {
        self.has(&patterns::POLITE_RULE)
            || (self.says_it_lasts() && self.has(&patterns::REQUEST_OR_REPROACH))
    }

    /// Whether it asks the agent to remember something other than an event.
    fn is_reminder(&self) -> bool {
        self.has(&patterns::REMINDER) && !self.has(&patterns::PAST_TIME)
    }

    /// Whether it says what the team or the person does or likes.
    fn is_habit(&self) -> bool {
        let says_what_we_do = self.has(&patterns::WE_DO)
            && !self.has(&patterns::WE_DID_OR_WANT)
            && !self.has(&patterns::POINT_IN_TIME);
        says_what_we_do || self.has(&patterns::CONVENTION_OR_TASTE)
    }

    /// Whether its subject is a kind of thing, in the present tense: "Headings are sentence case."
    fn is_generic(&self) -> bool {
        self.has(&patterns::GENERIC_SUBJECT)
            && !self.has(&patterns::DEFINITE_SUBJECT)
            && !self.has(&patterns::STATUS_REPORT)
    }

    /// Whether it says to use one thing in the place of another: "Use pnpm, not npm."
    fn is_replacement(&self) -> bool {
        self.has(&patterns::USE_THIS)
            && self.has(&patterns::CONTRAST)
            && !self.has(&patterns::ONE_OFF_REPLACEMENT)
    }

    /// Whether it tells the agent, after an objection, to do one thing and not another.
    fn is_correction(&self) -> bool {
        self.follows_objection
            && self.is_directive()
            && self.has(&patterns::CONTRAST)
            && !self.has(&patterns::ONE_OFF_CORRECTION)
    }

    /// Whether it says how things should be in the whole project, or in every case of a kind.
    fn has_wide_range(&self) -> bool {
        if !self.has(&patterns::SCOPE) && !self.has(&patterns::UNIVERSAL) {
            return false;
        }
        if self.is_directive() {
            return true;
        }
        !self.has(&patterns::STATUS_REPORT) && !self.has(&patterns::ONE_OFF_TASK)
    }

    /// Whether it gives an order or states a duty.
    fn is_directive(&self) -> bool {
        self.has(&patterns::IMPERATIVE) || self.has(&patterns::OBLIGATION)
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
