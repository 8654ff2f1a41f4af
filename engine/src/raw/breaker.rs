//! The circuit breaker, and its built-in threshold strategy.

use super::gate::BREAKER;
use super::lane::Lane;
use super::op::Stage;
use super::{Core, Op, Refusal, Step};
use crate::BreakerState::{self, Active, Inactive, Recovering};
use crate::sys::{AtomicU64, SeqCst};
use crate::{ConfigError, Outcome, StrategyKind, Threshold};

/// | State      | `count`           | `since`             | Who may leave it                      |
/// |------------|-------------------|---------------------|---------------------------------------|
/// | Active     | failures in a row |                     | the failure that meets the threshold  |
/// | Inactive   |                   | when it opened      | an acquire after the cool-down        |
/// | Recovering | probes let in     | when the round began | a probe of this round; or an acquire that finds them all overdue, which begins the next round |
///
/// A manual transition may leave any state.
#[derive(Clone, Copy)]
struct Word {
    state: BreakerState,
    /// Opened by hand, so the threshold strategy leaves it open.
    held: bool,
    /// Rounds in a row that no probe answered. Each doubles the next one's time, so that probes
    /// that are merely slow do get to answer.
    misses: u64,
    count: u64,
    round: u64,
    /// Milliseconds, wrapping.
    since: u64,
}

const MAX_MISSES: u64 = 7;
const ROUNDS: u64 = 1 << 10;
const TIMES: u64 = 1 << 36;

impl Word {
    fn unpack(word: u64) -> Self {
        Self {
            state: [Active, Inactive, Recovering, Active][(word & 3) as usize],
            held: word & 4 != 0,
            misses: word >> 3 & MAX_MISSES,
            count: word >> 6 & u64::from(Threshold::MAX_COUNT),
            round: word >> 18 & (ROUNDS - 1),
            since: word >> 28,
        }
    }

    fn pack(self) -> u64 {
        let Self { state, held, misses, count, round, since } = self;
        state as u64
            | u64::from(held) << 2
            | misses << 3
            | count << 6
            | (round % ROUNDS) << 18
            | since << 28
    }

    /// Each transition is a new round, which outdates the probes of the last.
    fn enter(self, state: BreakerState, now: u64) -> Self {
        Self {
            state,
            held: false,
            misses: 0,
            count: 0,
            round: self.round + 1,
            since: now.div_ceil(1_000_000),
        }
    }

    fn is_older_than(self, milliseconds: u64, now: u64) -> bool {
        let age = (now / 1_000_000).wrapping_sub(self.since) % TIMES;
        // `since` was rounded up, so it may lie just ahead.
        age >= milliseconds && age < TIMES - 1000
    }

    /// Whether the breaker has to see each call.
    fn is_watching(self) -> bool {
        self.state != Active || self.count > 0
    }

    fn probe(self) -> u32 {
        (self.round % ROUNDS) as u32 + 1
    }
}

#[derive(Default)]
#[repr(transparent)]
pub(crate) struct Breaker(AtomicU64);

impl Breaker {
    fn read(&self) -> Word {
        Word::unpack(self.0.load(SeqCst))
    }

    pub fn is_sound(&self) -> bool {
        self.0.load(SeqCst) & 3 != 3
    }

    /// Whether the threshold strategy opened it, which fails the waiters.
    pub fn has_tripped(&self) -> bool {
        let word = self.read();
        word.state == Inactive && !word.held
    }

    pub fn state(&self) -> BreakerState {
        self.read().state
    }

    pub fn is_open(&self) -> bool {
        self.read().state == Inactive
    }
}

impl Core {
    /// The breaker's state.
    pub fn breaker_state(&self) -> BreakerState {
        self.reach_budget();
        self.breaker().state()
    }

    /// Moves the breaker to any state. Waiters find out when they are next woken.
    pub fn set_breaker(&self, state: BreakerState) {
        self.reach_budget();
        let now = self.now();
        self.move_breaker(|word| Some(Word { held: state == Inactive, ..word.enter(state, now) }));
    }

    #[inline]
    pub(super) fn strategy(&self) -> StrategyKind {
        StrategyKind::unpack(self.strategy.load(SeqCst))
    }

    /// Changes this pool's strategy. The breaker stays as it is.
    pub fn set_strategy(&self, strategy: StrategyKind) -> Result<(), ConfigError> {
        strategy.check()?;
        self.strategy.store(strategy.pack(), SeqCst);
        self.mirror_breaker();
        Ok(())
    }

    /// Tells the threshold strategy of something that the pool could not see, such as a query that
    /// failed. It counts only while the breaker is active.
    pub fn report(&self, outcome: Outcome) {
        self.reach_budget();
        self.count_outcome(outcome, 0);
    }

    /// Applies `change` unless it declines, and gives the new word.
    fn move_breaker(&self, change: impl Fn(Word) -> Option<Word>) -> Option<Word> {
        let mut after = None;
        let before = self.breaker().0.fetch_update(SeqCst, SeqCst, |word| {
            after = change(Word::unpack(word));
            after.map(Word::pack)
        });
        let (before, after) = (Word::unpack(before.ok()?), after?);
        if let Some(member) = self.member()
            && (before.state, before.is_watching()) != (after.state, after.is_watching())
        {
            member.announce(BREAKER);
        }
        if after.state == Active {
            self.want_refill();
        }
        self.mirror_breaker();
        Some(after)
    }

    pub(super) fn mirror_breaker(&self) {
        self.gate.mirror(BREAKER, || {
            self.breaker().read().is_watching() || self.strategy() == StrategyKind::Own
        });
    }

    /// The step of an acquire that may not go on.
    pub(super) fn stop_at_breaker(&self, op: &mut Op, lane: &Lane) -> Option<Step> {
        let state = self.breaker_state();
        op.pass = match (state, self.strategy()) {
            (Active, _) => Some(0),
            (Recovering, _) if op.pass.is_some() => op.pass,
            (_, StrategyKind::Threshold(threshold)) => self.let_probe_in(threshold),
            (Recovering, _) => Some(0),
            (Inactive, StrategyKind::Own) if op.pass.is_none() => {
                self.pause(op, lane, Stage::AskingRecover);
                return Some(Step::AskRecover);
            }
            (Inactive, _) => None,
        };
        op.pass.is_none().then(|| self.refuse(Refusal::Unavailable))
    }

    /// Takes the answer to [`Step::AskRecover`].
    pub(super) fn try_to_recover(&self, op: &mut Op, lane: &Lane, yes: bool) -> Step {
        if yes {
            let now = self.now();
            self.move_breaker(|word| (word.state == Inactive).then(|| word.enter(Recovering, now)));
        }
        op.pass = Some(0);
        self.seek(op, lane)
    }

    fn let_probe_in(&self, threshold: Threshold) -> Option<u32> {
        let (now, cooldown) = (self.now(), threshold.cooldown.as_millis() as u64);
        let first =
            |word: Word, misses| Some(Word { count: 1, misses, ..word.enter(Recovering, now) });
        let word = self.move_breaker(|word| match word.state {
            Inactive if !word.held && word.is_older_than(cooldown, now) => first(word, 0),
            Recovering if word.count < threshold.probes.into() => {
                Some(Word { count: word.count + 1, ..word })
            }
            Recovering if word.is_older_than(cooldown << word.misses, now) => {
                first(word, (word.misses + 1).min(MAX_MISSES))
            }
            _ => None,
        });
        // It may have closed since the caller looked.
        word.map(Word::probe).or_else(|| (self.breaker_state() == Active).then_some(0))
    }

    /// Tells the threshold strategy. A probe counts only in its own round, and others only while the
    /// breaker is active.
    pub(super) fn count_outcome(&self, outcome: Outcome, probe: u32) {
        let StrategyKind::Threshold(threshold) = self.strategy() else { return };
        let ok = outcome == Outcome::Success;
        let word = self.move_breaker(|word| match word.state {
            Active if probe != 0 => None,
            Active if ok => (word.count > 0).then_some(Word { count: 0, ..word }),
            Active if word.count + 1 < threshold.failures.into() => {
                Some(Word { count: word.count + 1, ..word })
            }
            Active => Some(word.enter(Inactive, self.now())),
            Recovering if probe == word.probe() => {
                Some(word.enter(if ok { Active } else { Inactive }, self.now()))
            }
            _ => None,
        });
        if word.is_some_and(|word| word.state == Inactive) {
            self.queue.wake_all();
        }
    }
}
