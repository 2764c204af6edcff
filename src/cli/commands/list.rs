//! `list` and `show`.

use std::mem;

use crate::{
    cli::{
        Exit,
        args::SkillArg,
        console::{Cell, Console, Stream},
        json,
    },
    core::{
        agent::Skill,
        context::Context,
        inspect::deck::{Deck, details::Details, marks::Marks, other_tools::OtherTool},
        skill::problem::Severity,
        sys::{env::Env, error::Result, outline::Tone},
    },
};

pub fn list(context: &Context, console: &mut Console) -> Result<Exit> {
    let env = &context.env;
    let deck = Deck::discover(context);
    if console.wants_json {
        let list = json::skills::List::new(&deck);
        console.json(&list);
        mem::forget(list);
    } else if deck.skills().is_empty() {
        console.note("There are no skills here. `skilldeck doctor` lists where it looked, `--root .` looks below this folder, and `skilldeck --demo` shows some.");
    } else {
        let skills = deck.skills().iter().zip(Marks::of_all(&deck));
        let rows = skills
            .map(|(skill, marks)| row(env, skill, marks))
            .collect();
        console.table(["NAME", "STATUS", "ROOT", "NOTES", "DESCRIPTION"], rows);
    }
    for found in &deck.listing.inventory.problems {
        console.warn(format!(
            "{}: {}",
            env.short(&found.path),
            found.problem.message
        ));
    }

    // The process is about to exit, and freeing ten thousand skills would take a tenth of its run time.
    mem::forget(deck);
    Ok(Exit::Done)
}

fn row(env: &Env, skill: &Skill, marks: Marks) -> [Cell; 5] {
    let badges: Vec<_> = marks
        .badges(skill)
        .into_iter()
        .map(|badge| badge.text)
        .collect();
    let badges_tone = if marks.problem == Some(Severity::Error) {
        Tone::Bad
    } else {
        Tone::Plain
    };
    [
        Cell::plain(skill.name()),
        Cell::new(skill.tone(), skill.status_words()),
        Cell::new(Tone::Quiet, skill.heading(env)),
        Cell::new(badges_tone, badges.join(" ")),
        Cell::plain(skill.description()),
    ]
}

pub fn show(context: &Context, console: &mut Console, args: &SkillArg) -> Result<Exit> {
    let deck = Deck::discover(context);
    let details = Details::of(&deck, &deck.find(&args.skill)?);
    if console.wants_json {
        console.json(&json::skills::Shown::new(&deck, &details));
        return Ok(Exit::Done);
    }

    let details = details.without_absent_agents();
    let mut sections = details.outline();
    if deck.other_tools.contains(OtherTool::SpecMem) {
        sections.push(deck.store.status(&details.skill).outline());
    }
    console.sections(Stream::Out, &sections);
    for namesake in details.drifted_namesakes() {
        console.line(format!(
            "\nFrom this copy to {}",
            context.env.short(namesake.skill.path())
        ));
        console.diff(Stream::Out, &namesake.drift);
    }
    Ok(Exit::Done)
}
