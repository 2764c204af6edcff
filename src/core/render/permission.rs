//! A forecast of whether Claude Code lets a skill's command run. It never asks, so a refusal aborts the skill.

use std::path::Path;

use crate::core::{
    host::{Skill, settings::claude::Layers},
    skill::problem::{Code, Problem},
    sys::{
        env::Env,
        file,
        text::{self, regex},
        wildcard::Wildcard,
    },
};

const READ_ONLY: &[&str] = &[
    "[", "basename", "cat", "cd", "cut", "date", "df", "diff", "dirname", "du", "echo", "false",
    "file", "find", "grep", "head", "id", "jq", "ls", "nl", "printf", "pwd", "readlink",
    "realpath", "rg", "seq", "sleep", "sort", "stat", "tail", "test", "tr", "tree", "true",
    "uname", "uniq", "wc", "which", "whoami",
];
const READ_ONLY_GIT: &[&str] = &[
    "blame",
    "branch",
    "describe",
    "diff",
    "grep",
    "log",
    "ls-files",
    "merge-base",
    "remote",
    "rev-list",
    "rev-parse",
    "shortlog",
    "show",
    "status",
    "tag",
];

pub struct Permissions<'a> {
    allow: Vec<&'a str>,
    deny: Vec<&'a str>,
    bypassed: bool,
}

impl<'a> Permissions<'a> {
    pub fn new(layers: &'a Layers, skill: &'a Skill) -> Self {
        let from_settings = layers
            .0
            .iter()
            .flat_map(|(_, settings)| &settings.permissions.allow);
        Self {
            allow: from_settings
                .chain(skill.allowed_tools().into_iter().flatten())
                .map(String::as_str)
                .collect(),
            deny: layers
                .0
                .iter()
                .flat_map(|(_, settings)| &settings.permissions.deny)
                .map(String::as_str)
                .collect(),
            bypassed: layers.last(|settings| settings.permissions.default_mode.as_deref())
                == Some("bypassPermissions"),
        }
    }

    /// Why the command would be refused.
    pub fn refusal(&self, env: &Env, script: &str) -> Option<String> {
        let steps = steps(script);
        if let Some(rule) = self
            .deny
            .iter()
            .find(|rule| steps.iter().any(|step| covers(rule, step)))
        {
            return Some(format!("the rule {rule} denies it"));
        }
        if self.bypassed
            || self
                .allow
                .iter()
                .any(|rule| matches!(*rule, "Bash" | "Bash(*)"))
        {
            return None;
        }
        let unquoted = regex!(r"'[^']*'").replace_all(script, "''");
        if steps
            .iter()
            .any(|step| regex!(r"^(?:for|while|until|case|if)\s").is_match(step))
        {
            return Some("a loop or a branch cannot be checked".into());
        }
        if unquoted.contains("$(") || unquoted.contains('`') {
            return Some("a command substitution cannot be checked".into());
        }
        steps
            .iter()
            .filter(|step| !self.allow.iter().any(|rule| covers(rule, step)))
            .find_map(|step| needs_a_rule(env, step))
    }
}

pub fn warning(env: &Env, permissions: &Permissions, script: &str) -> Option<Problem> {
    let cause = permissions.refusal(env, script)?;
    let command = text::shorten(&text::one_line(script), 48);
    Some(Problem::new(
        Code::PermissionRefused,
        format!("Claude Code's permissions would refuse `{command}` and abort the skill: {cause}"),
    ))
}

/// The simple commands of a script, without redirections that write nothing.
fn steps(script: &str) -> Vec<String> {
    let quiet = regex!(r"\s*(?:\d?>&\d|[\d&]?>\s*/dev/null)").replace_all(script, "");
    let simple = regex!(r#"(?:'[^']*'|"[^"]*"|\\.|[^;&|\n])+"#).find_iter(&quiet);
    simple
        .map(|step| step.as_str().trim().to_owned())
        .filter(|step| !step.is_empty())
        .collect()
}

fn covers(rule: &str, step: &str) -> bool {
    let Some(pattern) = rule
        .strip_prefix("Bash(")
        .and_then(|rest| rest.strip_suffix(')'))
    else {
        return rule == "Bash";
    };
    match pattern.strip_suffix(":*").or(pattern.strip_suffix(" *")) {
        Some(prefix) => {
            Wildcard::new(prefix).matches(step)
                || Wildcard::new(&format!("{prefix} *")).matches(step)
        }
        None => Wildcard::new(pattern).matches(step),
    }
}

fn needs_a_rule(env: &Env, step: &str) -> Option<String> {
    let words = shlex::split(step).unwrap_or_default();
    let (program, operands) = words.split_first()?;
    let first = operands.first().map_or("", String::as_str);
    let only_reads = match program.as_str() {
        "git" => READ_ONLY_GIT.contains(&first),
        "sed" => first == "-n",
        "find" => !operands
            .iter()
            .any(|word| word.starts_with("-exec") || word == "-delete"),
        other => READ_ONLY.contains(&other) || operands == ["--version"],
    };
    let leaves_project = |word: &&String| {
        let is_path =
            word.starts_with(['/', '~']) || word.starts_with("..") || word.starts_with("$HOME");
        is_path
            && *word != "/dev/null"
            && (word.starts_with('$')
                || !file::resolve(&env.expand(Path::new(word))).starts_with(env.project()))
    };
    if !only_reads {
        Some(format!("no rule allows {program}"))
    } else if regex!(r#"'[^']*'|"[^"]*""#)
        .replace_all(step, "")
        .contains('>')
    {
        Some("it writes to a file".into())
    } else {
        let takes_paths = !matches!(program.as_str(), "echo" | "printf" | "sed" | "tr");
        operands
            .iter()
            .find(leaves_project)
            .filter(|_| takes_paths)
            .map(|path| format!("{path} is outside the project"))
    }
}
