//! The command line.

use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::Duration;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Parser, Subcommand, ValueEnum};
use url::Url;

use chaos_engine::journal::{Injection, Shard};
use chaos_suite::Span;

use chaos_engine::judge::Harm;

const EXAMPLES: &str = "\
Examples:
  chaos run ./network             create, check and destroy a folder on the embedded cloud
  chaos init                      write a suite around the project in this folder
  chaos run chaos.yaml            run it on the embedded cloud
  chaos explore ./network         find what one fault or one kill leaves behind
  chaos sweep --from reports/RUN  show what a run left in a real account

Exit codes: 0 passed, 1 a scenario failed, 2 bad usage or a refusal (nothing was started),
3 could not tell or resources may remain, 130 cancelled and cleaned up.";

/// Chaos testing for infrastructure as code: what does your tool leave behind when it fails half-way?
#[derive(Parser)]
#[command(name = "chaos", version, after_help = EXAMPLES, arg_required_else_help = true)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    /// Say more; twice for debugging
    #[arg(short, long, global = true, action = clap::ArgAction::Count)]
    pub verbose: u8,
    /// Print only the summary and errors
    #[arg(short, long, global = true, conflicts_with = "verbose")]
    pub quiet: bool,
}

#[derive(Subcommand)]
pub enum Command {
    /// Run suites, or create, check and destroy a bare folder
    #[command(
        after_help = "Examples:\n  chaos run suites/\n  chaos run suite.yaml --driver terraform --scenario '*lost*'\n  chaos run suite.yaml --cloud aws --account 123456789012"
    )]
    Run {
        /// Suite files, folders of them, or Terraform or Pulumi folders
        #[arg(required = true, value_name = "PATH")]
        paths: Vec<PathBuf>,
        #[command(flatten)]
        run: RunArgs,
    },
    /// Try a fault or a kill at every write, and report what each leaves behind
    #[command(
        after_help = "Examples:\n  chaos explore ./network\n  chaos explore suite.yaml --driver terraform --inject drop_reply,kill --budget 20m\n  chaos explore ./network --baseline accepted/result.json"
    )]
    Explore(ExploreArgs),
    /// Show, and with --delete remove, what runs have left in a real account
    #[command(
        after_help = "Examples:\n  chaos sweep --from reports/RUN --account 123456789012 --delete\n  chaos sweep --run RUN --cloud aws --account 123456789012 --region eu-west-1\n  chaos sweep --expired --cloud aws --account 123456789012 --delete"
    )]
    Sweep(SweepArgs),
    /// Judge saved runs again, merge shards, or compare with a baseline
    #[command(
        after_help = "Examples:\n  chaos report shard-1 shard-2 shard-3 --out merged\n  chaos report reports/RUN --baseline last-night --max-slowdown 50"
    )]
    Report {
        #[arg(required = true, value_name = "RUN_DIR")]
        folders: Vec<PathBuf>,
        /// Where to write [default: the run folder, or reports/merged]
        #[arg(long, value_name = "DIR")]
        out: Option<PathBuf>,
        /// An earlier run's folder or result.json
        #[arg(long, value_name = "RUN_DIR")]
        baseline: Option<PathBuf>,
        /// Fail if a step takes this much longer than in the baseline
        #[arg(long, value_name = "PERCENT", requires = "baseline", value_parser = percent)]
        max_slowdown: Option<f64>,
    },
    /// Serve the embedded cloud over plain HTTP, and print its URL
    #[command(after_help = "Example:\n  chaos sim --listen 127.0.0.1:4566 --instant")]
    Sim {
        #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:0")]
        listen: SocketAddr,
        /// Make every transition immediate
        #[arg(long)]
        instant: bool,
        /// Lift AWS's default quotas
        #[arg(long)]
        no_quotas: bool,
        /// Know this machine image beside the public ones
        #[arg(long = "image", value_name = "ID")]
        images: Vec<String>,
        /// Accept only calls that are signed with this secret
        #[arg(long, value_name = "KEY")]
        secret_key: Option<String>,
    },
    /// Check suites without running them
    Validate {
        #[arg(required = true, value_name = "PATH")]
        paths: Vec<PathBuf>,
        #[command(flatten)]
        vars: VarArgs,
    },
    /// List the supported types, or say which of a program's types are supported
    Coverage {
        /// A Terraform folder
        path: Option<PathBuf>,
        #[arg(long)]
        json: bool,
    },
    /// Say what a finding's code means, and what to do about it
    Explain { code: String },
    /// Write chaos.yaml around the Terraform or Pulumi project in a folder
    Init {
        #[arg(default_value = ".")]
        dir: PathBuf,
    },
    /// Say which tools, providers, clocks and credentials are usable
    Doctor {
        /// Also ask this cloud whose credentials these are
        #[arg(long, value_parser = ["aws", "azure"])]
        cloud: Option<String>,
        /// Ask there instead
        #[arg(long, value_name = "URL", requires = "cloud", value_parser = endpoint)]
        endpoint: Option<Url>,
    },
    /// Print the suite language's JSON Schema, for editors
    Schema,
    /// Print a completion script
    Completions { shell: clap_complete::Shell },
    #[command(name = crate::driver::process::reaper::SUBCOMMAND, hide = true)]
    Reap { mark: String, scratch: PathBuf },
}

#[derive(Args, Clone)]
pub struct VarArgs {
    /// Set a variable; a value in [] or {} is read as YAML
    #[arg(long = "var", value_name = "K=V")]
    pub vars: Vec<String>,
    /// Read variables from a YAML, JSON or .tfvars file; the suite's own are stronger
    #[arg(long = "var-file", value_name = "F")]
    pub files: Vec<PathBuf>,
}

#[derive(Args, Clone)]
#[command(next_help_heading = "Cloud")]
pub struct CloudArgs {
    /// sim is the embedded cloud, and the default except for sweep
    #[arg(long, value_parser = ["sim", "aws", "azure"])]
    pub cloud: Option<String>,
    /// The account or subscription that the credentials must be for, or the embedded account's id
    #[arg(long, value_name = "ID", env = "CHAOS_ACCOUNT")]
    pub account: Option<String>,
    /// Send the real cloud's calls to this address instead
    #[arg(long, value_name = "URL", value_parser = endpoint)]
    pub endpoint: Option<Url>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum ClockChoice {
    /// The best that works here
    Auto,
    /// Nothing jumps
    Real,
    /// The cloud's clock jumps while the tool only polls
    Skip,
    /// The provider's own clock jumps too
    Warp,
}

#[derive(Args, Clone)]
pub struct RunArgs {
    /// sdk, terraform, tofu, pulumi or exec; repeatable [default: all that a suite describes]
    #[arg(long = "driver", value_name = "D", value_delimiter = ',')]
    pub drivers: Vec<String>,
    /// Only scenarios whose name matches
    #[arg(long, value_name = "GLOB")]
    pub scenario: Option<String>,
    /// The Terraform provider's version; it overrides the lock file
    #[arg(long, value_name = "VERSION", value_parser = version)]
    pub provider: Option<String>,
    #[command(flatten)]
    pub vars: VarArgs,
    /// What chance and the embedded cloud's ids follow from [default: random]
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,
    /// Scenarios at a time [default: one per core, or 1 on a real account]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=512))]
    pub jobs: Option<u32>,
    /// Run each scenario this often, and report failure rate and spread
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..=10_000))]
    pub repeat: u32,
    /// Run one of N parts, counted from 1
    #[arg(long, value_name = "I/N", value_parser = shard)]
    pub shard: Option<Shard>,
    /// The run folder [default: reports/<run id>]
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    #[arg(long, value_enum, default_value = "auto")]
    pub clock: ClockChoice,
    /// Leave out the added destroy and the sweep; what is kept still expires
    #[arg(long)]
    pub keep: bool,
    /// How long after its start a scenario's resources expire
    #[arg(long, value_name = "DURATION", default_value = "6h", value_parser = duration)]
    pub ttl: Duration,
    /// Let a write that chaos cannot track, or another host, through; repeatable, takes globs
    #[arg(long, value_name = "SERVICE:ACTION|HOST")]
    pub allow: Vec<String>,
    /// For a bare folder: test the change from this git revision to the working tree, as an upgrade
    #[arg(long, value_name = "GIT_REF")]
    pub since: Option<String>,
    /// For a bare folder: run its provisioners and `external` data sources
    #[arg(long)]
    pub side_effects: bool,
    /// The least harm that fails the job; findings below it are warnings
    #[arg(long, value_name = "LEVEL", default_value = "any", value_parser = harm())]
    pub fail_on: Harm,
    /// The findings that are accepted [default: .chaos-accepted.yaml in the bare folder, or beside the suite]
    #[arg(long, value_name = "FILE")]
    pub accepted: Option<PathBuf>,
    /// Start the provider anew for every command, and run every step of every trial
    #[arg(long)]
    pub no_shortcuts: bool,
    #[command(flatten)]
    pub cloud: CloudArgs,
}

#[derive(Args)]
pub struct ExploreArgs {
    /// A suite, or a Terraform or Pulumi folder
    pub path: PathBuf,
    /// Only writes whose action matches
    #[arg(long, value_name = "GLOB")]
    pub call: Option<String>,
    /// What to try [default: all]
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = injection())]
    pub inject: Vec<Injection>,
    /// Start no trial that leaves too little of this real time to confirm the findings
    #[arg(long, value_name = "DURATION", value_parser = duration)]
    pub budget: Option<Duration>,
    /// An earlier exploration's folder or result.json, whose findings are accepted
    #[arg(long, value_name = "RUN_DIR")]
    pub baseline: Option<PathBuf>,
    /// Also run the trials whose results are remembered from an earlier exploration
    #[arg(long, env = "CHAOS_FRESH", value_parser = clap::builder::FalseyValueParser::new())]
    pub fresh: bool,
    #[command(flatten)]
    pub run: RunArgs,
}

#[derive(Args)]
#[command(group = clap::ArgGroup::new("what").required(true))]
pub struct SweepArgs {
    /// Whatever carries this run's tag
    #[arg(long, value_name = "ID", group = "what")]
    pub run: Option<String>,
    /// Whatever this run's journals or tag prove to be its own
    #[arg(long, value_name = "RUN_DIR", group = "what")]
    pub from: Option<PathBuf>,
    /// Whatever any run has left past its expiry
    #[arg(long, group = "what")]
    pub expired: bool,
    /// Really delete
    #[arg(long)]
    pub delete: bool,
    /// Also take what is only likely the run's: its name was free until the run asked for it
    #[arg(long, requires = "from")]
    pub likely: bool,
    /// Refuse to start if there is more than this to delete
    #[arg(long, value_name = "N", default_value_t = 200)]
    pub max_delete: usize,
    /// Where to look; repeatable [default: the run's regions, or every enabled one]
    #[arg(long = "region", value_name = "R", value_delimiter = ',', value_parser = region)]
    pub regions: Vec<String>,
    /// Look only at these types, for a role or an emulator that cannot list the others
    #[arg(long = "type", value_name = "TYPE", value_delimiter = ',')]
    pub kinds: Vec<String>,
    /// Where to write the reports [default: reports/sweep-<time>, or sweep/ in the run folder]
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    #[command(flatten)]
    pub cloud: CloudArgs,
}

fn duration(text: &str) -> Result<Duration, String> {
    Span::parse(text).map(|span| span.0).map_err(|error| error.replace('\n', "; "))
}

fn harm() -> impl TypedValueParser<Value = Harm> {
    PossibleValuesParser::new(<Harm as strum::VariantNames>::VARIANTS).try_map(|name| name.parse::<Harm>())
}

fn injection() -> impl TypedValueParser<Value = Injection> {
    PossibleValuesParser::new(Injection::ALL.map(<&str>::from)).try_map(|name| name.parse::<Injection>())
}

fn shard(text: &str) -> Result<Shard, String> {
    let numbers =
        text.split_once('/').and_then(|(index, of)| Some(Shard { index: index.parse().ok()?, of: of.parse().ok()? }));
    numbers
        .filter(|shard| (1..=shard.of).contains(&shard.index) && shard.of <= 10_000)
        .ok_or("write I/N with I from 1 to N, such as 2/3".into())
}

fn percent(text: &str) -> Result<f64, String> {
    text.trim_end_matches('%')
        .parse()
        .ok()
        .filter(|percent| *percent >= 0.0)
        .ok_or("write a percentage, such as 50".into())
}

fn version(text: &str) -> Result<String, String> {
    chaos_suite::is_version(text).then(|| text.into()).ok_or("write an exact version, such as 6.46.0".into())
}

fn region(text: &str) -> Result<String, String> {
    chaos_suite::is_region_name(text).then(|| text.into()).ok_or("write a region's name, such as us-east-1".into())
}

fn endpoint(text: &str) -> Result<Url, String> {
    let is_plain =
        |url: &Url| matches!(url.scheme(), "http" | "https") && url.path() == "/" && url.username().is_empty();
    Url::parse(text)
        .ok()
        .filter(is_plain)
        .ok_or("write a scheme, a host and a port, such as http://127.0.0.1:4566".into())
}
