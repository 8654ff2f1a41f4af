//! The idle timeout, through the real maintenance thread.

mod support;

use std::time::Instant;
use std::{fs, thread};

use support::stalls::{promptly, until_prompt};
use support::*;

#[test]
fn portable_slots_are_dropped_with_no_call_and_never_early() {
    let (builder, census) = builder(3);
    let pool = builder.idle_timeout(Some(ms(40))).portable().unwrap();
    for round in 1..=2 {
        let leases = [(); 3].map(|()| pool.acquire().unwrap());
        thread::sleep(ms(60));
        let released = Instant::now();
        drop(leases);
        wait_until("one is dropped", || census.alive() < 3);
        assert!(released.elapsed() >= ms(40));
        wait_until("all are dropped", || pool.stats().idle + pool.stats().in_use == 0);
        assert_eq!(pool.stats().evicted.idle_timeout, 3 * round);
    }
}

#[test]
fn pinned_slots_are_marked_and_then_dropped_by_their_owner() {
    let (builder, census) = builder(20);
    let pool = builder.idle_timeout(Some(ms(10))).pinned().unwrap();
    drop([(); 20].map(|()| pool.acquire().unwrap()));
    wait_until("all are marked", || pool.stats().evicted.idle_timeout == 20);
    assert_eq!(pool.acquire().unwrap().id, 21);
    assert_eq!((census.alive(), census.dropped_elsewhere()), (1, 0));
}

in_both_modes! {
    fn a_surplus_ages_while_a_busy_slot_stays() {
        until_prompt(|| {
            let (builder, census) = builder(10);
            let pool = build!(builder.idle_timeout(Some(ms(300))));
            assert_whole(&pool);
            let mut busy = pool.acquire().unwrap();
            let id = busy.id;
            while census.alive() > 1 {
                thread::sleep(ms(1));
                busy = promptly(|| {
                    drop(busy);
                    pool.acquire().unwrap()
                });
            }
            assert_eq!(busy.id, id);
        });
    }
}

#[test]
fn there_is_one_maintenance_thread_and_it_takes_no_signal() {
    let pools = [(); 3].map(|()| builder(1).0.portable().unwrap());
    pools.iter().for_each(|pool| drop(pool.acquire()));
    let ours = || {
        let tasks = fs::read_dir("/proc/self/task").unwrap().flatten();
        let statuses = tasks.filter_map(|task| fs::read_to_string(task.path().join("status")).ok());
        statuses.filter(|status| status.starts_with("Name:\tlanepool\n")).collect::<Vec<_>>()
    };
    wait_until("it has started", || !ours().is_empty());
    let [status] = &ours()[..] else { panic!("more than one") };
    let blocked = status.lines().find_map(|line| line.strip_prefix("SigBlk:\t")).unwrap();
    let blocked = u64::from_str_radix(blocked, 16).unwrap();
    for signal in [libc::SIGINT, libc::SIGTERM, libc::SIGALRM, libc::SIGPROF, libc::SIGCHLD] {
        assert_ne!(blocked & 1 << (signal - 1), 0, "signal {signal} is not blocked");
    }
}
