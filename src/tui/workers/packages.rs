//! Looking for a monorepo's packages beside the scans, which must not wait for a walk of the whole repository.

use std::{
    path::PathBuf,
    sync::mpsc::{self, Sender},
    thread,
    time::Duration,
};

use super::scanner::Message;
use crate::core::context::Context;
/// How long the first scan of a folder waits. That is enough in most repositories, whose tree then comes whole.
const PATIENCE: Duration = Duration::from_millis(40);

/// A folder, and the packages below it.
pub struct FoundPackages {
    folder: PathBuf,
    packages: Vec<PathBuf>,
}

pub struct PackageSearch {
    latest: Option<FoundPackages>,
    is_running: bool,
    scanner: Sender<Message>,
}

impl PackageSearch {
    pub fn new(scanner: Sender<Message>) -> Self {
        Self {
            latest: None,
            is_running: false,
            scanner,
        }
    }

    /// Gives the packages that are known, and starts to look again.
    pub fn packages(&mut self, context: &Context) -> Vec<PathBuf> {
        let known = self
            .latest
            .as_ref()
            .filter(|latest| latest.folder == context.env.folder());
        let known = known.map(|latest| latest.packages.clone());
        if self.is_running {
            return known.unwrap_or_default();
        }

        self.is_running = true;
        let (early, answer) = mpsc::channel();
        let scanner = self.scanner.clone();
        let own_context = context.clone();
        thread::spawn(move || {
            let packages = own_context.find_packages();
            early.send(packages.clone()).ok();
            let folder = own_context.env.folder().to_owned();
            scanner
                .send(Message::Packages(FoundPackages { folder, packages }))
                .ok();
        });
        let packages = known
            .or_else(|| answer.recv_timeout(PATIENCE).ok())
            .unwrap_or_default();
        self.latest = Some(FoundPackages {
            folder: context.env.folder().to_owned(),
            packages: packages.clone(),
        });
        packages
    }

    /// Takes a search's result, and says whether it calls for another scan.
    pub fn receive(&mut self, found: FoundPackages, context: &Context) -> bool {
        self.is_running = false;
        let is_known = self
            .latest
            .as_ref()
            .is_some_and(|latest| latest.packages == found.packages);
        let is_news = !is_known || found.folder != context.env.folder();
        self.latest = Some(found);
        is_news
    }
}
