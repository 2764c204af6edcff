//! Reviewing a candidate: editing it, giving it scores, and accepting, keeping or rejecting it.

use super::{
    bench::{
        Purpose, {self},
    },
    changes::{
        Change, {self},
    },
};
use crate::{
    core::{
        agent::Skill,
        change::Plan,
        measure::optimize::{
            request::{
                IfAccepted, {self},
            },
            tidy,
            trial::Trial,
        },
        sys::{
            diff, editor,
            env::Env,
            error::{Error, Result},
        },
    },
    tui::{
        dialogs::{Field, Form, FormContent, FormText, Sheet},
        jobs::{Job, Pace, Work},
        step::{Editing, Step},
        text::Doc,
        theme,
    },
};

/// A candidate for a skill. As a job, it shows itself for review.
#[derive(Clone)]
pub struct Candidate {
    pub skill: Skill,
    pub trial: Trial,
}

impl Job for Candidate {
    fn run(&self, work: &Work) -> Result<Vec<Step>> {
        Ok(vec![self.sheet(work)])
    }
}

impl Candidate {
    /// Opens the candidate in the user's editor, and then for review.
    pub fn edit(&self) -> Step {
        Step::edit(self.clone())
    }

    /// Opens the candidate for review, or says that it changes nothing.
    pub fn sheet(&self, work: &Work) -> Step {
        let trial = &self.trial;
        if trial.has_nothing_to_tidy() {
            return nothing_to_tidy(work, trial);
        }
        if trial.candidate == trial.source && trial.tuning.is_none() {
            return Step::say("The candidate is identical to the source.");
        }

        let passes = trial.failures().is_empty();
        let mut sheet = Sheet::new(
            format!("A candidate for {}", trial.name()),
            describe(work, trial),
        );
        if passes {
            sheet = sheet.button(
                "y",
                "accept",
                self.settle(Verdict::Record(IfAccepted::Keep)),
            );
            sheet = sheet.button(
                "p",
                "promote",
                self.settle(Verdict::Record(IfAccepted::Promote)),
            );
        }
        let reject = if !passes {
            self.settle(Verdict::Record(IfAccepted::Keep))
        } else if trial.is_waiting() {
            self.settle(Verdict::Discard)
        } else {
            Step::say("The candidate was dropped.")
        };

        // A candidate is benched only once. Another try could pass by luck, and after rounds of edits it would use
        // the training tasks.
        if trial.is_worth_measuring() && trial.proof.is_none() {
            let ask = bench::ask_how(
                work.context(),
                &self.skill,
                Purpose::Prove(Box::new(self.clone())),
            );
            // Without an agent there is no such button, since a failure would close the sheet.
            if let Ok(ask) = ask {
                sheet = sheet.button("b", "bench", ask);
            }
        }
        sheet = sheet
            .button("e", "edit", self.edit())
            .button("s", "scores", self.ask_for_scores())
            .button("m", "measure", self.ask_for_evaluator())
            .button("n", "reject", reject);

        // Tidying again costs nothing; any other candidate took work.
        if !trial.is_tidied() {
            sheet = sheet.button("esc", "keep for later", self.settle(Verdict::Hold));
        }
        Step::open(sheet.holding(self.unsaved_text().unwrap_or_default()))
    }

    /// The candidate's text, if it is in no file and cannot simply be made again.
    pub fn unsaved_text(&self) -> Option<String> {
        if self.trial.is_tidied() || self.trial.is_waiting() {
            return None;
        }
        Some(self.trial.candidate.clone())
    }

    pub fn with(&self, trial: Trial) -> Self {
        Self {
            skill: self.skill.clone(),
            trial,
        }
    }

    fn settle(&self, verdict: Verdict) -> Step {
        changes::commit(Settle {
            candidate: self.clone(),
            verdict,
        })
    }

    fn ask_for_scores(&self) -> Step {
        Step::open(Form::new(ScoresForm {
            candidate: self.clone(),
            before: Field::line("Score before", ""),
            after: Field::line("Score after", ""),
            evaluator: Field::line("Given by", ""),
        }))
    }

    fn ask_for_evaluator(&self) -> Step {
        Step::open(Form::new(EvaluatorForm {
            candidate: self.clone(),
            command: Field::line("Command", ""),
        }))
    }
}

fn nothing_to_tidy(work: &Work, trial: &Trial) -> Step {
    let redundancies = trial.redundancies();
    if redundancies.is_empty() {
        return Step::say("There is nothing to tidy.");
    }
    let mut doc = Doc::default();
    doc.sections(&[tidy::outline(&redundancies)], work.keys());
    Step::open(Sheet::new("There is nothing to tidy", doc))
}

fn describe(work: &Work, trial: &Trial) -> Doc {
    let mut doc = Doc::default();
    doc.rows_of(&trial.outline(), work.keys());
    if trial.failures().is_empty() {
        doc.text(
            "Accepting keeps it as an artifact. Agents load only the source until you promote it.",
            theme::QUIET,
        );
    } else {
        doc.text("The gate does not let this through. Edit it, measure it, or give it scores from your own evaluation.", theme::QUIET);
    }
    let redundancies = trial.redundancies();
    if !redundancies.is_empty() {
        doc.sections(&[tidy::outline(&redundancies)], work.keys());
    }
    doc.rule();
    doc.diff(&diff::lines(&trial.source, &trial.candidate));
    doc
}

impl Editing for Candidate {
    fn run(&self, env: &Env) -> Vec<Step> {
        match editor::edit(env, "SKILL.md", &self.trial.candidate) {
            Ok(edited) => vec![Step::work(self.with(self.trial.clone().edited(&edited)))],
            Err(error) if self.trial.candidate == self.trial.source => vec![Step::Fail(error)],
            Err(error) => vec![Step::work(self.clone()), Step::Fail(error)],
        }
    }
}

/// What the user does with a candidate.
#[derive(Clone, Copy)]
enum Verdict {
    /// The gate's judgement is recorded, whichever it is.
    Record(IfAccepted),
    /// It waits in the artifact, without a judgement.
    Hold,
    /// The one that was waiting is taken away.
    Discard,
}

struct Settle {
    candidate: Candidate,
    verdict: Verdict,
}

impl Change for Settle {
    fn plan(&self, work: &Work) -> Result<Plan> {
        let Candidate { skill, trial } = &self.candidate;
        match self.verdict {
            Verdict::Record(if_accepted) => request::plan_verdict(
                work.context(),
                &work.deck().listing,
                skill,
                trial,
                if_accepted,
            ),
            Verdict::Hold => trial.plan_hold(),
            Verdict::Discard => trial.plan_discard(),
        }
    }

    /// A candidate may have cost a call to a model or an hour's editing, so it is never lost to a failure.
    fn on_failure(&self, work: &Work, error: Error) -> Result<Vec<Step>> {
        match self.verdict {
            Verdict::Record(_) => Ok(vec![self.candidate.sheet(work), Step::Fail(error)]),
            Verdict::Hold => Err(editor::keep_draft(
                work.env(),
                &self.candidate.trial.candidate,
                error,
            )),
            Verdict::Discard => Err(error),
        }
    }
}

#[derive(Clone)]
struct ScoresForm {
    candidate: Candidate,
    before: Field,
    after: Field,
    evaluator: Field,
}

impl FormContent for ScoresForm {
    fn fields(&mut self) -> Vec<&mut Field> {
        vec![&mut self.before, &mut self.after, &mut self.evaluator]
    }

    fn text(&self, _env: &Env) -> FormText {
        let note = "The source's score and the candidate's, from your own evaluation. Who gave them is optional, and goes into the report.";
        FormText::new("Your own scores", note, "judge")
    }

    fn submit(&self, _env: &Env) -> Result<Step> {
        let evaluator = self
            .evaluator
            .optional_text()
            .unwrap_or_else(|| "manual".into());
        let scored = self
            .candidate
            .trial
            .clone()
            .scored(Some(self.before.number()?), Some(self.after.number()?))?;
        Ok(Step::work(
            self.candidate.with(scored.evaluated_by(&evaluator)),
        ))
    }

    fn way_back(&self) -> Option<Step> {
        Some(Step::work(self.candidate.clone()))
    }

    fn held_work(&self) -> Option<String> {
        self.candidate.unsaved_text()
    }
}

#[derive(Clone)]
struct EvaluatorForm {
    candidate: Candidate,
    command: Field,
}

impl FormContent for EvaluatorForm {
    fn fields(&mut self) -> Vec<&mut Field> {
        vec![&mut self.command]
    }

    fn text(&self, _env: &Env) -> FormText {
        let note = "It is run with the path of the source, then of the candidate. The number on its last line is the score.";
        FormText::new("Evaluator command", note, "run")
    }

    fn submit(&self, _env: &Env) -> Result<Step> {
        Ok(Step::work(Measure {
            candidate: self.candidate.clone(),
            command: self.command.text(),
        }))
    }

    fn way_back(&self) -> Option<Step> {
        Some(Step::work(self.candidate.clone()))
    }

    fn held_work(&self) -> Option<String> {
        self.candidate.unsaved_text()
    }
}

struct Measure {
    candidate: Candidate,
    command: String,
}

impl Job for Measure {
    fn pace(&self) -> Pace {
        Pace::slow(format!("Measuring {}", self.candidate.skill.name()))
    }

    fn run(&self, work: &Work) -> Result<Vec<Step>> {
        let measured =
            self.candidate
                .trial
                .clone()
                .measured(work.env(), &self.command, work.monitor)?;
        Ok(vec![self.candidate.with(measured).sheet(work)])
    }
}
