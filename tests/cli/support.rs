//! Running `chaos` in a folder of its own, and reading what it wrote.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;

pub const VPC: &str = "resources: {vpc: {type: vpc, cidr_block: 10.0.0.0/16}}\n";
pub const KEY: &str = "AKIATHEREALACCESSKEY";
pub const SECRET: &str = "the-real-secret-access-key";

/// A path in the repository.
pub fn repo(path: &str) -> String {
    format!("{}/{path}", env!("CARGO_MANIFEST_DIR"))
}

/// Under `ci/test --quick`, notes that the calling test leaves something out, and returns true.
pub fn is_left_out_of_quick() -> bool {
    let Some(list) = std::env::var_os("CHAOS_TEST_QUICK") else { return false };
    let line = format!("{}\n", std::thread::current().name().unwrap());
    std::fs::File::options().append(true).create(true).open(list).unwrap().write_all(line.as_bytes()).unwrap();
    true
}

/// Whether the programs are installed. If not, the test is left out loudly, and in CI it fails.
/// `ci/test --quick` counts it and leaves it out either way.
pub fn has(programs: &[&str]) -> bool {
    if is_left_out_of_quick() {
        return false;
    }
    let lacks_mirror =
        |program: &str| matches!(program, "terraform" | "tofu") && std::env::var_os("CHAOS_TEST_MIRROR").is_none();
    let Some(missing) = programs.iter().find(|program| which::which(program).is_err() || lacks_mirror(program)) else {
        return true;
    };
    let message =
        format!("LEFT OUT: {} needs `{missing}`, which ci/test installs", std::thread::current().name().unwrap());
    assert!(std::env::var("CI").as_deref() != Ok("true"), "{message}");
    // `eprintln!` would be captured, and shown only for a test that fails.
    let _ = writeln!(std::io::stderr(), "{message}");
    false
}

pub fn wait_until(what: &str, mut is_so: impl FnMut() -> bool) {
    let started = Instant::now();
    while !is_so() {
        assert!(started.elapsed() < Duration::from_secs(240), "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}

pub fn files(root: impl AsRef<Path>) -> BTreeMap<PathBuf, Vec<u8>> {
    let entries = walkdir::WalkDir::new(root).into_iter().flatten();
    entries.map(|entry| (entry.path().to_owned(), std::fs::read(entry.path()).unwrap_or_default())).collect()
}

pub fn signal(child: &Child, signal: nix::sys::signal::Signal) {
    nix::sys::signal::kill(nix::unistd::Pid::from_raw(child.id() as i32), signal).unwrap();
}

pub struct Sandbox {
    pub dir: tempfile::TempDir,
    pub env: Vec<(String, String)>,
}

impl Sandbox {
    pub fn new() -> Self {
        let dir = tempfile::Builder::new().prefix("t").tempdir().unwrap();
        std::fs::create_dir(dir.path().join("tmp")).unwrap();
        Self { dir, env: Vec::new() }
    }

    pub fn with_suite(suite: &str) -> Self {
        let sandbox = Self::new();
        sandbox.write("suite.yaml", suite);
        sandbox
    }

    pub fn set(&mut self, name: &str, value: &str) -> &mut Self {
        self.env.push((name.into(), value.into()));
        self
    }

    pub fn with_keys(mut self) -> Self {
        self.set("AWS_ACCESS_KEY_ID", KEY).set("AWS_SECRET_ACCESS_KEY", SECRET).set("AWS_REGION", "us-east-1");
        self
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.dir.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), content).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    pub fn json(&self, name: &str) -> Value {
        serde_json::from_str(&self.read(name)).unwrap()
    }

    /// With none of this machine's credentials or proxies.
    pub fn program(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        let is_ambient = |name: &String| {
            ["AWS_", "AZURE_", "ARM_", "CHAOS_ACCOUNT", "GITHUB_"].iter().any(|prefix| name.starts_with(prefix))
                || name.to_uppercase().ends_with("_PROXY")
        };
        for name in std::env::vars().map(|(name, _)| name).filter(is_ambient) {
            command.env_remove(name);
        }
        command.envs([
            ("AWS_EC2_METADATA_DISABLED", "true"),
            ("AWS_CONFIG_FILE", "/dev/null"),
            ("AWS_SHARED_CREDENTIALS_FILE", "/dev/null"),
        ]);
        command.envs([("CHECKPOINT_DISABLE", "1"), ("PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION", "true")]);
        command
            .env("CHAOS_FRESH", "1")
            .env("TMPDIR", self.path("tmp"))
            .envs(self.env.iter().cloned())
            .current_dir(&self.dir);
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    /// Makes it a repository whose one commit holds this folder.
    pub fn commit(&self, folder: &str) {
        for line in ["init -q", &format!("add {folder}"), "-c user.name=t -c user.email=t@example.com commit -qm first"]
        {
            Ended::of(self.program("git").args(line.split(' ')).spawn().unwrap()).is(0, "");
        }
    }

    pub fn spawn(&self, line: &str) -> Child {
        self.program(env!("CARGO_BIN_EXE_chaos")).args(shlex::split(line).unwrap()).spawn().unwrap()
    }

    pub fn chaos(&self, line: &str) -> Ended {
        Ended::of(self.spawn(line))
    }

    /// Runs into `out`, expects an exit code, and returns the scenarios of `result.json`.
    pub fn results(&self, line: &str, code: i32) -> Vec<Value> {
        self.chaos(&format!("{line} --out out")).is(code, "");
        self.json("out/result.json")["scenarios"].as_array().unwrap().clone()
    }

    /// No process and no scratch folder is left.
    pub fn assert_tidy(&self) {
        let is_ours = |entry: &std::fs::DirEntry| {
            entry.path().join("cwd").read_link().is_ok_and(|cwd| cwd.starts_with(&self.dir))
        };
        wait_until("every process has ended", || {
            !std::fs::read_dir("/proc").into_iter().flatten().flatten().any(|entry| is_ours(&entry))
        });
        assert_eq!(
            std::fs::read_dir(self.path("tmp")).unwrap().flatten().map(|entry| entry.path()).collect::<Vec<_>>(),
            Vec::<PathBuf>::new()
        );
    }
}

pub struct Ended {
    pub code: Option<i32>,
    pub text: String,
}

impl Ended {
    pub fn of(child: Child) -> Self {
        let Output { status, stdout, stderr } = child.wait_with_output().unwrap();
        Self { code: status.code(), text: String::from_utf8_lossy(&[stdout, stderr].concat()).into() }
    }

    #[track_caller]
    pub fn is(&self, code: i32, says: &str) -> &Self {
        assert!(
            self.code == Some(code) && self.text.contains(says),
            "wanted exit {code} and `{says}`, got {:?}:\n{}",
            self.code,
            self.text
        );
        self
    }
}

/// A scenario's findings as `kind` or `kind type`, sorted.
pub fn findings(scenario: &Value) -> Vec<String> {
    let show = |finding: &Value| {
        [&finding["kind"], &finding["type"]].iter().filter_map(|part| part.as_str()).collect::<Vec<_>>().join(" ")
    };
    let mut findings: Vec<String> = scenario["findings"].as_array().unwrap().iter().map(show).collect();
    findings.sort();
    findings
}
