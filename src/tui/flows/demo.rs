//! Entering the demo.

use std::sync::Arc;

use crate::{
    core::{demo::Demo, sys::error::Result},
    tui::{
        jobs::{Job, Work},
        step::Step,
    },
};

pub fn enter() -> Step {
    Step::work(UnpackDemo)
}

struct UnpackDemo;

impl Job for UnpackDemo {
    fn run(&self, work: &Work) -> Result<Vec<Step>> {
        let vars = work
            .env()
            .vars()
            .map(|(name, value)| (name.clone(), value.clone()));
        Ok(vec![Step::EnterDemo(Arc::new(Demo::unpack(vars)?))])
    }
}
