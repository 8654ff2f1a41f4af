//! A resource's socket, and what a server would see of it.

use std::io::{self, Read, Write};
use std::net::Shutdown;
use std::os::fd::{AsRawFd, OwnedFd, RawFd};
use std::os::unix::fs::MetadataExt;
use std::os::unix::net::UnixStream;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use lanepool::Facts;

/// Its atomics are Relaxed, as the witness's are.
pub struct Server {
    peers: Mutex<Vec<UnixStream>>,
    made: AtomicUsize,
    /// By id, wrapping.
    busy: Box<[AtomicBool]>,
}

/// Its id and inode go with it to each resource that it moves under.
pub struct Connection {
    socket: UnixStream,
    id: usize,
    inode: usize,
}

fn inode(socket: &UnixStream) -> usize {
    std::fs::File::from(OwnedFd::from(socket.try_clone().unwrap())).metadata().unwrap().ino() as _
}

impl Default for Server {
    fn default() -> Self {
        let busy = (0..1 << 16).map(|_| AtomicBool::default()).collect();
        Self { peers: Mutex::default(), made: 0.into(), busy }
    }
}

impl Server {
    pub fn connect(&self) -> io::Result<Connection> {
        let (socket, peer) = UnixStream::pair()?;
        peer.set_nonblocking(true)?;
        self.peers.lock().unwrap().push(peer);
        Ok(Connection { id: self.made.fetch_add(1, Relaxed), inode: inode(&socket), socket })
    }

    /// The connections that it counts now.
    pub fn open(&self) -> u32 {
        let mut peers = self.peers.lock().unwrap();
        peers.retain(|mut peer| peer.read(&mut [0]).is_err());
        peers.len() as u32
    }

    /// Runs `work`, and requires that the connection is the caller's alone for that long.
    pub fn attend(&self, connection: &Connection, work: fn()) {
        let (busy, mut socket) = (&self.busy[connection.id % self.busy.len()], &connection.socket);
        assert!(!busy.swap(true, Relaxed), "a connection is used twice at once");
        work();
        assert!(socket.write(&[]).is_ok(), "a resource in use is revoked");
        assert!(inode(socket) == connection.inode, "a resource has another's socket");
        busy.store(false, Relaxed);
    }
}

impl Connection {
    pub fn facts(&self) -> Facts {
        Facts::new([self.id, self.inode].map(usize::to_ne_bytes).as_flattened()).unwrap()
    }

    pub fn arrived(socket: OwnedFd, facts: &[u8]) -> Self {
        let [id, inode] = [0, 1].map(|at| usize::from_ne_bytes(facts.as_chunks().0[at]));
        Self { socket: socket.into(), id, inode }
    }
}

impl AsRawFd for Connection {
    fn as_raw_fd(&self) -> RawFd {
        self.socket.as_raw_fd()
    }
}

impl Drop for Connection {
    /// A close would not reach the peer while a new fork child has a copy. In one that has moved on,
    /// this must reach nothing.
    fn drop(&mut self) {
        let _ = self.socket.shutdown(Shutdown::Both);
    }
}
