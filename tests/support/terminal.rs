//! The browser on a real pseudo-terminal.

use std::{
    io::{Read, Write},
    num::NonZeroU16,
    sync::mpsc::{self, Receiver},
    time::{Duration, Instant},
};

use portable_pty::{Child, CommandBuilder, MasterPty, PtySize};

use super::Sandbox;

/// Only a failing test waits this long.
const PATIENCE: Duration = Duration::from_secs(30);

pub struct Terminal {
    pub parser: vt100::Parser,
    /// Every byte that it has written.
    pub raw: Vec<u8>,
    pub child: Box<dyn Child + Send + Sync>,
    pub master: Box<dyn MasterPty + Send>,
    /// Its answer to the question for its background.
    pub is_light: bool,
    writer: Box<dyn Write + Send>,
    output: Receiver<Vec<u8>>,
}

impl Terminal {
    pub fn open(sandbox: &Sandbox, args: &[&str], cols: u16, rows: u16) -> Self {
        let pair = portable_pty::native_pty_system()
            .openpty(PtySize {
                rows,
                cols,
                ..PtySize::default()
            })
            .unwrap();
        let mut command = CommandBuilder::new(&sandbox.binary);
        command.env_clear();
        command.env("TERM", "xterm-256color");
        for (name, value) in &sandbox.vars {
            command.env(name, value);
        }
        command.args(args);
        command.cwd(&sandbox.cwd);
        let (mut reader, (sender, output)) =
            (pair.master.try_clone_reader().unwrap(), mpsc::channel());
        let child = pair.slave.spawn_command(command).unwrap();
        std::thread::spawn(move || {
            let mut buffer = [0; 1 << 16];
            while let Ok(read @ 1..) = reader.read(&mut buffer) {
                sender.send(buffer[..read].to_vec()).ok();
            }
        });
        let parser = vt100::Parser::new(
            NonZeroU16::new(rows).unwrap(),
            NonZeroU16::new(cols).unwrap(),
            0,
        );
        Self {
            parser,
            raw: Vec::new(),
            child,
            is_light: false,
            writer: pair.master.take_writer().unwrap(),
            master: pair.master,
            output,
        }
    }

    /// Takes in the next output, if any comes in time.
    pub fn read(&mut self, wait: Duration) -> bool {
        let Ok(bytes) = self.output.recv_timeout(wait) else {
            return false;
        };
        let background = format!(
            "\x1b]11;rgb:{0}/{0}/{0}\x07",
            if self.is_light { "ffff" } else { "0000" }
        );
        for (question, answer) in [("\x1b]11;?", background.as_str()), ("\x1b[c", "\x1b[?62c")] {
            if String::from_utf8_lossy(&bytes).contains(question) {
                self.press(answer);
            }
        }
        self.parser.process(&bytes);
        self.raw.extend(bytes);
        true
    }

    pub fn press(&mut self, keys: &str) -> &mut Self {
        self.writer.write_all(keys.as_bytes()).unwrap();
        self
    }

    #[track_caller]
    pub fn until(&mut self, what: &str, condition: impl Fn(&Self) -> bool) -> &mut Self {
        let began = Instant::now();
        while !condition(self) {
            assert!(
                began.elapsed() < PATIENCE,
                "waited in vain for {what}:\n{}",
                self.parser.screen().contents()
            );
            if !self.read(Duration::from_millis(20)) {
                std::thread::sleep(Duration::from_millis(1));
            }
        }
        self
    }

    #[track_caller]
    pub fn sees(&mut self, text: &str) -> &mut Self {
        self.until(text, |terminal| {
            terminal.parser.screen().contents().contains(text)
        })
    }

    pub fn settle(&mut self, quiet: Duration) -> &mut Self {
        while self.read(quiet) {}
        self
    }

    pub fn pid(&self) -> u32 {
        self.child.process_id().unwrap()
    }

    /// Waits for the end, and checks that the terminal was given back.
    pub fn exit_code(&mut self) -> u32 {
        self.settle(PATIENCE);
        let screen = self.parser.screen();
        assert!(!screen.alternate_screen() && !screen.hide_cursor() && !screen.bracketed_paste());
        assert_eq!(screen.mouse_protocol_mode(), vt100::MouseProtocolMode::None);
        self.child.wait().unwrap().exit_code()
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        if let Ok(None) = self.child.try_wait() {
            self.child.kill().ok();
            self.child.wait().ok();
        }
    }
}
