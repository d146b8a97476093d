//! The folder of compiled files. An entry is named after all that it depends on, and appears whole or not at all, so
//! any number of processes can share it.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use sha2::{Digest, Sha256};
use tempfile::TempDir;

use crate::failure::Failure;

const MOST_BYTES: u64 = 512 << 20;
/// Whatever has been used since then may be about to be loaded, or is still being written.
const IN_USE: Duration = Duration::from_secs(600);

pub struct Cache {
    pub folder: PathBuf,
}

impl Cache {
    pub fn locate() -> Result<Self, Failure> {
        let variable = |name| std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
        let usual = || {
            let caches = variable("XDG_CACHE_HOME").or_else(|| variable("LOCALAPPDATA"));
            Some(caches.or_else(|| Some(std::env::home_dir()?.join(".cache")))?.join("dragoman"))
        };
        let root = variable("DRAGOMAN_CACHE")
            .or_else(usual)
            .ok_or_else(|| Failure::usage("set DRAGOMAN_CACHE to a folder for compiled files"))?;
        let folder = std::path::absolute(root.join("python")).map_err(|error| Failure::writing(&root, error))?;
        Ok(Self { folder })
    }

    /// A folder in which to make an entry.
    pub fn scratch(&self) -> Result<TempDir, Failure> {
        let made = fs::create_dir_all(&self.folder)
            .and_then(|()| tempfile::Builder::new().prefix("draft-").tempdir_in(&self.folder));
        made.map_err(|error| Failure::writing(&self.folder, error))
    }

    /// Drops the entries that were used least lately, until the rest fit.
    pub fn trim(&self) {
        // Another process may be trimming too, and a cache that stays large harms no result.
        let _ = trim(&self.folder, MOST_BYTES, SystemTime::now() - IN_USE);
    }
}

/// Whether an entry exists. If so, it now counts as used.
pub fn touch(entry: &Path) -> bool {
    File::open(entry).inspect(|file| _ = file.set_modified(SystemTime::now())).is_ok()
}

pub fn digest<'a>(parts: impl IntoIterator<Item = &'a [u8]>) -> String {
    let mut hasher = Sha256::new();
    for part in parts {
        hasher.update((part.len() as u64).to_le_bytes());
        hasher.update(part);
    }
    hasher.finalize()[..16].iter().map(|byte| format!("{byte:02x}")).collect()
}

/// Tells this build of Dragoman from others, without reading it.
pub fn compiler_stamp() -> String {
    let file = std::env::current_exe().and_then(fs::metadata).ok();
    format!("{} {:?}", env!("CARGO_PKG_VERSION"), file.map(|file| (file.len(), file.modified().ok())))
}

fn trim(folder: &Path, most_bytes: u64, idle_since: SystemTime) -> io::Result<()> {
    let described = |entry: io::Result<fs::DirEntry>| {
        let (metadata, path) = entry.and_then(|entry| Ok((entry.metadata()?, entry.path()))).ok()?;
        Some((metadata.modified().ok()?, metadata.len(), metadata.is_dir(), path))
    };
    let mut entries: Vec<_> = fs::read_dir(folder)?.filter_map(described).collect();
    entries.sort();
    let mut total: u64 = entries.iter().map(|entry| entry.1).sum();
    for (used, size, is_draft, path) in entries {
        if is_draft && used < idle_since - 6 * IN_USE {
            fs::remove_dir_all(path)?;
        } else if !is_draft && total > most_bytes && used < idle_since {
            fs::remove_file(path)?;
            total -= size;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn trimming_drops_the_oldest_idle_entries() {
        let folder = tempfile::tempdir().unwrap();
        let now = SystemTime::now();
        for (name, hours) in [("oldest", 3), ("older", 2), ("old", 1), ("new", 0)] {
            fs::write(folder.path().join(name), [0; 100]).unwrap();
            File::open(folder.path().join(name))
                .unwrap()
                .set_modified(now - Duration::from_secs(3600 * hours))
                .unwrap();
        }
        let left = |most_bytes| {
            trim(folder.path(), most_bytes, now - IN_USE).unwrap();
            ["oldest", "older", "old", "new"].map(|name| folder.path().join(name).exists())
        };
        assert_eq!(left(250), [false, false, true, true]);
        assert_eq!(left(0), [false, false, false, true]);
    }
}
