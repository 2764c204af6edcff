//! Claude Code.

mod budget;
mod catalog;
mod caveats;
mod headless;
mod hooks;
mod permissions;
pub mod plugins;
mod prompt;
mod read_only;
mod settings;
mod shell;
mod subagents;
mod transcripts;
mod uses;

use enumset::enum_set;

use crate::core::{
    agent::{
        discovery::rules::{
            Basis, Climb, Collision, Gating, Identity, NOT_IN_OWN_FOLDER, Prefix, RootBase, Route,
            Rules, UserBase, Walk, skills,
        },
        profile::Profile,
        running::transcript::format::Transcripts,
    },
    skill::header::FileTrait::*,
    sys::env::SystemFolder,
};

const CLAUDE_HOME: UserBase = UserBase {
    var: Some("CLAUDE_CONFIG_DIR"),
    default: ".claude",
};

const SYSTEM: SystemFolder = SystemFolder {
    in_etc: "claude-code",
    on_macos: "/Library/Application Support/ClaudeCode",
};

pub static PROFILE: Profile = Profile {
    rules: RULES,
    read_settings: settings::read,
    find_bundled_plugins: Some(plugins::bundled),
    marketplaces: Some(plugins::marketplaces),
    switches: Some(&settings::SkillOverrides),
    catalog: &catalog::Catalog,
    prompt: prompt::FORMAT,
    permissions: Some(&permissions::BashPermissions),
    hooks: Some(&hooks::SettingsHooks),
    transcripts: Some(Transcripts::Files(&transcripts::Projects)),
    headless: Some(&headless::PrintMode),
};

const RULES: Rules = Rules {
    title: "Claude Code",
    initials: "cl",
    basis: Basis::Observed("2.1.358"),
    home: (CLAUDE_HOME, ""),
    markers: &[".claude"],
    roots: &[
        skills(RootBase::System(SYSTEM), ".claude/skills")
            .unless(&["CLAUDE_CODE_DISABLE_POLICY_SKILLS"])
            .honouring_paths(),
        skills(RootBase::User(CLAUDE_HOME), "skills")
            .avoiding(enum_set!(Route::Synced))
            .honouring_paths(),
        skills(RootBase::Upward, ".claude/skills")
            .avoiding(enum_set!(Route::Synced))
            .honouring_paths(),
        skills(RootBase::MainCheckout, ".claude/skills")
            .avoiding(enum_set!(Route::Synced))
            .honouring_paths(),
        skills(RootBase::User(CLAUDE_HOME), "commands").of_commands(),
        skills(RootBase::Upward, ".claude/commands").of_commands(),
        skills(RootBase::MainCheckout, ".claude/commands").of_commands(),
        skills(RootBase::Plugins, "").avoiding(enum_set!(Route::UnderRootSkill)),
        skills(RootBase::Packages, ".claude/skills"),
    ],
    without_git: Climb::UntilHome,
    walk: Walk {
        depth: 1,
        avoids: NOT_IN_OWN_FOLDER,
    },
    identity: Identity::Folder,
    prefix: Prefix::Always,
    collision: Collision::FirstWins,
    skips: enum_set!(Unreadable),
    gating: Gating::None,
};
