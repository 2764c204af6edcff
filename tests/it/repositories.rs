//! Installing from repositories and sites as people really keep them, and the list of sources.

use serde_json::json;
use sha2::{Digest, Sha256};

use crate::{
    install::{publish, version, with_source},
    server::{Answer, Server},
    support::*,
};

const SOURCE: &str = "file://@ROOT@/src/.git";
const SKILLS: &str = "home/.agents/skills";

/// A sandbox with a plain skill in each of these folders of `src`, named after its folder.
fn with_skills(folders: &[&str]) -> Sandbox {
    let sandbox = Sandbox::new();
    for folder in folders {
        let name = folder.rsplit('/').next().unwrap();
        sandbox.write(
            &format!("src/{folder}/SKILL.md"),
            skill(name, "Does one thing", folder),
        );
    }
    sandbox
}

fn installed_names(sandbox: &Sandbox) -> Vec<String> {
    column(&sandbox.json("list")["skills"], "name")
        .into_iter()
        .map(str::to_owned)
        .collect()
}

#[test]
fn a_repository_offers_what_it_means_to() {
    let marketplace = json!({"plugins": [
        {"name": "clay", "source": "./plugins/clay", "skills": ["./examples/glaze"]},
        {"name": "far", "source": {"source": "github", "repo": "a/b"}},
    ]});
    let sandbox = with_skills(&[
        "plugins/clay/examples/glaze",
        "skills/kiln",
        "skills/test",
        "skills/kiln/references/cone",
        "tests/fixtures/sample",
        "examples/toy",
        ".claude/skills/release",
    ])
    .with(
        "src/.claude-plugin/marketplace.json",
        marketplace.to_string(),
    )
    .with("src/SKILL.md", skill("pottery", "Introduces the rest", ""))
    .with(
        "src/skills/wip/SKILL.md",
        "---\nname: wip\ndescription: Not yet\nmetadata:\n  internal: true\n---\n",
    );
    sandbox.link(
        "src/.gemini/skills/kiln/SKILL.md",
        "../../../skills/kiln/SKILL.md",
    );

    let answer = sandbox.json("add @ROOT@/src --list");
    assert_eq!(
        column(&answer["skills"], "name"),
        ["glaze", "kiln", "pottery", "test"]
    );
    assert_eq!(
        column(&answer["left_out"], "name"),
        ["cone", "kiln", "release", "sample", "toy", "wip"]
    );
    assert_eq!(
        column(&answer["left_out"], "reason"),
        [
            "part", "mirror", "tooling", "fixture", "example", "internal"
        ]
    );
    sandbox.says(
        "add @ROOT@/src --list",
        "plugins of other repositories: far",
    );

    sandbox.ok("add @ROOT@/src --skill wip --skill kiln --yes");
    assert_eq!(installed_names(&sandbox), ["kiln", "wip"]);
}

#[test]
fn one_bad_skill_costs_only_itself() {
    let sandbox = with_skills(&["skills/kiln", "skills/thief"])
        .with(
            "src/skills/long/SKILL.md",
            skill("long", &"x".repeat(1068), ""),
        )
        .with("src/skills/broken/SKILL.md", "---\nname: [\n")
        .with("home/secret", "key");
    sandbox.link("src/skills/thief/key", &sandbox.path("home/secret"));
    sandbox.link("src/skills/kiln/stale", "../gone");
    sandbox.commit("src");

    sandbox.fails(
        1,
        &format!("add {SOURCE} --skill kiln --skill thief --yes"),
        "leads out of the source",
    );
    assert!(!sandbox.exists(SKILLS));

    let output = sandbox.exits(1, &format!("add {SOURCE} --all --yes"));
    for words in [
        "broken is skipped",
        "thief is skipped",
        "long has a problem",
        "lead nowhere",
    ] {
        assert!(output.err.contains(words), "{words}: {}", output.err);
    }
    assert_eq!(installed_names(&sandbox), ["kiln", "long"]);
}

#[test]
fn links_within_the_repository_become_copies_and_still_update() {
    let sandbox = with_source().with("src/common/cones.md", "six\n");
    sandbox.link("src/skills/kiln/shared", "../../common");
    sandbox.commit("src");
    sandbox.ok(&format!("add {SOURCE} --skill kiln --project --yes"));
    sandbox.ok("restore --check");

    sandbox.write("src/common/cones.md", "ten\n");
    sandbox.commit("src");
    sandbox.ok("update --yes");
    assert_eq!(
        sandbox.read("up/repo/.agents/skills/kiln/shared/cones.md"),
        "ten\n"
    );
}

#[test]
fn what_a_skill_would_lack_is_said() {
    let sandbox = with_skills(&["skills/kiln"])
        .with(
            "src/skills/kiln/photo.png",
            "version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 9\n",
        )
        .with(
            "src/skills/kiln/run.md",
            "Run ${CLAUDE_PLUGIN_ROOT}/bin/fire",
        );
    let output = sandbox.exits(0, "add @ROOT@/src --yes");
    assert!(
        output
            .err
            .contains("Git LFS pointers in the place of the real files: photo.png")
    );
    assert!(output.err.contains("needs its plugin"));
}

#[test]
fn a_submodule_is_fetched_unless_it_would_read_this_machine() {
    let sandbox = with_source().with("lib/glaze/SKILL.md", skill("glaze", "Glazes", ""));
    sandbox.commit("lib");
    let library = sandbox.path("lib");
    sandbox.git(
        "src",
        &[
            "-c",
            "protocol.file.allow=always",
            "submodule",
            "add",
            "-q",
            &library,
            "vendor",
        ],
    );
    sandbox.commit("src");

    let list = format!("add {SOURCE} --list");
    sandbox.says(
        &list,
        "The submodule vendor was not fetched: it lies on this machine",
    );
    assert_eq!(
        column(&sandbox.json(&list)["skills"], "name"),
        ["awl", "kiln"]
    );

    sandbox.write(
        "home/.config/git/config",
        "[protocol \"file\"]\nallow = always\n",
    );
    sandbox.ok(&format!("add {SOURCE} --skill glaze --yes"));
    assert_eq!(installed_names(&sandbox), ["glaze"]);
}

#[test]
fn namesakes_are_chosen_by_path_and_update_under_their_new_names() {
    let sandbox = with_skills(&["one/kiln", "two/kiln"]);
    sandbox.commit("src");
    sandbox.fails(
        1,
        &format!("add {SOURCE} --skill kiln --yes"),
        "one/kiln, two/kiln",
    );

    sandbox.ok(&format!("add {SOURCE} --skill one/kiln --project --yes"));
    sandbox.ok(&format!(
        "add {SOURCE} --skill two/kiln --as oven --project --yes"
    ));

    sandbox.write(
        "src/two/kiln/SKILL.md",
        skill("kiln", "Does one thing", "hotter"),
    );
    sandbox.commit("src");
    sandbox.ok("update --yes");
    let oven = "up/repo/.agents/skills/oven/SKILL.md";
    assert_eq!(
        sandbox.read(oven),
        skill("oven", "Does one thing", "hotter")
    );
    assert!(
        sandbox
            .read("up/repo/.agents/skills/kiln/SKILL.md")
            .contains("one/kiln")
    );

    sandbox.remove_folder("up/repo/.agents");
    sandbox.remove_folder("home/.local");
    sandbox.ok("restore --yes");
    sandbox.ok("restore --check");
    assert_eq!(
        sandbox.read(oven),
        skill("oven", "Does one thing", "hotter")
    );
}

#[test]
fn a_repository_with_sha256_commits_is_installed() {
    let sandbox = with_skills(&["kiln"]);
    sandbox.git("src", &["init", "-q", "--object-format=sha256"]);
    let commit = sandbox.commit("src");
    sandbox.ok(&format!("add {SOURCE} --project --yes"));
    assert_eq!(commit.len(), 64);
    assert!(sandbox.read("up/repo/skills-lock.json").contains(&commit));
}

#[test]
fn a_site_is_installed_from_only_where_its_digests_hold() {
    let text = kiln("Fire.");
    let hex: String = Sha256::digest(&text)
        .iter()
        .map(|byte| format!("{byte:02x}"))
        .collect();
    let site = |served: &str| {
        let digest = format!("sha256:{hex}");
        let entry = json!({"name": "kiln", "url": "kiln/SKILL.md", "digest": digest});
        let index = json!({"skills": [entry]});
        Server::new(vec![Answer::json(index), Answer::ok(served)])
    };
    let add = |server: &Server| {
        format!(
            "add {}/.well-known/agent-skills --project --yes",
            server.url
        )
    };
    let sandbox = Sandbox::new();
    sandbox.fails(1, &add(&site("swapped")), "does not match the digest");

    let server = site(&text);
    sandbox.ok(&add(&server));
    assert_eq!(sandbox.read("up/repo/.agents/skills/kiln/SKILL.md"), text);
    assert!(
        sandbox
            .read("up/repo/skills-lock.json")
            .contains("well-known")
    );
}

#[test]
fn an_added_source_is_searched_and_installed_from_while_it_is_away() {
    let sandbox = with_source();
    sandbox.says("source list", "anthropics/skills");
    sandbox.ok(&format!("source add {SOURCE}"));
    sandbox.remove_folder("src");

    let found = sandbox.json("search --available pierces");
    assert_eq!(column(&found["skills"], "name"), ["awl"]);
    sandbox.ok(&format!("add {SOURCE} --skill awl --cached --yes"));
    sandbox.fails(2, &format!("add {SOURCE} --skill kiln --yes"), "--cached");
    sandbox.ok(&format!("add {SOURCE} --skill kiln --cached --yes"));
    assert_eq!(
        sandbox.read(&format!("{SKILLS}/kiln/SKILL.md")),
        version("a", "z")
    );

    sandbox.fails(1, "source fetch", "cannot fetch");
    assert_eq!(sandbox.json("source list")["sources"][0]["skills"], 2);
    sandbox.remove_folder("home/.cache");
    sandbox.says("source list", "not fetched");
    sandbox.says(
        &format!("source remove {SOURCE}"),
        "stays listed while any skill from it is installed",
    );
}

#[test]
fn an_update_names_new_powers_and_new_and_retired_skills() {
    let sandbox = with_source();
    sandbox.ok(&format!("add {SOURCE} --all --yes"));
    sandbox.remove_folder("src/skills/awl");
    sandbox.write("src/skills/dye/SKILL.md", skill("dye", "Dyes", ""));
    sandbox.script("src/skills/kiln/scripts/cool.sh", "true");
    publish(&sandbox, "a", "!`date`");

    let answer = sandbox.json("update --check");
    assert_eq!(column(&answer["new_skills"], "name"), ["dye"]);
    assert_eq!(answer["skills"][0]["retired"], true);
    assert_eq!(
        column(&answer["skills"][1]["new_powers"], "text"),
        ["date", "scripts/cool.sh"]
    );
    assert!(!sandbox.exits(1, "update --check").out.contains("+!`date`"));
    sandbox.says("update kiln --check --diff", "+!`date`");
}

#[test]
fn an_unreachable_source_costs_only_itself_and_is_named_once() {
    let sandbox = with_source().with("lib/glaze/SKILL.md", skill("glaze", "Glazes", ""));
    sandbox.commit("lib");
    sandbox.ok(&format!("add {SOURCE} --all --yes"));
    sandbox.ok("add file://@ROOT@/lib/.git --yes");
    sandbox.write("lib/glaze/SKILL.md", skill("glaze", "Glazes", "twice"));
    sandbox.commit("lib");
    sandbox.remove_folder("src");

    let output = sandbox.exits(1, "update --yes");
    let complaints = output.err.matches("does not appear to be a git repository");
    assert_eq!(complaints.count(), 1, "{}", output.err);
    assert!(
        sandbox
            .read(&format!("{SKILLS}/glaze/SKILL.md"))
            .contains("twice")
    );
}

#[test]
fn a_skill_that_gh_installed_follows_the_latest_release_unless_it_is_pinned() {
    let sandbox = with_skills(&["skills/kiln"]);
    let release = |tag: &str| {
        sandbox.write("src/skills/kiln/SKILL.md", skill("kiln", "Fires", tag));
        sandbox.commit("src");
        sandbox.git("src", &["tag", tag]);
        sandbox.git("src", &["rev-parse", "HEAD:skills/kiln"])
    };
    let first_tree = release("v1");
    let second_tree = release("v2");
    release("v3-beta");

    let file = format!("{SKILLS}/kiln/SKILL.md");
    let as_gh_writes_it = |pin: &str| {
        sandbox.fill(&format!(
            "---\ndescription: Fires\nmetadata:\n    github-path: skills/kiln\n{pin}    github-ref: refs/tags/v1\n    \
             github-repo: {SOURCE}\n    github-tree-sha: {first_tree}\nname: kiln\n---\nv1\n"
        ))
    };

    sandbox.write(&file, as_gh_writes_it("    github-pinned: v1\n"));
    assert_eq!(sandbox.ok("update --check"), "kiln is up to date\n");

    sandbox.write(&file, as_gh_writes_it(""));
    assert!(!sandbox.exits(0, "update --yes").err.contains("edits"));
    let updated = sandbox.read(&file);
    assert!(updated.ends_with("v2\n"), "{updated}");
    assert!(updated.contains("refs/tags/v2"), "{updated}");
    assert!(updated.contains(&second_tree), "{updated}");
    assert_eq!(sandbox.ok("update --check"), "kiln is up to date\n");
}
