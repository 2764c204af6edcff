//! Reviewing a candidate: editing it, giving it scores, and accepting, keeping or rejecting it.

use super::{bench, bench::Purpose, changes, changes::Change, optimize};
use crate::{
    core::{
        agent::Skill,
        change::Plan,
        inspect::deck::other_tools::OtherTool,
        measure::optimize::{IfAccepted, Request, Scoring, Trial, tidy},
        sys::{
            editor,
            env::Env,
            error::{Error, Result},
        },
    },
    tui::{
        dialogs::{Field, Form, FormContent, FormText, Sheet},
        jobs::{Job, Work},
        step::{Editing, Step},
        text::Doc,
        theme,
    },
};

/// A candidate under review. Running it as a job opens the review's sheet.
#[derive(Clone)]
pub struct Review {
    pub skill: Skill,
    pub trial: Trial,
}

impl Job for Review {
    fn run(&self, work: &Work) -> Result<Vec<Step>> {
        Ok(vec![self.sheet(work)])
    }
}

impl Review {
    /// The review to return to, if the request is about an existing candidate.
    pub fn of(request: &Request) -> Option<Self> {
        Some(Self {
            skill: request.skill.clone(),
            trial: request.trial()?.clone(),
        })
    }

    /// A request to measure the candidate.
    pub fn measured_by(&self, scoring: Scoring) -> Request {
        Request::to_measure(&self.skill, self.trial.clone(), scoring)
    }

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
        if trial.changes_nothing() {
            return Step::say("The candidate is identical to the source.");
        }

        let passes = trial.failures().is_empty();
        let uses_artifacts = work.deck().other_tools.contains(OtherTool::SpecMem);
        let is_judged = uses_artifacts && !trial.is_by_hand();
        let title = if trial.is_by_hand() {
            "Your edit of"
        } else {
            "A candidate for"
        };
        let mut sheet = Sheet::new(
            format!("{title} {}", trial.name()),
            describe(work, trial, is_judged),
        );
        if is_judged && passes {
            sheet = sheet
                .button(
                    "y",
                    "accept",
                    self.settle(Settlement::Record(IfAccepted::Keep)),
                )
                .button(
                    "p",
                    "promote",
                    self.settle(Settlement::Record(IfAccepted::Promote)),
                );
        } else if trial.is_by_hand() || passes {
            sheet = sheet.button("y", "save", self.settle(Settlement::Save));
            if uses_artifacts && passes {
                sheet = sheet.button(
                    "a",
                    "keep as an artifact",
                    self.settle(Settlement::Record(IfAccepted::Keep)),
                );
            }
        }

        // A candidate is benched only once. Another try could pass by luck, and after rounds of edits it would use the
        // training tasks.
        if trial.is_worth_measuring() && trial.score.proof().is_none() {
            let ask = bench::ask_how(
                work.context(),
                &self.skill,
                Purpose::Prove(Box::new(self.clone())),
            );
            // Without an agent there is no such button, since a failure would close the sheet.
            if let Ok(ask) = ask {
                sheet = sheet.button("b", "measure on its tasks", ask);
            }
        }
        sheet = sheet.button("e", "edit", self.edit());
        if uses_artifacts {
            sheet = sheet.button("s", "scores", self.ask_for_scores());
        }
        let drop = if is_judged && !passes {
            self.settle(Settlement::Record(IfAccepted::Keep))
        } else if trial.is_waiting() {
            self.settle(Settlement::Discard)
        } else {
            Step::say("The candidate was dropped.")
        };
        sheet = sheet
            .button("m", "score by a command", self.ask_for_evaluator())
            .button("n", if is_judged { "reject" } else { "drop" }, drop);

        // Tidying is free to repeat, and before a hand edit is left the sheet asks. A model's work was paid for.
        if !trial.is_tidied() && (uses_artifacts || !trial.is_by_hand()) {
            sheet = sheet.button("esc", "keep for later", self.settle(Settlement::Hold));
        }
        Step::open(sheet.holding(self.unsaved_text().unwrap_or_default()))
    }

    /// The candidate's text, if it is in no file and cannot simply be made again.
    pub fn unsaved_text(&self) -> Option<String> {
        if self.trial.is_tidied() || self.trial.is_waiting() {
            return None;
        }
        Some(self.trial.candidate.text.clone())
    }

    pub fn with(&self, trial: Trial) -> Self {
        Self {
            skill: self.skill.clone(),
            trial,
        }
    }

    fn settle(&self, settlement: Settlement) -> Step {
        changes::commit(Settle {
            review: self.clone(),
            settlement,
        })
    }

    fn ask_for_scores(&self) -> Step {
        Step::open(Form::new(ScoresForm {
            review: self.clone(),
            before: Field::line("Score before", ""),
            after: Field::line("Score after", ""),
            evaluator: Field::line("Given by", ""),
        }))
    }

    fn ask_for_evaluator(&self) -> Step {
        Step::open(Form::new(EvaluatorForm {
            review: self.clone(),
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

fn describe(work: &Work, trial: &Trial, is_judged: bool) -> Doc {
    let mut doc = Doc::default();
    let outline = if trial.is_by_hand() {
        trial.outline_without_gate()
    } else {
        trial.outline()
    };
    doc.rows_of(&outline, work.keys());
    let advice = if !trial.is_by_hand() && !trial.failures().is_empty() {
        "The gate does not let this through. Edit it, or measure it."
    } else if is_judged {
        "Accepting keeps it as an artifact. Agents load only the source until you promote it."
    } else {
        "Saving writes it into the skill, and can be undone."
    };
    doc.text(advice, theme::QUIET);
    let redundancies = trial.redundancies();
    if !redundancies.is_empty() {
        doc.sections(&[tidy::outline(&redundancies)], work.keys());
    }
    doc.rule();
    doc.diff(&trial.diff());
    doc
}

impl Editing for Review {
    fn run(&self, env: &Env) -> Vec<Step> {
        match editor::edit(env, "SKILL.md", &self.trial.candidate.text) {
            Ok(edited) => vec![Step::work(self.with(self.trial.clone().edited(&edited)))],
            Err(error) if self.trial.changes_nothing() => vec![Step::Fail(error)],
            Err(error) => vec![Step::work(self.clone()), Step::Fail(error)],
        }
    }
}

#[derive(Clone, Copy)]
enum Settlement {
    /// Writes the candidate into the skill, and keeps no artifact.
    Save,
    /// Records the gate's verdict, whether it accepts or rejects.
    Record(IfAccepted),
    /// Saves the candidate in the artifact, without a verdict.
    Hold,
    /// Deletes the candidate that was saved earlier.
    Discard,
}

struct Settle {
    review: Review,
    settlement: Settlement,
}

impl Change for Settle {
    fn plan(&self, work: &Work) -> Result<Plan> {
        let trial = &self.review.trial;
        match self.settlement {
            Settlement::Record(if_accepted) => {
                trial.plan_record(work.env(), &work.deck().listing, if_accepted)
            }
            Settlement::Save => trial.plan_save(work.env(), &work.deck().listing),
            Settlement::Hold => trial.plan_hold(),
            Settlement::Discard => trial.plan_discard(),
        }
    }

    /// A candidate may have cost a call to a model or an hour's editing, so it is never lost to a failure.
    fn on_failure(&self, work: &Work, error: Error) -> Result<Vec<Step>> {
        match self.settlement {
            Settlement::Save | Settlement::Record(_) => {
                Ok(vec![self.review.sheet(work), Step::Fail(error)])
            }
            Settlement::Hold => Err(editor::keep_draft(
                work.env(),
                &self.review.trial.candidate.text,
                error,
            )),
            Settlement::Discard => Err(error),
        }
    }
}

#[derive(Clone)]
struct ScoresForm {
    review: Review,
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
        let mut request = self.review.measured_by(Scoring::Given {
            before: Some(self.before.number()?),
            after: Some(self.after.number()?),
        });
        request.remarks.evaluator = self.evaluator.optional_text().or(Some("manual".into()));
        Ok(optimize::start(request))
    }

    fn way_back(&self) -> Option<Step> {
        Some(Step::work(self.review.clone()))
    }

    fn held_work(&self) -> Option<String> {
        self.review.unsaved_text()
    }
}

#[derive(Clone)]
struct EvaluatorForm {
    review: Review,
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
        let scoring = Scoring::Command(self.command.text());
        Ok(optimize::start(self.review.measured_by(scoring)))
    }

    fn way_back(&self) -> Option<Step> {
        Some(Step::work(self.review.clone()))
    }

    fn held_work(&self) -> Option<String> {
        self.review.unsaved_text()
    }
}
