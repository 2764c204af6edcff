//! Finding the lasting corrections and rules in what a person types.

use super::cues::{Sentence, Sign};
use crate::core::sys::{text, text::regex};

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
      |(?:\ {4}|\t)\s*[^\s*-] | [+-][^\s]) | [;{}]\s*$ | (?-i:^(?:WARN|ERROR|INFO|HIGH|MED|LOW)\b|\w(?:Warning|Error|Exception):|\bRecommendation:)"#;
/// A line that announces somebody else's text with a colon: "The docs say:".
const QUOTE_INTRODUCTION: &str = r"(?i)\b(?:says?|said|reads|wrote|log|output|error|message|docs?|readme|excerpt|snippet|text|comment|review|translate|summari[sz]e|proofread|add (?:this|these|the following))\b[^.!?]*:\s*$";
/// What shows a whole message to be a document or a model's output: a heading, a table, bold labels or a speaker.
const DOCUMENT: &str = r"(?m)^(?:#{1,4} \S|\|.*\|\s*$|\s*(?:[-*]|\d+\.) \*\*|\*\*[^*\n]+\*\*:?\s*$|(?:Assistant|AI|ChatGPT|Claude):|(?:Certainly|Absolutely)[!,] )";

/// An item of a list.
const LIST_ITEM: &str = r"^\s*(?:[-*•]|\d+[.)])\s";

/// A line that announces rules: "Some ground rules:".
const RULES_INTRODUCTION: &str =
    r"(?i)\b(?:rules?|conventions|remember|from now on|going forward)\b[^.!?]*$";

/// A longer message, in bytes, is taken for the brief of one task, even if it says "always".
const LONGEST_REMARK: usize = 700;

/// The opening words that only say that a rule follows: "From now on,".
const RULE_PREAMBLE: &str = r"(?i)^(?:from (?:now|here) on|(?:going|moving) forward|in (?:the )?future|next time[,:]|remember(?: that| to)?|keep in mind(?: that)?|i(?:'ve| have| already)? told you(?: before| already)?:)[\s,:]+(?:please )?";
/// The common English words, in lower case, that a rule starts with.
const PLAIN_FIRST_WORD: &str = r"^(?:always|never|use|don|do|we|stop|keep|put|prefer|avoid|our|the|all|every|in|when\w*|make|run|write|add|no|only|please)\b";

/// A lasting correction or rule that a person has typed.
#[derive(Debug, Clone, PartialEq)]
pub struct Remark {
    /// The rule, worded as a learning.
    pub text: String,
    /// The rule as it was typed.
    pub quote: String,
    pub firmness: Firmness,
}

/// How sure it is that the person meant a rule to last.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Firmness {
    /// They have said so, with "always", "never" or "from now on".
    Explicit,
    Implied,
}

impl Remark {
    fn new(sentence: &Sentence, sign: Sign) -> Self {
        Self {
            firmness: match sign {
                Sign::Lasting | Sign::Absolute => Firmness::Explicit,
                Sign::Custom => Firmness::Implied,
            },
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
    let mut remarks = Vec::new();
    let typed = without_blocks(said);
    if regex!(DOCUMENT).is_match(&typed) {
        return remarks;
    }

    let words = blank_pasted_lines(&typed);
    let is_brief = words.len() > LONGEST_REMARK;
    let mut lists_rules = false;
    for line in words.lines() {
        // The items of a list are the steps or the requirements of one task, unless they are announced as rules.
        let is_item = regex!(LIST_ITEM).is_match(line);
        let is_about_task = if is_item { !lists_rules } else { is_brief };
        remarks.extend(remarks_in_line(line, is_about_task));
        if !is_item && !line.trim().is_empty() {
            lists_rules = regex!(RULES_INTRODUCTION).is_match(line);
        }
    }
    remarks
}

/// In a line that is about one task, only a sentence that says that it lasts is a rule.
fn remarks_in_line(line: &str, mut is_about_task: bool) -> Vec<Remark> {
    let sentences = Sentence::all_in(line);
    is_about_task |= sentences.iter().any(Sentence::is_temporary);

    let mut remarks: Vec<Remark> = Vec::new();
    let mut follows_rule = false;
    for (index, sentence) in sentences.iter().enumerate() {
        let is_confirmed =
            sentences.get(index + 1).is_some_and(Sentence::confirms) && sentence.could_be_a_rule();
        let sign = match sentence.sign() {
            Some(Sign::Lasting) if !sentence.typed.ends_with(':') => Some(Sign::Lasting),
            _ if is_about_task || sentence.typed.ends_with(':') => None,
            None if is_confirmed => Some(Sign::Custom),
            sign => sign,
        };

        let adds_to_rule = follows_rule && (sentence.confirms() || sentence.continues());
        if adds_to_rule && let Some(remark) = remarks.last_mut() {
            remark.append(sentence);
        } else if let Some(sign) = sign {
            remarks.push(Remark::new(sentence, sign));
        }
        follows_rule = sign.is_some();
        is_about_task |= sign.is_none() && sentence.specifies_a_feature();
    }
    remarks
}

/// Words a statement as a learning: without the words that only say that it is a rule, and with a
/// capital.
fn as_learning(statement: &str) -> String {
    let rule = regex!(RULE_PREAMBLE).replace(statement, "");
    // A first word such as `pnpm` or `camelCase` is a name, and keeps its case.
    if regex!(PLAIN_FIRST_WORD).is_match(&rule) {
        text::capitalise(&rule)
    } else {
        rule.into_owned()
    }
}

/// What the person wrote in their own words: no code, quotation, log or text that the agent added.
pub fn own_words(said: &str) -> String {
    blank_pasted_lines(&without_blocks(said))
}

/// The start of a message, without its fenced blocks and the text that the agent added.
fn without_blocks(said: &str) -> String {
    let start = text::with_lf(&said[..said.floor_char_boundary(MESSAGE_LIMIT)]);
    let mut message = regex!(FENCED_BLOCK)
        .replace_all(&start, "\n\n")
        .into_owned();
    remove_agent_blocks(&mut message);
    message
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

/// Empties each line that looks pasted, and the paragraph after an introduction.
fn blank_pasted_lines(message: &str) -> String {
    let mut lines = Vec::new();
    let mut is_quoting = false;
    let mut has_quoted = false;
    for line in message.lines() {
        let is_pasted = is_quoting || regex!(PASTED_LINE).is_match(line);
        lines.push(if is_pasted { "" } else { line });

        if regex!(QUOTE_INTRODUCTION).is_match(line) {
            is_quoting = true;
            has_quoted = false;
        } else if line.trim().is_empty() {
            is_quoting &= !has_quoted;
        } else {
            has_quoted = true;
        }
    }
    lines.join("\n").trim().to_owned()
}

#[cfg(test)]
mod tests {
    use super::{Firmness, find};

    /// Model-written, model-labelled messages, of which about one in ten is a lasting rule.
    const EVERYDAY_TALK: &str = include_str!("../../../tests/fixtures/remarks.json");

    /// `BLESS=1` rewrites the manual's table, but never these thresholds.
    const LEAST_PRECISION: f64 = 0.9;
    const LEAST_RECALL: f64 = 0.5;

    #[test]
    fn few_findings_in_everyday_talk_are_false() {
        let messages: Vec<(String, bool)> = serde_json::from_str(EVERYDAY_TALK).unwrap();
        let (rules, others): (Vec<_>, Vec<_>) =
            messages.iter().partition(|(_, is_lasting)| *is_lasting);
        let count_found = |set: &[&(String, bool)]| {
            set.iter()
                .filter(|(message, _)| !find(message).is_empty())
                .count()
        };
        let found = count_found(&rules);
        let mistaken = count_found(&others);

        let precision = found as f64 / (found + mistaken) as f64;
        let recall = found as f64 / rules.len() as f64;
        assert!(precision >= LEAST_PRECISION, "the precision is {precision}");
        assert!(recall >= LEAST_RECALL, "the recall is {recall}");

        let table = format!(
            "| Messages | Lasting rules | Rules found | Other messages taken for rules |\n|---|---|---|---|\n| {} | {} | {found} | {mistaken} |\n",
            messages.len(),
            rules.len()
        );
        crate::testing::assert_generated("docs/learnings.md", &table);
    }

    #[test]
    fn each_kind_of_talk_that_only_looks_like_a_rule_is_passed_over() {
        for message in [
            "The export should always include a header row.",
            "Add a bin. Never delete a pot at once.",
            "Steps:\n1. Always start from the left shelf",
            "Use the blue glaze, not the green.",
            "The timer never stops.",
            "always cracking on cooling",
            "The test passes with no exceptions.",
            "Going back works, but going forward breaks the log.",
            "From now on use tabs, but only for this PR.",
            "In the future, I want a dark mode.",
            "Next time the kiln starts, show a banner.",
            "Here is the error:\n\nAlways use HTTPS.",
            "The docs say: always vent first.",
            "Never do that again.",
            "Use a larger font for future firings.",
            "Stop firing and tell me why.",
            "Never use wool here, ¿verdad?",
            "Always use linen って本当ですか",
            "Never run the slow tests, for now.",
            "## Plan\n\nAlways validate the input.",
            "ERROR always set the cone first",
            "In the future we might add a second kiln.",
        ] {
            assert_eq!(find(message), [], "{message}");
        }
    }

    #[test]
    fn a_learning_drops_only_the_words_that_announce_it() {
        let text = |message| find(message).remove(0).text;
        assert_eq!(
            text("Please remember to always vent first"),
            "Always vent first"
        );
        assert_eq!(
            text("Next time you fire, vent first."),
            "Next time you fire, vent first."
        );
    }

    #[test]
    fn only_what_is_said_to_last_is_explicit() {
        let firmness = |message| find(message)[0].firmness;
        assert_eq!(firmness("From now on, vent first."), Firmness::Explicit);
        assert_eq!(
            firmness("Two rules:\n- never stack glazed pots"),
            Firmness::Explicit
        );
        assert_eq!(firmness("Stop using lead glazes."), Firmness::Implied);
    }
}
