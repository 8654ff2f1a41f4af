//! A fork child never uses, destroys or refunds what it inherited.

mod support;

use std::io::{Read, Write};
use std::os::fd::AsRawFd;
use std::os::unix::net::UnixStream;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::thread;

use lanepool::{Lease, Pool};
use support::*;

fn passes_in_child(body: impl FnOnce()) -> bool {
    process::Child::start(body).passes()
}

/// Runs `body` while five threads repeat `work`.
fn amid(work: impl Fn() + Sync, body: impl FnOnce() -> bool) -> bool {
    let stop = AtomicBool::new(false);
    thread::scope(|scope| {
        for _ in 0..5 {
            scope.spawn(|| {
                while !stop.load(SeqCst) {
                    work();
                }
            });
        }
        let passed = body();
        stop.store(true, SeqCst);
        passed
    })
}

fn the_child_starts_afresh<M: lanepool::Blocking>(pool: &Pool<Conn, M>, census: &Census) {
    let held = pool.acquire().unwrap();
    let mut others = take(pool, 2);
    let mut waiter = Some(queued(pool.acquire_async()));
    others.pop();
    assert!(passes_in_child(|| {
        let stats = pool.stats();
        assert_eq!((stats.in_use, stats.idle, stats.waiting, stats.acquired), (0, 0, 0, 0));
        assert_eq!(ids(&take(pool, 3)), [4, 5, 6]);
        drop(waiter.take());
        others.pop().map(Lease::discard).unwrap();
        assert_whole(pool);
        assert!(pool.drain(LONG));
        assert_eq!(census.alive(), 3, "only its own three were dropped");
    }));
    drop((held, others, waiter));
    assert_whole(pool);
    assert_eq!(census.made(), 3);
}

fn the_child_has_its_own_maintenance_thread() {
    let (builder, census) = builder(2);
    let pool = builder.idle_timeout(Some(ms(5))).portable().unwrap();
    let _held = pool.acquire().unwrap();
    assert!(passes_in_child(|| {
        drop(pool.acquire());
        wait_until("its slot times out", || census.alive() == 1);
        lanepool::shutdown();
    }));
}

/// The standard library locks a table as each of its threads starts and ends.
fn it_has_that_thread_although_others_were_starting_at_the_fork() {
    let child = || {
        let (builder, census) = builder(1);
        let pool = builder.idle_timeout(Some(ms(1))).portable().unwrap();
        drop(pool.acquire());
        wait_until("its slot times out", || census.alive() == 0);
    };
    let churn = || thread::spawn(|| {}).join().unwrap();
    assert!(amid(churn, || (0..300).all(|_| passes_in_child(child))));
}

fn the_child_cannot_write_to_an_inherited_socket() {
    let peers = Arc::new(Mutex::new(Vec::new()));
    let far_ends = peers.clone();
    let create =
        move || UnixStream::pair().map(|(near, far)| (far_ends.lock().unwrap().push(far), near).1);
    // SAFETY: each resource owns its socket.
    let pool =
        unsafe { Pool::builder(create).descriptor(UnixStream::as_raw_fd) }.portable().unwrap();
    let (mut lease, mut replaced) = (pool.acquire().unwrap(), pool.acquire().unwrap());
    // This resource closes its descriptor, and something else gets the number.
    let (unrelated, _far) = UnixStream::pair().unwrap();
    // SAFETY: both descriptors are open.
    unsafe { libc::dup2(unrelated.as_raw_fd(), replaced.as_raw_fd()) };
    assert!(passes_in_child(|| {
        lease.write_all(b"child").unwrap_err();
        replaced.write_all(b"fine").unwrap();
    }));
    lease.write_all(b"parent").unwrap();
    let mut received = [0; 6];
    peers.lock().unwrap()[0].read_exact(&mut received).unwrap();
    assert_eq!(&received, b"parent");
}

fn a_fork_in_the_middle_of_anything_gives_a_sound_child() {
    let pool = builder(3).0.idle_timeout(Some(ms(1))).portable().unwrap();
    let work = || {
        drop(pool.acquire());
        Lease::discard(pool.acquire().unwrap());
        drop(builder(1).0.pinned().unwrap().acquire());
    };
    let child = || {
        assert_whole(&pool);
        assert_whole(&builder(1).0.pinned().unwrap());
    };
    assert!(amid(work, || (0..100).all(|_| passes_in_child(child))));
}

/// One test, so that no other is running at the forks that need quiet.
#[test]
fn fork() {
    assert!(!passes_in_child(|| std::panic::resume_unwind(Box::new(()))), "a child can fail");
    let ((first, pinned), (second, portable)) = (builder(3), builder(3));
    the_child_starts_afresh(&first.pinned().unwrap(), &pinned);
    the_child_starts_afresh(&second.portable().unwrap(), &portable);
    the_child_has_its_own_maintenance_thread();
    it_has_that_thread_although_others_were_starting_at_the_fork();
    the_child_cannot_write_to_an_inherited_socket();
    a_fork_in_the_middle_of_anything_gives_a_sound_child();
}
