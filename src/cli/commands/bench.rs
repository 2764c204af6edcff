//! `bench`, and the flags for running tasks that `optimize` shares.

use std::{path::PathBuf, time::Duration};

use clap::{Args, builder::RangedU64ValueParser};

use crate::{
    cli::{
        Exit,
        args::{at_least_one, one_of},
        console::{Ask, Cell, Console, Stream},
        json,
    },
    core::{
        agent::{
            Agent, Skill,
            running::headless::{Runner, ShellAccess},
        },
        context::Context,
        measure::{
            bench,
            bench::{
                Against, Bench, LeftOut, Options, Results, Side, Verdict, tasks,
                tasks::{Task, draft},
            },
            runs,
            runs::{Cost, RunOptions},
        },
        sys::{
            error::Result,
            outline::{Section, Tone},
            text,
        },
    },
};

#[derive(Args)]
pub struct Running {
    /// How often each task or query is run with each version
    #[arg(long, value_name = "N", default_value_t = runs::DEFAULT_REPEATS, value_parser = one_to(runs::MAX_REPEATS))]
    repeats: usize,
    /// How many runs go on at once
    #[arg(long, value_name = "N", default_value_t = runs::DEFAULT_JOBS, value_parser = at_least_one())]
    jobs: usize,
    /// Start nothing if more runs than this could be needed
    #[arg(long, value_name = "N")]
    max_runs: Option<usize>,
    /// The time limit of a run; by default 120 for a query, and for a task its own or 300
    #[arg(long, value_name = "SECONDS", value_parser = at_least_one())]
    timeout: Option<usize>,
    /// Make every run again, instead of using those that were kept
    #[arg(long)]
    fresh: bool,
}

impl Running {
    pub const FLAGS: [&str; 5] = ["repeats", "jobs", "max_runs", "timeout", "fresh"];

    pub fn options(&self, agent: Option<Agent>) -> RunOptions {
        RunOptions {
            agent,
            repeats: self.repeats,
            jobs: self.jobs,
            max_runs: self.max_runs,
            time_limit: self
                .timeout
                .map(|seconds| Duration::from_secs(seconds as u64)),
            is_fresh: self.fresh,
        }
    }

    pub fn for_tasks(
        &self,
        tasks: Option<PathBuf>,
        agent: Option<Agent>,
        may_run: bool,
    ) -> Options {
        let shell = if may_run {
            ShellAccess::Allowed
        } else {
            ShellAccess::Withheld
        };
        Options {
            tasks,
            shell,
            runs: self.options(agent),
        }
    }
}

#[derive(Args)]
pub struct BenchArgs {
    /// A name or a path
    skill: String,
    /// The file or folder of the tasks; by default, the skill's own
    #[arg(long, value_name = "PATH")]
    tasks: Option<PathBuf>,
    /// What to compare with: none, no-learnings, before-split, a file or a git revision
    #[arg(long, value_name = "WHAT", default_value = "none", conflicts_with_all = ["list", "draft"])]
    against: String,
    /// The agent that runs the tasks; by default, one that is installed
    #[arg(long, value_parser = one_of::<Agent>(Runner::agents()))]
    agent: Option<Agent>,
    /// List the tasks and their checks, and run nothing
    #[arg(long)]
    list: bool,
    /// Have a model draft this many more tasks, and run nothing
    #[arg(long, value_name = "N", num_args = 0..=1, conflicts_with_all = ["list", "tasks"], value_parser = one_to(draft::MAX_COUNT))]
    draft: Option<Option<usize>>,
    /// Run the tasks' own commands, and give the agent a shell
    #[arg(long)]
    run: bool,
    #[command(flatten)]
    running: Running,
}

pub fn run(context: &Context, console: &mut Console, args: &BenchArgs) -> Result<Exit> {
    let env = &context.env;
    let skill = context.listing().find(env, &args.skill)?;
    if args.list {
        print_tasks(console, &tasks::load(env, &skill, args.tasks.as_deref())?);
        return Ok(Exit::Done);
    }
    if let Some(count) = args.draft {
        let count = count.unwrap_or(draft::DEFAULT_COUNT);
        draft_tasks(context, console, &skill, count, args.agent)?;
        return Ok(Exit::Done);
    }

    let options = args
        .running
        .for_tasks(args.tasks.clone(), args.agent, args.run);
    let bench = Bench::prepare(context, &skill, options)?;
    let current = bench.current_version()?;
    let baseline = bench.baseline(&Against::parse(env, &args.against))?;
    let cost = bench.cost(&bench.tasks, &[&current, &baseline])?;
    let notice = bench.notice_of_comparison(cost, &current, &baseline);
    if !may_start(console, cost, notice, &bench.left_out)? {
        return Ok(Exit::Done);
    }

    let results = console
        .work(|monitor| bench.compare(&bench.tasks, &current, &baseline, monitor, &|_| {}))?;
    if console.wants_json {
        console.json(&json::bench::Benched::new(&results));
    } else {
        print_results(console, &results);
    }
    Ok(Exit::ok_if(results.comparison().verdict != Verdict::Worse))
}

/// Prints what some runs will do, and asks for consent unless they are free. A dry run prints and returns false.
pub fn may_start(
    console: &mut Console,
    cost: Cost,
    notice: Section,
    left_out: &[LeftOut],
) -> Result<bool> {
    console.sections(console.preview_stream(), &[notice]);
    cost.ensure_affordable()?;
    if console.dry_run {
        if console.wants_json {
            console.json(&json::bench::Planned::new(cost, left_out));
        }
        return Ok(false);
    }
    if !cost.is_free() {
        console.ask_to_spend()?;
    }
    Ok(true)
}

fn draft_tasks(
    context: &Context,
    console: &mut Console,
    skill: &Skill,
    count: usize,
    agent: Option<Agent>,
) -> Result<()> {
    console.ensure_can_ask()?;
    let context = console.offer_agent_as_model(context, agent)?;
    let plan = console.work(|monitor| draft::plan(&context, skill, count, monitor))?;
    console.carry_out(&context.env, &plan, Ask::First)?;
    Ok(())
}

fn print_tasks(console: &mut Console, tasks: &[Task]) {
    if console.wants_json {
        console.json(&json::bench::Listed::new(tasks));
        return;
    }

    let mut sections = Vec::new();
    for task in tasks {
        let mark = if task.is_model_written {
            " (model-written)"
        } else {
            ""
        };
        let mut section = Section::new(format!("{}{mark}", task.id));
        section.row("prompt", task.prompt.trim());
        if let Some(obstacle) = &task.obstacle {
            section.toned("left out", obstacle, Tone::Warning);
        }
        for check in &task.checks {
            let words = text::one_line(&check.text);
            match bench::flaw_of(check) {
                Some(flaw) => section.toned("left out", format!("{words}: {flaw}"), Tone::Warning),
                None if check.is_prose() => section.row("judged", words),
                None => section.row("check", words),
            }
        }
        sections.push(section);
    }
    console.sections(Stream::Out, &sections);
}

/// Prints each task's scores, and then the verdict.
pub fn print_results(console: &mut Console, results: &Results) {
    let mut rows = Vec::new();
    for row in &results.rows {
        let [skill, baseline] = Side::BOTH.map(|side| {
            let cell = row.cell(side);
            Cell::new(cell.tone(), format!("{:.2}", cell.score()))
        });
        let activated = format!("{}/{}", row.skill.activations(), row.skill.runs.len());
        let failure = row
            .skill
            .failures()
            .first()
            .map(|check| check.text.as_str());
        rows.push([
            Cell::plain(&row.id),
            skill,
            baseline,
            Cell::plain(activated),
            Cell::new(Tone::Quiet, failure.unwrap_or_default()),
        ]);
    }

    let [label, baseline_label] = Side::BOTH.map(|side| results.label_of(side).to_uppercase());
    console.table(
        ["TASK", &label, &baseline_label, "ACTIVATED", "FAILED CHECK"],
        rows,
    );
    console.line("");
    console.sections(Stream::Out, &[results.outline()]);
}

fn one_to(most: usize) -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(1..=most as u64)
}
