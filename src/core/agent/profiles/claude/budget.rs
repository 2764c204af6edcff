//! Claude Code's catalogue budget, which follows from its model, and the bundled skills that share it.

use super::{settings, settings::Layer};
use crate::core::{
    agent::catalog::{Budget, Bundled, CatalogSettings},
    sys::{env::Env, text::regex},
};

/// A description, with its `when_to_use`, is cut after this many characters unless the settings say otherwise.
pub const LONGEST_DESCRIPTION: usize = 1536;
/// The share of the context that the catalogue gets unless the settings say otherwise.
const USUAL_FRACTION: f64 = 0.01;
const BUDGET_VAR: &str = "SLASH_COMMAND_TOOL_CHAR_BUDGET";

const SMALL_CONTEXT: usize = 200_000;
const LARGE_CONTEXT: usize = 1_000_000;
/// The first version of the models that have the large context and the finer tokenizer.
const FIRST_NEW_VERSION: (u32, u32) = (4, 7);

/// The bundled skills that keep their descriptions whatever the budget, with the length of each.
const ALWAYS_WHOLE: [(&str, usize); 11] = [
    ("dataviz", 1436),
    ("update-config", 690),
    ("keybindings-help", 228),
    ("code-review", 1060),
    ("simplify", 176),
    ("fewer-permission-prompts", 163),
    ("loop", 336),
    ("claude-api", 1170),
    ("workflow-authoring", 230),
    ("run", 361),
    ("plugin-authoring", 255),
];
/// The bundled commands, which lose their descriptions before any of the user's does.
const CUT_FIRST: [(&str, usize); 2] = [("init", 59), ("security-review", 71)];
/// The one bundled skill that `disableBundledSkills` does not remove.
const NEVER_DISABLED: &str = "plugin-authoring";

/// The settings files, with the variables that they set on top of the process's.
struct Sources<'a> {
    env: &'a Env,
    layers: &'a [Layer],
}

impl Sources<'_> {
    fn var(&self, name: &str) -> Option<String> {
        let in_settings = settings::deciding(self.layers, |settings| settings.env.get(name));
        let value = match in_settings {
            Some(value) => value.to_string(),
            None => self.env.var(name)?.to_owned(),
        };
        (!value.is_empty()).then_some(value)
    }

    fn number(&self, name: &str) -> Option<usize> {
        let number: usize = self.var(name)?.trim().parse().ok()?;
        (number > 0).then_some(number)
    }

    fn flag(&self, name: &str) -> bool {
        self.var(name).is_some_and(|value| Env::means_yes(&value))
    }

    /// The model that the user has chosen, with an alias such as `opus` replaced where a variable says by what.
    fn model(&self) -> Option<String> {
        let in_settings = || settings::deciding(self.layers, |settings| settings.model.clone());
        let chosen = self.var("ANTHROPIC_MODEL").or_else(in_settings)?;
        let alias = chosen.trim_end_matches("[1m]");
        let replacement = self.var(&format!("ANTHROPIC_DEFAULT_{}_MODEL", alias.to_uppercase()));
        match replacement {
            Some(model) => Some(model + &chosen[alias.len()..]),
            None => Some(chosen),
        }
    }
}

/// What a model's name tells of it.
#[derive(Clone, Copy, PartialEq)]
enum Generation {
    Old,
    New,
    /// It is not one of Anthropic's names. Claude Code takes it for a new model.
    Unknown,
}

impl Generation {
    fn of(model: &str) -> Self {
        let is_alias =
            regex!(r"^(?:default|best|opus|opusplan|sonnet|haiku)(?:\[1m\])?$").is_match(model);
        // Claude Code replaces these retired models with its default.
        let is_retired = regex!(r"^claude-opus-4(?:-[01])?(?:-[0-9]{8})?$").is_match(model);
        if is_alias || is_retired {
            return Self::New;
        }
        let versioned = regex!(r"claude-(?:[a-z]+-)?(?<major>[0-9])(?:-(?<minor>[0-9]{1,2})\b)?");
        let Some(found) = versioned.captures(model) else {
            return Self::Unknown;
        };
        let part = |name| {
            found
                .name(name)
                .and_then(|digits| digits.as_str().parse().ok())
                .unwrap_or(0)
        };
        if (part("major"), part("minor")) < FIRST_NEW_VERSION {
            Self::Old
        } else {
            Self::New
        }
    }

    fn characters_per_token(self) -> usize {
        match self {
            Self::Old => 4,
            Self::New | Self::Unknown => 3,
        }
    }
}

/// Works out the budget, and which bundled skills share it.
pub fn read(env: &Env, layers: &[Layer]) -> CatalogSettings {
    let sources = Sources { env, layers };
    let longest_description =
        settings::deciding(layers, |settings| settings.skill_listing_max_desc_chars);
    let mut bundled = bundled(longest_description.unwrap_or(LONGEST_DESCRIPTION));
    if sources.flag("CLAUDE_CODE_DISABLE_BUNDLED_SKILLS")
        || settings::deciding(layers, |settings| settings.disable_bundled_skills) == Some(true)
    {
        bundled.retain(|skill| skill.name == NEVER_DISABLED);
    }
    CatalogSettings {
        budget: Some(budget(&sources)),
        is_withheld: false,
        omits_descriptions: false,
        longest_description,
        bundled,
    }
}

fn budget(sources: &Sources) -> Budget {
    if let Some(characters) = sources.number(BUDGET_VAR) {
        return Budget::new(characters, format!("set by {BUDGET_VAR}"));
    }

    let model = sources.model();
    let name = model.as_deref().unwrap_or("default").to_lowercase();
    let generation = Generation::of(&name);
    let context = context_tokens(sources, &name, generation);
    let fraction = settings::deciding(sources.layers, |settings| {
        settings.skill_listing_budget_fraction
    })
    .unwrap_or(USUAL_FRACTION);

    let model_phrase = match (&model, generation) {
        (None, _) => "the default model, which is assumed since no setting names one".to_owned(),
        (Some(model), Generation::Unknown) => {
            format!("{model}, which is assumed to be like the default model")
        }
        (Some(model), Generation::Old | Generation::New) => model.clone(),
    };
    let percent = (fraction * 10_000.0).round() / 100.0;
    let characters = (context * generation.characters_per_token()) as f64 * fraction;
    Budget::new(
        characters as usize,
        format!(
            "{percent}% of the {}k-token context of {model_phrase}",
            context / 1000
        ),
    )
}

fn context_tokens(sources: &Sources, model: &str, generation: Generation) -> usize {
    if generation == Generation::Unknown
        && let Some(tokens) = sources.number("CLAUDE_CODE_MAX_CONTEXT_TOKENS")
    {
        return tokens.min(100 * LARGE_CONTEXT);
    }
    let is_large = generation != Generation::Old || model.ends_with("[1m]");
    if is_large && !sources.flag("CLAUDE_CODE_DISABLE_1M_CONTEXT") {
        LARGE_CONTEXT
    } else {
        SMALL_CONTEXT
    }
}

fn bundled(longest_description: usize) -> Vec<Bundled> {
    let bare_cost = |name: &str| format!("- {name}\n").len();
    let cost = |name, length: usize| bare_cost(name) + ": ".len() + length.min(longest_description);

    let mut bundled = Vec::new();
    for (name, length) in ALWAYS_WHOLE {
        let cost = cost(name, length);
        bundled.push(Bundled {
            name: name.into(),
            cost,
            least_cost: cost,
        });
    }
    for (name, length) in CUT_FIRST {
        bundled.push(Bundled {
            name: name.into(),
            cost: cost(name, length),
            least_cost: bare_cost(name),
        });
    }
    bundled
}
