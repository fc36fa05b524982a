//! `chaos sweep`.

use std::collections::BTreeSet;
use std::path::Path;
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, bail};
use itertools::Itertools;
use serde::Serialize;
use serde_json::json;

use super::args::{CloudArgs, SweepArgs};
use crate::clock::Clock;
use crate::cloud::{Cloud, EXPIRES_TAG, Handle, Held, KEEP_TAG, RUN_TAG, Resource};
use crate::journal::{self, Event, Manifest, Saved, Swept, write_whole};
use crate::platform::{self, Account};
use crate::report::junit::{self, Case};
use crate::report::{say, warn};
use crate::sweep::{Claim, Proof, Sweeper, Whose};
use crate::text::{count, seconds, suggest, table};

/// In a run folder, once a sweep has found nothing left of the run.
pub const SWEPT: &str = "sweep/clean";

#[derive(Serialize)]
struct Row {
    #[serde(flatten)]
    handle: Handle,
    run: Option<String>,
    expires: Option<String>,
    age_s: Option<u64>,
    proof: Option<Proof>,
    /// `found`, `deleted`, `kept` or `remaining`.
    fate: &'static str,
    reason: Option<String>,
}

impl Row {
    fn new(resource: &Resource, claim: &Claim, cloud: &dyn Cloud) -> Self {
        // Most kinds do not say when they were made, but a run's id begins with when it started.
        let run_started = || {
            let (date, time) = resource.tag(RUN_TAG)?.split('-').next_tuple()?;
            crate::text::compact_time(&format!("{date}T{time}Z"))
        };
        Self {
            handle: resource.handle.clone(),
            run: resource.tag(RUN_TAG).map(Into::into),
            expires: resource.tag(EXPIRES_TAG).map(Into::into),
            age_s: resource.created.or_else(run_started).and_then(|made| made.elapsed().ok()).map(|age| age.as_secs()),
            proof: claim.proof(cloud, resource),
            fate: if resource.is_kept() { "kept" } else { "found" },
            reason: resource.is_kept().then(|| format!("it is tagged {KEEP_TAG}")),
        }
    }

    fn line(&self) -> Vec<String> {
        let why = self.proof.map(|proof| proof.to_string()).into_iter().chain(self.reason.clone()).join(", but ");
        let (Handle { kind, id, region, .. }, age) =
            (self.handle.clone(), self.age_s.map_or("?".into(), |age| seconds(age as f64)));
        vec![kind, id, region, self.run.clone().unwrap_or("-".into()), age, why]
    }
}

/// The run folder's journals, and the cloud that it names. Flags must agree with it.
fn saved_run(folder: &Path, args: &CloudArgs) -> Result<(Manifest, Vec<Saved>, CloudArgs)> {
    let manifest = Manifest::read(folder)?;
    for (flag, given, recorded) in
        [("--cloud", &args.cloud, Some(&manifest.cloud)), ("--account", &args.account, manifest.account.as_ref())]
    {
        if let Some((given, recorded)) =
            given.as_ref().zip(recorded).filter(|(given, recorded)| !given.eq_ignore_ascii_case(recorded))
        {
            bail!("{flag} is {given}, but the run in {} was on {recorded}", folder.display());
        }
    }
    let journals: Vec<Saved> =
        manifest.scenarios.iter().map(|planned| journal::read(&folder.join(&planned.folder))).try_collect()?;
    for (planned, damage) in
        manifest.scenarios.iter().zip(&journals).filter_map(|(planned, saved)| Some((planned, saved.damage?)))
    {
        warn(&format!("warning: {}: {damage}, and the run's tag covers the rest", planned.folder));
    }
    let endpoint = args.endpoint.clone().or(manifest.endpoint.as_deref().map(url::Url::parse).transpose()?);
    let cloud = CloudArgs { cloud: Some(manifest.cloud.clone()), account: args.account.clone(), endpoint };
    Ok((manifest, journals, cloud))
}

async fn claim(args: &SweepArgs, account: &Account, whose: Whose, journals: &[Saved]) -> Result<Claim> {
    let mut claim = Claim::new(whose, BTreeSet::new());
    // A scenario with no journal probably never started, but its journal may also have been lost.
    let is_whole =
        args.from.is_some() && journals.iter().all(|saved| saved.damage.is_none() && !saved.entries.is_empty());
    // Whole journals name every region and kind that the run can have written to.
    claim.kinds = is_whole.then(Vec::new);
    journals.iter().for_each(|saved| claim.add_journal(&saved.entries));
    if !args.regions.is_empty() && account.cloud.is_regional() {
        claim.limit_to(&args.regions);
    } else if !is_whole {
        claim
            .regions
            .extend(account.cloud.regions().await.context("cannot list the regions; name them with --region")?);
    }
    if !args.kinds.is_empty() {
        claim.kinds = Some(args.kinds.clone());
    }
    Ok(claim)
}

#[derive(Default)]
struct Outcome {
    rows: Vec<Row>,
    held: Vec<Held>,
    error: Option<String>,
}

/// An `Err` is a refusal to start.
async fn perform(args: &SweepArgs, account: &Account, claim: Result<Claim>, outcome: &mut Outcome) -> Result<()> {
    let (cloud, clock) = (&*account.cloud, Clock::real());
    let listed = async {
        let claim = claim?;
        let found = claim.settled(cloud, &clock, Duration::from_secs(20)).await?;
        anyhow::Ok((claim, found))
    };
    let (claim, mut found) = match listed.await {
        Ok(listed) => listed,
        Err(error) => {
            outcome.error = Some(format!("cannot tell what is left, since a listing failed: {error:#}"));
            return Ok(());
        }
    };
    found.retain(Resource::is_standing);
    outcome.rows = found.iter().map(|resource| Row::new(resource, &claim, cloud)).collect();
    if !found.is_empty() {
        say(&table(&["type", "id", "region", "run", "age", "why it is ours"], outcome.rows.iter().map(Row::line)));
    }
    let doomed = found.iter().filter(|resource| !resource.is_kept()).count();
    if args.delete && doomed > args.max_delete {
        bail!(
            "there are {doomed} resources to delete, and --max-delete is {}; nothing was deleted\nhint: check the table, then pass --max-delete {doomed}",
            args.max_delete
        );
    }
    outcome.error = claim.check_traceable(cloud).err().map(|error| error.to_string());
    if args.delete {
        let (Swept { deleted, remaining, .. }, result) =
            Sweeper { cloud, clock: &clock, claim: &claim, limit: args.max_delete }.sweep(found).await;
        let fates = deleted
            .into_iter()
            .map(|handle| (handle, None))
            .chain(remaining.into_iter().map(|left| (left.handle, Some(left.reason))));
        let mut rows: indexmap::IndexMap<String, Row> =
            outcome.rows.drain(..).map(|row| (row.handle.id.clone(), row)).collect();
        for (handle, reason) in fates {
            let row = rows
                .entry(handle.id.clone())
                .or_insert_with(|| Row::new(&Resource { handle, ..Resource::default() }, &claim, cloud));
            (row.fate, row.reason) = (if reason.is_some() { "remaining" } else { "deleted" }, reason);
        }
        outcome.rows = rows.into_values().collect();
        outcome.error = result.err().map(|error| format!("the sweep could not finish: {error:#}"));
    }
    let is_gone = |handle: &&Handle| outcome.rows.iter().all(|row| row.handle.id != handle.id || row.fate == "deleted");
    let drawn = claim.journalled().filter(|handle| handle.source.is_some()).filter(is_gone).cloned().collect_vec();
    outcome.held = cloud.held(&drawn).await.unwrap_or_default();
    Ok(())
}

fn write_reports(out: &Path, args: &SweepArgs, account: &str, outcome: &Outcome) -> Result<()> {
    let with_fate = |fates: &[&str]| {
        outcome.rows.iter().filter(|row| fates.contains(&row.fate)).map(|row| &row.handle.id).collect_vec()
    };
    let result = json!({
        "version": 1, "account": account, "dry_run": !args.delete, "resources": outcome.rows, "swept": with_fate(&["deleted"]),
        "remaining": with_fate(&["found", "remaining"]), "kept": with_fate(&["kept"]), "held": outcome.held, "error": outcome.error,
    });
    write_whole(&out.join("result.json"), &serde_json::to_vec_pretty(&result)?)?;
    let case = |row: &Row| {
        let (name, reason) = (
            format!("{} {}", row.handle.kind, row.handle.id),
            row.reason.clone().unwrap_or("this was a dry run".into()),
        );
        let result = match row.fate {
            "deleted" => Case::Passed,
            "kept" => Case::Skipped(reason),
            _ => Case::Failed("leak".into(), format!("{name} remains: {reason}")),
        };
        junit::case("sweep", &name, 0.0, result, "")
    };
    let listing = junit::case("sweep", "inventory", 0.0, outcome.error.clone().map_or(Case::Passed, Case::Error), "");
    write_whole(
        &out.join("junit.xml"),
        &junit::document([("sweep".into(), [listing].into_iter().chain(outcome.rows.iter().map(case)).collect())])?,
    )
}

pub async fn sweep(args: &SweepArgs) -> Result<u8> {
    let (whose, journals, cloud) = match (&args.from, &args.run) {
        (Some(folder), _) => saved_run(folder, &args.cloud)
            .map(|(manifest, journals, cloud)| (Whose::Run(manifest.run), journals, cloud))?,
        (_, Some(id)) if id.is_empty() || id.contains(['*', '?', '\\']) => {
            bail!("`{id}` is not a run's id\nhint: it is in the run's summary, and in its resources' {RUN_TAG} tag")
        }
        (_, Some(id)) => (Whose::Run(id.clone()), Vec::new(), args.cloud.clone()),
        _ => (Whose::Expired(SystemTime::now()), Vec::new(), args.cloud.clone()),
    };
    let Some(platform) = cloud.cloud.as_deref().and_then(platform::named) else {
        if args.from.is_some() {
            say("That run was on the embedded cloud, which ended with it. There is nothing to sweep.");
            return Ok(0);
        }
        bail!(
            "a sweep has no default cloud\nhint: pass --cloud aws or --cloud azure with --account, or --from a run folder"
        );
    };
    let kinds = (platform.vocabulary)().kinds;
    if let Some(unknown) = args.kinds.iter().find(|kind| !kinds.contains(&kind.as_str())) {
        bail!("unknown type `{unknown}`\nhint: {}", suggest(unknown, kinds));
    }
    let account = super::account::connect(platform, &cloud).await?;
    let out = super::out_folder::sweep_folder(args.out.as_deref(), args.from.as_deref())?;
    let is_unfinished = |saved: &Saved| {
        saved.entries.last().is_some_and(|last| !matches!(last.event, Event::End { .. } | Event::Skipped { .. }))
    };
    if journals.iter().any(is_unfinished) {
        warn("note: the run did not finish. If it is still going, it may make more after this sweep.");
    }

    let (mut outcome, cancel) = (Outcome::default(), super::signals::cancel_on_signals()?);
    let work = async { perform(args, &account, claim(args, &account, whose, &journals).await, &mut outcome).await };
    if cancel.gently.run_until_cancelled(work).await.transpose()?.is_none() {
        outcome.error = Some("the sweep was cancelled".into());
    }
    let of = |fate| outcome.rows.iter().filter(move |row| row.fate == fate);
    of("remaining").for_each(|row| {
        say(&format!("remains: {} {}: {}", row.handle.kind, row.handle.id, row.reason.as_deref().unwrap_or_default()))
    });
    outcome.held.iter().for_each(|held| {
        say(&format!("held: {} {} is deleted, but still holds {}", held.by.kind, held.by.id, held.what))
    });
    let left = of("found").count() + of("remaining").count();
    match &outcome.error {
        Some(error) => warn(&format!("error: {error}")),
        None if args.delete && !outcome.rows.is_empty() => {
            say(&format!("{} deleted, {left} remaining, {} kept.", of("deleted").count(), of("kept").count()))
        }
        None if left == 0 => say("Nothing to sweep."),
        None => say(&format!("This was a dry run. Add --delete to remove {}.", count(left, "resource"))),
    }
    let is_clean = left == 0 && outcome.error.is_none();
    // A read-only folder is no reason to say that a sweep failed.
    write_reports(&out, args, &account.id, &outcome).inspect_err(|error| warn(&format!("warning: {error:#}"))).ok();
    if let Some(folder) = args.from.as_ref().filter(|_| is_clean && args.regions.is_empty() && args.kinds.is_empty()) {
        let _ = write_whole(&folder.join(SWEPT), b"");
    }
    Ok(if is_clean { 0 } else { 3 })
}
