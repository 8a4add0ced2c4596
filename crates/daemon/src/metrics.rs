//! Counts and latencies for each method, in memory only.

use std::collections::BTreeMap;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use parking_lot::Mutex;
use protocol::methods::daemon::MethodMetrics;
use workspace::{Kind, Meter};

/// Each power of two is split into 2³ buckets.
const PRECISION_BITS: u32 = 3;

#[derive(Default)]
pub(crate) struct Metrics(Mutex<BTreeMap<String, Record>>);

#[derive(Default)]
struct Record {
    totals: MethodMetrics,
    /// The number of calls in each bucket, keyed by its least latency in microseconds.
    latencies: BTreeMap<u64, u64>,
}

impl Metrics {
    /// Counts a call, and logs it. Its parameters and its error's message may hold secrets, so they are left out.
    pub(crate) fn record(
        &self,
        name: &str,
        elapsed: Duration,
        failure: Option<Kind>,
        meter: &Meter,
    ) {
        let cache_hits = meter.cache_hits.load(Relaxed);
        tracing::debug!(
            ?elapsed,
            cache_hits,
            error = failure.map(tracing::field::debug),
            "{name}"
        );
        let mut records = self.0.lock();
        let Record { totals, latencies } = match records.get_mut(name) {
            Some(record) => record,
            None => records.entry(name.to_owned()).or_default(),
        };
        totals.calls += 1;
        totals.errors += u64::from(failure.is_some());
        totals.cache_hits += cache_hits;
        totals.bytes_before_compaction += meter.bytes_before.load(Relaxed);
        totals.bytes_after_compaction += meter.bytes_after.load(Relaxed);
        let micros = (elapsed.as_micros() as u64).max(1);
        let dropped_bits = micros.ilog2().saturating_sub(PRECISION_BITS);
        *latencies
            .entry(micros >> dropped_bits << dropped_bits)
            .or_default() += 1;
    }

    pub(crate) fn report(&self) -> BTreeMap<String, MethodMetrics> {
        let summary = |record: &Record| MethodMetrics {
            p50_us: record.percentile(50),
            p90_us: record.percentile(90),
            p99_us: record.percentile(99),
            ..record.totals
        };
        self.0
            .lock()
            .iter()
            .map(|(name, record)| (name.clone(), summary(record)))
            .collect()
    }
}

impl Record {
    fn percentile(&self, percent: u64) -> u64 {
        let mut left = (self.totals.calls * percent).div_ceil(100);
        let reached = self.latencies.iter().find(|(_, calls)| {
            left = left.saturating_sub(**calls);
            left == 0
        });
        reached.map_or(0, |(micros, _)| *micros)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn percentiles_are_within_an_eighth() {
        let metrics = Metrics::default();
        for micros in 1..=1000 {
            metrics.record(
                "ping",
                Duration::from_micros(micros),
                (micros <= 10).then_some(Kind::Io),
                &Meter::default(),
            );
        }
        let ping = &metrics.report()["ping"];
        assert_eq!(
            (
                ping.calls,
                ping.errors,
                ping.p50_us,
                ping.p90_us,
                ping.p99_us
            ),
            (1000, 10, 480, 896, 960)
        );
    }
}
