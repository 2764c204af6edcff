//! The whole loop on simulated tasks, to count how often it accepts an edit.

use proptest::{
    prelude::Rng,
    test_runner::{RngAlgorithm, TestRng},
};

use super::{Edit, Outcome, Trainer, edit::Operation, improve};
use crate::core::{
    measure::bench::{Comparison, Verdict, verdict},
    sys::error::Result,
};

const SOURCE: &str = "---\nname: kiln\ndescription: Fires pots.\n---\nFire slowly.\n";
const LOOPS: usize = 300;
const CHECKS: u32 = 5;

/// An agent that passes each check by chance. Tasks differ in how hard they are, and runs in their luck.
struct World {
    random: TestRng,
    training: Vec<f64>,
    repeats: usize,
    /// How much any edit adds to the logarithm of a check's odds.
    effect: f64,
}

impl World {
    fn uniform(&mut self) -> f64 {
        f64::from(self.random.next_u32()) / f64::from(u32::MAX)
    }

    fn eases(&mut self, count: usize) -> Vec<f64> {
        (0..count).map(|_| self.uniform() * 5.0 - 2.5).collect()
    }

    fn scores(&mut self, eases: &[f64], text: &str) -> Vec<f64> {
        let effect = if text == SOURCE { 0.0 } else { self.effect };
        let mut scores = Vec::new();
        for ease in eases {
            let runs: Vec<_> = (0..self.repeats).map(|_| self.run(ease + effect)).collect();
            scores.push(verdict::mean(&runs));
        }
        scores
    }

    fn run(&mut self, ease: f64) -> f64 {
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
    fn try_out(&mut self, text: &str) -> Result<Vec<Outcome>> {
        let scores = self.scores(&self.training.clone(), text);
        Ok(scores
            .into_iter()
            .map(|score| Outcome {
                score,
                complaint: "It failed.".into(),
            })
            .collect())
    }

    fn propose(&mut self, round: usize, _question: &str) -> Result<Vec<Edit>> {
        Ok(vec![Edit {
            op: Operation::Append,
            target: None,
            content: Some(format!("Mind step {round}.")),
        }])
    }
}

/// The share of loops of five rounds that end with an accepted edit.
fn acceptance(held_out: usize, repeats: usize, effect: f64) -> f64 {
    let random = TestRng::from_seed(RngAlgorithm::ChaCha, &[7; 32]);
    let mut world = World {
        random,
        training: Vec::new(),
        repeats,
        effect,
    };
    let mut accepted = 0;
    for _ in 0..LOOPS {
        world.training = world.eases(7);
        let (best, _) = improve(SOURCE, 5, &mut world).unwrap();
        let eases = world.eases(held_out);
        let comparison =
            Comparison::of(&world.scores(&eases, &best), &world.scores(&eases, SOURCE));
        if best != SOURCE && comparison.verdict == Verdict::Better {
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
