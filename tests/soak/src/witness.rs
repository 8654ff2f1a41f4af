//! The resources of one round, their faults, and the checks on each.
//!
//! Every atomic is Relaxed, so that the harness supplies no ordering that the pool has left out.

use std::io::{self, Read, Write};
use std::net::Shutdown;
use std::os::fd::{AsRawFd, RawFd};
use std::os::unix::net::UnixStream;
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU32, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::thread::{self, ThreadId};
use std::time::Duration;
use std::{panic, process};

use crate::record::tell;

/// A resource goes from `ABSENT` to `IDLE` and back once, and meanwhile to `BUSY` for each use.
const ABSENT: u8 = 0;
const IDLE: u8 = 1;
const BUSY: u8 = 2;

/// What a round's pool is like.
#[derive(Clone, Copy, Debug)]
pub struct Plan {
    pub cap: u32,
    pub on_host: bool,
    pub pinned: bool,
    /// Revocable in a pinned pool, so the cap is on the connections that are open.
    pub sockets: bool,
    pub resizes: bool,
    pub closes: bool,
}

pub struct Witness {
    pub plan: Plan,
    process: u32,
    faults: AtomicBool,
    /// By id, wrapping. A round makes fewer.
    states: Box<[AtomicU8]>,
    made: AtomicUsize,
    alive: AtomicU32,
    peers: Mutex<Vec<UnixStream>>,
    leases: AtomicUsize,
}

pub struct Resource {
    witness: Arc<Witness>,
    id: usize,
    process: u32,
    thread: ThreadId,
    socket: Option<UnixStream>,
}

pub fn one_in(count: u32) -> bool {
    fastrand::u32(..count) == 0
}

/// Now and then takes a while.
pub fn dawdle() {
    match fastrand::u32(..64) {
        0 => thread::sleep(Duration::from_micros(fastrand::u64(..2000))),
        1..8 => thread::yield_now(),
        _ => {}
    }
}

impl Witness {
    pub fn new(plan: Plan) -> Arc<Self> {
        Arc::new(Self {
            plan,
            process: process::id(),
            faults: true.into(),
            states: (0..1 << 16).map(|_| ABSENT.into()).collect(),
            made: 0.into(),
            alive: 0.into(),
            peers: Mutex::default(),
            leases: 0.into(),
        })
    }

    pub fn stop_faults(&self) {
        self.faults.store(false, Relaxed);
    }

    pub fn alive(&self) -> u32 {
        self.alive.load(Relaxed)
    }

    pub fn leases(&self) -> usize {
        self.leases.load(Relaxed)
    }

    /// A callback's fate: it may be slow, fail or panic.
    fn succeeds(&self) -> bool {
        dawdle();
        match fastrand::u32(..40) {
            _ if !self.faults.load(Relaxed) => true,
            0 => panic::resume_unwind(Box::new("a planned panic")),
            fate => fate > 2,
        }
    }

    pub fn create(self: &Arc<Self>) -> io::Result<Resource> {
        let Plan { cap, on_host, sockets, .. } = self.plan;
        if on_host {
            tell("made");
        }
        let (id, alive) = (self.made.fetch_add(1, Relaxed), self.alive.fetch_add(1, Relaxed));
        let (process, thread) = (process::id(), thread::current().id());
        let mut resource = Resource { witness: self.clone(), id, process, thread, socket: None };
        resource.go(ABSENT, IDLE, "made twice");
        // A fork child has a budget of its own, and may have inherited the mutex locked.
        if process == self.process {
            let others = if sockets { self.connect(&mut resource)? } else { alive };
            assert!(others < cap, "over the cap: {others} others exist in {:?}", self.plan);
        }
        if self.succeeds() { Ok(resource) } else { Err(io::Error::other("a planned failure")) }
    }

    /// Says how many other connections a server would count.
    fn connect(&self, resource: &mut Resource) -> io::Result<u32> {
        let (socket, peer) = UnixStream::pair()?;
        peer.set_nonblocking(true)?;
        resource.socket = Some(socket);
        let mut peers = self.peers.lock().unwrap();
        peers.retain(|mut peer| peer.read(&mut [0]).is_err());
        peers.push(peer);
        Ok(peers.len() as u32 - 1)
    }
}

impl Resource {
    fn go(&self, from: u8, to: u8, otherwise: &str) {
        let Witness { plan, states, .. } = &*self.witness;
        assert!(self.process == process::id(), "a fork child has its parent's resource");
        let is_at_home = !plan.pinned || self.thread == thread::current().id();
        assert!(is_at_home, "a pinned resource has left its thread in {plan:?}");
        let found = states[self.id % states.len()].swap(to, Relaxed);
        assert!(found == from, "a resource is {otherwise} in {plan:?}");
    }

    fn occupy(&self) {
        self.go(IDLE, BUSY, "used twice at once, or after its end");
        dawdle();
        if let Some(mut socket) = self.socket.as_ref() {
            let is_connected = socket.peer_addr().is_ok() && socket.write(&[]).is_ok();
            assert!(is_connected, "a resource in use is revoked");
        }
        self.go(BUSY, IDLE, "taken while in use");
    }

    /// What the holder of a lease does.
    pub fn work(&self) {
        self.witness.leases.fetch_add(1, Relaxed);
        self.occupy();
    }

    /// What `validate`, `reset` and the health check do.
    pub fn test(&mut self) -> bool {
        self.occupy();
        self.witness.succeeds()
    }

    pub fn descriptor(&self) -> RawFd {
        self.socket.as_ref().map_or(-1, AsRawFd::as_raw_fd)
    }
}

impl Drop for Resource {
    fn drop(&mut self) {
        self.go(IDLE, ABSENT, "destroyed twice, or while in use");
        dawdle();
        // A close would not reach the peer while a new fork child has a copy.
        let _ = self.socket.as_ref().map(|socket| socket.shutdown(Shutdown::Both));
        if self.witness.plan.on_host {
            tell("gone");
        }
        self.witness.alive.fetch_sub(1, Relaxed);
        if !thread::panicking() {
            self.witness.succeeds();
        }
    }
}
