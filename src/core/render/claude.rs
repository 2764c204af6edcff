//! Claude Code's rendering: arguments, then variables, then commands.

use std::ops::Range;

use super::{
    Origin, Part, Prompt, arguments, parts,
    permission::{self, Permissions},
    run::Shell,
    styles::{self, Input},
};
use crate::core::{
    host::settings::claude::{self, Layers},
    skill::{
        command::{self, Embedded, Syntax},
        frontmatter,
        header::Kind,
        problem::{Code, Problem},
    },
    sys::{
        file,
        text::{Encoding, regex},
    },
};

pub fn render(input: &Input) -> Prompt {
    let layers = Layers::of(input.env);
    let mut parts = with_arguments(input);
    if input.skill.file.kind == Kind::Skill {
        parts.insert(
            0,
            Part::new(
                Origin::Frame,
                format!(
                    "Base directory for this skill: {}\n\n",
                    file::parent(&input.skill.path).display()
                ),
            ),
        );
    }
    let variables = variables(input, &parts::text(&parts));
    let parts = parts::replace(parts, variables);
    let commands = landing_places(&parts::text(&parts));
    if layers.last(|settings| settings.disable_skill_shell_execution) == Some(true) {
        let notice = Part::new(
            Origin::Frame,
            "[shell command execution disabled by policy]",
        );
        return Prompt::with_parts(
            parts::replace(
                parts,
                commands
                    .into_iter()
                    .map(|command| (command.span, notice.clone()))
                    .collect(),
            ),
            Shell::Claude,
        );
    }
    let permissions = Permissions::new(&layers, input.skill);
    let refusals: Vec<_> = commands
        .iter()
        .filter_map(|command| permission::warning(input.env, &permissions, &command.script))
        .collect();
    let mut prompt = Prompt::with_parts(styles::mark_commands(parts, commands), Shell::Claude);
    prompt
        .warnings
        .extend(refusals.into_iter().chain(styles::live_examples(input)));
    if prompt.text().contains("${CLAUDE_SESSION_ID}") || prompt.text().contains("${CLAUDE_EFFORT}")
    {
        prompt.warnings.push(Problem::new(
            Code::Portability,
            "${CLAUDE_SESSION_ID} and ${CLAUDE_EFFORT} have a value only in a running conversation",
        ));
    }
    prompt
}

/// The frontmatter ends at the next `---`, wherever that stands.
fn body(input: &Input) -> String {
    match regex!(r"^---\s*\n[\s\S]*?---\s*").find(input.source) {
        Some(header) => input.source[header.end()..].to_owned(),
        None if input.encoding == Encoding::Utf8WithBom => format!("\u{feff}{}", input.source),
        None => input.source.to_owned(),
    }
}

fn with_arguments(input: &Input) -> Vec<Part> {
    let (body, header) = (
        body(input),
        frontmatter::parse(input.source, &frontmatter::layout(input.source)).map,
    );
    let is_name =
        |name: &&str| !name.bytes().all(|byte| byte.is_ascii_digit()) && !name.contains('$');
    let names: Vec<_> = header
        .get("arguments")
        .strings()
        .flat_map(str::split_whitespace)
        .filter(is_name)
        .collect();
    let edits = styles::substitutions(
        arguments::placeholders(&body, &names),
        input.arguments,
        &arguments::split(input.arguments),
        defuse,
    );
    let used = edits
        .iter()
        .any(|(_, part)| part.origin == Origin::Argument);
    let mut parts = parts::replace(vec![Part::new(Origin::Source, body)], edits);
    if !used && !input.arguments.is_empty() {
        parts.extend([
            Part::new(Origin::Frame, "\n\nARGUMENTS: "),
            Part::new(Origin::Argument, defuse(input.arguments)),
        ]);
    }
    parts
}

/// Keeps an argument from forming a command.
fn defuse(value: &str) -> String {
    regex!(r"(^|\s)!")
        .replace_all(&value.replace("`!", "` !").replace("!`", "! `"), r"$1\!")
        .into_owned()
}

fn variables(input: &Input, text: &str) -> styles::Edits {
    let plugin = input.skill.root.plugin.as_ref();
    let value = |name: &str| match name {
        "SKILL_DIR" => (input.skill.file.kind == Kind::Skill)
            .then(|| file::parent(&input.skill.path).to_owned()),
        "PROJECT_DIR" => Some(input.env.project().to_owned()),
        "PLUGIN_ROOT" => plugin.map(|plugin| plugin.folder.clone()),
        "PLUGIN_DATA" => plugin.map(|plugin| {
            claude::plugins_folder(input.env)
                .join("data")
                .join(plugin.id.replace('@', "-"))
        }),
        _ => None,
    };
    let edit = |found: regex::Captures| {
        Some((
            found.get_match().range(),
            Part::new(Origin::Variable, value(&found[1])?.to_string_lossy()),
        ))
    };
    regex!(r"\$\{CLAUDE_(\w+)\}")
        .captures_iter(text)
        .filter_map(edit)
        .collect()
}

/// Claude Code puts an output where the command's text first appears, even if that copy is not the live one.
fn landing_places(text: &str) -> Vec<Embedded> {
    const SEARCHED: usize = 200;
    let mut commands = command::find(text, Syntax::Claude);
    let overlaps = |a: &Range<usize>, b: &Range<usize>| a.start < b.end && b.start < a.end;
    for index in 0..commands.len().min(SEARCHED) {
        let own = commands[index].span.clone();
        let mut earlier = text[..own.start]
            .match_indices(&text[own.clone()])
            .map(|(at, found)| at..at + found.len());
        if let Some(free) = earlier.find(|span| {
            commands[..index]
                .iter()
                .all(|other| !overlaps(span, &other.span))
        }) {
            commands[index].span = free;
        }
    }
    commands.sort_by_key(|command| command.span.start);
    commands
}
