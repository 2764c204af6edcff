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
            Base, Climb, Collision, Evidence, Gating, Identity, Prefix, RootRule, Route, Rules,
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
    evidence: Evidence::Observed("1.19.5"),
    home: (XDG_CONFIG, "opencode"),
    markers: &[".opencode", "opencode.json", "opencode.jsonc"],
    roots: &[
        skills(Base::Upward, ".claude/skills").unless(NO_CLAUDE),
        skills(Base::Upward, ".agents/skills").unless(NO_EXTERNAL),
        own(Base::Upward, ".opencode/skills"),
        own(Base::Upward, ".opencode/skill"),
        skills(Base::User(UserBase::HOME), ".claude/skills").unless(NO_CLAUDE),
        skills(Base::User(UserBase::HOME), ".agents/skills").unless(NO_EXTERNAL),
        own(Base::User(XDG_CONFIG), "opencode/skills"),
        own(Base::User(XDG_CONFIG), "opencode/skill"),
        own(Base::User(UserBase::HOME), ".opencode/skills"),
        own(Base::User(UserBase::HOME), ".opencode/skill"),
        own(Base::Listed("OPENCODE_CONFIG_DIR"), "skills"),
        own(Base::Listed("OPENCODE_CONFIG_DIR"), "skill"),
        own(Base::Configured, ""),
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
const fn own(base: Base, path: &'static str) -> RootRule {
    skills(base, path).avoiding(enum_set!(Route::DotFolder))
}
