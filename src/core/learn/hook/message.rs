//! What a hook tells the model, cut to what the agent takes.

use crate::core::{agent::running::hooks::Capacity, learn::memory::Memory, sys::env::Env};

/// One skill's learnings, as the model gets them.
pub struct Message {
    pub text: String,
    /// The positions of the learnings that did not fit.
    pub left_out: Vec<usize>,
}

impl Message {
    /// The whole section if it fits. Otherwise it has the newest learnings that do, and says where the rest are.
    pub fn new(env: &Env, memory: &Memory, capacity: Capacity) -> Self {
        let opening = format!("{}\n\n", memory.introduction(env));

        let whole = format!("{opening}{}", memory.section().trim());
        if capacity.size_of(&whole) <= capacity.limit() {
            return Self {
                text: whole,
                left_out: Vec::new(),
            };
        }

        let path = memory
            .winner()
            .map(|file| file.path.display().to_string())
            .unwrap_or_default();
        let closing =
            format!("\nNot all of them fit here. Read the rest in {path} before you go on.");
        let mut room = capacity.after(&opening).after(&closing);
        let mut bullets = Vec::new();
        let mut left_out = Vec::new();
        for (position, learning) in memory.learnings().iter().enumerate().rev() {
            let bullet = format!("- {}\n", learning.text.replace('\n', "\n  "));
            if room.size_of(&bullet) <= room.limit() {
                room = room.after(&bullet);
                bullets.push(bullet);
            } else {
                left_out.push(position);
            }
        }
        bullets.reverse();
        left_out.reverse();

        let mut text = opening + &bullets.concat();
        if !left_out.is_empty() {
            text += &closing;
        }
        Self { text, left_out }
    }
}
