//! Asking how tasks are to be run.

use super::{
    Purpose,
    consent::{Goal, Prepare},
};
use crate::{
    core::{
        agent::{
            Agent, Skill,
            running::headless::{Runner, ShellAccess},
        },
        context::Context,
        measure::{
            bench::{Against, Options},
            optimize::rounds,
            runs,
            runs::RunOptions,
        },
        sys::{env::Env, error::Result},
    },
    tui::{
        dialogs::{Field, Form, FormContent, FormText},
        flows::review::Review,
        step::Step,
    },
};

const MAX_ROUNDS: usize = 100;

/// Opens the form, if there is an agent that can run tasks.
pub fn ask_how(context: &Context, skill: &Skill, purpose: Purpose) -> Result<Step> {
    Runner::choose(&context.env, None)?;
    let agents: Vec<_> = Runner::installed(&context.env)
        .iter()
        .map(|runner| runner.agent)
        .collect();
    let titles: Vec<_> = agents.iter().map(|agent| agent.title()).collect();
    Ok(Step::open(Form::new(BenchForm {
        skill: skill.clone(),
        purpose,
        agents,
        tasks: Field::line("Tasks", ""),
        against: Field::preset("Against", "none"),
        rounds: Field::preset("Rounds", &rounds::DEFAULT_ROUNDS.to_string()),
        agent: Field::choice("Agent", &titles),
        repeats: Field::preset("Repeats", &runs::DEFAULT_REPEATS.to_string()),
        commands: Field::choice(
            "Commands",
            &["none", "the tasks' own, and a shell for the agent"],
        ),
        kept_runs: Field::choice("Past runs", &["use them", "run all again"]),
    })))
}

#[derive(Clone)]
struct BenchForm {
    skill: Skill,
    purpose: Purpose,
    /// The agents that the field `agent` offers.
    agents: Vec<Agent>,
    tasks: Field,
    against: Field,
    rounds: Field,
    agent: Field,
    repeats: Field,
    commands: Field,
    kept_runs: Field,
}

impl FormContent for BenchForm {
    fn fields(&mut self) -> Vec<&mut Field> {
        let mut fields = vec![&mut self.tasks];
        match self.purpose {
            Purpose::Compare => fields.push(&mut self.against),
            Purpose::Improve => fields.push(&mut self.rounds),
            Purpose::Prove(_) => {}
        }
        fields.extend([
            &mut self.agent,
            &mut self.repeats,
            &mut self.commands,
            &mut self.kept_runs,
        ]);
        fields
    }

    fn text(&self, _env: &Env) -> FormText {
        let name = self.skill.name();
        let (title, remark) = match self.purpose {
            Purpose::Compare => (
                format!("Bench {name}"),
                "Compare it against none, no-learnings, before-split, a file or a git revision.",
            ),
            Purpose::Improve => (
                format!("Improve {name} on its tasks"),
                "Each round tries a few edits. Some tasks are held out, to test the result.",
            ),
            Purpose::Prove(_) => (
                format!("Bench the candidate for {name}"),
                "Each task is run with the candidate and with the source.",
            ),
        };
        let note = format!(
            "Without a path, the tasks are the skill's own.\n{remark}\nYou see the cost before anything runs."
        );
        FormText::new(title, &note, "next")
    }

    fn submit(&self, env: &Env) -> Result<Step> {
        let goal = match &self.purpose {
            Purpose::Compare => match self.against.optional_text() {
                Some(word) => Goal::Compare(Against::parse(env, &word)),
                None => Goal::Compare(Against::Nothing),
            },
            Purpose::Improve => Goal::Improve {
                rounds: self.rounds.count(MAX_ROUNDS)?,
            },
            Purpose::Prove(review) => Goal::Prove(review.clone()),
        };
        let options = Options {
            tasks: self.tasks.optional_text().map(|path| env.expand(path)),
            shell: [ShellAccess::Withheld, ShellAccess::Allowed][self.commands.chosen()],
            runs: RunOptions {
                agent: Some(self.agents[self.agent.chosen()]),
                repeats: self.repeats.count(runs::MAX_REPEATS)?,
                is_fresh: self.kept_runs.chosen() == 1,
                ..RunOptions::default()
            },
        };
        Ok(Step::work(Prepare {
            skill: self.skill.clone(),
            goal,
            options,
        }))
    }

    fn way_back(&self) -> Option<Step> {
        match &self.purpose {
            Purpose::Prove(review) => Some(Step::work(Review::clone(review))),
            Purpose::Compare | Purpose::Improve => None,
        }
    }

    fn held_work(&self) -> Option<String> {
        match &self.purpose {
            Purpose::Prove(review) => review.unsaved_text(),
            Purpose::Compare | Purpose::Improve => None,
        }
    }
}
