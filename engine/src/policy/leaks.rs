//! Finding leases that are held too long. A report takes nothing away from the holder.

use crate::sync::SegmentedVec;
use crate::sys::{self, AtomicU32, AtomicU64, NEVER, Nanos, Relaxed, SeqCst};
use crate::types::{Clock, Config, Site};

/// The site is Relaxed: it is only ever shown, and either half of it is valid alone.
#[derive(Default)]
#[repr(align(64))]
struct Record {
    /// When the lease began, or 0 if there is none that may still be reported.
    since: AtomicU64,
    /// When the last lease began that has been counted as a leak.
    counted: AtomicU64,
    file: AtomicU64,
    line: AtomicU32,
}

/// A `slot` argument is a slot's index. Without a threshold every method does nothing.
pub(crate) struct LeakDetector {
    threshold: Nanos,
    /// Boxed, to keep a pool without a threshold small.
    records: Option<Box<SegmentedVec<Record>>>,
}

impl LeakDetector {
    pub fn new(config: &Config) -> Self {
        let threshold = config.leak_threshold.map(sys::nanos);
        Self { threshold: threshold.unwrap_or(NEVER), records: threshold.map(|_| Box::default()) }
    }

    #[inline]
    fn record(&self, slot: u32) -> Option<&Record> {
        self.records.as_ref().map(|records| records.get(slot))
    }

    #[inline]
    pub fn start(&self, slot: u32, clock: &Clock) {
        if let Some(record) = self.record(slot) {
            self.set_site(slot, Site::default());
            record.since.store(clock.coarse_now(), SeqCst);
        }
    }

    /// Starts the time again, unless the lease has been counted as a leak already.
    pub fn restart(&self, slot: u32, clock: &Clock) {
        let Some(record) = self.record(slot) else { return };
        let restart = |since| (since > record.counted.load(SeqCst)).then(|| clock.coarse_now());
        let _ = record.since.fetch_update(SeqCst, SeqCst, restart);
    }

    #[inline]
    pub fn stop(&self, slot: u32) {
        if let Some(record) = self.record(slot) {
            record.since.store(0, SeqCst);
        }
    }

    pub fn set_site(&self, slot: u32, site: Site) {
        if let Some(record) = self.record(slot) {
            record.file.store(site.file as u64, Relaxed);
            record.line.store(site.line, Relaxed);
        }
    }

    /// When the slot's lease began and for how long it has been held, if that is too long.
    #[inline(always)]
    pub fn overdue(&self, slot: u32, clock: &Clock) -> Option<(Nanos, Nanos)> {
        let (threshold, since) = (self.threshold, self.record(slot)?.since.load(SeqCst));
        let held = |now: Nanos| Some(now.saturating_sub(since)).filter(|&held| held >= threshold);
        (since != 0).then(|| held(clock.coarse_now()))??;
        Some((since, held(clock.now())?))
    }

    pub fn site(&self, slot: u32) -> Site {
        let site = |it: &Record| Site {
            file: it.file.load(Relaxed) as usize,
            line: it.line.load(Relaxed),
        };
        self.record(slot).map(site).unwrap_or_default()
    }

    /// Says whether the caller is the one to report the overdue lease that began at `since`.
    pub fn claim(&self, slot: u32, since: Nanos) -> bool {
        let claim = |it: &Record| it.since.compare_exchange(since, 0, SeqCst, SeqCst).is_ok();
        self.record(slot).is_some_and(claim)
    }

    /// Says whether the caller is the one to count it, which may be long before its report.
    pub fn mark_counted(&self, slot: u32, since: Nanos) -> bool {
        let raise = |counted| (counted < since).then_some(since);
        self.record(slot).is_some_and(|it| it.counted.fetch_update(SeqCst, SeqCst, raise).is_ok())
    }

    pub fn bytes(&self) -> usize {
        self.records.as_ref().map_or(0, |it| size_of_val(&**it) + it.bytes())
    }
}
