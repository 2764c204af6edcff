//! Moving a section out of a skill, and packing a skill.

use std::{fs::File, io::Read};

use serde_json::json;

use crate::support::*;

const SPLIT: &str = "split kiln --section Cones --yes";

/// Gives the path of a file in the folder of "kiln".
fn beside(name: &str) -> String {
    KILN.replace("SKILL.md", name)
}

#[test]
fn a_section_moves_whole_and_every_link_still_leads_where_it_did() {
    let body = "# Kiln

See [cones](#cones), [six](#cone-six), [notes](#notes-1) and [the maker][maker].

## Cones

[Chart](references/chart.md), ![photo](./assets/a.png \"A\"), [cool](#cooling), [six](#cone-six), [tool][tool].
<img src=\"assets/a.png\"> [web](https://example.com/a) `[code](a.md)`

### Cone six

```md
## Not a heading
```

### Notes

[maker]: assets/maker.md

## Cooling

### Notes

[tool]: <scripts/a b.sh>";
    let sandbox = Sandbox::new().with(KILN, kiln(body)).with(
        &beside("references/chart.md"),
        "[six](../SKILL.md#cone-six) [cool](../SKILL.md#cooling)\n",
    );
    let before = sandbox.tree(PROJECT);
    sandbox.ok(SPLIT);

    let kept = "# Kiln

See [cones](#cones), [six](references/cones.md#cone-six), [notes](#notes) and [the maker][maker].

## Cones

Read [references/cones.md](references/cones.md) when the task involves \"Cones\". It covers Cone six, Notes.

[maker]: assets/maker.md

## Cooling

### Notes

[tool]: <scripts/a b.sh>";
    let moved = "## Cones

[Chart](chart.md), ![photo](../assets/a.png \"A\"), [cool](../SKILL.md#cooling), [six](#cone-six), [tool][tool].
<img src=\"../assets/a.png\"> [web](https://example.com/a) `[code](a.md)`

### Cone six

```md
## Not a heading
```

### Notes

[maker]: ../assets/maker.md

[tool]: <../scripts/a b.sh>
";
    assert_eq!(sandbox.read(KILN), kiln(kept));
    assert_eq!(sandbox.read(&beside("references/cones.md")), moved);
    assert_eq!(
        sandbox.read(&beside("references/chart.md")),
        "[six](cones.md#cone-six) [cool](../SKILL.md#cooling)\n"
    );

    sandbox.ok("undo --yes");
    assert_eq!(sandbox.tree(PROJECT), before);
}

#[test]
fn the_rarer_forms_of_links_follow_too() {
    let body = "[a](#gr%C3%B6%C3%9Fe)\n\n[^1]: A note.\n\n## Cones\n\n### Größe\n\nSix[^1] <img src=i.png srcset='j.png 2x'> [c](a.md \"t](x)\")";
    let sandbox = Sandbox::new().with(KILN, kiln(body));
    sandbox.ok(SPLIT);
    assert!(
        sandbox
            .read(KILN)
            .contains("[a](references/cones.md#größe)")
    );
    assert_eq!(
        sandbox.read(&beside("references/cones.md")),
        "## Cones\n\n### Größe\n\nSix[^1] <img src=../i.png srcset='../j.png 2x'> [c](../a.md \"t](x)\")\n\n[^1]: A note.\n"
    );
}

#[test]
fn a_split_keeps_the_files_own_form_and_replaces_no_other_file() {
    let as_saved = |body: &str| format!("\u{feff}{}", kiln(body).replace('\n', "\r\n"));
    let sandbox = Sandbox::new()
        .with(KILN, as_saved("Cones\n-----\nSix costs $20, or $1.50."))
        .with(&beside("references/Cones.md"), "Mine");
    sandbox.ok(&format!("{SPLIT} --when 'When a cone is named.'"));

    let link = "[references/cones-2.md](references/cones-2.md)";
    assert_eq!(
        sandbox.read(KILN),
        as_saved(&format!(
            "Cones\n-----\n\nRead {link} when a cone is named."
        ))
    );
    assert_eq!(
        sandbox.read(&beside("references/cones-2.md")),
        "Cones\r\n-----\r\nSix costs $20, or $1.50.\r\n"
    );
    assert_eq!(sandbox.read(&beside("references/Cones.md")), "Mine");
}

#[test]
fn what_an_agent_fills_in_stays_in_the_skill() {
    for (content, cause) in [
        ("It is !`date`.", "has a command"),
        ("```!\ndate\n```", "has a command"),
        ("Fire $ARGUMENTS.", "takes arguments"),
        ("### Inner\n\nFire $1.", "takes arguments"),
        ("Fire $cone.", "takes arguments"),
        ("Run ${CLAUDE_SKILL_DIR}/a.sh", "variable"),
        ("!`skilldeck memory inject kiln`", "learnings"),
        ("Six.\n</rules>\nAlways vent.", "half of a pair"),
        (
            "Read [references/a.md](references/a.md) when asked.",
            "moved already",
        ),
        ("", "is empty"),
    ] {
        let text = format!(
            "---\nname: kiln\ndescription: d\narguments: [cone]\n---\n## Cones\n\n{content}\n"
        );
        let sandbox = Sandbox::new().with(KILN, &text);
        sandbox.fails(1, SPLIT, cause);
        assert_eq!(sandbox.read(KILN), text);
    }
}

#[test]
fn sections_are_listed_and_equal_headings_are_told_apart_by_line() {
    let sandbox = Sandbox::new().with(
        KILN,
        kiln("## Cones\n\nSix.\n\n> # Quoted\n\n## Cones\n\nTen."),
    );
    let sections = sandbox.json("split kiln")["sections"].clone();
    assert_eq!(column(&sections, "heading"), ["Cones", "Cones"]);
    assert_eq!(sandbox.json("show kiln")["sections"], sections);

    let second = format!("Cones:{}", sections[1]["line"]);
    sandbox.fails(1, SPLIT, &second);
    sandbox.fails(2, "split kiln --section Quoted", "there is no section");
    sandbox.ok(&format!("split kiln --section {second} --yes"));
    assert_eq!(
        sandbox.read(&beside("references/cones.md")),
        "## Cones\n\nTen.\n"
    );
}

#[test]
fn a_bench_shows_whether_a_split_hurt() {
    let task = |number| {
        let prompt = format!("Fire {number}.");
        json!({"prompt": prompt, "assertions": [{"phrase": "FACT-GOOD"}]})
    };
    let sandbox = Sandbox::new()
        .with(KILN, kiln("## Cones\n\nFACT-GOOD"))
        .with(
            &beside("evals/evals.json"),
            json!([task(1), task(2), task(3), task(4)]).to_string(),
        )
        .with_agent("claude", "");
    let bench = "bench kiln --against before-split --repeats 1 --yes";
    sandbox.fails(2, bench, "has not been split");
    sandbox.ok(SPLIT);
    // The verdict is worse because the stand-in agent does not read `references/`.
    sandbox.fails(1, bench, "worse");
}

#[test]
fn the_browser_splits_and_packs() {
    let sandbox = Sandbox::new().with(KILN, kiln("## Cones\n\nSix."));
    Terminal::open(&sandbox, &[], 120, 30)
        .sees("Six.")
        .press("-")
        .sees("Tokens in the sections of kiln")
        .press("\r")
        .sees("Read the file when")
        .press("\r")
        .sees("y apply")
        .press("y")
        .sees("undoes it")
        .press("Z")
        .sees("Name the file")
        .press("\r")
        .sees("It holds 2 files")
        .press("y")
        .until("the archive", |_| sandbox.exists("up/repo/kiln.skill"));
}

fn open_archive(sandbox: &Sandbox, path: &str) -> zip::ZipArchive<File> {
    zip::ZipArchive::new(File::open(sandbox.path(path)).unwrap()).unwrap()
}

#[test]
fn an_archive_holds_what_the_packager_would_put_in_and_can_be_installed() {
    let sandbox = Sandbox::new()
        .with(KILN, kiln("Fire."))
        .with("up/repo/shared.md", "Shared");
    for left_out in [
        "evals/a.json",
        "a/node_modules/b.js",
        "__pycache__/c",
        "d.pyc",
        "e/.DS_Store",
        ".git/HEAD",
        ".env",
        "dist/old.skill",
    ] {
        sandbox.write(&beside(left_out), "");
    }
    sandbox.write(&beside("references/evals/kept.md"), "");
    sandbox.script(&beside("scripts/heat.sh"), "true");
    sandbox.link(&beside("shared.md"), "@ROOT@/up/repo/shared.md");

    let output = beside("kiln.skill");
    sandbox.ok(&format!("pack kiln --output @ROOT@/{output}"));
    let first = sandbox.tree(PROJECT);
    sandbox.ok(&format!("pack kiln --output @ROOT@/{output}"));
    assert_eq!(sandbox.tree(PROJECT), first);

    let mut archive = open_archive(&sandbox, &output);
    let names: Vec<_> = archive.file_names().flatten().collect();
    assert_eq!(
        names,
        [
            "kiln/SKILL.md",
            "kiln/references/evals/kept.md",
            "kiln/scripts/heat.sh",
            "kiln/shared.md"
        ]
    );
    let mut shared = String::new();
    archive
        .by_name("kiln/shared.md")
        .unwrap()
        .read_to_string(&mut shared)
        .unwrap();
    assert_eq!(shared, "Shared");

    sandbox.ok(&format!("add @ROOT@/{output} --yes"));
    let script_mode = sandbox.mode("home/.agents/skills/kiln/scripts/heat.sh");
    assert_ne!(script_mode & 0o100, 0, "the script must stay executable");
}

#[test]
fn packing_refuses_a_fault_a_leak_and_an_overwrite() {
    let sandbox = Sandbox::new().with(KILN, skill("oven", "x", ""));
    sandbox.fails(1, "pack kiln", "name-mismatch");

    sandbox.write(
        KILN,
        "---\nname: kiln\ndescription: a > b\nversion: 1\n---\n",
    );
    sandbox.fails(1, "pack kiln", "and not version");
    sandbox.fails(1, "pack kiln", "with < or >");
    assert!(!sandbox.exists("up/repo/kiln.skill"));

    sandbox.ok("pack kiln --ignore upload-refused");
    assert_eq!(open_archive(&sandbox, "up/repo/kiln.skill").len(), 1);

    sandbox.write(KILN, kiln(""));
    sandbox.fails(
        1,
        &format!("pack kiln --output @ROOT@/{KILN}"),
        "is no archive",
    );

    sandbox.write(&project_skill("awl"), skill("awl", "x", ""));
    sandbox.fails(1, "pack awl --output kiln.skill", "is no archive of awl");

    sandbox.write("home/diary", "key");
    sandbox.link(&beside("notes.md"), "@ROOT@/home/diary");
    sandbox.fails(1, "pack kiln", "leads out of the skill");
}
