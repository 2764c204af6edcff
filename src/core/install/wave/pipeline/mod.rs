//! Wave's pipelines, and the skills that they declare.

mod preflight;

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

pub use self::preflight::outline;
pub(super) use self::preflight::{check, copies};
use crate::core::{
    skill::{problem::Severity, yaml::Yaml},
    sys::{
        env::Env,
        error::{Error, Result},
        file,
        remedy::Remedy,
        text::regex,
    },
};

/// The folders of a project that hold pipeline files.
const FOLDERS: [&str; 2] = [".agents/pipelines", ".wave/pipelines"];
/// A placeholder such as `{{ project.language }}`. It captures the key.
const PROJECT_PLACEHOLDER: &str = r"\{\{\s*project\.(\w+)\s*\}\}";

/// One step of a pipeline, which one agent runs.
#[derive(Debug, Clone, PartialEq)]
pub struct PipelineStep {
    pub id: String,
    /// The persona in `wave.yaml` that runs it, whose skills it gets too.
    persona: Option<String>,
    /// The skills that the step itself declares.
    skills: Vec<String>,
}

/// What one pipeline file says about steps and skills.
#[derive(Debug, Clone, PartialEq)]
pub struct Pipeline {
    /// The name in its metadata, or else that of its file.
    pub name: String,
    /// The skills that it declares for all its steps.
    skills: Vec<String>,
    /// The skills under `requires.skills`. These bypass the skill roots: Wave checks each with a
    /// shell command.
    required: Vec<String>,
    pub steps: Vec<PipelineStep>,
}

/// What preflight says of one declared skill.
#[derive(Debug, Clone, PartialEq)]
pub struct DeclaredSkill {
    /// Where it is declared: `global`, `persona:NAME` or `pipeline:NAME`. For a pipeline file that
    /// cannot be read, this is `pipeline`.
    pub scope: String,
    /// Its name, which is empty for a pipeline file that cannot be read.
    pub skill: String,
    /// How bad its problem is, or `None` if it has no problem.
    pub severity: Option<Severity>,
    /// The rest of a sentence that starts with the skill's name.
    pub message: String,
    pub remedy: Option<Remedy>,
}

/// A project's `wave.yaml` and pipeline files.
pub struct Wave {
    /// The content of `wave.yaml`, which is null where the project has none.
    manifest: Yaml,
    pipeline_files: Vec<PathBuf>,
}

/// The folder in which Wave is run: the one that has its files, or else the project.
fn folder_of_pipelines(env: &Env) -> &Path {
    let owners = FOLDERS
        .iter()
        .chain(&["wave.yaml"])
        .map(|name| env.owner_of(name));
    // Of folders that lie in each other, the innermost sorts last.
    owners.max().unwrap_or(env.project())
}

impl Wave {
    /// Reads the project's `wave.yaml`, and lists its pipeline files without reading them.
    pub fn open(env: &Env) -> Result<Self> {
        let mut pipeline_files = Vec::new();
        for folder in FOLDERS {
            let children = file::children(&folder_of_pipelines(env).join(folder));
            pipeline_files.extend(children.into_iter().filter(|path| is_yaml(path)));
        }

        let manifest_path = folder_of_pipelines(env).join("wave.yaml");
        let manifest = if manifest_path.exists() {
            read_map(&manifest_path)?
        } else {
            Yaml::Null
        };
        Ok(Self {
            manifest,
            pipeline_files,
        })
    }

    pub fn pipelines(&self) -> impl Iterator<Item = Result<Pipeline>> {
        self.pipeline_files.iter().map(|path| self.load(path))
    }

    /// Finds a pipeline by its file's name, its path or its own name, in that order.
    pub fn pipeline(&self, env: &Env, wanted: &str) -> Result<Pipeline> {
        for path in &self.pipeline_files {
            if path.file_stem().is_some_and(|stem| stem == wanted) {
                return self.load(path);
            }
        }
        let path = env.expand(wanted);
        if path.is_file() {
            return self.load(&path);
        }
        self.pipelines()
            .flatten()
            .find(|pipeline| pipeline.name == wanted)
            .ok_or_else(|| self.no_such_pipeline(wanted))
    }

    /// The skills that a step gets: the union of the global, persona, pipeline and step
    /// declarations.
    pub fn skills_of(&self, pipeline: &Pipeline, step: &PipelineStep) -> BTreeSet<String> {
        let persona_name = step.persona.as_deref().unwrap_or_default();
        let persona = self.manifest.get("personas").get(persona_name);

        let mut skills = skills_declared_in(&self.manifest);
        skills.extend(skills_declared_in(persona));
        skills.extend(pipeline.skills.iter().cloned());
        skills.extend(step.skills.iter().cloned());
        skills
    }

    /// The names of the pipelines in which some step gets this skill.
    pub fn pipelines_using(&self, name: &str) -> Vec<String> {
        self.pipelines()
            .flatten()
            .filter(|pipeline| self.uses_skill(pipeline, name))
            .map(|pipeline| pipeline.name)
            .collect()
    }

    fn uses_skill(&self, pipeline: &Pipeline, name: &str) -> bool {
        let mut own_skills = pipeline.skills.iter().chain(&pipeline.required);
        if own_skills.any(|own| own == name) {
            return true;
        }
        pipeline
            .steps
            .iter()
            .any(|step| self.skills_of(pipeline, step).contains(name))
    }

    fn no_such_pipeline(&self, wanted: &str) -> Error {
        let known: Vec<_> = self
            .pipeline_files
            .iter()
            .filter_map(|path| path.file_stem()?.to_str())
            .collect();
        let error = Error::failed(format!("there is no pipeline named {wanted}"));
        if known.is_empty() {
            error.hint("Pipelines are read from .agents/pipelines.")
        } else {
            error.hint(format!("Choose from {}.", known.join(", ")))
        }
    }

    fn load(&self, path: &Path) -> Result<Pipeline> {
        let yaml = read_map(path)?;
        let name = match yaml.get("metadata").get("name").scalar() {
            Some(name) => name.to_owned(),
            None => {
                let file_stem = path.file_stem().unwrap_or_default();
                file_stem.to_string_lossy().into_owned()
            }
        };
        let required = yaml.get("requires").get("skills").entries();
        let steps = yaml.get("steps").items();

        Ok(Pipeline {
            name,
            skills: self.fill_placeholders(yaml.get("skills")),
            required: required.iter().map(|(name, _)| name.clone()).collect(),
            steps: steps.iter().map(|step| self.read_step(step)).collect(),
        })
    }

    fn read_step(&self, step: &Yaml) -> PipelineStep {
        PipelineStep {
            id: step.get("id").scalar().unwrap_or_default().to_owned(),
            persona: step.get("persona").scalar().map(str::to_owned),
            skills: self.fill_placeholders(step.get("skills")),
        }
    }

    /// The skill names in a list, with each `project.*` placeholder filled from `wave.yaml`.
    ///
    /// An unset one becomes empty, and an empty name is dropped. Other placeholders stay, and fail
    /// as names.
    fn fill_placeholders(&self, names: &Yaml) -> Vec<String> {
        let project = self.manifest.get("project");
        let value_of = |placeholder: &regex::Captures| {
            let value = project.get(&placeholder[1]);
            value.scalar().unwrap_or_default().to_owned()
        };

        let mut filled_names = Vec::new();
        for name in names.strings() {
            let filled = regex!(PROJECT_PLACEHOLDER).replace_all(name, value_of);
            if !filled.is_empty() {
                filled_names.push(filled.into_owned());
            }
        }
        filled_names
    }
}

/// The names under `skills` in `wave.yaml` or in one of its personas.
fn skills_declared_in(map: &Yaml) -> BTreeSet<String> {
    map.get("skills").strings().map(str::to_owned).collect()
}

fn is_yaml(path: &Path) -> bool {
    path.extension()
        .is_some_and(|ending| ending == "yaml" || ending == "yml")
}

/// Reads a YAML file that holds a map, or nothing.
fn read_map(path: &Path) -> Result<Yaml> {
    let reason = match Yaml::parse(&file::read_text(path)?) {
        Ok(map @ (Yaml::Map(_) | Yaml::Null)) => return Ok(map),
        Ok(_) => "it is not a map".to_owned(),
        Err(cause) => cause.to_string(),
    };
    let message = format!("cannot parse {}: {reason}", path.display());
    Err(Error::failed(message).hint("Correct its YAML."))
}
