//! A receiver on loopback, for tests in the crate and of the binary.

use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

use serde_json::Value;

#[derive(Clone)]
pub struct Mock {
    pub url: String,
    state: Arc<Mutex<State>>,
}

struct State {
    answer: Option<String>,
    body: String,
    requests: Vec<Request>,
}

#[derive(Debug, Clone)]
pub struct Request {
    /// The `webhook-id`, or nothing.
    pub id: String,
    pub body: Value,
}

impl Mock {
    /// It accepts everything until it is told otherwise.
    pub fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let state =
            State { answer: Some("200 OK".to_owned()), body: String::new(), requests: Vec::new() };
        let url = format!("http://{}", listener.local_addr().unwrap());
        let mock = Self { url, state: Arc::new(state.into()) };
        let server = mock.clone();
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let server = server.clone();
                thread::spawn(move || server.serve(&stream));
            }
        });
        mock
    }

    /// Sets the status and any header lines of the replies from now on. With `None` it hangs.
    pub fn answer(&self, answer: Option<&str>) {
        self.state.lock().unwrap().answer = answer.map(str::to_owned);
    }

    /// Sets the body of the replies from now on.
    #[allow(dead_code, reason = "only the tests of the binary need one")]
    pub fn reply_with(&self, body: &Value) {
        self.state.lock().unwrap().body = body.to_string();
    }

    /// Every request so far, however it was answered.
    pub fn requests(&self) -> Vec<Request> {
        self.state.lock().unwrap().requests.clone()
    }

    fn serve(&self, mut stream: &TcpStream) -> io::Result<()> {
        let mut reader = BufReader::new(stream);
        let head = reader.by_ref().lines().map_while(Result::ok).take_while(|it| !it.is_empty());
        let mut headers = head
            .filter_map(|line| line.split_once(": ").map(|(name, it)| (name.into(), it.into())))
            .collect::<HashMap<String, String>>();
        let length = headers.get("content-length").and_then(|length| length.parse().ok());
        let body = serde_json::from_reader(reader.by_ref().take(length.unwrap_or(0)))?;
        let id = headers.remove("webhook-id").unwrap_or_default();

        let (answer, reply) = {
            let mut state = self.state.lock().unwrap();
            state.requests.push(Request { id, body });
            (state.answer.clone(), state.body.clone())
        };
        match answer {
            Some(answer) => {
                write!(
                    stream,
                    "HTTP/1.1 {answer}\r\ncontent-length: {}\r\nconnection: close\r\n\r\n{reply}",
                    reply.len()
                )
            }
            None => io::copy(&mut reader, &mut io::sink()).map(drop),
        }
    }
}
