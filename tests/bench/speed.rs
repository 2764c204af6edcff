//! The figures of `docs/performance.md`, on generated skills: `cargo bench`.
//! With `SKLS` set to that program's path, it is measured in the same run.

#[path = "../support/mod.rs"]
mod support;

use std::{
    fs,
    process::Stdio,
    time::{Duration, Instant},
};

use support::*;

const ROOTS: [&str; 4] = [
    "up/repo/.claude/skills",
    "up/repo/.agents/skills",
    "home/.claude/skills",
    "home/.agents/skills",
];
const QUIET: Duration = Duration::from_millis(40);

/// Made-up words, of which a few are common and most are rare, as in real text.
struct Words(u64);

impl Words {
    fn next(&mut self, count: usize) -> String {
        const SYLLABLES: [&str; 16] = [
            "ka", "lo", "mi", "ren", "tu", "sa", "vel", "do", "ni", "por", "ge", "bu", "xa", "fi",
            "om", "hu",
        ];
        let mut word = || {
            self.0 = self
                .0
                .wrapping_mul(6_364_136_223_846_793_005)
                .wrapping_add(1_442_695_040_888_963_407);
            let rank = 30_000f64.powf((self.0 >> 40) as f64 / f64::from(1 << 24)) as usize + 16;
            std::iter::successors(Some(rank), |rest| Some(rest / 16).filter(|rest| *rest > 0))
                .map(|rest| SYLLABLES[rest % 16])
                .collect::<String>()
        };
        (0..count).map(|_| word()).collect::<Vec<_>>().join(" ")
    }
}

/// Each has about 8 KB, the median of public skills.
fn world(count: usize) -> Sandbox {
    let (sandbox, mut words) = (Sandbox::new(), Words(1));
    let mut section = || {
        format!(
            "## {}\n\n{}.\n\n- {}\n- {}\n\n```sh\necho {}\n```\n\n",
            words.next(3),
            words.next(70),
            words.next(15),
            words.next(15),
            words.next(6)
        )
    };
    let bodies: Vec<String> = (0..1000)
        .map(|_| (0..11).map(|_| section()).collect())
        .collect();
    for number in 0..count {
        let name = format!("{}-{number}", words.next(1));
        sandbox.write(
            &format!("{}/{name}/SKILL.md", ROOTS[number % 4]),
            skill(&name, &words.next(38), &bodies[number % bodies.len()]),
        );
    }
    sandbox
        .with(KILN, kiln("Body"))
        .with(MEMORY, "## Learnings\n- Vent\n")
}

fn timed(work: impl FnOnce()) -> f64 {
    let began = Instant::now();
    work();
    began.elapsed().as_secs_f64() * 1000.0
}

fn median(runs: usize, mut measure: impl FnMut() -> f64) -> f64 {
    let mut times: Vec<_> = (0..runs).map(|_| measure()).collect();
    times.sort_by(f64::total_cmp);
    times[runs / 2]
}

fn floor(sandbox: &Sandbox) -> f64 {
    let folders = || {
        ROOTS
            .iter()
            .flat_map(|root| fs::read_dir(sandbox.path(root)).unwrap())
    };
    median(7, || {
        timed(|| {
            folders().for_each(|folder| {
                drop(std::hint::black_box(fs::read(
                    folder.unwrap().path().join("SKILL.md"),
                )))
            })
        })
    })
}

fn run(sandbox: &Sandbox, args: &[&str]) -> f64 {
    median(7, || {
        timed(|| {
            assert!(
                sandbox
                    .command(&sandbox.binary)
                    .args(args)
                    .stdout(Stdio::null())
                    .status()
                    .unwrap()
                    .success()
            )
        })
    })
}

fn first_frame(sandbox: &Sandbox, word: &str) -> f64 {
    median(5, || {
        let began = Instant::now();
        let mut terminal = Terminal::open(sandbox, &[], 160, 45);
        terminal.sees(word);
        began.elapsed().as_secs_f64() * 1000.0
    })
}

fn opened(sandbox: &Sandbox, word: &str) -> Terminal {
    let mut terminal = Terminal::open(sandbox, &[], 160, 45);
    terminal.sees(word).settle(Duration::from_secs(2));
    terminal
}

/// From a key to the first byte of the frame that answers it.
fn answer(terminal: &mut Terminal, keys: &str) -> f64 {
    let took = timed(|| assert!(terminal.press(keys).read(Duration::from_secs(10))));
    terminal.settle(QUIET);
    took
}

/// Where the system has `/proc`.
fn status(terminal: &Terminal, field: &str) -> f64 {
    let threads = fs::read_dir(format!("/proc/{}/task", terminal.pid()))
        .into_iter()
        .flatten()
        .flatten();
    let value = |text: String| {
        text.lines().find_map(|line| {
            line.strip_prefix(field)?
                .split_whitespace()
                .next()?
                .parse::<f64>()
                .ok()
        })
    };
    let values: Vec<_> = threads
        .filter_map(|thread| value(fs::read_to_string(thread.path().join("status")).ok()?))
        .collect();
    if field.starts_with("Vm") {
        values.first().map_or(f64::NAN, |kib| kib / 1024.0)
    } else {
        values.iter().sum()
    }
}

fn hook(sandbox: &Sandbox) -> f64 {
    let event = r#"{"hook_event_name": "UserPromptExpansion", "command_name": "kiln"}"#;
    median(21, || {
        timed(|| assert!(sandbox.feed("hook run", event).out.contains("Vent")))
    })
}

fn browse(sandbox: &Sandbox) {
    let mut terminal = opened(sandbox, "catalogue");
    println!(
        "  first frame {:.1} ms; all skills shown {:.0} ms",
        first_frame(sandbox, "Skills"),
        first_frame(sandbox, "catalogue")
    );
    println!(
        "  key press {:.2} ms",
        median(41, || answer(&mut terminal, "j"))
    );
    let woken = status(
        terminal.settle(Duration::from_secs(1)),
        "voluntary_ctxt_switches:",
    );
    let drew = terminal.read(Duration::from_secs(3));
    println!(
        "  idle: {} wake-ups, drew: {drew}; peak memory {:.0} MiB",
        status(&terminal, "voluntary_ctxt_switches:") - woken,
        status(&terminal, "VmHWM:")
    );
    answer(&mut terminal, "/");
    let slowest = "kiln"
        .chars()
        .map(|key| answer(&mut terminal, &key.to_string()))
        .fold(0.0, f64::max);
    println!("  slowest filter keystroke {slowest:.1} ms");
    terminal.press("\r").sees("Fires pots");
    let long = format!(
        "Changed\n\n{}\n\n{}",
        "long ".repeat(26_000),
        "A line of ordinary text.\n\n".repeat(6500)
    );
    println!(
        "  a changed file shows after {:.0} ms",
        timed(|| drop((sandbox.write(KILN, kiln(&long)), terminal.sees("Changed"))))
    );
    terminal.settle(Duration::from_secs(1));
    println!(
        "  scrolling its 130,000-character line {:.1} ms",
        median(21, || answer(&mut terminal, "J"))
    );
}

fn search(sandbox: &Sandbox) {
    let mut terminal = opened(sandbox, "catalogue");
    let began = Instant::now();
    let slowest = "sfires"
        .chars()
        .map(|key| answer(&mut terminal, &key.to_string()))
        .fold(0.0, f64::max);
    terminal.sees("Fires pots");
    println!(
        "  search index {:.0} ms, slowest key meanwhile {slowest:.1} ms",
        began.elapsed().as_secs_f64() * 1000.0
    );
    let query = median(9, || {
        terminal.press("\x15").sees("Describe what").settle(QUIET);
        timed(|| {
            terminal.press("\x1b[200~kalo milo renlo tulo\x1b[201~");
            terminal.until("results", |terminal| {
                terminal
                    .parser
                    .screen()
                    .contents()
                    .matches("/skills")
                    .count()
                    > 6
            });
        })
    });
    println!(
        "  a query {query:.1} ms; peak memory with the index {:.0} MiB",
        status(&terminal, "VmHWM:")
    );
}

fn main() {
    for count in [100, 10_000, 100_000] {
        let mut sandbox = world(count);
        println!(
            "{count} skills\n  floor {:.1} ms; list --json {:.1} ms; hook run {:.1} ms",
            floor(&sandbox),
            run(&sandbox, &["list", "--json"]),
            hook(&sandbox)
        );
        if count == 10_000 {
            search(&sandbox);
        }
        browse(&sandbox);
        if let Some(skls) = std::env::var_os("SKLS").filter(|_| count == 10_000) {
            sandbox.binary = skls.into();
            // It draws all the time, so there is no frame that answers a key.
            let mut terminal = Terminal::open(&sandbox, &[], 160, 45);
            println!(
                "  skls: peak memory {:.0} MiB",
                status(terminal.sees("skls"), "VmHWM:")
            );
            drop(terminal);
            println!(
                "  skls: list {:.0} ms; first frame {:.0} ms",
                run(&sandbox, &["--dump-json"]),
                first_frame(&sandbox, "skls")
            );
        }
    }
}
