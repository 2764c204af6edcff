//! A forecast of whether Claude Code lets a skill's command run. It never asks, so a refusal aborts the skill.
//!
//! Only a refusal is ever forecast, and only where it is certain.

use std::{cell::OnceCell, path::Path};

use super::{
    read_only::{self, Leeway},
    settings,
    settings::Layer,
};
use crate::core::{
    agent::{
        Scope, Skill,
        prompt::permissions::{CommandRules, Permissions},
        settings::Reader,
    },
    change::Plan,
    sys::{
        config_file, config_file::Dialect, env::Env, error::Result, text::regex, wildcard::Wildcard,
    },
};

/// The rule that lets skilldeck's loader run, and nothing else.
const LOADER_RULE: &str = "Bash(skilldeck memory inject *)";

/// The shell's words around the commands of a branch or of a `while`, each of which is checked by itself.
const KEYWORDS: &str = r"^(?:(?:if|then|elif|else|fi|while|until|do|done|!)(?:\s+|$))+";
/// The `permissions` setting, as far as it is about Bash.
pub struct BashPermissions;

impl Permissions for BashPermissions {
    fn read(&self, env: &Env) -> Box<dyn CommandRules> {
        Box::new(BashRules::new(&settings::layers(&mut Reader::new(env))))
    }

    fn allow_loader(&self, plan: &mut Plan, env: &Env, skill: &Skill) -> Result<()> {
        allow_loader_in(plan, &settings::user_file(env))?;
        if skill.scope() == Scope::Project {
            let owner = env
                .up_to_project()
                .find(|folder| skill.root.path.starts_with(folder));
            allow_loader_in(plan, &settings::shared_file(owner.unwrap_or(env.project())))?;
            plan.note("Commit .claude/settings.json with the skill, or it aborts for teammates. Without skilldeck, they get the skill without its learnings.");
        }
        Ok(())
    }
}

fn allow_loader_in(plan: &mut Plan, path: &Path) -> Result<()> {
    plan.edit(path, |old| {
        config_file::edit_json(path, old, Dialect::Json, |root| {
            let rules = root
                .object_value_or_create("permissions")?
                .array_value_or_create("allow")?;
            if config_file::strings_in(&rules, |rule| rule == LOADER_RULE).is_empty() {
                rules.append(LOADER_RULE.into());
            }
            Some(())
        })
    })
}

/// One entry of `allow`, `deny` or a skill's `allowed-tools`, such as `Bash(git log *)`.
struct Rule {
    written: String,
    /// The commands that it is about. They are compiled on first use, since most rules are never tried.
    patterns: OnceCell<Vec<Wildcard>>,
}

impl Rule {
    fn new(written: &str) -> Self {
        Self {
            written: written.to_owned(),
            patterns: OnceCell::new(),
        }
    }

    fn covers_everything(&self) -> bool {
        self.written == "Bash" || self.written == "Bash(*)"
    }

    /// Whether the rule is about this simple command.
    fn covers(&self, command: &str) -> bool {
        let Some(pattern) = self
            .written
            .strip_prefix("Bash(")
            .and_then(|rest| rest.strip_suffix(')'))
        else {
            return self.written == "Bash";
        };
        let literal_start = pattern
            .split([' ', ':', '*', '?'])
            .next()
            .unwrap_or_default();
        if !command.starts_with(literal_start) {
            return false;
        }

        let patterns = self.patterns.get_or_init(|| {
            match pattern.strip_suffix(":*").or(pattern.strip_suffix(" *")) {
                Some(prefix) => vec![Wildcard::new(prefix), Wildcard::new(&format!("{prefix} *"))],
                None => vec![Wildcard::new(pattern)],
            }
        });
        patterns.iter().any(|pattern| pattern.matches(command))
    }
}

/// The rules of all the settings files together.
pub struct BashRules {
    allow: Vec<Rule>,
    deny: Vec<Rule>,
    /// Whether the mode or the sandbox may let anything run that is not denied.
    is_bypassed: bool,
    leeway: Leeway,
    /// Whether `disableSkillShellExecution` is set.
    is_disabled: bool,
}

impl BashRules {
    pub fn new(layers: &[Layer]) -> Self {
        let mode = settings::deciding(layers, |settings| {
            settings.permissions.default_mode.as_deref()
        });
        let mut rules = Self {
            allow: Vec::new(),
            deny: Vec::new(),
            is_bypassed: matches!(mode, Some("bypassPermissions" | "auto"))
                || settings::deciding(layers, |settings| settings.sandbox.enabled) == Some(true),
            leeway: Leeway {
                accepts_edits: mode == Some("acceptEdits"),
                has_more_folders: layers
                    .iter()
                    .any(|layer| !layer.settings.permissions.additional_directories.is_empty()),
            },
            is_disabled: settings::deciding(layers, |settings| {
                settings.disable_skill_shell_execution
            }) == Some(true),
        };
        for layer in layers {
            let permissions = &layer.settings.permissions;
            rules
                .allow
                .extend(permissions.allow.iter().map(|rule| Rule::new(rule)));
            rules
                .deny
                .extend(permissions.deny.iter().map(|rule| Rule::new(rule)));
        }
        rules
    }
}

impl CommandRules for BashRules {
    fn runs_none(&self) -> bool {
        self.is_disabled
    }

    fn refusal(&self, env: &Env, skill: &Skill, script: &str) -> Option<String> {
        let commands = simple_commands(script);
        if let Some(rule) = self
            .deny
            .iter()
            .find(|rule| commands.iter().any(|command| rule.covers(command)))
        {
            return Some(format!("the rule {} denies it", rule.written));
        }

        let of_skill: Vec<_> = skill
            .allowed_tools()
            .unwrap_or_default()
            .iter()
            .map(|rule| Rule::new(rule))
            .collect();
        let allow: Vec<_> = self.allow.iter().chain(&of_skill).collect();
        if self.is_bypassed || allow.iter().any(|rule| rule.covers_everything()) {
            return None;
        }
        if let Some(cause) = why_uncheckable(script, &commands) {
            return Some(cause.to_owned());
        }

        for command in &commands {
            let is_allowed = allow.iter().any(|rule| rule.covers(command));
            if !is_allowed && let Some(cause) = read_only::why_refused(env, command, &self.leeway) {
                return Some(cause);
            }
        }
        None
    }
}

/// Splits a script at `;`, `&`, `|` and line breaks, and drops redirections that write nothing.
fn simple_commands(script: &str) -> Vec<String> {
    let quiet = regex!(r"\s*(?:\d?>&\d|[\d&]?>\s*/dev/null)").replace_all(script, "");
    let mut commands = Vec::new();
    for found in regex!(r#"(?:'[^']*'|"[^"]*"|\\.|[^;&|\n])+"#).find_iter(&quiet) {
        let command = regex!(KEYWORDS).replace(found.as_str().trim(), "");
        if !command.is_empty() && !command.starts_with('#') {
            commands.push(command.into_owned());
        }
    }
    commands
}

/// Why a script can be allowed only by a rule that covers all of Bash, if that is so.
fn why_uncheckable(script: &str, commands: &[String]) -> Option<&'static str> {
    if commands
        .iter()
        .any(|command| regex!(r"^(?:for|case)\s").is_match(command))
    {
        return Some("a for loop or a case statement cannot be checked");
    }
    let unquoted = regex!(r"'[^']*'").replace_all(script, "''");
    if unquoted.replace("$((", "").contains("$(") || unquoted.contains('`') {
        return Some("a command substitution cannot be checked");
    }
    None
}
