//! The figures of `docs/performance.md`, on generated skills: `cargo bench`.
//! With `SKLS` set to that program's path, it is measured in the same run.
//! Every time is in milliseconds.

#[path = "../support/mod.rs"]
mod support;

use std::{
    fs,
    hint::black_box,
    process::Stdio,
    time::{Duration, Instant},
};

use support::*;

/// The roots over which the generated skills are spread.
const ROOTS: [&str; 4] = [
    "up/repo/.claude/skills",
    "up/repo/.agents/skills",
    "home/.claude/skills",
    "home/.agents/skills",
];

/// How long the browser must print nothing for a frame to count as finished.
const QUIET: Duration = Duration::from_millis(40);

/// The number of skills at which search, and the program in `SKLS`, are measured too.
const MAIN_COUNT: usize = 10_000;

/// The end of the header's gauge, which shows only once the scan is complete.
const ALL_SHOWN: &str = "/30k";

const CTRL_U: &str = "\x15";

const SYLLABLES: [&str; 16] = [
    "ka", "lo", "mi", "ren", "tu", "sa", "vel", "do", "ni", "por", "ge", "bu", "xa", "fi", "om",
    "hu",
];

/// A source of made-up words, of which a few are common and most are rare, as in real text.
/// It gives the same words in every run.
struct Words {
    state: u64,
}

impl Words {
    const VOCABULARY: f64 = 30_000.0;

    fn new() -> Self {
        Self { state: 1 }
    }

    /// Gives a number from 0 up to 1, from the top bits of Knuth's linear congruential generator.
    fn random_fraction(&mut self) -> f64 {
        const MULTIPLIER: u64 = 6_364_136_223_846_793_005;
        const INCREMENT: u64 = 1_442_695_040_888_963_407;
        const BITS: u32 = 24;

        self.state = self.state.wrapping_mul(MULTIPLIER).wrapping_add(INCREMENT);
        let top_bits = self.state >> (u64::BITS - BITS);
        top_bits as f64 / f64::from(1_u32 << BITS)
    }

    /// Picks a word by its rank, and spells that number with syllables for digits.
    fn word(&mut self) -> String {
        let base = SYLLABLES.len();
        let rank = Self::VOCABULARY.powf(self.random_fraction()) as usize;

        // Adding the base gives every word at least two syllables.
        let mut digits = rank + base;
        let mut word = String::new();
        while digits > 0 {
            word.push_str(SYLLABLES[digits % base]);
            digits /= base;
        }
        word
    }

    fn phrase(&mut self, word_count: usize) -> String {
        let words: Vec<String> = (0..word_count).map(|_| self.word()).collect();
        words.join(" ")
    }

    /// Makes a Markdown section with a paragraph, a list and some code.
    fn section(&mut self) -> String {
        let title = self.phrase(3);
        let paragraph = self.phrase(70);
        let first = self.phrase(15);
        let second = self.phrase(15);
        let code = self.phrase(6);
        format!(
            "## {title}\n\n{paragraph}.\n\n- {first}\n- {second}\n\n```sh\necho {code}\n```\n\n"
        )
    }

    /// Makes a skill's body of about 8 KB, the median of public skills.
    fn body(&mut self) -> String {
        (0..11).map(|_| self.section()).collect()
    }
}

/// Makes a sandbox with this many generated skills, and "kiln" with a memory file.
fn sandbox_with_skills(count: usize) -> Sandbox {
    let sandbox = Sandbox::new();
    let mut words = Words::new();
    let bodies: Vec<String> = (0..1000).map(|_| words.body()).collect();

    for number in 0..count {
        let root = ROOTS[number % ROOTS.len()];
        let name = format!("{}-{number}", words.word());
        let description = words.phrase(38);
        let text = skill(&name, &description, &bodies[number % bodies.len()]);
        sandbox.write(&format!("{root}/{name}/SKILL.md"), text);
    }
    sandbox
        .with(KILN, kiln("Body"))
        .with(MEMORY, "## Learnings\n- Vent\n")
}

fn milliseconds_since(began: Instant) -> f64 {
    began.elapsed().as_secs_f64() * 1000.0
}

fn median(runs: usize, mut measure: impl FnMut() -> f64) -> f64 {
    let mut times: Vec<f64> = (0..runs).map(|_| measure()).collect();
    times.sort_by(f64::total_cmp);
    times[runs / 2]
}

/// Times merely reading every SKILL.md on one thread, which is the floor to compare a scan with.
fn time_reading(sandbox: &Sandbox) -> f64 {
    let began = Instant::now();
    for root in ROOTS {
        for folder in fs::read_dir(sandbox.path(root)).unwrap() {
            let path = folder.unwrap().path().join("SKILL.md");
            black_box(fs::read(path)).ok();
        }
    }
    milliseconds_since(began)
}

/// Times one run of the program, with its output thrown away.
fn time_command(sandbox: &Sandbox, args: &[&str]) -> f64 {
    let began = Instant::now();
    let mut command = sandbox.command(&sandbox.binary);
    let status = command.args(args).stdout(Stdio::null()).status().unwrap();
    assert!(status.success());
    milliseconds_since(began)
}

/// Times the hook's delivery of a skill's learnings.
fn time_hook(sandbox: &Sandbox) -> f64 {
    let event = r#"{"hook_event_name": "UserPromptExpansion", "command_name": "kiln"}"#;
    let began = Instant::now();
    let output = sandbox.feed("hook run", event);
    assert!(output.out.contains("Vent"));
    milliseconds_since(began)
}

fn open_browser(sandbox: &Sandbox) -> Terminal {
    Terminal::open(sandbox, &[], 160, 45)
}

/// Opens the browser, and waits until it has nothing left to do.
fn open_idle_browser(sandbox: &Sandbox) -> Terminal {
    let mut terminal = open_browser(sandbox);
    terminal.sees(ALL_SHOWN).settle(Duration::from_secs(2));
    terminal
}

/// Times the browser from its start until it shows a word.
fn time_start(sandbox: &Sandbox, word: &str) -> f64 {
    let began = Instant::now();
    let mut terminal = open_browser(sandbox);
    terminal.sees(word);
    milliseconds_since(began)
}

/// Times a key, up to the first byte of the frame that answers it.
fn time_key(terminal: &mut Terminal, key: &str) -> f64 {
    let began = Instant::now();
    let was_answered = terminal.press(key).read(Duration::from_secs(10));
    assert!(was_answered);
    let took = milliseconds_since(began);

    terminal.settle(QUIET);
    took
}

/// Types a text key by key, and gives the time of the slowest.
fn time_slowest_key(terminal: &mut Terminal, text: &str) -> f64 {
    let mut slowest: f64 = 0.0;
    for key in text.chars() {
        slowest = slowest.max(time_key(terminal, &key.to_string()));
    }
    slowest
}

/// Times a change to the selected skill until it shows. The new text is long in every way.
fn time_changed_file(sandbox: &Sandbox, terminal: &mut Terminal) -> f64 {
    let long_line = "long ".repeat(26_000);
    let many_lines = "A line of ordinary text.\n\n".repeat(6500);
    let body = format!("Changed\n\n{long_line}\n\n{many_lines}");

    let began = Instant::now();
    sandbox.write(KILN, kiln(&body));
    terminal.sees("Changed");
    milliseconds_since(began)
}

/// Times a query that is pasted into the open search, until its results show.
fn time_query(terminal: &mut Terminal) -> f64 {
    terminal.press(CTRL_U).sees("Describe what").settle(QUIET);

    let began = Instant::now();
    terminal.press("\x1b[200~kalo milo renlo tulo\x1b[201~");
    terminal.until("results", |terminal| {
        terminal.contents().matches("/skills").count() > 6
    });
    milliseconds_since(began)
}

/// Reads one number from the status of each of the program's threads.
/// There are none where the system has no `/proc`.
fn thread_figures(terminal: &Terminal, field: &str) -> Vec<f64> {
    let Ok(threads) = fs::read_dir(format!("/proc/{}/task", terminal.pid())) else {
        return Vec::new();
    };
    let mut figures = Vec::new();
    for thread in threads.flatten() {
        if let Ok(status) = fs::read_to_string(thread.path().join("status"))
            && let Some(figure) = status.lines().find_map(|line| figure_in(line, field))
        {
            figures.push(figure);
        }
    }
    figures
}

/// Gives the number in a line of a status file, if it is this field's line.
fn figure_in(line: &str, field: &str) -> Option<f64> {
    let value = line.strip_prefix(field)?;
    value.split_whitespace().next()?.parse().ok()
}

/// Gives the most memory that the program has held, in MiB.
fn peak_memory(terminal: &Terminal) -> f64 {
    match thread_figures(terminal, "VmHWM:").first() {
        Some(kib) => kib / 1024.0,
        None => f64::NAN,
    }
}

/// Counts how often the program's threads have slept and woken.
fn wake_ups(terminal: &Terminal) -> f64 {
    let switches = thread_figures(terminal, "voluntary_ctxt_switches:");
    switches.iter().sum()
}

fn report_commands(sandbox: &Sandbox) {
    let floor = median(7, || time_reading(sandbox));
    let list = median(7, || time_command(sandbox, &["list", "--json"]));
    let hook = median(21, || time_hook(sandbox));
    println!("  floor {floor:.1} ms; list --json {list:.1} ms; hook run {hook:.1} ms");
}

fn report_browser(sandbox: &Sandbox) {
    let mut terminal = open_idle_browser(sandbox);

    let first_frame = median(5, || time_start(sandbox, "Skills"));
    let all_shown = median(5, || time_start(sandbox, ALL_SHOWN));
    println!("  first frame {first_frame:.1} ms; all skills shown {all_shown:.0} ms");

    let key_press = median(41, || time_key(&mut terminal, "j"));
    println!("  key press {key_press:.2} ms");

    report_idling(&mut terminal);

    time_key(&mut terminal, "/");
    let slowest = time_slowest_key(&mut terminal, "kiln");
    println!("  slowest filter keystroke {slowest:.1} ms");

    terminal.press("\r").sees("Fires pots");
    let change = time_changed_file(sandbox, &mut terminal);
    println!("  a changed file shows after {change:.0} ms");

    terminal.settle(Duration::from_secs(1));
    let scroll = median(21, || time_key(&mut terminal, "J"));
    println!("  scrolling its 130,000-character line {scroll:.1} ms");
}

/// Reports what the browser does while it is left alone.
fn report_idling(terminal: &mut Terminal) {
    terminal.settle(Duration::from_secs(1));
    let before = wake_ups(terminal);
    let drew = terminal.read(Duration::from_secs(3));
    let woken = wake_ups(terminal) - before;
    let memory = peak_memory(terminal);
    println!("  idle: {woken} wake-ups, drew: {drew}; peak memory {memory:.0} MiB");
}

fn report_search(sandbox: &Sandbox) {
    let mut terminal = open_idle_browser(sandbox);

    // "s" opens the search, and the rest is the query.
    let began = Instant::now();
    let slowest = time_slowest_key(&mut terminal, "sfires");
    terminal.sees("Fires pots");
    let index = milliseconds_since(began);
    println!("  search index {index:.0} ms, slowest key meanwhile {slowest:.1} ms");

    let query = median(9, || time_query(&mut terminal));
    let memory = peak_memory(&terminal);
    println!("  a query {query:.1} ms; peak memory with the index {memory:.0} MiB");
}

/// Measures skls, which must be the sandbox's binary. It redraws continuously, so key latency cannot be measured.
fn report_skls(sandbox: &Sandbox) {
    let mut terminal = open_browser(sandbox);
    terminal.sees("skls");
    println!("  skls: peak memory {:.0} MiB", peak_memory(&terminal));
    drop(terminal);

    let list = median(7, || time_command(sandbox, &["--dump-json"]));
    let first_frame = median(5, || time_start(sandbox, "skls"));
    println!("  skls: list {list:.0} ms; first frame {first_frame:.0} ms");
}

/// Makes a Claude Code conversation of about 1 MiB. As in real ones, that is nearly all tools' output, around ten turns.
fn conversation(words: &mut Words, outputs: &[String], number: usize) -> String {
    let mut text = String::new();
    let mut count = 0;
    let mut add = |kind: &str, content: String| {
        count += 1;
        text += &format!(
            r#"{{"cwd":"@ROOT@/up/repo","sessionId":"s{number}","type":"{kind}","message":{{"role":"{kind}","content":{content}}},"uuid":"{number}-{count}","timestamp":"2026-03-01T10:00:00Z"}}"#
        );
        text.push('\n');
    };
    for turn in 0..10 {
        add("user", format!("{:?}", words.phrase(40)));
        if turn % 5 == 0 {
            add(
                "assistant",
                format!(
                    r#"[{{"type":"tool_use","id":"k{turn}","name":"Skill","input":{{"skill":"kiln"}}}}]"#
                ),
            );
        }
        for output in outputs {
            add(
                "assistant",
                r#"[{"type":"tool_use","id":"t","name":"Bash","input":{"command":"ls"}}]"#
                    .to_owned(),
            );
            add(
                "user",
                format!(r#"[{{"tool_use_id":"t","type":"tool_result","content":"{output}"}}]"#),
            );
        }
    }
    text
}

/// Times ripgrep's search of the transcripts, if `RG` names that program.
fn time_ripgrep(sandbox: &Sandbox) -> f64 {
    let Some(ripgrep) = std::env::var_os("RG") else {
        return f64::NAN;
    };
    let began = Instant::now();
    let mut command = sandbox.command(ripgrep);
    command.args(["-c", "\"Skill\"", &sandbox.path("home/.claude/projects")]);
    assert!(command.stdout(Stdio::null()).status().unwrap().success());
    milliseconds_since(began)
}

fn report_transcripts() {
    const CONVERSATIONS: usize = 2000;
    let sandbox = sandbox_with_skills(100);
    let mut words = Words::new();
    let outputs: Vec<_> = (0..30).map(|_| words.phrase(470)).collect();
    for number in 0..CONVERSATIONS {
        let path = format!("home/.claude/projects/p{}/s{number}.jsonl", number % 20);
        sandbox.write(&path, conversation(&mut words, &outputs, number));
    }
    let forget = || fs::remove_dir_all(sandbox.path("home/.cache")).ok();

    println!("{CONVERSATIONS} conversations of 1 MiB");
    let ripgrep = median(5, || time_ripgrep(&sandbox));
    let first = median(5, || {
        forget();
        time_command(&sandbox, &["usage"])
    });
    let later = median(5, || time_command(&sandbox, &["usage"]));
    println!("  ripgrep {ripgrep:.0} ms; first count {first:.0} ms; later counts {later:.0} ms");

    forget();
    let began = Instant::now();
    let mut terminal = open_browser(&sandbox);
    terminal.sees("Skills").press("U").sees("Requests");
    let opened = milliseconds_since(began);
    terminal.sees(" uses");
    let first_uses = milliseconds_since(began);
    terminal.sees("the oldest");
    let all = milliseconds_since(began);
    terminal.press("]").settle(Duration::from_secs(1));
    let memory = peak_memory(&terminal);
    println!(
        "  Activity opens after {opened:.0} ms; first uses {first_uses:.0} ms; all {all:.0} ms; peak memory {memory:.0} MiB"
    );
}

fn report_review() {
    let sandbox = sandbox_with_skills(1000);
    let check = median(11, || time_command(&sandbox, &["check", "--json"]));
    let review = median(11, || time_command(&sandbox, &["review", "--json"]));
    println!("1000 skills\n  check {check:.0} ms; review {review:.0} ms");
}

/// With arguments such as `review`, `transcripts` or `10000`, it measures only those parts.
fn main() {
    let parts: Vec<_> = std::env::args()
        .skip(1)
        .filter(|argument| !argument.starts_with('-'))
        .collect();
    let is_wanted = |part: &str| parts.is_empty() || parts.iter().any(|wanted| wanted == part);
    if is_wanted("review") {
        report_review();
    }
    if is_wanted("transcripts") {
        report_transcripts();
    }

    for count in [100, MAIN_COUNT, 100_000] {
        if !is_wanted(&count.to_string()) {
            continue;
        }
        let mut sandbox = sandbox_with_skills(count);
        println!("{count} skills");

        report_commands(&sandbox);
        if count == MAIN_COUNT {
            report_search(&sandbox);
        }
        report_browser(&sandbox);
        if count == MAIN_COUNT
            && let Some(skls) = std::env::var_os("SKLS")
        {
            sandbox.binary = skls.into();
            report_skls(&sandbox);
        }
    }
}
