//! Running a skill's trigger set.

use crate::{
    core::{
        agent::Skill,
        context::Context,
        measure::{triggers, triggers::Judge},
        model::Model,
        sys::{env::Env, error::Result},
    },
    tui::{
        dialogs::{Field, Form, FormContent, FormText, Item, Menu, Sheet},
        jobs::{Job, Pace, Work},
        step::Step,
        text::Doc,
    },
};

/// Asks who judges, if there is a model to choose, and then for the trigger set.
pub fn choose_judge(context: &Context, skill: &Skill) -> Step {
    let usual_path = context.env.short(&triggers::default_path(skill));
    let ask_for_set = |judge| {
        Step::open(Form::new(TriggerSetForm {
            skill: skill.clone(),
            judge,
            path: Field::line("Trigger set", &usual_path),
        }))
    };
    let Ok(model) = Model::offered(context) else {
        return ask_for_set(Judge::Proxy);
    };
    let items = [
        Item::keyed(
            "p",
            "skilldeck's own ranking",
            "a proxy; free and instant",
            ask_for_set(Judge::Proxy),
        ),
        Item::keyed(
            "m",
            "The model",
            &model.destination(),
            ask_for_set(Judge::Model(model)),
        ),
    ];
    Step::open(Menu::new("Who judges the triggers?", "choose", items))
}

#[derive(Clone)]
struct TriggerSetForm {
    skill: Skill,
    judge: Judge,
    path: Field,
}

impl FormContent for TriggerSetForm {
    fn fields(&mut self) -> Vec<&mut Field> {
        vec![&mut self.path]
    }

    fn text(&self, _env: &Env) -> FormText {
        let note = match &self.judge {
            Judge::Proxy => "A JSON list of {query, should_trigger}.".to_owned(),
            Judge::Model(model) => format!(
                "The catalogue and the queries go to {}.",
                model.destination()
            ),
        };
        FormText::new("Trigger set", &note, "run")
    }

    fn submit(&self, env: &Env) -> Result<Step> {
        Ok(Step::work(triggers::Request {
            skill: self.skill.clone(),
            path: Some(self.path.path(env)?),
            judge: self.judge.clone(),
        }))
    }
}

impl Job for triggers::Request {
    fn pace(&self) -> Pace {
        Pace::slow(format!("Judging the triggers of {}", self.skill.name()))
    }

    fn run(&self, work: &Work) -> Result<Vec<Step>> {
        let evaluation =
            triggers::evaluate(work.context(), &work.deck().listing, self, work.monitor)?;
        // A sheet opens at its top, so the result comes before the queries.
        let mut sections = evaluation.outline();
        sections.reverse();
        let mut doc = Doc::default();
        doc.sections(&sections, work.keys());
        Ok(vec![Step::open(Sheet::new(
            format!("Triggers of {}", self.skill.name()),
            doc,
        ))])
    }
}
