//! One description for each host. `docs/hosts.md` is generated from them.

use enumset::{EnumSet, enum_set};

use super::{
    layout::Scope,
    rules::{
        Base::{
            self, Configured, Listed, Parents, Plugins, Project, Subtree, System, Upward, User,
        },
        CatalogFormat, CatalogRules, Climb, Collision, Evidence, Gating, Identity, Rendering,
        RootRule,
        Route::{self, *},
        Rules, UserBase, Walk,
    },
};
use crate::core::skill::header::FileTrait::*;

const HOME: UserBase = UserBase {
    var: None,
    default: "",
};
const CLAUDE_HOME: UserBase = UserBase {
    var: Some("CLAUDE_CONFIG_DIR"),
    default: ".claude",
};
const CODEX_HOME: UserBase = UserBase {
    var: Some("CODEX_HOME"),
    default: ".codex",
};
const GEMINI_HOME: UserBase = UserBase {
    var: Some("GEMINI_CLI_HOME"),
    default: "",
};
const COPILOT_HOME: UserBase = UserBase {
    var: Some("COPILOT_HOME"),
    default: ".copilot",
};
const MEWBO_HOME: UserBase = UserBase {
    var: Some("MEWBO_HOME"),
    default: ".mewbo",
};
const XDG_CONFIG: UserBase = UserBase {
    var: Some("XDG_CONFIG_HOME"),
    default: ".config",
};

const ONE_LEVEL: EnumSet<Route> = enum_set!(InRoot | InsideSkill | OtherCase);
const PLAIN_CATALOG: CatalogRules = CatalogRules {
    format: CatalogFormat::Plain,
    budget: None,
    honours_hiding: true,
};

const fn skills(base: Base, path: &'static str) -> RootRule {
    RootRule::skills(base, path)
}

/// Its roots are added to those of the hosts.
pub const ALL: Rules = Rules {
    title: "All hosts",
    evidence: Evidence::Union,
    home: (HOME, ""),
    markers: &[],
    roots: &[skills(Upward, "skills"), skills(Upward, "workspace/skills")],
    without_git: Climb::Never,
    walk: Walk {
        depth: 6,
        avoids: enum_set!(InsideSkill),
    },
    identity: Identity::Name,
    prefixes_plugins: false,
    collision: Collision::FirstWins,
    skips: enum_set!(Unreadable),
    gating: Gating::AnyForm,
    catalog: CatalogRules {
        budget: Some(8000),
        ..PLAIN_CATALOG
    },
    rendering: Rendering::Neutral,
};

pub const CLAUDE: Rules = Rules {
    title: "Claude Code",
    evidence: Evidence::Observed("2.1.358"),
    home: (CLAUDE_HOME, ""),
    markers: &[".claude"],
    roots: &[
        skills(System, "claude-code/.claude/skills").unless(&["CLAUDE_CODE_DISABLE_POLICY_SKILLS"]),
        RootRule {
            avoids: enum_set!(Synced),
            ..skills(User(CLAUDE_HOME), "skills")
        },
        RootRule {
            avoids: enum_set!(Synced),
            ..skills(Upward, ".claude/skills")
        },
        RootRule::commands(User(CLAUDE_HOME), "commands"),
        RootRule::commands(Upward, ".claude/commands"),
        skills(Plugins, ""),
    ],
    without_git: Climb::UntilHome,
    walk: Walk {
        depth: 1,
        avoids: ONE_LEVEL,
    },
    identity: Identity::Folder,
    prefixes_plugins: true,
    collision: Collision::FirstWins,
    skips: enum_set!(Unreadable),
    gating: Gating::None,
    catalog: CatalogRules {
        format: CatalogFormat::Claude,
        budget: Some(8000),
        honours_hiding: true,
    },
    rendering: Rendering::Claude,
};

pub const CODEX: Rules = Rules {
    title: "Codex",
    evidence: Evidence::Observed("0.177.3"),
    home: (CODEX_HOME, ""),
    markers: &[".codex"],
    roots: &[
        skills(Upward, ".codex/skills"),
        skills(Upward, ".agents/skills"),
        skills(User(CODEX_HOME), "skills"),
        skills(User(HOME), ".agents/skills"),
        RootRule {
            scope: Some(Scope::System),
            ..skills(User(CODEX_HOME), "skills/.system")
        },
        skills(System, "codex/skills"),
        skills(Plugins, ""),
    ],
    without_git: Climb::Never,
    walk: Walk {
        depth: 6,
        avoids: enum_set!(DotFolder | LinkedFile | OtherCase),
    },
    identity: Identity::Name,
    prefixes_plugins: true,
    collision: Collision::AllListed,
    skips: enum_set!(
        Unreadable
            | Utf16
            | InvalidUtf8
            | Bom
            | CrOnly
            | NoFrontmatter
            | BrokenYaml
            | DuplicateField
            | LongName
            | NoDescription
            | EmptyDescription
            | NestedDescription
            | MetadataNotMap
    ),
    gating: Gating::None,
    catalog: CatalogRules {
        format: CatalogFormat::Codex,
        budget: Some(8000),
        honours_hiding: false,
    },
    rendering: Rendering::Codex,
};

pub const GEMINI: Rules = Rules {
    title: "Gemini CLI",
    evidence: Evidence::Observed("0.72.0"),
    home: (GEMINI_HOME, ".gemini"),
    markers: &[".gemini"],
    roots: &[
        skills(Project, ".agents/skills"),
        skills(Project, ".gemini/skills"),
        skills(User(GEMINI_HOME), ".agents/skills"),
        skills(User(GEMINI_HOME), ".gemini/skills"),
        skills(Plugins, ""),
    ],
    without_git: Climb::Never,
    walk: Walk {
        depth: 1,
        avoids: enum_set!(DotFolder | OtherCase),
    },
    identity: Identity::FileSafeName,
    prefixes_plugins: false,
    collision: Collision::FirstWins,
    skips: enum_set!(Unreadable | Utf16 | CrOnly | NoFrontmatter | NoName | NoDescription),
    gating: Gating::None,
    catalog: CatalogRules {
        format: CatalogFormat::Gemini,
        budget: None,
        honours_hiding: false,
    },
    rendering: Rendering::Gemini,
};

const NO_EXTERNAL: &[&str] = &["OPENCODE_DISABLE_EXTERNAL_SKILLS"];
const NO_CLAUDE: &[&str] = &[
    "OPENCODE_DISABLE_EXTERNAL_SKILLS",
    "OPENCODE_DISABLE_CLAUDE_CODE",
    "OPENCODE_DISABLE_CLAUDE_CODE_SKILLS",
];

/// In its own roots OpenCode passes over dot-folders.
const fn own(base: Base, path: &'static str) -> RootRule {
    RootRule {
        avoids: enum_set!(DotFolder),
        ..skills(base, path)
    }
}

pub const OPENCODE: Rules = Rules {
    title: "OpenCode",
    evidence: Evidence::Observed("1.19.5"),
    home: (XDG_CONFIG, "opencode"),
    markers: &[".opencode", "opencode.json", "opencode.jsonc"],
    roots: &[
        skills(Upward, ".claude/skills").unless(NO_CLAUDE),
        skills(Upward, ".agents/skills").unless(NO_EXTERNAL),
        own(Upward, ".opencode/skills"),
        own(Upward, ".opencode/skill"),
        skills(User(HOME), ".claude/skills").unless(NO_CLAUDE),
        skills(User(HOME), ".agents/skills").unless(NO_EXTERNAL),
        own(User(XDG_CONFIG), "opencode/skills"),
        own(User(XDG_CONFIG), "opencode/skill"),
        own(User(HOME), ".opencode/skills"),
        own(User(HOME), ".opencode/skill"),
        own(Listed("OPENCODE_CONFIG_DIR"), "skills"),
        own(Listed("OPENCODE_CONFIG_DIR"), "skill"),
        own(Configured, ""),
    ],
    without_git: Climb::Always,
    walk: Walk {
        depth: 64,
        avoids: enum_set!(OtherCase),
    },
    identity: Identity::Name,
    prefixes_plugins: false,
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
    catalog: CatalogRules {
        format: CatalogFormat::Opencode,
        budget: None,
        honours_hiding: false,
    },
    rendering: Rendering::Opencode,
};

pub const COPILOT: Rules = Rules {
    title: "Copilot CLI",
    evidence: Evidence::Docs,
    home: (COPILOT_HOME, ""),
    markers: &[
        ".github/skills",
        ".github/copilot-instructions.md",
        ".copilot",
    ],
    roots: &[
        skills(Project, ".github/skills"),
        skills(Project, ".agents/skills"),
        skills(Project, ".claude/skills"),
        skills(Parents, ".github/skills"),
        skills(User(COPILOT_HOME), "skills"),
        skills(User(HOME), ".agents/skills"),
        skills(Plugins, ""),
        skills(Listed("COPILOT_SKILLS_DIRS"), ""),
        skills(Configured, ""),
    ],
    without_git: Climb::Never,
    walk: Walk {
        depth: 1,
        avoids: ONE_LEVEL,
    },
    identity: Identity::Name,
    prefixes_plugins: false,
    collision: Collision::FirstWins,
    skips: enum_set!(Unreadable | Utf16 | NoFrontmatter | BrokenYaml | NoDescription),
    gating: Gating::None,
    catalog: PLAIN_CATALOG,
    rendering: Rendering::Verbatim,
};

pub const CURSOR: Rules = Rules {
    title: "Cursor",
    evidence: Evidence::Docs,
    home: (HOME, ".cursor"),
    markers: &[".cursor"],
    roots: &[
        skills(Upward, ".agents/skills"),
        skills(Upward, ".cursor/skills"),
        skills(Upward, ".claude/skills"),
        skills(Upward, ".codex/skills"),
        skills(User(HOME), ".agents/skills"),
        skills(User(HOME), ".cursor/skills"),
        skills(User(HOME), ".claude/skills"),
        skills(User(HOME), ".codex/skills"),
    ],
    without_git: Climb::Never,
    walk: Walk {
        depth: 6,
        avoids: ONE_LEVEL,
    },
    identity: Identity::MatchingName,
    prefixes_plugins: false,
    collision: Collision::Unknown,
    skips: enum_set!(Unreadable | Utf16 | NoFrontmatter | BrokenYaml | NoName | NoDescription),
    gating: Gating::None,
    catalog: PLAIN_CATALOG,
    rendering: Rendering::Verbatim,
};

pub const WAVE: Rules = Rules {
    title: "Wave",
    evidence: Evidence::Source("6b82c89"),
    home: (HOME, ".wave"),
    markers: &["wave.yaml", ".wave", ".agents/pipelines"],
    roots: &[
        skills(Project, ".agents/skills"),
        skills(Project, ".claude/skills"),
        skills(Project, ".opencode/skills"),
        skills(Project, ".gemini/skills"),
        skills(User(HOME), ".agents/skills"),
        skills(User(HOME), ".claude/skills"),
        skills(User(HOME), ".config/opencode/skills"),
        skills(User(HOME), ".gemini/skills"),
        skills(Project, "skills"),
    ],
    without_git: Climb::Never,
    walk: Walk {
        depth: 1,
        avoids: enum_set!(InRoot | InsideSkill | OtherCase | LinkedFolder),
    },
    identity: Identity::MatchingName,
    prefixes_plugins: false,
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
    catalog: CatalogRules {
        honours_hiding: false,
        ..PLAIN_CATALOG
    },
    rendering: Rendering::Verbatim,
};

pub const MEWBO: Rules = Rules {
    title: "Mewbo",
    evidence: Evidence::Source("584816a"),
    home: (MEWBO_HOME, ""),
    markers: &[".mewbo"],
    roots: &[
        skills(Project, ".claude/skills"),
        skills(User(HOME), ".claude/skills"),
        skills(Subtree, ".claude/skills"),
        skills(Plugins, ""),
    ],
    without_git: Climb::Never,
    walk: Walk {
        depth: 1,
        avoids: ONE_LEVEL,
    },
    identity: Identity::Name,
    prefixes_plugins: false,
    collision: Collision::FirstWins,
    skips: enum_set!(
        Unreadable
            | Utf16
            | InvalidUtf8
            | Bom
            | NoFrontmatter
            | EndsAtFence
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
    catalog: CatalogRules {
        format: CatalogFormat::Mewbo,
        ..PLAIN_CATALOG
    },
    rendering: Rendering::Mewbo,
};

#[cfg(test)]
mod tests {
    use super::*;
    use crate::core::{host::Host, skill::header::Kind};

    fn describe(root: &RootRule) -> String {
        let place = match root.base {
            Project => format!("`{}`", root.path),
            Upward => format!(
                "`{}`, from the project folder up to the git root",
                root.path
            ),
            Parents => format!(
                "`{}` in the folders above the project, up to the git root",
                root.path
            ),
            Subtree => format!("`{}` up to five levels below the project", root.path),
            User(UserBase { var, default }) => {
                let base = format!("~/{default}").trim_end_matches('/').to_owned();
                format!(
                    "`{base}/{}`{}",
                    root.path,
                    var.map(|var| format!(" (`{var}` replaces `{base}`)"))
                        .unwrap_or_default()
                )
            }
            Listed(var) => format!("`${var}/{}`", root.path),
            System => format!("`/etc/{}`", root.path),
            Configured => "the folders that its settings add".into(),
            Plugins => "its plugins".into(),
        };
        let unless = if root.unless.is_empty() {
            String::new()
        } else {
            format!(", unless `{}` is set", root.unless.join("` or `"))
        };
        format!(
            "{place}{}{unless}",
            if root.kind == Kind::Command {
                ", as command files"
            } else {
                ""
            }
        )
    }

    #[test]
    fn the_host_reference_is_current() {
        let section = |host: Host| {
            let rules = host.rules();
            let roots: String = rules
                .roots
                .iter()
                .zip(1..)
                .map(|(root, number)| format!("{number}. {}\n", describe(root)))
                .collect();
            let skips: Vec<_> = rules
                .walk
                .avoids
                .iter()
                .map(|route| route.to_string())
                .chain(rules.skips.iter().map(|file_trait| file_trait.to_string()))
                .collect();
            let budget = rules.catalog.budget.map_or_else(
                || "none known".into(),
                |budget| format!("{budget} characters"),
            );
            format!(
                "## {} (`{host}`)\n\nThis entry {}. Its roots, highest first:\n\n{roots}\n- **Depth:** {}.\n- **Identity:** {}.\n- **Two of one name:** {}.\n\
                 - **Skips a file that:** {}.\n- **Catalogue budget:** {budget}.\n- **The model gets:** {}.\n",
                rules.title,
                rules
                    .evidence
                    .to_string()
                    .replace("checked", "was checked")
                    .replace("read in", "was read in"),
                rules.walk.depth,
                rules.identity,
                rules.collision,
                skips.join("; "),
                rules.rendering
            )
        };
        crate::testing::assert_generated(
            "docs/hosts.md",
            &Host::all().map(section).collect::<Vec<_>>().join("\n"),
        );
    }
}
