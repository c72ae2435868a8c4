//! Work on many replays at once.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::thread;

/// Maps `items` on a thread for each core, and gives the results in the same order. Each thread takes
/// the next item when it is free, so one long race holds up no others.
pub fn on_every_core<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let next = AtomicUsize::new(0);
    let take = || Some(next.fetch_add(1, Relaxed)).filter(|&index| index < items.len());
    let run = || std::iter::from_fn(take).map(|at| (at, work(&items[at]))).collect::<Vec<_>>();
    let cores = thread::available_parallelism().map_or(1, usize::from);
    let mut done = thread::scope(|scope| {
        let start = |_| thread::Builder::new().spawn_scoped(scope, run).ok();
        let others: Vec<_> = (1..cores.min(items.len())).filter_map(start).collect();
        let mut done = run();
        for other in others {
            done.extend(other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        }
        done
    });
    done.sort_unstable_by_key(|&(index, _)| index);
    done.into_iter().map(|(_, result)| result).collect()
}

#[cfg(test)]
mod tests {
    use std::sync::Barrier;

    use super::*;

    #[test]
    fn every_core_works_at_once_and_the_order_is_kept() {
        let cores = thread::available_parallelism().unwrap().get();
        let (all_here, items) = (Barrier::new(cores), Vec::from_iter(0..3 * cores));
        assert_eq!(on_every_core(&items, |&item| (all_here.wait(), item).1), items);
    }
}
