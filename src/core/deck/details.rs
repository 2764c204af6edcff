//! All that is known about one skill.

use super::Deck;
use crate::core::{
    host::{Host, Skill, Status},
    install::provenance::Registry,
    search::similar,
    skill::{
        frontmatter,
        problem::{self, Problem},
    },
    sys::{
        diff::DiffLine,
        file,
        outline::{Section, Tone},
        text,
    },
    wave::pipeline::Wave,
};

const MOST_RIVALS: usize = 12;

pub struct Rival {
    pub skill: Skill,
    /// From this skill to the rival; empty where they are the same.
    pub drift: Vec<DiffLine>,
}

pub struct Details {
    pub skill: Skill,
    pub problems: Vec<Problem>,
    /// The same file, as each host sees it.
    pub matrix: Vec<(Host, Skill)>,
    pub rivals: Vec<Rival>,
    pub competitors: Vec<(Skill, f32)>,
    pub pipelines: Vec<String>,
}

impl Status {
    pub(crate) fn tone(self) -> Tone {
        match self {
            Self::Active => Tone::Good,
            Self::Ambiguous | Self::Gated | Self::Shadowed | Self::Disabled => Tone::Warning,
            Self::Skipped => Tone::Quiet,
        }
    }
}

impl Details {
    pub fn of(deck: &Deck, skill: &Skill) -> Self {
        let rival = |other: &Skill| Rival {
            drift: similar::drift(skill, other),
            skill: other.clone(),
        };
        let competitors = deck
            .index_of(skill)
            .map(|index| deck.competitors(index))
            .unwrap_or_default();
        Self {
            skill: skill.clone(),
            problems: skill.thorough_problems(),
            matrix: Host::all()
                .map(|host| (host, deck.listing.seen_by(skill, host)))
                .collect(),
            rivals: deck
                .listing
                .rivals(skill)
                .take(MOST_RIVALS)
                .map(rival)
                .collect(),
            competitors: competitors
                .into_iter()
                .map(|(other, cosine)| (other.clone(), cosine))
                .collect(),
            pipelines: Wave::open(deck.env())
                .map(|wave| wave.users_of(skill.name()))
                .unwrap_or_default(),
        }
    }

    pub fn outline(&self, deck: &Deck) -> Vec<Section> {
        let problems = problem::outline("Problems", &self.problems);
        let mut rivals = Section::new("Other copies");
        for Rival { skill, drift } in &self.rivals {
            rivals.toned(
                skill.status(),
                format!(
                    "{} ({})",
                    deck.env().short(&skill.path),
                    if drift.is_empty() {
                        "identical"
                    } else {
                        "has drifted"
                    }
                ),
                skill.status().tone(),
            );
        }
        let mut alike = Section::new("Competing descriptions");
        self.competitors.iter().for_each(|(other, cosine)| {
            alike.row(
                other.name(),
                format!(
                    "{:.0}% alike: {}",
                    cosine * 100.0,
                    text::shorten(&text::one_line(other.description()), 160)
                ),
            )
        });
        [
            self.summary(deck),
            problems,
            self.hosts(deck),
            rivals,
            alike,
            self.frontmatter(),
        ]
        .into_iter()
        .filter(|section| !section.rows.is_empty())
        .collect()
    }

    fn summary(&self, deck: &Deck) -> Section {
        let (env, skill, header) = (deck.env(), &self.skill, &self.skill.file.header);
        let (mut section, reason) = (Section::new(skill.name()), skill.reason(env));
        section.row("description", text::one_line(skill.description()));
        section.toned(
            "status",
            format!(
                "{}{}",
                skill.status(),
                reason
                    .as_ref()
                    .map(|reason| format!(": {}", reason.text))
                    .unwrap_or_default()
            ),
            skill.status().tone(),
        );
        if let Some(reason) = reason {
            section.hint(reason.what_to_do);
        }
        section.row("path", env.short(&skill.path));
        if skill.path != skill.file.real {
            section.row("links to", env.short(&skill.file.real));
        }
        let others = deck
            .listing
            .inventory
            .paths_to(&skill.file.real)
            .into_iter()
            .filter(|path| *path != &*skill.path && *path != &*skill.file.real);
        others.for_each(|path| section.row("also at", env.short(path)));
        section.row(
            "scope",
            skill.root.plugin.as_ref().map_or_else(
                || skill.scope().to_string(),
                |plugin| format!("plugin {}", plugin.id),
            ),
        );
        section.row(
            "tools",
            skill.allowed_tools().map_or_else(
                || "inherits every tool".into(),
                |tools| {
                    if tools.is_empty() {
                        "none".into()
                    } else {
                        tools.join(", ")
                    }
                },
            ),
        );
        section.row(
            "extensibility",
            format!(
                "{}{}",
                skill.extensibility(),
                skill
                    .file
                    .loader
                    .as_ref()
                    .map(|loader| format!(", by {}", loader.kind))
                    .unwrap_or_default()
            ),
        );
        let invoked = match (header.hidden_from_model, header.hidden_from_user) {
            (false, false) => "the model and the user",
            (true, false) => "the user only (disable-model-invocation)",
            (false, true) => "the model only (user-invocable: false)",
            (true, true) => "nobody (disable-model-invocation, user-invocable: false)",
        };
        section.row("invoked by", invoked);
        for (label, items) in [
            ("needs", skill.capabilities().cloned().collect()),
            ("pipelines", self.pipelines.clone()),
        ] {
            if !items.is_empty() {
                section.row(label, items.join(", "));
            }
        }
        match Registry::new(env).provenance(skill) {
            Ok(Some(found)) => {
                let commit = found
                    .receipt
                    .as_ref()
                    .and_then(|receipt| receipt.commit.as_ref())
                    .map(|commit| format!(" at {commit:.7}"))
                    .unwrap_or_default();
                let edited = if found.receipt.is_some_and(|receipt| receipt.is_edited(env)) {
                    ", and edited since"
                } else {
                    ""
                };
                section.row(
                    "installed",
                    format!(
                        "by {} from {}{commit}{edited}",
                        found.installer, found.source
                    ),
                );
            }
            Ok(None) => {}
            Err(error) => section.toned("installed", error, Tone::Warning),
        }
        section
    }

    fn hosts(&self, deck: &Deck) -> Section {
        let mut section = Section::new("Hosts");
        for (host, seen) in &self.matrix {
            let is_present = deck.listing.inventory.layout.present.contains(*host);
            let is_renamed = seen.name != self.skill.name && seen.status().is_loaded();
            let renamed = if is_renamed {
                format!(" as {}", seen.name)
            } else {
                String::new()
            };
            let reason = seen.reason(deck.env());
            let why = reason
                .as_ref()
                .map(|reason| format!(": {}", reason.text))
                .unwrap_or_default();
            let tone = if is_present && seen.status() == Status::Skipped {
                Tone::Warning
            } else {
                seen.status().tone()
            };
            section.toned(
                host,
                format!(
                    "{}{renamed}{why}{}",
                    seen.status(),
                    if is_present { "" } else { " (not present)" }
                ),
                if is_present { tone } else { Tone::Quiet },
            );
            if is_present && let Some(reason) = reason {
                section.hint(reason.what_to_do);
            }
        }
        section
    }

    fn frontmatter(&self) -> Section {
        let (mut section, source) = (
            Section::new("Frontmatter"),
            file::read_text(&self.skill.file.real).unwrap_or_default(),
        );
        for (key, value) in frontmatter::parse(&source, &frontmatter::layout(&source))
            .map
            .entries()
            .iter()
            .filter(|(key, _)| key != "description")
        {
            section.row(key, text::shorten(&text::one_line(&value.to_string()), 600));
        }
        section
    }
}
