//! Each part by itself, with no pool.

use std::io::{Read, Write};
use std::os::fd::AsRawFd;
use std::os::unix::net::UnixStream;
use std::time::Duration;

use crate::budget::Budget;
use crate::policy::{Admission, Breaker, Circuit, Expiry, Fairness, Schedule};
use crate::queue::{WaitQueue, Waiter};
use crate::slots::{Freshness, Kind, Lane, SlotTable};
use crate::socket::{SocketLocation, Sockets};
use crate::sync::Events;
use crate::sys::NEVER;
use crate::types::*;

const MS: u64 = 1_000_000;

fn portable() -> Config {
    Config { portable: true, max_size: 2, ..Config::default() }
}

/// A clock, and what moves it by some milliseconds.
fn manual_clock() -> (Clock, impl Fn(u64)) {
    let manual = ManualClock::default();
    (Clock(Some(manual.clone())), move |ms| manual.add(Duration::from_millis(ms)))
}

fn flag_word() -> Box<FlagWord> {
    let flags = Box::<FlagWord>::default();
    // SAFETY: the box keeps the word in place.
    unsafe { flags.move_to(None) };
    flags
}

#[test]
fn a_local_budget_has_a_surplus_after_a_shrink() {
    let budget = Budget::new(&portable());
    assert_eq!([(); 3].map(|()| budget.try_take(None)), [Some(0), Some(0), None]);
    budget.set_max_size(1);
    assert_eq!((budget.excess(), budget.surplus(0..0), budget.surplus(0..1)), (1, 1, 0));
    budget.give_back(0);
    assert_eq!((budget.held(), budget.try_take(None)), (1, None));
}

#[test]
fn two_shared_budgets_have_their_permits_and_counters_in_common() {
    let config = Config { name: Some(b"parts"[..].into()), ..portable() };
    let [(first, _), (second, _)] = &[(); 2].map(|()| {
        let (budget, flags) = (Budget::new(&config), flag_word());
        assert_eq!(budget.try_take(None), None, "it has not joined");
        // SAFETY: the flags are boxed, and are not used again.
        unsafe { budget.join(&config, &flags) }.unwrap();
        budget.member().unwrap().publish_max_size(true, || 2);
        (budget, flags)
    });
    assert_eq!([first, second, first].map(|it| it.try_take(None)), [Some(0), Some(1), None]);
    second.give_back(1);
    assert_eq!((first.try_take(None), first.held(), second.held()), (Some(1), 2, 0));
    assert!(std::ptr::eq(first.counters(), second.counters()));
}

#[test]
fn a_lane_gives_its_owner_the_newest_slot_and_a_thief_an_older_one() {
    for is_portable in [true, false] {
        let config = Config { portable: is_portable, ..portable() };
        let table = SlotTable::new(&config);
        let [owner, other] = [(); 2].map(|()| {
            let lane = table.add_lane(|at| Lane::new(at, &config, Events::empty(), <_>::default()));
            // SAFETY: the lane is never removed.
            unsafe { lane.as_ref() }
        });
        // SAFETY: no statistics are passed, and the table stays where it is.
        let claims = [(); 9].map(|()| unsafe { table.records.occupy(owner.leased, None) });
        assert!(claims.iter().all(|&claim| owner.push(claim)));
        assert!(claims[0].transition(owner.tag(Kind::Checking)).is_none(), "it is outdated");
        let take = |lane: &Lane| table.take_idle(lane, lane.leased).map(|claim| claim.index());
        assert_eq!((take(owner), take(other)), (Some(8), is_portable.then_some(7)));
    }
}

#[test]
fn the_queue_serves_in_order_and_a_wait_ends_once() {
    let (queue, flags) = (WaitQueue::default(), flag_word());
    let waiter = Waiter { lane: 0, since: 0, cpu: 0 };
    let join = || queue.join(&flags, 3, (waiter, 0), || None);
    let [first, second, third] = [(); 3].map(|()| join().unwrap());
    assert_eq!((join(), flags.waiters()), (None, 3));
    assert_eq!(queue.leave(&flags, first).unwrap().grant, None);
    assert_eq!(queue.head().unwrap(), second);
    assert_eq!([first, second].map(|id| queue.grant(&flags, id, 7)), [false, true]);
    assert_eq!((queue.head().unwrap(), flags.waiters()), (third, 1));
    assert_eq!(queue.leave(&flags, second).unwrap().grant, Some(7));
    assert!(queue.leave(&flags, second).is_none());
}

#[test]
fn barging_ends_with_the_patience_and_sooner_on_the_waiters_cpu() {
    let ((clock, advance), patience) = (manual_clock(), Duration::from_millis(80));
    let (fairness, since) = (Fairness::new(&Config { patience, ..portable() }), clock.now());
    assert!(!Fairness::new(&Config { patience, ..Config::default() }).may_barge(since, since));
    advance(70);
    assert_eq!(
        [false, true].map(|it| fairness.leaves_idle(since, clock.now(), || it)),
        [true, false]
    );
    advance(10);
    assert!(!fairness.may_barge(since, clock.now()));
    assert_eq!(fairness.back_off_until(since, clock.now()), None);
}

#[test]
fn the_breaker_opens_admits_one_probe_and_closes_on_its_answer() {
    let threshold = Threshold { failures: 2, cooldown: Duration::from_millis(5), probes: 1 };
    let (breaker, circuit) = (Breaker::new(StrategyKind::Threshold(threshold)), Circuit::default());
    let (clock, advance) = manual_clock();
    let record = |it, probe| breaker.record(&circuit, it, probe, &clock).map(|it| it.state);
    let admit = || breaker.admit(&circuit, None, &clock).0;
    assert_eq!(record(Outcome::Rejected, 0), Some(BreakerState::Active));
    assert_eq!(record(Outcome::Rejected, 0), Some(BreakerState::Inactive));
    assert_eq!(admit(), Admission::Refuse);
    advance(5);
    let Admission::Admit(probe @ 1..) = admit() else { panic!("no probe") };
    assert_eq!((admit(), record(Outcome::Success, 0)), (Admission::Refuse, None));
    assert_eq!(record(Outcome::Success, probe), Some(BreakerState::Active));
}

#[test]
fn the_schedule_keeps_the_earliest_request_and_one_job() {
    let schedule = Schedule::new(&portable());
    assert_eq!([9, 12, 4].map(|time| schedule.request_by(time)), [true, false, true]);
    assert_eq!(schedule.next_visit(), 4);
    assert_eq!((schedule.take_requests(), schedule.next_visit()), (false, NEVER));
    assert_eq!([Chores::REFILL, Chores::SHED].map(|it| schedule.delegate(it)), [true, false]);
    assert!(schedule.take_delegated() == Chores::REFILL | Chores::SHED && schedule.has_job());
    assert!(schedule.take_delegated().is_empty() && !schedule.has_job());
}

#[test]
fn a_use_restarts_the_idle_time_and_a_lifetime_is_never_exceeded() {
    let ((clock, advance), period) = (manual_clock(), Some(Duration::from_millis(100)));
    let expiry = Expiry::new(&Config { idle_timeout: period, max_lifetime: period, ..portable() });
    let after = |ms, uses| {
        advance(ms);
        expiry.has_timed_out(0, uses, &clock)
    };
    assert_eq!(
        [after(0, 1), after(99, 1), after(1, 2), after(100, 2)],
        [false, false, false, true]
    );
    assert!((90 * MS..=100 * MS).contains(&expiry.deadline(0, 0)));
    assert_eq!(expiry.deadline_on_arrival(0, 0, 7), 7);
}

/// The coarse clock stands still while a hypervisor holds up the core that keeps the time.
#[test]
fn a_coarse_clock_that_lags_by_a_second_extends_no_lifetime() {
    for left in [0, 50, 999, 1000, 1999, 2000, 60_500] {
        let (clock, advance) = manual_clock();
        advance(700);
        let freshness = Freshness::until(Expiry::surely_before(clock.now() + left * MS, &clock));
        assert_eq!(freshness.lasts(|| clock.coarse_seconds()), left >= 2000);
        advance(left.saturating_sub(1000));
        assert!(!freshness.lasts(|| clock.coarse_seconds()), "{left} ms");
    }
}

#[test]
fn a_packed_resource_cannot_write_to_its_connection_until_it_is_unpacked() {
    let (sockets, (mut own, mut peer)) = (Sockets::new(true, None), UnixStream::pair().unwrap());
    let connection = Connection { descriptor: own.as_raw_fd(), hang_up: HangUp::default() };
    // SAFETY: the socket is this test's own.
    unsafe { sockets.attach(0, connection, 0) };
    assert!(sockets.pack(0, Ok(())) && sockets.location(0) == SocketLocation::Packed);
    rustix::io::write(&own, b"lost").unwrap();
    assert!(sockets.unpack(0));
    own.write_all(b"sent").unwrap();
    drop(own);
    assert!(sockets.release(0).is_none());
    assert_eq!(std::io::read_to_string(Read::by_ref(&mut peer)).unwrap(), "sent");
}
