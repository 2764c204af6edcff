//! Asking before the user's agent is run, which costs them money.

use super::Console;
use crate::core::{
    agent::Agent,
    context::Context,
    model::Model,
    sys::error::{Error, Result},
};

impl Console {
    /// Fails unless the user agrees to the runs that they have just been told of.
    pub fn ask_to_spend(&mut self) -> Result<()> {
        if self.yes {
            return Ok(());
        }
        if !self.is_interactive() {
            let error = Error::failed(
                "running your agent needs your consent, and there is no terminal to ask on",
            );
            return Err(error.hint("Pass --yes to run it."));
        }
        if !self.hears_yes("Go ahead?") {
            return Err(Error::refused("nothing was run"));
        }
        Ok(())
    }

    /// Gives a context with a model. Where none is set up, the user is asked whether their agent may stand in.
    pub fn offer_agent_as_model(
        &mut self,
        context: &Context,
        named: Option<Agent>,
    ) -> Result<Context> {
        let agent = Model::stand_in(context, named)?;
        if let Some(agent) = agent {
            self.note(format!(
                "No model is set up. {} can stand in, on your login and with its tools off.",
                agent.title()
            ));
            self.ask_to_spend()?;
        }
        Ok(context.with_agent_as_model(agent))
    }
}
