//! `render`.

use clap::Args;

use crate::{
    cli::{Exit, console::Console, json},
    core::{
        agent::Skill,
        context::Context,
        inspect::{deck::Deck, render::Prompt},
        sys::{
            env::Env,
            error::{Error, Result},
        },
    },
};

#[derive(Args)]
pub struct Render {
    /// A name, /name or a path
    skill: String,
    /// What follows the name, as it would be typed
    #[arg(
        long,
        value_name = "RAW",
        default_value = "",
        hide_default_value = true,
        allow_hyphen_values = true
    )]
    args: String,
    /// Run the skill's embedded commands
    #[arg(long)]
    run: bool,
    /// Render the accepted optimized version instead of the source
    #[arg(long)]
    optimized: bool,
}

pub fn run(context: &Context, console: &mut Console, args: &Render) -> Result<Exit> {
    let env = &context.env;
    let deck = Deck::discover(context);
    let skill = deck.find(&args.skill)?;
    let mut prompt = if args.optimized {
        deck.optimized_prompt(&skill, &deck.store.status(&skill), &args.args)?
    } else {
        Prompt::new(env, &skill, &args.args)?
    };
    if args.run && !console.dry_run {
        let outputs = console.work(|monitor| prompt.execute(env, monitor))?;
        prompt.fill(&outputs);
    }

    print_warnings(console, env, &skill, &prompt);
    if let Some(cause) = prompt.aborted() {
        let advice = format!(
            "It ran in {}. End it with `; true` if it may fail.",
            env.short(env.folder())
        );
        return Err(Error::refused(cause).hint(advice));
    }
    if console.wants_json {
        console.json(&json::skills::Rendered::new(&skill, &prompt));
    } else {
        console.raw(&prompt.text());
    }
    let has_withheld = args.run && prompt.withholds_a_command();
    Ok(Exit::ok_if(!has_withheld))
}

fn print_warnings(console: &mut Console, env: &Env, skill: &Skill, prompt: &Prompt) {
    if let Some(reason) = skill.reason(env) {
        console.warn(format!(
            "{} is {}: {}",
            skill.name(),
            skill.status(),
            reason.text
        ));
    }
    if skill.file.header.hidden_from_user {
        console.warn("user-invocable is false, so only the model can call this skill");
    }
    for warning in prompt.warnings() {
        console.warn(&warning.message);
    }
    for script in prompt.pending() {
        console.note(format!("not run (pass --run): {script}"));
    }
}
