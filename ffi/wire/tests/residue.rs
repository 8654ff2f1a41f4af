//! No key is left on the stack or in freed memory. The one test searches its own process's memory.

#![cfg(all(target_os = "linux", target_env = "gnu"))]

mod support;

use std::fs::{self, File};
use std::hint::black_box;
use std::ops::Range;
use std::os::unix::fs::FileExt;

use lanepool_wire::Wire;
use support::peer::*;
use support::*;

/// The start of a secret, inverted, so that the search does not find its own copy.
type Needle = [u8; 16];

/// Far more than any call here uses.
const STACK: usize = 512 << 10;

fn needles(peer: &Peer) -> ([Needle; 2], [Needle; 2]) {
    let needle = |bytes: &[u8]| std::array::from_fn(|at| !bytes[at]);
    let sides = [&peer.client, &peer.server];
    (sides.map(|side| needle(side.secret())), sides.map(|side| needle(&side.key())))
}

/// Runs `body` so deep in the stack that a search does not overwrite what it leaves.
#[inline(never)]
fn deep<R>(body: impl FnOnce() -> R) -> R {
    #[inline(never)]
    fn below<R>(body: impl FnOnce() -> R) -> R {
        body()
    }
    let padding = black_box([0u8; 32 << 10]);
    let result = below(body);
    black_box(&padding);
    result
}

fn wipe_stack() {
    zeroize::zeroize_stack::<STACK>();
}

/// Everything is allocated beforehand, so that a search reuses no freed block.
struct Memory {
    file: File,
    stack: Range<u64>,
    /// The mapping that the thread's allocations come from.
    heap: Range<u64>,
    copy: Vec<u8>,
}

impl Memory {
    fn new() -> Self {
        let local = 0u8;
        let top = black_box(&raw const local) as u64;
        // Once it is freed, this block has room for all that the test allocates.
        let block = black_box(vec![1u8; 100 << 10]);
        let maps = fs::read_to_string("/proc/self/maps").unwrap();
        let mut mappings = maps.lines().map(|line| {
            let mut ends = line.split(['-', ' ']).map(|it| u64::from_str_radix(it, 16).unwrap());
            ends.next().unwrap()..ends.next().unwrap()
        });
        let heap = mappings.find(|it| it.contains(&(block.as_ptr() as u64))).unwrap();
        let copy = vec![0; STACK.max((heap.end - heap.start) as usize)];
        let file = File::open("/proc/self/mem").unwrap();
        Self { file, stack: top - STACK as u64..top, heap, copy }
    }

    fn count(&mut self, place: Range<u64>, needles: &[Needle]) -> usize {
        let copy = &mut self.copy[..(place.end - place.start) as usize];
        self.file.read_exact_at(copy, place.start).unwrap();
        let is_at = |needle: &Needle, at: &[u8]| needle.iter().zip(at).all(|(a, b)| *a == !*b);
        let is_found =
            |needle: &&Needle| copy.windows(16).any(|at| at[0] == !needle[0] && is_at(needle, at));
        let count = needles.iter().filter(is_found).count();
        copy.fill(0);
        count
    }

    fn on_stack(&mut self, needles: &[Needle]) -> usize {
        self.count(self.stack.clone(), needles)
    }

    fn on_heap(&mut self, needles: &[Needle]) -> usize {
        self.count(self.heap.clone(), needles)
    }
}

fn exchange(wire: &mut Wire, records: &[u8]) {
    let mut socket = Socket::with_input(records);
    assert_eq!(read_all(wire, &mut socket).0, b"reply");
    write_all(wire, &mut socket, b"query");
}

#[test]
fn no_key_is_left_behind() {
    // Unlike the main thread's, a new thread's stack is mapped whole, and its heap does not shrink.
    std::thread::spawn(search_after_each_step).join().unwrap();
}

fn search_after_each_step() {
    let mut memory = Memory::new();
    let endings: [fn(Box<Wire>) -> _; 2] = [
        |_| None,
        |mut wire| {
            wire.abandon_in_child();
            Some(wire)
        },
    ];
    for (suite, end) in SUITES.into_iter().flat_map(|suite| endings.map(|end| (suite, end))) {
        let (is_tls13, is_chacha) = (suite >> 8 == 0x13, [0x1303, 0xcca8].contains(&suite));
        let (mut wire, reply, (secrets, keys)) = deep(|| {
            let mut peer = Peer::new(suite);
            (peer.lent_wire(), peer.record(DATA, b"reply"), needles(&peer))
        });
        let mut all = [secrets, keys].concat();
        assert_eq!(memory.on_heap(&secrets), 2, "{suite:x}: the search finds secrets in use");
        assert_eq!(memory.on_stack(&secrets), 2, "{suite:x}: and those that the peer has left");

        wipe_stack();
        deep(|| exchange(&mut wire, &reply));
        if is_chacha {
            assert_eq!(memory.on_stack(&all), 0, "{suite:x}: after I/O");
        }

        if is_tls13 {
            let (update, (next_secrets, next_keys)) = deep(|| {
                let mut peer = Peer::new(suite);
                peer.server.sequence += 1;
                peer.client.update();
                let update = peer.record(HANDSHAKE, KEY_UPDATE_REQUEST);
                ([update, peer.record(DATA, b"reply")].concat(), needles(&peer))
            });
            wipe_stack();
            deep(|| exchange(&mut wire, &update));
            let both = [secrets, next_secrets];
            assert_eq!(memory.on_stack(both.as_flattened()), 0, "{suite:x}: after a key update");
            assert_eq!(memory.on_heap(&all), 0, "{suite:x}: the old keys");
            all.extend(next_secrets.iter().chain(&next_keys));
        }

        let _kept = end(wire);
        assert_eq!(memory.on_heap(&all), 0, "{suite:x}: at the end");
    }
}
