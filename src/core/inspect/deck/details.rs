//! All that is known about one skill.

use super::{Deck, LookAlike};
use crate::core::{
    agent::{Agent, Skill, Status, catalog, settings::switches::Level},
    inspect::{deck::other_tools::OtherTool, reach::Reviewed, search::similar},
    install::{provenance::ProvenanceReader, wave::pipeline::Wave},
    review::Ledger,
    skill::{frontmatter, problem, problem::Problem, sections},
    sys::{
        diff::DiffLine,
        env::Env,
        outline::{Section, Tone},
        text,
    },
};

const MAX_RIVALS: usize = 12;
/// A look-alike's description is cut after this many characters.
const LONGEST_DESCRIPTION: usize = 160;
/// A value of the frontmatter is cut after this many.
const LONGEST_VALUE: usize = 600;

/// Another file with a skill's name.
pub struct Namesake {
    pub skill: Skill,
    /// The diff from the skill to this namesake, which is empty where they are the same.
    pub drift: Vec<DiffLine>,
}

/// What one agent makes of a skill's file.
pub struct InAgent {
    pub agent: Agent,
    pub is_present: bool,
    pub skill: Skill,
}

/// One skill, with all that relates to it.
pub struct Details<'a> {
    deck: &'a Deck,
    pub skill: Skill,
    pub problems: Vec<Problem>,
    pub agents: Vec<InAgent>,
    pub namesakes: Vec<Namesake>,
    pub look_alikes: Vec<LookAlike<'a>>,
    /// The names of the Wave pipelines that use it.
    pub pipelines: Vec<String>,
    pub sections: Vec<sections::SkillSection>,
}

impl<'a> Details<'a> {
    /// Gathers a skill's details. This reads its file, and those of its namesakes.
    pub fn of(deck: &'a Deck, skill: &Skill) -> Self {
        let listing = &deck.listing;
        let in_agent = |agent| InAgent {
            agent,
            is_present: listing.present_agents().contains(agent),
            skill: listing.seen_by(skill, agent),
        };
        let namesake = |other: &Skill| Namesake {
            drift: similar::drift(skill, other),
            skill: other.clone(),
        };
        Self {
            deck,
            skill: skill.clone(),
            problems: skill.thorough_problems(&deck.check_rules),
            agents: Agent::all().map(in_agent).collect(),
            namesakes: listing
                .namesakes(skill)
                .take(MAX_RIVALS)
                .map(namesake)
                .collect(),
            look_alikes: deck
                .index_of(skill)
                .map(|index| deck.look_alikes(index))
                .unwrap_or_default(),
            pipelines: Wave::open(deck.env())
                .map(|wave| wave.pipelines_using(skill.name()))
                .unwrap_or_default(),
            sections: sections::of(&skill.source().unwrap_or_default()),
        }
    }

    /// Leaves out the agents that are neither present nor the view's own.
    pub fn without_absent_agents(mut self) -> Self {
        let viewed = self.deck.listing.agents_in_question();
        self.agents
            .retain(|seen| seen.is_present || viewed.contains(seen.agent));
        self
    }

    /// The details as a report, with the summary first. It has no diffs.
    pub fn outline(&self) -> Vec<Section> {
        let mut sections = vec![
            self.summary(),
            self.agents_section(),
            problem::outline("Problems", &self.problems),
            self.facts_section(),
            self.namesakes_section(),
            self.look_alikes_section(),
            self.frontmatter_section(),
            sections::outline(&self.sections),
        ];
        sections.retain(|section| !section.rows.is_empty());
        sections
    }

    /// The namesakes whose text differs.
    pub fn drifted_namesakes(&self) -> impl Iterator<Item = &Namesake> {
        self.namesakes
            .iter()
            .filter(|namesake| !namesake.drift.is_empty())
    }

    fn summary(&self) -> Section {
        let skill = &self.skill;
        let mut section = Section::new(skill.name());
        section.row("description", text::one_line(skill.description()));
        add_status(&mut section, self.deck.env(), skill);
        self.add_paths(&mut section);

        match (&skill.root.plugin, skill.plugin_name()) {
            (Some(plugin), _) => section.row("scope", format!("plugin {}", plugin.id)),
            (None, Some(plugin)) => {
                section.row("scope", format!("{}, plugin {plugin}", skill.scope()))
            }
            (None, None) => section.row("scope", skill.scope()),
        }
        match skill.allowed_tools() {
            None => section.row("tools", "inherits every tool"),
            Some([]) => section.row("tools", "none"),
            Some(tools) => section.row("tools", tools.join(", ")),
        }
        if self.deck.other_tools.contains(OtherTool::SpecWeave) {
            section.row("extensibility", skill.extensibility());
        }
        if let Some(loader) = &skill.file.loader {
            section.row("learnings", format!("loaded by {}", loader.kind));
        }
        section.row("invoked by", self.who_can_invoke());

        let needs: Vec<_> = skill.capabilities().cloned().collect();
        if !needs.is_empty() {
            section.row("needs", needs.join(", "));
        }
        if !self.pipelines.is_empty() {
            section.row("pipelines", self.pipelines.join(", "));
        }
        add_installation(&mut section, self.deck.env(), skill);
        section
    }

    /// Not every agent heeds the frontmatter's flags, so this goes by the agents that load the skill.
    fn who_can_invoke(&self) -> String {
        let listing = &self.deck.listing;
        let mut offering = Vec::new();
        let mut withholding = Vec::new();
        for agent in listing.agents_in_question() & self.skill.agents {
            match catalog::level_of(listing, &listing.seen_by(&self.skill, agent)) {
                Level::Full | Level::NameOnly => offering.push(agent.title()),
                Level::WhenTyped | Level::Off => withholding.push(agent.title()),
            }
        }
        let header = &self.skill.file.header;
        let by_model = if header.hidden_from_user {
            "the model only (user-invocable: false)"
        } else {
            "the model and the user"
        };
        match (offering.as_slice(), withholding.as_slice()) {
            ([], []) if header.hidden_from_model => {
                "the user, in agents that heed disable-model-invocation".to_owned()
            }
            (_, []) => by_model.to_owned(),
            ([], _) if header.hidden_from_user => {
                "nobody, since it is hidden from both the model and the user".to_owned()
            }
            ([], _) => format!("the user only, in {}", text::all_of(&withholding)),
            _ => format!(
                "the user only in {}, and the model too in {}",
                text::all_of(&withholding),
                text::all_of(&offering)
            ),
        }
    }

    fn add_paths(&self, section: &mut Section) {
        let env = self.deck.env();
        let reached_by = self.skill.path();
        let real = &*self.skill.file.real;
        section.row("path", env.short(reached_by));
        if reached_by != real {
            section.row("links to", env.short(real));
        }
        for path in self.deck.listing.inventory.paths_to(real) {
            if path != reached_by && path != real {
                section.row("also at", env.short(path));
            }
        }
    }

    fn facts_section(&self) -> Section {
        const TITLE: &str = "What it reaches";
        match Reviewed::of(self.deck.env(), &Ledger::Users, &self.skill) {
            Ok(reviewed) => reviewed.outline(TITLE),
            Err(error) => {
                let mut section = Section::new(TITLE);
                section.toned("error", error, Tone::Bad);
                section
            }
        }
    }

    fn agents_section(&self) -> Section {
        let mut section = Section::new("Agents");
        for InAgent {
            agent,
            is_present,
            skill,
        } in &self.agents
        {
            let status = skill.status();
            let reason = skill.reason(self.deck.env());
            let mut words = status.to_string();
            if status.is_loaded() && skill.name != self.skill.name {
                words += &format!(" as {}", skill.name);
            }
            if let Some(reason) = &reason {
                words += &format!(": {}", reason.text);
            } else {
                words += match catalog::level_of(&self.deck.listing, skill) {
                    Level::NameOnly => ", but its model gets the name without the description",
                    Level::WhenTyped => ", but only when you type its name",
                    Level::Full | Level::Off => "",
                };
            }

            if !is_present {
                section.toned(agent, format!("{words} (not present)"), Tone::Quiet);
                continue;
            }
            let tone = if status == Status::Skipped {
                Tone::Warning
            } else {
                status.tone()
            };
            section.toned(agent, words, tone);
            if let Some(reason) = reason {
                section.hint_if_any(reason.remedy);
            }
        }
        section
    }

    fn namesakes_section(&self) -> Section {
        let mut section = Section::new("Other copies");
        for Namesake { skill, drift } in &self.namesakes {
            let path = self.deck.env().short(&skill.path);
            let likeness = if !skill.file.is_readable() || !self.skill.file.is_readable() {
                "cannot be compared"
            } else if drift.is_empty() {
                "identical"
            } else {
                "has drifted"
            };
            section.toned(
                skill.status_words(),
                format!("{path} ({likeness})"),
                skill.tone(),
            );
        }
        section
    }

    fn look_alikes_section(&self) -> Section {
        let mut section = Section::new("Competing descriptions");
        for LookAlike { skill, likeness } in &self.look_alikes {
            let description =
                text::shorten(&text::one_line(skill.description()), LONGEST_DESCRIPTION);
            section.row(
                skill.name(),
                format!("{:.0}% alike: {description}", likeness * 100.0),
            );
        }
        section
    }

    fn frontmatter_section(&self) -> Section {
        let source = self.skill.source().unwrap_or_default();
        let header = frontmatter::parse(&source, &frontmatter::layout(&source)).map;
        let mut section = Section::new("Frontmatter");
        for (key, value) in header.entries() {
            if key != "description" {
                section.row(
                    key,
                    text::shorten(&text::one_line(&value.to_string()), LONGEST_VALUE),
                );
            }
        }
        section
    }
}

fn add_status(section: &mut Section, env: &Env, skill: &Skill) {
    let status = skill.status();
    match skill.reason(env) {
        Some(reason) => {
            section.toned(
                "status",
                format!("{}: {}", skill.status_words(), reason.text),
                skill.tone(),
            );
            section.hint_if_any(reason.remedy);
        }
        None => section.toned("status", status, status.tone()),
    }
}

/// Says which tool installed a skill and from where, if any did.
fn add_installation(section: &mut Section, env: &Env, skill: &Skill) {
    match ProvenanceReader::new(env).provenance(skill) {
        Ok(Some(provenance)) => {
            let mut words = format!("by {} from {}", provenance.installer, provenance.source);
            if let Some(receipt) = &provenance.receipt {
                if let Some(commit) = &receipt.commit {
                    words += &format!(" at {commit:.7}");
                }
                if receipt.is_edited(env) {
                    words += ", and edited since";
                }
            }
            section.row("installed", words);
        }
        Ok(None) => {}
        Err(error) => section.toned("installed", error, Tone::Warning),
    }
}
