//! What SpecWeave's `skill-context.sh` prints: settings, the tech stack and the active increment.

use std::{
    fmt,
    path::{Path, PathBuf},
};

use serde::Deserialize;

use crate::core::sys::{
    config_file, config_file::Dialect, env::Env, error::Result, file, text, wildcard::Wildcard,
};

/// Each tech stack, with the files at the top of a project that show that it is used.
const STACK_MARKERS: [(&str, &[&str]); 7] = [
    ("node", &["package.json"]),
    ("typescript", &["tsconfig.json"]),
    ("python", &["requirements.txt", "pyproject.toml"]),
    ("go", &["go.mod"]),
    ("rust", &["Cargo.toml"]),
    ("java", &["pom.xml", "build.gradle"]),
    ("csharp", &["*.csproj", "*.sln"]),
];

/// Each framework, with the text in `package.json` that shows that it is used.
const FRAMEWORK_MARKERS: [(&str, &str); 3] = [
    ("react", "\"react\""),
    ("nextjs", "\"next\""),
    ("vue", "\"vue\""),
];

const CONFIG_FILE: &str = ".specweave/config.json";

/// The folder that SpecWeave was set up in, or else the project.
fn specweave_project(env: &Env) -> &Path {
    env.owner_of(CONFIG_FILE)
}

/// The settings in a project's `.specweave/config.json` that skilldeck reads.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Specweave {
    pub reflect: Reflect,
    testing: Testing,
    planning: Planning,
    auto: Auto,
    multi_project: Switch,
    sync: Sync,
}

impl Specweave {
    /// Reads the project's settings. A project without the file has the defaults.
    pub fn read(env: &Env) -> Result<Self> {
        let path = specweave_project(env).join(CONFIG_FILE);
        Ok(config_file::read(&path, Dialect::Json)?.unwrap_or_default())
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Reflect {
    /// Whether findings are saved as learnings without waiting in the inbox.
    pub enabled: bool,
    /// The most findings of one session that are saved in that way.
    pub max_learnings_per_session: Option<usize>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Testing {
    default_test_mode: Option<Scalar>,
    tdd_enforcement: Option<Scalar>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Planning {
    deep_interview: Switch,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Auto {
    max_retries: Option<Scalar>,
}

#[derive(Default, Deserialize)]
struct Switch {
    enabled: Option<Scalar>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Sync {
    github: Github,
}

#[derive(Default, Deserialize)]
struct Github {
    owner: Option<Scalar>,
}

/// A value that is only printed, and so may be of any simple type.
#[derive(Deserialize, strum::Display)]
#[serde(untagged)]
enum Scalar {
    #[strum(to_string = "{0}")]
    Text(String),
    #[strum(to_string = "{0}")]
    Flag(bool),
    #[strum(to_string = "{0}")]
    Number(serde_json::Number),
}

/// One `key=value` line of a project's context.
#[derive(Debug)]
pub struct Setting {
    /// The name of the `[section]` that it is printed under.
    pub section: &'static str,
    pub key: &'static str,
    /// Its value, on one line and never empty.
    pub value: String,
}

/// The facts about a project that the script gives a skill. It displays in the script's INI form.
#[derive(Debug)]
pub struct ProjectContext {
    pub settings: Vec<Setting>,
    /// What is wrong with a malformed settings file. The rest is still given, since a failing
    /// command would abort a skill.
    pub warning: Option<String>,
}

impl ProjectContext {
    pub fn read(env: &Env) -> Self {
        let mut context = Self {
            settings: Vec::new(),
            warning: None,
        };
        let config = match Specweave::read(env) {
            Ok(config) => config,
            Err(error) => {
                context.warning = Some(error.message);
                Specweave::default()
            }
        };

        context.add_config(&config);
        context.add_project(&config, specweave_project(env));
        if let Some(increment) = Increment::active_in(specweave_project(env)) {
            context.add_increment(&increment);
        }
        context
    }

    fn add_config(&mut self, config: &Specweave) {
        let rows = [
            ("testing.mode", &config.testing.default_test_mode),
            ("testing.enforcement", &config.testing.tdd_enforcement),
            (
                "planning.deepInterview",
                &config.planning.deep_interview.enabled,
            ),
            ("auto.maxIterations", &config.auto.max_retries),
        ];
        for (key, value) in rows {
            if let Some(value) = value {
                self.add("config", key, value);
            }
        }
    }

    fn add_project(&mut self, config: &Specweave, project: &Path) {
        self.add("project", "tech", tech_stack(project).join(","));
        match &config.multi_project.enabled {
            Some(enabled) => self.add("project", "multi-repo", enabled),
            None => self.add("project", "multi-repo", "false"),
        }
        if let Some(owner) = &config.sync.github.owner {
            self.add("project", "org", owner);
        }
    }

    fn add_increment(&mut self, increment: &Increment) {
        self.add("increment", "active", file::name_of(&increment.folder));
        self.add("increment", "status", &increment.status);
        if let Some(percent) = increment.percent_done() {
            self.add("increment", "completion", format!("{percent}%"));
        }
    }

    /// Adds a setting, unless its value is blank.
    fn add(&mut self, section: &'static str, key: &'static str, value: impl ToString) {
        let value = text::one_line(&value.to_string());
        if !value.is_empty() {
            self.settings.push(Setting {
                section,
                key,
                value,
            });
        }
    }
}

impl fmt::Display for ProjectContext {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sections = self
            .settings
            .chunk_by(|one, next| one.section == next.section);
        for settings in sections {
            writeln!(f, "[{}]", settings[0].section)?;
            for setting in settings {
                writeln!(f, "{}={}", setting.key, setting.value)?;
            }
        }
        Ok(())
    }
}

/// The names of the stacks and then of the frameworks that a project uses.
fn tech_stack(project: &Path) -> Vec<&'static str> {
    let file_names: Vec<_> = file::children(project)
        .iter()
        .map(|path| file::name_of(path).into_owned())
        .collect();
    let has_file = |marker: &str| {
        let pattern = Wildcard::new(marker);
        file_names.iter().any(|name| pattern.matches(name))
    };

    let mut used = Vec::new();
    for (stack, markers) in STACK_MARKERS {
        if markers.iter().any(|&marker| has_file(marker)) {
            used.push(stack);
        }
    }

    let package_json = file::read_text(&project.join("package.json")).unwrap_or_default();
    for (framework, marker) in FRAMEWORK_MARKERS {
        if package_json.contains(marker) {
            used.push(framework);
        }
    }
    used
}

/// SpecWeave's unit of work: a folder with a status and a list of tasks.
struct Increment {
    folder: PathBuf,
    status: String,
}

#[derive(Deserialize)]
struct Metadata {
    status: String,
}

impl Increment {
    /// The first increment of a project that is being worked on.
    fn active_in(project: &Path) -> Option<Self> {
        for folder in file::children(&project.join(".specweave/increments")) {
            let path = folder.join("metadata.json");
            if let Ok(Some(Metadata { status })) = config_file::read(&path, Dialect::Json)
                && matches!(status.as_str(), "in-progress" | "active")
            {
                return Some(Self { folder, status });
            }
        }
        None
    }

    /// The share of its tasks that are ticked, or `None` if it has no tasks.
    fn percent_done(&self) -> Option<usize> {
        let tasks = file::read_text(&self.folder.join("tasks.md")).ok()?;
        let tasks = tasks.to_lowercase();
        let done = count_lines_starting_with(&tasks, "- [x]");
        let all = count_lines_starting_with(&tasks, "- [");
        (100 * done).checked_div(all)
    }
}

fn count_lines_starting_with(content: &str, prefix: &str) -> usize {
    text::lines(content)
        .filter(|(_, line)| line.starts_with(prefix))
        .count()
}
