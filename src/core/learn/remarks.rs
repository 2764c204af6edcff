//! Finding the lasting corrections and rules in what a person types.

use super::cues::Sentence;
use crate::core::sys::text::{self, regex};

#[derive(Debug, Clone, PartialEq)]
pub struct Remark {
    /// As a learning.
    pub text: String,
    /// As it was typed.
    pub quote: String,
}

/// What the person wrote in their own words: no code, quotation, log or text that the agent added.
pub fn own_words(said: &str) -> String {
    let said = text::with_lf(&said[..said.floor_char_boundary(32 << 10)]);
    let mut said = regex!(r"(?s)```.*?(?:```|\z)|~~~.*?(?:~~~|\z)|\x22{3}.*?\x22{3}")
        .replace_all(&said, "\n\n")
        .into_owned();
    while let Some(tag) =
        regex!(r"(?m)^\s*<([a-z]+[_-][\w-]+|skill|context|instructions)[^>]*>").captures(&said)
    {
        let (start, closer) = (tag.get_match().start(), format!("</{}>", &tag[1]));
        let end = said[start..]
            .find(&closer)
            .map_or(said.len(), |at| start + at + closer.len());
        said.replace_range(start..end, "\n");
    }
    let pasted = regex!(
        r#"(?xi)^(?:\s*(?:>|//|/\*|\#|\$\ |\||@@|--\ |<|at\ \S+\(|\[?\d{4}-\d\d-\d\d|\[\w+\]|(?:npm\ )?(?:warn(?:ing)?|err(?:or)?|fatal|info|debug|hint|help|panic|fail(?:ed)?)\b[\[:!]|\S+\.\w+:\d+)
          |(?:\ {4}|\t)\s*[^\s*-] | [+-][^\s]) | [;{}]\s*$ | (?-i:^(?:WARN|ERROR|INFO)\b)"#
    );
    let introduces = regex!(
        r"(?i)\b(?:says?|said|reads|wrote|log|output|error|message|docs?|readme|excerpt|snippet|text|comment|review|translate|summari[sz]e|proofread|add (?:this|these|the following))\b[^.!?]*:\s*$"
    );
    let own = said.lines().scan(false, |quoting, line| {
        let kept = if *quoting || pasted.is_match(line) {
            ""
        } else {
            line
        };
        *quoting = introduces.is_match(line) || *quoting && !line.trim().is_empty();
        Some(kept)
    });
    own.collect::<Vec<_>>().join("\n").trim().to_owned()
}

fn sentences(line: &str) -> Vec<&str> {
    let line = line.trim().trim_start_matches(['-', '*', '•']).trim_start();
    let (mut found, mut start) = (Vec::new(), 0);
    for end in regex!(r#"`[^`]*`|"[^"]*"|(?i:\b(?:e\.g|i\.e|etc|vs)\.)|[.!?]+(?:\s+|$)"#)
        .find_iter(line)
        .filter(|end| end.as_str().starts_with(['.', '!', '?']))
    {
        found.push(line[start..end.end()].trim());
        start = end.end();
    }
    found.push(line[start..].trim());
    found
        .into_iter()
        .filter(|sentence| !sentence.is_empty())
        .collect()
}

pub fn find(said: &str) -> Vec<Remark> {
    let (own, mut remarks) = (own_words(said), Vec::new());
    for line in own.lines() {
        let sentences: Vec<_> = sentences(line).into_iter().map(Sentence::new).collect();
        let is_passing = sentences.iter().any(Sentence::is_passing);
        let (mut open, mut objected) = (false, false);
        for (index, sentence) in sentences.iter().enumerate() {
            let is_confirmed = sentences.get(index + 1).is_some_and(Sentence::confirms)
                && sentence.could_be_a_rule();
            let holds = !is_passing
                || sentence.says_it_lasts()
                || !sentence.is_passing() && sentence.is_absolute();
            let is_rule = is_confirmed || holds && sentence.is_rule(objected);
            match remarks
                .last_mut()
                .filter(|_| open && (sentence.confirms() || sentence.continues()))
            {
                Some(Remark { text, quote }) => {
                    *text = format!("{text} {}", sentence.typed);
                    *quote = format!("{quote} {}", sentence.typed);
                }
                None if is_rule => remarks.push(Remark {
                    text: worded(sentence.core),
                    quote: sentence.typed.to_owned(),
                }),
                None => {}
            }
            (open, objected) = (is_rule, objected || sentence.objects);
        }
    }
    remarks
}

/// Without the words that only say that it is a rule.
fn worded(core: &str) -> String {
    let framing = regex!(
        r"(?i)^(?:from (?:now|here) on|(?:going|moving) forward|in (?:the )?future|next time|remember(?: that)?|keep in mind(?: that)?|i(?:'ve| have| already)? told you(?: before| already)?:)[\s,:]+(?:please )?"
    );
    let rest = framing.replace(core, "");
    let mut letters = rest.chars();
    // A first word such as `pnpm` or `camelCase` is a name, and keeps its case.
    let is_plain_word = regex!(r"^(?:always|never|use|don|do|we|stop|keep|put|prefer|avoid|our|the|all|every|in|when\w*|make|run|write|add|no|only|please)\b").is_match(&rest);
    if is_plain_word {
        letters
            .next()
            .into_iter()
            .flat_map(char::to_uppercase)
            .chain(letters)
            .collect()
    } else {
        rest.into_owned()
    }
}

#[cfg(test)]
mod tests {
    /// Precision and recall on a set of model-written, model-labelled messages.
    fn measure(set: &str) -> (f64, f64) {
        let rows: Vec<(String, bool)> = serde_json::from_str(set).unwrap();
        let count = |found, lasting| {
            rows.iter()
                .filter(|row| (!super::find(&row.0).is_empty(), row.1) == (found, lasting))
                .count() as f64
        };
        (
            count(true, true) / (count(true, true) + count(true, false)),
            count(true, true) / (count(true, true) + count(false, true)),
        )
    }

    #[test]
    fn the_published_figures_hold() {
        let sets = [
            include_str!("../../../tests/fixtures/remarks-development.json"),
            include_str!("../../../tests/fixtures/remarks-held-out.json"),
        ];
        let rows = ["development", "held-out"]
            .into_iter()
            .zip(sets.map(measure))
            .map(|(name, (precision, recall))| {
                format!("| {name} | {precision:.2} | {recall:.2} |\n")
            });
        crate::testing::assert_generated(
            "docs/learnings.md",
            &format!(
                "| Set | Precision | MemoryStatus |\n|---|---|---|\n{}",
                rows.collect::<String>()
            ),
        );
    }
}
