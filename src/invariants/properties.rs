//! The invariants, on texts put together from the pieces that trouble each parser.

use proptest::{
    prelude::*,
    sample::select,
    test_runner::{Config, RngSeed},
};

/// The pieces that trouble every parser. In each list here, `¦` stands between two pieces.
const ANYWHERE: &str = "\n¦\n¦\n¦\r\n¦\r¦ ¦\t¦窯¦é¦\u{feff}¦\u{1b}¦\u{202e}¦word";

/// Texts of up to forty pieces, from a parser's own and those for all.
fn texts(own_pieces: &'static str) -> impl Strategy<Value = String> {
    let pieces: Vec<_> = own_pieces.split('¦').chain(ANYWHERE.split('¦')).collect();
    prop::collection::vec(select(pieces), 0..40).prop_map(|pieces| pieces.concat())
}

const YAML: &str = "---\n¦---\n¦name: kiln\n¦description: ¦description: a: b\n¦metadata:\n  n: 1.10\n¦metadata:\n¦  by: me\n¦on: true\n¦: ¦\"¦'¦[¦{¦>-\n  ¦&a ¦*a¦# ¦- ¦  ";
const MEMORY: &str = "## Learnings\n¦## Learnings\n¦## learnings ¦### Learnings\n¦# Learnings\n¦## Notes\n¦# Title\n¦- ¦* ¦**2026-02-13**: ¦3/4/2026: ¦```\n¦<!--¦-->¦  ";
const BODY: &str =
    "!`¦!`echo $0`¦`¦```!\n¦```¦!¦$ARGUMENTS¦[1]¦$0¦$1¦.50¦\\¦${CLAUDE_SKILL_DIR}¦\"¦'¦---\n";
const ARGUMENTS: &str = "pwned;¦!`pwned;`¦\"¦'¦\\¦$1¦`¦!";
const SOURCE: &str = "https://github.com/¦o/r¦/tree/¦/-/tree/¦..¦%2e%2e¦/¦#¦@¦-¦--upload-pack=x¦.git¦git@host:¦file://¦github:¦.zip¦ext::";
const ROWS: &str = r#"{"type":"user","message":{"content":"Always vent."}}¦{"type":"user","message":¦{"type":"assistant","attributionSkill":"a"}¦}¦Never use `x`. ¦No, ¦<a-b>¦```"#;
const MARKDOWN: &str = "# ¦## ¦- ¦1. ¦> ¦| a | b |\n|---|---|\n¦|¦```sh\n¦`¦**¦[a](b)¦<b>¦---¦    ¦!`ls`¦a-word-that-is-longer-than-some-rows¦\n\n\n¦|  a  b   |  c |\n|:------|-----:|\n¦## A rule\n\n¦A step that is long enough to count as a repeat.\n\n";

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
    fn markdown_at_every_width(text in texts(MARKDOWN)) {
        super::markdown(text.as_bytes());
    }
}

#[test]
fn learnings_in_files_that_mix_headings_and_line_ends() {
    super::learnings(b"### Learnings\n- Vent\n# Learnings\n- Not this\n");
    super::learnings(b"# Kiln\n## Learnings\r## Notes\r");
}
