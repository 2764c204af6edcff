//! Taking a model's work out of the chat that it has put around it, so that none of that enters a skill.

use crate::core::{
    model::reply,
    skill::header::Header,
    sys::{
        error::{Error, Result},
        text,
        text::regex,
    },
};

/// How a remark to the person who asked starts.
const REMARK: &str = r"(?i)^[*_(]*(?:i\b|i'|let me\b|here(?:'s| is| are)\b|hope\b|sure\b|certainly\b|feel free\b|would you\b|if you(?:'d| would| want| need| prefer)|(?:this|the) (?:new |revised |updated |rewritten |shorter )(?:version|file|skill|description)|this (?:version|revision|rewrite|description|should|keeps)|(?:summary of |key |main )?changes(?: made)?\b[*_]*:|summary of changes|note: i\b)";

/// The text between two tags, which is where the model was asked to put its work.
fn tagged<'a>(reply: &'a str, tag: &str) -> Result<Option<&'a str>> {
    let Some((_, rest)) = reply.split_once(&format!("<{tag}>")) else {
        return Ok(None);
    };
    match rest.rsplit_once(&format!("</{tag}>")) {
        Some((inside, _)) => reply::answer_in(inside).map(Some),
        None => Err(Error::failed("the model's reply was cut off")
            .hint("Try again, or choose another model.")),
    }
}

/// The new version of `source` in a reply.
pub fn file_in<'a>(reply: &'a str, source: &str) -> Result<&'a str> {
    if let Some(file) = tagged(reply, "new_file")? {
        return Ok(file);
    }

    let mut file = reply;
    if source.starts_with("---")
        && let Some(start) = regex!(r"(?m)^---\r?\n[\w-]+:").find(file)
    {
        file = &file[start.start()..];
    }
    // A closing remark runs from a paragraph of its own to the end, and none of it is the skill's.
    for gap in regex!(r"\n\s*\n(?:---+\s*\n\s*)?").find_iter(file) {
        let rest = &file[gap.end()..];
        let is_new = rest
            .lines()
            .all(|line| line.trim().is_empty() || !source.contains(line.trim()));
        if regex!(REMARK).is_match(rest) && is_new && !rest.contains("\n#") && !rest.contains("```")
        {
            return Ok(&file[..gap.start()]);
        }
    }
    Ok(file)
}

/// The description in a reply, on one line. A model may answer with the whole file, or with a label or quotes.
pub fn description_in(reply: &str) -> Result<String> {
    let reply = tagged(reply, "description")?.unwrap_or(reply);
    if reply.starts_with("---") {
        return Ok(text::one_line(&Header::of_text(reply).description));
    }
    let is_chat = |line: &&str| {
        line.trim().is_empty() || line.trim_end().ends_with(':') || regex!(REMARK).is_match(line)
    };
    let lines: Vec<_> = reply
        .lines()
        .skip_while(is_chat)
        .take_while(|line| !is_chat(line))
        .collect();
    let line = text::one_line(&lines.join(" "));
    Ok(regex!(r"(?i)^(?:>|description:)\s*")
        .replace(&line, "")
        .trim_matches('"')
        .to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    const FILE: &str = "---\nname: kiln\n---\nFire slowly.\n\nIf you need heat, wait.";

    #[test]
    fn chat_around_a_file_is_dropped() {
        for reply in [
            FILE.to_owned(),
            format!("Sure!\n<new_file>\n{FILE}\n</new_file>\nAnything else?"),
            format!("Here is the file:\n\n{FILE}\n\nI made it shorter.\n\nLet me know!"),
            format!("{FILE}\n\n---\n\n**Changes made:**\n- Cut a line"),
        ] {
            assert_eq!(file_in(&reply, FILE).unwrap(), FILE, "{reply}");
        }
        assert!(file_in("<new_file>\n---\nname: ki", FILE).is_err());
    }

    #[test]
    fn chat_around_a_description_is_dropped() {
        for reply in [
            "Fires pots.",
            "Try <description>Fires pots.</description>!",
            "A better one:\n\n\"Fires pots.\"\n\nThis should help.",
            "description: Fires pots.",
        ] {
            assert_eq!(description_in(reply).unwrap(), "Fires pots.", "{reply}");
        }
    }
}
