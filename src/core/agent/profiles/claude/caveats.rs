//! What keeps a skill that Claude Code loads from working as one expects: a denied call, or a name that was taken.

use std::sync::Arc;

use super::settings::Layer;
use crate::core::{
    agent::settings::AgentSettings,
    skill::problem::{Code, Problem},
    sys::{env::Env, text::regex, wildcard::Wildcard},
};

/// The commands and bundled skills of Claude Code's own, which a skill of the same name replaces.
const OWN_COMMANDS: &str = "agents auto-mode-setup autocompact batch claude-api clear code-review color compact config \
    context dataviz debug deep-research doctor effort fast fewer-permission-prompts focus goal heapdump init insights \
    list-agents loop mcp model output-style plugin-authoring recap reload-plugins reload-skills rename review run \
    run-skill-generator security-review simplify team-onboarding update-config usage verify workflow-authoring";

/// A rule about one skill, in each of the spellings that Claude Code takes.
const RULE_FOR_ONE: &str = r"^Skill\((?:/|skill:)?(?<name>[^*]+?)(?:[ :]\*)?\)$";

pub fn add_to(settings: &mut AgentSettings, env: &Env, layers: &[Layer]) {
    for name in OWN_COMMANDS.split_whitespace() {
        let cause = format!("it takes the place of Claude Code's own /{name}");
        settings.caveats.by_name.insert(
            name.to_owned(),
            Arc::new(Problem::new(Code::TakesCommand, cause)),
        );
    }

    for layer in layers {
        for rule in &layer.settings.permissions.deny {
            let denial = || {
                let text = format!(
                    "it works only when typed, since the rule {rule} in {} denies it to Claude Code's model",
                    env.short(&layer.path)
                );
                Arc::new(Problem::new(Code::CallDenied, text))
            };
            if denies_the_tool(rule) {
                settings.caveats.of_all = Some(denial());
                settings.catalog.is_withheld = true;
            } else if rule.starts_with("Skill(")
                && let Some(found) = regex!(RULE_FOR_ONE).captures(rule)
            {
                settings
                    .caveats
                    .by_name
                    .insert(found["name"].to_owned(), denial());
            }
        }
    }
}

fn denies_the_tool(rule: &str) -> bool {
    let tool = rule.strip_suffix("(*)").unwrap_or(rule);
    tool == "Skill"
        || (tool.contains('*') && !tool.contains('(') && Wildcard::new(tool).matches("Skill"))
}
