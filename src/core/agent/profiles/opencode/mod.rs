//! OpenCode.

mod headless;
mod hooks;
mod permissions;
mod prompt;
mod settings;
mod transcripts;

use enumset::enum_set;

use crate::core::{
    agent::{
        discovery::rules::{
            Basis, Climb, Collision, Gating, Identity, Prefix, RootBase, RootRule, Route, Rules,
            UserBase, Walk, skills,
        },
        profile::Profile,
        running::transcript::format::Transcripts,
    },
    skill::header::FileTrait::*,
    sys::env::SystemFolder,
};

const XDG_CONFIG: UserBase = UserBase {
    var: Some("XDG_CONFIG_HOME"),
    default: ".config",
};

/// The variables that switch off the `.agents` roots.
const NO_EXTERNAL: &[&str] = &["OPENCODE_DISABLE_EXTERNAL_SKILLS"];
/// The variables that switch off the `.claude` roots.
const NO_CLAUDE: &[&str] = &[
    "OPENCODE_DISABLE_EXTERNAL_SKILLS",
    "OPENCODE_DISABLE_CLAUDE_CODE",
    "OPENCODE_DISABLE_CLAUDE_CODE_SKILLS",
];

const SYSTEM: SystemFolder = SystemFolder {
    in_etc: "opencode",
    on_macos: "/Library/Application Support/opencode",
};

pub static PROFILE: Profile = Profile {
    rules: RULES,
    read_settings: settings::read,
    find_bundled_plugins: None,
    marketplaces: None,
    switches: Some(&settings::SkillPermissions),
    catalog: &prompt::Catalog,
    prompt: prompt::FORMAT,
    permissions: None,
    hooks: Some(&hooks::Plugin),
    transcripts: Some(Transcripts::Database(&transcripts::Database)),
    headless: Some(&headless::Run),
};

const RULES: Rules = Rules {
    title: "OpenCode",
    initials: "oc",
    basis: Basis::Observed("1.19.5"),
    home: (XDG_CONFIG, "opencode"),
    markers: &[".opencode", "opencode.json", "opencode.jsonc"],
    roots: &[
        skills(RootBase::Upward, ".claude/skills").unless(NO_CLAUDE),
        skills(RootBase::Upward, ".agents/skills").unless(NO_EXTERNAL),
        own(RootBase::Upward, ".opencode/skills"),
        own(RootBase::Upward, ".opencode/skill"),
        skills(RootBase::User(UserBase::HOME), ".claude/skills").unless(NO_CLAUDE),
        skills(RootBase::User(UserBase::HOME), ".agents/skills").unless(NO_EXTERNAL),
        own(RootBase::User(XDG_CONFIG), "opencode/skills"),
        own(RootBase::User(XDG_CONFIG), "opencode/skill"),
        own(RootBase::User(UserBase::HOME), ".opencode/skills"),
        own(RootBase::User(UserBase::HOME), ".opencode/skill"),
        own(RootBase::Listed("OPENCODE_CONFIG_DIR"), "skills"),
        own(RootBase::Listed("OPENCODE_CONFIG_DIR"), "skill"),
        own(RootBase::Configured, ""),
    ],
    without_git: Climb::Always,
    walk: Walk {
        depth: 64,
        avoids: enum_set!(Route::OtherCase),
    },
    identity: Identity::Name,
    prefix: Prefix::Never,
    collision: Collision::Race,
    skips: enum_set!(
        Unreadable
            | Utf16
            | CrOnly
            | NoFrontmatter
            | BrokenYaml
            | NestedColon
            | UnquotedReserved
            | DuplicateKey
            | NoName
            | NameNotText
            | DescriptionNotText
    ),
    gating: Gating::None,
};

/// The rule for one of OpenCode's own roots, in which it passes over dot-folders.
const fn own(base: RootBase, path: &'static str) -> RootRule {
    skills(base, path).avoiding(enum_set!(Route::DotFolder))
}
