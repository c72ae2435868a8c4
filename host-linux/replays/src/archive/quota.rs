//! Keeping a folder within a size, by deleting the oldest of the files that were written to it.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

/// A folder that is pruned is taken this far below its limit, so that it is seldom listed.
const SLACK_DIVISOR: u64 = 20;

pub(super) struct Quota {
    pub folder: PathBuf,
    limit_bytes: u64,
    /// As of the latest listing, plus what has been written since.
    used_bytes: Option<u64>,
    /// The name of the file that a file goes with. What has none is not ours, and is left alone.
    owner: fn(&str) -> Option<&str>,
}

#[derive(Default)]
struct Group {
    modified: Option<SystemTime>,
    bytes: u64,
    paths: Vec<PathBuf>,
}

impl Quota {
    pub fn new(folder: PathBuf, limit_bytes: u64, owner: fn(&str) -> Option<&str>) -> Self {
        Self { folder, limit_bytes, used_bytes: None, owner }
    }

    pub fn add(&mut self, bytes: usize) {
        self.used_bytes = self.used_bytes.map(|used| used + bytes as u64);
    }

    /// Makes room if the folder is too large. What `is_in_use` picks counts, but stays.
    pub fn prune(&mut self, is_in_use: impl Fn(&Path) -> bool) {
        if self.used_bytes.is_some_and(|used| used <= self.limit_bytes) {
            return;
        }
        let mut groups: Vec<_> = self.list().into_iter().collect();
        groups.sort_by(|a, b| (a.1.modified, &a.0).cmp(&(b.1.modified, &b.0)));
        let mut used: u64 = groups.iter().map(|(_, group)| group.bytes).sum();
        let slack = if used > self.limit_bytes { self.limit_bytes / SLACK_DIVISOR } else { 0 };
        for (owner, group) in groups {
            if used <= self.limit_bytes - slack {
                break;
            }
            if is_in_use(&self.folder.join(owner)) {
                continue;
            }
            used -= group.bytes;
            for path in group.paths {
                if let Err(error) = fs::remove_file(&path) {
                    tracing::warn!("{}: cannot delete it to make room: {error}", path.display());
                }
            }
        }
        self.used_bytes = Some(used);
    }

    fn list(&self) -> HashMap<String, Group> {
        let mut groups = HashMap::<String, Group>::new();
        for entry in fs::read_dir(&self.folder).into_iter().flatten().flatten() {
            let name = entry.file_name();
            let file = entry.metadata().ok().filter(|found| found.is_file());
            if let Some((owner, file)) = name.to_str().and_then(self.owner).zip(file) {
                let group = groups.entry(owner.to_owned()).or_default();
                group.modified = group.modified.max(file.modified().ok());
                group.bytes += file.len();
                group.paths.push(entry.path());
            }
        }
        groups
    }
}
