//! `memory show`, `memory inject` and `memory log`.

use super::Target;
use crate::{
    cli::{
        console::{Console, Stream},
        json,
    },
    core::{
        context::Context,
        learn::status::{self, MemoryStatus},
        memory::{
            TierFile,
            history::{self, Sharing},
        },
        sys::{
            env::Env,
            error::Result,
            outline::{Section, Tone},
        },
    },
};

pub fn show(context: &Context, console: &mut Console, name: &str) -> Result<()> {
    let env = &context.env;
    let status = MemoryStatus::find(context, name)?;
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
        .tiers()
        .iter()
        .map(|file| tier_section(env, file))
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
        let tone = if delivery.arrives {
            Tone::Good
        } else {
            Tone::Warning
        };
        section.toned(delivery.host, delivery.summary(), tone);
    }
    if let Some(sharing) = sharing {
        section.row("git", sharing);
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
    let (memory, tier) = target.resolve(context)?;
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
