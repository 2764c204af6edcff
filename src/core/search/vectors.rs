//! Getting search by meaning ready: loading the model, and making the vectors that are missing.

use super::{Searcher, meaning::Meaning};
use crate::core::{
    host::Listing,
    optimize::Store,
    sys::{
        env::Env,
        error::{Error, ErrorKind, Result},
        task::Task,
        text,
    },
};

/// A search makes this many missing vectors by itself. More would make it wait too long.
const QUICK_VECTORS: usize = 200;

/// How many missing vectors may be made.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Effort {
    /// Only as many as someone who is searching would wait for.
    Quick,
    All,
}

/// Whether search by meaning can be used. Where it cannot, search by words still works.
pub enum Readiness {
    Ready(Box<Meaning>),
    /// No model is installed.
    NoModel,
    /// This many skills have no vector, which is too many to make now.
    TooManyMissing(usize),
    Broken(Error),
}

/// Gets ready for the skills of a searcher. Only a cancellation is an error.
pub fn prepare(env: &Env, searcher: &Searcher, effort: Effort, task: &Task) -> Result<Readiness> {
    prepare_for(env, || Ok(searcher.texts_to_encode()), effort, task)
}

/// Makes every missing vector of a view's skills. With a store, optimized texts stand in for their sources.
pub fn make_all(
    env: &Env,
    listing: &Listing,
    store: Option<&Store>,
    task: &Task,
) -> Result<Readiness> {
    let texts_to_encode = || Ok(Searcher::for_query(listing, store, "", task)?.texts_to_encode());
    prepare_for(env, texts_to_encode, Effort::All, task)
}

/// `texts_to_encode` gives the texts that need a vector, and is called only if there is a model.
pub fn prepare_for(
    env: &Env,
    texts_to_encode: impl FnOnce() -> Result<Vec<String>>,
    effort: Effort,
    task: &Task,
) -> Result<Readiness> {
    match load_and_make_vectors(env, texts_to_encode, effort, task) {
        Err(error) if error.kind != ErrorKind::Cancelled => Ok(Readiness::Broken(error)),
        outcome => outcome,
    }
}

fn load_and_make_vectors(
    env: &Env,
    texts_to_encode: impl FnOnce() -> Result<Vec<String>>,
    effort: Effort,
    task: &Task,
) -> Result<Readiness> {
    let Some(meaning) = Meaning::open(env)? else {
        return Ok(Readiness::NoModel);
    };
    if let Some(warning) = &meaning.warning {
        task.warn(warning.clone());
    }

    let missing = meaning.missing(texts_to_encode()?);
    if missing.len() > QUICK_VECTORS {
        if effort == Effort::Quick {
            return Ok(Readiness::TooManyMissing(missing.len()));
        }
        task.say(format!(
            "Making vectors for {}. An interrupted run resumes.",
            text::count(missing.len(), "skill")
        ));
    }
    meaning.make_vectors(&missing, task)?;
    Ok(Readiness::Ready(Box::new(meaning)))
}
