//! All that a rewriter may do to a skill: SkillOpt's four edits, and giving it a new description.

use serde::{Deserialize, Serialize};

use crate::core::{skill::fix, sys::text};

/// The most edits that are taken from one reply.
pub const MAX_EDITS: usize = 4;
/// The most characters that one edit may add or remove.
pub const LONGEST_EDIT: usize = 1500;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Edit {
    pub op: Operation,
    /// The exact text at whose first occurrence the edit is made.
    pub target: Option<String>,
    pub content: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Operation {
    Append,
    InsertAfter,
    Replace,
    Delete,
    Describe,
    /// An operation that a model has made up. Its edit is skipped.
    #[serde(other)]
    Unknown,
}

/// Makes the first few edits. It also says of each one that was skipped why it was.
pub fn apply(source: &str, edits: &[Edit]) -> (String, Vec<String>) {
    let mut text = source.to_owned();
    let mut skipped = Vec::new();
    for (edit, number) in edits.iter().take(MAX_EDITS).zip(1..) {
        if let Err(cause) = edit.apply_to(&mut text) {
            skipped.push(format!("edit {number} did not apply: {cause}"));
        }
    }
    (text, skipped)
}

impl Edit {
    fn apply_to(&self, text: &mut String) -> Result<(), &'static str> {
        let target = self.target.as_deref().unwrap_or_default();
        let content = text::with_lf(self.content.as_deref().unwrap_or_default());
        if target.chars().count() > LONGEST_EDIT || content.chars().count() > LONGEST_EDIT {
            return Err("it is too long");
        }

        let found = if target.is_empty() {
            None
        } else {
            text.find(target)
        };
        match (self.op, found) {
            (Operation::Append | Operation::InsertAfter | Operation::Describe, _)
                if content.trim().is_empty() =>
            {
                return Err("it has no content");
            }
            (Operation::Describe, _) => {
                *text =
                    fix::with_description(text, &content).ok_or("the skill has no description")?
            }
            (Operation::Append, _) | (Operation::InsertAfter, None) => {
                *text = format!("{}\n\n{}\n", text.trim_end(), content.trim())
            }
            (Operation::InsertAfter, Some(start)) => {
                let end = start + target.trim_end_matches('\n').len();
                let line_end = text[end..]
                    .find('\n')
                    .map_or(text.len(), |offset| end + offset);
                text.insert_str(line_end, &format!("\n{}", content.trim_end()));
            }
            (Operation::Replace, Some(start)) => {
                text.replace_range(start..start + target.len(), &content)
            }
            (Operation::Delete, Some(start)) => text.replace_range(start..start + target.len(), ""),
            (Operation::Replace | Operation::Delete, None) => {
                return Err("its target is not an exact quotation from the skill");
            }
            (Operation::Unknown, _) => return Err("there is no such op"),
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn edited(edits: &str) -> String {
        apply(
            "Load it.\nFire it.\n",
            &serde_json::from_str::<Vec<Edit>>(edits).unwrap(),
        )
        .0
    }

    #[test]
    fn each_operation_works_at_the_first_match() {
        assert_eq!(
            edited(r#"[{"op":"append","content":"Cool."}]"#),
            "Load it.\nFire it.\n\nCool.\n"
        );
        assert_eq!(
            edited(r#"[{"op":"insert_after","target":"Load","content":"Vent."}]"#),
            "Load it.\nVent.\nFire it.\n"
        );
        assert_eq!(
            edited(r#"[{"op":"replace","target":"it","content":"all"}]"#),
            "Load all.\nFire it.\n"
        );
        assert_eq!(
            edited(r#"[{"op":"delete","target":"Load it.\n"}]"#),
            "Fire it.\n"
        );
    }

    #[test]
    fn edits_are_bounded() {
        assert_eq!(
            edited(
                r#"[{"op":"delete","target":"Glaze"},{"op":"rewrite","content":"x"},{"op":"replace","content":"x"}]"#
            ),
            "Load it.\nFire it.\n"
        );
        assert_eq!(
            edited(&format!(
                r#"[{{"op":"append","content":"{}"}}]"#,
                "x".repeat(LONGEST_EDIT + 1)
            )),
            "Load it.\nFire it.\n"
        );
        let many = [r#"{"op":"append","content":"X"}"#; 9].join(",");
        assert_eq!(edited(&format!("[{many}]")).matches('X').count(), MAX_EDITS);
    }
}
