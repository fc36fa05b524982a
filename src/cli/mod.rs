//! From arguments to library calls, and from their results to exit codes.

mod accepted;
mod account;
mod args;
mod bare;
mod budget;
mod coverage;
mod doctor;
mod estimate;
mod explore;
mod found;
mod init;
mod live;
mod load;
mod out_folder;
mod own_files;
mod preflight;
mod progress;
mod run;
mod signals;
mod sweep;

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Context, Result};
use chaos_engine::judge::Code;
use clap::{CommandFactory, Parser};
use itertools::Itertools;
use nix::sys::resource::{Resource, getrlimit, setrlimit};
use strum::VariantArray;
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use self::args::{Cli, Command};
use crate::driver::{self, Driver};
use crate::report::{self, Baseline, Report, say, warn};
use chaos_suite::{Invalid, Suite};

/// Bad usage, a bad suite or a safety refusal: nothing was started.
const REFUSED: u8 = 2;

/// Runs the `chaos` command line, with `drivers` beside the built-in ones.
pub fn main(drivers: Vec<Arc<dyn Driver>>) -> ExitCode {
    let cli = Cli::parse();
    if let Command::Reap { mark, scratch } = &cli.command {
        driver::process::reaper::serve(mark, scratch);
        return ExitCode::SUCCESS;
    }
    // Only this crate's events: the SDKs' would show credentials.
    let level = [Level::WARN, Level::INFO, Level::DEBUG][usize::from(cli.verbose).min(2)];
    let format = tracing_subscriber::fmt::layer()
        .with_writer(std::io::stderr)
        .with_target(false)
        .with_ansi(console::colors_enabled_stderr());
    let _ = tracing_subscriber::registry().with(format).with(Targets::new().with_target("chaos", level)).try_init();
    // Every scenario holds sockets, pipes and files, and the usual soft limit is low.
    if let Ok((soft, hard)) = getrlimit(Resource::RLIMIT_NOFILE) {
        let _ = setrlimit(Resource::RLIMIT_NOFILE, soft.max(hard.min(8192)), hard);
    }
    let drivers = driver::built_in().into_iter().chain(drivers).collect();
    let result =
        tokio::runtime::Runtime::new().map_err(Into::into).and_then(|runtime| runtime.block_on(dispatch(cli, drivers)));
    result.inspect_err(|error| warn(&describe(error))).unwrap_or(REFUSED).into()
}

fn describe(error: &anyhow::Error) -> String {
    if error.is::<Invalid>() { error.to_string() } else { format!("error: {error:#}") }
}

async fn dispatch(cli: Cli, drivers: Vec<Arc<dyn Driver>>) -> Result<u8> {
    match cli.command {
        Command::Run { paths, run } => return run::run(&paths, &run, drivers, cli.quiet).await,
        Command::Explore(args) => return explore::explore(&args, drivers, cli.quiet).await,
        Command::Sweep(args) => return sweep::sweep(&args).await,
        Command::Coverage { path, json } => return coverage::coverage(path.as_deref(), json),
        Command::Init { dir } => return init::init(&dir),
        Command::Doctor { cloud, endpoint } => return doctor::doctor(&drivers, cloud.as_deref(), endpoint).await,
        Command::Report { folders, out, baseline, max_slowdown } => {
            return report(
                &folders,
                out,
                baseline.map(|path| Baseline::read(&path, max_slowdown)).transpose()?.as_ref(),
            );
        }
        Command::Sim { listen, instant, no_quotas, images, secret_key } => {
            let listener =
                tokio::net::TcpListener::bind(listen).await.with_context(|| format!("cannot listen on {listen}"))?;
            say(&format!("http://{}", listener.local_addr()?));
            let settings = chaos_sim::Settings {
                seed: rand::random(),
                instant,
                no_quotas,
                images: images.into_iter().collect(),
                secret: secret_key,
                ..Default::default()
            };
            chaos_sim::server::serve(listener, settings).await?;
        }
        Command::Validate { paths, vars } => {
            for loaded in load::suites(&paths, &load::context(&drivers, &vars)?, None)?.iter().filter(|_| !cli.quiet) {
                say(&format!(
                    "{}: ok, {}",
                    loaded.path.display(),
                    chaos_core::text::count(loaded.suite.scenarios.len(), "scenario")
                ));
            }
        }
        Command::Explain { code } => {
            let known = Code::VARIANTS.iter().find(|known| known.to_string() == code);
            let all = || Code::VARIANTS.iter().join(", ");
            say(report::diagnose::page(
                *known.with_context(|| format!("there is no code `{code}`\nhint: the codes are {}", all()))?,
            ));
        }
        Command::Schema => say(&serde_json::to_string_pretty(&Suite::schema())?),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "chaos", &mut script);
            say(&String::from_utf8_lossy(&script));
        }
        Command::Reap { .. } => {}
    }
    Ok(0)
}

fn report(folders: &[PathBuf], out: Option<PathBuf>, baseline: Option<&Baseline>) -> Result<u8> {
    let report = Report::read(folders, baseline, true)?;
    baseline.iter().try_for_each(|baseline| {
        baseline.check_covers(report.scenarios.iter().map(|verdict| verdict.planned.suite.as_str()))
    })?;
    let out =
        out.unwrap_or_else(|| if let [only] = folders { only.clone() } else { out_folder::default_folder("merged") });
    let _lock = out_folder::claim_report_folder(&out, folders)?;
    found::gather(folders, &out)?;
    report.write(&out)?;
    say(&format!("{}\nReports: {}", report::summary(&report), out.join(report::PAGE).display()));
    report::annotate(&report);
    Ok(report.exit_code())
}
