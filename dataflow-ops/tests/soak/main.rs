//! Tenfold overload, with instruments that come and go: memory stays flat.
//!
//! `scripts/soak` runs the long test. Only one may run at a time, since the allocator is global.

mod market;

use std::time::Duration;

use market::Market;
use peak_alloc::PeakAlloc;
use tokio::time::sleep;

#[global_allocator]
static HEAP: PeakAlloc = PeakAlloc;

/// Buffers and tables keep the size of their worst moment, which may come late. A leak of one byte
/// for each instrument would be several times this.
const HEAP_NOISE: f64 = 0.1;
/// The allocator's own fragments, and the stacks of threads that come and go.
const RESIDENT_NOISE: f64 = 0.2;

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "takes ten minutes"]
async fn memory_is_flat_after_the_first_minute() {
    let minutes = std::env::var("SOAK_MINUTES").map_or(10, |minutes| minutes.parse().unwrap());
    let market = Market::open(drop);
    let (mut heap, mut resident) = (Vec::with_capacity(minutes), Vec::with_capacity(minutes));
    for minute in 1..=minutes {
        let (peak, now) = (
            peak_heap(&market, Duration::from_secs(60)).await,
            resident_bytes(),
        );
        println!(
            "minute {minute:2}: peak heap {} KiB, resident {} KiB",
            peak >> 10,
            now >> 10
        );
        heap.push(peak);
        resident.push(now);
    }
    market.close().await;
    assert!(growth(&heap) <= HEAP_NOISE, "the heap grew: {heap:?}");
    assert!(
        growth(&resident) <= RESIDENT_NOISE,
        "the process grew: {resident:?}"
    );
}

#[tokio::test(start_paused = true)]
async fn a_short_run_is_flat_unless_it_leaks() {
    async fn heap_growth(market: Market) -> f64 {
        let mut heap = [0; 3];
        for peak in &mut heap {
            *peak = peak_heap(&market, Duration::from_secs(2)).await;
        }
        market.close().await;
        growth(&heap)
    }
    let flat = heap_growth(Market::open(drop)).await;
    assert!(flat <= HEAP_NOISE, "the heap grew by {flat} of itself");
    let leaky = heap_growth(Market::open(|tick| _ = Box::leak(Box::new(tick)))).await;
    assert!(
        leaky > HEAP_NOISE,
        "a leak grew the heap by {leaky} of itself"
    );
}

/// The most that is allocated during the next `period`, in which every sink must get ticks.
async fn peak_heap(market: &Market, period: Duration) -> usize {
    let before = market.served();
    HEAP.reset_peak_usage();
    sleep(period).await;
    let peak = HEAP.peak_usage();
    assert!(
        market
            .served()
            .iter()
            .zip(before)
            .all(|(&now, before)| now > before)
    );
    peak
}

/// How far any reading is above the first, as a part of that.
fn growth(readings: &[usize]) -> f64 {
    *readings.iter().max().unwrap() as f64 / readings[0] as f64 - 1.0
}

fn resident_bytes() -> usize {
    let status = std::fs::read_to_string("/proc/self/status").expect("this is Linux");
    let line = status.lines().find_map(|line| line.strip_prefix("VmRSS:"));
    let kib: usize = line.unwrap().trim_end_matches("kB").trim().parse().unwrap();
    kib << 10
}
