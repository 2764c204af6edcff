//! An HTTP server on loopback that gives prepared answers in order, and the last one from then on.

use std::{
    io::{BufRead, BufReader, Read, Write},
    net::TcpListener,
    sync::{Arc, Mutex},
};

use serde_json::json;

use crate::support::Sandbox;

pub const KEY: &str = "sk-only-for-these-tests";

pub struct Server {
    pub url: String,
    requests: Arc<Mutex<Vec<String>>>,
}

pub fn chat(content: &str, finish_reason: &str) -> (u16, Vec<u8>) {
    (
        200,
        json!({"choices": [{"message": {"content": content}, "finish_reason": finish_reason}]})
            .to_string()
            .into(),
    )
}

impl Server {
    pub fn new(answers: Vec<(u16, Vec<u8>)>) -> Self {
        let (listener, requests) = (
            TcpListener::bind("127.0.0.1:0").unwrap(),
            Arc::new(Mutex::new(Vec::new())),
        );
        let server = Self {
            url: format!("http://{}", listener.local_addr().unwrap()),
            requests: requests.clone(),
        };
        std::thread::spawn(move || {
            for (number, mut stream) in listener.incoming().flatten().enumerate() {
                let mut reader = BufReader::new(&stream);
                let head: Vec<_> = reader
                    .by_ref()
                    .lines()
                    .map_while(Result::ok)
                    .take_while(|line| !line.is_empty())
                    .collect();
                let length = head
                    .iter()
                    .find_map(|line| {
                        line.to_lowercase()
                            .strip_prefix("content-length: ")?
                            .parse()
                            .ok()
                    })
                    .unwrap_or(0);
                let mut request = head.join("\n");
                reader.take(length).read_to_string(&mut request).unwrap();
                requests.lock().unwrap().push(request);
                let (status, body) = &answers[number.min(answers.len() - 1)];
                let head = format!(
                    "HTTP/1.1 {status} X\r\nContent-Length: {}\r\nRetry-After: 0\r\nConnection: close\r\n\r\n",
                    body.len()
                );
                stream.write_all(&[head.as_bytes(), body].concat()).ok();
            }
        });
        server
    }

    /// Makes it the sandbox's chat model.
    pub fn model(sandbox: &mut Sandbox, answers: Vec<(u16, Vec<u8>)>) -> Self {
        let server = Self::new(answers);
        sandbox.vars.extend([
            ("OPENAI_BASE_URL", format!("{}/v1", server.url)),
            ("OPENAI_API_KEY", KEY.into()),
        ]);
        server
    }

    pub fn requests(&self) -> Vec<String> {
        self.requests.lock().unwrap().clone()
    }
}
