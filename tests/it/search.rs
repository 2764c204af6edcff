//! Search, usage and trigger sets.

use serde_json::{Value, json};

use crate::{
    learn::{transcript, typed},
    server::{Server, chat},
    support::*,
};

fn workshop() -> Sandbox {
    Sandbox::new()
        .with(KILN, kiln("# Kiln\n\nLet the glaze cool overnight."))
        .with(
            &KILN.replace("kiln", "glaze"),
            skill("glaze", "Mixes colours", ""),
        )
        .with(
            &KILN.replace("kiln", "loom"),
            skill("loom", "Weaves cloth with a glaze, glaze, glaze", ""),
        )
}

fn triggers(wanted: &[&str], unwanted: &[&str]) -> String {
    let each = |queries: &[&str], should_trigger: bool| {
        queries
            .iter()
            .map(|query| json!({"query": query, "should_trigger": should_trigger}))
            .collect::<Vec<_>>()
    };
    Value::from([each(wanted, true), each(unwanted, false)].concat()).to_string()
}

#[test]
fn names_come_first_and_the_body_counts() {
    let sandbox = workshop();
    assert_eq!(
        column(&sandbox.json("search glaze")["skills"], "name"),
        ["glaze", "loom", "kiln"]
    );
    assert_eq!(
        column(&sandbox.json("search cooling")["skills"], "passage"),
        ["Let the glaze cool overnight."]
    );
    sandbox.fails(0, "search zither", "No skill matches");
    sandbox.fails(2, "search ' '", "the query is empty");
    sandbox.write("new.md", kiln("# Kiln\n\nBisque first."));
    sandbox.ok("optimize kiln --candidate @ROOT@/new.md --score-before 0 --score-after 1");
    assert_eq!(
        column(
            &sandbox.json("search bisque --optimize-skills")["skills"],
            "name"
        ),
        ["kiln"]
    );
}

#[test]
fn usage_is_unknown_without_transcripts_and_follows_them_as_they_change() {
    let sandbox = workshop();
    let uses = || {
        sandbox.json("usage")["skills"]
            .as_array()
            .unwrap()
            .iter()
            .find(|row| row["name"] == "kiln")
            .unwrap()["uses"]
            .clone()
    };
    assert_eq!(uses(), Value::Null);
    let called = json!({"type": "assistant", "message": {"content": [{"type": "tool_use", "name": "Skill", "input": {"skill": "kiln"}}]}});
    for (rows, count) in [
        (vec![typed("kiln")], 1),
        (vec![typed("kiln"), called], 2),
        (vec![typed("loom"), typed("loom"), typed("loom")], 0),
    ] {
        transcript(&sandbox, &rows);
        assert_eq!(uses(), count);
    }
    sandbox.write("home/.cache/skilldeck/usage.json", "junk");
    sandbox.fails(0, "usage", "is damaged");
}

#[test]
fn an_evaluation_names_the_rival_that_won() {
    let mut sandbox = workshop().with(
        "up/repo/.claude/skills/kiln/evals/triggers.json",
        triggers(&["fire a pot", "weave cloth"], &["fire the cook", "sing"]),
    );
    let result = sandbox.json("eval kiln");
    assert_eq!(
        (
            column(&result["queries"], "outcome"),
            &result["queries"][1]["chosen"]
        ),
        (
            vec!["hit", "miss", "false_trigger", "left_alone"],
            &json!("loom")
        )
    );
    Server::model(
        &mut sandbox,
        vec![
            chat("`kiln`", "stop"),
            chat("kiln", "stop"),
            chat("None, not even kiln", "stop"),
        ],
    );
    assert_eq!(sandbox.json("eval kiln --judge model")["score"], 1.0);
    sandbox.write("bad.json", r#"[{"query": "x"}]"#);
    sandbox.fails(2, "eval kiln --queries @ROOT@/bad.json", "should_trigger");
}

#[test]
fn the_rewriter_never_sees_the_queries_that_score_it() {
    let wanted = [
        "bake ceramics one",
        "bake ceramics two",
        "bake ceramics three",
        "bake ceramics four",
        "bake ceramics five",
    ];
    let mut sandbox = workshop()
        .with("set.json", triggers(&wanted, &["sing", "dance"]))
        .with("small.json", triggers(&wanted[..2], &[]));
    let server = Server::model(
        &mut sandbox,
        vec![
            chat("Still about pots", "stop"),
            chat("Bakes ceramics: pots", "stop"),
        ],
    );
    sandbox.fails(
        1,
        "optimize kiln --queries @ROOT@/small.json",
        "too small to split",
    );
    let judged = sandbox.json("optimize kiln --queries @ROOT@/set.json");
    assert_eq!(
        [
            &judged["accepted"],
            &judged["score_after"],
            &judged["tuning"]["chosen"],
            &judged["tuning"]["held_out_queries"]
        ],
        [&json!(true), &json!(1.0), &json!(2), &json!(3)]
    );
    assert_eq!(
        wanted
            .iter()
            .filter(|query| server.requests().concat().contains(*query))
            .count(),
        3
    );
}

#[cfg(feature = "meaning")]
mod meaning {
    use candle_core::{DType, Device, Tensor};
    use candle_nn::{VarBuilder, VarMap};
    use candle_transformers::models::bert::BertModel;

    use super::*;

    /// A BERT without layers, in which "oven" and "kiln" have one vector and all other words another.
    fn write_model(sandbox: &Sandbox) {
        let config = json!({
            "vocab_size": 3, "hidden_size": 4, "num_hidden_layers": 0, "num_attention_heads": 1, "intermediate_size": 4, "hidden_act": "gelu",
            "hidden_dropout_prob": 0.0, "max_position_embeddings": 32, "type_vocab_size": 1, "initializer_range": 0.0, "layer_norm_eps": 1e-12, "pad_token_id": 0,
        });
        let words =
            json!({"type": "WordLevel", "vocab": {"?": 0, "oven": 1, "kiln": 2}, "unk_token": "?"});
        sandbox.write(
            "model/tokenizer.json",
            json!({"model": words, "pre_tokenizer": {"type": "Whitespace"}}).to_string(),
        );
        sandbox.write("model/config.json", config.to_string());
        let mut weights = VarMap::new();
        BertModel::load(
            VarBuilder::from_varmap(&weights, DType::F32, &Device::Cpu),
            &serde_json::from_value(config).unwrap(),
        )
        .unwrap();
        let zeros = |rows| Tensor::zeros((rows, 4), DType::F32, &Device::Cpu).unwrap();
        let vectors = Tensor::new(
            &[[1f32, -1., 0., 0.], [0., 0., 1., -1.], [0., 0., 1., -1.]],
            &Device::Cpu,
        )
        .unwrap();
        let values = [
            ("word", vectors),
            ("position", zeros(32)),
            ("token_type", zeros(1)),
        ];
        weights
            .set(
                values
                    .into_iter()
                    .map(|(kind, tensor)| (format!("embeddings.{kind}_embeddings.weight"), tensor)),
            )
            .unwrap();
        weights
            .save(sandbox.path("model/model.safetensors"))
            .unwrap();
    }

    #[test]
    fn meaning_finds_what_shares_no_word_and_survives_a_damaged_cache() {
        let mut sandbox = workshop();
        write_model(&sandbox);
        sandbox
            .vars
            .insert("SKILLDECK_MODEL_DIR", sandbox.path("model"));
        assert_eq!(
            column(&sandbox.json("search oven")["skills"], "name"),
            ["kiln"]
        );
        let cache = sandbox
            .tree("home/.cache/skilldeck")
            .into_keys()
            .next()
            .unwrap();
        sandbox.write(
            &format!("home/.cache/skilldeck/{}", cache.display()),
            "junk",
        );
        let output = sandbox.exits(0, "search oven");
        assert!(output.err.contains("damaged") && output.out.starts_with("kiln"));
    }

    #[test]
    fn a_broken_download_or_model_leaves_search_by_words() {
        let mut sandbox = workshop().with("model/config.json", "junk");
        sandbox.vars.insert(
            "HF_ENDPOINT",
            Server::new(vec![(200, "not the model".into())]).url,
        );
        sandbox.fails(2, "search --download-model", "checksum is wrong");
        assert!(sandbox.tree("home").is_empty());
        sandbox
            .vars
            .insert("SKILLDECK_MODEL_DIR", sandbox.path("model"));
        let output = sandbox.exits(0, "search pots");
        assert!(output.err.contains("cannot be loaded") && output.out.starts_with("kiln"));
    }
}
