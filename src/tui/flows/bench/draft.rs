//! Having a model draft tasks, which the user reads before they are saved.

use crate::{
    core::{
        agent::Skill,
        context::Context,
        measure::bench::tasks::draft,
        model::Model,
        sys::{env::Env, error::Result},
    },
    tui::{
        dialogs::{Field, Form, FormContent, FormText, Item},
        flows::{changes, optimize},
        jobs::{Job, Pace, Work},
        step::Step,
    },
};

pub fn item(context: &Context, skill: &Skill) -> Item {
    optimize::asking_model(context, "n", "Draft new tasks", |model| {
        Step::open(Form::new(DraftForm {
            skill: skill.clone(),
            model,
            count: Field::line("Tasks", &draft::DEFAULT_COUNT.to_string()),
        }))
    })
}

#[derive(Clone)]
struct DraftForm {
    skill: Skill,
    model: Model,
    count: Field,
}

impl FormContent for DraftForm {
    fn fields(&mut self) -> Vec<&mut Field> {
        vec![&mut self.count]
    }

    fn text(&self, _env: &Env) -> FormText {
        let note = format!(
            "The skill, the files that it names and its learnings go to {}. You read the tasks before they are saved.",
            self.model.destination()
        );
        FormText::new(
            format!("How many tasks for {}?", self.skill.name()),
            &note,
            "draft",
        )
    }

    fn submit(&self, _env: &Env) -> Result<Step> {
        Ok(Step::work(Draft {
            skill: self.skill.clone(),
            model: self.model.clone(),
            count: self.count.count(draft::MAX_COUNT)?,
        }))
    }
}

struct Draft {
    skill: Skill,
    model: Model,
    count: usize,
}

impl Job for Draft {
    fn pace(&self) -> Pace {
        Pace::slow(format!("Drafting tasks for {}", self.skill.name()))
    }

    fn run(&self, work: &Work) -> Result<Vec<Step>> {
        let context = work.context().with_agent_as_model(self.model.agent());
        let plan = draft::plan(&context, &self.skill, self.count, work.monitor)?;
        Ok(vec![changes::offer(work, plan)])
    }
}
