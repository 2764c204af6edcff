//! Creating a new skill.

use super::{changes, install::show_installed};
use crate::{
    core::{
        agent::placement::{Destination, Placement},
        author::create,
        change,
        sys::{env::Env, error::Result},
    },
    tui::{
        dialogs::{Field, Form, FormContent, FormText},
        jobs::{Job, Work},
        keymap::SkillsAction,
        step::Step,
    },
};

pub fn ask_for_new_skill() -> Step {
    Step::open(Form::new(NewSkillForm {
        name: Field::line("Name", ""),
        description: Field::line("Description", ""),
        owner: Field::choice("For", &["all my projects", "this project"]),
    }))
}

#[derive(Clone)]
struct NewSkillForm {
    name: Field,
    description: Field,
    owner: Field,
}

impl NewSkillForm {
    fn destination(&self) -> Destination {
        [Destination::User, Destination::Project][self.owner.chosen()]
    }
}

impl FormContent for NewSkillForm {
    fn fields(&mut self) -> Vec<&mut Field> {
        vec![&mut self.name, &mut self.description, &mut self.owner]
    }

    fn text(&self, env: &Env) -> FormText {
        let root = env.short(&self.destination().root(env));
        let note = format!(
            "The description says what it does and when to use it, and can be written later. It goes to {root}."
        );
        FormText::new("New skill", &note, "create")
    }

    fn submit(&self, _env: &Env) -> Result<Step> {
        Ok(Step::work(Create(create::Request {
            name: self.name.optional_text().unwrap_or_default(),
            description: self.description.optional_text(),
            placement: Placement {
                destination: self.destination(),
                ..Placement::default()
            },
        })))
    }
}

struct Create(create::Request);

impl Job for Create {
    fn run(&self, work: &Work) -> Result<Vec<Step>> {
        let Self(request) = self;
        let creation = create::plan(work.env(), &work.deck().listing, request)?;
        change::apply(work.env(), &creation.plan)?;
        let key = work.keys().key(SkillsAction::OpenEditor);
        let notes = changes::notes(work, &creation.plan);
        let message = format!(
            "Created {}. {key} opens it in your editor. {notes}",
            request.name
        );
        Ok(show_installed(work, &creation, message))
    }
}
