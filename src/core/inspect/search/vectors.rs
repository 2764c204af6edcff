//! Getting search by meaning ready: loading the model, and making the vectors that are missing.

use super::{Searcher, gists_of, meaning::Meaning};
use crate::core::{
    agent::Listing,
    measure::optimize::Store,
    sys::{
        env::Env,
        error::{Error, ErrorKind, Result},
        monitor::Monitor,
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
    NoModel,
    /// This many skills have no vector, which is too many to make now.
    TooManyMissing(usize),
    Broken(Error),
}

/// Makes every missing vector of a view's skills. With a store, optimized texts stand in for their sources.
pub fn make_all(
    env: &Env,
    listing: &Listing,
    store: Option<&Store>,
    monitor: &Monitor,
) -> Result<Readiness> {
    let texts_to_encode = || Ok(gists_of(listing, store));
    prepare_for(env, texts_to_encode, Effort::All, monitor)
}

/// Gets ready for some skills. Only a cancellation is an error.
///
/// `texts_to_encode` gives the texts that need a vector, and is called only if there is a model.
pub fn prepare_for(
    env: &Env,
    texts_to_encode: impl FnOnce() -> Result<Vec<String>>,
    effort: Effort,
    monitor: &Monitor,
) -> Result<Readiness> {
    finish(Meaning::open(env), texts_to_encode, effort, monitor)
}

/// Prepares for one query. Loading the model and encoding the query run beside `index`, since both take about as long.
pub fn prepare_beside(
    env: &Env,
    query: &str,
    index: impl FnOnce() -> Result<Searcher> + Send,
    effort: Effort,
    monitor: &Monitor,
) -> Result<(Searcher, Readiness)> {
    let open = || {
        let meaning = Meaning::open(env)?;
        if let Some(meaning) = &meaning {
            meaning.vector_of_query(query.trim())?;
        }
        Ok(meaning)
    };
    let (searcher, opened) = rayon::join(index, open);
    let searcher = searcher?;
    let readiness = finish(opened, || Ok(searcher.texts_to_encode()), effort, monitor)?;
    Ok((searcher, readiness))
}

fn finish(
    opened: Result<Option<Meaning>>,
    texts_to_encode: impl FnOnce() -> Result<Vec<String>>,
    effort: Effort,
    monitor: &Monitor,
) -> Result<Readiness> {
    match opened.and_then(|meaning| make_missing(meaning, texts_to_encode, effort, monitor)) {
        Err(error) if error.kind != ErrorKind::Cancelled => Ok(Readiness::Broken(error)),
        outcome => outcome,
    }
}

fn make_missing(
    meaning: Option<Meaning>,
    texts_to_encode: impl FnOnce() -> Result<Vec<String>>,
    effort: Effort,
    monitor: &Monitor,
) -> Result<Readiness> {
    let Some(meaning) = meaning else {
        return Ok(Readiness::NoModel);
    };
    if let Some(warning) = &meaning.warning {
        monitor.warn(warning.clone());
    }

    let missing = meaning.missing(texts_to_encode()?);
    if missing.len() > QUICK_VECTORS {
        if effort == Effort::Quick {
            return Ok(Readiness::TooManyMissing(missing.len()));
        }
        monitor.say(format!(
            "Making vectors for {}. An interrupted run resumes.",
            text::count(missing.len(), "skill")
        ));
    }
    meaning.make_vectors(&missing, monitor)?;
    Ok(Readiness::Ready(Box::new(meaning)))
}
