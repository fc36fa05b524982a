//! `chaos sweep`.

use std::path::Path;
use std::time::SystemTime;

use anyhow::{Result, bail};
use itertools::Itertools;
use serde_json::json;

use super::args::{CloudArgs, SweepArgs};
use crate::report::junit::{self, Case};
use crate::report::table;
use crate::report::{say, warn};
use crate::runner::platform::{self, Account};
use chaos_core::clock::Clock;
use chaos_core::cloud::{Handle, RUN_TAG};
use chaos_core::text::count;
use chaos_core::text::seconds;
use chaos_core::text::suggest;
use chaos_engine::journal::{self, Manifest, Saved, write_whole};
use chaos_engine::sweep::{Fate, Order, Outcome, Row, Whose};

/// In a run folder, once a sweep has found nothing left of the run.
pub const SWEPT: &str = "sweep/clean";

/// The run folder's journals. Flags, `run.json` and the journals must agree on where the run was.
fn saved_run(folder: &Path, args: &CloudArgs) -> Result<(Manifest, Vec<Saved>)> {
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
    let hint = format!("hint: sweep by tags alone with `chaos sweep --run {} --cloud CLOUD`", manifest.run);
    if !manifest.is_embedded() && (platform::named(&manifest.cloud).is_none() || manifest.account.is_none()) {
        bail!("run.json in {} names no cloud and account that this chaos knows\n{hint}", folder.display());
    }
    let mut journals = Vec::new();
    for planned in &manifest.scenarios {
        let saved = journal::read(&folder.join(&planned.folder))?;
        let is_stray = |header: &journal::Header| {
            header.is_embedded != manifest.is_embedded()
                || header.owner.run != manifest.run && !header.owner.run.contains("***")
        };
        if journal::header(&saved.entries).is_some_and(is_stray) {
            bail!("the journal in {} is not from the run that run.json describes\n{hint}", planned.folder);
        }
        saved.damage.inspect(|damage| {
            warn(&format!("warning: {}: {damage}, and the run's tag covers the rest", planned.folder))
        });
        journals.push(saved);
    }
    Ok((manifest, journals))
}

/// An id that matches no tag looks like a clean account, so what is plainly no id is refused.
fn check_run_id(id: &str) -> Result<()> {
    let path = Path::new(id);
    if path.exists() && Manifest::read(path).ok().is_none_or(|manifest| manifest.run != id) || id.contains('/') {
        bail!("`{id}` is a path, and not a run's id\nhint: use --from for a run folder");
    }
    if id.is_empty() || id.contains(['*', '?', '\\']) || id.contains(char::is_whitespace) {
        bail!("`{id}` is not a run's id\nhint: it is in the run's summary, and in its resources' {RUN_TAG} tag");
    }
    Ok(())
}

/// Finding nothing at another address than the run's says nothing, unless it leads to the same cloud.
async fn misdirection(manifest: &Manifest, cloud: &CloudArgs, account: &Account, outcome: &Outcome) -> Option<String> {
    let is_elsewhere = cloud.endpoint.as_ref().map(ToString::to_string) != manifest.endpoint
        && outcome.rows.is_empty()
        && (manifest.landmark.is_none() || manifest.landmark != account.cloud.landmark().await);
    let was = manifest.endpoint.as_deref().unwrap_or("the cloud's own address");
    is_elsewhere.then(|| format!("the run was at {was}, and --endpoint may lead to another cloud; leave it out"))
}

fn show(rows: &[Row]) {
    let line = |row: &Row| {
        let why = row.proof.map(|proof| proof.to_string()).into_iter().chain(row.reason.clone()).join(", but ");
        let Handle { kind, id, region, .. } = row.handle.clone();
        let age = row.age_s.map_or("?".into(), |age| seconds(age as f64));
        vec![kind, id, region, row.run.clone().unwrap_or("-".into()), age, why]
    };
    if !rows.is_empty() {
        say(&table(&["type", "id", "region", "run", "age", "why it is ours"], rows.iter().map(line)));
    }
}

fn untracked_note(outcome: &Outcome) -> Option<String> {
    let writes = Some(outcome.untracked.join(", ")).filter(|writes| !writes.is_empty())?;
    Some(format!("not tracked, so neither judged nor swept: {writes}"))
}

fn conclude(outcome: &Outcome, deletes: bool) {
    for row in outcome.with(Fate::Remaining) {
        say(&format!("remains: {} {}: {}", row.handle.kind, row.handle.id, row.reason.as_deref().unwrap_or_default()));
    }
    for held in &outcome.held {
        say(&format!("held: {} {} is deleted, but still holds {}", held.by.kind, held.by.id, held.what));
    }
    untracked_note(outcome).inspect(|note| say(note));
    let (number, left) = (|fate| outcome.with(fate).count(), outcome.left().count());
    if deletes && !outcome.rows.is_empty() {
        say(&format!("{} deleted, {left} remaining, {} kept.", number(Fate::Deleted), number(Fate::Kept)));
    } else if number(Fate::Found) > 0 {
        say(&format!("This was a dry run. Add --delete to remove {}.", count(number(Fate::Found), "resource")));
    } else if outcome.is_clean() {
        say("Nothing to sweep.");
    }
    outcome.doubts.iter().for_each(|doubt| warn(&format!("error: {doubt}")));
}

fn write_reports(out: &Path, deletes: bool, account: &str, outcome: &Outcome) -> Result<()> {
    let ids = |fate| outcome.with(fate).map(|row| &row.handle.id).collect_vec();
    let error = Some(outcome.doubts.join("\n")).filter(|error| !error.is_empty());
    let result = json!({
        "version": 1, "account": account, "dry_run": !deletes, "resources": outcome.rows, "swept": ids(Fate::Deleted),
        "remaining": outcome.left().map(|row| &row.handle.id).collect_vec(), "kept": ids(Fate::Kept),
        "held": outcome.held, "untracked": outcome.untracked, "error": error,
    });
    write_whole(&out.join("result.json"), &serde_json::to_vec_pretty(&result)?)?;
    let case = |row: &Row| {
        let name = format!("{} {}", row.handle.kind, row.handle.id);
        let reason = row.reason.clone().unwrap_or("this was a dry run".into());
        let result = match row.fate {
            Fate::Deleted => Case::Passed,
            Fate::Kept => Case::Skipped(reason),
            Fate::Found | Fate::Remaining => Case::Failed("leak".into(), format!("{name} remains: {reason}")),
        };
        junit::case("sweep", &name, 0.0, result, "")
    };
    let note = untracked_note(outcome).unwrap_or_default();
    let listing = junit::case("sweep", "inventory", 0.0, error.map_or(Case::Passed, Case::Error), &note);
    let cases = [listing].into_iter().chain(outcome.rows.iter().map(case)).collect();
    write_whole(&out.join("junit.xml"), &junit::document([("sweep".into(), cases)])?)
}

pub async fn sweep(args: &SweepArgs) -> Result<u8> {
    let (manifest, journals) = args.from.as_ref().map(|folder| saved_run(folder, &args.cloud)).transpose()?.unzip();
    let mut cloud = args.cloud.clone();
    let whose = match (&manifest, &args.run) {
        (Some(manifest), _) if manifest.is_embedded() => {
            say("That run was on the embedded cloud, which ended with it. There is nothing to sweep.");
            return Ok(0);
        }
        (Some(manifest), _) => {
            cloud.cloud = Some(manifest.cloud.clone());
            cloud.endpoint = cloud.endpoint.or(manifest.endpoint.as_deref().map(url::Url::parse).transpose()?);
            Whose::Run(manifest.run.clone())
        }
        (_, Some(id)) => check_run_id(id).map(|()| Whose::Run(id.clone()))?,
        _ => Whose::Expired(SystemTime::now()),
    };
    let Some(platform) = cloud.cloud.as_deref().and_then(platform::named) else {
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
    if manifest.as_ref().is_some_and(|manifest| !manifest.is_finished) {
        warn("note: the run did not finish. If it is still going, it may make more after this sweep.");
    }
    let order = Order {
        whose,
        journals: journals.unwrap_or_default(),
        has_all_journals: manifest.as_ref().is_some_and(|manifest| !manifest.scenarios.is_empty()),
        was_clean_before: args.from.as_ref().is_some_and(|folder| folder.join(SWEPT).exists()),
        regions: args.regions.clone(),
        kinds: args.kinds.clone(),
        takes_likely: args.likely,
        limit: args.delete.then_some(args.max_delete),
    };

    let (mut outcome, clock, cancel) = (Outcome::default(), Clock::real(), super::signals::cancel_on_signals()?);
    let work = order.carry_out(&*account.cloud, &clock, &mut outcome, show);
    if cancel.gently.run_until_cancelled(work).await.transpose()?.is_none() {
        outcome.doubts.push("the sweep was cancelled".into());
    } else if let Some(manifest) = &manifest {
        outcome.doubts.extend(misdirection(manifest, &cloud, &account, &outcome).await);
    }
    conclude(&outcome, args.delete);
    // A read-only folder is no reason to say that a sweep failed.
    write_reports(&out, args.delete, &account.id, &outcome)
        .inspect_err(|error| warn(&format!("warning: {error:#}")))
        .ok();
    let looked_everywhere = args.regions.is_empty() && args.kinds.is_empty();
    if let Some(folder) = args.from.as_ref().filter(|_| outcome.is_clean() && looked_everywhere) {
        let _ = write_whole(&folder.join(SWEPT), b"");
    }
    Ok(if outcome.is_clean() { 0 } else { 3 })
}
