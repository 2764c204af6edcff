//! The texts of the Prompt pane's tabs.

use crate::{
    core::{
        agent::Skill,
        inspect::{deck::details::Details, render::Prompt},
        skill::{resources, resources::Resource},
        sys::{error::Result, remedy::Remedy, text},
    },
    tui::{
        keymap::SkillsAction,
        remedies,
        snapshot::Snapshot,
        text::{Doc, markdown, span},
        theme,
    },
};

/// The description above a prompt is cut after this many characters.
const LONGEST_DESCRIPTION: usize = 220;
/// No more of a prompt's warnings show, so that the prompt itself stays in sight.
const MAX_WARNINGS: usize = 4;

/// What the model gets, below the skill's description and whatever the user should know first.
pub fn rendered(
    snapshot: &Snapshot,
    skill: &Skill,
    prompt: &Result<Prompt>,
    is_optimized: bool,
) -> Doc {
    let env = snapshot.deck.env();
    let keys = &snapshot.keymap;
    let description = text::shorten(&text::one_line(skill.description()), LONGEST_DESCRIPTION);
    let mut doc = Doc::default();
    doc.line([
        span(skill.name(), theme::STRONG),
        span(&format!("  {description}"), theme::QUIET),
    ]);

    if is_optimized {
        doc.warning(
            "This is the optimized text. Agents load only the source until it is promoted.",
        );
    }
    // If the prompt failed, its error already gives the reason.
    if prompt.is_ok()
        && let Some(reason) = skill.reason(env)
    {
        let status = if skill.is_uninstalled() {
            "Not installed.".to_owned()
        } else {
            format!("{}: {}.", skill.status_words(), reason.text)
        };
        let advice = reason.remedy.map(|remedy| remedies::words(&remedy, keys));
        warn_with_advice(&mut doc, &status, &advice.unwrap_or_default());
    }
    for agent in skill.contested {
        let warning = format!("{} picks another copy of this name.", agent.title());
        warn_with_advice(&mut doc, &warning, "The details tab says which.");
    }
    if let Some(cause) = prompt.as_ref().ok().and_then(Prompt::aborted) {
        doc.warning(&cause);
    }
    for problem in skill
        .problems()
        .iter()
        .filter(|problem| problem.is_error() && snapshot.deck.matters(skill, problem.code))
    {
        doc.problem(problem);
    }

    match prompt {
        Ok(prompt) => {
            for warning in prompt.warnings().iter().take(MAX_WARNINGS) {
                doc.problem(warning);
            }
            doc.rule();
            let setting = markdown::Setting {
                env,
                run_key: keys.key(SkillsAction::Run),
            };
            doc.nest(&[], markdown::render_parts(&setting, prompt.parts()));
        }
        Err(error) => {
            doc.rule();
            doc.error(error, keys);
        }
    }
    doc
}

fn warn_with_advice(doc: &mut Doc, warning: &str, advice: &str) {
    let spans = [
        span(warning, theme::WARNING),
        span(&format!("  {advice}"), theme::QUIET),
    ];
    doc.hanging([span("! ", theme::WARNING)], spans);
}

/// A skill's files, each an item by its position.
pub fn files(files: &[Resource]) -> Doc {
    let mut doc = Doc::default();
    for (position, resource) in files.iter().enumerate() {
        let remark = match &resource.link {
            Some(target) => format!("  → {}", target.display()),
            None if resource.executable => "  executable".to_owned(),
            None => String::new(),
        };
        let size = span(&format!("{:>9}  ", text::size(resource.size)), theme::QUIET);
        let name = [
            span(&resource.path.to_string_lossy(), theme::PLAIN),
            span(&remark, theme::WARNING),
        ];
        doc.item(position, |doc| doc.hanging([size], name));
    }
    if files.len() == resources::LIST_LIMIT {
        doc.text("The list stops here.", theme::QUIET);
    }
    doc
}

/// All that is known about a skill, with how its other copies differ.
pub fn details(snapshot: &Snapshot, skill: &Skill, usage: Option<&str>) -> Doc {
    let details = Details::of(&snapshot.deck, skill).without_absent_agents();
    let mut sections = details.outline();
    // A long description would push the agents out of sight. The source tab has all of it.
    if let Some(description) = sections
        .first_mut()
        .and_then(|summary| summary.rows.first_mut())
    {
        description.text = text::shorten(&description.text, LONGEST_DESCRIPTION / 2);
    }
    if let (Some(summary), Some(usage)) = (sections.first_mut(), usage) {
        summary.row("usage", usage);
        summary.hint(Remedy::ShowActivity);
    }

    let mut doc = Doc::default();
    doc.sections(&sections, &snapshot.keymap);
    for namesake in details.drifted_namesakes() {
        doc.heading(&format!(
            "From this copy to {}",
            snapshot.deck.env().short(namesake.skill.path())
        ));
        doc.diff(&namesake.drift);
    }
    doc
}
