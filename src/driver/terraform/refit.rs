//! Telling whether a fitted program's first apply has failed for what fitting did, and learning from that.

use chaos_engine::journal::{self, CallRecord, Entry};
use chaos_fit::lessons::{Evidence, Failure};
use itertools::Itertools;

use super::Project;
use super::output::Events;

fn calls_of<T>(project: &Project, read: impl Fn(Vec<&CallRecord>) -> T) -> T {
    let of_entries = |entries: &[Entry]| read(journal::calls(entries).collect());
    project.workspace.site.journal.as_ref().map_or_else(|| of_entries(&[]), |journal| journal.view(of_entries))
}

impl Project {
    /// Whether the failure is fitting's, and so says nothing of the program.
    pub(super) fn is_unfitted(&self, events: &Events) -> bool {
        let (site, fitted) = (&self.workspace.site, self.template.as_ref().and_then(|own| own.fitted.as_ref()));
        let Some((fitted, program)) = fitted.zip(self.description.program.as_ref()) else { return false };
        let was_struck = calls_of(self, |calls| calls.iter().any(|own| own.fault.is_some() || own.signal.is_some()));
        if was_struck || !self.workspace.signals.borrow().is_empty() || !site.focus.is_empty() {
            return false;
        }
        let evidence = Evidence {
            dir: &self.dir,
            has_guesses: fitted.has_guesses(),
            joins_accounts: fitted.joins_accounts(),
            has_begun: events.has_begun,
            account: &site.account,
            stand_ins: calls_of(self, |calls| {
                let made = calls.into_iter().filter(|own| own.by_harness).flat_map(|own| &own.created);
                made.map(|own| own.id.clone()).collect()
            }),
            earlier: &site.lessons.of(&program.dir),
        };
        let with_call = |failure: &Failure| {
            let is_its = |own: &&&CallRecord| {
                failure.text.contains(&own.call.action)
                    && own.error.as_ref().is_some_and(|error| failure.text.contains(&error.message))
            };
            let said = |call: &CallRecord| call.call.params.iter().map(|(name, own)| format!("{name}={own}")).join(" ");
            Failure {
                refused: calls_of(self, |calls| calls.iter().rfind(is_its).map(|own| said(own))),
                ..failure.clone()
            }
        };
        let lessons = events.failures.iter().filter_map(|own| evidence.lesson(&with_call(own))).collect_vec();
        let is_the_fittings = !lessons.is_empty() || events.failed_to_plan();
        site.lessons.add(&program.dir, lessons);
        is_the_fittings
    }
}
