//! `usage`.

use jiff::Timestamp;

use crate::{
    cli::{
        Exit,
        console::{Cell, Console},
        json,
    },
    core::{
        context::Context,
        inspect::usage::{SkillUsage, Usage},
        sys::{env::Env, error::Result, text},
    },
};

pub fn run(context: &Context, console: &mut Console) -> Result<Exit> {
    let listing = context.listing();
    let usage = console.work(|monitor| Usage::read(&context.env, &listing, monitor))?;
    let rows = usage.rows(context, &listing);
    if usage.transcripts == 0 || !console.wants_json {
        console.note(usage.describe_record());
    }
    if console.wants_json {
        console.json(&json::search::Usage::new(&usage, &rows));
    } else {
        let rows = rows.iter().map(|row| cells(&context.env, row)).collect();
        console.table(["NAME", "USES", "LAST", "COST", "PATH"], rows);
    }
    Ok(Exit::Done)
}

fn cells(env: &Env, row: &SkillUsage) -> [Cell; 5] {
    let count = match row.uses {
        Some(uses) => uses.count.to_string(),
        None => "unknown".to_owned(),
    };
    let last = match row.uses.and_then(|uses| uses.last) {
        Some(last) => format!(
            "{} ({})",
            last.strftime("%F"),
            text::ago(last, Timestamp::now())
        ),
        None if row.uses.is_some_and(|uses| uses.is_too_new) => "too new to judge".to_owned(),
        None => "-".to_owned(),
    };
    [
        Cell::plain(row.skill.name()),
        Cell::plain(count),
        Cell::plain(last),
        Cell::plain(row.cost),
        Cell::plain(env.short(row.skill.path())),
    ]
}
