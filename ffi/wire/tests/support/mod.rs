//! What the tests and the fuzz target share: a socket in memory, and scripted servers.

#![allow(dead_code, reason = "each program uses a part")]

pub mod harness;
pub mod mysql;
pub mod peer;
mod pool;
pub mod postgres;
mod socket;

use std::io::{self, ErrorKind};

use lanepool_wire::{Terms, Wire};
pub use pool::Pool;
pub use socket::Socket;

/// Room for any export.
pub const ROOM: usize = 1 << 20;

pub fn would_block<T>(outcome: io::Result<T>) -> bool {
    outcome.is_err_and(|error| error.kind() == ErrorKind::WouldBlock)
}

pub fn is_fatal<T>(outcome: io::Result<T>) -> bool {
    outcome.is_err_and(|error| error.kind() != ErrorKind::WouldBlock)
}

/// Reads until a read gives nothing, and gives that read's outcome too.
pub fn read_all(wire: &mut Wire, socket: &mut Socket) -> (Vec<u8>, Result<(), ErrorKind>) {
    let (mut all, mut buffer) = (Vec::new(), [0; 4096]);
    loop {
        match wire.read(socket, &mut buffer) {
            Ok(0) => return (all, Ok(())),
            Ok(count) => all.extend_from_slice(&buffer[..count]),
            Err(error) => return (all, Err(error.kind())),
        }
    }
}

pub fn write_all(wire: &mut Wire, socket: &mut Socket, mut data: &[u8]) {
    while !data.is_empty() {
        data = &data[wire.write(socket, data).unwrap()..];
    }
}

/// Begins a loan and its session, and gives the greeting.
pub fn lend(wire: &mut Wire) -> Vec<u8> {
    wire.lend().unwrap();
    let (greeting, _) = read_all(wire, &mut Socket::default());
    wire.begin_session();
    greeting
}

/// The same, with shortcuts.
pub fn lend_on(wire: &mut Wire, terms: Terms) {
    wire.lend().unwrap();
    let _greeting = read_all(wire, &mut Socket::default());
    wire.begin_session_on(terms);
}

/// Ends a loan as a handle does that is closed, with 7 as the random number.
pub fn give_back(wire: &mut Wire, socket: &mut Socket) -> io::Result<()> {
    wire.end_session();
    wire.write(socket, wire.plain_goodbye())?;
    wire.reset(&[], 7)?;
    wire.flush(socket)
}

pub fn can_export(wire: Box<Wire>) -> bool {
    wire.export(&[], ROOM).is_ok()
}

/// Exports a wire, and imports it again.
pub fn moved(wire: Box<Wire>) -> Box<Wire> {
    Wire::import(&wire.export(&[], ROOM).ok().expect("it is idle")).expect("it is an export")
}
