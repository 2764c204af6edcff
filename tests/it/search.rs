//! Search, usage and trigger sets.

use serde_json::{Value, json};

use crate::{
    learn::{transcript, typed},
    server::{Server, chat},
    support::*,
};

/// Makes a sandbox with three skills, which have "glaze" in a body, a name and a description.
fn workshop() -> Sandbox {
    let loom = skill("loom", "Weaves cloth with a glaze, glaze, glaze", "");
    Sandbox::new()
        .with(KILN, kiln("# Kiln\n\nLet the glaze cool overnight."))
        .with(&project_skill("glaze"), skill("glaze", "Mixes colours", ""))
        .with(&project_skill("loom"), loom)
}

/// Makes a trigger set from the queries that should call a skill, and those that should not.
fn triggers(wanted: &[&str], unwanted: &[&str]) -> String {
    let mut rows = Vec::new();
    for query in wanted {
        rows.push(json!({"query": query, "should_trigger": true}));
    }
    for query in unwanted {
        rows.push(json!({"query": query, "should_trigger": false}));
    }
    Value::Array(rows).to_string()
}

/// Gives how often `usage` says that "kiln" was used.
fn uses_of_kiln(sandbox: &Sandbox) -> Value {
    let usage = sandbox.json("usage");
    let rows = usage["skills"].as_array().unwrap();
    let row = rows.iter().find(|row| row["name"] == "kiln").unwrap();
    row["uses"].clone()
}

#[test]
fn names_come_first_and_the_body_counts() {
    let sandbox = workshop();
    let by_name = sandbox.json("search glaze");
    assert_eq!(
        column(&by_name["skills"], "name"),
        ["glaze", "loom", "kiln"]
    );
    let by_body = sandbox.json("search cooling");
    let passages = column(&by_body["skills"], "passage");
    assert_eq!(passages, ["Let the glaze cool overnight."]);

    sandbox.says("search zither", "No skill matches");
    sandbox.fails(2, "search ' '", "the query is empty");

    sandbox.write("new.md", kiln("# Kiln\n\nBisque first."));
    sandbox.ok("optimize kiln --candidate @ROOT@/new.md --score-before 0 --score-after 1");
    let optimized = sandbox.json("search bisque --optimize-skills");
    assert_eq!(column(&optimized["skills"], "name"), ["kiln"]);
}

#[test]
fn usage_is_unknown_without_transcripts_and_follows_them_as_they_change() {
    let sandbox = workshop();
    assert_eq!(uses_of_kiln(&sandbox), Value::Null);

    let tool_use = json!({"type": "tool_use", "name": "Skill", "input": {"skill": "kiln"}});
    let called = json!({"type": "assistant", "message": {"content": [tool_use]}});
    for (rows, count) in [
        (vec![typed("kiln")], 1),
        (vec![typed("kiln"), called], 2),
        (vec![typed("loom"), typed("loom"), typed("loom")], 0),
    ] {
        transcript(&sandbox, &rows);
        assert_eq!(uses_of_kiln(&sandbox), count);
    }

    sandbox.write("home/.cache/skilldeck/usage.json", "junk");
    sandbox.says("usage", "is damaged");
}

#[test]
fn an_evaluation_names_the_rival_that_won() {
    let set = triggers(&["fire a pot", "weave cloth"], &["fire the cook", "sing"]);
    let mut sandbox = workshop().with("up/repo/.claude/skills/kiln/evals/triggers.json", set);

    let result = sandbox.json("eval kiln --judge proxy");
    let outcomes = column(&result["queries"], "outcome");
    assert_eq!(outcomes, ["hit", "miss", "false_trigger", "left_alone"]);
    assert_eq!(result["queries"][1]["chosen"], "loom");

    let answers = vec![
        chat("`kiln`", "stop"),
        chat("Not loom, I would load kiln.", "stop"),
        chat("None, not even kiln", "stop"),
    ];
    Server::model(&mut sandbox, answers);
    assert_eq!(sandbox.json("eval kiln --judge model")["score"], 1.0);

    sandbox.write("bad.json", r#"[{"query": "x"}]"#);
    sandbox.fails(2, "eval kiln --queries @ROOT@/bad.json", "should_trigger");
}

#[test]
fn the_rewriter_never_sees_the_queries_that_score_it() {
    let wanted: Vec<_> = (10..22)
        .map(|number| format!("bake ceramics {number}"))
        .collect();
    let wanted: Vec<_> = wanted.iter().map(String::as_str).collect();
    let chooses = r#"case $prompt in bake*) grep -qs '^description:.*ceramics' .claude/skills/kiln/SKILL.md &&
echo '{"type":"assistant","message":{"content":[{"type":"tool_use","name":"Skill","input":{"skill":"kiln"}}]}}';; esac
echo '{"type":"result","subtype":"success","is_error":false,"result":"no"}'; exit"#;
    let mut sandbox = workshop()
        .with("set.json", triggers(&wanted, &["sing", "dance", "run"]))
        .with("small.json", triggers(&wanted[..5], &[]))
        .with_agent("claude", chooses);
    let answers = vec![
        chat("Still about pots", "stop"),
        chat("Bakes ceramics: pots", "stop"),
    ];
    let server = Server::model(&mut sandbox, answers);
    sandbox.fails(
        1,
        "optimize kiln --queries @ROOT@/set.json --judge proxy",
        "is a guess",
    );

    let with_small_set = "optimize kiln --queries @ROOT@/small.json";
    sandbox.fails(1, with_small_set, "5 queries to hold out");

    let judged = sandbox.json("optimize kiln --queries @ROOT@/set.json --repeats 1 --yes");
    assert_eq!(judged["accepted"], true);
    assert_eq!(judged["score_after"], json!(1.0));
    assert_eq!(judged["tuning"]["chosen"], json!(2));
    assert_eq!(judged["tuning"]["held_out_queries"], json!(6));

    let sent = server.requests().concat();
    let seen = wanted.into_iter().filter(|query| sent.contains(*query));
    assert_eq!(seen.count(), 7);

    sandbox.ok("optimize kiln --write-source --yes");
    sandbox.fails(
        1,
        "optimize kiln --queries @ROOT@/set.json --repeats 1 --yes",
        "cannot do better",
    );
}

#[cfg(feature = "meaning")]
mod meaning {
    use safetensors::{Dtype, tensor::TensorView};

    use super::*;
    use crate::server::Answer;

    const WORDS: [&str; 5] = ["[CLS]", "[SEP]", "[UNK]", "oven", "kiln"];
    const WIDTH: usize = 4;
    const POSITIONS: usize = 32;

    type Row = [f32; WIDTH];

    /// Writes a BERT without layers, in which "oven" and "kiln" have one vector and all other
    /// words another.
    fn write_model(sandbox: &Sandbox) {
        let vocab: serde_json::Map<_, _> = WORDS
            .iter()
            .zip(0..)
            .map(|(word, token)| (word.to_string(), json!(token)))
            .collect();
        sandbox.write(
            "model/tokenizer.json",
            json!({"model": {"vocab": vocab}}).to_string(),
        );

        let config = json!({
            "vocab_size": WORDS.len(),
            "hidden_size": WIDTH,
            "num_hidden_layers": 0,
            "num_attention_heads": 1,
            "intermediate_size": WIDTH,
            "max_position_embeddings": POSITIONS,
            "type_vocab_size": 1,
            "layer_norm_eps": 1e-12,
        });
        sandbox.write("model/config.json", config.to_string());
        sandbox.write("model/model.safetensors", model_weights());
    }

    /// Makes the weights of that model, in which only a word itself decides its vector.
    fn model_weights() -> Vec<u8> {
        let nothing = [0f32; WIDTH];
        let other_word = [1., -1., 0., 0.];
        let oven_or_kiln = [0., 0., 1., -1.];
        let words = [nothing, nothing, other_word, oven_or_kiln, oven_or_kiln];
        let tensors: [(&str, &[usize], &[Row]); 5] = [
            ("word_embeddings.weight", &[WORDS.len(), WIDTH], &words),
            (
                "position_embeddings.weight",
                &[POSITIONS, WIDTH],
                &[nothing; POSITIONS],
            ),
            ("token_type_embeddings.weight", &[1, WIDTH], &[nothing]),
            ("LayerNorm.weight", &[WIDTH], &[[1.; WIDTH]]),
            ("LayerNorm.bias", &[WIDTH], &[nothing]),
        ];
        let views = tensors.map(|(name, shape, rows)| {
            let view = TensorView::new(Dtype::F32, shape.to_vec(), bytemuck::cast_slice(rows));
            (format!("embeddings.{name}"), view.unwrap())
        });
        safetensors::serialize(views, None).unwrap()
    }

    #[test]
    fn meaning_finds_what_shares_no_word_and_survives_a_damaged_cache() {
        let mut sandbox = workshop();
        write_model(&sandbox);
        let model_folder = sandbox.path("model");
        sandbox.vars.insert("SKILLDECK_MODEL_DIR", model_folder);

        let found = sandbox.json("search oven");
        assert_eq!(column(&found["skills"], "name"), ["kiln"]);

        let cache_folder = "home/.cache/skilldeck";
        let cache = sandbox.tree(cache_folder).into_keys().next().unwrap();
        sandbox.write(&format!("{cache_folder}/{}", cache.display()), "junk");
        let output = sandbox.exits(0, "search oven");
        assert!(output.err.contains("damaged"));
        assert!(output.out.starts_with("kiln"));
    }

    #[test]
    fn a_broken_download_or_model_leaves_search_by_words() {
        let mut sandbox = workshop().with("model/config.json", "junk");
        let server = Server::new(vec![Answer::ok("not the model")]);
        sandbox.vars.insert("HF_ENDPOINT", server.url);

        sandbox.fails(2, "search --download-model", "checksum is wrong");
        assert!(sandbox.tree("home").is_empty());

        let model_folder = sandbox.path("model");
        sandbox.vars.insert("SKILLDECK_MODEL_DIR", model_folder);
        let output = sandbox.exits(0, "search pots");
        assert!(output.err.contains("cannot be loaded"));
        assert!(output.out.starts_with("kiln"));
    }
}
