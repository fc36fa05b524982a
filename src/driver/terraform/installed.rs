//! Remembering between runs which provider `init` chose, since it takes seconds to checksum a gigabyte again.
//!
//! It only helps where the provider outlives the run: in a mirror, or in the user's plugin cache.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::Result;
use chaos_hcl::Index;
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use serde_json::json;

const LOCK: &str = ".terraform.lock.hcl";
/// After this a newer version may be out.
const LIFETIME: Duration = Duration::from_secs(24 * 3600);

#[derive(Serialize, Deserialize)]
pub struct Choice {
    /// The provider's address and version.
    release: String,
    /// The folder of its executable, which is named after the platform.
    folder: PathBuf,
    lock_entry: String,
}

pub struct Memory<'a> {
    file: PathBuf,
    dir: &'a Path,
    provider: &'a str,
}

pub fn cache_folder() -> Option<PathBuf> {
    Some(crate::driver::cache()?.join("providers"))
}

/// A lock file's entry for a provider, and the rest.
fn split_lock(dir: &Path, provider: &str) -> (String, String) {
    let text = std::fs::read_to_string(dir.join(LOCK)).unwrap_or_default();
    let (own, rest): (Vec<_>, Vec<_>) =
        text.split_inclusive("\n}\n").partition(|entry| entry.contains(&format!("/{provider}\" {{")));
    (own.concat(), rest.concat())
}

impl<'a> Memory<'a> {
    /// `None` if the program does not use the provider, or there is no place for a cache.
    pub fn of(cli: &str, dir: &'a Path, provider: &'a str) -> Option<Self> {
        let index = Index::read(dir);
        index
            .blocks("resource")
            .find(|block| block.label().split('_').next() == Some(provider))
            .filter(|_| index.is_complete())?;
        let configured = index.providers(provider).filter_map(|block| block.attributes.get("version"));
        let wanted = index
            .requirements(provider)
            .chain(configured)
            .map(|own| own.to_string().split_whitespace().join(""))
            .sorted()
            .dedup()
            .join(" ");
        let settings = format!("{:?}", ["TF_CLI_CONFIG_FILE", "TF_PLUGIN_CACHE_DIR"].map(std::env::var_os));
        let forced = std::fs::read_to_string(dir.join(super::init::OVERRIDE)).ok()?;
        let key = chaos_core::random::stable_hash(
            0,
            &[cli, provider, &wanted, &forced, &settings, &split_lock(dir, provider).0],
        );
        Some(Self { file: cache_folder()?.join(format!("{key:032x}.json")), dir, provider })
    }

    pub fn recall(&self) -> Option<Choice> {
        let choice: Choice = serde_json::from_slice(&std::fs::read(&self.file).ok()?).ok()?;
        let modified = |path: &Path| path.metadata().and_then(|own| own.modified()).ok();
        let (noted, versions) = (modified(&self.file)?, choice.folder.ancestors().nth(2)?);
        (noted.elapsed().ok()? < LIFETIME && modified(versions)? <= noted && choice.folder.is_dir()).then_some(choice)
    }

    /// `scratch` ends with the run. A failure only makes the next run slower.
    pub fn note(&self, scratch: &Path) -> Option<()> {
        let (release, executable) = super::warm::installed(self.dir, self.provider)?;
        let scratch = scratch.canonicalize().ok()?;
        let folder = executable.parent()?.canonicalize().ok().filter(|folder| !folder.starts_with(scratch))?;
        let choice = Choice { release, folder, lock_entry: split_lock(self.dir, self.provider).0 };
        chaos_engine::journal::write_whole(&self.file, &serde_json::to_vec(&choice).ok()?).ok()
    }

    /// Leaves the folder as `init` would have.
    pub fn install(&self, choice: &Choice) -> Result<()> {
        let release = self.dir.join(".terraform/providers").join(&choice.release);
        std::fs::create_dir_all(&release)?;
        std::os::unix::fs::symlink(&choice.folder, release.join(choice.folder.file_name().unwrap_or_default()))?;
        let others = split_lock(self.dir, self.provider).1;
        Ok(std::fs::write(self.dir.join(LOCK), format!("{others}\n{}", choice.lock_entry))?)
    }
}

impl Choice {
    /// `init` leaves alone a provider that is said to be running.
    pub fn spare(&self, init: &mut Command) {
        let address = self.release.rsplit_once('/').map_or("", |(address, _)| address);
        let nowhere = json!({"Protocol": "grpc", "ProtocolVersion": 5, "Test": true, "Addr": {"Network": "unix", "String": "/dev/null"}});
        init.env("TF_REATTACH_PROVIDERS", json!({address: nowhere}).to_string());
    }
}
