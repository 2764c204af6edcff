//! The `plugin.json` of Agent Plugins 1.0, which Codex and Copilot CLI load.

use jsonc_parser::ast::Object;

use super::{Checker, Effect, Form};
use crate::core::{
    skill::repository::plugin::{STANDARD_SCHEMA, STANDARD_SCHEMAS},
    sys::text::regex,
};

const NAME: &str = "^[a-z0-9](?:[a-z0-9.-]{0,62}[a-z0-9])?$";

const AUTHOR_FIELDS: [&str; 3] = ["name", "email", "url"];

pub fn check(checker: &mut Checker, top: &Object) {
    let schema = top.get_string("$schema");
    // Without the standard's schema it is Copilot CLI's own form, which that takes as it comes.
    let Some(schema) = schema.filter(|schema| schema.value.starts_with(STANDARD_SCHEMAS)) else {
        return;
    };
    if schema.value != STANDARD_SCHEMA {
        checker.report(
            Effect::Dropped,
            schema,
            format!("the $schema is not {STANDARD_SCHEMA}"),
        );
    }
    match top.get_string("name") {
        None => checker.report(Effect::Dropped, top, "the plugin has no name"),
        Some(name) if !is_valid_name(&name.value) => {
            let message = format!(
                "the name \"{}\" is not up to 64 lower-case letters and digits, with single hyphens or dots between them",
                name.value
            );
            checker.report(Effect::Dropped, name, message);
        }
        Some(_) => {}
    }
    for key in [
        "version",
        "description",
        "homepage",
        "repository",
        "license",
    ] {
        checker.expect(Effect::Dropped, top, key, Form::Text);
    }
    checker.expect(Effect::Dropped, top, "keywords", Form::Texts);
    checker.expect(Effect::Dropped, top, "author", Form::Object);
    for field in top
        .get_object("author")
        .iter()
        .flat_map(|author| &author.properties)
    {
        if !AUTHOR_FIELDS.contains(&field.name.as_str()) || !Form::Text.fits(&field.value) {
            checker.report(
                Effect::Dropped,
                field,
                "the author may have only a name, an email and a url, each as text",
            );
        }
    }
    let effect = if top.get_object("extensions").is_some() {
        Effect::DroppedIfStrict
    } else {
        Effect::Tolerated
    };
    checker.expect(effect, top, "extensions", Form::Objects);
}

fn is_valid_name(name: &str) -> bool {
    regex!(NAME).is_match(name) && !name.contains("--") && !name.contains("..")
}
