//! Which other skills a skill needs: those into whose folders it links, and those that it says it requires.

use std::collections::BTreeSet;

use super::frontmatter;
use crate::core::sys::text::regex;

const DEMAND: &str = r"(?ix)\brequire[sd]?\b | \bprerequisites?\b | \bdepends\ on\b | \bdependenc(?:y|ies)\W*$
    | \bmust\ (?:first\ |also\ )?(?:use|load|invoke|read|run|install|have|understand)\b | \b(?:load|invoke)\b.*\bfirst\b";
const NO_DEMAND: &str = r"(?i)\b(?:not|never|no|if|optional(?:ly)?|unless)\b|n't\b|\brequired by\b";
/// A name as a reference to a skill. In a plain sentence, a name such as "review" is only a word.
const REFERENCE: &str = r"(?x)[`*/$\[] (?:[\w-]+:)? (?<a>[\w-]+) | \b[\w-]+:(?<b>[\w-]+) | \b(?<c>[\w-]+)[`*]*\ skill\b | \bskill:?\ (?<d>[\w-]+) | \b(?<e>\w+(?:-\w+)+)";
const FIELDS: [&str; 5] = [
    "requires",
    "depends",
    "depends_on",
    "depends-on",
    "dependencies",
];

/// Which of these names one of a skill's texts needs. A passing mention is no need.
pub fn among(source: &str, names: &[&str]) -> Vec<String> {
    if !names.iter().any(|name| source.contains(name)) {
        return Vec::new();
    }
    let fields = frontmatter::parse(source, &frontmatter::layout(source)).map;
    let mut needed: BTreeSet<String> = BTreeSet::new();
    for holder in [&fields, fields.get("metadata")] {
        for field in FIELDS.map(|key| holder.get(key)) {
            let written = field
                .strings()
                .chain(field.get("skills").strings())
                .chain(field.scalar());
            needed.extend(
                written
                    .flat_map(|list| list.split([',', ' ', ':']))
                    .map(str::to_owned),
            );
        }
    }
    needed.extend(
        regex!(r"\.\./(?:\.\./)*(?:skills/)?([\w-]+)[/)]")
            .captures_iter(source)
            .map(|link| link[1].to_owned()),
    );

    // A heading or a line that ends in a colon makes its demand of the list below it.
    let mut is_under_demand = false;
    for line in frontmatter::body(source)
        .lines()
        .map(str::trim)
        .filter(|line| !line.is_empty())
    {
        let is_item = regex!(r"^(?:[-*+]|\d+\.)\s").is_match(line);
        let is_demand =
            |words: &str| regex!(DEMAND).is_match(words) && !regex!(NO_DEMAND).is_match(words);
        for (position, sentence) in regex!(r"[.!?;]\s").split(line).enumerate() {
            if is_demand(sentence)
                || (is_item
                    && is_under_demand
                    && position == 0
                    && !regex!(NO_DEMAND).is_match(sentence))
            {
                let references = regex!(REFERENCE).captures_iter(sentence);
                needed.extend(references.filter_map(|found| {
                    Some(found.iter().skip(1).flatten().next()?.as_str().to_owned())
                }));
            }
        }
        if !is_item {
            is_under_demand = is_demand(line)
                && (line.starts_with('#') || line.trim_end_matches('*').ends_with(':'));
        }
    }
    needed
        .into_iter()
        .filter(|name| names.contains(&name.as_str()))
        .collect()
}

#[cfg(test)]
mod tests {
    fn needs(source: &str) -> Vec<String> {
        super::among(source, &["warp", "dye"])
    }

    #[test]
    fn a_demand_or_a_link_is_a_need() {
        for source in [
            "**REQUIRED SUB-SKILL:** Use kit:warp first.",
            "Read [this](../warp/notes.md).",
            "This requires the warp skill.",
            "## Prerequisites\n\n- **warp** sets the loom up\n\n## See also\n\n- `dye`",
            "---\nmetadata:\n  requires: [warp]\n---\n",
        ] {
            assert_eq!(needs(source), ["warp"], "{source}");
        }
    }

    #[test]
    fn a_mention_is_none() {
        for source in [
            "See also the `warp` skill.",
            "You must use a good dye.",
            "It does not require `warp`.",
            "Required by `warp`.",
        ] {
            assert_eq!(needs(source), [""; 0], "{source}");
        }
    }
}
