//! What skills reach: their facts and their files, each of which opens to be read.

use std::path::Path;

use super::{changes, files};
use crate::{
    core::{
        agent::Skill,
        change::Plan,
        files::Leaf,
        inspect::reach::{self, Reviewed},
        review::{Fact, Facts, Ledger},
        skill::resources,
        source::package::Package,
        sys::{error::Result, file, text},
    },
    tui::{
        dialogs::{Item, Menu, Sheet},
        jobs::{Job, Work},
        step::Step,
        text::{Doc, span},
        theme,
    },
};

/// Lists the facts and the files of skills that are there.
pub fn review(skills: Vec<Skill>) -> Step {
    Step::work(ReviewSkills(skills))
}

struct ReviewSkills(Vec<Skill>);

impl Job for ReviewSkills {
    fn run(&self, work: &Work) -> Result<Vec<Step>> {
        let Self(skills) = self;
        let reviewed = Reviewed::each(work.env(), &Ledger::Users, skills)?;
        let mut items = Vec::new();
        for one in &reviewed {
            let folder = file::parent(one.skill.path());
            let owner = owner_among(one.skill.name(), skills.len());
            for fact in one.facts.all() {
                let mut item = fact_item(&owner, fact, one.is_accepted(fact))
                    .step(files::show_at(folder.join(&fact.file), fact.line));
                if one.open.contains(fact) {
                    let alone = Reviewed {
                        open: vec![fact.clone()],
                        ..one.clone()
                    };
                    item = item
                        .button("a", "accept", accept(vec![alone], skills))
                        .button("A", "accept all", accept(reviewed.clone(), skills));
                }
                items.push(item);
            }
            if skills.len() == 1 {
                for resource in resources::of(one.skill.path(), one.skill.folder()) {
                    items.push(
                        file_item("", &resource.path)
                            .step(files::show(folder.join(&resource.path))),
                    );
                }
            }
        }
        let title = format!("What {} can be seen to reach", Skill::names(skills));
        Ok(vec![Step::open(Menu::new(title, "read", items).staying())])
    }
}

fn accept(chosen: Vec<Reviewed>, shown: &[Skill]) -> Step {
    changes::commit(Accept {
        chosen,
        shown: shown.to_vec(),
    })
}

struct Accept {
    chosen: Vec<Reviewed>,
    shown: Vec<Skill>,
}

impl changes::Change for Accept {
    fn plan(&self, work: &Work) -> Result<Plan> {
        reach::plan_accept(work.env(), &Ledger::Users, &self.chosen)
    }

    fn afterwards(&self) -> Option<Step> {
        Some(review(self.shown.clone()))
    }
}

/// A version that is not installed yet, with the facts to show of it.
pub struct Arriving {
    pub package: Package,
    pub facts: Facts,
}

impl Arriving {
    pub fn each(packages: &[Package]) -> Vec<Self> {
        packages
            .iter()
            .map(|package| Self {
                facts: Facts::of_tree(&package.tree),
                package: package.clone(),
            })
            .collect()
    }
}

/// Gives a sheet the key that lists the facts and the files of what it would install.
pub fn offer_reading(sheet: Sheet, arriving: &[Arriving]) -> Sheet {
    let mut facts = Vec::new();
    let mut contents = Vec::new();
    for Arriving {
        package,
        facts: own,
    } in arriving
    {
        let owner = owner_among(&package.name, arriving.len());
        let reading = |path: &Path, line| match package.tree.leaves.get(path)? {
            Leaf::File(blob) => Some(files::show_content(path, blob.bytes.clone(), line)),
            Leaf::Link(_) | Leaf::EmptyFolder => None,
        };
        facts.extend(
            own.all()
                .iter()
                .map(|fact| fact_item(&owner, fact, false).step(reading(&fact.file, fact.line))),
        );
        contents.extend(
            package
                .tree
                .files()
                .map(|(path, _)| file_item(&owner, path).step(reading(path, None))),
        );
    }
    if contents.is_empty() {
        return sheet;
    }
    let menu = Menu::new("Facts and files", "read", facts.into_iter().chain(contents));
    sheet.aside(
        "enter",
        "read the files",
        Step::open(menu.searchable().staying()),
    )
}

/// What stands before a file's path, where several skills are listed.
fn owner_among(name: &str, count: usize) -> String {
    if count > 1 {
        format!("{name}/")
    } else {
        String::new()
    }
}

fn fact_item(owner: &str, fact: &Fact, is_accepted: bool) -> Item {
    let style = if is_accepted {
        theme::QUIET
    } else {
        theme::tone(fact.tone())
    };
    let place = match fact.line {
        Some(line) => format!("{owner}{}:{line}  ", fact.file.display()),
        None => owner.to_owned(),
    };
    let remark = if is_accepted {
        " You have accepted this."
    } else {
        ""
    };
    let mut preview = Doc::default();
    preview.text(
        &format!("{}.{remark}", text::capitalise(fact.kind.meaning())),
        theme::QUIET,
    );
    preview.text(&fact.text, theme::PLAIN);
    Item::new([
        span(&format!("{:18}", fact.kind.to_string()), style),
        span(&place, theme::QUIET),
        span(&fact.text, theme::PLAIN),
    ])
    .preview(preview)
}

fn file_item(owner: &str, path: &Path) -> Item {
    Item::new([
        span(&format!("{:18}", "file"), theme::QUIET),
        span(&format!("{owner}{}", path.display()), theme::PLAIN),
    ])
}
