//! Accepts connections, drops slow and idle ones, and drains the rest on shutdown.

mod slots;

use std::pin::pin;
use std::time::Duration;

use axum::Router;
use hyper::Request;
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::net::{TcpListener, TcpStream};
use tokio::time::{sleep, timeout};
use tokio_io_timeout::TimeoutWriter;

use self::slots::{Slot, Slots};
use super::access::{Accounts, Peer};

/// The time to send a request's head, counted from when the connection falls idle. It outlasts
/// the 60 seconds for which load balancers commonly reuse a connection.
const HEAD_PATIENCE: Duration = Duration::from_secs(65);
const HEAD_BYTES: usize = 128 << 10;
/// How long a client may leave a reply unread.
const WRITE_PATIENCE: Duration = Duration::from_secs(60);
/// How long a client may go on sending after its reply, in all and between two pieces.
const LINGER: Duration = Duration::from_secs(30);
const LINGER_PAUSE: Duration = Duration::from_secs(2);
const DRAIN_PATIENCE: Duration = Duration::from_secs(10);

/// Serves until `shutdown` resolves, and then lets the requests under way finish. Without
/// `accounts`, every peer is a stranger.
pub async fn serve(
    listener: TcpListener,
    router: Router,
    accounts: Option<Accounts>,
    shutdown: impl Future<Output = ()>,
) {
    let slots = Slots::new();
    let accepting = async {
        loop {
            let stream = accept(&listener).await;
            let slot = slots.take().await;
            let peer = peer_of(&stream, accounts.as_ref()).unwrap_or(Peer::Stranger);
            tokio::spawn(answer(stream, router.clone(), peer, slot));
        }
    };
    tokio::select! {
        () = accepting => {}
        () = shutdown => {}
    }
    drop(listener);
    if timeout(DRAIN_PATIENCE, slots.recall_all()).await.is_err() {
        tracing::warn!("some requests were cut off by the shutdown");
    }
}

async fn accept(listener: &TcpListener) -> TcpStream {
    loop {
        match listener.accept().await {
            Ok((stream, _)) => {
                // Without it, a reply is only a little slower.
                let _ = stream.set_nodelay(true);
                return stream;
            }
            Err(error) => {
                // Most likely the system is out of file descriptors, and some will come free.
                tracing::warn!(%error, "a connection could not be accepted");
                sleep(Duration::from_millis(250)).await;
            }
        }
    }
}

fn peer_of(stream: &TcpStream, accounts: Option<&Accounts>) -> Option<Peer> {
    Some(accounts?.peer(stream.peer_addr().ok()?, stream.local_addr().ok()?))
}

async fn answer(mut stream: TcpStream, router: Router, peer: Peer, slot: Slot) {
    if let Err(error) = answer_requests(&mut stream, router, peer, &slot).await {
        tracing::debug!(%error, "a connection ended badly");
    }
    slot.recalled.run_until_cancelled(timeout(LINGER, discard_input(&stream))).await;
}

async fn answer_requests(
    stream: &mut TcpStream,
    router: Router,
    peer: Peer,
    slot: &Slot,
) -> hyper::Result<()> {
    let router = TowerToHyperService::new(router);
    let service = service_fn(|mut request: Request<Incoming>| {
        slot.mark_used();
        request.extensions_mut().insert(peer);
        router.call(request)
    });
    let mut stream = TimeoutWriter::new(stream);
    stream.set_timeout(Some(WRITE_PATIENCE));
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(HEAD_PATIENCE).max_buf_size(HEAD_BYTES);

    let mut connection = pin!(http.serve_connection(TokioIo::new(Box::pin(stream)), service));
    if let Some(ended) = slot.recalled.run_until_cancelled(connection.as_mut()).await {
        return ended;
    }
    connection.as_mut().graceful_shutdown();
    connection.await
}

/// Many clients read no reply until they have sent their whole body. Closing on a body that was
/// refused would show them a broken pipe, and not the refusal.
async fn discard_input(stream: &TcpStream) {
    while let Ok(Ok(())) = timeout(LINGER_PAUSE, stream.readable()).await {
        match stream.try_read(&mut [0; 16 << 10]) {
            Ok(1..) => tokio::task::yield_now().await,
            Err(error) if error.kind() == std::io::ErrorKind::WouldBlock => {}
            Ok(0) | Err(_) => return,
        }
    }
}
