//! The circuit breaker, and its built-in threshold strategy.

use crate::sys::{AtomicU64, Nanos, SeqCst};
use crate::types::BreakerState::{self, Active, Inactive, Recovering};
use crate::types::{Clock, Outcome, StrategyKind, Threshold};

/// | State      | `count`           | `since`              | What ends the state                    |
/// |------------|-------------------|----------------------|----------------------------------------|
/// | Active     | failures in a row |                      | the failure that meets the threshold   |
/// | Inactive   |                   | when it opened       | an acquire after the cool-down         |
/// | Recovering | probes let in     | when the round began | an answer from a probe of this round; or an acquire that finds the probes overdue, and begins the next round |
///
/// A manual transition may end any state.
#[derive(Clone, Copy)]
struct Word {
    state: BreakerState,
    /// The breaker was opened by hand, so the threshold strategy leaves it open.
    is_manual: bool,
    /// The rounds in a row that no probe answered. Each doubles the next round's time, so that
    /// probes which are merely slow do get to answer.
    misses: u64,
    count: u64,
    round: u64,
    /// In milliseconds, wrapping.
    since: u64,
}

const MAX_MISSES: u64 = 7;
const ROUNDS: u64 = 1 << 10;
const TIMES: u64 = 1 << 36;

impl Word {
    fn unpack(word: u64) -> Self {
        Self {
            state: [Active, Inactive, Recovering, Active][(word & 3) as usize],
            is_manual: word & 4 != 0,
            misses: word >> 3 & MAX_MISSES,
            count: word >> 6 & u64::from(Threshold::MAX_COUNT),
            round: word >> 18 & (ROUNDS - 1),
            since: word >> 28,
        }
    }

    fn pack(self) -> u64 {
        let Self { state, is_manual, misses, count, round, since } = self;
        let low = state as u64 | u64::from(is_manual) << 2 | misses << 3 | count << 6;
        low | (round % ROUNDS) << 18 | since << 28
    }

    /// Each change of state begins a new round, which outdates the probes of the last.
    fn enter(self, state: BreakerState, now: Nanos) -> Self {
        let (round, since) = (self.round + 1, now.div_ceil(1_000_000));
        Self { state, is_manual: false, misses: 0, count: 0, round, since }
    }

    fn is_older_than(self, milliseconds: u64, now: Nanos) -> bool {
        let age = (now / 1_000_000).wrapping_sub(self.since) % TIMES;
        // `since` was rounded up, so it may lie just ahead.
        age >= milliseconds && age < TIMES - 1000
    }

    fn is_watching(self) -> bool {
        self.state != Active || self.count > 0
    }

    fn probe(self) -> u32 {
        (self.round % ROUNDS) as u32 + 1
    }
}

/// A change that the pool has to act on.
#[derive(Clone, Copy)]
pub(crate) struct Transition {
    pub state: BreakerState,
    /// Whether the other members of a shared budget have to hear of it.
    pub concerns_members: bool,
    probe: u32,
}

/// The breaker's state, which the members of a shared budget have in common. Part of the shared
/// file's format.
#[derive(Default)]
#[repr(transparent)]
pub(crate) struct Circuit(AtomicU64);

impl Circuit {
    fn read(&self) -> Word {
        Word::unpack(self.0.load(SeqCst))
    }

    pub fn state(&self) -> BreakerState {
        self.read().state
    }

    /// Whether the threshold strategy opened the breaker, which fails the waiters at once.
    pub fn has_tripped(&self) -> bool {
        matches!(self.read(), Word { state: Inactive, is_manual: false, .. })
    }

    /// False for contents that only a damaged file has.
    pub fn is_valid(&self) -> bool {
        self.0.load(SeqCst) & 3 != 3
    }

    /// Makes any transition by hand.
    pub fn set(&self, state: BreakerState, now: Nanos) -> Option<Transition> {
        self.update(|word| Some(Word { is_manual: state == Inactive, ..word.enter(state, now) }))
    }

    /// Puts an open breaker on trial.
    pub fn start_recovery(&self, now: Nanos) -> Option<Transition> {
        self.update(|word| (word.state == Inactive).then(|| word.enter(Recovering, now)))
    }

    fn admit_probe(&self, threshold: Threshold, now: Nanos) -> Option<Transition> {
        let cooldown = threshold.cooldown.as_millis() as u64;
        let first =
            |word: Word, misses| Some(Word { count: 1, misses, ..word.enter(Recovering, now) });
        self.update(|word| match word.state {
            Inactive if !word.is_manual && word.is_older_than(cooldown, now) => first(word, 0),
            Recovering if word.count < threshold.probes.into() => {
                Some(Word { count: word.count + 1, ..word })
            }
            Recovering if word.is_older_than(cooldown << word.misses, now) => {
                first(word, (word.misses + 1).min(MAX_MISSES))
            }
            _ => None,
        })
    }

    /// Applies `change` unless it declines.
    fn update(&self, change: impl Fn(Word) -> Option<Word>) -> Option<Transition> {
        let mut after = None;
        let before = self.0.fetch_update(SeqCst, SeqCst, |word| {
            after = change(Word::unpack(word));
            after.map(Word::pack)
        });
        let (before, after) = (Word::unpack(before.ok()?), after?);
        let concerns_members =
            (before.state, before.is_watching()) != (after.state, after.is_watching());
        Some(Transition { state: after.state, concerns_members, probe: after.probe() })
    }
}

/// The breaker's answer to an acquire.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Admission {
    /// Go on, as a probe of this round, or with 0 as an ordinary caller.
    Admit(u32),
    Refuse,
    /// Ask the user's own strategy whether to recover.
    AskStrategy,
}

/// One pool's strategy for moving a [`Circuit`].
pub(crate) struct Breaker {
    /// A packed [`StrategyKind`].
    strategy: AtomicU64,
}

impl Breaker {
    pub fn new(strategy: StrategyKind) -> Self {
        Self { strategy: AtomicU64::new(strategy.pack()) }
    }

    #[inline]
    pub fn strategy(&self) -> StrategyKind {
        StrategyKind::unpack(self.strategy.load(SeqCst))
    }

    pub fn set_strategy(&self, strategy: StrategyKind) {
        self.strategy.store(strategy.pack(), SeqCst);
    }

    /// Whether the breaker has to see each call, which keeps calls off the fast path.
    pub fn is_watching(&self, circuit: &Circuit) -> bool {
        circuit.read().is_watching() || self.strategy() == StrategyKind::Own
    }

    /// Decides on an acquire. `earlier` is what the same acquire was admitted with before, if it
    /// was.
    pub fn admit(
        &self,
        circuit: &Circuit,
        earlier: Option<u32>,
        clock: &Clock,
    ) -> (Admission, Option<Transition>) {
        let mut transition = None;
        let probe = match (circuit.state(), self.strategy()) {
            (Active, _) => Some(0),
            (Recovering, _) if earlier.is_some() => earlier,
            (_, StrategyKind::Threshold(threshold)) => {
                transition = circuit.admit_probe(threshold, clock.now());
                // The breaker may have closed since its state was read.
                transition.map(|it| it.probe).or_else(|| (circuit.state() == Active).then_some(0))
            }
            (Recovering, _) => Some(0),
            (_, StrategyKind::Own) if earlier.is_none() => return (Admission::AskStrategy, None),
            (Inactive, _) => None,
        };
        (probe.map_or(Admission::Refuse, Admission::Admit), transition)
    }

    /// Tells the threshold strategy of an outcome. A probe's outcome counts only in its own round,
    /// and any other only while the breaker is active.
    pub fn record(
        &self,
        circuit: &Circuit,
        outcome: Outcome,
        probe: u32,
        clock: &Clock,
    ) -> Option<Transition> {
        let StrategyKind::Threshold(threshold) = self.strategy() else { return None };
        let ok = outcome == Outcome::Success;
        circuit.update(|word| match word.state {
            Active if probe != 0 => None,
            Active if ok => (word.count > 0).then_some(Word { count: 0, ..word }),
            Active if word.count + 1 < threshold.failures.into() => {
                Some(Word { count: word.count + 1, ..word })
            }
            Active => Some(word.enter(Inactive, clock.now())),
            Recovering if probe == word.probe() => {
                Some(word.enter(if ok { Active } else { Inactive }, clock.now()))
            }
            _ => None,
        })
    }
}
