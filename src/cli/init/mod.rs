//! `chaos init`: a first suite, around whatever project is there.

mod aim;
mod assumptions;

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use itertools::Itertools;

use self::aim::Create;
use crate::report::{say, warn};
use chaos_hcl::{self as hcl, Index, Values};
use chaos_suite::{Program, Vars};

pub use self::aim::made;

pub const FILE: &str = "chaos.yaml";

const EXAMPLE: &str = "\
# No Terraform or Pulumi project was found, so this describes a small network of its own.
resources:
  vpc: {type: vpc, cidr_block: 10.0.0.0/16}
  subnet: {type: subnet, vpc_id: \"${vpc.id}\", cidr_block: 10.0.1.0/24}
";

const CLEAN_SCENARIO: &str = "\
scenarios:
  - name: create, check and destroy
    steps:
      - do: create
      - do: check
      - do: destroy
";

/// What differs from one first suite to another.
#[derive(Default)]
struct Outline {
    description: String,
    /// The variables that still need a value.
    required: Vec<String>,
    /// `None` if the program makes nothing that a fault could strike.
    faults: Option<Faults>,
}

struct Faults {
    /// Why this call was chosen.
    reason: String,
    call: &'static str,
    /// Set where the leaks can be foreseen.
    pinned: Option<&'static Create>,
    /// Further lines for the step that is killed.
    before_kill: String,
}

impl Faults {
    fn at_any_create() -> Self {
        let reason = "The faults strike the first create. Name a call instead to choose which.".into();
        Self { reason, call: "\"Create*\"", pinned: None, before_kill: String::new() }
    }

    fn scenarios(&self) -> String {
        let Self { reason, call, pinned, before_kill } = self;
        let pin = |create: &Create, leaks: &str| match leaks {
            "0" => String::new(),
            _ => format!(
                "    # This pins the leak, so that the scenario passes while it lasts. Remove it to see a failure.\n    expect: {{leaks: {{{}: {leaks}}}}}\n",
                create.kind
            ),
        };
        let (lost_reply_pin, kill_pin) =
            pinned.map(|create| (pin(create, create.leaks_on_lost_reply), pin(create, "1"))).unwrap_or_default();
        format!(
            "
  # {reason}
  - name: a reply is lost
    steps:
      - do: create
        faults: [{{call: {call}, inject: drop_reply}}]
        expect: {{outcome: any}}
{lost_reply_pin}
  - name: the job is killed and run again
    steps:
      - do: create
{before_kill}        interrupt: {{call: {call}, signal: kill}}
        retry: {{attempts: 2}}
        expect: {{outcome: any}}
{kill_pin}"
        )
    }
}

pub fn driver_for(dir: &Path) -> Option<&'static str> {
    let files = std::fs::read_dir(dir).into_iter().flatten().flatten().map(|entry| entry.path());
    let configuration = files.filter(|file| hcl::is_configuration(file)).collect_vec();
    let is_only_for_tofu =
        |file: &PathBuf| [".tofu", ".tofu.json"].iter().any(|ending| file.to_string_lossy().ends_with(ending));
    match () {
        () if ["Pulumi.yaml", "Pulumi.yml"].iter().any(|name| dir.join(name).exists()) => Some("pulumi"),
        () if configuration.is_empty() => crate::driver::is_terragrunt_unit(dir).then_some("terraform"),
        () if configuration.iter().any(is_only_for_tofu) => Some("tofu"),
        () if Index::read(dir).root().settings("encryption").next().is_some() => Some("tofu"),
        () => Some("terraform"),
    }
}

/// The project nearest to the folder, with its driver.
fn find_project(dir: &Path) -> Option<(&'static str, PathBuf)> {
    let is_candidate = |entry: &walkdir::DirEntry| {
        let name = entry.file_name().to_string_lossy();
        entry.depth() == 0
            || entry.file_type().is_dir() && !name.starts_with('.') && !["modules", "node_modules"].contains(&&*name)
    };
    let folders = walkdir::WalkDir::new(dir).max_depth(2).sort_by_file_name().into_iter().filter_entry(is_candidate);
    folders
        .flatten()
        .sorted_by_key(walkdir::DirEntry::depth)
        .find_map(|entry| Some((driver_for(entry.path())?, entry.into_path())))
}

fn example() -> Outline {
    let reason = "No client token protects this call, so a retry makes a second VPC.".into();
    let faults = Faults { reason, call: aim::VPC.call, pinned: Some(&aim::VPC), before_kill: String::new() };
    Outline { description: EXAMPLE.into(), required: Vec::new(), faults: Some(faults) }
}

fn around(driver: &str, project: &Path, dir: &Path) -> Result<Outline> {
    let relative = serde_json::json!(Path::new(".").join(project.strip_prefix(dir)?).components().collect::<PathBuf>());
    let mut outline = match driver {
        "pulumi" => Outline { faults: Some(Faults::at_any_create()), ..Outline::default() },
        _ => around_terraform(driver, &project.canonicalize()?),
    };
    let is_reused = outline.faults.as_ref().is_some_and(|faults| !faults.before_kill.is_empty());
    let (anchor, copy) = (
        if is_reused { " &project" } else { "" },
        "The project runs in a copy with a local backend, so its files and state are not touched.",
    );
    outline.description = format!("# {copy}\nprogram:\n  {driver}:{anchor}\n    dir: {relative}\n");
    outline.description += &match driver {
        "pulumi" => "    # On the embedded cloud, supply what it requires and looks up. `vars` take the place of guesses.\n    fit: true\n".into(),
        _ => assumptions::section(&project.canonicalize()?),
    };
    Ok(outline)
}

fn around_terraform(driver: &str, project: &Path) -> Outline {
    let index = Index::read(project);
    for problem in &index.problems {
        warn(&format!(
            "warning: {problem}\nhint: the suite is written without this file; check it with `{driver} validate`"
        ));
    }
    let program = Program { dir: project.into(), ..Program::default() };
    let inputs: Values = program.terraform_inputs(&Vars::new()).into_iter().collect();
    let without_default =
        index.root().blocks("variable").filter(|variable| !variable.attributes.contains_key("default"));
    let unset = without_default.map(hcl::Block::label).filter(|name| !inputs.contains_key(*name));
    let required = unset.map(chaos_core::text::one_line).sorted().dedup().collect_vec();

    let made = aim::made(&index, &inputs);
    let is_in_a_cloud = |resource: &hcl::Block| {
        crate::runner::platform::ALL
            .iter()
            .any(|platform| resource.label().split('_').next() == Some(platform.provider))
    };
    let faults = match aim::choose(&made, project) {
        Some(aim) => {
            let pinned =
                Some(aim.create).filter(|_| aim.is_foreseen && required.is_empty() && index.problems.is_empty());
            let one_at_a_time = format!(
                "        # One resource at a time, so that the kill catches nothing else half-made.\n        program: {{{driver}: {{<<: *project, args: [-parallelism=1]}}}}\n"
            );
            let before_kill = pinned.map(|_| one_at_a_time).unwrap_or_default();
            Some(Faults {
                reason: format!("{} makes this call.", aim.source),
                call: aim.create.call,
                pinned,
                before_kill,
            })
        }
        None if index.is_complete() && !made.iter().any(|(_, resource, _)| is_in_a_cloud(resource)) => None,
        None => Some(Faults::at_any_create()),
    };
    Outline { required, faults, ..Outline::default() }
}

impl Outline {
    fn to_yaml(&self) -> String {
        let mut suite = format!("version: 1\nname: first-suite\n\n{}\n", self.description);
        if !self.required.is_empty() {
            let names = self.required.iter().map(|name| format!("  # {name}: ...\n")).join("");
            suite += &format!(
                "# These have no default. On a real account nothing is assumed, so give them test values.\nvars:\n{names}\n"
            );
        }
        let no_faults =
            || "\n  # The project makes nothing in a cloud, so there is no create for a fault to strike.\n".into();
        suite + CLEAN_SCENARIO + &self.faults.as_ref().map_or_else(no_faults, Faults::scenarios)
    }
}

pub fn init(dir: &Path) -> Result<u8> {
    let outline = match find_project(dir) {
        Some((driver, project)) => around(driver, &project, dir)?,
        None => example(),
    };
    let path = dir.join(FILE);
    let mut file = std::fs::File::create_new(&path).map_err(|error| match error.kind() {
        std::io::ErrorKind::AlreadyExists => {
            anyhow!("{} already exists, and was left as it is\nhint: run it with `chaos run {0}`", path.display())
        }
        _ => anyhow!("cannot write {}: {error}", path.display()),
    })?;
    file.write_all(outline.to_yaml().as_bytes()).context("cannot write the suite")?;
    let shown = chaos_core::text::shell_words([path.strip_prefix("./").unwrap_or(&path).to_string_lossy()]);
    say(&format!("Wrote {shown}."));
    if !outline.required.is_empty() {
        say(&format!(
            "For a real account, give these variables a value under `vars` first: {}",
            outline.required.join(", ")
        ));
    }
    say(&format!("Run it on the embedded cloud, with no account:\n  chaos run {shown}"));
    Ok(0)
}
