//! `memory list`, `memory show`, `memory inject` and `memory log`.

use super::Target;
use crate::{
    cli::{
        console::{Cell, Console, Stream},
        json,
    },
    core::{
        context::Context,
        learn::{
            delivery::Fix,
            memory::{Memory, TierFile, history, history::Sharing},
            overview::{Mark, Overview},
            status,
            status::MemoryStatus,
        },
        sys::{
            env::Env,
            error::Result,
            outline::{Section, Tone},
            process,
        },
    },
};

pub fn list(context: &Context, console: &mut Console, skill: Option<&str>) -> Result<()> {
    let env = &context.env;
    let listing = context.listing();
    let mut overview = Overview::of(env, &listing, Memory::all(env))?;
    if let Some(skill) = skill {
        let memory = MemoryStatus::find(env, &listing, skill)?.memory;
        overview
            .inbox
            .retain(|finding| finding.skill == memory.name());
        overview
            .groups
            .retain(|group| group.name() == memory.name());
    }
    if console.wants_json {
        console.json(&json::learnings::AllLearnings::new(&overview));
        return Ok(());
    }

    let rows = rows_of(&overview);
    if rows.is_empty() {
        console.note("There are no learnings yet. `skilldeck memory add SKILL TEXT` adds one.");
    } else {
        console.table(["SKILL", "TIER", "DATE", "NOTE", "LEARNING"], rows);
    }
    Ok(())
}

fn rows_of(overview: &Overview) -> Vec<[Cell; 5]> {
    let mut rows = Vec::new();
    for finding in &overview.inbox {
        rows.push([
            Cell::plain(&finding.skill),
            Cell::new(Tone::Warning, "inbox"),
            Cell::new(Tone::Quiet, finding.found_at.strftime("%F")),
            Cell::new(Tone::Quiet, format!("id {}", finding.id)),
            Cell::plain(&finding.text),
        ]);
    }
    for group in &overview.groups {
        for entry in &group.entries {
            let learning = &entry.saved.learning;
            let marks: Vec<_> = group.marks_of(entry).iter().map(Mark::to_string).collect();
            rows.push([
                Cell::plain(group.name()),
                Cell::plain(entry.saved.tier),
                Cell::new(Tone::Quiet, learning.date().unwrap_or_default()),
                Cell::new(Tone::Warning, marks.join(", ")),
                Cell::plain(&learning.text),
            ]);
        }
    }
    rows
}

pub fn show(context: &Context, console: &mut Console, name: &str) -> Result<()> {
    let env = &context.env;
    let status = MemoryStatus::find(env, &context.listing(), name)?;
    let sharing = status
        .memory
        .winner()
        .and_then(|winner| history::sharing(env, winner));
    if console.wants_json {
        console.json(&json::learnings::Memory::new(&status, sharing));
        return Ok(());
    }

    let mut sections: Vec<_> = status
        .memory
        .tiers_in_use()
        .into_iter()
        .map(|tier| tier_section(env, status.memory.tier(tier)))
        .collect();
    let status = status_section(&status, sharing);
    if !status.rows.is_empty() {
        sections.push(status);
    }
    console.sections(Stream::Out, &sections);
    Ok(())
}

fn tier_section(env: &Env, file: &TierFile) -> Section {
    let mut section = Section::new(format!(
        "{}: {} ({})",
        file.tier,
        env.short(&file.path),
        file.state
    ));
    for (learning, number) in file.learnings.iter().zip(1..) {
        match learning.date() {
            Some(date) => section.row(number, format!("{date}  {}", learning.text)),
            None => section.row(number, &learning.text),
        }
    }
    section
}

fn status_section(status: &MemoryStatus, sharing: Option<Sharing>) -> Section {
    let mut section = Section::new("Status");
    for delivery in &status.deliveries {
        section.toned(delivery.agent, delivery.summary(), delivery.extent.tone());
        if let Some(remedy) = &delivery.remedy {
            section.hint(remedy.clone());
        }
    }
    if let Some(sharing) = sharing {
        section.row("git", sharing);
    }
    if let Some(fix) = status.needed_fix() {
        let name = process::quote(status.memory.name());
        match fix {
            Fix::InstallHook => section.row("fix", "skilldeck hook install"),
            Fix::EnableLoader => section.row("fix", format!("skilldeck memory enable {name}")),
            Fix::CopyIn => section.row("fix", format!("skilldeck memory enable {name} --plain")),
            // These two are covered by the hints of their delivery or problem rows.
            Fix::GiveTrust | Fix::RepairFile => {}
        }
    }
    for found in &status.problems {
        found.problem.describe(&mut section);
        section.hint(found.problem.code.remedy());
    }
    section
}

pub fn inject(context: &Context, console: &mut Console, name: &str) -> Result<()> {
    let text = status::injected_text(context, name)?;
    if console.wants_json {
        console.json(&json::learnings::Injected { text: &text });
    } else {
        console.raw(&text);
    }
    Ok(())
}

pub fn log(context: &Context, console: &mut Console, target: &Target) -> Result<()> {
    let (memory, tier) = target.resolve(&context.env, &context.listing())?;
    let path = &memory.tier(tier).path;
    let versions = history::log(&context.env, path)?;
    if console.wants_json {
        console.json(&json::learnings::Log::new(&versions));
        return Ok(());
    }

    if versions.is_empty() {
        console.note(format!(
            "{} has not been committed.",
            context.env.short(path)
        ));
    }
    for version in &versions {
        let date = version.date.strftime("%F");
        console.line(format!(
            "{}  {date}  {}  {}",
            version.short(),
            version.author,
            version.subject
        ));
    }
    Ok(())
}
