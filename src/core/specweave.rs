//! What SpecWeave's `skill-context.sh` prints: settings, the tech stack and the active increment.

use std::{fmt, path::Path};

use serde::{Deserialize, Serialize};

use crate::core::sys::{
    config_file::{self, Dialect},
    env::Env,
    error::Result,
    file, text,
    wildcard::Wildcard,
};

/// `.specweave/config.json`.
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

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Reflect {
    pub enabled: bool,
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

impl Specweave {
    pub fn read(env: &Env) -> Result<Self> {
        Ok(
            config_file::read(&env.project().join(".specweave/config.json"), Dialect::Json)?
                .unwrap_or_default(),
        )
    }
}

#[derive(Debug, Serialize)]
pub struct Setting {
    pub section: &'static str,
    pub key: &'static str,
    pub value: String,
}

/// It displays in the script's INI form.
#[derive(Debug, Serialize)]
pub struct ProjectContext {
    pub settings: Vec<Setting>,
    /// A malformed settings file. The rest is still given, since a failing command would abort a skill.
    pub warning: Option<String>,
}

impl ProjectContext {
    pub fn read(env: &Env) -> Self {
        let (config, warning) = Specweave::read(env).map_or_else(
            |error| (Specweave::default(), Some(error.message)),
            |config| (config, None),
        );
        let shown = |value: Option<Scalar>| value.map(|value| value.to_string());
        let increment = active_increment(env.project());
        let rows = [
            (
                "config",
                "testing.mode",
                shown(config.testing.default_test_mode),
            ),
            (
                "config",
                "testing.enforcement",
                shown(config.testing.tdd_enforcement),
            ),
            (
                "config",
                "planning.deepInterview",
                shown(config.planning.deep_interview.enabled),
            ),
            (
                "config",
                "auto.maxIterations",
                shown(config.auto.max_retries),
            ),
            ("project", "tech", Some(tech(env.project()).join(","))),
            (
                "project",
                "multi-repo",
                shown(config.multi_project.enabled).or(Some("false".into())),
            ),
            ("project", "org", shown(config.sync.github.owner)),
            (
                "increment",
                "active",
                increment
                    .as_ref()
                    .map(|(folder, _)| file::name_of(folder).into_owned()),
            ),
            (
                "increment",
                "status",
                increment.as_ref().map(|(_, status)| status.clone()),
            ),
            (
                "increment",
                "completion",
                increment.and_then(|(folder, _)| completion(&folder)),
            ),
        ];
        let settings = rows.into_iter().filter_map(|(section, key, value)| {
            Some(Setting {
                section,
                key,
                value: text::one_line(&value?),
            })
        });
        Self {
            settings: settings
                .filter(|setting| !setting.value.is_empty())
                .collect(),
            warning,
        }
    }
}

impl fmt::Display for ProjectContext {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for section in self.settings.chunk_by(|a, b| a.section == b.section) {
            writeln!(f, "[{}]", section[0].section)?;
            section
                .iter()
                .try_for_each(|setting| writeln!(f, "{}={}", setting.key, setting.value))?;
        }
        Ok(())
    }
}

fn tech(project: &Path) -> Vec<&'static str> {
    const MARKERS: [(&str, &[&str]); 7] = [
        ("node", &["package.json"]),
        ("typescript", &["tsconfig.json"]),
        ("python", &["requirements.txt", "pyproject.toml"]),
        ("go", &["go.mod"]),
        ("rust", &["Cargo.toml"]),
        ("java", &["pom.xml", "build.gradle"]),
        ("csharp", &["*.csproj", "*.sln"]),
    ];
    let names: Vec<_> = file::children(project)
        .iter()
        .map(|path| file::name_of(path).into_owned())
        .collect();
    let stacks = MARKERS.into_iter().filter(|(_, markers)| {
        markers
            .iter()
            .any(|marker| names.iter().any(|name| Wildcard::new(marker).matches(name)))
    });
    let package = file::read_text(&project.join("package.json")).unwrap_or_default();
    let frameworks = [
        ("react", "\"react\""),
        ("nextjs", "\"next\""),
        ("vue", "\"vue\""),
    ]
    .into_iter()
    .filter(|(_, quoted)| package.contains(quoted));
    stacks
        .map(|(name, _)| name)
        .chain(frameworks.map(|(name, _)| name))
        .collect()
}

fn active_increment(project: &Path) -> Option<(std::path::PathBuf, String)> {
    #[derive(Deserialize)]
    struct Metadata {
        status: String,
    }
    file::children(&project.join(".specweave/increments"))
        .into_iter()
        .find_map(|folder| {
            let Metadata { status } =
                config_file::read(&folder.join("metadata.json"), Dialect::Json).ok()??;
            matches!(status.as_str(), "in-progress" | "active").then_some((folder, status))
        })
}

fn completion(increment: &Path) -> Option<String> {
    let tasks = file::read_text(&increment.join("tasks.md"))
        .ok()?
        .to_lowercase();
    let count = |prefix| {
        text::lines(&tasks)
            .filter(|(_, line)| line.starts_with(prefix))
            .count()
    };
    (100 * count("- [x]"))
        .checked_div(count("- ["))
        .map(|percent| format!("{percent}%"))
}
