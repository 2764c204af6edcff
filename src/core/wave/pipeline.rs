//! Wave's pipelines, and the skills that they declare.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use crate::core::{
    host::{Host, Listing, Skill, Status, Why},
    remedy::Remedy,
    skill::{header, problem::Severity, yaml::Yaml},
    sys::{
        env::Env,
        error::{Error, Result},
        file,
        outline::{Section, Tone},
        text::regex,
    },
};

const FOLDERS: [&str; 2] = [".agents/pipelines", ".wave/pipelines"];

fn read(path: &Path) -> Result<Yaml> {
    match Yaml::parse(&file::read_text(path)?) {
        Ok(map @ (Yaml::Map(_) | Yaml::Null)) => Ok(map),
        Ok(_) => Err("it is not a map".to_owned()),
        Err(cause) => Err(cause.to_string()),
    }
    .map_err(|cause| {
        Error::failed(format!("cannot parse {}: {cause}", path.display())).hint("Correct its YAML.")
    })
}

#[derive(Debug, Clone, PartialEq)]
pub struct Step {
    pub id: String,
    persona: Option<String>,
    skills: Vec<String>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Pipeline {
    pub name: String,
    skills: Vec<String>,
    /// These bypass the skill roots: Wave checks each with a shell command.
    required: Vec<String>,
    pub steps: Vec<Step>,
}

/// A project's `wave.yaml` and pipeline files.
pub struct Wave {
    manifest: Yaml,
    files: Vec<PathBuf>,
}

impl Wave {
    pub fn open(env: &Env) -> Result<Self> {
        let path = env.project().join("wave.yaml");
        let is_yaml = |path: &PathBuf| {
            path.extension()
                .is_some_and(|ending| ending == "yaml" || ending == "yml")
        };
        let files = FOLDERS
            .iter()
            .flat_map(|folder| file::children(&env.project().join(folder)))
            .filter(is_yaml)
            .collect();
        Ok(Self {
            manifest: if path.exists() {
                read(&path)?
            } else {
                Yaml::Null
            },
            files,
        })
    }

    pub fn pipelines(&self) -> impl Iterator<Item = Result<Pipeline>> {
        self.files.iter().map(|path| self.load(path))
    }

    /// By its file's name, its own name or its path.
    pub fn pipeline(&self, env: &Env, wanted: &str) -> Result<Pipeline> {
        let path = self
            .files
            .iter()
            .find(|path| path.file_stem().is_some_and(|stem| stem == wanted))
            .cloned()
            .or(Some(env.expand(wanted)).filter(|path| path.is_file()));
        path.map(|path| self.load(&path))
            .or_else(|| {
                self.pipelines().find(|pipeline| {
                    pipeline
                        .as_ref()
                        .is_ok_and(|pipeline| pipeline.name == wanted)
                })
            })
            .unwrap_or_else(|| {
                let known: Vec<_> = self
                    .files
                    .iter()
                    .filter_map(|path| path.file_stem()?.to_str())
                    .collect();
                let hint: String = if known.is_empty() {
                    "Pipelines are read from .agents/pipelines.".into()
                } else {
                    format!("Choose from {}.", known.join(", "))
                };
                Err(Error::failed(format!("there is no pipeline named {wanted}")).hint(hint))
            })
    }

    fn load(&self, path: &Path) -> Result<Pipeline> {
        let yaml = read(path)?;
        let step = |step: &Yaml| Step {
            id: step.get("id").scalar().unwrap_or_default().to_owned(),
            persona: step.get("persona").scalar().map(str::to_owned),
            skills: self.templated(step.get("skills")),
        };
        Ok(Pipeline {
            name: yaml.get("metadata").get("name").scalar().map_or_else(
                || {
                    path.file_stem()
                        .unwrap_or_default()
                        .to_string_lossy()
                        .into_owned()
                },
                str::to_owned,
            ),
            skills: self.templated(yaml.get("skills")),
            required: yaml
                .get("requires")
                .get("skills")
                .entries()
                .iter()
                .map(|(name, _)| name.clone())
                .collect(),
            steps: yaml.get("steps").items().iter().map(step).collect(),
        })
    }

    /// An unset `project.*` becomes empty and is dropped. Other placeholders stay, and fail as names.
    fn templated(&self, names: &Yaml) -> Vec<String> {
        let value = |found: &regex::Captures| {
            self.manifest
                .get("project")
                .get(&found[1])
                .scalar()
                .unwrap_or_default()
                .to_owned()
        };
        let filled = names.strings().map(|name| {
            regex!(r"\{\{\s*project\.(\w+)\s*\}\}")
                .replace_all(name, value)
                .into_owned()
        });
        filled.filter(|name| !name.is_empty()).collect()
    }

    /// The union of the global, persona, pipeline and step declarations.
    pub fn skills_of(&self, pipeline: &Pipeline, step: &Step) -> BTreeSet<String> {
        let persona = self
            .manifest
            .get("personas")
            .get(step.persona.as_deref().unwrap_or_default());
        let declared = self
            .manifest
            .get("skills")
            .strings()
            .chain(persona.get("skills").strings())
            .map(str::to_owned);
        declared
            .chain(pipeline.skills.iter().chain(&step.skills).cloned())
            .collect()
    }

    /// The names of the pipelines in which some step gets this skill.
    pub fn users_of(&self, name: &str) -> Vec<String> {
        let uses = |pipeline: &Pipeline| {
            pipeline
                .skills
                .iter()
                .chain(&pipeline.required)
                .any(|own| own == name)
                || pipeline
                    .steps
                    .iter()
                    .any(|step| self.skills_of(pipeline, step).contains(name))
        };
        self.pipelines()
            .flatten()
            .filter(uses)
            .map(|pipeline| pipeline.name)
            .collect()
    }

    /// Checks the global declarations, every persona's, and those of one pipeline or of all.
    pub fn preflight(
        &self,
        env: &Env,
        listing: &Listing,
        only: Option<&str>,
    ) -> Result<Vec<DeclaredSkill>> {
        if only.is_none() && self.files.is_empty() && self.manifest == Yaml::Null {
            return Err(Error::failed(
                "this project has no wave.yaml and no pipeline in .agents/pipelines",
            )
            .hint("Run this in a Wave project."));
        }
        let pipelines = only.map_or_else(
            || self.pipelines().collect(),
            |name| vec![self.pipeline(env, name)],
        );
        let names = |yaml: &Yaml| {
            yaml.get("skills")
                .strings()
                .map(str::to_owned)
                .collect::<BTreeSet<_>>()
        };
        let mut declared = vec![("global".to_owned(), names(&self.manifest))];
        declared.extend(
            self.manifest
                .get("personas")
                .entries()
                .iter()
                .map(|(name, persona)| (format!("persona:{name}"), names(persona))),
        );
        let mut checks = Vec::new();
        for pipeline in pipelines {
            match pipeline {
                Ok(pipeline) => {
                    let scope = format!("pipeline:{}", pipeline.name);
                    let unchecked = |name: &String| {
                        DeclaredSkill::new(
                            &scope,
                            name,
                            Some(Severity::Warning),
                            "is under requires.skills, which Wave checks with a shell command; that was not run".into(),
                            None,
                        )
                    };
                    checks.extend(pipeline.required.iter().map(unchecked));
                    let all = pipeline
                        .skills
                        .iter()
                        .chain(pipeline.steps.iter().flat_map(|step| &step.skills));
                    declared.push((
                        scope,
                        all.filter(|name| !pipeline.required.contains(name))
                            .cloned()
                            .collect(),
                    ));
                }
                Err(error) if only.is_none() => {
                    let remedy = error.remedies().first().cloned();
                    checks.push(DeclaredSkill::new(
                        "pipeline",
                        "",
                        Some(Severity::Error),
                        error.message,
                        remedy,
                    ));
                }
                Err(error) => return Err(error),
            }
        }
        Ok(declared
            .iter()
            .flat_map(|(scope, names)| names.iter().map(|name| check(env, listing, scope, name)))
            .chain(checks)
            .collect())
    }
}

/// What preflight says of one declared skill.
#[derive(Debug, Clone, PartialEq)]
pub struct DeclaredSkill {
    pub scope: String,
    pub skill: String,
    pub severity: Option<Severity>,
    pub message: String,
    pub remedy: Option<Remedy>,
}

impl DeclaredSkill {
    fn new(
        scope: &str,
        skill: &str,
        severity: Option<Severity>,
        message: String,
        remedy: Option<Remedy>,
    ) -> Self {
        Self {
            scope: scope.into(),
            skill: skill.into(),
            severity,
            message,
            remedy,
        }
    }
}

/// One section for each scope.
pub fn outline(checks: &[DeclaredSkill]) -> Vec<Section> {
    let scope = |checks: &[DeclaredSkill]| {
        let mut section = Section::new(&checks[0].scope);
        for check in checks {
            let (label, tone) = match check.severity {
                None => ("ok", Tone::Good),
                Some(Severity::Warning) => ("warning", Tone::Warning),
                Some(Severity::Error) => ("error", Tone::Bad),
            };
            section.toned(
                label,
                format!("{} {}", check.skill, check.message).trim_start(),
                tone,
            );
            if let Some(remedy) = &check.remedy {
                section.hint(remedy.clone());
            }
        }
        section
    };
    if checks.is_empty() {
        vec![Section::new("No skill is declared.")]
    } else {
        checks
            .chunk_by(|a, b| a.scope == b.scope)
            .map(scope)
            .collect()
    }
}

/// The copies in Wave's roots, the best first.
pub(super) fn copies(listing: &Listing, name: &str) -> Vec<Skill> {
    let in_folder = listing.answering_to(name).into_iter();
    let mut copies: Vec<_> = in_folder
        .map(|skill| listing.seen_by(skill, Host::Wave))
        .filter(|skill| skill.why != Why::Elsewhere)
        .collect();
    copies.sort_by_key(Skill::status);
    copies
}

pub(super) fn check(env: &Env, listing: &Listing, scope: &str, name: &str) -> DeclaredSkill {
    let miss = |message: String| {
        DeclaredSkill::new(
            scope,
            name,
            Some(Severity::Error),
            message,
            Some(Remedy::InstallInProject(Some(name.to_owned()))),
        )
    };
    if !header::is_valid_name(name) {
        return DeclaredSkill::new(
            scope,
            name,
            Some(Severity::Error),
            "is not a valid skill name".into(),
            Some("Use lower-case letters, digits and inner hyphens.".into()),
        );
    }
    let copies = copies(listing, name);
    let Some(best) = copies.first() else {
        return miss("was not found in any of Wave's roots".into());
    };
    if let Some(reason) = best.reason(env).filter(|_| !best.status().is_loaded()) {
        return miss(format!(
            "is at {}, but {}",
            env.short(&best.path),
            reason.text
        ));
    }
    let seen_by_runs = |skill: &Skill| {
        skill.status() <= Status::Shadowed
            && ["skills", ".agents/skills"]
                .iter()
                .any(|root| skill.root.path == env.project().join(root))
    };
    if copies.iter().any(seen_by_runs) {
        return DeclaredSkill::new(
            scope,
            name,
            None,
            format!("is at {}", env.short(&best.path)),
            None,
        );
    }
    let message = format!(
        "is at {}, but Wave's own runs read only skills/ and .agents/skills",
        env.short(&best.path)
    );
    DeclaredSkill::new(
        scope,
        name,
        Some(Severity::Warning),
        message,
        Some(Remedy::InstallInProject(None)),
    )
}
