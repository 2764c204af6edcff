//! Wave, as a loader of skills. Its pipelines are in `core::install::wave`.

use enumset::enum_set;

use crate::core::{
    agent::{
        catalog::PlainCatalog,
        discovery::rules::{
            Basis, Climb, Collision, Gating, Identity, Prefix, RootBase, Route, Rules, UserBase,
            Walk, skills,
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
        honours_hiding: false,
    },
    prompt: PromptFormat::VERBATIM,
    permissions: None,
    hooks: None,
    transcripts: None,
    headless: None,
};

const RULES: Rules = Rules {
    title: "Wave",
    initials: "wv",
    basis: Basis::Source("6b82c89"),
    home: (UserBase::HOME, ".wave"),
    markers: &["wave.yaml", ".wave", ".agents/pipelines"],
    roots: &[
        skills(RootBase::Project, ".agents/skills"),
        skills(RootBase::Project, ".claude/skills"),
        skills(RootBase::Project, ".opencode/skills"),
        skills(RootBase::Project, ".gemini/skills"),
        skills(RootBase::User(UserBase::HOME), ".agents/skills"),
        skills(RootBase::User(UserBase::HOME), ".claude/skills"),
        skills(RootBase::User(UserBase::HOME), ".config/opencode/skills"),
        skills(RootBase::User(UserBase::HOME), ".gemini/skills"),
        skills(RootBase::Project, "skills"),
    ],
    without_git: Climb::Never,
    walk: Walk {
        depth: 1,
        avoids: enum_set!(
            Route::InRoot | Route::InsideSkill | Route::OtherCase | Route::LinkedFolder
        ),
    },
    identity: Identity::MatchingName,
    prefix: Prefix::Never,
    collision: Collision::FirstWins,
    skips: enum_set!(
        Unreadable
            | Utf16
            | Bom
            | CrOnly
            | NoFrontmatter
            | BrokenYaml
            | UnquotedColon
            | NestedColon
            | UnquotedReserved
            | DuplicateKey
            | NoName
            | LongName
            | InvalidName
            | NoDescription
            | EmptyDescription
            | NestedDescription
            | LongInBytes
            | ToolsAsList
            | MetadataNotMap
            | NestedMetadata
    ),
    gating: Gating::None,
};
