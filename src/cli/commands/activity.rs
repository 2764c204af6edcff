//! `activity`.

use std::path::PathBuf;

use clap::{Args, Subcommand};
use jiff::Timestamp;

use crate::{
    cli::{
        Exit,
        args::one_of,
        console::{Ask, Cell, Console, Stream},
        json,
    },
    core::{
        agent::{Agent, Listing, Skill, running::headless::Runner},
        context::Context,
        learn::{
            activity::{Activity, Filter, Scene, SkillUse, UserRequest},
            reflect,
        },
        measure::{bench::tasks::draft, private_tests, triggers::Trigger},
        sys::{
            error::{Error, Result},
            file,
            outline::{Section, Tone},
            remedy::Remedy,
            text,
        },
    },
};

/// How many rows a table has, unless the user asks for another number.
const USUAL_ROWS: usize = 40;
const TEXT_WIDTH: usize = 60;

#[derive(Args)]
#[command(args_conflicts_with_subcommands = true)]
pub struct ActivityArgs {
    #[command(subcommand)]
    command: Option<Command>,
    /// A name or a path; it may be a skill that is no longer installed
    skill: Option<String>,
    /// List what you typed instead, and with a SKILL, what the model had been offered of it
    #[arg(long)]
    requests: bool,
    /// Only conversations in this project, or in DIR
    #[arg(long, value_name = "DIR", num_args = 0..=1)]
    project: Option<Option<PathBuf>>,
    /// Only conversations with this agent
    #[arg(long, value_parser = one_of::<Agent>(Agent::all()))]
    agent: Option<Agent>,
    /// Only from this day on, such as 2026-12-01, or from so long ago, such as 12h, 7d or 2w
    #[arg(long, value_name = "TIME", value_parser = Filter::time)]
    since: Option<Timestamp>,
    /// Only where you typed all of these words
    #[arg(long, value_name = "WORDS")]
    text: Option<String>,
    /// Only the uses to which you objected
    #[arg(long, conflicts_with = "requests")]
    objections: bool,
    /// List at most so many; by default 40, and all with --json
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
}

#[derive(Subcommand)]
enum Command {
    /// Show one use or request in full, and the command that resumes its conversation
    Show {
        /// As `activity` lists it
        id: String,
        /// Also say what the model had been offered of this skill
        skill: Option<String>,
    },
    /// Keep a request as one that should load a skill, for `eval` to run
    Expect {
        /// As `activity` lists it
        id: String,
        /// A name or a path
        skill: String,
        /// It should not load the skill
        #[arg(long)]
        not: bool,
        /// Keep these words instead
        #[arg(long)]
        text: Option<String>,
    },
    /// Have a model draft a task from a use and its correction, for `bench` to run
    Task {
        /// As `activity` lists it
        id: String,
        /// The agent that stands in where no model is set up
        #[arg(long, value_parser = one_of::<Agent>(Runner::agents()))]
        agent: Option<Agent>,
    },
    /// Put the triggers and tasks that were kept privately into the skill
    Share {
        /// A name or a path
        skill: String,
    },
}

pub fn run(context: &Context, console: &mut Console, args: ActivityArgs) -> Result<Exit> {
    let env = &context.env;
    let listing = context.listing();
    if let Some(Command::Share { skill }) = &args.command {
        console.carry_out(
            env,
            &private_tests::plan_share(env, &listing.find(env, skill)?)?,
            Ask::First,
        )?;
        return Ok(Exit::Done);
    }

    let activity = console.work(|monitor| Activity::read(env, &listing, monitor))?;
    match &args.command {
        None | Some(Command::Share { .. }) => list(context, console, &listing, &activity, &args)?,
        Some(Command::Show { id, skill }) => {
            let skill = skill
                .as_ref()
                .map(|name| listing.find(env, name))
                .transpose()?;
            show(context, console, &listing, &activity, id, skill.as_ref())?;
        }
        Some(Command::Expect {
            id,
            skill,
            not,
            text,
        }) => {
            let (moment, _) = activity.find(id)?;
            let query = match text {
                Some(text) => text.clone(),
                None => reflect::without_command(
                    moment.request_in(&console.work(|monitor| Ok(moment.in_full(monitor)))?),
                ),
            };
            let skill = listing.find(env, skill)?;
            let trigger = Trigger {
                query,
                should_trigger: !not,
            };
            console.carry_out_fresh(env, || {
                private_tests::plan_trigger(env, &skill, trigger.clone())
            })?;
        }
        Some(Command::Task { id, agent }) => {
            let (_, Some(used)) = activity.find(id)? else {
                return Err(Error::failed(format!(
                    "{id} is a request, and a task is made from a use"
                ))
                .hint(Remedy::ShowActivity));
            };
            let skill = used.skill.installed(&listing)?;
            console.ensure_can_ask()?;
            console.note(
                "The skill and this moment go to the model. You read the task before it is saved.",
            );
            let context = console.offer_agent_as_model(context, *agent)?;
            let plan =
                console.work(|monitor| draft::plan_from_use(&context, &skill, used, monitor))?;
            console.carry_out(env, &plan, Ask::First)?;
        }
    }
    Ok(Exit::Done)
}

fn list(
    context: &Context,
    console: &mut Console,
    listing: &Listing,
    activity: &Activity,
    args: &ActivityArgs,
) -> Result<()> {
    let env = &context.env;
    let mut filter = Filter::default().with_text(args.text.as_deref().unwrap_or_default());
    filter.project = args.project.as_ref().map(|folder| match folder {
        Some(folder) => file::resolve(&env.expand(folder)),
        None => env.project().to_owned(),
    });
    filter.agent = args.agent;
    filter.since = args.since;
    filter.only_objections = args.objections;

    let mut installed = None;
    if let Some(name) = &args.skill {
        let found = listing.find(env, name);
        let of_skill = Filter::default().with_skill(name, None);
        if let Err(error) = &found
            && (args.requests || !activity.uses.iter().any(|used| of_skill.takes_use(used)))
        {
            return Err(error.clone());
        }
        installed = found.ok();
        filter = filter.with_skill(name, installed.as_ref());
    }

    let limit = args.limit.unwrap_or(if console.wants_json {
        usize::MAX
    } else {
        USUAL_ROWS
    });
    let total = if args.requests {
        let requests: Vec<_> = activity
            .requests
            .iter()
            .filter(|request| filter.takes_request(request))
            .collect();
        print_requests(
            console,
            listing,
            &requests[..limit.min(requests.len())],
            installed.as_ref(),
        );
        requests.len()
    } else {
        let uses: Vec<_> = activity
            .uses
            .iter()
            .filter(|used| filter.takes_use(used))
            .collect();
        print_uses(console, &uses[..limit.min(uses.len())]);
        uses.len()
    };

    if console.wants_json {
        return Ok(());
    }
    match activity.history.since() {
        None => console.note("This machine has no transcript that skilldeck can read."),
        Some(since) if total == 0 => console.note(format!("There is none in the record, which goes back to {}.", since.strftime("%F"))),
        Some(_) if total > limit => console.note(format!("These are the newest {limit} of {total}. `skilldeck activity show ID` shows one in full.")),
        Some(_) => console.note("`skilldeck activity show ID` shows one in full."),
    }
    Ok(())
}

fn print_uses(console: &mut Console, uses: &[&SkillUse]) {
    if console.wants_json {
        let uses = uses
            .iter()
            .map(|used| json::activity::Use::new(used))
            .collect();
        return console.json(&json::activity::Uses { uses });
    }

    let mut rows = Vec::new();
    for used in uses {
        let outcome = match &used.used().failure {
            Some(cause) => Cell::new(
                Tone::Bad,
                text::fit(&format!("failed: {cause}"), TEXT_WIDTH),
            ),
            None if !used.objections.is_empty() => Cell::new(
                Tone::Warning,
                text::fit(
                    &text::one_line(&format!("! {}", used.correction())),
                    TEXT_WIDTH,
                ),
            ),
            None if used.skill.is_removed => Cell::new(Tone::Quiet, "no longer installed"),
            None => Cell::plain(""),
        };
        rows.push([
            Cell::new(Tone::Quiet, &used.moment.id),
            Cell::plain(used.moment.local_time("%F %H:%M")),
            Cell::plain(used.moment.agent),
            Cell::plain(&used.skill.name),
            Cell::plain(text::fit(
                &text::one_line(used.moment.request()),
                TEXT_WIDTH * 2 / 3,
            )),
            outcome,
        ]);
    }
    if !rows.is_empty() {
        console.table(["ID", "WHEN", "AGENT", "SKILL", "REQUEST", "THEN"], rows);
    }
}

fn print_requests(
    console: &mut Console,
    listing: &Listing,
    requests: &[&UserRequest],
    skill: Option<&Skill>,
) {
    let offered = |request: &UserRequest| skill.map(|skill| request.moment.offered(listing, skill));
    if console.wants_json {
        let requests = requests
            .iter()
            .map(|request| json::activity::Request::new(request, offered(request)))
            .collect();
        return console.json(&json::activity::Requests { requests });
    }

    let mut rows = Vec::new();
    for request in requests {
        rows.push([
            Cell::new(Tone::Quiet, &request.moment.id),
            Cell::plain(request.moment.local_time("%F %H:%M")),
            Cell::plain(request.moment.agent),
            Cell::plain(text::fit(
                &text::one_line(request.moment.request()),
                TEXT_WIDTH,
            )),
            Cell::plain(request.skills.join(", ")),
            offered(request).map_or(Cell::plain(""), |offered| {
                Cell::new(offered.tone(), offered)
            }),
        ]);
    }
    if !rows.is_empty() {
        let last_title = if skill.is_some() { "OFFERED" } else { "" };
        console.table(
            ["ID", "WHEN", "AGENT", "REQUEST", "SKILLS", last_title],
            rows,
        );
    }
    if let Some(skill) = skill
        && let Some(missed) = requests.iter().find(|request| request.skills.is_empty())
    {
        let mut section = missed.moment.explain_offer(listing, skill);
        section.title += &format!(" at {}", missed.moment.id);
        console.line("");
        console.sections(Stream::Out, &[section]);
    }
}

fn show(
    context: &Context,
    console: &mut Console,
    listing: &Listing,
    activity: &Activity,
    id: &str,
    skill: Option<&Skill>,
) -> Result<()> {
    let (moment, used) = activity.find(id)?;
    let full = console.work(|monitor| Ok(moment.in_full(monitor)))?;
    let heading = moment.heading(&context.env);
    let (scene, title) = match used {
        Some(used) => (
            Scene::of_use(used, &full),
            format!("{} · {heading}", used.skill.name),
        ),
        None => (Scene::of_request(moment, &full), heading),
    };
    if console.wants_json {
        console.json(&json::activity::Shown::new(moment, &scene));
        return Ok(());
    }

    let mut section = Section::new(title);
    for line in &scene.lines {
        section.toned(
            line.speaker,
            text::one_line(&line.text),
            line.speaker.tone(),
        );
    }
    if let Some(command) = full.resume_command() {
        section.row("resume", command);
    }
    let mut sections = vec![section];
    sections.extend(skill.map(|skill| moment.explain_offer(listing, skill)));
    console.sections(Stream::Out, &sections);
    Ok(())
}
