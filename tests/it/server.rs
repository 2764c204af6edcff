//! An HTTP server on loopback that gives prepared answers in order, and the last one from then on.

use std::{
    io::{BufRead, BufReader, Read, Write},
    net::{TcpListener, TcpStream},
    sync::{Arc, Mutex},
};

use serde_json::{Value, json};

use crate::support::Sandbox;

/// The API key that a sandbox gets with its chat model.
pub const KEY: &str = "sk-only-for-these-tests";

#[derive(Clone)]
pub struct Answer {
    status: u16,
    body: Vec<u8>,
}

impl Answer {
    pub fn new(status: u16, body: impl Into<Vec<u8>>) -> Self {
        Self {
            status,
            body: body.into(),
        }
    }

    pub fn ok(body: impl Into<Vec<u8>>) -> Self {
        Self::new(200, body)
    }

    pub fn json(body: Value) -> Self {
        Self::ok(body.to_string())
    }

    /// Gives the whole response. It allows a retry at once, so that no test waits.
    fn to_http(&self) -> Vec<u8> {
        let status = self.status;
        let length = self.body.len();
        let head = format!(
            "HTTP/1.1 {status} X\r\n\
             Content-Length: {length}\r\n\
             Retry-After: 0\r\n\
             Connection: close\r\n\r\n"
        );
        [head.as_bytes(), self.body.as_slice()].concat()
    }
}

/// Makes a chat model's reply. A `finish_reason` of "stop" says that it is complete.
pub fn chat(content: &str, finish_reason: &str) -> Answer {
    let choice = json!({"message": {"content": content}, "finish_reason": finish_reason});
    Answer::json(json!({"choices": [choice]}))
}

/// A running server. It goes on answering after this is dropped.
pub struct Server {
    /// Its address, without a slash at the end.
    pub url: String,
    requests: Arc<Mutex<Vec<String>>>,
}

impl Server {
    /// Starts a server on a free port.
    pub fn new(answers: Vec<Answer>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let requests = Arc::new(Mutex::new(Vec::new()));
        let server = Self {
            url: format!("http://{}", listener.local_addr().unwrap()),
            requests: requests.clone(),
        };
        std::thread::spawn(move || serve(&listener, &answers, &requests));
        server
    }

    /// Starts a server, and makes it the sandbox's chat model.
    pub fn model(sandbox: &mut Sandbox, answers: Vec<Answer>) -> Self {
        let server = Self::new(answers);
        let base_url = format!("{}/v1", server.url);
        sandbox.vars.insert("OPENAI_BASE_URL", base_url);
        sandbox.vars.insert("OPENAI_API_KEY", KEY.to_owned());
        server
    }

    /// Gives the head and the body of each request so far, as one text each.
    pub fn requests(&self) -> Vec<String> {
        self.requests.lock().unwrap().clone()
    }
}

fn serve(listener: &TcpListener, answers: &[Answer], requests: &Mutex<Vec<String>>) {
    for (number, mut stream) in listener.incoming().flatten().enumerate() {
        let request = read_request(&stream);
        requests.lock().unwrap().push(request);

        let answer = &answers[number.min(answers.len() - 1)];
        stream.write_all(&answer.to_http()).ok();
    }
}

fn read_request(stream: &TcpStream) -> String {
    let mut reader = BufReader::new(stream);
    let head: Vec<String> = reader
        .by_ref()
        .lines()
        .map_while(Result::ok)
        .take_while(|line| !line.is_empty())
        .collect();
    let body_length = head.iter().find_map(|line| content_length(line));

    let mut request = head.join("\n");
    let mut body = reader.take(body_length.unwrap_or(0));
    body.read_to_string(&mut request).unwrap();
    request
}

fn content_length(line: &str) -> Option<u64> {
    let line = line.to_lowercase();
    let value = line.strip_prefix("content-length: ")?;
    value.parse().ok()
}
