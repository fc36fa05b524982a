//! One embedded account's catalogued services. It stores and echoes declared kinds, and their [`Rules`] add what is
//! particular to each.

mod generic;
mod paging;
mod record;
mod rules;
mod scene;
mod shapes;
mod validate;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use chaos_aws_wire::{Call, Operation};
use chaos_core::clock::Clock;
use chaos_core::cloud::{ApiError, Params, Settings};
use serde_json::Value;

pub use self::generic::usual;
pub use self::record::Record;
pub use self::rules::{Afterwards, Check, Handler, Hook, Quota, Rules, Timing};
pub use self::scene::Scene;
pub use self::shapes::{fitted, tags_in};
use crate::by_type::ByType;
use crate::catalogue::{Kind, Place};
use crate::{Outcome, ec2, services};

/// Stands for the status that the service sends with the code, which is looked up at the end of the call.
const USUAL_STATUS: u16 = 0;

pub fn refusal(code: &str, message: impl Into<String>) -> ApiError {
    ApiError::new(USUAL_STATUS, code, message)
}

pub fn refuse<T>(code: &str, message: impl Into<String>) -> Outcome<T> {
    Err(refusal(code, message))
}

pub fn not_modelled<T>(what: impl std::fmt::Display) -> Outcome<T> {
    Err(ApiError::not_modelled(what))
}

pub struct Store {
    pub ec2: ec2::Regions,
    settings: Arc<Settings>,
    clock: Clock,
    /// By kind and region, which is empty for a kind whose ids are unique beyond it.
    tables: HashMap<&'static str, BTreeMap<String, BTreeMap<String, Record>>>,
    /// By region likewise.
    states: HashMap<String, ByType>,
    agenda: BTreeMap<(Duration, u64), Transition>,
    /// By region, action and token: the input, and the reply.
    tokens: HashMap<[String; 3], (Value, Value)>,
    visited: HashSet<String>,
    minted: HashMap<u128, u64>,
    serial: u64,
}

struct Transition {
    place: Place,
    kind: &'static Kind,
    id: String,
    /// It is for this very record, and not for a namesake made since.
    serial: u64,
    /// `None` removes the record.
    finish: Option<fn(&mut Scene, &mut Record)>,
}

impl Store {
    pub fn new(settings: Arc<Settings>, clock: Clock) -> Self {
        Self {
            ec2: ec2::Regions::new(settings.clone(), clock.clone()),
            settings,
            clock,
            tables: HashMap::new(),
            states: HashMap::new(),
            agenda: BTreeMap::new(),
            tokens: HashMap::new(),
            visited: HashSet::new(),
            minted: HashMap::new(),
            serial: 0,
        }
    }

    /// Whether it answers the action with anything but `NotModelled`.
    pub fn models(service: &str, action: &str) -> bool {
        generic::handler(service, action).is_some() || !services::roles(service, action).is_empty()
    }

    /// `caller` is the ARN of whoever signed the call.
    pub fn perform(&mut self, place: &Place, caller: &str, operation: &'static Operation, input: &Value) -> Outcome {
        let (now, date) = (self.clock.now(), self.clock.date());
        self.catch_up(now, date);
        if self.visited.insert(place.region.clone()) {
            services::ALL.iter().for_each(|service| (service.preset)(&mut Scene::new(self, place.clone(), now, date)));
        }
        let mut scene = Scene { caller, ..Scene::new(self, place.clone(), now, date) };
        scene.perform(operation, input).map_err(|error| match error.status {
            USUAL_STATUS => ApiError { status: Call::new(operation).status_of(&error.code), ..error },
            _ => error,
        })
    }

    /// Answers a call to EC2, once the other services have done what is due there.
    pub fn perform_ec2(&mut self, region: &str, action: &str, params: &Params) -> Outcome {
        let (now, date) = (self.clock.now(), self.clock.date());
        self.catch_up(now, date);
        let place = Place { account: crate::account_of(&self.settings).into(), region: region.into() };
        let params = ec2::neighbours::resolved(&Scene::new(self, place, now, date), params)?;
        self.ec2.perform(region, action, &params)
    }

    /// Finishes the transitions that are due, each at its own time.
    fn catch_up(&mut self, now: Duration, date: SystemTime) {
        while let Some(entry) = self.agenda.first_entry().filter(|entry| entry.key().0 <= now) {
            let ((due, _), Transition { place, kind, id, serial, finish }) = entry.remove_entry();
            let mut scene = Scene::new(self, place, due, date - (now - due));
            let Some(mut record) = scene.find(kind, &id).filter(|record| record.serial == serial).cloned() else {
                continue;
            };
            match finish {
                Some(finish) => {
                    finish(&mut scene, &mut record);
                    scene.put(record);
                }
                None => drop(scene.remove(kind, &id)),
            }
        }
    }

    /// When the next transition ends, among those of the resources that `is_watched` picks by id.
    pub fn next_change(&self, is_watched: &dyn Fn(&str) -> bool) -> Option<Duration> {
        // Nobody waits for the end of a recovery window.
        let (now, horizon) = (self.clock.now(), Duration::from_secs(86_400));
        let mut pending = self.agenda.range((now, 0)..(now + horizon, 0));
        let own = pending.find(|(_, next)| is_watched(&next.id)).map(|((at, _), _)| *at);
        own.into_iter().chain(self.ec2.next_change(is_watched)).min()
    }
}
