//! What the Prompt pane shows while no skill is selected.

use super::tree::Tree;
use crate::{
    core::sys::text,
    tui::{
        keymap::{AppAction, Keymap, ListAction, Movement},
        snapshot::{ScanState, Snapshot},
        text::{Doc, span},
        theme,
    },
};

/// Describes the selected group, or says why there is nothing to select and what to do.
pub fn doc(snapshot: &Snapshot, tree: &Tree, keys: &Keymap) -> Doc {
    let mut doc = Doc::default();
    if let Some(group) = tree.selected_group() {
        doc.heading(&group.label);
        doc.text(&text::count(group.range.len(), "skill"), theme::QUIET);
        doc.gap();
        offer(&mut doc, keys.key(Movement::Open), "fold or unfold");
        offer(&mut doc, keys.key(ListAction::Mark), "mark them all");
    } else if !snapshot.skills().is_empty() {
        doc.heading("No skill matches the filter");
        doc.gap();
        offer(&mut doc, keys.key(Movement::Back), "clear it");
        offer(
            &mut doc,
            keys.key(AppAction::Search),
            "search by task instead",
        );
    } else if snapshot.state != ScanState::Partial {
        doc.heading("No skills yet");
        doc.text(
            "A skill is a folder with a SKILL.md that teaches a coding agent one job.",
            theme::PLAIN,
        );
        doc.gap();
        offer(
            &mut doc,
            keys.key(Movement::Open),
            "open the demo, which touches none of your files",
        );
        offer(
            &mut doc,
            keys.key(AppAction::Install),
            "install from a folder, a git repository or an archive",
        );
        offer(&mut doc, keys.key(AppAction::New), "write a new skill");
        if snapshot.deck.listing.inventory.layout.repository.is_none() {
            offer(
                &mut doc,
                keys.key(AppAction::LookBelow),
                "look for skills anywhere below this folder",
            );
        }
        add_roots(&mut doc, snapshot);
    }
    doc
}

fn offer(doc: &mut Doc, key: &str, what: &str) {
    doc.hanging(
        [span(&format!("{key:>6}  "), theme::KEY)],
        [span(what, theme::PLAIN)],
    );
}

/// Adds where skills were looked for, and what is wrong with those places.
fn add_roots(doc: &mut Doc, snapshot: &Snapshot) {
    let env = snapshot.deck.env();
    let inventory = &snapshot.deck.listing.inventory;
    for found in &inventory.problems {
        doc.problem(&found.problem);
    }
    doc.heading("Where it looked");
    for roots in inventory
        .layout
        .notable_roots(env)
        .chunk_by(|a, b| a.scope == b.scope)
    {
        let paths: Vec<_> = roots.iter().map(|root| env.short(&root.path)).collect();
        doc.hanging(
            [span(&format!("{:8}", roots[0].scope), theme::PLAIN)],
            [span(&paths.join("  "), theme::QUIET)],
        );
    }
}
