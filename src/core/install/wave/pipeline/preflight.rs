//! Preflight, which checks that Wave would find each skill that a project declares.

use std::collections::BTreeSet;

use super::{DeclaredSkill, Pipeline, Wave, skills_declared_in};
use crate::core::{
    agent::{Agent, Listing, Skill, Why},
    skill::{header, problem::Severity, yaml::Yaml},
    sys::{
        env::Env,
        error::{Error, Result},
        outline::{Section, Tone},
        remedy::Remedy,
    },
};

/// The only roots of a project that Wave's own runs read.
const ROOTS_OF_RUNS: [&str; 2] = ["skills", ".agents/skills"];

impl DeclaredSkill {
    /// A skill under `requires.skills`, which only Wave's shell command could check.
    fn unchecked(scope: &str, name: &str) -> Self {
        let message =
            "is under requires.skills, which Wave checks with a shell command; that was not run";
        Self {
            scope: scope.to_owned(),
            skill: name.to_owned(),
            severity: Some(Severity::Warning),
            message: message.to_owned(),
            remedy: None,
        }
    }

    /// The row that stands for the skills of a pipeline file that cannot be read.
    fn unreadable_pipeline(error: Error) -> Self {
        let remedy = error.remedies.first().cloned();
        Self {
            scope: "pipeline".to_owned(),
            skill: String::new(),
            severity: Some(Severity::Error),
            message: error.message,
            remedy,
        }
    }
}

/// The skills that one scope declares.
struct Declaration {
    scope: String,
    names: BTreeSet<String>,
}

impl Declaration {
    /// The skills of a pipeline and its steps that Wave looks for in the skill roots.
    fn of_pipeline(pipeline: &Pipeline) -> Self {
        let mut names: BTreeSet<String> = pipeline.skills.iter().cloned().collect();
        for step in &pipeline.steps {
            names.extend(step.skills.iter().cloned());
        }
        names.retain(|name| !pipeline.required.contains(name));
        Self {
            scope: format!("pipeline:{}", pipeline.name),
            names,
        }
    }
}

impl Wave {
    /// Checks the global declarations, every persona's, and those of one pipeline or of all.
    pub fn preflight(
        &self,
        env: &Env,
        listing: &Listing,
        only: Option<&str>,
    ) -> Result<Vec<DeclaredSkill>> {
        if only.is_none() && self.pipeline_files.is_empty() && self.manifest == Yaml::Null {
            let message = "this project has no wave.yaml and no pipeline in .agents/pipelines";
            return Err(Error::failed(message).hint("Run this in a Wave project."));
        }
        // A pipeline that was asked for must be readable. Among all, a broken one is only listed.
        let pipelines: Vec<Result<Pipeline>> = match only {
            Some(name) => vec![Ok(self.pipeline(env, name)?)],
            None => self.pipelines().collect(),
        };

        let mut declarations = self.manifest_declarations();
        let mut unchecked = Vec::new();
        for pipeline in pipelines {
            match pipeline {
                Ok(pipeline) => {
                    let declaration = Declaration::of_pipeline(&pipeline);
                    for name in &pipeline.required {
                        unchecked.push(DeclaredSkill::unchecked(&declaration.scope, name));
                    }
                    declarations.push(declaration);
                }
                Err(error) => unchecked.push(DeclaredSkill::unreadable_pipeline(error)),
            }
        }

        let mut checks = Vec::new();
        for declaration in &declarations {
            for name in &declaration.names {
                checks.push(DeclaredSkill {
                    scope: declaration.scope.clone(),
                    ..check(env, listing, name)
                });
            }
        }
        checks.extend(unchecked);
        Ok(checks)
    }

    /// What `wave.yaml` declares: the global skills, and then each persona's.
    fn manifest_declarations(&self) -> Vec<Declaration> {
        let mut declarations = vec![Declaration {
            scope: "global".to_owned(),
            names: skills_declared_in(&self.manifest),
        }];
        for (name, persona) in self.manifest.get("personas").entries() {
            declarations.push(Declaration {
                scope: format!("persona:{name}"),
                names: skills_declared_in(persona),
            });
        }
        declarations
    }
}

/// Checks whether Wave would load a skill, whichever scope declares it.
pub fn check(env: &Env, listing: &Listing, name: &str) -> DeclaredSkill {
    let fine = |message: String| DeclaredSkill {
        scope: String::new(),
        skill: name.to_owned(),
        severity: None,
        message,
        remedy: None,
    };
    let problem = |severity: Severity, message: String, remedy: Remedy| DeclaredSkill {
        severity: Some(severity),
        remedy: Some(remedy),
        ..fine(message)
    };
    let install_it = Remedy::InstallInProject(Some(name.to_owned()));

    if !header::is_plain_name(name) {
        let message = "is not a valid skill name".to_owned();
        let advice = Remedy::from("Use lower-case letters, digits and inner hyphens.");
        return problem(Severity::Error, message, advice);
    }
    let copies = copies(listing, name);
    let Some(best) = copies.first() else {
        let message = "was not found in any of Wave's roots".to_owned();
        return problem(Severity::Error, message, install_it);
    };

    let path = env.short(&best.path);
    if !best.status().is_loaded()
        && let Some(reason) = best.reason(env)
    {
        let message = format!("is at {path}, but {}", reason.text);
        return problem(Severity::Error, message, install_it);
    }
    if !copies.iter().any(|copy| is_read_by_runs(env, copy)) {
        let message =
            format!("is at {path}, but Wave's own runs read only skills/ and .agents/skills");
        return problem(Severity::Warning, message, Remedy::InstallInProject(None));
    }
    fine(format!("is at {path}"))
}

/// The copies of a skill in Wave's roots, the best first.
pub fn copies(listing: &Listing, name: &str) -> Vec<Skill> {
    let mut copies: Vec<_> = listing
        .answering_to(name)
        .into_iter()
        .map(|skill| listing.seen_by(skill, Agent::Wave))
        .filter(|skill| skill.why != Why::Elsewhere)
        .collect();
    copies.sort_by_key(Skill::status);
    copies
}

/// Whether Wave's own runs could use this copy of a skill.
fn is_read_by_runs(env: &Env, copy: &Skill) -> bool {
    copy.status().is_usable()
        && ROOTS_OF_RUNS
            .iter()
            .any(|root| copy.root.path == super::folder_of_pipelines(env).join(root))
}

/// Lays out the result of a preflight, with one section for each scope.
pub fn outline(checks: &[DeclaredSkill]) -> Vec<Section> {
    if checks.is_empty() {
        return vec![Section::new("No skill is declared.")];
    }
    checks
        .chunk_by(|one, next| one.scope == next.scope)
        .map(scope_section)
        .collect()
}

/// The section for the checks of one scope, of which there is at least one.
fn scope_section(checks: &[DeclaredSkill]) -> Section {
    let mut section = Section::new(&checks[0].scope);
    for check in checks {
        let (label, tone) = match check.severity {
            None => ("ok", Tone::Good),
            Some(Severity::Warning) => ("warning", Tone::Warning),
            Some(Severity::Error) => ("error", Tone::Bad),
        };
        let sentence = format!("{} {}", check.skill, check.message);
        section.toned(label, sentence.trim_start(), tone);
        if let Some(remedy) = &check.remedy {
            section.hint(remedy.clone());
        }
    }
    section
}
