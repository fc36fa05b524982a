//! What is particular to a kind on the embedded cloud.

use std::time::Duration;

use serde_json::Value;

use super::{Record, Scene};
use crate::Outcome;

/// Answers a call from its input. It checks everything before it changes anything. Members that the API model's reply
/// lacks are dropped, tags may be given as a map, and lists are cut into pages afterwards.
pub type Handler = fn(&mut Scene, &Value) -> Outcome;
/// Gets a copy of the record and the call's input. The copy is stored unless the hook refuses.
pub type Hook<T = ()> = fn(&mut Scene, &mut Record, &Value) -> Outcome<T>;
pub type Check = fn(&mut Scene, &Record, &mut Value) -> Outcome<()>;

pub struct Rules {
    /// For a create. The fields are the input: it refuses, adds defaults, and sets an id that the cloud chooses.
    /// When a create overwrites, the tags and parts are the old record's, which the scene still has.
    pub make: Hook,
    /// For a create that adopts this record.
    pub adopt: Hook,
    /// For each of the kind's `changes`. The input has been merged into the fields, but for the members that name it.
    pub change: Hook,
    pub delete: Hook<Afterwards>,
    /// Its description.
    pub show: fn(&Scene, &Record) -> Value,
    /// Its item in the reply to this input of the list, if it passes the filters.
    pub listed: fn(&Scene, &Record, &Value) -> Option<Value>,
    /// The id that another, such as an alias, stands for.
    pub resolve: fn(&Scene, &str) -> Option<String>,
    /// How many of the kind there may be.
    pub quota: Option<&'static Quota>,
    /// In place of the usual answer to an action. A handler can call [`usual`](super::usual).
    pub handlers: &'static [(&'static str, Handler)],
}

impl Rules {
    pub const PLAIN: Self = Self {
        make: |_, _, _| Ok(()),
        adopt: |_, _, _| Ok(()),
        change: |_, _, _| Ok(()),
        delete: |_, _, _| Ok(Afterwards::Gone),
        show: |_, record| record.fields.clone(),
        listed: |scene, record, _| Some(scene.show(record)),
        resolve: |_, _| None,
        quota: None,
        handlers: &[],
    };
}

/// What a delete leaves.
pub enum Afterwards {
    Gone,
    /// The record, until a transition removes it.
    Lingers,
}

/// How long something takes. A suite can set it by name, under `sim.timings`.
pub struct Timing {
    pub name: &'static str,
    pub usual: Duration,
}

impl Timing {
    pub const fn seconds(name: &'static str, seconds: u64) -> Self {
        Self { name, usual: Duration::from_secs(seconds) }
    }
}

/// A suite can set it by name, under `sim.quotas`.
pub struct Quota {
    pub name: &'static str,
    pub usual: usize,
    pub code: &'static str,
    /// `{limit}` is filled in.
    pub message: &'static str,
}
