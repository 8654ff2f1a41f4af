//! Biased lanes: an owner that nobody has disturbed for a while changes its slots' states with
//! plain stores, in place of compare-and-swaps.
//!
//! The owner does so only on a state that has the flag `BIASED`. It names the slot in `busy`, reads
//! the bias word, stores the state, and clears `busy`. An *intruder* is another thread that wants
//! to change such a state. It *revokes* the bias in that word, makes a heavy fence, and reads
//! `busy`. So either the owner sees the revocation and stores nothing, or the intruder sees that
//! the slot is busy. An intruder never waits: it treats a busy slot as leased. If the owner then
//! leaves that slot idle, it has seen the revocation, and looks at the pool's flags again.
//!
//! A biased lane makes no fence before it reads the pool's flags, and may not read them at all. So
//! whoever sets a flag then calls [`Biases::revoke_all`], before it looks for idle slots.

use std::ptr;

use crate::sync::{SegmentedVec, thread};
use crate::sys::{self, Acquire, AtomicPtr, AtomicU32, Guard, Relaxed, Release, SeqCst};

/// The hits in a row that earn a lane its bias, and save about what one revocation costs. A debug
/// build needs few, so that every test meets biased lanes.
const FIRST_STREAK: u32 = if cfg!(loom) {
    1
} else if cfg!(debug_assertions) {
    2
} else {
    4096
};

/// Each bias doubles the streak for the next, up to this.
const LONGEST_STREAK: u32 = if cfg!(debug_assertions) { 4 } else { 1 << 20 };

/// While the lane is biased, its word has no bit but `SHARED`. Otherwise it has this one.
const OFF: u32 = 1;
/// The bias has been revoked, and no heavy fence is known to have followed.
const UNFENCED: u32 = 2;
/// The lane is never to be biased again.
const FORBIDDEN: u32 = 4;
/// The pool has a name. This is here so that an unnamed pool's one test of the word covers it too.
const SHARED: u32 = 8;
/// The remaining bits count the intruders. The owner cannot take the bias while there are any.
const INTRUDER: u32 = 16;

/// Relaxed: only the owner uses it. loom does not model it.
type OwnersCount = std::sync::atomic::AtomicU32;

pub(crate) struct Bias {
    word: AtomicU32,
    /// The hits that the streak still lacks.
    countdown: OwnersCount,
    busy: AtomicPtr<()>,
    streak: OwnersCount,
    owner: thread::Id,
}

impl Bias {
    /// For the calling thread's lane.
    pub(super) fn new(is_shared: bool) -> Self {
        // A streak of 0 is complete only when its count has wrapped around.
        let streak = if sys::has_heavy_fence() { FIRST_STREAK } else { 0 };
        Self {
            word: AtomicU32::new(if is_shared { OFF | SHARED } else { OFF }),
            countdown: streak.into(),
            busy: AtomicPtr::default(),
            streak: streak.into(),
            owner: thread::id(),
        }
    }

    /// Owner only. Relaxed: an intruder's heavy fence orders this read.
    #[inline(always)]
    pub fn is_on(&self) -> bool {
        sys::likely(self.word.load(Relaxed) & OFF == 0)
    }

    /// Whether the lane is biased and, in a named pool, `if_shared` agrees. Owner only.
    #[inline(always)]
    pub(super) fn is_on_and(&self, if_shared: impl FnOnce() -> bool) -> bool {
        let word = self.word.load(Relaxed);
        sys::likely(word == 0) || word == SHARED && if_shared()
    }

    /// Runs `stores` on `slot` with every intruder kept out, if the lane is still biased. In a
    /// named pool `if_shared` runs first, and may decline. Owner only.
    #[inline(always)]
    pub(super) fn exclusively<T>(
        &self,
        slot: &T,
        if_shared: impl FnOnce() -> bool,
        stores: impl FnOnce(),
    ) -> bool {
        // Release, twice: an intruder that reads either value sees the states stored before it.
        self.busy.store(ptr::from_ref(slot).cast_mut().cast(), Release);
        sys::light_fence();
        let is_on = self.is_on_and(if_shared);
        if is_on {
            stores();
        }
        self.busy.store(ptr::null_mut(), Release);
        sys::light_fence();
        is_on
    }

    /// Counts a hit that took compare-and-swaps, and says whether that completes a streak. Owner
    /// only.
    #[inline(always)]
    pub(super) fn count_hit(&self) -> bool {
        let left = self.countdown.load(Relaxed).wrapping_sub(1);
        self.countdown.store(left, Relaxed);
        left == 0
    }

    /// Owner only.
    #[inline]
    pub fn restart_streak(&self) {
        self.countdown.store(self.streak.load(Relaxed), Relaxed);
    }

    #[inline]
    pub(super) fn has_been_on(&self) -> bool {
        self.streak.load(Relaxed) > FIRST_STREAK
    }

    /// Revokes the bias, and keeps it off until [`Biases::exit`]. Says whether the caller has to
    /// make a heavy fence.
    fn enter(&self) -> bool {
        let enter = |word| Some(INTRUDER + word + if word & OFF == 0 { OFF | UNFENCED } else { 0 });
        let before = self.word.fetch_update(SeqCst, SeqCst, enter).expect("unconditional");
        (before & OFF == 0 || before & UNFENCED != 0) && self.owner != thread::id()
    }
}

/// Finds the biases of a pool's lanes by lane index.
#[derive(Default)]
pub(crate) struct Biases {
    by_lane: SegmentedVec<AtomicPtr<Bias>>,
    /// At least the number of lanes that are biased, or `UNFENCED`.
    unfenced: AtomicU32,
}

impl Biases {
    /// # Safety
    /// `bias` must stay until it is replaced, and then for as long as any thread is epoch-pinned.
    pub(super) unsafe fn set(&self, lane: u32, bias: *const Bias) {
        self.by_lane.get(lane).store(bias.cast_mut(), SeqCst);
    }

    fn find<'g>(&self, lane: u32, _pinned: &'g Guard) -> Option<&'g Bias> {
        // SAFETY: by the contract of `set`.
        unsafe { self.by_lane.find(lane)?.load(SeqCst).as_ref() }
    }

    /// Biases the caller's lane if its streak is complete, and says whether it did.
    pub(super) fn grant_if_earned(&self, bias: &Bias) -> bool {
        if bias.countdown.load(Relaxed) != 0 || !sys::has_heavy_fence() {
            return false;
        }
        self.unfenced.fetch_add(1, SeqCst);
        let grant = |word| (word & !SHARED == OFF).then_some(word & SHARED);
        let is_granted = bias.word.fetch_update(SeqCst, SeqCst, grant).is_ok();
        if is_granted {
            bias.streak.store(LONGEST_STREAK.min(2 * bias.streak.load(Relaxed)), Relaxed);
        } else {
            self.unfenced.fetch_sub(1, SeqCst);
        }
        bias.restart_streak();
        is_granted
    }

    /// Ends what [`Bias::enter`] began. The caller has made the fence that was due.
    fn exit(&self, bias: &Bias) {
        let exit = |word| Some((word - INTRUDER) & !UNFENCED);
        if bias.word.fetch_update(SeqCst, SeqCst, exit).is_ok_and(|word| word & UNFENCED != 0) {
            self.unfenced.fetch_sub(1, SeqCst);
        }
    }

    /// Runs `body` while a lane's bias is off, and all that its owner did under it is visible.
    pub(super) fn while_revoked<R>(&self, bias: &Bias, body: impl FnOnce() -> R) -> R {
        match bias.enter() {
            true => sys::heavy_fence(),
            false => sys::fence_after_cas(),
        }
        let result = body();
        self.exit(bias);
        result
    }

    /// Runs `body`, which may change the `BIASED` state of `slot` by compare-and-swap. It is told
    /// whether the owner of `lane` is busy with that slot, and then must not.
    #[cold]
    pub(super) fn intrude<T, R>(&self, lane: u32, slot: &T, body: impl FnOnce(bool) -> R) -> R {
        let pinned = thread::pin_epoch();
        // A lane that has ended has cleared the flag, so the compare-and-swap will fail.
        match self.find(lane, &pinned).filter(|bias| bias.owner != thread::id()) {
            Some(bias) => {
                self.while_revoked(bias, || body(ptr::eq(bias.busy.load(Acquire).cast(), slot)))
            }
            None => body(false),
        }
    }

    /// Keeps a lane's bias off for good. The caller is intruding on that lane.
    pub(super) fn forbid(&self, lane: u32) {
        self.find(lane, &thread::pin_epoch()).map(|bias| bias.word.fetch_or(FORBIDDEN, SeqCst));
    }

    /// Revokes every bias, so that the caller sees each release that has not seen its flag.
    #[inline]
    pub fn revoke_all(&self) {
        if self.unfenced.load(SeqCst) != 0 {
            self.revoke_in_batches();
        }
    }

    /// One heavy fence serves a batch of lanes.
    #[cold]
    fn revoke_in_batches(&self) {
        const BATCH: usize = 64;
        let pinned = thread::pin_epoch();
        let mut lanes = (0..self.by_lane.capacity()).filter_map(|it| self.find(it, &pinned));
        let mut next = || lanes.find(|it| it.word.load(SeqCst) & (OFF | UNFENCED) != OFF);
        while let batch @ [Some(_), ..] = [(); BATCH].map(|()| next()) {
            match batch.iter().flatten().filter(|bias| bias.enter()).count() {
                0 => sys::fence_after_cas(),
                _ => sys::heavy_fence(),
            }
            batch.into_iter().flatten().for_each(|bias| self.exit(bias));
        }
    }

    pub(super) fn bytes(&self) -> usize {
        self.by_lane.bytes()
    }

    pub(super) fn reset_after_fork(&self) {
        self.by_lane.reset_after_fork();
        self.unfenced.store(0, SeqCst);
    }
}
