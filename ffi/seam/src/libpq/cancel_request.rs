//! Asking PostgreSQL to cancel a wire's statement. `PQcancel` would block, and has no time limit.

use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::{AsFd, AsRawFd};
use std::time::{Duration, Instant};

use lanepool_wire::Session;
use rustix::io::Errno;
use rustix::net::{self, SocketAddrAny, SocketAddrUnix, SocketFlags, SocketType};

use super::api::{Handle, pq};
use crate::Link;
use crate::login::c_text;
use crate::socket::Socket;
use crate::waiting::{self, Owner};

/// A Unix socket's peer has the server's own path, which is another in a container.
///
/// # Safety
/// `handle` must be libpq's.
unsafe fn address_of(link: &Link, handle: Handle) -> Option<SocketAddrAny> {
    if let Some(address) = link.peer() {
        return Some(address.into());
    }
    // SAFETY: passed on from the caller.
    let (host, port) = unsafe { (c_text((pq().PQhost)(handle)), c_text((pq().PQport)(handle))) };
    let path = [host, b"/.s.PGSQL.", if port.is_empty() { b"5432" } else { port }].concat();
    let address = match path.strip_prefix(b"@") {
        Some(name) => SocketAddrUnix::new_abstract_name(name),
        None => SocketAddrUnix::new(path),
    };
    address.ok().map(Into::into)
}

/// The server answers by closing the connection, once it has signalled the session.
fn send(mut request: &[u8], to: &SocketAddrAny, deadline: Instant) -> io::Result<()> {
    let flags = SocketFlags::CLOEXEC | SocketFlags::NONBLOCK;
    let socket = net::socket_with(to.address_family(), SocketType::STREAM, flags, None)?;
    match net::connect(&socket, to) {
        Ok(()) | Err(Errno::INPROGRESS) => {}
        Err(error) => return Err(error.into()),
    }
    loop {
        let is_sent = request.is_empty();
        let events = if is_sent { libc::POLLIN } else { libc::POLLOUT };
        waiting::until(socket.as_raw_fd(), events, deadline, Owner::Caller)?;
        let mut io = Socket(socket.as_fd());
        match if is_sent { io.read(&mut [0]) } else { io.write(request) } {
            Ok(0) if is_sent => return Ok(()),
            Ok(_) if is_sent => return Err(ErrorKind::InvalidData.into()),
            Ok(count) => request = &request[count..],
            Err(error) if error.kind() == ErrorKind::WouldBlock => {}
            Err(error) => return Err(error),
        }
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn lanepool_pq_cancel(link: &Link, handle: Handle, timeout_ms: u32) -> bool {
    let deadline = Instant::now() + Duration::from_millis(timeout_ms.into());
    let request = link.ask(|wire| match wire.session() {
        Session::Postgres(it) => it.cancel_request(),
        Session::Mysql(_) => None,
    });
    // SAFETY: the header's contract.
    let address = unsafe { address_of(link, handle) }.filter(|_| link.may_cancel());
    request
        .flatten()
        .zip(address)
        .is_some_and(|(request, to)| send(&request, &to, deadline).is_ok())
}
