//! An HTTP server that gives a list of replies, and remembers what it was sent.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use axum::Router;
use axum::body::Bytes;
use axum::http::request::Parts;
use axum::response::Response;
use tokio::net::TcpListener;
use tokio::runtime::Runtime;
use url::Url;

pub type Request = (Parts, Bytes);

pub struct Server {
    pub url: Url,
    requests: Arc<Mutex<Vec<Request>>>,
    _runtime: Runtime,
}

impl Server {
    /// Once its replies run out, it leaves requests waiting.
    pub fn replying(replies: impl IntoIterator<Item = Response>) -> Self {
        let replies = Arc::new(Mutex::new(VecDeque::from_iter(replies)));
        let requests = Arc::new(Mutex::new(Vec::new()));
        let received = Arc::clone(&requests);
        let router = Router::new().fallback(async move |head: Parts, body: Bytes| {
            received.lock().expect("no test panicked").push((head, body));
            let reply = replies.lock().expect("no test panicked").pop_front();
            match reply {
                Some(reply) => reply,
                None => std::future::pending().await,
            }
        });

        let runtime = Runtime::new().expect("a runtime starts");
        let listener = runtime.block_on(TcpListener::bind("127.0.0.1:0")).expect("a port is free");
        let address = listener.local_addr().expect("it is bound");
        runtime.spawn(axum::serve(listener, router).into_future());
        let url = format!("http://{address}").parse().expect("the URL is valid");
        Self { url, requests, _runtime: runtime }
    }

    pub fn requests(&self) -> Vec<Request> {
        self.requests.lock().expect("no test panicked").clone()
    }
}
