//! Finding the lasting corrections and rules in what a person types.

use super::cues::Sentence;
use crate::core::sys::text::{self, regex};

/// How many bytes at the start of a message are read.
const MESSAGE_LIMIT: usize = 32 << 10;

/// A block between code fences or triple quotes. A fence that is never closed runs to the end.
const FENCED_BLOCK: &str = r"(?s)```.*?(?:```|\z)|~~~.*?(?:~~~|\z)|\x22{3}.*?\x22{3}";
/// A tag at the start of a line with which an agent opens text of its own, such as
/// `<system-reminder>`. It captures the tag's name.
const AGENT_TAG: &str = r"(?m)^\s*<([a-z]+[_-][\w-]+|skill|context|instructions)[^>]*>";
/// A line that looks pasted: a quotation, code, a shell command, a table, a diff, a log or a stack
/// trace.
const PASTED_LINE: &str = r#"(?xi)^(?:\s*(?:>|//|/\*|\#|\$\ |\||@@|--\ |<|at\ \S+\(|\[?\d{4}-\d\d-\d\d|\[\w+\]|(?:npm\ )?(?:warn(?:ing)?|err(?:or)?|fatal|info|debug|hint|help|panic|fail(?:ed)?)\b[\[:!]|\S+\.\w+:\d+)
      |(?:\ {4}|\t)\s*[^\s*-] | [+-][^\s]) | [;{}]\s*$ | (?-i:^(?:WARN|ERROR|INFO)\b)"#;
/// A line that announces somebody else's text with a colon: "The docs say:".
const QUOTE_INTRODUCTION: &str = r"(?i)\b(?:says?|said|reads|wrote|log|output|error|message|docs?|readme|excerpt|snippet|text|comment|review|translate|summari[sz]e|proofread|add (?:this|these|the following))\b[^.!?]*:\s*$";
/// The opening words that only say that a rule follows: "From now on,".
const RULE_PREAMBLE: &str = r"(?i)^(?:from (?:now|here) on|(?:going|moving) forward|in (?:the )?future|next time|remember(?: that)?|keep in mind(?: that)?|i(?:'ve| have| already)? told you(?: before| already)?:)[\s,:]+(?:please )?";
/// The common English words, in lower case, that a rule starts with.
const PLAIN_FIRST_WORD: &str = r"^(?:always|never|use|don|do|we|stop|keep|put|prefer|avoid|our|the|all|every|in|when\w*|make|run|write|add|no|only|please)\b";

/// A lasting correction or rule that a person has typed.
#[derive(Debug, Clone, PartialEq)]
pub struct Remark {
    /// The rule, worded as a learning.
    pub text: String,
    /// The rule as it was typed.
    pub quote: String,
}

impl Remark {
    fn new(sentence: &Sentence) -> Self {
        Self {
            text: as_learning(sentence.statement),
            quote: sentence.typed.to_owned(),
        }
    }

    /// Adds a sentence that confirms or finishes the rule.
    fn append(&mut self, sentence: &Sentence) {
        self.text = format!("{} {}", self.text, sentence.typed);
        self.quote = format!("{} {}", self.quote, sentence.typed);
    }
}

/// Finds the remarks in one message, in their order.
pub fn find(said: &str) -> Vec<Remark> {
    own_words(said).lines().flat_map(remarks_in_line).collect()
}

fn remarks_in_line(line: &str) -> Vec<Remark> {
    let sentences = Sentence::all_in(line);
    let line_is_temporary = sentences.iter().any(Sentence::is_temporary);

    let mut remarks: Vec<Remark> = Vec::new();
    let mut follows_rule = false;
    for (index, sentence) in sentences.iter().enumerate() {
        let next_confirms = sentences.get(index + 1).is_some_and(Sentence::confirms);
        let is_confirmed = next_confirms && sentence.could_be_a_rule();
        let may_last = !line_is_temporary || outlasts_its_line(sentence);
        let is_rule = is_confirmed || (may_last && sentence.is_rule());

        let adds_to_rule = follows_rule && (sentence.confirms() || sentence.continues());
        if adds_to_rule && let Some(remark) = remarks.last_mut() {
            remark.append(sentence);
        } else if is_rule {
            remarks.push(Remark::new(sentence));
        }
        follows_rule = is_rule;
    }
    remarks
}

/// Whether a sentence lasts even though something in its line is only for the task at hand.
fn outlasts_its_line(sentence: &Sentence) -> bool {
    sentence.says_it_lasts() || (!sentence.is_temporary() && sentence.is_absolute())
}

/// Words a statement as a learning: without the words that only say that it is a rule, and with a
/// capital.
fn as_learning(statement: &str) -> String {
    let rule = regex!(RULE_PREAMBLE).replace(statement, "");
    // A first word such as `pnpm` or `camelCase` is a name, and keeps its case.
    if regex!(PLAIN_FIRST_WORD).is_match(&rule) {
        capitalized(&rule)
    } else {
        rule.into_owned()
    }
}

fn capitalized(sentence: &str) -> String {
    let mut letters = sentence.chars();
    match letters.next() {
        Some(first) => first.to_uppercase().chain(letters).collect(),
        None => String::new(),
    }
}

/// What the person wrote in their own words: no code, quotation, log or text that the agent added.
pub fn own_words(said: &str) -> String {
    let start = text::with_lf(&said[..said.floor_char_boundary(MESSAGE_LIMIT)]);
    let mut message = regex!(FENCED_BLOCK)
        .replace_all(&start, "\n\n")
        .into_owned();
    remove_agent_blocks(&mut message);
    blank_pasted_lines(&message).trim().to_owned()
}

/// Takes out the text between an agent's tags. A tag that is never closed runs to the end.
fn remove_agent_blocks(message: &mut String) {
    while let Some(tag) = regex!(AGENT_TAG).captures(message.as_str()) {
        let start = tag.get_match().start();
        let closing_tag = format!("</{}>", &tag[1]);
        let end = match message[start..].find(&closing_tag) {
            Some(offset) => start + offset + closing_tag.len(),
            None => message.len(),
        };
        message.replace_range(start..end, "\n");
    }
}

/// Empties each line that looks pasted, and each line from an introduction to the next blank one.
fn blank_pasted_lines(message: &str) -> String {
    let mut lines = Vec::new();
    let mut is_quoting = false;
    for line in message.lines() {
        let is_pasted = is_quoting || regex!(PASTED_LINE).is_match(line);
        lines.push(if is_pasted { "" } else { line });

        if regex!(QUOTE_INTRODUCTION).is_match(line) {
            is_quoting = true;
        } else if line.trim().is_empty() {
            is_quoting = false;
        }
    }
    lines.join("\n")
}

#[cfg(test)]
mod tests {
    use super::find;

    const DEVELOPMENT: &str = include_str!("../../../tests/fixtures/remarks-development.json");
    const HELD_OUT: &str = include_str!("../../../tests/fixtures/remarks-held-out.json");

    struct Accuracy {
        precision: f64,
        recall: f64,
    }

    /// Measures `find` on a set of model-written, model-labelled messages.
    fn measure(set: &str) -> Accuracy {
        let messages: Vec<(String, bool)> = serde_json::from_str(set).unwrap();
        let mut found = 0.0;
        let mut lasting = 0.0;
        let mut rightly_found = 0.0;
        for (message, is_lasting) in messages {
            let is_found = !find(&message).is_empty();
            if is_found {
                found += 1.0;
            }
            if is_lasting {
                lasting += 1.0;
            }
            if is_found && is_lasting {
                rightly_found += 1.0;
            }
        }
        Accuracy {
            precision: rightly_found / found,
            recall: rightly_found / lasting,
        }
    }

    #[test]
    fn the_published_figures_hold() {
        let mut table = String::from("| Set | Precision | Recall |\n|---|---|---|\n");
        for (name, set) in [("development", DEVELOPMENT), ("held-out", HELD_OUT)] {
            let Accuracy { precision, recall } = measure(set);
            table += &format!("| {name} | {precision:.2} | {recall:.2} |\n");
        }
        crate::testing::assert_generated("docs/learnings.md", &table);
    }
}
