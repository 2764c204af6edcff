//! Cursor.

use enumset::enum_set;

use crate::core::{
    agent::{
        catalog::PlainCatalog,
        discovery::rules::{
            Base, Climb, Collision, Evidence, Gating, Identity, NOT_IN_OWN_FOLDER, Prefix, Rules,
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
    evidence: Evidence::Docs,
    home: (UserBase::HOME, ".cursor"),
    markers: &[".cursor"],
    roots: &[
        skills(Base::Upward, ".agents/skills"),
        skills(Base::Upward, ".cursor/skills"),
        skills(Base::Upward, ".claude/skills"),
        skills(Base::Upward, ".codex/skills"),
        skills(Base::User(UserBase::HOME), ".agents/skills"),
        skills(Base::User(UserBase::HOME), ".cursor/skills"),
        skills(Base::User(UserBase::HOME), ".claude/skills"),
        skills(Base::User(UserBase::HOME), ".codex/skills"),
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
