//! Telling whether a fitted program's first apply has failed for what fitting did, and learning from that.

use chaos_core::cloud::ApiError;
use chaos_engine::journal::{self, CallRecord, Cause, Entry, Event};
use chaos_fit::lessons::{Evidence, Failure};
use itertools::Itertools;

use super::Project;
use super::output::Events;

fn calls_of<T>(project: &Project, read: impl Fn(Vec<&CallRecord>) -> T) -> T {
    let of_entries = |entries: &[Entry]| read(journal::calls(entries).collect());
    project.workspace.site.journal.as_ref().map_or_else(|| of_entries(&[]), |journal| journal.view(of_entries))
}

/// Whether a call was refused for want of something that the program only names. What the program makes itself, and
/// needs too early, is a finding.
fn misses_a_stranger(refused: &CallRecord, calls: &[&CallRecord], own_names: &[(String, String)]) -> bool {
    // An endpoint's service may be another company's. A wrong name for one of AWS's own is the program's fault.
    let is_absence = |error: &&ApiError| {
        ["NotFound", "NoSuch"].iter().any(|word| error.code.contains(word))
            || error.code == "InvalidServiceName" && error.message.contains(".vpce-svc-")
    };
    let Some(error) = refused.error.as_ref().filter(is_absence) else { return false };
    let words =
        error.message.split([' ', '\'', '"', '[', ']']).map(|word| word.trim_end_matches(['.', ','])).collect_vec();
    let named =
        refused.call.params.iter().map(|(_, value)| value).filter(|value| !value.is_empty() && words.contains(value));
    let made = calls.iter().flat_map(|own| own.created.iter().map(|made| &made.id).chain(&own.made));
    let own = made.chain(own_names.iter().map(|(_, name)| name)).collect_vec();
    let is_own = |value: &str| own.iter().any(|id| *id == value || value.split([':', '/']).any(|part| part == *id));
    named.map(is_own).all_equal_value() == Ok(false)
}

/// Whether a bucket has refused a call for a default that the program never changes. One that it changes too late
/// is a finding.
fn is_never_opened(refused: &CallRecord, calls: &[&CallRecord], error: &str) -> bool {
    let is_of_its_bucket = |own: &&&CallRecord| own.call.params.get("Bucket") == refused.call.params.get("Bucket");
    chaos_fit::history::bucket_opener(error)
        .is_some_and(|opener| calls.iter().filter(is_of_its_bucket).all(|own| own.call.action != opener))
}

impl Project {
    /// What is said of a failure that is fitting's.
    pub(super) fn unfitted(&self, events: &Events) -> String {
        let (errors, fitted) = (events.errors(), self.template.as_ref().and_then(|own| own.fitted.as_ref()));
        let suspects = fitted.map(|own| own.suspects(&errors)).unwrap_or_default();
        let advice = if suspects.is_empty() {
            "read what it has assumed, and check the program with `terraform validate`".into()
        } else {
            format!("run `chaos init`, and correct these guesses in chaos.yaml:\nassume:\n  {}", suspects.join("\n  "))
        };
        format!("{errors}\nhint: chaos could not supply all that the program needs; {advice}")
    }

    /// After a whole apply, takes back what was said of resources that the program would not have made.
    pub(super) fn take_census(&self) -> Option<()> {
        let (site, template) = (&self.workspace.site, self.template.as_ref()?);
        let censuses =
            Some(&template.fitted.as_ref()?.censuses).filter(|all| !all.is_empty() && site.focus.is_empty())?;
        if template.not_made.get().is_none() {
            let state: serde_json::Value =
                serde_json::from_slice(&std::fs::read(self.dir.join(super::STATE)).ok()?).ok()?;
            state.get("resources")?;
            let none = censuses.iter().filter(|own| own.finds_none(&state, chaos_engine::judge::without_keys));
            template.not_made.get_or_init(|| none.map(|own| own.address.clone()).collect());
        }
        site.journal.as_ref()?.append(Event::NotMade { addresses: template.not_made.get()?.clone() });
        Some(())
    }

    /// Whether the failure is fitting's, and so says nothing of the program.
    pub(super) fn is_unfitted(&self, events: &Events) -> bool {
        let (site, fitted) = (&self.workspace.site, self.template.as_ref().and_then(|own| own.fitted.as_ref()));
        let Some((fitted, program)) = fitted.zip(self.description.program.as_ref()) else { return false };
        // A timeout is no fault of chaos's making: a resource may wait for something that has been left out.
        let is_a_blow = |entry: &Entry| match &entry.event {
            Event::Call(own) => own.fault.is_some() || own.signal.is_some(),
            Event::Signal { cause, .. } => *cause != Cause::Timeout,
            _ => false,
        };
        let was_struck = site.journal.as_ref().is_some_and(|own| own.view(|entries| entries.iter().any(is_a_blow)));
        if was_struck || !site.focus.is_empty() {
            return false;
        }
        let evidence = Evidence {
            dir: &self.dir,
            has_guesses: fitted.has_guesses(),
            has_been_applied: fitted.has_been_applied,
            joins_accounts: fitted.joins_accounts(),
            has_begun: events.has_begun,
            lowest_major: site.provider.1.is_none().then_some(fitted.lowest_major),
            may_raise_quotas: site.may_raise_quotas,
            account: &site.account,
            stand_ins: calls_of(self, |calls| {
                let made = calls.into_iter().filter(|own| own.by_harness).flat_map(|own| &own.created);
                made.map(|own| own.id.clone()).collect()
            }),
            earlier: &site.lessons.of(&program.dir),
        };
        let with_call = |failure: &Failure| {
            let is_its = |own: &&&CallRecord| {
                // Before version 5 the provider does not name the action.
                let is_named =
                    |error: &ApiError| [&own.call.action, &error.code].iter().any(|name| failure.text.contains(*name));
                own.error.as_ref().is_some_and(|error| is_named(error) && failure.text.contains(&error.message))
            };
            let likeness =
                |call: &&&CallRecord| call.call.params.iter().filter(|(_, own)| failure.text.contains(own)).count();
            let said = |call: &CallRecord| call.call.params.iter().map(|(name, own)| format!("{name}={own}")).join(" ");
            calls_of(self, |calls| {
                let refused = calls.iter().filter(is_its).max_by_key(likeness);
                Failure {
                    refused: refused.map(|own| said(own)),
                    misses_a_stranger: refused.is_some_and(|own| misses_a_stranger(own, &calls, &fitted.own_names)),
                    bucket_is_never_opened: refused.is_some_and(|own| is_never_opened(own, &calls, &failure.text)),
                    ..failure.clone()
                }
            })
        };
        let lessons = events.failures.iter().filter_map(|own| evidence.lesson(&with_call(own))).collect_vec();
        let is_the_fittings = !lessons.is_empty() || events.failed_to_plan();
        site.lessons.add(&program.dir, lessons);
        is_the_fittings
    }
}
