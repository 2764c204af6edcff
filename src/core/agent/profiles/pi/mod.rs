//! Pi.

mod hooks;
mod packages;
mod prompt;
mod settings;
mod switches;
mod transcripts;

use enumset::enum_set;

use crate::core::{
    agent::{
        discovery::rules::{
            Basis, Climb, Collision, Gating, Identity, LooseFiles, Prefix, RootBase, Route, Rules,
            UserBase, Walk, skills,
        },
        profile::Profile,
        running::transcript::format::Transcripts,
    },
    skill::header::FileTrait::*,
};

const PI_HOME: UserBase = UserBase {
    var: Some("PI_CODING_AGENT_DIR"),
    default: ".pi/agent",
};

pub static PROFILE: Profile = Profile {
    rules: RULES,
    read_settings: settings::read,
    find_bundled_plugins: None,
    marketplaces: None,
    switches: Some(&switches::SkillsList),
    catalog: &prompt::Catalog,
    prompt: prompt::FORMAT,
    permissions: None,
    hooks: Some(&hooks::Extension),
    transcripts: Some(Transcripts::Files(&transcripts::Sessions)),
    headless: None,
};

const RULES: Rules = Rules {
    title: "Pi",
    initials: "pi",
    basis: Basis::Observed("1.11.0"),
    home: (PI_HOME, ""),
    markers: &[".pi/skills", ".pi/settings.json", ".pi/extensions"],
    roots: &[
        skills(RootBase::ConfiguredInProject, "").with_loose_files(LooseFiles::InRoot),
        skills(RootBase::Project, ".pi/skills").with_loose_files(LooseFiles::InRoot),
        skills(RootBase::Upward, ".agents/skills").with_loose_files(LooseFiles::InSubfolders),
        skills(RootBase::Configured, "").with_loose_files(LooseFiles::InRoot),
        skills(RootBase::User(PI_HOME), "skills").with_loose_files(LooseFiles::InRoot),
        skills(RootBase::User(UserBase::HOME), ".agents/skills")
            .with_loose_files(LooseFiles::InSubfolders),
        skills(RootBase::Plugins, "").with_loose_files(LooseFiles::InRoot),
    ],
    without_git: Climb::AroundHome,
    walk: Walk {
        depth: 64,
        avoids: enum_set!(
            Route::InsideSkill
                | Route::UnderRootSkill
                | Route::DotFolder
                | Route::OtherCase
                | Route::Vendored
                | Route::Ignored
        ),
    },
    identity: Identity::TextName,
    prefix: Prefix::Never,
    collision: Collision::FirstWins,
    skips: enum_set!(
        Unreadable
            | Utf16
            | NoFrontmatter
            | BrokenYaml
            | UnquotedColon
            | NestedColon
            | UnquotedReserved
            | DuplicateKey
            | NoDescription
            | EmptyDescription
            | DescriptionNotText
    ),
    gating: Gating::None,
};
