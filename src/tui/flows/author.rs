//! Moving a section out of a skill, and packing a skill.

use std::path::PathBuf;

use super::{changes, changes::Change};
use crate::{
    core::{
        agent::Skill,
        author::{pack, split},
        change::Plan,
        skill::{sections, sections::SkillSection},
        sys::{
            env::Env,
            error::{Error, Result},
            text,
        },
    },
    tui::{
        dialogs::{Field, Form, FormContent, FormText, Item, Menu},
        jobs::{Job, Work},
        step::Step,
        text::{Doc, span},
        theme,
    },
};

/// How many of a section's lines show below the list.
const PREVIEW_LINES: usize = 40;
/// How many columns the bar of the largest section has.
const BAR_WIDTH: usize = 10;

/// Lists a skill's sections with their sizes, for one to be moved out.
pub fn choose_section(skill: &Skill) -> Step {
    Step::work(ListSections(skill.clone()))
}

struct ListSections(Skill);

impl Job for ListSections {
    fn run(&self, _work: &Work) -> Result<Vec<Step>> {
        let Self(skill) = self;
        let source = skill.source()?;
        let sections = sections::of(&source);
        let Some(most_tokens) = sections.iter().map(|section| section.tokens).max() else {
            let error = Error::refused(format!("{} has no headings", skill.name()));
            return Err(error.hint("Put one above the part that could move out."));
        };
        let items = sections
            .iter()
            .map(|section| item(skill, &source, section, most_tokens));
        let title = format!("Tokens in the sections of {}", skill.name());
        // The first heading is usually the title, and holds the whole skill.
        let dearest = (1..sections.len()).max_by_key(|position| sections[*position].tokens);
        let menu = Menu::new(title, "move to references/", items).starting_at(dearest.unwrap_or(0));
        Ok(vec![Step::open(menu)])
    }
}

fn item(skill: &Skill, source: &str, section: &SkillSection, most_tokens: usize) -> Item {
    let obstacle = split::obstacle(source, section);
    let bar = "▪".repeat((section.tokens * BAR_WIDTH).div_ceil(most_tokens.max(1)));
    let indent = "  ".repeat(section.level - 1);
    let style = if obstacle.is_some() {
        theme::QUIET
    } else {
        theme::PLAIN
    };
    let line = [
        span(&format!("{:>5} ", text::rounded(section.tokens)), style),
        span(&format!("{bar:BAR_WIDTH$} "), theme::ACCENT),
        span(&format!("{indent}{}", section.title), style),
    ];

    let mut preview = Doc::default();
    if let Some(cause) = obstacle {
        preview.warning(&format!("It cannot move: {cause}."));
    }
    let content = source[section.content_start..section.span.end].trim();
    for line in content.lines().take(PREVIEW_LINES) {
        preview.line([span(line, theme::QUIET)]);
    }

    let item = Item::new(line).preview(preview);
    if obstacle.is_some() {
        return item;
    }
    item.step(Step::open(Form::new(SplitForm {
        skill: skill.clone(),
        section: section.clone(),
        when: Field::line("Read it when", ""),
    })))
}

#[derive(Clone)]
struct SplitForm {
    skill: Skill,
    section: SkillSection,
    when: Field,
}

impl FormContent for SplitForm {
    fn fields(&mut self) -> Vec<&mut Field> {
        vec![&mut self.when]
    }

    fn text(&self, _env: &Env) -> FormText {
        let title = &self.section.title;
        let note = format!(
            "Finish the line that stays: \"Read the file when…\"\nLeft empty, it goes on: the task involves \"{title}\"."
        );
        FormText::new(format!("Move \"{title}\" to references/"), &note, "next")
    }

    fn submit(&self, _env: &Env) -> Result<Step> {
        Ok(changes::propose(split::Request {
            skill: self.skill.clone(),
            section: split::exact_name(&self.section),
            when: self.when.optional_text(),
        }))
    }
}

impl Change for split::Request {
    fn plan(&self, work: &Work) -> Result<Plan> {
        split::plan(work.env(), &work.deck().listing, self)
    }
}

pub fn ask_where_to_pack(skill: &Skill) -> Step {
    Step::open(Form::new(PackForm {
        skill: skill.clone(),
        output: Field::line("File", ""),
    }))
}

#[derive(Clone)]
struct PackForm {
    skill: Skill,
    output: Field,
}

impl FormContent for PackForm {
    fn fields(&mut self) -> Vec<&mut Field> {
        vec![&mut self.output]
    }

    fn text(&self, _env: &Env) -> FormText {
        let name = self.skill.name();
        let note = format!(
            "Name the file, or leave this empty for {name}.skill in this folder. The skill is checked first."
        );
        FormText::new(format!("Pack {name}"), &note, "next")
    }

    fn submit(&self, _env: &Env) -> Result<Step> {
        Ok(changes::propose(Pack {
            skill: self.skill.clone(),
            output: self.output.optional_text().map(PathBuf::from),
        }))
    }
}

struct Pack {
    skill: Skill,
    output: Option<PathBuf>,
}

impl Change for Pack {
    fn plan(&self, work: &Work) -> Result<Plan> {
        let request = pack::Request {
            skill: self.skill.clone(),
            output: self.output.clone(),
            rules: work.context().check_rules()?,
        };
        pack::plan(work.env(), &work.deck().listing, &request)
    }
}
