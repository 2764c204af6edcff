//! Copilot CLI.

mod catalog;
mod hooks;
mod plugins;
mod prompt;
mod settings;
mod transcripts;

use enumset::enum_set;

use crate::core::{
    agent::{
        discovery::rules::{
            Basis, Climb, Collision, Gating, Identity, Prefix, RootBase, Route, Rules, UserBase,
            Walk, skills,
        },
        profile::Profile,
        running::transcript::format::Transcripts,
    },
    skill::header::FileTrait::*,
};

const COPILOT_HOME: UserBase = UserBase {
    var: Some("COPILOT_HOME"),
    default: ".copilot",
};

pub static PROFILE: Profile = Profile {
    rules: RULES,
    read_settings: settings::read,
    find_bundled_plugins: None,
    marketplaces: Some(plugins::marketplaces),
    switches: Some(&settings::DisabledSkills),
    catalog: &catalog::Catalog,
    prompt: prompt::FORMAT,
    permissions: None,
    hooks: Some(&hooks::HookFiles),
    transcripts: Some(Transcripts::Files(&transcripts::SessionState)),
    headless: None,
};

const RULES: Rules = Rules {
    title: "Copilot CLI",
    initials: "cp",
    basis: Basis::Observed("1.0.102"),
    home: (COPILOT_HOME, ""),
    markers: &[
        ".github/skills",
        ".github/copilot-instructions.md",
        ".copilot",
    ],
    roots: &[
        skills(RootBase::Upward, ".github/skills"),
        skills(RootBase::Upward, ".agents/skills"),
        skills(RootBase::Upward, ".claude/skills"),
        skills(RootBase::User(COPILOT_HOME), "skills"),
        skills(RootBase::User(UserBase::HOME), ".agents/skills"),
        skills(RootBase::Plugins, ""),
        skills(RootBase::Configured, ""),
        skills(RootBase::Listed("COPILOT_SKILLS_DIRS"), ""),
        skills(RootBase::Upward, ".claude/commands")
            .of_commands()
            .flat(),
    ],
    without_git: Climb::Always,
    walk: Walk {
        depth: 64,
        avoids: enum_set!(
            Route::InsideSkill | Route::UnderRootSkill | Route::DotFolder | Route::OtherCase
        ),
    },
    identity: Identity::HyphenatedName,
    prefix: Prefix::AmongPlugins,
    collision: Collision::FirstWins,
    skips: enum_set!(
        Unreadable
            | Utf16
            | CrOnly
            | NoFrontmatter
            | BrokenYaml
            | UnquotedColon
            | NestedColon
            | UnquotedReserved
            | DuplicateKey
            | BlankName
            | NameNotText
            | DescriptionNotText
            | LongDescription
            | MistypedOption
    ),
    gating: Gating::None,
};
