//! The invariants, on texts put together from the pieces that trouble each parser.

use proptest::{
    prelude::*,
    sample::{Index, select},
    test_runner::{Config, RngSeed},
};

use crate::core::sys::text::regex;

/// The pieces that trouble every parser. In each list here, `¦` stands between two pieces.
const ANYWHERE: &str = "\n¦\n¦\n¦\r\n¦\r¦ ¦\t¦窯¦é¦\u{feff}¦\u{1b}¦\u{202e}¦word";

/// Texts of up to forty pieces, from a parser's own and those for all.
fn texts(own_pieces: &'static str) -> impl Strategy<Value = String> {
    let pieces: Vec<_> = own_pieces.split('¦').chain(ANYWHERE.split('¦')).collect();
    prop::collection::vec(select(pieces), 0..40).prop_map(|pieces| pieces.concat())
}

const YAML: &str = "---\n¦---\n¦name: kiln\n¦description: ¦description: a: b\n¦metadata:\n  n: 1.10\n¦metadata:\n¦  by: me\n¦    at: home\n¦on: true\n¦: ¦\"¦'¦[¦{¦>-\n  ¦&a ¦*a¦# ¦- ¦  ";
const MEMORY: &str = "## Learnings\n¦## Learnings\n¦## learnings ¦### Learnings\n¦# Learnings\n¦## Notes\n¦# Title\n¦- ¦* ¦**2026-02-13**: ¦3/4/2026: ¦```\n¦<!--¦-->¦  ";
const BODY: &str =
    "!`¦!`echo $0`¦`¦```!\n¦```¦!¦$ARGUMENTS¦[1]¦$0¦$1¦.50¦\\¦${CLAUDE_SKILL_DIR}¦\"¦'¦---\n";
const ARGUMENTS: &str = "pwned;¦!`pwned;`¦\"¦'¦\\¦$1¦`¦!";
const SOURCE: &str = "https://github.com/¦o/r¦/tree/¦/-/tree/¦..¦%2e%2e¦/¦#¦@¦-¦--upload-pack=x¦.git¦git@host:¦file://¦github:¦.zip¦ext::";
const ROWS: &str = r#"{"type":"user","message":{"content":"Always vent."}}¦{"type":"user","message":¦{"type":"assistant","attributionSkill":"a"}¦}¦Never use `x`. ¦No, ¦<a-b>¦```"#;
const MARKDOWN: &str = "# ¦## ¦- ¦1. ¦> ¦| a | b |\n|---|---|\n¦|¦```sh\n¦`¦**¦[a](b)¦<b>¦---¦    ¦!`ls`¦a-word-that-is-longer-than-some-rows¦\n\n\n¦|  a  b   |  c |\n|:------|-----:|\n¦## A rule\n\n¦A step that is long enough to count as a repeat.\n\n";

const SECTIONS: &str = "## A\n¦### B c\n¦\n## A\n¦T\n---\n¦[a](#a)¦[b](b.md \"t\")¦](¦[c][d]¦\n[d]: <d.md>\n¦[^1]¦\n[^1]: ¦<img src=i.png>¦![¦)¦```\n¦word ¦> ";

/// What is put in the place of a word, a number or a quoted text of a valid file.
const ODD_VALUES: &str = r#"null¦true¦-1¦0¦1e999¦18446744073709551615¦""¦"../../x"¦"/etc/x"¦"."¦"a/../../b"¦[]¦{}¦[[]]¦"\u0000"¦"(?=["¦"窯"¦"#;

const TASKS: [&str; 5] = [
    r#"{"evals": [{"id": 1, "prompt": "Fire", "files": ["a.txt"], "expectations": ["It vents", {"pattern": "^a"}]}, {"id": 2, "prompt": "Cool"}]}"#,
    "scenarios:\n- name: a\n  prompt: Fire\n  timeout: 60\n  setup: {files: [{path: \"a.txt\", content: six}]}\n  assertions:\n  - {type: output_matches, pattern: \"a+\"}\n  rubric: [\"It vents\"]",
    "stimuli:\n- prompt: Fire\n  constraints: {max_turns: 3}\n  environment: {files: [{src: \"eval.yaml\", dest: \"a.txt\"}]}\n  graders:\n  - {type: output-contains, config: {substring: six}}",
    "---\nmax_turns: 5\ntimeout_seconds: 60\n---\nFire a mug\n",
    "---\ntype: tool_used\ntool: Write\nmin: 3\nweight: 2\n---\n",
];
const STREAMS: [&str; 4] = [
    include_str!("../../tests/fixtures/streams/claude.jsonl"),
    include_str!("../../tests/fixtures/streams/codex.jsonl"),
    include_str!("../../tests/fixtures/streams/gemini.jsonl"),
    include_str!("../../tests/fixtures/streams/opencode.jsonl"),
];
const TRANSCRIPTS: [&str; 5] = [
    r#"{"type": "assistant", "uuid": "1", "message": {"content": [{"type": "tool_use", "id": "t", "name": "Skill", "input": {"skill": "awl"}}]}}
{"type": "user", "uuid": "2", "timestamp": "2026-01-01T10:00:00Z", "message": {"content": "No, always vent first."}}
"#,
    r#"{"type": "session_meta", "payload": {"cwd": "/a"}}
{"type": "response_item", "payload": {"role": "user", "content": [{"text": "No, always vent first."}]}}
"#,
    r#"{"sessionId": "s", "projectHash": "h"}
{"id": "1", "type": "gemini", "content": "", "toolCalls": [{"name": "activate_skill", "args": {"name": "awl"}, "status": "success"}]}
{"id": "2", "type": "user", "content": [{"text": "Never stack pots."}]}
"#,
    r#"{"type": "session.start", "data": {"version": 1, "context": {"cwd": "/a"}}}
{"type": "skill.invoked", "id": "1", "data": {"name": "awl"}}
{"type": "user.message", "data": {"content": "Never stack pots."}}
"#,
    r#"{"info": {"id": "s", "directory": "/a"}, "messages": [{"info": {"role": "user", "time": {"created": 1}}, "parts": [{"type": "text", "text": "Never stack pots."}]}]}"#,
];
const EXPORTS: [&str; 1] = [include_str!("../../tests/fixtures/stored/1/export.json")];

/// One of some valid files, with up to three of its values or keys replaced by odd ones.
fn damaged(files: &'static [&'static str]) -> impl Strategy<Value = String> {
    let odd_values: Vec<_> = ODD_VALUES.split('¦').collect();
    let changes = prop::collection::vec((any::<Index>(), select(odd_values)), 0..4);
    (select(files), changes).prop_map(|(file, changes)| {
        let mut text = file.to_owned();
        for (place, odd_value) in changes {
            let values = regex!(r#""(?:[^"\\]|\\.)*"|\w+"#).find_iter(&text);
            let spans: Vec<_> = values.map(|value| value.range()).collect();
            text.replace_range(place.get(&spans).clone(), odd_value);
        }
        text
    })
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(7), failure_persistence: None, cases: 400, max_shrink_iters: 200, ..Config::default() })]

    #[test]
    fn frontmatter(text in texts(YAML)) {
        super::frontmatter(text.as_bytes());
        super::frontmatter(format!("---\nname: kiln\ndescription: Fires\n{text}\n---\nBody").as_bytes());
    }

    #[test]
    fn learnings(file in texts(MEMORY), typed in texts(MEMORY)) {
        super::learnings(format!("{file}\0{typed}").as_bytes());
        super::learnings(&[b"\xff\n## Learnings\n- \xfe\n", file.as_bytes(), b"\0", typed.as_bytes()].concat());
    }

    #[test]
    fn commands_and_arguments(body in texts(BODY), arguments in texts(ARGUMENTS)) {
        super::commands(format!("{body}\0{arguments}").as_bytes());
    }

    #[test]
    fn sources(text in texts(SOURCE)) {
        super::sources(text.replace(|c: char| c.is_control() || c == ' ', "").as_bytes());
    }

    #[test]
    fn transcripts(text in texts(ROWS)) {
        super::transcripts(text.as_bytes());
    }

    #[test]
    fn each_agents_transcripts(whole in select(&TRANSCRIPTS[..]), text in damaged(&TRANSCRIPTS)) {
        assert_ne!(super::transcripts::events_in(whole.as_bytes()), 0, "{whole}");
        super::transcripts(text.as_bytes());
    }

    #[test]
    fn task_files(text in damaged(&TASKS)) {
        super::task_files(text.as_bytes());
    }

    #[test]
    fn streams(text in damaged(&STREAMS)) {
        super::streams(text.as_bytes());
    }

    #[test]
    fn exports(text in damaged(&EXPORTS)) {
        super::exports(text.as_bytes());
    }

    #[test]
    fn splits(text in texts(SECTIONS)) {
        super::splits(format!("---\nname: kiln\n---\n## A\n{text}").as_bytes());
    }


    #[test]
    fn markdown_at_every_width(text in texts(MARKDOWN)) {
        super::markdown(text.as_bytes());
    }
}

#[test]
fn learnings_in_files_that_mix_headings_and_line_ends() {
    super::learnings(b"### Learnings\n- Vent\n# Learnings\n- Not this\n");
    super::learnings(b"# Kiln\n## Learnings\r## Notes\r");
}
