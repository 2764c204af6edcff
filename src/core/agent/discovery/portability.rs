//! Ways of writing a skill that the format allows, but that some agents handle badly.

use enumset::{EnumSet, enum_set};

use crate::core::{
    agent::Agent,
    skill::{
        frontmatter, header,
        header::{FileTrait, Header},
        problem::{Code, Problem},
    },
};

struct Difference {
    file_trait: FileTrait,
    agents: EnumSet<Agent>,
    /// The key at whose line it is reported.
    key: &'static str,
    /// Words that follow an agent's name.
    outcome: &'static str,
}

const DIFFERENCES: &[Difference] = &[
    Difference {
        file_trait: FileTrait::ToolsAsList,
        agents: enum_set!(Agent::Wave),
        key: "allowed-tools",
        outcome: "skips a skill whose allowed-tools is a list",
    },
    Difference {
        file_trait: FileTrait::InvalidName,
        agents: enum_set!(Agent::Copilot | Agent::Wave | Agent::Mewbo),
        key: "name",
        outcome: "skips a name that is not ASCII",
    },
    Difference {
        file_trait: FileTrait::MistypedOption,
        agents: enum_set!(Agent::Copilot),
        key: "argument-hint",
        outcome: "skips a skill unless its argument-hint is text, its allowed-tools are text or a list, and its switches are true or false",
    },
    Difference {
        file_trait: FileTrait::NameNotText,
        agents: enum_set!(Agent::Opencode | Agent::Copilot),
        key: "name",
        outcome: "skips a name that YAML reads as a number",
    },
    Difference {
        file_trait: FileTrait::DashesInside,
        agents: enum_set!(Agent::Claude),
        key: "description",
        outcome: "ends the frontmatter at a --- inside a value",
    },
    Difference {
        file_trait: FileTrait::CapabilitiesAsText,
        agents: enum_set!(Agent::Mewbo),
        key: "requires-capabilities",
        outcome: "ignores requires-capabilities unless it is a list",
    },
    Difference {
        file_trait: FileTrait::LongInBytes,
        agents: enum_set!(Agent::Wave),
        key: "description",
        outcome: "counts its length limits in bytes, and so skips this skill",
    },
];

/// The warnings that concern some of these agents.
pub fn problems(source: &str, header: &Header, agents: EnumSet<Agent>) -> Vec<Problem> {
    let mut traits = header.traits;
    // What the format itself forbids has an error already.
    if header.problems.iter().any(|problem| {
        matches!(
            problem.code,
            Code::DescriptionTooLong | Code::CompatibilityTooLong
        )
    }) {
        traits.remove(FileTrait::LongInBytes);
    }
    if header
        .name
        .as_deref()
        .is_none_or(|name| !header::is_valid_name(name))
    {
        traits.remove(FileTrait::InvalidName);
    }

    let mut problems = Vec::new();
    for difference in DIFFERENCES {
        if !traits.contains(difference.file_trait) {
            continue;
        }
        let titles: Vec<_> = (difference.agents & agents)
            .iter()
            .map(Agent::title)
            .collect();
        let Some((first, others)) = titles.split_first() else {
            continue;
        };
        let mut message = format!("{first} {}", difference.outcome);
        if !others.is_empty() {
            message += &format!(", like {}", others.join(" and "));
        }
        let line = frontmatter::line_of(source, difference.key);
        problems.push(Problem::new(Code::Portability, message).at(line));
    }
    problems
}
