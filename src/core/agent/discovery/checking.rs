//! What is wrong with a skill, as far as it concerns the agents that it has to work in.

use std::path::Path;

use enumset::EnumSet;

use super::portability;
use crate::core::{
    agent::{Agent, Scope, Skill},
    skill::{
        header::{FileTrait, Kind},
        lint,
        problem::{Code, Problem},
    },
    sys::{file, git},
};

/// Which problems a check reports.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct CheckRules {
    /// The agents that skills have to work in.
    pub agents: EnumSet<Agent>,
    /// Whether the user has named those agents. Otherwise they are the ones that are present.
    pub are_agents_chosen: bool,
    pub ignored: Vec<Code>,
}

impl CheckRules {
    pub fn reports(&self, code: Code) -> bool {
        // Most skills end up in Claude Code or its upload, so those checks apply even where it is not installed.
        let is_for_claude = !self.are_agents_chosen || self.agents.contains(Agent::Claude);
        let concerns_an_agent = match code {
            Code::LiveExample | Code::UploadRefused => is_for_claude,
            Code::AccidentalCommand => !self.agents.is_disjoint(Agent::Mewbo | Agent::Opencode),
            Code::ByteOrderMark if self.are_agents_chosen => {
                let skips_it = |agent: Agent| agent.profile().rules.skips.contains(FileTrait::Bom);
                self.agents.iter().any(skips_it)
            }
            _ => true,
        };
        concerns_an_agent && !self.ignored.contains(&code)
    }
}

impl Skill {
    /// Its problems and the warnings that need its whole text, by line. This reads the file.
    pub fn thorough_problems(&self, rules: &CheckRules) -> Vec<Problem> {
        let header = &self.file.header;
        let mut problems = self.problems();
        if let Ok(source) = self.source() {
            problems.extend(lint::thorough(&source, |path| self.has_linked_file(path)));
            problems.extend(portability::problems(
                &source,
                header,
                self.agents_among(rules.agents),
            ));
            if self.could_be_uploaded() {
                problems.extend(lint::upload::problems(&source, header));
            }
        }
        lint::drop_consequences(&mut problems);
        problems.retain(|problem| rules.reports(problem.code));
        problems.sort_by_key(|problem| problem.line);
        problems
    }

    /// Whether an agent would find a file that the skill links to: beside the skill, or from the top of its repository.
    fn has_linked_file(&self, path: &Path) -> bool {
        // A command has no folder, so its links mean the files of whatever project it is used in.
        if self.file.kind == Kind::Command {
            return true;
        }
        let real_folder = file::parent(&self.file.real);
        if file::parent(&self.path).join(path).exists() || real_folder.join(path).exists() {
            return true;
        }
        git::top_of(real_folder).is_some_and(|top| top.join(path).exists())
    }

    fn agents_among(&self, agents: EnumSet<Agent>) -> EnumSet<Agent> {
        let reads_its_kind = |agent: &Agent| {
            agent
                .profile()
                .rules
                .roots
                .iter()
                .any(|rule| rule.kind == self.file.kind)
        };
        agents.iter().filter(reads_its_kind).collect()
    }

    fn could_be_uploaded(&self) -> bool {
        self.file.kind == Kind::Skill && !matches!(self.scope(), Scope::Plugin | Scope::System)
    }
}
