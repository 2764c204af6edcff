//! Copilot CLI.

mod hooks;
mod settings;
mod transcripts;

use enumset::enum_set;

use crate::core::{
    host::{
        agent::Agent,
        catalog::PlainCatalog,
        prompt::PromptFormat,
        rules::{
            Base, Climb, Collision, Evidence, Gating, Identity, NOT_IN_OWN_FOLDER, Rules, UserBase,
            Walk, skills,
        },
        transcripts::Transcripts,
    },
    skill::header::FileTrait::*,
};

const COPILOT_HOME: UserBase = UserBase {
    var: Some("COPILOT_HOME"),
    default: ".copilot",
};

pub static AGENT: Agent = Agent {
    rules: RULES,
    read_settings: settings::read,
    find_bundled_plugins: None,
    switches: Some(&settings::DisabledSkills),
    catalog: &PlainCatalog {
        budget: None,
        honours_hiding: true,
    },
    prompt: PromptFormat::VERBATIM,
    permissions: None,
    hooks: Some(&hooks::HookFiles),
    transcripts: Some(Transcripts::Files(&transcripts::SessionState)),
    headless: None,
};

const RULES: Rules = Rules {
    title: "Copilot CLI",
    evidence: Evidence::Docs,
    home: (COPILOT_HOME, ""),
    markers: &[
        ".github/skills",
        ".github/copilot-instructions.md",
        ".copilot",
    ],
    roots: &[
        skills(Base::Project, ".github/skills"),
        skills(Base::Project, ".agents/skills"),
        skills(Base::Project, ".claude/skills"),
        skills(Base::Parents, ".github/skills"),
        skills(Base::User(COPILOT_HOME), "skills"),
        skills(Base::User(UserBase::HOME), ".agents/skills"),
        skills(Base::Plugins, ""),
        skills(Base::Listed("COPILOT_SKILLS_DIRS"), ""),
        skills(Base::Configured, ""),
    ],
    without_git: Climb::Never,
    walk: Walk {
        depth: 1,
        avoids: NOT_IN_OWN_FOLDER,
    },
    identity: Identity::Name,
    prefixes_plugins: false,
    collision: Collision::FirstWins,
    skips: enum_set!(Unreadable | Utf16 | NoFrontmatter | BrokenYaml | NoDescription),
    gating: Gating::None,
};
