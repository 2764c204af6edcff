//! The browser on a real pseudo-terminal.

use std::{
    io::{Read, Write},
    num::NonZeroU16,
    sync::{mpsc, mpsc::Receiver},
    time::{Duration, Instant},
};

use portable_pty::{Child, CommandBuilder, MasterPty, PtySize};

use super::Sandbox;

/// The longest wait for anything to show. Only a failing test waits this long.
const TIMEOUT: Duration = Duration::from_secs(30);

/// The sequence with which a program asks for the terminal's background colour.
const BACKGROUND_QUERY: &str = "\x1b]11;?";
/// The sequence with which a program asks what kind of terminal this is.
const KIND_QUERY: &str = "\x1b[c";
/// A VT220's answer to `KIND_QUERY`.
const KIND_ANSWER: &str = "\x1b[?62c";

/// A terminal with the program running in it. Dropping it ends the program.
pub struct Terminal {
    /// The emulator, which holds the screen.
    pub parser: vt100::Parser,
    /// Every byte that the program has written.
    pub raw: Vec<u8>,
    pub child: Box<dyn Child + Send + Sync>,
    /// The terminal's end of the pseudo-terminal.
    pub master: Box<dyn MasterPty + Send>,
    /// Whether it answers that its background is light, when it is asked.
    pub is_light: bool,
    writer: Box<dyn Write + Send>,
    output: Receiver<Vec<u8>>,
}

impl Terminal {
    /// Starts the program in a sandbox, on a terminal of this size.
    pub fn open(sandbox: &Sandbox, args: &[&str], cols: u16, rows: u16) -> Self {
        let size = PtySize {
            rows,
            cols,
            ..PtySize::default()
        };
        let pair = portable_pty::native_pty_system().openpty(size).unwrap();
        let reader = pair.master.try_clone_reader().unwrap();
        let child = pair.slave.spawn_command(command(sandbox, args)).unwrap();
        let output = read_in_background(reader);

        let height = NonZeroU16::new(rows).unwrap();
        let width = NonZeroU16::new(cols).unwrap();

        Self {
            parser: vt100::Parser::new(height, width, 0),
            raw: Vec::new(),
            child,
            is_light: false,
            writer: pair.master.take_writer().unwrap(),
            master: pair.master,
            output,
        }
    }

    /// Takes in the program's next output, and says whether any came in time.
    pub fn read(&mut self, wait: Duration) -> bool {
        let Ok(bytes) = self.output.recv_timeout(wait) else {
            return false;
        };
        self.answer_queries(&String::from_utf8_lossy(&bytes));
        self.parser.process(&bytes);
        self.raw.extend(bytes);
        true
    }

    /// Answers what the program has asked of its terminal.
    fn answer_queries(&mut self, output: &str) {
        if output.contains(BACKGROUND_QUERY) {
            let level = if self.is_light { "ffff" } else { "0000" };
            self.press(&format!("\x1b]11;rgb:{level}/{level}/{level}\x07"));
        }
        if output.contains(KIND_QUERY) {
            self.press(KIND_ANSWER);
        }
    }

    pub fn contents(&self) -> String {
        self.parser.screen().contents()
    }

    /// Types keys, which are given as the bytes that a terminal sends for them.
    pub fn press(&mut self, keys: &str) -> &mut Self {
        self.writer.write_all(keys.as_bytes()).unwrap();
        self
    }

    /// Reads output until a condition holds. `what` names it if it never does.
    #[track_caller]
    pub fn until(&mut self, what: &str, condition: impl Fn(&Self) -> bool) -> &mut Self {
        let began = Instant::now();
        while !condition(self) {
            assert!(
                began.elapsed() < TIMEOUT,
                "waited in vain for {what}:\n{}",
                self.contents()
            );
            if !self.read(Duration::from_millis(20)) {
                // Reading does not wait once the program has ended.
                std::thread::sleep(Duration::from_millis(1));
            }
        }
        self
    }

    /// Reads output until a text is on the screen.
    #[track_caller]
    pub fn sees(&mut self, text: &str) -> &mut Self {
        self.until(text, |terminal| terminal.contents().contains(text))
    }

    /// Reads output until none has come for this long, or the program has ended.
    pub fn settle(&mut self, quiet: Duration) -> &mut Self {
        while self.read(quiet) {}
        self
    }

    pub fn pid(&self) -> u32 {
        self.child.process_id().unwrap()
    }

    /// Waits for the program to end, checks that it gave the terminal back, and gives its code.
    pub fn exit_code(&mut self) -> u32 {
        self.settle(TIMEOUT);

        let screen = self.parser.screen();
        assert!(!screen.alternate_screen());
        assert!(!screen.hide_cursor());
        assert!(!screen.bracketed_paste());
        assert_eq!(screen.mouse_protocol_mode(), vt100::MouseProtocolMode::None);

        self.child.wait().unwrap().exit_code()
    }
}

/// Prepares the program's command, with the sandbox's environment and no other.
fn command(sandbox: &Sandbox, args: &[&str]) -> CommandBuilder {
    let mut command = CommandBuilder::new(&sandbox.binary);
    command.env_clear();
    command.env("TERM", "xterm-256color");
    for (name, value) in &sandbox.vars {
        command.env(name, value);
    }
    command.args(args);
    command.cwd(&sandbox.cwd);
    command
}

/// Passes on all that can be read, from a thread, so that a wait for it can time out.
fn read_in_background(mut reader: impl Read + Send + 'static) -> Receiver<Vec<u8>> {
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || {
        let mut buffer = [0; 64 * 1024];
        while let Ok(length) = reader.read(&mut buffer)
            && length > 0
        {
            sender.send(buffer[..length].to_vec()).ok();
        }
    });
    receiver
}

impl Drop for Terminal {
    fn drop(&mut self) {
        if let Ok(None) = self.child.try_wait() {
            self.child.kill().ok();
            self.child.wait().ok();
        }
    }
}
