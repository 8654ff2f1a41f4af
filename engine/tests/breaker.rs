//! The circuit breaker. Time is the test's.

mod support;

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use lanepool::BreakerState::{self, *};
use lanepool::{Blocking, Builder, Error, Lease, ManualClock, Outcome, Pool, Strategy, Threshold};
use support::*;

/// Opens after three failures, for ten seconds. A resource that is marked broken is a failure.
fn guarded(max_size: u32, probes: u32) -> (Builder<Conn>, Arc<Census>, ManualClock) {
    let (builder, census, clock) = timed(max_size);
    let builder = builder.breaker(Threshold { failures: 3, cooldown: secs(10), probes });
    (builder.reset(|conn| !conn.broken).patience(Duration::ZERO), census, clock)
}

fn fail<M: Blocking>(pool: &Pool<Conn, M>, times: u32) {
    (0..times).for_each(|_| pool.acquire().unwrap().broken = true);
}

fn is_refused<M: Blocking>(pool: &Pool<Conn, M>) -> bool {
    matches!(pool.try_acquire(), Err(Error::Unavailable))
}

/// Opens at a failure, closes at a success, and recovers when the test says so.
#[derive(Clone, Default)]
struct Nervous(Arc<(Mutex<Vec<Outcome>>, AtomicBool)>);

impl Strategy for Nervous {
    fn report(&self, outcome: Outcome, _: BreakerState) -> BreakerState {
        self.0.0.lock().unwrap().push(outcome);
        if outcome == Outcome::Success { Active } else { Inactive }
    }

    fn should_recover(&self) -> bool {
        self.0.1.load(SeqCst)
    }
}

in_both_modes! {
    fn any_transition_can_be_made_by_hand() {
        let pool = build!(builder(1).0);
        for from in [Active, Inactive, Recovering] {
            for to in [Active, Inactive, Recovering] {
                pool.set_breaker(from);
                pool.set_breaker(to);
                assert_eq!((pool.stats().breaker, is_refused(&pool)), (to, to == Inactive));
            }
        }
        assert_eq!(pool.stats().rejected, 3);
    }

    fn waiters_learn_of_a_manual_opening_when_they_are_next_woken() {
        let pool = build!(builder(1).0);
        let held = pool.acquire().unwrap();
        thread::scope(|scope| {
            for _ in 0..3 {
                scope.spawn(|| assert!(matches!(pool.acquire(), Err(Error::Unavailable))));
            }
            wait_for_waiters(&pool, 3);
            pool.set_breaker(Inactive);
            drop(held);
        });
        pool.set_breaker(Active);
        assert_whole(&pool);
    }

    fn only_failures_in_a_row_open_it() {
        let (builder, census, _) = guarded(1, 1);
        let pool = build!(builder);
        for _ in 0..5 {
            fail(&pool, 2);
            drop(pool.acquire());
        }
        fail(&pool, 1);
        Lease::discard(pool.acquire().unwrap());
        census.down.store(true, SeqCst);
        for state in [Active, Inactive] {
            assert!(matches!(pool.acquire(), Err(Error::Create(_))));
            assert_eq!(pool.breaker_state(), state);
        }
        let attempts = census.attempts.load(SeqCst);
        assert!(is_refused(&pool) && census.attempts.load(SeqCst) == attempts);
    }

    fn a_success_resets_the_count_even_on_the_fast_path() {
        let (builder, census) = builder(2);
        let pool = build!(builder.breaker(Threshold { failures: 2, ..Threshold::default() }));
        drop(pool.acquire());
        census.down.store(true, SeqCst);
        for _ in 0..5 {
            let _held = pool.acquire().unwrap();
            assert!(matches!(pool.acquire(), Err(Error::Create(_))));
        }
        assert_eq!(pool.breaker_state(), Active);
    }

    fn opening_by_itself_fails_the_waiters() {
        let pool = build!(guarded(2, 1).0);
        fail(&pool, 2);
        let (_held, mut last) = (pool.acquire().unwrap(), pool.acquire().unwrap());
        thread::scope(|scope| {
            for _ in 0..3 {
                scope.spawn(|| assert!(matches!(pool.acquire(), Err(Error::Unavailable))));
            }
            wait_for_waiters(&pool, 3);
            last.broken = true;
            drop(last);
        });
    }

    fn after_the_cooldown_only_the_probes_get_through_and_the_first_answer_decides() {
        let (builder, _, clock) = guarded(5, 2);
        let pool = build!(builder);
        let mut old = take(&pool, 1);
        fail(&pool, 3);
        for (broken, after) in [(true, Inactive), (false, Active)] {
            clock.advance(ms(9999));
            assert!(is_refused(&pool));
            clock.advance(ms(1));
            let mut probes = take(&pool, 2);
            assert!(is_refused(&pool));
            old.clear();
            assert_eq!(pool.breaker_state(), Recovering, "only a probe's answer counts");
            (probes[0].broken, probes[1].broken) = (broken, !broken);
            drop(probes);
            assert_eq!(pool.breaker_state(), after);
        }
        assert_whole(&pool);
    }

    fn a_probe_that_hangs_is_replaced_and_its_late_answer_changes_nothing() {
        let (builder, _, clock) = guarded(5, 1);
        let pool = build!(builder);
        fail(&pool, 3);
        let mut hung = Vec::new();
        // Each replacement gets twice as long.
        for seconds in [10, 10, 20, 40] {
            clock.advance(secs(seconds) - ms(1));
            assert!(is_refused(&pool));
            clock.advance(ms(1));
            hung.push(pool.acquire().unwrap());
        }
        let current = hung.pop();
        hung[0].broken = true;
        drop(hung);
        assert_eq!(pool.breaker_state(), Recovering);
        drop(current);
        assert_eq!(pool.breaker_state(), Active);
    }

    fn a_replaced_probe_that_fails_after_the_recovery_changes_nothing() {
        let (builder, _, clock) = guarded(5, 1);
        let pool = build!(builder);
        fail(&pool, 3);
        let mut hung = [(); 3].map(|()| (pass(&clock, 100), pool.acquire().unwrap()).1);
        pass(&clock, 100);
        drop(pool.acquire().unwrap());
        hung.iter_mut().for_each(|probe| probe.broken = true);
        drop(hung);
        assert_eq!(pool.breaker_state(), Active);
        fail(&pool, 3);
        assert_eq!(pool.breaker_state(), Inactive, "their successors count again");
    }

    fn a_probe_that_is_cancelled_is_replaced() {
        let (builder, _, clock) = guarded(2, 1);
        let pool = build!(builder);
        let held = pool.acquire().unwrap();
        fail(&pool, 3);
        pool.resize(1).unwrap();
        pass(&clock, 10);
        drop(queued(pool.acquire_async()));
        drop(held);
        assert!(is_refused(&pool));
        pass(&clock, 10);
        drop(pool.acquire().unwrap());
        assert_eq!(pool.breaker_state(), Active);
    }

    fn a_breaker_that_was_opened_by_hand_stays_open_and_stops_the_refill() {
        let (builder, census, clock) = guarded(2, 1);
        let pool = build!(builder.min_size(2));
        pool.set_breaker(Inactive);
        pool.invalidate();
        pass(&clock, 100);
        assert!(is_refused(&pool) && census.alive() == 0);
        pool.set_breaker(Active);
        pass(&clock, 1);
        assert_eq!(census.alive(), 2);
    }

    fn a_strategy_of_ones_own_hears_each_outcome_and_moves_the_breaker() {
        let ((builder, census), strategy) = (builder(1), Nervous::default());
        let pool = build!(builder.reset(|conn| !conn.broken).strategy(strategy.clone()));
        drop(pool.acquire());
        fail(&pool, 1);
        assert!(is_refused(&pool));
        strategy.0.1.store(true, SeqCst);
        census.down.store(true, SeqCst);
        assert!(matches!(pool.acquire(), Err(Error::Create(_))));
        census.down.store(false, SeqCst);
        let lease = pool.acquire().unwrap();
        assert_eq!(pool.breaker_state(), Recovering);
        drop(lease);
        let heard = [Outcome::Success, Outcome::Rejected, Outcome::CreateFailed, Outcome::Success];
        assert_eq!((pool.breaker_state(), &strategy.0.0.lock().unwrap()[..]), (Active, &heard[..]));
    }

    fn a_strategy_that_panics_changes_nothing() {
        struct Panicky;
        impl Strategy for Panicky {
            fn report(&self, _: Outcome, _: BreakerState) -> BreakerState {
                panic!("report")
            }

            fn should_recover(&self) -> bool {
                panic!("should_recover")
            }
        }
        let (builder, census) = builder(1);
        let pool = build!(builder.strategy(Panicky));
        pool.set_breaker(Inactive);
        assert!(is_refused(&pool));
        pool.set_breaker(Active);
        assert_whole(&pool);
        assert_eq!((census.alive(), pool.breaker_state()), (1, Active));
    }
}
