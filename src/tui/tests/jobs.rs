//! Slow jobs: they run side by side, leave the browser usable, and end only when asked to.

use super::browser::{Browser, SlowJobs};

fn with_held_jobs() -> Browser {
    let mut browser = Browser::new(140, 40);
    browser.slow_jobs = SlowJobs::Held(Vec::new());
    browser
}

#[test]
fn two_jobs_run_while_the_user_browses_and_their_dialogs_take_turns() {
    let mut browser = with_held_jobs();
    browser
        .press("HP")
        .sees("Looking for updates +1 more")
        .press("j");
    assert_eq!(browser.selected_name(), "migrations");

    browser
        .press("aVent")
        .finish_held_jobs()
        .sees("Add a learning");
    browser
        .press("\n")
        .press("j")
        .sees("2 results ready")
        .press("W")
        .sees("History of")
        .press("\x1b")
        .sees("Update");
}

#[test]
fn the_same_job_does_not_start_twice() {
    with_held_jobs()
        .press("HH")
        .sees("This is already going on: Reading the history.");
}

#[test]
fn escape_alone_never_cancels() {
    let mut browser = with_held_jobs();
    browser
        .press("H\x1b")
        .sees("Work that is going on")
        .press("\x1b\x1b\x1b");
    browser.finish_held_jobs().sees("History of");
}

#[test]
fn each_job_has_its_own_cancel() {
    let mut browser = with_held_jobs();
    browser
        .press("HP\x18")
        .sees("Reading the history")
        .press("\n")
        .finish_held_jobs();
    browser.sees("Update").press("\x1b");
    assert!(browser.state.dialogs.is_empty());
}

#[test]
fn a_form_gives_way_to_its_slow_job_and_comes_back_if_that_fails() {
    let mut browser = with_held_jobs();
    browser.press("ii~/nowhere\n1j");
    assert_eq!(browser.selected_name(), "migrations");
    browser
        .finish_held_jobs()
        .press("W")
        .sees("~/nowhere")
        .sees("does not exist");
}

#[test]
fn the_demo_is_not_left_while_work_goes_on() {
    with_held_jobs()
        .press("H?demo\n")
        .sees("work is still going on");
}

#[test]
fn ctrl_c_cancels_work_before_it_quits() {
    let mut browser = with_held_jobs();
    browser.press("H\x03").finish_held_jobs().sees("Cancelled.");
    assert!(!browser.has_quit);

    assert!(browser.press("\x03").has_quit);
}
