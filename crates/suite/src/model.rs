//! A suite as it is written. The comments here are also what editors show.

use std::path::PathBuf;
use std::time::Duration;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::scalars::*;

pub type Vars = IndexMap<String, Value>;
/// `type`, and attributes named as in the Terraform AWS provider.
pub type ResourceSpec = IndexMap<String, Value>;

macro_rules! maps {
    ($($item:item)*) => {$(
        #[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
        #[serde(deny_unknown_fields, default)]
        $item
    )*};
}

macro_rules! choices {
    ($($item:item)*) => {$(
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, JsonSchema, strum::Display)]
        #[serde(rename_all = "snake_case")]
        #[strum(serialize_all = "snake_case")]
        $item
    )*};
}

maps! {
    /// A chaos suite.
    pub struct Suite {
        /// The version of the suite language: 1.
        pub version: Option<u32>,
        /// Defaults to the file's name.
        pub name: Text,
        pub description: Text,
        /// `aws` or `azure`. Defaults to what the program uses.
        pub cloud: Option<String>,
        /// Defaults to us-east-1, or on a real account to the configured region.
        pub region: Option<String>,
        pub vars: Vars,
        /// One description for every driver.
        pub resources: IndexMap<String, ResourceSpec>,
        /// What must exist beforehand. Made outside the tool's state, if something refers to it.
        pub given: IndexMap<String, ResourceSpec>,
        /// Your own code, by driver.
        pub program: IndexMap<String, Short<Program>>,
        /// Read only by the embedded cloud.
        pub sim: Option<Sim>,
        pub scenarios: Vec<Scenario>,
        /// The file that it was read from, and the line of each of `resources` in it.
        #[serde(skip)]
        pub lines: (PathBuf, IndexMap<String, usize>),
    }

    /// The user's own code, which is run in a copy.
    pub struct Program {
        /// Relative to the suite file.
        pub dir: PathBuf,
        pub env: IndexMap<String, Text>,
        /// Added to the tool's command line.
        pub args: Vec<Text>,
        /// Terraform variable files, relative to `dir` or to the suite file.
        pub var_files: Vec<PathBuf>,
        /// On the embedded cloud: supply what the program looks up or requires, and leave out what cannot run.
        pub fit: bool,
        /// With `fit`: values to use in place of guesses, by the address of a variable or a lookup.
        pub assume: Vars,
        /// With `fit`: run provisioners and `external` data sources all the same.
        pub side_effects: bool,
        /// A git revision, to run the folder as it was then.
        #[serde(rename = "ref")]
        pub revision: Option<Text>,
        /// A Pulumi stack file to start from, relative to `dir` or to the suite file.
        pub stack_file: Option<PathBuf>,
        /// For `exec`: the command for `create` and `mutate`.
        pub create: Option<Command>,
        /// For `exec`: the command for `destroy`.
        pub destroy: Option<Command>,
        /// For `exec`: exits 0 when nothing would change, and 2 when something would.
        pub plan: Option<Command>,
        /// For `exec`: prints the ids that the tool tracks.
        pub state: Option<Command>,
    }

    pub struct Sim {
        pub timings: IndexMap<String, Span>,
        pub quotas: IndexMap<String, usize>,
        /// The ids of machine images that the program pins.
        pub images: Vec<String>,
    }

    pub struct Scenario {
        pub name: Text,
        pub description: Text,
        /// Defaults to all that the suite has a description for.
        pub drivers: Vec<String>,
        pub needs: Vec<Need>,
        /// With this the scenario runs only on the embedded cloud.
        pub sim: Option<Sim>,
        /// Alive for all written steps, or for those in a rule's `steps`.
        pub faults: Vec<Fault>,
        pub steps: Vec<Step>,
        /// Pins known bugs.
        pub expect: Pins,
        /// Runs the scenario once for each entry.
        pub matrix: Vec<Variant>,
    }

    pub struct Variant {
        pub driver: Option<String>,
        /// A provider version. It overrides the lock file.
        pub provider: Option<Text>,
        pub vars: Vars,
        /// Replaces the scenario's.
        pub expect: Option<Pins>,
    }

    pub struct Pins {
        /// Exact numbers by type. Types that are not listed must not leak.
        pub leaks: IndexMap<String, Count>,
        pub findings: Vec<Short<FindingPin>>,
        /// Warnings that fail the scenario.
        pub forbid: Vec<FindingKind>,
    }

    pub struct FindingPin {
        pub kind: FindingKind,
        #[serde(rename = "type")]
        pub resource_type: Option<String>,
        pub step: Option<usize>,
        pub message: Option<Pattern>,
    }

    pub struct Step {
        #[serde(rename = "do")]
        pub verb: Verb,
        /// Limits a create, mutate or destroy to these resources.
        pub only: Vec<String>,
        /// `false` destroys without refreshing first.
        pub refresh: Option<bool>,
        /// For `check`: what the plan must hold.
        pub changes: Option<ExpectedChanges>,
        /// For `check`: the scenario's live resources, by type.
        pub count: IndexMap<String, Count>,
        /// For `taint` and `forget`.
        pub resource: Option<String>,
        /// For `call`.
        pub action: Option<String>,
        /// For `call`, by their wire names.
        pub params: Vars,
        /// For `call`: the name under which later steps find the id that it makes.
        pub save: Option<String>,
        /// For `wait`.
        #[serde(rename = "for")]
        pub wait: Option<Span>,
        pub vars: Vars,
        /// Merged by name; `null` removes one.
        pub resources: IndexMap<String, Option<ResourceSpec>>,
        pub program: IndexMap<String, Short<Program>>,
        pub faults: Vec<Fault>,
        pub interrupt: Option<Interrupt>,
        pub retry: Option<Retry>,
        /// Defaults to 60m.
        pub timeout: Option<Span>,
        pub expect: Expect,
    }

    pub struct ExpectedChanges {
        pub create: Option<Count>,
        pub update: Option<Count>,
        pub replace: Option<Count>,
        pub delete: Option<Count>,
    }

    pub struct Retry {
        /// The first one included. Defaults to 2.
        pub attempts: Option<u32>,
        pub delay: Option<Span>,
        /// What the delay is multiplied by after each attempt.
        pub backoff: Option<f64>,
        /// Retries a failure only if its error matches.
        pub on_error: Option<Pattern>,
    }

    pub struct Expect {
        pub outcome: Option<Outcome>,
        pub error: Option<Pattern>,
        pub min_duration: Option<Span>,
        pub max_duration: Option<Span>,
        pub attempts: Option<Count>,
        pub calls: IndexMap<String, Count>,
    }

    /// The call that arms a rule, once it has taken effect.
    pub struct After {
        pub call: String,
        #[serde(rename = "where")]
        pub conditions: IndexMap<String, Text>,
        pub skip: u64,
    }
}

pub trait Selects {
    fn selector(&self) -> Selector;
}

/// Declares a map that begins with the keys of a selector. (`flatten` would cost the errors their place.)
macro_rules! with_selector {
    ($(#[$outer:meta])* $name:ident { $($own:tt)* }) => {
        maps! {
            $(#[$outer])*
            pub struct $name {
                /// An action or a glob, optionally after `service:`.
                pub call: String,
                /// Globs for parameters, by their wire names.
                #[serde(rename = "where")]
                pub conditions: IndexMap<String, Text>,
                pub after: Option<Short<After>>,
                /// Lets this many matching calls pass first.
                pub skip: u64,
                /// Defaults to 1, or to `always` with `for`.
                pub times: Option<Times>,
                /// How long the rule lasts, from when it first fires.
                #[serde(rename = "for")]
                pub lasts: Option<Span>,
                /// The chance that a matching call is hit. It follows from the seed.
                pub probability: Option<f64>,
                $($own)*
            }
        }

        impl Selects for $name {
            fn selector(&self) -> Selector {
                let Self { call, conditions, after, skip, times, lasts, probability, .. } = self.clone();
                Selector { call, conditions, after, skip, times, lasts, probability }
            }
        }
    };
}

with_selector!(Selector {});

with_selector!(Fault {
    pub inject: Inject,
    /// For `error` and `error_after`. Defaults to InternalError.
    pub code: Option<String>,
    /// Defaults to the code's real status.
    pub status: Option<u16>,
    pub message: Option<Text>,
    /// For `delay` and `late`.
    pub duration: Option<Span>,
    /// For `meanwhile`: the third party's call.
    pub action: Option<String>,
    /// For `meanwhile`. `${made.id}` is what the selected call made.
    pub params: Vars,
    /// On a scenario: the steps that the rule is alive for, counted from 1.
    pub steps: Vec<usize>,
});

with_selector!(Interrupt {
    /// Whether the signal comes before or after the call takes effect.
    pub when: When,
    pub signal: Signal,
    /// Instead of a call: this long after the step starts.
    pub elapsed: Option<Span>,
    /// How long the call is withheld, in real time. Defaults to 2s.
    pub grace: Option<Span>,
});

choices! {
    pub enum Verb {
        #[default]
        Create,
        Mutate,
        Destroy,
        Refresh,
        Check,
        Taint,
        Forget,
        Call,
        Wait,
    }

    pub enum Inject {
        #[default]
        Error,
        ErrorAfter,
        Throttle,
        DropRequest,
        DropReply,
        Delay,
        Hide,
        Stale,
        Reset,
        Late,
        Meanwhile,
    }

    pub enum When {
        Before,
        #[default]
        After,
    }

    pub enum Outcome {
        #[default]
        Success,
        Failure,
        Interrupted,
        Timeout,
        Any,
    }

    pub enum FindingKind {
        #[default]
        Leak,
        Ghost,
        Stuck,
        Drift,
        Expectation,
        Unfired,
        Refused,
        Held,
    }

    pub enum Need {
        /// The tool's own timers must pass with the cloud's.
        #[default]
        ToolClock,
    }
}

/// A line for `sh -c`, or a program and its arguments.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a command line, or a list of a program and its arguments")]
pub enum Command {
    Line(String),
    Words(Vec<Text>),
}

impl HasMainKey for Program {
    const MAIN_KEY: &'static str = "dir";
}

impl HasMainKey for After {
    const MAIN_KEY: &'static str = "call";
}

impl HasMainKey for FindingPin {
    const MAIN_KEY: &'static str = "kind";
}

/// The head of the reference to what a `meanwhile`'s selected call made.
pub const MADE: &str = "made";

impl Verb {
    pub fn runs_tool(self) -> bool {
        !matches!(self, Self::Call | Self::Wait)
    }
}

impl Fault {
    /// Its `params`, with this id for `${made.id}`.
    pub fn params_with(&self, made: &str) -> Value {
        fn filled(value: &Value, made: &str) -> Value {
            match value {
                Value::String(text) => text.replace(&format!("${{{MADE}.id}}"), made).into(),
                Value::Array(items) => items.iter().map(|item| filled(item, made)).collect(),
                Value::Object(fields) => fields.iter().map(|(name, field)| (name, filled(field, made))).collect(),
                other => other.clone(),
            }
        }
        self.params.iter().map(|(name, value)| (name, filled(value, made))).collect()
    }
}

impl Step {
    pub fn new(verb: Verb) -> Self {
        Self { verb, ..Self::default() }
    }

    pub fn timeout(&self) -> Duration {
        self.timeout.map_or(Duration::from_secs(3600), |timeout| timeout.0)
    }

    pub fn is_full_destroy(&self) -> bool {
        self.verb == Verb::Destroy && self.only.is_empty()
    }

    pub fn expected_outcome(&self) -> Outcome {
        match self.expect.outcome {
            Some(outcome) => outcome,
            None if self.interrupt.is_some() && self.retry.is_none() => Outcome::Interrupted,
            None if self.expect.error.is_some() => Outcome::Failure,
            None => Outcome::Success,
        }
    }
}

impl Scenario {
    /// The index of the first step with a fault or an interruption of its own.
    pub fn first_struck(&self) -> Option<usize> {
        self.steps.iter().position(|step| !step.faults.is_empty() || step.interrupt.is_some())
    }

    pub fn all_faults(&self) -> impl Iterator<Item = &Fault> {
        self.faults.iter().chain(self.steps.iter().flat_map(|step| &step.faults))
    }
}
