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
            Base, Climb, Collision, Evidence, Gating, Identity, Prefix, Route, Rules, UserBase,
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
    evidence: Evidence::Observed("0.177.3"),
    home: (CODEX_HOME, ""),
    markers: &[".codex"],
    roots: &[
        skills(Base::Upward, ".codex/skills"),
        skills(Base::Upward, ".agents/skills"),
        skills(Base::User(CODEX_HOME), "skills"),
        skills(Base::User(UserBase::HOME), ".agents/skills"),
        skills(Base::User(CODEX_HOME), "skills/.system").in_scope(Scope::System),
        skills(Base::System(SYSTEM), "skills"),
        skills(Base::Plugins, ""),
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
