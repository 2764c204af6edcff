//! How Claude Code renders a skill: it fills in arguments, then variables, then commands.

use std::{ops::Range, path::PathBuf};

use super::{permissions::BashRules, plugins, settings, shell::Bash};
use crate::core::{
    agent::{
        prompt,
        prompt::{
            Commands, Input, Origin, Part, PromptFormat, Rendered, arguments, parts,
            permissions::CommandRules,
        },
        settings::Reader,
    },
    skill::{
        command,
        command::{Embedded, Syntax},
        header::Kind,
        problem::{Code, Problem},
    },
    sys::{
        file, text,
        text::{Encoding, regex},
    },
};

/// The most commands whose text is searched for earlier in the prompt. Each search reads the whole prompt.
const COMMANDS_RELOCATED: usize = 200;
/// How much of a command a warning quotes, in characters.
const LONGEST_QUOTE: usize = 48;

pub const FORMAT: PromptFormat = PromptFormat {
    summary: "a base-directory line and the body, with arguments, variables and commands filled in",
    render,
    commands: Commands::Run(&Bash),
};

fn render(input: &Input) -> Rendered {
    let mut parts = body_with_arguments(input);
    if let Some(folder) = skill_folder(input) {
        let line = format!("Base directory for this skill: {}\n\n", folder.display());
        parts.insert(0, Part::new(Origin::Frame, line));
    }
    let parts = with_variables(input, parts);
    let commands = commands_where_output_lands(&parts::text(&parts));

    let layers = settings::layers(&mut Reader::new(input.env));
    if settings::deciding(&layers, |settings| settings.disable_skill_shell_execution) == Some(true)
    {
        let notice = Part::new(
            Origin::Frame,
            "[shell command execution disabled by policy]",
        );
        let replacements = commands
            .into_iter()
            .map(|command| (command.span, notice.clone()))
            .collect();
        return Rendered::new(parts::replace(parts, replacements));
    }

    let refusals = refusals(input, &BashRules::new(&layers), &commands);
    let mut rendered = Rendered::new(prompt::mark_commands(parts, commands));
    rendered.warnings.extend(refusals);
    rendered.warn_of_live_examples(input);

    let text = parts::text(&rendered.parts);
    if text.contains("${CLAUDE_SESSION_ID}") || text.contains("${CLAUDE_EFFORT}") {
        let message =
            "${CLAUDE_SESSION_ID} and ${CLAUDE_EFFORT} have a value only in a running conversation";
        rendered
            .warnings
            .push(Problem::new(Code::Portability, message));
    }
    rendered
}

/// The folder of a skill. A command file has none.
fn skill_folder(input: &Input) -> Option<PathBuf> {
    match input.skill.file.kind {
        Kind::Skill => Some(file::parent(&input.skill.path).to_owned()),
        Kind::Command => None,
    }
}

/// The body as Claude Code finds it: the frontmatter ends at the next `---`, wherever that stands.
fn body(input: &Input) -> String {
    match regex!(r"^---\s*\n[\s\S]*?---\s*").find(input.source) {
        Some(header) => input.source[header.end()..].to_owned(),
        None if input.encoding == Encoding::Utf8WithBom => format!("\u{feff}{}", input.source),
        None => input.source.to_owned(),
    }
}

/// Fills in the placeholders. Arguments that no placeholder takes are added at the end.
fn body_with_arguments(input: &Input) -> Vec<Part> {
    let body = body(input);
    let names = arguments::declared_names(input.source);

    let replacements = arguments::replacements(
        arguments::placeholders(&body, &names),
        input.arguments,
        defuse,
    );
    let are_taken = replacements
        .iter()
        .any(|(_, part)| part.origin == Origin::Argument);
    let mut parts = parts::replace(vec![Part::new(Origin::Source, body)], replacements);
    if !are_taken && !input.arguments.is_empty() {
        parts.push(Part::new(Origin::Frame, "\n\nARGUMENTS: "));
        parts.push(Part::new(Origin::Argument, defuse(input.arguments)));
    }
    parts
}

/// Keeps an argument from forming a command, as Claude Code does.
fn defuse(value: &str) -> String {
    let apart = value.replace("`!", "` !").replace("!`", "! `");
    regex!(r"(^|\s)!").replace_all(&apart, r"$1\!").into_owned()
}

fn with_variables(input: &Input, parts: Vec<Part>) -> Vec<Part> {
    let mut replacements = Vec::new();
    for found in regex!(r"\$\{CLAUDE_(?<name>\w+)\}").captures_iter(&parts::text(&parts)) {
        if let Some(value) = variable(input, &found["name"]) {
            replacements.push((
                found.get_match().range(),
                Part::new(Origin::Variable, value.to_string_lossy()),
            ));
        }
    }
    parts::replace(parts, replacements)
}

/// The value of `${CLAUDE_name}`, where it is known without a conversation.
fn variable(input: &Input, name: &str) -> Option<PathBuf> {
    let plugin = input.skill.root.plugin.as_ref();
    match name {
        "SKILL_DIR" => skill_folder(input),
        "PROJECT_DIR" => Some(input.env.folder().to_owned()),
        "PLUGIN_ROOT" => Some(plugin?.folder.clone()),
        "PLUGIN_DATA" => Some(
            plugins::folder(input.env)
                .join("data")
                .join(plugin?.id.replace('@', "-")),
        ),
        _ => None,
    }
}

/// Finds the commands, each with the span that its output replaces.
///
/// That is where the command's text first appears, even if that copy is not the live one.
fn commands_where_output_lands(text: &str) -> Vec<Embedded> {
    let mut commands = command::find(text, Syntax::Claude);
    for index in 0..commands.len().min(COMMANDS_RELOCATED) {
        let own = commands[index].span.clone();
        let copies = text[..own.start].match_indices(&text[own.clone()]);
        let is_free = |span: &Range<usize>| {
            commands[..index]
                .iter()
                .all(|other| !overlap(span, &other.span))
        };
        if let Some(copy) = copies.map(|(at, _)| at..at + own.len()).find(is_free) {
            commands[index].span = copy;
        }
    }
    commands.sort_by_key(|command| command.span.start);
    commands
}

fn overlap(a: &Range<usize>, b: &Range<usize>) -> bool {
    a.start < b.end && b.start < a.end
}

/// A warning for each command that the permissions would refuse.
fn refusals(input: &Input, rules: &BashRules, commands: &[Embedded]) -> Vec<Problem> {
    let mut warnings = Vec::new();
    for Embedded { script, .. } in commands {
        if let Some(cause) = rules.refusal(input.env, input.skill, script) {
            let quote = text::shorten(&text::one_line(script), LONGEST_QUOTE);
            let message = format!(
                "Claude Code's permissions would refuse `{quote}` and abort the skill: {cause}"
            );
            warnings.push(Problem::new(Code::PermissionRefused, message));
        }
    }
    warnings
}
