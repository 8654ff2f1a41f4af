//! A Rust worker's rounds: a pool of random settings, its callers, and the checks at rest.

use std::os::fd::AsRawFd;
use std::path::Path;
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use fastrand::Rng;
use lanepool::{BreakerState, BuildError, Builder, Error, Pool, Scope, Threshold};

use crate::callers::{self, Mode};
use crate::witness::{Plan, Resource, Witness};
use crate::{HOST_NAME, WATCHDOG, footprint, futures, record};

pub fn play_for_ever(is_victim: bool, seed: u32, folder: &Path) -> ! {
    record::fail_on_panic();
    let mut rng = Rng::with_seed(seed.into());
    let mut turn = 0;
    loop {
        let plan = Plan::new(&mut rng, is_victim || turn == 0, !is_victim && turn == 2);
        let leases = play(&mut rng.fork(), plan, folder);
        let [heap, resident, files] = footprint::measure();
        record::tell(format_args!("rest {leases} {heap} {resident} {files}"));
        turn = (turn + 1) % 3;
    }
}

fn play(rng: &mut Rng, plan: Plan, folder: &Path) -> usize {
    fastrand::seed(rng.u64(..));
    let witness = Witness::new(plan);
    let blocking = |rng: &mut Rng| {
        let maker = witness.clone();
        configure(Pool::builder(move || maker.create()), &witness, rng, folder)
    };
    if plan.pinned {
        abuse(&witness, rng, |rng| {
            let builder = blocking(rng);
            if rng.bool() { builder.oldest_first() } else { builder }.pinned()
        });
    } else if rng.u8(..3) > 0 {
        abuse(&witness, rng, |rng| blocking(rng).min_size(rng.u32(..2)).portable());
    } else {
        abuse(&witness, rng, |rng| {
            let maker = witness.clone();
            let builder = Pool::builder_async(move || futures::slowly(maker.create()));
            let builder = configure(builder, &witness, rng, folder);
            builder.validate_async(|it| Box::pin(futures::slowly(it.test()))).build()
        });
    }
    eventually("every resource is destroyed", plan, || witness.alive() == 0);
    eventually("every connection has ended", plan, || witness.open_connections() == 0);
    eventually("the callbacks are dropped", plan, || Arc::strong_count(&witness) == 1);
    witness.leases()
}

fn configure<F>(
    mut builder: Builder<Resource, F>,
    witness: &Arc<Witness>,
    rng: &mut Rng,
    folder: &Path,
) -> Builder<Resource, F> {
    const SOON: Duration = Duration::from_millis(3);
    let plan = witness.plan;
    let patience = Duration::from_micros([0, 50, 1000, 20_000][rng.usize(..4)]);
    builder = builder.max_size(plan.cap).patience(patience).folder(folder);
    // Few at a time: most of them take a pool off the fast path.
    for _ in 0..rng.u8(..4) {
        builder = match rng.u8(..9) {
            0 => builder.validate(Resource::test),
            1 => builder.reset(Resource::test),
            2 => builder.health_check(SOON, Resource::test),
            3 => builder.idle_timeout(Some(SOON)),
            4 => builder.max_lifetime(SOON),
            5 => builder.max_waiters(3),
            6 => builder.on_leak(SOON, drop),
            7 if !plan.on_host && !plan.moves => {
                builder.breaker(Threshold { failures: 2, cooldown: SOON, probes: 1 })
            }
            _ => builder.shared("in one process", Scope::Process),
        };
    }
    if plan.sockets {
        // SAFETY: each resource owns its socket.
        builder = unsafe { builder.descriptor(Resource::as_raw_fd) };
    }
    // Now and then a member takes no connections.
    if plan.moves && rng.u8(..8) > 0 {
        let adopter = witness.clone();
        // SAFETY: each resource owns its socket.
        builder = unsafe {
            builder.moving(Resource::pack, move |socket, facts| adopter.adopt(socket, facts))
        };
    }
    match () {
        () if plan.on_host => builder.shared(HOST_NAME, Scope::Host),
        () if plan.moves => builder.shared(format!("moving {}", std::process::id()), Scope::Host),
        () => builder,
    }
}

fn abuse<M: Mode>(
    witness: &Witness,
    rng: &mut Rng,
    build: impl Fn(&mut Rng) -> Result<Pool<Resource, M>, BuildError>,
) {
    let members = (0..if witness.plan.moves { 3 } else { 1 }).map(|_| build(rng));
    let members: &Vec<_> = &match members.collect() {
        Err(BuildError::Create(_)) => return,
        members => members.unwrap(),
    };
    thread::scope(|scope| {
        for _ in 0..rng.u8(2..7) {
            let mut rng = rng.fork();
            // One thread after another, so that some exit while others wait.
            scope.spawn(move || {
                for _ in 0..rng.u8(1..4) {
                    let (pool, seed) = (&members[rng.usize(..members.len())], rng.u64(..));
                    scope.spawn(move || callers::call(pool, witness, seed)).join().unwrap();
                }
            });
        }
    });
    witness.stop_faults();
    let drain = |pool: &Pool<_, _>| assert!(pool.drain(WATCHDOG), "no drain: {:?}", pool.stats());
    let (pool, others) = members.split_first().unwrap();
    others.iter().for_each(drain);
    if witness.plan.on_host {
        return check_nothing_is_kept(pool, witness.plan);
    } else if !pool.is_closed() {
        check_whole_budget(pool, witness.plan);
    }
    drain(pool);
}

fn check_nothing_is_kept<M>(pool: &Pool<Resource, M>, plan: Plan) {
    pool.close();
    eventually("a closed member has no permit and no waiter", plan, || {
        let (now, me) = (pool.snapshot(), std::process::id());
        now.holders.iter().all(|it| it.process != me)
            && now.waiters.iter().all(|it| it.process != me)
    });
}

fn check_whole_budget<M>(pool: &Pool<Resource, M>, plan: Plan) {
    pool.resize(plan.cap).unwrap();
    assert_eq!(pool.stats().waiting, 0, "a waiter is left in {plan:?}");
    let mut all = Vec::new();
    // The maintenance thread may still have a slot in hand, or a fault to report.
    eventually("the budget is whole", plan, || {
        pool.set_breaker(BreakerState::Active);
        all.extend(std::iter::from_fn(|| futures::finish(pool.try_acquire_async()).ok()));
        all.len() >= plan.cap as usize
    });
    let (extra, stats) = (futures::finish(pool.try_acquire_async()).err(), pool.stats());
    assert!(matches!(extra, Some(Error::Saturated | Error::Unavailable)), "{extra:?} in {plan:?}");
    assert_eq!((all.len() as u32, stats.in_use, stats.idle), (plan.cap, plan.cap, 0), "{plan:?}");
}

/// Gives up before the supervisor does, which could not say what was awaited.
fn eventually(what: &str, plan: Plan, mut holds: impl FnMut() -> bool) {
    let began = Instant::now();
    while !holds() {
        assert!(began.elapsed() < WATCHDOG / 2, "it never holds that {what}, in {plan:?}");
        thread::sleep(Duration::from_millis(1));
    }
}
