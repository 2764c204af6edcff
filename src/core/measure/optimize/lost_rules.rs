//! What a rewrite no longer says. Without a measurement, that is all that can warn of a loss.

use crate::core::{
    skill::{frontmatter, ranking::terms},
    sys::{text, text::regex},
};

/// The source's sentences and items of which no two neighbouring ones in the candidate have half the words.
pub fn between(source: &str, candidate: &str) -> Vec<String> {
    let kept = statements(candidate);
    let mut passages: Vec<_> = kept
        .windows(2)
        .map(|pair| terms::distinct(&pair.join(" ")))
        .collect();
    passages.extend(kept.first().map(|only| terms::distinct(only)));

    let mut lost = Vec::new();
    for statement in statements(source) {
        if candidate.contains(statement) {
            continue;
        }
        let words = terms::distinct(statement);
        let is_restated = passages.iter().any(|passage| {
            2 * words.iter().filter(|word| passage.contains(word)).count() > words.len()
        });
        if words.len() >= 2 && !is_restated {
            lost.push(text::one_line(statement));
        }
    }
    lost
}

fn statements(skill: &str) -> Vec<&str> {
    let parts = regex!(r"[^\n]+?(?:[.!?]\s|\n|$)").find_iter(frontmatter::body(skill));
    parts
        .map(|part| part.as_str().trim())
        .filter(|part| !part.is_empty() && !part.starts_with('#'))
        .collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_reworded_rule_is_kept_and_a_deleted_one_is_lost() {
        let source = "# Kiln\n\nYou should always load the shelves from the bottom. Never open a hot door.\n- Vent for an hour\n";
        let candidate = "# Kiln\n\nLoad shelves from the bottom.\n- Vent for an hour\n";
        assert_eq!(
            super::between(source, candidate),
            ["Never open a hot door."]
        );
    }
}
