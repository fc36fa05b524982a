//! What a scenario will make, what that costs and how long it takes, as far as its files say.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::{Result, ensure};
use chaos_aws_services::facts;
use chaos_core::text::seconds;
use chaos_hcl::Index;
use itertools::Itertools;

use crate::runner::{Job, plan};

const HOURS_A_MONTH: f64 = 730.0;

#[derive(Default)]
pub struct Estimate {
    /// The most of each type that one scenario declares.
    pub counts: BTreeMap<String, usize>,
    /// Whether some program cannot be counted from its files.
    pub is_partial: bool,
}

impl Estimate {
    pub fn of<'a>(jobs: impl IntoIterator<Item = &'a Job>) -> Self {
        let mut estimate = Self::default();
        for job in jobs.into_iter().filter(|job| job.hindrance.is_none()) {
            let mut counts = plan::declared_types(job);
            let keys = plan::program_keys(&*job.driver);
            if let Some(program) = keys.iter().find_map(|key| job.draft.programs.get(*key)) {
                let (index, inputs) =
                    (Index::read(&program.dir), program.terraform_inputs(&job.draft.vars).into_iter().collect());
                estimate.is_partial |= !keys.contains(&"terraform") || !index.is_complete();
                for (scope, block, is_certain) in super::init::made(&index, &inputs) {
                    let Some(kind) = block.label().strip_prefix("aws_") else { continue };
                    let number = scope.attribute(block, "count").and_then(|count| count.as_u64()).unwrap_or(1);
                    *counts.entry(kind.into()).or_default() += number as usize;
                    estimate.is_partial |= !is_certain || block.attributes.contains_key("for_each");
                }
            }
            for (kind, number) in counts {
                estimate.counts.entry(kind).and_modify(|known| *known = number.max(*known)).or_insert(number);
            }
        }
        estimate
    }

    /// To create it all, and to delete it all.
    pub fn durations(&self) -> (Duration, Duration) {
        facts::durations(self.counts.keys().map(String::as_str))
    }

    pub fn describe(&self) -> String {
        let listed = self.counts.iter().map(|(kind, number)| format!("{number} {kind}"));
        let what = listed.chain(self.is_partial.then(|| "what else its program declares".into())).join(", ");
        let monthly = self.counts.iter().filter_map(|(kind, number)| Some(facts::monthly_usd(kind)? * *number as f64));
        let hourly = monthly.fold(0.0, |sum, usd| sum + usd) / HOURS_A_MONTH;
        let [create, delete] = <[_; 2]>::from(self.durations()).map(|own| seconds(own.as_secs_f64()));
        format!(
            "Each will create up to: {what}.\nAt the smallest sizes that is about ${hourly:.2} an hour. AWS takes roughly {create} to create it, and {delete} to delete it."
        )
    }

    /// What expires while it is still being deleted may be swept from under the tool.
    pub fn check_ttl(&self, ttl: Duration) -> Result<()> {
        let (create, delete) = self.durations();
        let least = humantime::format_duration(create + delete);
        ensure!(
            ttl > create + delete,
            "--ttl leaves no room to create and delete all this, which takes roughly {least}\nhint: the default is 6h"
        );
        Ok(())
    }
}
