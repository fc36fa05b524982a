//! `chaos init`: a first suite, around whatever project is there.

use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result, anyhow};
use itertools::Itertools;

use crate::report::say;

const FILE: &str = "chaos.yaml";

/// A resource type, and a create of it that no client token protects.
const CREATES: [(&str, &str); 7] = [
    ("aws_vpc\"", "CreateVpc"),
    ("aws_eip\"", "AllocateAddress"),
    ("aws_internet_gateway\"", "CreateInternetGateway"),
    ("aws_subnet\"", "CreateSubnet"),
    ("aws_security_group\"", "CreateSecurityGroup"),
    ("azurerm_public_ip\"", "publicIPAddresses.put"),
    ("azurerm_", "resourceGroups.put"),
];

const EXAMPLE: &str = "\
# No Terraform or Pulumi project was found, so this describes a small network of its own.
resources:
  vpc: {type: vpc, cidr_block: 10.0.0.0/16}
  subnet: {type: subnet, vpc_id: \"${vpc.id}\", cidr_block: 10.0.1.0/24}
";

fn terraform_sources(dir: &Path) -> Vec<String> {
    crate::driver::terraform_sources(dir).collect()
}

pub fn driver_for(dir: &Path) -> Option<&'static str> {
    let is_pulumi = ["Pulumi.yaml", "Pulumi.yml"].iter().any(|name| dir.join(name).exists());
    if is_pulumi { Some("pulumi") } else { (!terraform_sources(dir).is_empty()).then_some("terraform") }
}

/// Variables that have no default, and that no file which Terraform loads by itself sets.
fn required_variables(dir: &Path) -> Vec<String> {
    let files = std::fs::read_dir(dir).into_iter().flatten().flatten().map(|entry| entry.path());
    let is_loaded = |path: &std::path::PathBuf| {
        [".tf", "/terraform.tfvars", ".auto.tfvars"].iter().any(|ending| path.to_string_lossy().ends_with(ending))
    };
    let bodies =
        files.filter(is_loaded).filter_map(|path| hcl::parse(&std::fs::read_to_string(path).ok()?).ok()).collect_vec();
    let has = |body: &hcl::Body, key: &str| body.attributes().any(|attribute| attribute.key() == key);
    let variables = bodies
        .iter()
        .flat_map(hcl::Body::blocks)
        .filter(|block| block.identifier() == "variable" && !has(block.body(), "default"));
    let names = variables.filter_map(|block| Some(block.labels().first()?.as_str().to_owned()));
    names.filter(|name| !bodies.iter().any(|body| has(body, name))).sorted().collect()
}

pub fn init(dir: &Path) -> Result<u8> {
    let folders = walkdir::WalkDir::new(dir).max_depth(2).sort_by_file_name().into_iter();
    let is_candidate = |entry: &walkdir::DirEntry| {
        let name = entry.file_name().to_string_lossy();
        entry.depth() == 0
            || entry.file_type().is_dir() && !name.starts_with('.') && !["modules", "node_modules"].contains(&&*name)
    };
    let projects = folders
        .filter_entry(is_candidate)
        .flatten()
        .filter_map(|entry| Some((entry.depth(), driver_for(entry.path())?, entry.into_path())));
    let (mut description, mut call, mut required, mut pin) = (EXAMPLE.to_owned(), "CreateVpc", Vec::new(), "");
    match projects.min_by_key(|(depth, ..)| *depth) {
        None => {
            pin = "    # This pins the leak, so that the scenario passes while it lasts. Remove it to see a failure.\n    expect: {leaks: {vpc: 1}}\n"
        }
        Some((_, driver, project)) => {
            let relative = serde_json::json!(
                Path::new(".").join(project.strip_prefix(dir)?).components().collect::<std::path::PathBuf>()
            );
            description = format!(
                "# The project runs in a copy with a local backend, so its files and state are not touched.\nprogram: {{{driver}: {relative}}}\n"
            );
            let sources = terraform_sources(&project).concat();
            let has_modules = sources.contains("module \"") || driver == "pulumi";
            let known = CREATES.iter().find(|(kind, _)| sources.contains(&format!("resource \"{kind}")));
            call = known.map_or(if has_modules { "CreateVpc" } else { "\"Create*\"" }, |(_, call)| call);
            required = required_variables(&project);
        }
    }
    if !required.is_empty() {
        description += &format!(
            "\n# These have no default. Give them test values.\nvars:\n{}",
            required.iter().map(|name| format!("  # {name}: ...\n")).join("")
        );
    }
    let suite = format!(
        "version: 1\nname: first-suite\n\n{description}
scenarios:
  - name: create, check and destroy
    steps:
      - do: create
      - do: check
      - do: destroy

  - name: a reply is lost
    steps:
      - do: create
        faults: [{{call: {call}, inject: drop_reply}}]
        expect: {{outcome: any}}
{pin}
  - name: the job is killed and run again
    steps:
      - do: create
        interrupt: {{call: {call}, signal: kill}}
        retry: {{attempts: 2}}
        expect: {{outcome: any}}
{pin}"
    );
    let path = dir.join(FILE);
    let mut file = std::fs::File::create_new(&path).map_err(|error| match error.kind() {
        std::io::ErrorKind::AlreadyExists => {
            anyhow!("{} already exists, and was left as it is\nhint: run it with `chaos run {0}`", path.display())
        }
        _ => anyhow!("cannot write {}: {error}", path.display()),
    })?;
    file.write_all(suite.as_bytes()).context("cannot write the suite")?;
    let shown = crate::text::shell_words([path.strip_prefix("./").unwrap_or(&path).to_string_lossy()]);
    say(&format!("Wrote {shown}."));
    if !required.is_empty() {
        say(&format!("Give these variables a value under `vars` first: {}", required.join(", ")));
    }
    say(&format!("Run it on the embedded cloud, with no account:\n  chaos run {shown}"));
    Ok(0)
}
