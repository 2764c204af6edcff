//! Disabling, enabling and removing leave their surroundings as they were.

use crate::support::*;

const CODEX: &str = "home/.codex/config.toml";
const OPENCODE: &str = "home/.config/opencode/opencode.json";
const CLAUDE: &str = "home/.claude/settings.json";

/// Makes a sandbox with "kiln" and "awl" in one root.
fn with_skills(root: &str) -> Sandbox {
    Sandbox::new()
        .with(&format!("{root}/kiln/SKILL.md"), kiln(""))
        .with(&format!("{root}/awl/SKILL.md"), skill("awl", "Pierces", ""))
}

/// Writes an agent's settings, disables both skills, enables them again, and checks that the file
/// is as it was. Gives the file as it was in between.
#[track_caller]
fn disable_and_enable(sandbox: &Sandbox, agent: &str, path: &str, content: &str) -> String {
    sandbox.write(path, content);

    sandbox.ok(&format!("disable kiln awl --host {agent} --yes"));
    let listed = sandbox.json(&format!("list --host {agent}"));
    assert_eq!(column(&listed["skills"], "status"), ["disabled"; 2]);
    let disabled = sandbox.read(path);

    sandbox.ok(&format!("enable awl kiln --host {agent} --yes"));
    assert_eq!(
        sandbox.read(path),
        sandbox.fill(content),
        "in between it was:\n{disabled}"
    );
    disabled
}

#[test]
fn codex_keeps_its_comments_and_its_spelling() {
    let sandbox = with_skills("home/.agents/skills");
    for content in [
        "model = \"x\" # mine\n",
        "[skills]\n# why\nconfig = [\n  # leaks\n  { name = \"old\", enabled = false }, # ticket\n]\n",
        "[skills]\r\nconfig = [\r\n    { name = \"old\", enabled = false }, # ticket\r\n]\r\n",
        "skills = { config = [{ name = \"old\", enabled = false }] } # inline\n",
        "skills.config = [] # none\n",
        "# first\n[[skills.config]]\nname = \"old\" # why\nenabled = false\n\n# last\n[other]\n",
        "# on purpose\n[[skills.config]]\npath = \"@ROOT@/home/.agents/skills/kiln/SKILL.md\"\nenabled = true # yes\n",
    ] {
        let disabled = disable_and_enable(&sandbox, "codex", CODEX, content);
        let comments = content.matches('#').count();
        assert_eq!(disabled.matches('#').count(), comments, "{disabled}");
    }
}

#[test]
fn enabling_keeps_the_comment_on_a_codex_entry() {
    let entry = "# It leaks\n[[skills.config]]\nname = \"kiln\"\nenabled = false # for now\n";
    let sandbox = with_skills("home/.agents/skills").with(CODEX, entry);
    sandbox.ok("enable kiln --host codex --yes");
    assert_eq!(sandbox.read(CODEX), entry.replace("false", "true"));
}

#[test]
fn an_earlier_restriction_comes_back() {
    let sandbox = with_skills("home/.claude/skills");
    let overrides = "{\n  \"skillOverrides\": {\n    \"kiln\": \"user-invocable-only\",\n    \"z\": \"off\"\n  }\n}\n";
    disable_and_enable(&sandbox, "claude", CLAUDE, overrides);

    let permissions = "{\n  \"permission\": {\n    \"skill\": {\n      \"*\": \"deny\",\n      \"kiln\": \"ask\", // why\n      \"a*\": \"ask\"\n    }\n  }\n}\n";
    disable_and_enable(&sandbox, "opencode", OPENCODE, permissions);
}

#[test]
fn an_exception_to_a_pattern_gets_the_word_that_the_pattern_hid() {
    let permissions = r#"{"permission": {"skill": {"*": "ask", "k*": "deny"}}}"#;
    let sandbox = with_skills("home/.claude/skills").with(OPENCODE, permissions);
    sandbox.ok("enable kiln --host opencode --yes");
    assert!(sandbox.read(OPENCODE).contains(r#""kiln": "ask""#));
}

#[test]
fn lists_of_names_keep_their_comments() {
    let sandbox = with_skills("home/.agents/skills");
    let gemini = "{\n  \"skills\": {\n    \"disabled\": [\n      \"old\" // why\n    ]\n  }\n}\n";
    disable_and_enable(&sandbox, "gemini", "home/.gemini/settings.json", gemini);

    let copilot = "{\n  // mine\n  \"theme\": \"dark\"\n}\n";
    disable_and_enable(&sandbox, "copilot", "home/.copilot/settings.json", copilot);
}

#[test]
fn removing_takes_the_disabling_entries_unless_a_namesake_needs_them() {
    let other = skill("other", "Stays", "");
    let both_off = r#"{"skillOverrides": {"awl": "off", "kiln": "off"}}"#;
    let sandbox = with_skills("home/.claude/skills")
        .with("home/.gemini/skills/other/SKILL.md", other)
        .with(KILN, kiln("The project's own."))
        .with(CLAUDE, both_off);

    sandbox.ok("remove awl @ROOT@/home/.claude/skills/kiln --yes");
    let kiln_off = r#"{"skillOverrides": {"kiln": "off"}}"#;
    assert_eq!(sandbox.read(CLAUDE), kiln_off);
}

#[test]
fn removing_a_folder_takes_the_links_into_it_and_says_so() {
    let sandbox = with_skills("home/.claude/skills").with(
        "home/.claude/skills/kiln/vent/SKILL.md",
        skill("vent", "Airs", ""),
    );
    sandbox.link("home/.claude/skills/vent", "kiln/vent");
    sandbox.link(
        "up/repo/.agents/skills/vent",
        "@ROOT@/home/.claude/skills/vent",
    );
    sandbox.link(
        "home/.codex/skills/vent/SKILL.md",
        "@ROOT@/home/.claude/skills/kiln/vent/SKILL.md",
    );

    sandbox.says("remove kiln --yes", "vent lies inside, and goes too");
    for gone in [
        "home/.claude/skills/vent",
        "up/repo/.agents/skills/vent",
        "home/.codex/skills/vent",
    ] {
        assert!(!sandbox.exists(gone), "{gone}");
    }
    assert_eq!(column(&sandbox.json("list")["skills"], "name"), ["awl"]);
}

#[test]
fn a_comment_stays_on_the_line_of_its_codex_entry() {
    let config = "[skills]\nconfig = [\n  { name = \"old\", enabled = false } # ticket\n]\n";
    let sandbox = with_skills("home/.agents/skills").with(CODEX, config);
    for change in ["disable", "enable"] {
        sandbox.ok(&format!("{change} kiln --host codex --yes"));
        let changed = sandbox.read(CODEX);
        assert!(changed.contains("{ name = \"old\", enabled = false }, # ticket\n"));
    }
}
