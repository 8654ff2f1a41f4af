//! Times in buckets. Pools count into atomic ones, and only a reader builds an HDR histogram.

use std::sync::atomic::AtomicU64;
use std::time::Duration;

use crate::sys::{Nanos, Relaxed};

/// Each bucket's longest time: ten to a decade from 1 µs to 100 s, at most a third apart, with the
/// round numbers that Prometheus is given. Part of the shared file's format.
const EDGES: [Nanos; 81] = {
    const STEPS: [Nanos; 10] = [1000, 1250, 1500, 2000, 2500, 3000, 4000, 5000, 6000, 8000];
    let (mut edges, mut at) = ([0; 81], 0);
    while at < edges.len() {
        edges[at] = STEPS[at % 10] * Nanos::pow(10, at as u32 / 10);
        at += 1;
    }
    edges
};

/// The last bucket counts every longer time.
const BUCKETS: usize = EDGES.len() + 1;

/// Relaxed throughout: a statistic orders nothing. loom does not model it.
#[repr(C)]
pub(super) struct Recorder {
    /// The total time. In nanoseconds, 10,000 waiters would overflow it in three weeks.
    microseconds: AtomicU64,
    counts: [AtomicU64; BUCKETS],
}

impl Default for Recorder {
    fn default() -> Self {
        Self { microseconds: AtomicU64::new(0), counts: [const { AtomicU64::new(0) }; BUCKETS] }
    }
}

impl Recorder {
    #[inline]
    pub fn record(&self, time: Nanos) {
        self.counts[EDGES.partition_point(|&edge| edge < time)].fetch_add(1, Relaxed);
        self.microseconds.fetch_add(time.saturating_add(500) / 1000, Relaxed);
    }

    /// 0 if there are no times.
    pub fn mean(&self) -> Nanos {
        let count = self.counts.iter().map(|it| it.load(Relaxed)).fold(0, u64::saturating_add);
        self.microseconds.load(Relaxed).checked_div(count).unwrap_or(0).saturating_mul(1000)
    }

    pub fn clear(&self) {
        self.counts.iter().chain([&self.microseconds]).for_each(|word| word.store(0, Relaxed));
    }

    /// The recorded times, and `zeros` more of no length.
    pub fn read(&self, zeros: u64) -> Histogram {
        let counts = self.counts.each_ref().map(|count| count.load(Relaxed));
        Histogram { zeros, counts, sum: Duration::from_micros(self.microseconds.load(Relaxed)) }
    }
}

/// How long something took, each time that it happened.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Histogram {
    zeros: u64,
    counts: [u64; BUCKETS],
    sum: Duration,
}

impl Histogram {
    /// How many times there are.
    pub fn count(&self) -> u64 {
        self.counts.iter().copied().fold(self.zeros, u64::saturating_add)
    }

    /// The total of the times, each rounded to a microsecond.
    pub fn sum(&self) -> Duration {
        self.sum
    }

    /// How many times are known to be at most `limit`. The count is exact for 1 to 6 times a power
    /// of ten.
    pub fn at_most(&self, limit: Duration) -> u64 {
        let buckets = EDGES.partition_point(|&edge| u128::from(edge) <= limit.as_nanos());
        self.counts[..buckets].iter().copied().fold(self.zeros, u64::saturating_add)
    }

    /// The percentiles for these percentages. Each is rounded up, by at most a third or to 1 µs,
    /// and 100 s also stands for any longer time.
    pub fn percentiles<const N: usize>(&self, percentages: [f64; N]) -> [Duration; N] {
        let longest = EDGES[EDGES.len() - 1];
        let mut times = hdrhistogram::Histogram::<u64>::new_with_max(longest, 3).expect("in range");
        let counts = EDGES.into_iter().chain([longest]).zip(self.counts).chain([(0, self.zeros)]);
        for (time, count) in counts.filter(|&(_, count)| count > 0) {
            // A larger count comes only from a damaged file, and would overflow the total.
            times.saturating_record_n(time, count.min(u64::MAX / 128));
        }
        percentages.map(|it| Duration::from_nanos(times.value_at_percentile(it)))
    }

    pub(super) fn plus(&self, other: &Self) -> Self {
        Self {
            zeros: self.zeros.saturating_add(other.zeros),
            counts: std::array::from_fn(|at| self.counts[at].saturating_add(other.counts[at])),
            sum: self.sum.saturating_add(other.sum),
        }
    }

    /// What has been added since an earlier reading.
    #[must_use]
    pub fn since(&self, earlier: &Self) -> Self {
        Self {
            zeros: self.zeros.saturating_sub(earlier.zeros),
            counts: std::array::from_fn(|at| self.counts[at].saturating_sub(earlier.counts[at])),
            sum: self.sum.saturating_sub(earlier.sum),
        }
    }
}
