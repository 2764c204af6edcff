//! The product's own loop and gate on simulated tasks, to count how often they accept an edit.

use std::cell::RefCell;

use proptest::{
    prelude::Rng,
    test_runner::{RngAlgorithm, TestRng},
};

use super::{edit::Operation, *};
use crate::core::{
    agent::Agent,
    measure::optimize::{Proof, gate::Decision},
};

const SOURCE: &str = "---\nname: kiln\ndescription: Fires pots.\n---\nFire slowly.\n";
const LOOPS: usize = 300;
const CHECKS: u32 = 5;

/// An agent that passes each check by chance. Tasks differ in how hard they are, and runs in their luck.
struct World {
    random: RefCell<TestRng>,
    training: Vec<f64>,
    held_out: Vec<f64>,
    repeats: usize,
    /// How much any edit adds to the logarithm of a check's odds.
    effect: f64,
}

impl World {
    fn uniform(&self) -> f64 {
        f64::from(self.random.borrow_mut().next_u32()) / f64::from(u32::MAX)
    }

    fn eases(&self, count: usize) -> Vec<f64> {
        (0..count).map(|_| self.uniform() * 5.0 - 2.5).collect()
    }

    fn scores(&self, eases: &[f64], text: &str) -> Vec<f64> {
        let effect = if text == SOURCE { 0.0 } else { self.effect };
        let mut scores = Vec::new();
        for ease in eases {
            let runs: Vec<_> = (0..self.repeats).map(|_| self.run(ease + effect)).collect();
            scores.push(verdict::mean(&runs));
        }
        scores
    }

    fn run(&self, ease: f64) -> f64 {
        let luck = self.uniform() * 2.0 - 1.0;
        let chance = 1.0 / (1.0 + (-ease - luck).exp());
        let mut passed: u32 = 0;
        for _ in 0..CHECKS {
            if self.uniform() < chance {
                passed += 1;
            }
        }
        f64::from(passed) / f64::from(CHECKS)
    }
}

impl Trainer for World {
    const CASES: &str = "tasks";

    fn rewriter_label(&self) -> String {
        "simulated".into()
    }

    fn try_out(&self, text: &str) -> Result<Vec<Attempt>> {
        let attempt = |score| Attempt {
            score,
            complaint: "It failed.".into(),
        };
        Ok(self
            .scores(&self.training, text)
            .into_iter()
            .map(attempt)
            .collect())
    }

    fn propose(&self, _best: &str, _feedback: &str) -> Result<Vec<Edit>> {
        Ok(vec![Edit {
            op: Operation::Append,
            target: None,
            content: Some(format!("Mind step {}.", self.uniform())),
        }])
    }

    fn test(&self, candidate: &str, source: &str) -> Result<[Vec<f64>; 2]> {
        Ok([candidate, source].map(|text| self.scores(&self.held_out, text)))
    }

    fn score(&self, comparison: Comparison, training: Training) -> Score {
        Score::Tasks(Proof {
            agent: Agent::Claude,
            comparison,
            possible_loss: None,
            training: Some(training),
        })
    }
}

/// The share of loops of five rounds that end with an accepted edit.
fn acceptance(held_out: usize, repeats: usize, effect: f64) -> f64 {
    let random = TestRng::from_seed(RngAlgorithm::ChaCha, &[7; 32]);
    let mut world = World {
        random: random.into(),
        training: Vec::new(),
        held_out: Vec::new(),
        repeats,
        effect,
    };
    let mut accepted = 0;
    for _ in 0..LOOPS {
        world.training = world.eases(7);
        world.held_out = world.eases(held_out);
        if let Trained::Edited(candidate, score) =
            train(SOURCE, 5, &world, &Monitor::default()).unwrap()
            && let Decision::Accepted(_) = gate::judge(SOURCE, &candidate, &score)
        {
            accepted += 1;
        }
    }
    f64::from(accepted) / LOOPS as f64
}

#[test]
fn a_useless_edit_is_accepted_at_most_one_time_in_ten() {
    for (held_out, repeats) in [(5, 1), (5, 3), (10, 3)] {
        let share = acceptance(held_out, repeats, 0.0);
        assert!(share <= 0.1, "{held_out} tasks, {repeats} repeats: {share}");
    }
}

#[test]
fn a_large_gain_is_mostly_accepted() {
    let share = acceptance(10, 3, 1.5);
    assert!(share > 0.8, "{share}");
}
