//! Criterion benches of Retick's sessions alone, in virtual time: one frame of every peer of a
//! match.

use std::time::Duration;

use criterion::Criterion;
use retick_benches::sessions::TWO;
use retick_benches::sessions::ours::RetickPeer;
use retick_benches::sessions::race::{Course, Side, WARM_UP_FRAMES, nanoseconds};

fn peers(criterion: &mut Criterion, name: &str, course: Course) {
    let mut side = Side::new(course, RetickPeer::new);
    let mut costs = (0..).map(|frame| side.frame(frame, nanoseconds)).skip(WARM_UP_FRAMES as usize);
    criterion.bench_function(name, |bench| {
        bench.iter_custom(|frames| {
            Duration::from_nanos(costs.by_ref().take(frames as usize).map(|cost| cost as u64).sum())
        });
    });
}

fn main() {
    let brief = Criterion::default()
        .warm_up_time(Duration::from_millis(300))
        .measurement_time(Duration::from_secs(1));
    let mut criterion = brief.configure_from_args();
    for players in [2, 4, 16] {
        peers(&mut criterion, &format!("frame/{players} peers"), Course { players, ..TWO });
    }
    peers(&mut criterion, "frame/2 peers, 200 ms", Course { round_trip_ms: 200, ..TWO });
    criterion.final_summary();
}
