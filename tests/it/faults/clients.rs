//! Clients that stall, idle or send too much hold up nobody else.

use std::io::{Read, Write};
use std::net::TcpStream;

use super::ledger::Ledger;
use crate::harness::{PATIENCE, Server, Setup};

const LARGEST_BODY: usize = 32 << 20;

fn connect(server: &Server) -> TcpStream {
    let link = TcpStream::connect(server.url.trim_start_matches("http://")).unwrap();
    link.set_read_timeout(Some(PATIENCE)).unwrap();
    link
}

/// Announces a body of `length` bytes, and sends `sent` of them.
fn upload(server: &Server, length: usize, sent: usize) -> TcpStream {
    let mut link = connect(server);
    write!(link, "POST /v1/events HTTP/1.1\r\nHost: localhost\r\nContent-Length: {length}\r\n\r\n")
        .unwrap();
    link.write_all(&vec![b' '; sent]).unwrap();
    link
}

fn status(link: &mut TcpStream) -> String {
    let mut start = [0; 12];
    link.read_exact(&mut start).unwrap();
    String::from_utf8_lossy(&start[9..]).into_owned()
}

#[test]
fn uploads_that_stall_give_up_their_room() {
    let (server, mut ledger) = (Server::start(), Ledger::new("sender"));
    let _stalled = [(); 2].map(|()| upload(&server, LARGEST_BODY, LARGEST_BODY - 1));
    ledger.finish(&server);
    // More than the kernel can still hold of the other two, so it cannot fit beside them.
    let large = format!("[{}]", " ".repeat(LARGEST_BODY / 2));
    assert_eq!(server.post("/v1/events", large).status, 200);
}

#[test]
fn a_client_that_sends_all_before_it_reads_sees_the_refusal() {
    let server = Server::start();
    assert_eq!(status(&mut upload(&server, LARGEST_BODY + 1, LARGEST_BODY + 1)), "413");
}

#[test]
fn a_head_that_is_too_large_and_a_body_that_stalls_are_refused() {
    let server = Server::start();
    let mut link = connect(&server);
    write!(link, "POST /v1/events HTTP/1.1\r\nPadding: {}", "x".repeat(128 << 10)).unwrap();
    assert_eq!(status(&mut link), "431");
    assert_eq!(status(&mut upload(&server, 99, 1)), "408");
}

#[test]
fn idle_connections_make_way_when_files_run_short() {
    let server = Server::with(Setup { most_files: Some(128), ..Setup::default() });
    let mut under_way = upload(&server, 2, 0);
    // This gives the server time to read that head.
    Ledger::new("early").finish(&server);

    let mut idle = Vec::from_iter((0..150).map(|_| connect(&server)));
    let mut late = upload(&server, 2, 0);
    for link in [&mut late, &mut under_way] {
        link.write_all(b"[]").unwrap();
        assert_eq!(status(link), "200");
    }
    // The first has been closed, and the last is still served.
    assert_eq!(idle[0].read(&mut [0]).unwrap(), 0);
    idle[149].write_all(b"GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n").unwrap();
    assert_eq!(status(&mut idle[149]), "200");
}
