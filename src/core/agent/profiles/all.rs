//! The neutral profile behind the `all` view. It loads whatever can be read, and never lets an argument become code.

use std::process::Command;

use enumset::enum_set;

use crate::core::{
    agent::{
        catalog::PlainCatalog,
        discovery::rules::{
            Basis, Climb, Collision, Gating, Identity, Prefix, RootBase, Route, Rules, UserBase,
            Walk, skills,
        },
        profile::Profile,
        prompt::{
            Commands, Input, Origin, Part, PromptFormat, Rendered, Shell, arguments, parts, shell,
        },
        settings,
    },
    skill::{
        command,
        command::{Embedded, Syntax},
        header::FileTrait::*,
        markdown,
    },
    sys::{env::Env, text, text::regex},
};

pub static PROFILE: Profile = Profile {
    rules: RULES,
    read_settings: settings::none,
    find_bundled_plugins: None,
    marketplaces: None,
    switches: None,
    catalog: &PlainCatalog {
        honours_hiding: true,
    },
    prompt: PromptFormat {
        summary: "the body, with arguments as data and commands run",
        render,
        commands: Commands::Run(&NeutralShell),
    },
    permissions: None,
    hooks: None,
    transcripts: None,
    headless: None,
};

const RULES: Rules = Rules {
    title: "All agents",
    initials: "",
    basis: Basis::Union,
    home: (UserBase::HOME, ""),
    markers: &[],
    // These come on top of every agent's roots.
    roots: &[
        skills(RootBase::Upward, "skills"),
        skills(RootBase::Upward, "workspace/skills"),
    ],
    without_git: Climb::Never,
    walk: Walk {
        depth: 6,
        avoids: enum_set!(Route::InsideSkill),
    },
    identity: Identity::Name,
    prefix: Prefix::Never,
    collision: Collision::FirstWins,
    skips: enum_set!(Unreadable),
    gating: Gating::AnyForm,
};

/// Fills in the arguments outside the commands only, so that an argument is never part of one.
fn render(input: &Input) -> Rendered {
    let body = input.body().trim_start_matches(['\r', '\n']);
    let commands = command::find(body, Syntax::Spaced);
    let command_spans: Vec<_> = commands
        .iter()
        .map(|command| command.span.clone())
        .collect();

    let mut placeholders = arguments::placeholders(body, &[]);
    placeholders.retain(|placeholder| !markdown::within(&command_spans, placeholder.span.start));
    let mut replacements = arguments::replacements(placeholders, input.arguments, str::to_owned);
    for Embedded { span, script } in commands {
        let pending = Part::new(
            Origin::Pending(text::with_lf(&script).into()),
            &body[span.clone()],
        );
        replacements.push((span, pending));
    }
    replacements.sort_by_key(|(span, _)| span.start);

    let mut rendered = Rendered::new(parts::replace(
        vec![Part::new(Origin::Source, body)],
        replacements,
    ));
    rendered.warn_of_live_examples(input);
    rendered
}

/// Gives a command the arguments as the shell's own parameters, from `$0` on, and as `$ARGUMENTS`.
struct NeutralShell;

impl Shell for NeutralShell {
    fn command(&self, env: &Env, script: &str, raw_arguments: &str) -> Command {
        // `$ARGUMENTS[N]` means nothing to a shell, so it becomes the parameter that holds that argument.
        let script = regex!(r"\$ARGUMENTS\[([0-9]{1,4})\]").replace_all(script, "$${$1}");
        let mut words = arguments::split(raw_arguments);
        if words.is_empty() {
            // Otherwise `$0` would be the shell's own name.
            words.push(String::new());
        }
        let mut command = shell::sh(env, &script);
        command.args(words).env("ARGUMENTS", raw_arguments);
        command
    }

    fn shape(&self, printed: &str) -> String {
        printed.trim().to_owned()
    }

    fn passes_arguments(&self) -> bool {
        true
    }
}
