//! Cursor.

use enumset::enum_set;

use crate::core::{
    agent::{
        catalog::PlainCatalog,
        discovery::rules::{
            Basis, Climb, Collision, Gating, Identity, NOT_IN_OWN_FOLDER, Prefix, RootBase, Rules,
            UserBase, Walk, skills,
        },
        profile::Profile,
        prompt::PromptFormat,
        settings,
    },
    skill::header::FileTrait::*,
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
    prompt: PromptFormat::VERBATIM,
    permissions: None,
    hooks: None,
    transcripts: None,
    headless: None,
};

const RULES: Rules = Rules {
    title: "Cursor",
    initials: "cu",
    basis: Basis::Docs,
    home: (UserBase::HOME, ".cursor"),
    markers: &[".cursor"],
    roots: &[
        skills(RootBase::Upward, ".agents/skills").honouring_paths(),
        skills(RootBase::Upward, ".cursor/skills").honouring_paths(),
        skills(RootBase::Upward, ".claude/skills").honouring_paths(),
        skills(RootBase::Upward, ".codex/skills").honouring_paths(),
        skills(RootBase::User(UserBase::HOME), ".agents/skills").honouring_paths(),
        skills(RootBase::User(UserBase::HOME), ".cursor/skills").honouring_paths(),
        skills(RootBase::User(UserBase::HOME), ".claude/skills").honouring_paths(),
        skills(RootBase::User(UserBase::HOME), ".codex/skills").honouring_paths(),
        skills(RootBase::Packages, ".cursor/skills"),
    ],
    without_git: Climb::Never,
    walk: Walk {
        depth: 6,
        avoids: NOT_IN_OWN_FOLDER,
    },
    identity: Identity::Name,
    prefix: Prefix::Never,
    collision: Collision::Unknown,
    skips: enum_set!(Unreadable | Utf16 | NoFrontmatter | BrokenYaml | NoName | NoDescription),
    gating: Gating::None,
};
