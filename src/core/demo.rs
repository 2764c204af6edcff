//! The demo: a small home and project with every state on show, unpacked into a temporary folder.

use std::{ffi::OsString, fs, os::unix::fs::PermissionsExt, path::Path};

use include_dir::{Dir, include_dir};
use jiff::{SignedDuration, Timestamp};

use crate::core::{
    agent::placement::Placement,
    change,
    context::Context,
    inspect::deck::Deck,
    install::add,
    learn::reflect,
    measure::{
        bench::Results,
        optimize,
        optimize::{IfAccepted, Method, Outcome, Request, Scoring},
    },
    source::{Source, copy::SourceCopy},
    sys::{
        env::Env,
        error::{At, Result},
        file, git,
        monitor::Monitor,
        scratch::Scratch,
        store, text,
        text::regex,
    },
};

static FILES: Dir = include_dir!("$CARGO_MANIFEST_DIR/assets/demo");

/// What the terminal and the editor need. No variable that names an agent's folder or a key gets through.
const KEPT_VARS: &[&str] = &[
    "PATH",
    "TERM",
    "COLORTERM",
    "NO_COLOR",
    "LANG",
    "LC_ALL",
    "EDITOR",
    "VISUAL",
    "TMPDIR",
    "TMUX",
    "SKILLDECK_MODEL_DIR",
];

/// An unpacked demo. Its files are deleted when this is dropped.
pub struct Demo {
    pub context: Context,
    _folder: Scratch,
}

impl Demo {
    /// Unpacks the demo. `outer_vars` is the environment that it was asked for in.
    pub fn unpack(outer_vars: impl IntoIterator<Item = (OsString, OsString)>) -> Result<Self> {
        let folder = Scratch::new()?;
        let home = folder.path();
        write_files(&FILES, home)?;
        let project = home.join("shop");
        fs::create_dir_all(project.join(".git")).at("create", &project)?;

        let mut vars: Vec<_> = outer_vars.into_iter().collect();
        vars.retain(|(name, _)| KEPT_VARS.iter().any(|kept| name == *kept));
        vars.push(("HOME".into(), home.into()));
        vars.push(("SKILLDECK_SYSTEM_DIR".into(), home.join("etc").into()));
        let mut context = Context::new(Env::new(&project, vars)?)?;
        context.is_demo = true;

        // The states that depend on paths and hashes are reached by the real operations.
        let deck = Deck::discover(&context);
        optimize_some(&deck)?;
        add_sample_bench(&deck)?;
        install_one_with_an_update(&deck)?;
        let recent = reflect::Request {
            transcript: None,
            dry_run: false,
        };
        reflect::run(&context, &recent, &Monitor::default())?;
        commit_project(&context.env);
        change::forget_all(&context.env)?;
        Ok(Self {
            context,
            _folder: folder,
        })
    }
}

fn write_files(folder: &Dir, home: &Path) -> Result<()> {
    let now = Timestamp::now();
    let time_of = |age: &regex::Captures| {
        (now - SignedDuration::from_hours(age[1].parse().unwrap_or(0))).to_string()
    };
    for stored in folder.files() {
        // Dot-folders are stored as `dot-…`, so that no agent loads them from this repository.
        let path = home.join(stored.path().to_string_lossy().replace("dot-", "."));
        let content = text::decode(stored.contents())
            .text
            .replace("@HOME@", &home.to_string_lossy());
        let content = regex!(r"@(\d+) HOURS AGO@")
            .replace_all(&content, time_of)
            .into_owned();

        fs::create_dir_all(file::parent(&path)).at("create", &path)?;
        fs::write(&path, content).at("write", &path)?;
        if path.extension().is_some_and(|ending| ending == "sh") {
            fs::set_permissions(&path, PermissionsExt::from_mode(0o755)).at("write", &path)?;
        }
    }
    for inner in folder.dirs() {
        write_files(inner, home)?;
    }
    Ok(())
}

/// Leaves one skill optimized, one stale, one invalid and one rejected.
fn optimize_some(deck: &Deck) -> Result<()> {
    let env = deck.env();
    let drafts = env.home().join("drafts");
    let from_draft = |name| Method::File(drafts.join(format!("{name}.md")));
    let mut shorter = Request::new(&deck.find("frontend")?, from_draft("frontend"));
    shorter.scoring = Scoring::Given {
        before: Some(0.62),
        after: Some(0.74),
    };
    shorter.remarks.evaluator = Some("rollout".into());
    let requests = [
        shorter,
        Request::new(&deck.find("review")?, Method::Tidy),
        Request::new(&deck.find("migrations")?, Method::Tidy),
        Request::new(&deck.find("release-notes")?, from_draft("release-notes")),
    ];

    let context = Context::new(env.clone())?;
    for request in requests {
        let outcome = optimize::run(
            &context,
            &deck.store,
            &request,
            &Monitor::default(),
            &|_| {},
        )?;
        if let Outcome::Made(trial) = outcome {
            change::apply(
                env,
                &trial.plan_record(env, &deck.listing, IfAccepted::Keep)?,
            )?;
        }
    }

    append(
        deck.find("review")?.path(),
        "\nFinish with the one change that matters most.\n",
    )?;
    let artifact = deck.store.own_folder(&deck.find("migrations")?);
    append(&artifact.join("best_skill.md"), "Edited by hand.\n")
}

/// Gives one skill the results of a bench. They are made up, since the demo runs no agent.
fn add_sample_bench(deck: &Deck) -> Result<()> {
    let env = deck.env();
    let skill = deck.find("frontend")?;
    if let Some(results) = store::load::<Results>(&env.home().join("drafts/frontend-bench.json"))? {
        results.into_sample_for(env, &skill)?.save(env, &skill)?;
    }
    Ok(())
}

fn install_one_with_an_update(deck: &Deck) -> Result<()> {
    let env = deck.env();
    let source = Source::parse(env, "~/team-skills/changelog")?;
    let source = SourceCopy::fetch(env, &source, &Monitor::default())?;
    let request = add::Request {
        choices: vec![add::Choice {
            offers: source.contents.offers.clone(),
            source,
        }],
        new_name: None,
        placement: Placement::default(),
        if_one_fails: add::IfOneFails::InstallNone,
    };
    let installation = add::prepare(env, &deck.listing, &request)?;
    change::apply(env, &installation.plan)?;
    append(
        &env.home().join("team-skills/changelog/SKILL.md"),
        "\nLink each entry to its pull request.\n",
    )
}

/// Gives the project a history. Without git, the demo only lacks that.
fn commit_project(env: &Env) {
    let identity = [
        "-c",
        "user.name=demo",
        "-c",
        "user.email=demo@example.invalid",
    ];
    let commands: [&[&str]; 3] = [
        &["init", "-q", "--template=", "--initial-branch=main"],
        &["add", "-A"],
        &["commit", "-qm", "Add the team's skills"],
    ];
    for arguments in commands {
        git::run_in_own(
            env,
            env.folder(),
            &[&identity, arguments].concat(),
            &Monitor::default(),
        )
        .ok();
    }
}

fn append(path: &Path, text: &str) -> Result<()> {
    fs::write(path, file::read_text(path)? + text).at("write", path)
}
