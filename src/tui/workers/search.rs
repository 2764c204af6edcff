//! Answering searches. The index is built on the first one, and vectors are made in the background meanwhile.

use std::{
    sync::{
        Arc, Weak, mpsc,
        mpsc::{Receiver, Sender},
    },
    thread,
    thread::JoinHandle,
};

use super::catch_panic;
use crate::{
    core::{
        agent::Skill,
        inspect::search::{Passage, Searcher, meaning, meaning::Meaning},
        sys::{error::Result, monitor::Monitor},
    },
    tui::{snapshot::Snapshot, step::Event},
};

const MAX_HITS: usize = 30;

/// What the user is searching for.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Question {
    pub words: String,
    /// Whether accepted optimized texts stand in for their sources.
    pub in_optimized: bool,
}

#[derive(Debug, Clone)]
pub struct Results {
    pub question: Question,
    /// The best skills, each with the part of it that matches best.
    pub hits: Vec<(Skill, Passage)>,
    /// How the ranking was made, or what went wrong.
    pub status_line: String,
    /// Whether search by meaning could be had by downloading its model.
    pub offers_download: bool,
}

pub enum Message {
    Ask(Arc<Snapshot>, Question),
    VectorsMade { done: u64, total: u64 },
    VectorsFinished(Result<()>),
}

struct BuiltSearcher {
    snapshot_id: u64,
    in_optimized: bool,
    searcher: Searcher,
}

/// What is kept from one search to the next.
#[derive(Default)]
pub struct SearchWorker {
    built: Option<BuiltSearcher>,
    meaning: Option<Arc<Meaning>>,
    /// Whether `built` may have texts that have not yet been passed to `vector_maker`.
    has_new_texts: bool,
    /// The thread that makes missing vectors.
    vector_maker: Option<JoinHandle<()>>,
    /// The embedding model's progress or trouble, shown beside the results. Once it is set, loading is not tried again.
    model_note: Option<String>,
}

pub fn start(events: Sender<Event>) -> Sender<Message> {
    let (sender, messages) = mpsc::channel();
    let to_self = sender.clone();
    thread::spawn(move || SearchWorker::default().run(&messages, &to_self, &events));
    sender
}

impl SearchWorker {
    /// Answers the newest question, and answers it again whenever more vectors have been made.
    fn run(
        &mut self,
        messages: &Receiver<Message>,
        to_self: &Sender<Message>,
        events: &Sender<Event>,
    ) {
        let mut question = Question::default();
        // An old snapshot is not kept alive for a search that has been closed.
        let mut asked_about = Weak::new();
        while let Ok(first) = messages.recv() {
            let mut snapshot = asked_about.upgrade();
            for message in std::iter::once(first).chain(messages.try_iter()) {
                match message {
                    Message::Ask(newest, asked) => {
                        asked_about = Arc::downgrade(&newest);
                        snapshot = Some(newest);
                        question = asked;
                    }
                    Message::VectorsMade { done, total } => {
                        self.model_note = Some(format!("making vectors, {done} of {total}"))
                    }
                    Message::VectorsFinished(outcome) => {
                        self.vector_maker = None;
                        self.model_note = outcome.err().map(|error| error.message)
                    }
                }
            }
            let Some(snapshot) = snapshot else {
                continue;
            };

            // The results by words are sent first, since the embedding model is slow to load.
            events
                .send(Event::Searched(self.answer(&snapshot, &question)))
                .ok();
            let answer_has_changed = self.load_model(&snapshot);
            self.start_making_vectors(to_self);
            if answer_has_changed {
                events
                    .send(Event::Searched(self.answer(&snapshot, &question)))
                    .ok();
            }
        }
    }

    /// Answers one question with what is at hand.
    pub fn answer(&mut self, snapshot: &Snapshot, question: &Question) -> Results {
        let (hits, status_line) = match catch_panic(|| self.hits(snapshot, question)) {
            Ok(hits) => (hits, self.status_line()),
            Err(error) => (Vec::new(), error.message),
        };
        let offers_download =
            cfg!(feature = "meaning") && meaning::installed(snapshot.deck.env()).is_none();
        Results {
            question: question.clone(),
            hits,
            status_line,
            offers_download,
        }
    }

    fn hits(&mut self, snapshot: &Snapshot, question: &Question) -> Result<Vec<(Skill, Passage)>> {
        let built = match self.built.take() {
            Some(built)
                if built.snapshot_id == snapshot.id
                    && built.in_optimized == question.in_optimized =>
            {
                built
            }
            earlier => self.build(snapshot, question, earlier)?,
        };
        let searcher = &self.built.insert(built).searcher;

        let mut hits = Vec::new();
        if !question.words.trim().is_empty() {
            for hit in searcher.search(&question.words, self.meaning.as_deref(), MAX_HITS)? {
                let passage = searcher.passage(&hit, &question.words);
                hits.push((hit.skill, passage));
            }
        }
        Ok(hits)
    }

    fn build(
        &mut self,
        snapshot: &Snapshot,
        question: &Question,
        earlier: Option<BuiltSearcher>,
    ) -> Result<BuiltSearcher> {
        self.has_new_texts = true;
        let deck = &snapshot.deck;
        let store = question.in_optimized.then_some(&deck.store);
        let earlier = earlier.as_ref().map(|earlier| &earlier.searcher);
        Ok(BuiltSearcher {
            snapshot_id: snapshot.id,
            in_optimized: question.in_optimized,
            searcher: Searcher::build(&deck.listing, store, earlier, &Monitor::default())?,
        })
    }

    fn status_line(&self) -> String {
        let status_line = if self.meaning.is_some() {
            "by words and meaning"
        } else {
            "by words"
        };
        match &self.model_note {
            Some(model_note) => format!("{status_line} · {model_note}"),
            None => status_line.to_owned(),
        }
    }

    /// Loads the model if there is one and it has not been tried. Says whether an answer would now differ.
    fn load_model(&mut self, snapshot: &Snapshot) -> bool {
        if self.meaning.is_some() || self.model_note.is_some() {
            return false;
        }
        match catch_panic(|| Meaning::open(snapshot.deck.env())) {
            Ok(None) => return false,
            Ok(Some(meaning)) => {
                self.model_note = meaning.warning.clone();
                self.meaning = Some(Arc::new(meaning));
            }
            Err(error) => self.model_note = Some(error.message),
        }
        true
    }

    fn start_making_vectors(&mut self, to_self: &Sender<Message>) {
        if self.has_new_texts
            && self
                .vector_maker
                .as_ref()
                .is_none_or(JoinHandle::is_finished)
            && let Some(meaning) = self.meaning.clone()
            && let Some(built) = &self.built
        {
            self.has_new_texts = false;
            let texts = built.searcher.texts_to_encode();
            let messages = to_self.clone();
            self.vector_maker = Some(thread::spawn(move || {
                make_vectors(&meaning, texts, &messages)
            }));
        }
    }
}

fn make_vectors(meaning: &Meaning, texts: Vec<String>, messages: &Sender<Message>) {
    let missing = meaning.missing(texts);
    if missing.is_empty() {
        return;
    }
    let progress_messages = messages.clone();
    let monitor = Monitor::default().on_progress(move |progress| {
        if let Some((done, total)) = progress.steps {
            progress_messages
                .send(Message::VectorsMade { done, total })
                .ok();
        }
    });
    let outcome = catch_panic(|| meaning.make_vectors(&missing, &monitor));
    messages.send(Message::VectorsFinished(outcome)).ok();
}
