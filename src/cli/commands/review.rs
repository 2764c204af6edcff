//! `review`.

use std::path::PathBuf;

use clap::Args;

use crate::{
    cli::{
        Exit,
        console::{Ask, Console, Stream},
        json,
    },
    core::{
        context::Context,
        inspect::{
            diagnose::check::Targets,
            reach::{self, Reviewed},
        },
        review::Ledger,
        sys::{env::Env, error::Result, file, text},
    },
};

#[derive(Args)]
pub struct Review {
    /// Names, files or folders; by default, every skill of the view
    #[arg(value_name = "SKILL|PATH")]
    targets: Vec<String>,
    /// Accept the grave facts that are shown, so that they stay quiet until they change
    #[arg(long)]
    accept: bool,
    /// Keep accepted facts in this file, which a repository can commit, and not in your own records
    #[arg(long, value_name = "FILE")]
    accepted: Option<PathBuf>,
}

pub fn run(context: &Context, console: &mut Console, args: &Review) -> Result<Exit> {
    let env = &context.env;
    let ledger = match &args.accepted {
        Some(file) => Ledger::File(env.expand(file)),
        None => Ledger::Users,
    };
    let skills = Targets::to_review(context, &args.targets)?;
    let mut reviewed = Reviewed::each(env, &ledger, &skills)?;
    reviewed.sort_by_key(|one| one.open.is_empty());
    if !console.wants_json {
        print(env, console, &reviewed);
    }

    let mut accepting = None;
    if args.accept {
        let plan = reach::plan_accept(env, &ledger, &reviewed)?;
        let applied = console.apply(env, &plan, Ask::First)?;
        if applied {
            for one in &mut reviewed {
                one.open.clear();
            }
        }
        accepting = Some((plan, applied));
    }

    let is_ok = reviewed.iter().all(|one| one.open.is_empty());
    if console.wants_json {
        let accept = accepting
            .as_ref()
            .map(|(plan, applied)| json::changes::Change::new(plan, *applied));
        console.json(&json::review::Review::new(&reviewed, is_ok, accept));
    } else if !is_ok && !args.accept {
        console
            .note("Once you have read them, --accept keeps these facts quiet until they change.");
    }
    Ok(Exit::ok_if(is_ok))
}

fn print(env: &Env, console: &mut Console, reviewed: &[Reviewed]) {
    if console.wants_annotations {
        for one in reviewed {
            for fact in &one.open {
                console.annotate_fact(env, &file::parent(one.skill.path()).join(&fact.file), fact);
            }
        }
    } else {
        let outline = |one: &Reviewed| {
            one.outline(&format!(
                "{}  {}",
                one.skill.name(),
                env.short(one.skill.path())
            ))
        };
        let mut sections: Vec<_> = reviewed.iter().map(outline).collect();
        sections.retain(|section| !section.rows.is_empty());
        console.sections(Stream::Out, &sections);
        if !sections.is_empty() {
            console.line("");
        }
    }

    let open = reviewed.iter().map(|one| one.open.len()).sum();
    console.line(format!(
        "{}: {} to accept. A review cannot see everything, so it calls no skill safe.",
        text::count(reviewed.len(), "skill"),
        text::count(open, "grave fact")
    ));
}
