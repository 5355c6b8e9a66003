//! Which account of this machine a connection comes from. Linux tells, through `sock_diag(7)`.

use std::io::{self, Read};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};

use socket2::{Domain, Socket, Type};

const AF_INET: u8 = 2;
const AF_INET6: u8 = 10;
const AF_NETLINK: i32 = 16;
const NETLINK_SOCK_DIAG: i32 = 4;
const SOCK_DIAG_BY_FAMILY: u16 = 20;
const NLM_F_REQUEST: u16 = 1;
const IPPROTO_TCP: u8 = 6;
const QUERY_BYTES: u32 = 72;
/// It can read the database in any case.
const ROOT: u32 = 0;

/// The other end of a connection.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Peer {
    /// The account that runs the server, or root.
    Owner,
    Stranger,
}

pub struct Accounts {
    own: u32,
}

impl Accounts {
    /// Fails on a system that does not say whose a socket is.
    pub fn for_listener(address: SocketAddr) -> io::Result<Self> {
        let nowhere = match address.ip().to_canonical() {
            IpAddr::V4(_) => IpAddr::from(Ipv4Addr::UNSPECIFIED),
            IpAddr::V6(_) => IpAddr::from(Ipv6Addr::UNSPECIFIED),
        };
        Ok(Self { own: holder(address, SocketAddr::new(nowhere, 0))? })
    }

    pub fn peer(&self, client: SocketAddr, server: SocketAddr) -> Peer {
        match holder(client, server) {
            Ok(account) if account == self.own || account == ROOT => Peer::Owner,
            _ => Peer::Stranger,
        }
    }
}

/// The account that has the socket with these ends open. The kernel answers before `send` returns.
fn holder(local: SocketAddr, remote: SocketAddr) -> io::Result<u32> {
    if !cfg!(target_os = "linux") {
        return Err(io::ErrorKind::Unsupported.into());
    }
    let mut kernel =
        Socket::new(Domain::from(AF_NETLINK), Type::DGRAM, Some(NETLINK_SOCK_DIAG.into()))?;
    kernel.set_nonblocking(true)?;
    kernel.send(&query(local, remote))?;
    // A `nlmsghdr` and an `inet_diag_msg`. What follows them is dropped.
    let mut reply = [0; 88];
    let length = kernel.read(&mut reply)?;

    let number = |at: usize| reply[at..].first_chunk().copied().map_or(0, u32::from_ne_bytes);
    let is_socket = length == reply.len() && reply[4..6] == SOCK_DIAG_BY_FAMILY.to_ne_bytes();
    // For a connection that is gone, the kernel describes any listener on its port.
    let is_this_one = reply[22..24] == remote.port().to_be_bytes();
    // One that was closed has no inode, and reads as root's.
    let (account, inode) = (number(80), number(84));
    (is_socket && is_this_one && inode != 0)
        .then_some(account)
        .ok_or(io::ErrorKind::NotFound.into())
}

/// A `nlmsghdr` and an `inet_diag_req_v2`.
fn query(local: SocketAddr, remote: SocketAddr) -> Vec<u8> {
    let family = if local.ip().to_canonical().is_ipv4() { AF_INET } else { AF_INET6 };
    let (sequence_and_sender, any_state, any_interface, no_cookie) =
        ([0; 8], [0xff; 4], [0; 4], [0xff; 8]);
    let fields: [&[u8]; _] = [
        &QUERY_BYTES.to_ne_bytes(),
        &SOCK_DIAG_BY_FAMILY.to_ne_bytes(),
        &NLM_F_REQUEST.to_ne_bytes(),
        &sequence_and_sender,
        &[family, IPPROTO_TCP, 0, 0],
        &any_state,
        &local.port().to_be_bytes(),
        &remote.port().to_be_bytes(),
        &octets(local.ip()),
        &octets(remote.ip()),
        &any_interface,
        &no_cookie,
    ];
    fields.concat()
}

fn octets(address: IpAddr) -> [u8; 16] {
    match address.to_canonical() {
        IpAddr::V4(address) => (u128::from(address.to_bits()) << 96).to_be_bytes(),
        IpAddr::V6(address) => address.octets(),
    }
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use std::net::{TcpListener, TcpStream};

    use super::*;

    #[test]
    fn a_connection_is_the_owners_only_while_the_owner_holds_it() {
        // Some machines have no IPv6.
        for listener in ["127.0.0.1:0", "[::1]:0"].map(TcpListener::bind).into_iter().flatten() {
            let server = listener.local_addr().unwrap();
            let accounts = Accounts::for_listener(server).unwrap();
            assert_eq!(accounts.own, rustix::process::geteuid().as_raw());

            let stream = TcpStream::connect(server).unwrap();
            let (_accepted, client) = listener.accept().unwrap();
            assert_eq!(accounts.peer(client, server), Peer::Owner);
            drop(stream);
            assert_eq!(accounts.peer(client, server), Peer::Stranger);
            // No such connection exists, though the owner listens on that port.
            assert_eq!(accounts.peer(server, server), Peer::Stranger);
        }
    }
}
