//! Adding, fetching and removing sources. Nothing else on the Sources screen fetches.

use super::{changes, install};
use crate::{
    core::{
        change,
        install::add::Choice,
        source::{Source, copy::SourceCopy, fetch::cache, user_sources, user_sources::KnownSource},
        sys::{env::Env, error::Result, text},
    },
    tui::{
        dialogs::{Field, Form, FormContent, FormText, Sheet},
        jobs::{Job, Pace, Work},
        messages::SourcesMessage,
        step::Step,
        text::Doc,
    },
};

/// Asks for an address, starting from this one.
pub fn ask_for_address(address: &str) -> Step {
    Step::open(Form::new(AddressForm {
        source: Field::line("Source", address),
    }))
}

#[derive(Clone)]
struct AddressForm {
    source: Field,
}

impl FormContent for AddressForm {
    fn fields(&mut self) -> Vec<&mut Field> {
        vec![&mut self.source]
    }

    fn text(&self, _env: &Env) -> FormText {
        let note = "A folder or archive, owner/repo[/subpath][#ref], a git or tree URL, or the https URL of a site, an archive or a SKILL.md. You see what it holds before any skill is installed.";
        FormText::new("Install from", note, "fetch")
    }

    fn submit(&self, env: &Env) -> Result<Step> {
        Ok(Step::work(Add(Source::parse(env, &self.source.text())?)))
    }
}

/// Fetches a source. If it yields a single skill, that skill's review opens; otherwise the source joins the list.
struct Add(Source);

impl Job for Add {
    fn pace(&self) -> Pace {
        Pace::slow(format!("Fetching {}", self.0))
    }

    fn run(&self, work: &Work) -> Result<Vec<Step>> {
        let env = work.env();
        let source = SourceCopy::fetch(env, &self.0, work.monitor)?;
        let is_one_skill = self.0.skill.is_some() || source.contents.offers.len() == 1;
        if is_one_skill && let Some(offers) = source.chosen(&[])? {
            return Ok(vec![install::review(vec![Choice { source, offers }])]);
        }
        cache::keep(&source.fetched)?;
        let plan = change::apply_fresh(env, || user_sources::plan_add(env, &source))?;
        let mut steps = changes::done(work, &plan);
        steps.push(Step::Sources(SourcesMessage::Enter(
            user_sources::as_listed(&source.fetched.source),
        )));
        Ok(steps)
    }
}

/// Brings the kept copies of some sources up to date.
pub fn fetch(sources: Vec<Source>) -> Step {
    Step::work(Fetch(sources))
}

struct Fetch(Vec<Source>);

impl Job for Fetch {
    fn pace(&self) -> Pace {
        match &self.0[..] {
            [only] => Pace::slow(format!("Fetching {only}")),
            all => Pace::slow(format!("Fetching {}", text::count(all.len(), "source"))),
        }
    }

    fn run(&self, work: &Work) -> Result<Vec<Step>> {
        let outcomes = user_sources::fetch(work.env(), &self.0, work.monitor);
        work.monitor.check()?;
        let errors: Vec<_> = outcomes.into_iter().filter_map(Result::err).collect();
        let fetched = format!(
            "Fetched {}",
            text::count(self.0.len() - errors.len(), "source")
        );
        if errors.is_empty() {
            return Ok(vec![Step::Rescan, Step::say(format!("{fetched}."))]);
        }
        let mut doc = Doc::default();
        for error in &errors {
            doc.error(error, work.keys());
        }
        Ok(vec![
            Step::Rescan,
            Step::open(Sheet::new(format!("{fetched} of {}", self.0.len()), doc)),
        ])
    }
}

/// Removes a source from the list without asking, since its installed skills stay.
pub fn remove(entry: KnownSource) -> Step {
    Step::work(Remove(entry))
}

struct Remove(KnownSource);

impl Job for Remove {
    fn run(&self, work: &Work) -> Result<Vec<Step>> {
        let plan = change::apply_fresh(work.env(), || {
            user_sources::plan_remove(work.env(), &self.0)
        })?;
        user_sources::forget_copy(work.env(), &self.0);
        Ok(changes::done(work, &plan))
    }
}
