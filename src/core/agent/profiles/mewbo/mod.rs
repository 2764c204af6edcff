//! Mewbo.

mod prompt;
mod settings;

use enumset::enum_set;

use crate::core::{
    agent::{
        discovery::rules::{
            Basis, Climb, Collision, Gating, Identity, NOT_IN_OWN_FOLDER, Prefix, RootBase, Rules,
            UserBase, Walk, skills,
        },
        profile::Profile,
    },
    skill::header::FileTrait::*,
};

const MEWBO_HOME: UserBase = UserBase {
    var: Some("MEWBO_HOME"),
    default: ".mewbo",
};

pub static PROFILE: Profile = Profile {
    rules: RULES,
    read_settings: settings::read,
    find_bundled_plugins: None,
    marketplaces: None,
    switches: None,
    catalog: &prompt::Catalog,
    prompt: prompt::FORMAT,
    permissions: None,
    hooks: None,
    transcripts: None,
    headless: None,
};

const RULES: Rules = Rules {
    title: "Mewbo",
    initials: "mw",
    basis: Basis::Source("584816a"),
    home: (MEWBO_HOME, ""),
    markers: &[".mewbo"],
    roots: &[
        skills(RootBase::Project, ".claude/skills"),
        skills(RootBase::User(UserBase::HOME), ".claude/skills"),
        skills(RootBase::Subtree, ".claude/skills"),
        skills(RootBase::Plugins, ""),
    ],
    without_git: Climb::Never,
    walk: Walk {
        depth: 1,
        avoids: NOT_IN_OWN_FOLDER,
    },
    identity: Identity::Name,
    prefix: Prefix::Never,
    collision: Collision::FirstWins,
    skips: enum_set!(
        Unreadable
            | Utf16
            | InvalidUtf8
            | Bom
            | NoFrontmatter
            | EndsAtDelimiter
            | BrokenYaml
            | UnquotedColon
            | NestedColon
            | UnquotedReserved
            | LongName
            | InvalidName
            | DoubleHyphen
            | NoDescription
            | EmptyDescription
            | DescriptionNotText
    ),
    gating: Gating::ListOnly,
};
