//! Whether a difference between two versions is more than chance: the paired sign-flip test.

use serde::{Deserialize, Serialize};

use crate::core::sys::outline::{Section, Tone};

/// The significance level: the share of useless changes that may be called better by chance.
pub const SIGNIFICANCE: f64 = 0.10;
/// The fewest tasks that can give a verdict. With three, the smallest p is 1/8.
pub const FEWEST_TASKS: usize = 4;

/// Differences are counted in whole units. Every number up to ten divides this, so most are exact.
const UNITS: f64 = 2520.0;

/// What the tasks say of a version, compared with another.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Verdict {
    Better,
    Worse,
    Unclear,
    TooFewTasks,
}

impl Verdict {
    pub fn tone(self) -> Tone {
        match self {
            Self::Better => Tone::Good,
            Self::Worse => Tone::Bad,
            Self::Unclear | Self::TooFewTasks => Tone::Warning,
        }
    }
}

/// Two versions' scores on the same tasks, and the verdict.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Comparison {
    pub verdict: Verdict,
    /// The mean of the tasks' scores, from 0 to 1.
    pub score: f64,
    pub baseline_score: f64,
    /// The one-sided p-value: how often chance alone gives so large a difference in the direction that was seen.
    pub p: f64,
    pub tasks: usize,
}

impl Comparison {
    /// Compares the scores of the same tasks, in the same order.
    pub fn of(scores: &[f64], baseline_scores: &[f64]) -> Self {
        let gains = differences(scores, baseline_scores);
        let losses = differences(baseline_scores, scores);
        let p_better = chance_of(&gains);
        let p_worse = chance_of(&losses);
        let verdict = if scores.len() < FEWEST_TASKS {
            Verdict::TooFewTasks
        } else if p_better <= SIGNIFICANCE {
            Verdict::Better
        } else if p_worse <= SIGNIFICANCE {
            Verdict::Worse
        } else {
            Verdict::Unclear
        };
        Self {
            verdict,
            score: mean(scores),
            baseline_score: mean(baseline_scores),
            p: p_better.min(p_worse),
            tasks: scores.len(),
        }
    }

    /// Why the verdict is what it is, as a clause. `cases` says what was compared on, such as "tasks".
    pub fn explanation(&self, cases: &str) -> String {
        let Self {
            p, tasks: count, ..
        } = self;
        match self.verdict {
            Verdict::Better | Verdict::Worse => format!("p = {p:.3} on {count} {cases}"),
            Verdict::Unclear => {
                format!("chance could explain the difference (p = {p:.2} on {count} {cases})")
            }
            Verdict::TooFewTasks => {
                format!("a verdict needs {FEWEST_TASKS} {cases}, and this had {count}")
            }
        }
    }

    /// Adds a row with the verdict and its reason.
    pub fn describe(&self, section: &mut Section, label: &str, cases: &str) {
        let words = format!("{}: {}", self.verdict, self.explanation(cases));
        section.toned(label, words, self.verdict.tone());
    }
}

/// The largest loss of score that these tasks cannot rule out, at the usual significance.
pub fn loss_not_ruled_out(scores: &[f64], baseline_scores: &[f64]) -> f64 {
    // Even if all our tasks agree, a sample this small could miss a change that breaks this share of all possible
    // tasks.
    let unseen = 1.0 - SIGNIFICANCE.powf(1.0 / scores.len() as f64);
    let gains = differences(scores, baseline_scores);
    for points in (unseen * 100.0).ceil() as u32..100 {
        let loss = f64::from(points) / 100.0;
        let gains_over_loss: Vec<_> = gains.iter().map(|gain| gain + loss).collect();
        if chance_of(&gains_over_loss) <= SIGNIFICANCE {
            return loss;
        }
    }
    1.0
}

/// The mean, which is 0 for no values.
pub fn mean(values: &[f64]) -> f64 {
    if values.is_empty() {
        0.0
    } else {
        values.iter().sum::<f64>() / values.len() as f64
    }
}

fn differences(these: &[f64], those: &[f64]) -> Vec<f64> {
    these
        .iter()
        .zip(those)
        .map(|(this, that)| this - that)
        .collect()
}

/// The one-sided p-value: the share of all sign assignments whose sum reaches the observed sum.
fn chance_of(differences: &[f64]) -> f64 {
    // The sum is decided by the total size of the positive ones, whose distribution is built up task by task.
    let mut chances = vec![1.0];
    let mut seen = 0;
    let mut rounding = 0.0;
    for difference in differences {
        let exact = difference.abs() * UNITS;
        let size = exact.round() as usize;
        rounding += (exact - exact.round()).abs();
        if *difference > 0.0 {
            seen += size;
        }
        let mut next = vec![0.0; chances.len() + size];
        for (total, chance) in chances.iter().enumerate() {
            next[total] += chance / 2.0;
            next[total + size] += chance / 2.0;
        }
        chances = next;
    }
    // A sum that misses only through rounding counts as a tie, so that p is never too small.
    let reached = seen.saturating_sub(rounding.round() as usize);
    chances[reached..].iter().sum::<f64>().min(1.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The test as it is defined: by trying every assignment of signs.
    fn by_enumeration(differences: &[f64]) -> f64 {
        let seen: f64 = differences.iter().sum();
        let assignments = 1_u32 << differences.len();
        let mut reaching = 0;
        for signs in 0..assignments {
            let mut sum = 0.0;
            for (position, difference) in differences.iter().enumerate() {
                sum += if signs >> position & 1 == 1 {
                    -difference
                } else {
                    *difference
                };
            }
            if sum >= seen - 1e-9 {
                reaching += 1;
            }
        }
        f64::from(reaching) / f64::from(assignments)
    }

    #[test]
    fn p_is_that_of_trying_every_sign() {
        let sets: [&[f64]; 4] = [
            &[1.0, 1.0, 1.0, 1.0, 0.0],
            &[1.0 / 3.0, 1.0 / 3.0, -2.0 / 3.0, 0.2, 0.5],
            &[
                1.0 / 27.0,
                1.0 / 27.0,
                -2.0 / 27.0,
                4.0 / 11.0,
                -1.0 / 11.0,
                0.9,
            ],
            &[-0.5, -0.25, 0.1],
        ];
        for differences in sets {
            assert!(
                (chance_of(differences) - by_enumeration(differences)).abs() < 1e-12,
                "{differences:?}"
            );
        }
    }

    #[test]
    fn four_tasks_must_differ() {
        let verdict = |scores: &[f64], baseline: &[f64]| Comparison::of(scores, baseline).verdict;
        assert_eq!(verdict(&[1.0; 3], &[0.0; 3]), Verdict::TooFewTasks);
        assert_eq!(verdict(&[1.0; 4], &[0.0; 4]), Verdict::Better);
        assert_eq!(verdict(&[0.0; 4], &[0.1; 4]), Verdict::Worse);
        assert_eq!(
            verdict(&[1.0, 1.0, 1.0, 0.0, 0.0], &[0.0; 5]),
            Verdict::Unclear
        );
    }

    #[test]
    fn tasks_that_all_agree_can_still_miss_a_loss() {
        assert_eq!(loss_not_ruled_out(&[1.0; 5], &[1.0; 5]), 0.37);
        assert_eq!(loss_not_ruled_out(&[1.0; 20], &[1.0; 20]), 0.11);
    }
}
