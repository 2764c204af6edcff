//! Answering searches. The index is built on the first one, and vectors are made in the background meanwhile.

use std::{
    sync::{
        Arc,
        mpsc::{self, Sender},
    },
    thread::{self, JoinHandle},
};

use super::{Snapshot, guarded};
use crate::{
    core::{
        host::Skill,
        search::{
            Passage, Searcher,
            meaning::{self, Meaning},
        },
        sys::{error::Result, task::Task},
    },
    tui::step::Event,
};

const MOST_HITS: usize = 30;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Question {
    pub words: String,
    pub optimized: bool,
}

#[derive(Debug, Clone)]
pub struct Results {
    pub question: Question,
    pub hits: Vec<(Skill, Passage)>,
    /// How the ranking was made, or what went wrong.
    pub method: String,
    pub offers_download: bool,
}

pub enum Message {
    Ask(Arc<Snapshot>, Question),
    /// Done and total.
    Learned(u64, u64),
    LearningEnded(Result<()>),
}

#[derive(Default)]
pub struct SearchWorker {
    /// With the world and the choice of texts that it was built for.
    searcher: Option<(u64, bool, Searcher)>,
    meaning: Option<Arc<Meaning>>,
    learner: Option<JoinHandle<()>>,
    /// What to say of the model beside the results.
    remark: Option<String>,
}

pub fn start(events: Sender<Event>) -> Sender<Message> {
    let (sender, messages) = mpsc::channel();
    let own = sender.clone();
    thread::spawn(move || {
        let (mut seeker, mut asked) = (SearchWorker::default(), None);
        while let Ok(first) = messages.recv() {
            for message in std::iter::once(first).chain(messages.try_iter()) {
                match message {
                    Message::Ask(snapshot, question) => {
                        asked = Some((Arc::downgrade(&snapshot), Some(snapshot), question))
                    }
                    Message::Learned(done, total) => {
                        seeker.remark = Some(format!("making vectors, {done} of {total}"))
                    }
                    Message::LearningEnded(outcome) => {
                        seeker.remark = outcome.err().map(|error| error.message)
                    }
                }
            }
            // An old world is not kept alive for a search that has been closed.
            let Some((snapshot, question)) = asked.as_mut().and_then(|(weak, fresh, question)| {
                Some((fresh.take().or_else(|| weak.upgrade())?, question.clone()))
            }) else {
                continue;
            };
            let failed = |error: crate::Error| {
                Event::Found(Results {
                    question: question.clone(),
                    hits: Vec::new(),
                    method: error.message,
                    offers_download: false,
                })
            };
            let answer = |seeker: &mut SearchWorker| {
                drop(
                    events.send(
                        guarded(|| seeker.answer(&snapshot, &question))
                            .map_or_else(failed, Event::Found),
                    ),
                )
            };
            // Words answer first, since the model takes a moment to load.
            answer(&mut seeker);
            if seeker.learn(&snapshot, &own) {
                answer(&mut seeker);
            }
        }
    });
    sender
}

impl SearchWorker {
    pub fn answer(&mut self, snapshot: &Snapshot, question: &Question) -> Result<Results> {
        let earlier = self.searcher.take();
        let searcher = match earlier {
            Some((number, optimized, searcher))
                if (number, optimized) == (snapshot.number, question.optimized) =>
            {
                searcher
            }
            _ => {
                self.learner.take_if(|learner| learner.is_finished());
                Searcher::build(
                    &snapshot.deck.listing,
                    question.optimized.then_some(&snapshot.deck.store),
                    earlier.as_ref().map(|earlier| &earlier.2),
                    &Task::default(),
                )?
            }
        };
        let (_, _, searcher) =
            self.searcher
                .insert((snapshot.number, question.optimized, searcher));
        let hits = if question.words.trim().is_empty() {
            Vec::new()
        } else {
            searcher.search(&question.words, self.meaning.as_deref(), MOST_HITS)?
        };
        let method = format!(
            "by words{}{}",
            if self.meaning.is_some() {
                " and meaning"
            } else {
                ""
            },
            self.remark
                .as_ref()
                .map(|remark| format!(" · {remark}"))
                .unwrap_or_default()
        );
        let hits = hits
            .into_iter()
            .map(|hit| (searcher.passage(&hit, &question.words), hit.skill))
            .map(|(passage, skill)| (skill, passage))
            .collect();
        Ok(Results {
            question: question.clone(),
            hits,
            method,
            offers_download: cfg!(feature = "meaning")
                && meaning::installed(snapshot.deck.env()).is_none(),
        })
    }

    /// Loads the model if there is one, and starts on the missing vectors. Says whether the answer would now differ.
    fn learn(&mut self, snapshot: &Snapshot, messages: &Sender<Message>) -> bool {
        let was = (self.meaning.is_some(), self.remark.clone());
        if self.meaning.is_none() && self.remark.is_none() {
            match guarded(|| Meaning::open(snapshot.deck.env())) {
                Ok(meaning) => {
                    (self.remark, self.meaning) = (
                        meaning.as_ref().and_then(|meaning| meaning.warning.clone()),
                        meaning.map(Arc::new),
                    )
                }
                Err(error) => self.remark = Some(error.message),
            }
        }
        if let (Some(meaning), Some((.., searcher)), None) =
            (self.meaning.clone(), &self.searcher, &self.learner)
        {
            let (gists, progress, ended) = (searcher.gists(), messages.clone(), messages.clone());
            let task = Task::default().heard_by(move |now| {
                now.steps
                    .into_iter()
                    .for_each(|(done, total)| drop(progress.send(Message::Learned(done, total))))
            });
            self.learner = Some(thread::spawn(move || {
                let missing = meaning.missing(gists);
                if !missing.is_empty() {
                    ended
                        .send(Message::LearningEnded(guarded(|| {
                            meaning.learn(&missing, &task)
                        })))
                        .ok();
                }
            }));
        }
        was != (self.meaning.is_some(), self.remark.clone())
    }
}
