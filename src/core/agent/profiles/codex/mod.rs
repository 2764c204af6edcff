//! Codex.

mod catalog;
mod headless;
mod hooks;
mod plugins;
mod printed_files;
mod prompt;
mod settings;
mod switches;
mod transcripts;
mod trust;

use enumset::enum_set;

use crate::core::{
    agent::{
        Scope,
        discovery::rules::{
            Basis, Climb, Collision, Gating, Identity, Prefix, RootBase, Route, Rules, UserBase,
            Walk, skills,
        },
        profile::Profile,
        running::transcript::format::Transcripts,
    },
    skill::header::FileTrait::*,
    sys::env::SystemFolder,
};

const CODEX_HOME: UserBase = UserBase {
    var: Some("CODEX_HOME"),
    default: ".codex",
};

const SYSTEM: SystemFolder = SystemFolder {
    in_etc: "codex",
    on_macos: "/etc/codex",
};

pub static PROFILE: Profile = Profile {
    rules: RULES,
    read_settings: settings::read,
    find_bundled_plugins: None,
    marketplaces: Some(plugins::marketplaces),
    switches: Some(&switches::SkillsConfig),
    catalog: &catalog::Catalog,
    prompt: prompt::FORMAT,
    permissions: None,
    hooks: Some(&hooks::HooksJson),
    transcripts: Some(Transcripts::Files(&transcripts::Sessions)),
    headless: Some(&headless::Exec),
};

const RULES: Rules = Rules {
    title: "Codex",
    initials: "cx",
    basis: Basis::Observed("0.177.3"),
    home: (CODEX_HOME, ""),
    markers: &[".codex"],
    roots: &[
        skills(RootBase::Upward, ".codex/skills"),
        skills(RootBase::Upward, ".agents/skills"),
        skills(RootBase::User(CODEX_HOME), "skills"),
        skills(RootBase::User(UserBase::HOME), ".agents/skills"),
        skills(RootBase::User(CODEX_HOME), "skills/.system").in_scope(Scope::System),
        skills(RootBase::System(SYSTEM), "skills"),
        skills(RootBase::Plugins, ""),
    ],
    without_git: Climb::Never,
    walk: Walk {
        depth: 6,
        avoids: enum_set!(Route::DotFolder | Route::LinkedFile | Route::OtherCase),
    },
    identity: Identity::NameOrRealFolder,
    prefix: Prefix::NearestManifest(plugins::name_of_plugin_in),
    collision: Collision::AllListed,
    skips: enum_set!(
        Unreadable
            | Utf16
            | InvalidUtf8
            | Bom
            | CrOnly
            | NoFrontmatter
            | BrokenYaml
            | DuplicateField
            | LongName
            | NoDescription
            | EmptyDescription
            | NestedDescription
            | MetadataNotMap
    ),
    gating: Gating::None,
};
