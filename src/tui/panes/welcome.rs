//! What the Prompt pane shows while no skill is selected.

use super::tree::Tree;
use crate::{
    core::sys::text,
    tui::{
        keymap::{Action, Keymap},
        text::{Doc, span},
        theme,
        workers::Snapshot,
    },
};

pub fn doc(snapshot: &Snapshot, tree: &Tree, keymap: &Keymap) -> Doc {
    let (mut doc, deck) = (Doc::default(), &snapshot.deck);
    let offer = |doc: &mut Doc, action, what: &str| {
        doc.hanging(
            [span(&format!("{:>6}  ", keymap.key(action)), theme::KEY)],
            [span(what, theme::PLAIN)],
        )
    };
    if let Some(group) = tree.group(snapshot) {
        doc.heading(&group.label);
        doc.text(&text::count(group.skills, "skill"), theme::QUIET);
        doc.gap();
        offer(&mut doc, Action::Open, "fold or unfold");
        offer(&mut doc, Action::Mark, "mark them all");
    } else if !deck.skills().is_empty() {
        doc.heading("No skill matches the filter");
        doc.gap();
        offer(&mut doc, Action::Back, "clear it");
        offer(&mut doc, Action::Search, "search by task instead");
    } else if snapshot.is_complete {
        doc.heading("No skills yet");
        doc.text(
            "A skill is a folder with a SKILL.md that teaches a coding agent one job.",
            theme::PLAIN,
        );
        doc.gap();
        offer(
            &mut doc,
            Action::Open,
            "open the demo, which touches none of your files",
        );
        offer(
            &mut doc,
            Action::Install,
            "install from a folder, a git repository or an archive",
        );
        offer(&mut doc, Action::New, "write a new skill");
        deck.listing
            .inventory
            .problems
            .iter()
            .for_each(|finding| doc.problem(&finding.problem));
        doc.heading("Where it looked");
        for roots in deck
            .listing
            .inventory
            .layout
            .notable_roots(deck.env())
            .chunk_by(|a, b| a.scope == b.scope)
        {
            let paths: Vec<_> = roots
                .iter()
                .map(|root| deck.env().short(&root.path))
                .collect();
            doc.hanging(
                [span(&format!("{:8}", roots[0].scope), theme::PLAIN)],
                [span(&paths.join("  "), theme::QUIET)],
            );
        }
    }
    doc
}
