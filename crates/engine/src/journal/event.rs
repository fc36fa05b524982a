//! What a journal holds. Old journals must stay readable: add fields with defaults, and never rename one.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use chaos_core::assumption::Assumption;
use chaos_core::clock::Mode;
use chaos_core::cloud::{ApiError, Call, Handle, Held, Owner, Resource};
use chaos_suite::{Inject, Outcome, Scenario, Signal};

pub const VERSION: u64 = 1;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Entry {
    /// Seconds since the scenario began, as the cloud saw them.
    pub t: f64,
    /// The same in real time.
    pub wall: f64,
    #[serde(flatten)]
    pub event: Event,
}

impl Entry {
    /// An event at the very start.
    pub fn first(event: Event) -> Self {
        Self { t: 0.0, wall: 0.0, event }
    }
}

/// Why a trial took no run of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Saving {
    /// Its fault did no harm in a run that had others too. The journal holds only the call that it struck.
    Together,
    /// The journal is an earlier exploration's.
    Remembered,
}

impl From<Saving> for Event {
    fn from(by: Saving) -> Self {
        Self::Saved { by }
    }
}

/// Steps count from 1. The destroy that the runner adds comes after the last written one.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
pub enum Event {
    Start(Box<Header>),
    Skipped {
        reason: String,
    },
    /// What was supplied or left out so that the program could run.
    Assumed {
        assumptions: Vec<Assumption>,
    },
    /// Resources that were said to be left out, and of which the program turns out to make none.
    NotMade {
        addresses: Vec<String>,
    },
    /// Where the program declares each resource, by its address without instance keys.
    Sources {
        places: BTreeMap<String, Source>,
    },
    /// For each resource, by its address without instance keys: what changes when it or anything that it needs does.
    Digests {
        blocks: BTreeMap<String, String>,
    },
    Saved {
        by: Saving,
    },
    /// The resources that a plan would change.
    Planned {
        addresses: Vec<String>,
        /// The names of the arguments that differ, where the tool tells.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        arguments: Vec<String>,
    },
    /// The harness has done for a resource what a finding's remedy says.
    Recovered {
        address: String,
        by: Recovery,
    },
    StepStarted {
        step: usize,
    },
    AttemptEnded {
        step: usize,
        outcome: Outcome,
        error: Option<String>,
        changes: Option<Changes>,
    },
    StepEnded {
        step: usize,
    },
    /// On disk before the create is forwarded. The id is empty where the cloud chooses it.
    Intent {
        call: u64,
        resource: Handle,
    },
    /// Something that the cloud may make unasked for what is being created. Its name was free at this time.
    ByProduct {
        resource: Handle,
    },
    /// On disk before a write is forwarded whose result chaos cannot track.
    UntrackedIntent {
        call: u64,
        action: String,
    },
    Call(Box<CallRecord>),
    Signal {
        step: usize,
        signal: Signal,
        cause: Cause,
    },
    /// The tool's own account of one operation on one resource.
    Operation {
        address: String,
        action: String,
        started: f64,
        succeeded: bool,
    },
    ToolState {
        step: usize,
        resources: Vec<Tracked>,
        pending: Vec<String>,
    },
    /// What was alive after a step, and which of the tool's ids were not.
    Inventory {
        step: usize,
        resources: Vec<Resource>,
        gone: Vec<Handle>,
        held: Vec<Held>,
    },
    /// What was alive after the last destroy, once the cloud had settled.
    FinalInventory {
        resources: Vec<Resource>,
    },
    Swept(Swept),
    /// The harness could not do its job, so the scenario has no verdict.
    Error {
        message: String,
    },
    End {
        cancelled: bool,
    },
}

impl Event {
    /// Hides secrets in what others wrote. Regions, kinds and the ids of what was made stay: a sweep needs them.
    pub(super) fn redact(&mut self) {
        let scrub = |text: &mut String| {
            if let Cow::Owned(clean) = chaos_core::secrets::scrub(text) {
                *text = clean;
            }
        };
        match self {
            Self::Skipped { reason: text } | Self::Error { message: text } | Self::Operation { address: text, .. } => {
                scrub(text)
            }
            Self::AttemptEnded { error, .. } => error.iter_mut().for_each(scrub),
            Self::Call(call) => call.error.iter_mut().for_each(|error| scrub(&mut error.message)),
            Self::ToolState { resources, pending, .. } => {
                resources.iter_mut().flat_map(|own| [&mut own.address, &mut own.id]).chain(pending).for_each(scrub)
            }
            Self::Inventory { resources, .. } | Self::FinalInventory { resources } => {
                resources.iter_mut().flat_map(|resource| resource.tags.values_mut()).for_each(scrub)
            }
            Self::Assumed { assumptions } => assumptions.iter_mut().for_each(|own| scrub(&mut own.message)),
            Self::Swept(swept) => swept.remaining.iter_mut().for_each(|left| scrub(&mut left.reason)),
            Self::Sources { places } => places.values_mut().for_each(|place| scrub(&mut place.excerpt)),
            Self::Planned { addresses, .. } | Self::NotMade { addresses } => addresses.iter_mut().for_each(scrub),
            Self::Recovered { address, .. } => scrub(address),
            Self::Start(_)
            | Self::Digests { .. }
            | Self::Saved { .. }
            | Self::StepStarted { .. }
            | Self::StepEnded { .. }
            | Self::Intent { .. }
            | Self::ByProduct { .. }
            | Self::UntrackedIntent { .. }
            | Self::Signal { .. }
            | Self::End { .. } => {}
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Header {
    pub version: u64,
    pub owner: Owner,
    /// RFC 3339.
    pub started: String,
    pub region: String,
    pub clock: Mode,
    pub is_embedded: bool,
    #[serde(serialize_with = "without_defaults")]
    pub scenario: Scenario,
}

fn without_defaults<S: serde::Serializer>(scenario: &Scenario, serializer: S) -> Result<S::Ok, S::Error> {
    let mut value = serde_json::to_value(scenario).map_err(serde::ser::Error::custom)?;
    chaos_suite::drop_defaults(&mut value);
    value.serialize(serializer)
}

/// One HTTP attempt. It is written before its reply is released or dropped.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct CallRecord {
    pub number: u64,
    pub step: usize,
    /// Made for `given` or a `call` step, and not by the tool.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub by_harness: bool,
    pub started: f64,
    /// For a write that the client's SDK sends again: the number of its first attempt.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub repeats: Option<u64>,
    #[serde(flatten)]
    pub call: Call,
    /// Whether the cloud did it. `None` if it was sent and no answer came.
    pub took_effect: Option<bool>,
    /// The cloud's own error, or the gateway's in its place. An injected one is under `fault`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<ApiError>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub created: Vec<Handle>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub deleted: Vec<String>,
    /// What was still alive inside something that it deleted.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub took_along: Vec<Handle>,
    /// What the call made, as later reads name it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub made: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fault: Option<Fired>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub signal: Option<Signal>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub untracked: bool,
    /// What it changed that is not the run's, because `--allow` named the action.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub foreign: Vec<Handle>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Fired {
    pub rule: RuleId,
    pub inject: Inject,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub code: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct RuleId {
    /// `None` for a rule on the scenario.
    pub step: Option<usize>,
    pub index: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Cause {
    Interrupt,
    Timeout,
    /// The added destroy met nothing but refusals.
    Stall,
    Cancel,
}

/// How many resources a plan would touch.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Changes {
    /// Resources that would be made.
    pub create: usize,
    /// Resources that would be changed in place.
    pub update: usize,
    /// Resources that would be deleted and made again.
    pub replace: usize,
    /// Resources that would be deleted.
    pub delete: usize,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Source {
    /// Relative to the program's folder. It is empty where the tool does not say.
    pub file: String,
    pub line: usize,
    /// The file and line in the user's repository. For a module that is downloaded, they are those of its call.
    pub in_repository: Option<(String, usize)>,
    /// The first lines of the declaration.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub excerpt: String,
    /// What the tool calls it in full, if the journal's address is shorter.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub full_address: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Recovery {
    Import,
    /// With a block in the program, where the tool's command cannot.
    ImportBlock,
    Delete,
    Forget,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Tracked {
    pub address: String,
    /// The key of its resource, or else the tool's own id.
    pub id: String,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Swept {
    pub deleted: Vec<Handle>,
    pub remaining: Vec<Remaining>,
    /// Spared by `chaos:keep` or `--keep`.
    pub kept: Vec<Handle>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Remaining {
    #[serde(flatten)]
    pub handle: Handle,
    pub reason: String,
}

pub fn header(entries: &[Entry]) -> Option<&Header> {
    if let Event::Start(header) = &entries.first()?.event { Some(header) } else { None }
}

pub fn calls(entries: &[Entry]) -> impl DoubleEndedIterator<Item = &CallRecord> {
    entries.iter().filter_map(|entry| if let Event::Call(call) = &entry.event { Some(&**call) } else { None })
}
