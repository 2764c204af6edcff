//! Adopting skills that were copied by hand.

use super::{hunks, hunks::HoldsMerge};
use crate::{
    core::{
        agent::{Skill, placement::Destination},
        change,
        install::{
            adopt,
            adopt::Adoption,
            merge::{Disagreement, Merge},
        },
        source::Source,
        sys::{env::Env, error::Result, text},
    },
    tui::{
        dialogs::{Field, Form, FormContent, FormText, Item, Menu, Sheet},
        flows::adopt::change::Plan,
        jobs::{Job, Pace, Work},
        keymap::AppAction,
        step::Step,
        text::{Doc, span},
        theme,
    },
};

/// Asks where to look for origins. With no skills given, it takes all.
pub fn ask(skills: Vec<Skill>, destination: Destination) -> Step {
    let destinations = [destination, destination.other()];
    let words = destinations.map(|destination| {
        if destination == Destination::User {
            "your own folders"
        } else {
            "the project's"
        }
    });
    Step::open(Form::new(AdoptForm {
        skills,
        destinations,
        sources: Field::line("Copied from", ""),
        destination: Field::choice("Skills in", &words),
    }))
}

#[derive(Clone)]
struct AdoptForm {
    skills: Vec<Skill>,
    destinations: [Destination; 2],
    sources: Field,
    destination: Field,
}

impl FormContent for AdoptForm {
    fn fields(&mut self) -> Vec<&mut Field> {
        vec![&mut self.sources, &mut self.destination]
    }

    fn text(&self, _env: &Env) -> FormText {
        let which = if self.skills.is_empty() {
            "your skills".to_owned()
        } else {
            Skill::names(&self.skills)
        };
        let note = "Each skill becomes one copy, which every agent loads and which updates. Your edits stay.\n\
            Its origin is looked for in your sources and marketplaces, which are fetched, and in any that you name, such as owner/repo.\n\
            You see the plan before anything is written.";
        FormText::new(format!("Adopt {which}"), note, "next")
    }

    fn submit(&self, env: &Env) -> Result<Step> {
        let written = self.sources.text();
        // A path may have spaces in it.
        let addresses = if env.expand(written.trim()).exists() {
            vec![written.trim()]
        } else {
            written.split([' ', ',']).collect()
        };
        let sources = addresses
            .into_iter()
            .filter(|address| !address.is_empty())
            .map(|address| Source::parse(env, address));
        Ok(Step::work(adopt::Request {
            skills: self.skills.clone(),
            destination: self.destinations[self.destination.chosen()],
            sources: sources.collect::<Result<_>>()?,
            is_offline: false,
        }))
    }
}

impl Job for adopt::Request {
    fn pace(&self) -> Pace {
        Pace::slow("Looking for copies and their origins")
    }

    fn run(&self, work: &Work) -> Result<Vec<Step>> {
        let adoption = Adoption::prepare(work.env(), &work.deck().listing, self, work.monitor)?;
        Asking {
            adoption,
            position: 0,
        }
        .run(work)
    }
}

/// An adoption, and the position from which its skills have not been asked about. As a job, it asks the next question.
#[derive(Clone)]
struct Asking {
    adoption: Adoption,
    position: usize,
}

impl HoldsMerge for Asking {
    fn merge(&mut self) -> Option<&mut Merge> {
        Some(&mut self.adoption.groups.get_mut(self.position)?.merge)
    }

    fn go_on(self) -> Step {
        Step::work(self)
    }
}

impl Job for Asking {
    fn run(&self, work: &Work) -> Result<Vec<Step>> {
        let mut asking = self.clone();
        while let Some(group) = asking.adoption.groups.get_mut(asking.position) {
            group.go_on();
            if let Some(next) = group.merge.next_disagreement() {
                return Ok(vec![Step::open(
                    asking
                        .disagreement(work, &next)
                        .holding(asking.adoption.hand_merged()),
                )]);
            }
            asking.position += 1;
        }
        review(work, asking.adoption)
    }
}

impl Asking {
    fn disagreement(&self, work: &Work, next: &Disagreement) -> Sheet {
        let group = &self.adoption.groups[self.position];
        let mut items = Vec::new();
        for (position, copy) in group.copies.iter().enumerate() {
            let mut kept = self.clone();
            kept.adoption.groups[self.position].keep(position);
            items.push(
                Item::new([span(&work.env().short(&copy.folder), theme::PLAIN)])
                    .step(Step::work(kept)),
            );
        }
        let whole = Menu::new("Keep which copy, and drop the others?", "keep", items)
            .leading_back(Step::work(self.clone()), self.adoption.hand_merged());
        let skipping = |position| {
            Step::work(Self {
                position,
                ..self.clone()
            })
        };
        let later = self.adoption.groups[self.position + 1..]
            .iter()
            .filter(|group| !group.is_settled())
            .count();
        let rest = if later == 0 {
            "the last".to_owned()
        } else {
            format!("up to {later} more follow")
        };
        hunks::sheet(
            format!("The copies of {} disagree ({rest})", group.name),
            self,
            next,
            &group.sides(work.env()),
        )
        .button(
            "a",
            "keep all additions",
            Step::work(KeepAdditions(self.clone())),
        )
        .button("w", "one whole copy", Step::open(whole))
        .button("s", "skip it", skipping(self.position + 1))
        .button("S", "skip all", skipping(self.adoption.groups.len()))
    }
}

/// Settles every disagreement in which one side only adds to the other. The others are still asked about.
struct KeepAdditions(Asking);

impl Job for KeepAdditions {
    fn run(&self, work: &Work) -> Result<Vec<Step>> {
        let mut asking = self.0.clone();
        for group in &mut asking.adoption.groups[asking.position..] {
            group.go_on();
            while let Some(longer) = group
                .merge
                .next_disagreement()
                .and_then(|next| next.side_that_only_adds())
                && group.merge.choose(work.env(), longer).is_ok()
            {
                group.go_on();
            }
        }
        asking.run(work)
    }
}

fn review(work: &Work, adoption: Adoption) -> Result<Vec<Step>> {
    let planned = adoption.plan(work.env(), &work.deck().listing)?;
    if planned.plan.is_empty() && planned.errors.is_empty() {
        return Ok(vec![Step::say(
            "Each skill is one copy already, which every agent loads.",
        )]);
    }
    let mut doc = Doc::default();
    for error in &planned.errors {
        doc.warning(&format!("{}.", text::capitalise(&error.message)));
    }
    doc.notes(&planned.plan, work.keys());
    if planned.plan.is_empty() {
        return Ok(vec![Step::open(Sheet::new("Nothing can be adopted", doc))]);
    }
    doc.sections(&[planned.summary], work.keys());
    let sheet = Sheet::new(format!("{}?", planned.plan.title), doc).holding(adoption.hand_merged());
    Ok(vec![Step::open(sheet.button(
        "y",
        "adopt",
        Step::work(Apply(adoption, planned.plan)),
    ))])
}

struct Apply(Adoption, Plan);

impl Job for Apply {
    fn held_work(&self) -> Option<String> {
        Some(self.0.hand_merged()).filter(|text| !text.is_empty())
    }

    fn run(&self, work: &Work) -> Result<Vec<Step>> {
        let Self(adoption, plan) = self;
        change::apply(work.env(), plan)?;
        adoption.keep_sources();
        Ok(vec![
            Step::Rescan,
            Step::say(format!(
                "Done: {}. {} undoes it.",
                plan.title,
                work.keys().key(AppAction::Undo)
            )),
        ])
    }
}
