//! Finding the answer in a model's reply, among its reasoning, a code fence and its remarks.

use std::ops::Range;

use crate::core::{
    skill::markdown,
    sys::{
        error::{Error, Result},
        text,
        text::regex,
    },
};

const REASONING_STARTS: &str = "<think>";
const REASONING_ENDS: &str = "</think>";
/// How an answer may start, and reasoning does not: with frontmatter, a JSON object or a code fence.
const ANSWER_STARTS: &[&str] = &["---", "{", "```", "~~~"];
/// How many of the last fence lines are tried as the end of the fence around a reply.
const CLOSERS_TRIED: usize = 20;

/// Finds the answer in a reply. One that breaks off in its reasoning or inside its fence is an error.
pub fn answer_in(reply: &str) -> Result<&str> {
    let without_reasoning = after_reasoning(reply.trim())?.trim();
    let answer = out_of_fence(without_reasoning)?.trim();
    if answer.is_empty() {
        return Err(Error::failed("the model's reply was empty")
            .hint("Try again, or choose another model."));
    }
    Ok(answer)
}

fn cut_off(place: &str) -> Error {
    Error::failed(format!("the model's reply was cut off {place}"))
        .hint("Try again, or choose another model.")
}

/// The part of a reply that follows the model's reasoning, or all of a reply that has none.
fn after_reasoning(reply: &str) -> Result<&str> {
    let starts_with_reasoning = reply.starts_with(REASONING_STARTS);
    let Some((before, after)) = reply.split_once(REASONING_ENDS) else {
        if starts_with_reasoning {
            return Err(cut_off("in its reasoning"));
        }
        return Ok(reply);
    };
    if starts_with_reasoning {
        return Ok(after);
    }

    // Some chat templates put the opening tag in the prompt. But a skill may also speak of these tags.
    let starts_with_answer = ANSWER_STARTS.iter().any(|start| reply.starts_with(start));
    let is_quoted = before.contains(REASONING_STARTS) || before.ends_with(['`', '"', '\'']);
    if starts_with_answer || is_quoted {
        return Ok(reply);
    }
    Ok(after)
}

/// Matches a reply up to the end of the line that opens a code fence, after at most five lines of remarks.
/// Its first group is the signs of the fence.
fn opening_fence() -> &'static regex::Regex {
    regex!(r"\A(?:[^\n`~#-].*\n\s*){0,5}?(`{3,}|~{3,})[\w-]*[ \t]*\r?\n")
}

/// The text inside a fence that wraps the whole reply, or that wraps a skill between remarks about it.
fn out_of_fence(reply: &str) -> Result<&str> {
    let Some(opening) = opening_fence().captures(reply) else {
        return Ok(reply);
    };
    let fence = &opening[1];
    let rest = &reply[opening[0].len()..];
    let starts_with_fence = reply.starts_with(fence);
    let holds_skill = rest.trim_start().starts_with("---");
    if !starts_with_fence && !holds_skill {
        return Ok(reply);
    }

    let Some(closer) = closing_line(rest, fence) else {
        // Small models put the closing fence at the end of their last line.
        return match rest.strip_suffix(fence) {
            Some(inside) if !inside.ends_with('\n') => Ok(inside),
            _ => Err(cut_off("before its code fence was closed")),
        };
    };
    let ends_with_fence = rest[closer.end..].trim().is_empty();
    if ends_with_fence || holds_skill {
        return Ok(&rest[..closer.start]);
    }
    Ok(reply)
}

/// The line that closes `fence`: the last one with only whole code blocks before and after it.
fn closing_line(text: &str, fence: &str) -> Option<Range<usize>> {
    let mut closers = Vec::new();
    for (start, line) in text::lines(text) {
        let signs = line.trim();
        if signs.starts_with(fence) && signs.chars().all(|sign| fence.contains(sign)) {
            closers.push(start..start + line.len());
        }
    }

    let is_balanced = |closer: &Range<usize>| {
        !markdown::leaves_fence_open(&text[..closer.start])
            && !markdown::leaves_fence_open(&text[closer.end..])
    };
    closers
        .into_iter()
        .rev()
        .take(CLOSERS_TRIED)
        .find(is_balanced)
}

#[cfg(test)]
mod tests {
    use super::answer_in;

    const SKILL: &str = "---\nname: a\n---\n```sh\nls\n```\n\n```\nplain\n```\nThe end.";

    #[test]
    fn reasoning_remarks_and_the_outer_fence_go() {
        for reply in [
            SKILL.to_owned(),
            format!("````markdown\n{SKILL}\n````\n"),
            format!("Here it is:\n\n```md\n{SKILL}\n```\n\nEnjoy."),
            format!("Sure.\nHere is `SKILL.md`:\n```\n{SKILL}\n```"),
            format!("```markdown\n{SKILL}\n```\n\nI shortened `a`."),
            format!("```markdown\n{SKILL}\n```\nI changed:\n```diff\n-x\n```"),
            format!("<think>Hm.</think>\n{SKILL}"),
            format!("The user wants it shorter.\n</think>\n\n```\n{SKILL}\n```"),
        ] {
            assert_eq!(answer_in(&reply).unwrap(), SKILL, "{reply}");
        }
    }

    #[test]
    fn a_skill_that_speaks_of_reasoning_tags_stays_whole() {
        for skill in [
            "---\nname: a\n---\nCut all before </think> away.",
            "# Tags\n\nStrip `</think>` first.",
        ] {
            assert_eq!(answer_in(skill).unwrap(), skill);
        }
    }

    #[test]
    fn half_a_reply_is_no_answer() {
        for reply in [
            "<think>Let me see".to_owned(),
            format!("```markdown\n{SKILL}"),
        ] {
            assert!(
                answer_in(&reply).unwrap_err().message.contains("cut off"),
                "{reply}"
            );
        }
    }
}
