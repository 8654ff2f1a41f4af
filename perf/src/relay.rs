//! A slow link: a relay on loopback that adds a fixed time to each round trip.

use std::collections::VecDeque;
use std::io::{self, Read, Write};
use std::net::{Ipv4Addr, Shutdown, TcpListener, TcpStream};
use std::os::fd::AsRawFd;
use std::thread;
use std::time::{Duration, Instant};

/// Relays to the loopback port `server` until the process ends, and gives its own port.
pub fn start(server: u16, delay: Duration) -> io::Result<u16> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
    let port = listener.local_addr()?.port();
    thread::spawn(move || {
        for client in listener.incoming() {
            if let Err(error) = client.and_then(|client| join(client, server, delay)) {
                eprintln!("\nthe relay: {error}");
            }
        }
    });
    Ok(port)
}

/// The whole delay is on the replies, which takes one timer for a round trip in place of two.
fn join(client: TcpStream, server: u16, delay: Duration) -> io::Result<()> {
    let server = TcpStream::connect((Ipv4Addr::LOCALHOST, server))?;
    for (from, to, delay) in [(&client, &server, Duration::ZERO), (&server, &client, delay)] {
        to.set_nodelay(true)?;
        let (from, to) = (from.try_clone()?, to.try_clone()?);
        thread::spawn(move || {
            // An error ends the link as its end does, and the request that suffers is counted.
            let _ = forward(&from, &to, delay);
            let _ = to.shutdown(Shutdown::Write);
        });
    }
    Ok(())
}

/// Reading goes on while bytes are held, so that pipelined messages are each delayed only once.
fn forward(mut from: &TcpStream, mut to: &TcpStream, delay: Duration) -> io::Result<()> {
    // SAFETY: this sets a number of the calling thread's. By default a timer may be 50 µs late.
    unsafe { libc::prctl(libc::PR_SET_TIMERSLACK, 1 as libc::c_ulong) };
    let (mut held, mut buffer) = (VecDeque::<(Instant, Vec<u8>)>::new(), [0; 1 << 14]);
    let mut has_ended = false;
    while !has_ended || !held.is_empty() {
        let left = held.front().map(|(due, _)| due.saturating_duration_since(Instant::now()));
        match left {
            Some(Duration::ZERO) => to.write_all(&held.pop_front().expect("it is due").1)?,
            Some(left) if has_ended => thread::sleep(left),
            Some(left) if !is_readable_within(from, left) => {}
            _ => match from.read(&mut buffer)? {
                0 => has_ended = true,
                length => held.push_back((Instant::now() + delay, buffer[..length].into())),
            },
        }
    }
    Ok(())
}

/// A socket's own timeout is only as fine as the kernel's tick.
fn is_readable_within(socket: &TcpStream, time: Duration) -> bool {
    let mut watched = libc::pollfd { fd: socket.as_raw_fd(), events: libc::POLLIN, revents: 0 };
    let time = libc::timespec { tv_sec: time.as_secs() as _, tv_nsec: time.subsec_nanos().into() };
    // SAFETY: both pointers are to locals, and the signal mask may be null.
    unsafe { libc::ppoll(&raw mut watched, 1, &raw const time, std::ptr::null()) > 0 }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn replies_come_whole_and_in_order_and_never_early() {
        const DELAY: Duration = Duration::from_millis(20);
        let server = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
        let port = start(server.local_addr().unwrap().port(), DELAY).unwrap();
        thread::spawn(move || {
            let (echo, _) = server.accept().unwrap();
            io::copy(&mut &echo, &mut &echo).unwrap();
        });
        let mut client = TcpStream::connect((Ipv4Addr::LOCALHOST, port)).unwrap();
        let sent: Vec<_> = (0..40_000).map(|_| fastrand::u8(..)).collect();
        let (start, mut received) = (Instant::now(), vec![0]);
        client.write_all(&sent).unwrap();
        client.shutdown(Shutdown::Write).unwrap();
        client.read_exact(&mut received).unwrap();
        assert!(start.elapsed() >= DELAY);
        client.read_to_end(&mut received).unwrap();
        assert!(received == sent);
    }
}
