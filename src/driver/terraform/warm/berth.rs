//! Where providers run, so that one scenario can hand them on to the next.
//!
//! A process keeps the proxy and the working folder that it started with. So a berth has a port of its own, which
//! each scenario's gateway serves in turn, and a folder that takes the place of each scenario's copy of the program.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::net::{Ipv4Addr, TcpListener};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use anyhow::Result;
use bytes::Bytes;
use parking_lot::Mutex;
use tempfile::TempDir;
use tokio_util::sync::DropGuard;

use super::provider::{Launch, Process, Recorded};
use crate::driver::{Workspace, environment};

/// A provider is started anew after this many scenarios, in case it hoards memory.
const MOST_SCENARIOS: usize = 100;

/// By the call and its message.
pub type Replies = Mutex<HashMap<(String, Bytes), Recorded>>;

/// Those that no scenario is using. There are never more than have run at once.
#[derive(Default)]
pub struct Berths(Mutex<Vec<Berth>>);

struct Berth {
    /// How the processes were started.
    launch: Option<Launch>,
    processes: Vec<Process>,
    validations: Arc<Replies>,
    scenarios: usize,
    port: TcpListener,
    home: TempDir,
}

/// A berth while one copy of a program uses it.
pub struct Mooring {
    berths: Arc<Berths>,
    berth: Option<Berth>,
    dir: PathBuf,
    _served: DropGuard,
}

impl Berth {
    fn new(shared: &Path) -> Result<Self> {
        let home = tempfile::Builder::new().prefix("b").tempdir_in(shared)?;
        std::fs::create_dir(home.path().join("work"))?;
        let port = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        Ok(Self { launch: None, processes: Vec::new(), validations: Arc::default(), scenarios: 0, port, home })
    }

    fn working_folder(&self) -> PathBuf {
        self.home.path().join("work")
    }
}

fn move_contents(from: &Path, to: &Path) -> std::io::Result<()> {
    let names: Vec<_> = std::fs::read_dir(from)?.map(|entry| Ok(entry?.file_name())).collect::<std::io::Result<_>>()?;
    names.iter().try_for_each(|name| std::fs::rename(from.join(name), to.join(name)))
}

impl Berths {
    /// `dir` is the program's copy.
    pub fn moor(self: &Arc<Self>, workspace: &Workspace, dir: &Path) -> Result<Mooring> {
        let free = self.0.lock().pop();
        let mut berth = free.map_or_else(|| Berth::new(&workspace.site.shared), Ok)?;
        let served = workspace.site.entrance.open(&berth.port)?;
        berth.scenarios += 1;
        // A process stays in a folder that is renamed.
        move_contents(dir, &berth.working_folder())?;
        std::fs::rename(berth.working_folder(), dir)?;
        Ok(Mooring { berths: self.clone(), berth: Some(berth), dir: dir.into(), _served: served })
    }
}

impl Mooring {
    fn berth(&mut self) -> &mut Berth {
        self.berth.as_mut().expect("it is there until the drop")
    }

    /// Replaces all that is particular to the scenario in a provider's environment.
    pub fn reroute(&mut self, workspace: &Workspace, command: &mut Command, profiles: &[String]) -> Result<()> {
        let berth = self.berth();
        workspace.route(command, berth.port.local_addr()?, berth.home.path())?;
        // A temporary folder that the suite names is not the scenario's, and stays.
        let is_scenarios = |folder: &OsStr| Path::new(folder).starts_with(workspace.dir());
        if command.get_envs().any(|(name, value)| name == "TMPDIR" && value.is_some_and(is_scenarios)) {
            command.envs(environment::temporary(berth.home.path())?);
        }
        workspace.offer_profiles(command, profiles, berth.home.path())
    }

    /// The providers that were left running, and what they have validated, if they were started in this way.
    pub fn inherit(&mut self, launch: &Launch) -> (Vec<Process>, Arc<Replies>) {
        let berth = self.berth();
        if berth.launch.replace(launch.clone()).is_none_or(|earlier| !earlier.is_like(launch))
            || berth.scenarios > MOST_SCENARIOS
        {
            (berth.processes, berth.validations, berth.scenarios) = Default::default();
        }
        (std::mem::take(&mut berth.processes), berth.validations.clone())
    }

    pub fn bequeath(&mut self, processes: Vec<Process>) {
        self.berth().processes = processes;
    }
}

impl Drop for Mooring {
    fn drop(&mut self) {
        let Some(berth) = self.berth.take() else { return };
        let (own, dir) = (berth.working_folder(), &self.dir);
        let freed = std::fs::rename(dir, &own).and_then(|()| std::fs::create_dir(dir));
        if freed.and_then(|()| move_contents(&own, dir)).is_ok() {
            self.berths.0.lock().push(berth);
        }
    }
}
