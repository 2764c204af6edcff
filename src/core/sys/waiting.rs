//! Work that mostly waits, such as for a server, done side by side.

use rayon::prelude::*;

/// How many requests may be under way at once.
const AT_ONCE: usize = 8;

/// Does the work for each item, and gives the results in the items' order.
pub fn side_by_side<Item: Sync, Output: Send>(
    items: &[Item],
    work: impl Fn(&Item) -> Output + Sync,
) -> Vec<Output> {
    // The shared pool has a thread for each core, and scans must not queue behind a slow server.
    let threads = items.len().clamp(1, AT_ONCE);
    match rayon::ThreadPoolBuilder::new().num_threads(threads).build() {
        Ok(pool) => pool.install(|| items.par_iter().with_max_len(1).map(&work).collect()),
        Err(_) => items.iter().map(work).collect(),
    }
}
