//! Gemini CLI.

mod extensions;
mod headless;
mod hooks;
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
    sys::env::SystemFolder,
};

const GEMINI_HOME: UserBase = UserBase {
    var: Some("GEMINI_CLI_HOME"),
    default: "",
};

const SYSTEM: SystemFolder = SystemFolder {
    in_etc: "gemini-cli",
    on_macos: "/Library/Application Support/GeminiCli",
};

pub static PROFILE: Profile = Profile {
    rules: RULES,
    read_settings: settings::read,
    find_bundled_plugins: None,
    marketplaces: None,
    switches: Some(&settings::DisabledSkills),
    catalog: &prompt::Catalog,
    prompt: prompt::FORMAT,
    permissions: None,
    hooks: Some(&hooks::SettingsHooks),
    transcripts: Some(Transcripts::Files(&transcripts::Chats)),
    headless: Some(&headless::NonInteractive),
};

const RULES: Rules = Rules {
    title: "Gemini CLI",
    initials: "gm",
    basis: Basis::Observed("0.72.0"),
    home: (GEMINI_HOME, ".gemini"),
    markers: &[".gemini"],
    roots: &[
        skills(RootBase::Project, ".agents/skills"),
        skills(RootBase::Project, ".gemini/skills"),
        skills(RootBase::User(GEMINI_HOME), ".agents/skills"),
        skills(RootBase::User(GEMINI_HOME), ".gemini/skills"),
        skills(RootBase::Plugins, ""),
    ],
    without_git: Climb::Never,
    walk: Walk {
        depth: 1,
        avoids: enum_set!(Route::DotFolder | Route::OtherCase),
    },
    identity: Identity::FileSafeName,
    prefix: Prefix::Never,
    collision: Collision::FirstWins,
    skips: enum_set!(Unreadable | Utf16 | CrOnly | NoFrontmatter | NoName | NoDescription),
    gating: Gating::None,
};
