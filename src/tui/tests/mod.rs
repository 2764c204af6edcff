//! The browser on the demo.

mod activity;
mod bench;
mod browser;
mod first_minutes;
mod flows;
mod jobs;
mod learnings;
mod library;
#[path = "../../../tests/support/programs.rs"]
mod programs;
mod random;
mod sources;

use self::browser::Browser;

#[test]
fn the_first_screens_look_like_this() {
    insta::assert_snapshot!("four_panes", Browser::new(110, 30).screen());
    insta::assert_snapshot!("tabs_on_memory", Browser::new(80, 24).press("3").screen());
    insta::assert_snapshot!("budget", Browser::new(100, 30).press("C").screen());
    insta::assert_snapshot!("doctor", Browser::new(100, 30).press("D").screen());
    insta::assert_snapshot!("learnings", Browser::new(100, 30).press("I").screen());
    insta::assert_snapshot!(
        "agent_matrix",
        Browser::new(120, 44).press("/ship\n[2z").screen()
    );
}
