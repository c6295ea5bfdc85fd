//! A criterion group for each throughput scenario, to follow one change with statistics.

use benches::Measure;
use criterion::{Criterion, Throughput};

fn main() {
    let mut criterion = Criterion::default().sample_size(10).configure_from_args();
    let runtime = benches::runtime();
    for scenario in benches::all()
        .iter()
        .filter(|s| s.measure == Measure::Throughput)
    {
        let mut group = criterion.benchmark_group(scenario.name);
        group.throughput(Throughput::Elements(scenario.items));
        for contender in scenario.contenders() {
            group.bench_function(&contender.name, |bencher| {
                bencher.iter(|| contender.run(&runtime, scenario.items));
            });
        }
        group.finish();
    }
    criterion.final_summary();
}
