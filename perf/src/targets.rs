//! The speed targets, as ratios within one run.

use crate::footprint;
use crate::peers::Peer::*;
use crate::results::Figure::{self, *};
use crate::results::Results;
use crate::workload::{OVERLAPS, SLEEP, TASKS, TRANSFERS, Traffic};

pub enum Bound {
    Below(f64),
    AtMost(f64),
    AtLeast(f64),
}

pub struct Target {
    pub what: String,
    pub ratio: f64,
    pub bound: Bound,
}

impl Target {
    pub fn is_met(&self) -> bool {
        match self.bound {
            Bound::Below(limit) => self.ratio < limit,
            Bound::AtMost(limit) => self.ratio <= limit,
            Bound::AtLeast(limit) => self.ratio >= limit,
        }
    }
}

/// The targets whose workloads were run.
pub fn all(results: &Results) -> Vec<Target> {
    use Bound::*;
    let mut list = Vec::new();
    let mut add = |what: &str, ratio: f64, bound| {
        list.extend((!ratio.is_nan()).then(|| Target { what: what.into(), ratio, bound }));
    };
    let get = |workload, peer, figure| results.get(workload, peer, figure);
    let over = |workload, ours, theirs, figure: Figure| {
        get(workload, ours, figure) / get(workload, theirs, figure)
    };
    for (mode, ours, library) in
        [("pinned", Pinned, LibPinned), ("portable", Portable, LibPortable)]
    {
        let mut add =
            |what: &str, ratio, limit| add(&format!("{what} ({mode})"), ratio, AtMost(limit));
        let one = get("hit", ours, Pair);
        add("Hit time / mutex pool", over("hit", ours, Mutex, Pair), 0.5);
        add("Hit time with checks / plain mutex pool", over("hit-checked", ours, Mutex, Pair), 1.0);
        add("Hit time, 2 threads / ConcurrentBag", over("hit-2-threads", ours, Bag, Pair), 0.6);
        add("Hit time, 2 threads / 1 thread", get("hit-2-threads", ours, Pair) / one, 1.15);
        add("Hit time, 4 leases / mutex pool", over("hit-4-leases", ours, Mutex, Pair), 1.0);
        add("Hit time, 32 leases / mutex pool", over("hit-32-leases", ours, Mutex, Pair), 0.75);
        let growth = get("hit-1000-leases", ours, Pair) / get("hit-32-leases", ours, Pair);
        add("Hit time, 1,000 leases / 32", growth, 1.15);
        add("Hit time from C / apr_reslist", over("hit-c", library, AprFromC, Pair), 0.25);
        add("Hit time from C / pthread mutex pool", over("hit-c", library, Pthread, Pair), 1.0);
    }
    let two = "two-slots-8";
    add(
        "8 threads, 2 slots: throughput / ConcurrentBag",
        over(two, Portable, Bag, Rate),
        AtLeast(0.95),
    );
    add("8 threads, 2 slots: least/most served", get(two, Portable, Fairness), AtLeast(0.8));
    add(
        "8 threads, 1 slot: throughput / mutex pool",
        over("one-slot", Portable, Mutex, Rate),
        AtLeast(1.5),
    );
    add(
        "16 threads, 4 slots: p99.9 wait / deadpool",
        over(SLEEP, Portable, Deadpool, Wait(999)),
        AtMost(1.2),
    );
    add("16 threads, 4 slots: least/most served", get(SLEEP, Portable, Fairness), AtLeast(0.9));
    let rate = get(SLEEP, Portable, Rate) / results.best_peer(SLEEP, Rate);
    add("16 threads, 4 slots: throughput / the best peer", rate, AtLeast(0.97));
    for (name, tasks, holding) in TASKS {
        let (lease, peer, theirs, limit) = if holding {
            ("held", "deadpool", get(name, Deadpool, Rate), 1.5)
        } else {
            ("not held", "the better of deadpool and bb8", results.best_peer(name, Rate), 3.0)
        };
        let what = format!("{tasks} tasks, {lease} across a yield: throughput / {peer}");
        add(&what, get(name, Portable, Rate) / theirs, AtLeast(limit));
    }
    let php = |workload| over(workload, Extension, PhpClass, Pair);
    add("PHP `acquire`, `get`, `release` / a pool class in PHP", php("php-handle"), AtMost(0.22));
    add("The same, with a lifetime", php("php-handle-lifetime"), AtMost(0.3));
    add("PHP `with` / a pool class in PHP", php("php-with"), AtMost(0.55));
    add("Hit time, host scope / process scope", over("hit-shared", Host, Named, Pair), AtMost(1.1));
    add("Hit time, host scope / no name", over("hit-shared", Host, Pinned, Pair), AtMost(1.1));
    add(
        "PHP `sem_acquire`, `sem_release` / a host-scope `acquire`, `release`",
        over("php-shared", Semaphore, ExtensionHost, Pair),
        AtLeast(15.0),
    );
    let added = get("php-request", ExtensionHost, Pair) - get("php-request", Extension, Pair);
    add("A host-scope name in each FPM request, µs added", added / 1e3, AtMost(10.0));
    let on_revolt = |workload| over(workload, AsyncPool, FifoClass, Pair);
    add("`Async\\Pool` hit / a FIFO pool in PHP", on_revolt("async-hit"), AtMost(0.7));
    for (fibers, workload) in [("1,000", "fibers-1000"), ("10,000", "fibers-10000")] {
        let what = format!("Hand-over among {fibers} fibers / a FIFO pool in PHP");
        add(&what, on_revolt(workload), AtMost(0.6));
    }
    add("The same, when each yields with its lease", on_revolt("fibers-yield"), AtMost(0.7));
    add(
        "Hand-over, 10,000 fibers / 1,000",
        get("fibers-10000", AsyncPool, Pair) / get("fibers-1000", AsyncPool, Pair),
        AtMost(1.0),
    );
    let bytes = get("fibers-bytes", AsyncPool, Pair) + footprint::for_each_waiter(10_000);
    add("Bytes for each of 10,000 waiting fibers", bytes, AtMost(256.0));
    for (database, limit, workloads) in [
        ("PostgreSQL", 1.03, ["pgsql-each", "pgsql-once"]),
        ("SQLite", 1.25, ["sqlite-each", "sqlite-once"]),
    ] {
        for (workload, how) in workloads.into_iter().zip(["each time", "once"]) {
            let what = format!("`SELECT` on {database}, prepared {how} / plain PDO");
            add(&what, over(workload, PooledPdo, PlainPdo, Pair), AtMost(limit));
        }
    }
    let growth = |many, few| get(many, Portable, Pair) / get(few, Portable, Pair);
    add(
        "Hand-over between threads, 1,000 waiters / 10",
        growth("threads-1000", "threads-10"),
        AtMost(3.0),
    );
    add(
        "Hand-over, engine alone, 1,000 waiters / 10",
        growth("engine-1000", "engine-10"),
        AtMost(3.0),
    );
    for (workload, _, _, title) in OVERLAPS {
        let what = format!("100 fibers with a 50 ms query, 10 connections, {title}: seconds");
        add(&what, get(workload, PooledPdo, Seconds), AtMost(0.6));
    }
    under_fpm(results, &mut add);
    for (workload, _, title) in TRANSFERS {
        let speed = over(workload, AutoPool, PlainPdo, Speed);
        add(&format!("1 GB {title} over TLS: speed / plain PDO"), speed, AtLeast(0.9));
        let added = get(workload, AutoPool, Growth) - get(workload, PlainPdo, Growth);
        add(
            &format!("1 GB {title} over TLS: MB more than plain PDO adds during it"),
            added / 1e3,
            AtMost(1.0),
        );
    }
    list
}

fn under_fpm(results: &Results, mut add: impl FnMut(&str, f64, Bound)) {
    use Bound::*;
    use Traffic::*;
    let get = |traffic: Traffic, peer, figure| results.get(traffic.workload(), peer, figure);
    let automatic = [AutoPool, AutoPoolRecycled, AutoPoolOnDemand];
    for peer in automatic {
        let share = 1e2 * get(Heavy, peer, Connects) / get(Heavy, peer, Requests);
        let what = format!("FPM, {}: % of requests that connect once warm", peer.name());
        add(&what, share, Below(0.1));
    }
    // Enough that one connect is a tenth of the limit, and that every recycled worker is replaced.
    let fewest =
        automatic.map(|peer| get(Heavy, peer, Requests)).into_iter().fold(f64::NAN, f64::min);
    add("FPM: thousands of requests behind each of those shares", fewest / 1e3, AtLeast(10.0));
    for peer in automatic.into_iter().chain([HostPdo]) {
        let ratio = get(Heavy, peer, Answered) / get(Heavy, Persistent, Answered);
        let what = format!("FPM, {}: throughput / 8 persistent workers", peer.name());
        add(&what, ratio, AtLeast(0.85));
    }
    let added = get(Light, AutoPool, Constructor) - get(Light, Persistent, Constructor);
    add("FPM, `auto_pool`: µs that `new PDO` takes beyond a persistent one", added, AtMost(100.0));
    for (peer, traffic, title, figure, bound) in [
        (AutoPool, Heavy, "heavy: throughput", Answered, AtLeast(0.95)),
        (AutoPoolCached, Heavy, "heavy: throughput", Answered, AtLeast(1.3)),
        (AutoPool, Heavy, "heavy: p99", Response(99), AtMost(1.5)),
        (AutoPool, Light, "light: p50", Response(50), AtMost(1.0)),
        (AutoPool, Outside, "outside: throughput", Answered, AtLeast(1.0)),
        (AutoPool, Outside, "outside: p99", Response(99), AtMost(1.5)),
    ] {
        // Each of these ignores a NaN, which is the figure of a set-up that was skipped.
        let better = if figure == Answered { f64::max } else { f64::min };
        let theirs = better(get(traffic, PgBouncer, figure), get(traffic, PgBouncerCached, figure));
        let what = format!("FPM, {}, {title} / PgBouncer at its best", peer.name());
        add(&what, get(traffic, peer, figure) / theirs, bound);
    }
    let errors = Traffic::ALL.into_iter().flat_map(|traffic| {
        let ours = results.peers(traffic.workload()).filter(|(peer, _)| peer.is_ours());
        ours.map(move |(peer, _)| get(traffic, peer, Errors))
    });
    add("FPM, Lanepool's worst row: errors", errors.fold(f64::NAN, f64::max), AtMost(0.0));
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;
    use crate::run::{self, Sample};

    /// Whether the one target whose name has `words` is met.
    fn is_met(results: &Results, words: &str) -> bool {
        let found: Vec<_> = all(results).into_iter().filter(|it| it.what.contains(words)).collect();
        assert_eq!(found.len(), 1, "targets with {words:?}");
        found[0].is_met()
    }

    #[test]
    fn connects_are_a_share_of_all_turns_requests() {
        let mut results = Results::default();
        for (peer, served, connected) in
            [(AutoPool, 100, 9), (AutoPool, 9900, 0), (AutoPoolOnDemand, 9000, 9)]
        {
            let requests = Some(run::Requests { connected, ..run::Requests::default() });
            let sample = Sample { served: vec![served], requests, ..Sample::default() };
            results.add(Traffic::Heavy.workload(), peer, &sample);
        }
        assert!(is_met(&results, "`auto_pool`: % of requests"));
        assert!(!is_met(&results, "ondemand`: % of requests"));
        assert!(!is_met(&results, "thousands of requests"));
    }

    #[test]
    fn the_better_pgbouncer_is_the_one_to_match() {
        for (with_cache, expected) in [(None, true), (Some(900), true), (Some(1100), false)] {
            let mut results = Results::default();
            let all = [(AutoPool, 960), (AutoPoolCached, 1310), (PgBouncer, 1000)];
            for (peer, served) in all.into_iter().chain(with_cache.map(|it| (PgBouncerCached, it)))
            {
                let sample = Sample {
                    elapsed: Duration::from_secs(1),
                    served: vec![served],
                    waits: vec![1_000_000_000 / served],
                    requests: Some(run::Requests::default()),
                    ..Sample::default()
                };
                results.add(Traffic::Heavy.workload(), peer, &sample);
                results.add(Traffic::Light.workload(), peer, &sample);
            }
            for words in ["`auto_pool`, heavy: throughput", "cache, heavy: throughput"] {
                assert_eq!(is_met(&results, words), expected, "{words}");
            }
            assert!(!is_met(&results, "light: p50"));
        }
    }

    #[test]
    fn a_transfer_is_judged_beside_the_plain_driver() {
        for (millis, peak, expected) in [(1100, 31_000_000, true), (1120, 31_100_000, false)] {
            let mut results = Results::default();
            for (peer, millis, peak) in [(AutoPool, millis, peak), (PlainPdo, 1000, 30_000_000)] {
                let transfer = Some(run::Transfer { cpu: Duration::ZERO, peak_before: 0, peak });
                let elapsed = Duration::from_millis(millis);
                let sample = Sample { elapsed, served: vec![1000], transfer, ..Sample::default() };
                results.add(TRANSFERS[0].0, peer, &sample);
            }
            assert_eq!(["speed", "MB more"].map(|it| is_met(&results, it)), [expected; 2]);
        }
    }
}
