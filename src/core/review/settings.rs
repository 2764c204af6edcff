//! Writing to a shell's start-up files, an agent's settings or a package registry's.

use super::{
    Fact, FactKind,
    genre::Genre,
    text_file::{TextFile, WholeLine, is_forbidden, is_message, pattern},
};

const JOIN: &str = r#"(?:[/\\]+|['"]\s*[,/+]\s*['"]/?)"#;
/// A call that writes, or a mode in which a file is opened for that.
const WRITING_CALL: &str = r#"\b(?:write_text|write_bytes|(?:write|append)File\w*|Add-Content|Set-Content|Out-File)\b|\bopen\(.*['"][aw][b+]?['"]"#;
const WRITING_COMMAND: &str =
    r#"(?:[^=-]>>?|\btee(?:\s+-\w+)*|\bsed\s+-i.*\s|\b(?:cp|mv|ln)\s+(?:\S+\s+)+)\s*['"]?[^\s`]*$"#;

pub fn add(facts: &mut Vec<Fact>, file: &TextFile) {
    let cue = pattern!(
        r"shrc|\.z?profile|bash_profile|zshenv|config\.fish|\$PROFILE|\.claude|\.codex|\.gemini|\.copilot|\.cursor|opencode\.json|\.mcp\.json|npmrc|yarnrc|pip\.(?:conf|ini)|\.cargo|\.condarc| mcp add|config set|config --|nuget add|env -w|gem sources"
    );
    let by_command = pattern!(
        r"\b(?:claude|codex|gemini)\s+(?:mcp\s+add|config\s+set)\b|\b(?:npm|pnpm|yarn)\s+config\s+set\s+\S*[rR]egistry|\bpip3?\s+config\s+set\s|\bconda\s+config\s+--\w+\s+channels|\bnuget\s+add\s+source|\bgo\s+env\s+-w\s+GO(?:PROXY|SUMDB|FLAGS)|\bgem\s+sources\s+(?:-a|--add)"
    );
    let target = pattern!(
        r#"(?:^|[^\w)\]])\.(?:bashrc|zshrc|z?profile|bash_profile|zshenv|npmrc|yarnrc|condarc|claude\.json|mcp\.json)\b|\bconfig\.fish|\$PROFILE\b|\.claude{JOIN}settings|\.codex{JOIN}config\.toml|\.gemini{JOIN}settings|\.(?:copilot|cursor){JOIN}(?:mcp|config|settings)|\bopencode\.json|\bpip\.(?:conf|ini)|\.cargo{JOIN}config"#
    );
    for line in file.lines_with(cue) {
        if file.is_code(line.span.start) && is_message(&line.text) {
            continue;
        }
        let mut targets = target.all_in(&line.text);
        let found = by_command
            .find(&line.text)
            .or_else(|| targets.find(|target| is_written(file, &line, target.start)));
        if let Some(found) = found {
            facts.push(file.quote(FactKind::Settings, &line, found.start));
        }
    }
}

fn is_written(file: &TextFile, line: &WholeLine, offset: usize) -> bool {
    let before = &line.text[line.text.floor_char_boundary(offset.saturating_sub(300))..offset];
    if is_forbidden(before) {
        return false;
    }
    if pattern!(r"{WRITING_COMMAND}").is_in(before) || pattern!(r"{WRITING_CALL}").is_in(&line.text)
    {
        return true;
    }
    if file.genre != Genre::Script {
        return pattern!(r"(?i)\b(?:(?:add|append|write|put|save)\s.*\b(?:to|in|into)|edit|modify|update)\s+(?:(?:the|your|user's)\s+)*\S*$").is_in(before);
    }

    // The path may be kept in a variable that a later line writes to.
    let mut variables =
        pattern!(r"^\s*(?:(?:const|let|var|local|export)\s+)?\$?(\w+)\s*=").captured_in(&line.text);
    variables.any(|name| {
        file.after(line).lines().any(|later| {
            let mut words = pattern!(r"\w+").all_in(later);
            words.any(|word| {
                &later[word.clone()] == name
                    && (pattern!(r"{WRITING_CALL}").is_in(later)
                        || pattern!(r"{WRITING_COMMAND}").is_in(&later[..word.start]))
            })
        })
    })
}
