//! The resources of one round, their faults, and the checks on each.
//!
//! Every atomic is Relaxed, so that the harness supplies no ordering that the pool has left out.

use std::io;
use std::os::fd::{AsRawFd, OwnedFd, RawFd};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU32, AtomicUsize, Ordering::Relaxed};
use std::thread::{self, ThreadId};
use std::time::Duration;
use std::{panic, process};

use fastrand::Rng;
use lanepool::{Facts, Unmoved};

use crate::HOST_CAP;
use crate::connection::{Connection, Server};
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
    /// Its sockets move between several members, all in this process.
    pub moves: bool,
    pub resizes: bool,
    pub closes: bool,
}

impl Plan {
    pub fn new(rng: &mut Rng, on_host: bool, moves: bool) -> Self {
        Self {
            cap: if on_host { HOST_CAP } else { rng.u32(1..=if moves { 4 } else { 9 }) },
            on_host,
            pinned: rng.u8(..5) < 2,
            sockets: moves || !on_host && rng.u8(..3) == 0,
            moves,
            resizes: rng.u8(..4) == 0,
            closes: rng.u8(..5) == 0,
        }
    }
}

pub struct Witness {
    pub plan: Plan,
    process: u32,
    faults: AtomicBool,
    /// By id, wrapping. A round makes fewer.
    states: Box<[AtomicU8]>,
    made: AtomicUsize,
    alive: AtomicU32,
    server: Server,
    leases: AtomicUsize,
}

pub struct Resource {
    witness: Arc<Witness>,
    id: usize,
    process: u32,
    thread: ThreadId,
    connection: Option<Connection>,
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
            server: Server::default(),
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

    pub fn open_connections(&self) -> u32 {
        self.server.open()
    }

    /// Also says how many others exist.
    fn make(self: &Arc<Self>) -> (Resource, u32) {
        let (id, alive) = (self.made.fetch_add(1, Relaxed), self.alive.fetch_add(1, Relaxed));
        let (process, thread) = (process::id(), thread::current().id());
        let resource = Resource { witness: self.clone(), id, process, thread, connection: None };
        resource.go(ABSENT, IDLE, "made twice");
        (resource, alive)
    }

    pub fn create(self: &Arc<Self>) -> io::Result<Resource> {
        let Plan { cap, on_host, sockets, .. } = self.plan;
        if on_host {
            tell("made");
        }
        let (mut resource, mut others) = self.make();
        // A fork child has a budget of its own, and may have inherited the server's mutex locked.
        if resource.process == self.process {
            if sockets {
                resource.connection = Some(self.server.connect()?);
                others = self.server.open() - 1;
            }
            assert!(others < cap, "over the cap: {others} others exist in {:?}", self.plan);
        }
        if self.succeeds() {
            return Ok(resource);
        }
        // First, since Rust leaks a return value when a local's destructor panics.
        drop(resource);
        Err(io::Error::other("a planned failure"))
    }

    pub fn adopt(self: &Arc<Self>, socket: OwnedFd, facts: &[u8]) -> Result<Resource, Unmoved> {
        let (mut resource, _) = self.make();
        resource.connection = Some(Connection::arrived(socket, facts));
        tell("moved");
        if self.succeeds() { Ok(resource) } else { Err(Unmoved::Mismatch) }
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
        match &self.connection {
            Some(connection) => self.witness.server.attend(connection, dawdle),
            None => dawdle(),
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

    pub fn pack(&mut self) -> Result<Facts, Unmoved> {
        let fits = self.test();
        self.connection.as_ref().filter(|_| fits).map(Connection::facts).ok_or(Unmoved::Session)
    }
}

impl AsRawFd for Resource {
    fn as_raw_fd(&self) -> RawFd {
        self.connection.as_ref().map_or(-1, AsRawFd::as_raw_fd)
    }
}

impl Drop for Resource {
    fn drop(&mut self) {
        self.go(IDLE, ABSENT, "destroyed twice, or while in use");
        dawdle();
        self.connection = None;
        if self.witness.plan.on_host {
            tell("gone");
        }
        self.witness.alive.fetch_sub(1, Relaxed);
        if !thread::panicking() {
            self.witness.succeeds();
        }
    }
}
