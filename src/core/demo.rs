//! A small world with every state on show, unpacked into a temporary home and project.

use std::{
    ffi::OsString,
    fs,
    path::{Path, PathBuf},
};

use include_dir::{Dir, include_dir};

use crate::core::{
    change,
    context::Context,
    deck::Deck,
    install::{
        add::{self, Destination, Options},
        fetch::Fetched,
        package::Package,
        source::Source,
    },
    learn::reflect::{self, Reading},
    optimize::trial::Trial,
    sys::{
        env::Env,
        error::{At, Result},
        file, git,
        scratch::Scratch,
        task::Task,
        text,
    },
    transcript,
};

static WORLD: Dir = include_dir!("$CARGO_MANIFEST_DIR/assets/demo");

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

/// The world is deleted when this is dropped.
pub struct Demo {
    pub context: Context,
    _folder: Scratch,
}

impl Demo {
    pub fn unpack(outer: impl IntoIterator<Item = (OsString, OsString)>) -> Result<Self> {
        let folder = Scratch::new()?;
        let home = folder.path().to_owned();
        write(&WORLD, &home)?;
        let project = home.join("shop");
        fs::create_dir_all(project.join(".git")).at("create", &project)?;
        let kept = outer
            .into_iter()
            .filter(|(name, _)| KEPT_VARS.iter().any(|kept| name == *kept));
        let own = [
            ("HOME", home.clone()),
            ("SKILLDECK_SYSTEM_DIR", home.join("etc")),
        ]
        .map(|(name, path)| (name.into(), path.into()));
        let context = Context::new(Env::new(&project, kept.chain(own))?)?;
        play(&context)?;
        Ok(Self {
            context,
            _folder: folder,
        })
    }
}

/// Dot-folders are stored as `dot-…`, so that no agent loads them from this repository.
fn write(folder: &Dir, home: &Path) -> Result<()> {
    for stored in folder.files() {
        let path = home.join(stored.path().to_string_lossy().replace("dot-", "."));
        fs::create_dir_all(file::parent(&path)).at("create", &path)?;
        let recently = (jiff::Timestamp::now() - jiff::SignedDuration::from_hours(50)).to_string();
        let content = text::decode(stored.contents())
            .text
            .replace("@HOME@", &home.to_string_lossy())
            .replace("@RECENTLY@", &recently);
        fs::write(&path, content).at("write", &path)?;
        if path.extension().is_some_and(|ending| ending == "sh") {
            fs::set_permissions(&path, std::os::unix::fs::PermissionsExt::from_mode(0o755))
                .at("write", &path)?;
        }
    }
    folder.dirs().try_for_each(|inner| write(inner, home))
}

/// The states that depend on paths and hashes are reached by the real operations.
fn play(context: &Context) -> Result<()> {
    let (env, deck, task) = (&context.env, Deck::discover(context), Task::default());
    let append = |path: PathBuf, line: &str| {
        fs::write(&path, file::read_text(&path)? + line).at("write", &path)
    };
    let begin = |name| Trial::begin(&deck.store, &deck.find(name)?);
    let shorter = begin("frontend")?
        .with_file(&env.home().join("drafts/frontend.md"))?
        .scored(Some(0.62), Some(0.74))?;
    let bloated = begin("release-notes")?.with_file(&env.home().join("drafts/release-notes.md"))?;
    for trial in [
        shorter.evaluated_by("rollout"),
        begin("review")?.tidied(),
        begin("migrations")?.tidied(),
        bloated,
    ] {
        change::apply(env, &trial.plan_record(false)?)?;
    }
    append(
        deck.find("review")?.path().to_owned(),
        "\nFinish with the one change that matters most.\n",
    )?;
    append(
        deck.store
            .own_folder(&deck.find("migrations")?)
            .join("best_skill.md"),
        "Edited by hand.\n",
    )?;

    let fetched = Fetched::new(env, &Source::parse(env, "~/team-skills/changelog")?, &task)?;
    let packages = fetched
        .offers()?
        .iter()
        .map(|offer| Package::read(&fetched, offer))
        .collect::<Result<Vec<_>>>()?;
    change::apply(
        env,
        &add::plan(
            env,
            &deck.listing,
            &packages,
            &Options {
                destination: Destination::User,
                ..Options::default()
            },
        )?,
    )?;
    append(
        env.home().join("team-skills/changelog/SKILL.md"),
        "\nLink each entry to its pull request.\n",
    )?;

    for path in transcript::all(env) {
        reflect::find(context, &path, Reading::Whole, &task)?.file(env)?;
    }
    // Without git, the demo only lacks its history.
    let identity = [
        "-c",
        "user.name=demo",
        "-c",
        "user.email=demo@example.invalid",
    ];
    for args in [
        &["init", "-q", "--template=", "--initial-branch=main"][..],
        &["add", "-A"],
        &["commit", "-qm", "Add the team's skills"],
    ] {
        git::ask(env, env.project(), identity.iter().chain(args)).ok();
    }
    change::forget_all(env)
}
