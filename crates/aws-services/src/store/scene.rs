//! The account as one call sees it: its region, its moment, and every service's records.

use std::collections::BTreeMap;
use std::time::{Duration, SystemTime};

use chaos_aws_wire::{Operation, Service};
use chaos_core::clock::FOREVER;
use chaos_core::cloud::Params;
use chaos_core::random::stable_hash;
use serde_json::{Value, json};

use super::{Quota, Record, Store, Timing, Transition, generic, not_modelled, paging, refuse, shapes, validate};
use crate::catalogue::{Kind, Place, Scope, Target};
use crate::ec2::HeldInterface;
use crate::{Outcome, services};

pub struct Scene<'a> {
    pub place: Place,
    /// The ARN of whoever signed the call.
    pub caller: &'a str,
    /// The time since the account began, for deadlines.
    pub now: Duration,
    pub date: SystemTime,
    /// Set by a handler that has cut its own page.
    pub is_paged: bool,
    pub(super) store: &'a mut Store,
    /// `None` while a transition ends.
    pub(super) operation: Option<&'static Operation>,
}

impl<'a> Scene<'a> {
    pub(super) fn new(store: &'a mut Store, place: Place, now: Duration, date: SystemTime) -> Self {
        Self { place, caller: "", now, date, is_paged: false, store, operation: None }
    }

    pub fn has_domains_elsewhere(&self) -> bool {
        self.store.settings.has_domains_elsewhere
    }

    pub(super) fn perform(&mut self, operation: &'static Operation, input: &Value) -> Outcome {
        let (service, action) = (operation.service().id(), operation.name());
        let (true, Ok(shape), Ok(output)) = (Store::models(service, action), operation.input(), operation.output())
        else {
            return not_modelled(format!("the action {}:{action}", operation.service().signing_name()));
        };
        self.operation = Some(operation);
        services::named(service).map_or(Ok(()), |service| validate::check(service, shape, input))?;
        services::named(service).map_or(Ok(()), |service| (service.admit)(self, input))?;
        let first_unused = self.store.serial + 1;
        let answer = generic::handler(service, action).unwrap_or(generic::usual)(self, input);
        let mut reply = answer.inspect_err(|_| self.store.agenda.retain(|(_, serial), _| *serial < first_unused))?;
        if !self.is_paged {
            paging::cut(operation, input, &mut reply)?;
        }
        Ok(shapes::fitted(output, reply))
    }

    /// Makes a call as one service does of another: `action` is `service:Action`. EC2 takes and gives wire names.
    pub fn call(&mut self, action: &str, input: &Value) -> Outcome {
        let (service, name) = action.split_once(':').unwrap_or_default();
        if service == "ec2" {
            return self.store.ec2.perform(&self.place.region, name, &Params::flatten(input));
        }
        match Service::named(service).and_then(|service| service.operation(name)) {
            Some(operation) => self.in_region(&self.place.region.clone()).perform(operation, input),
            None => not_modelled(format!("the action {action}")),
        }
    }

    /// Makes an interface in EC2 that a service holds. It blocks its subnet and groups, and cannot be deleted.
    pub fn hold_interface(
        &mut self,
        service: &str,
        subnet: &str,
        groups: Vec<String>,
        description: &str,
    ) -> Outcome<String> {
        let groups = Some(groups);
        self.hold(HeldInterface { service, subnet, groups, description, private_address: None, public_address: None })
    }

    /// Like [`Self::hold_interface`], with a choice of addresses.
    pub fn hold(&mut self, interface: HeldInterface) -> Outcome<String> {
        self.store.ec2.hold(&self.place.region, interface)
    }

    /// Lets go of it, so that it can be deleted.
    pub fn detach_interface(&mut self, id: &str) {
        self.store.ec2.detach_interface(&self.place.region, id);
    }

    /// Tags one of EC2's resources as a service does, which may use the keys that AWS reserves.
    pub fn tag_in_ec2(&mut self, id: &str, tags: impl IntoIterator<Item = (String, String)>) {
        self.store.ec2.tag(&self.place.region, id, tags);
    }

    pub fn in_region(&mut self, region: &str) -> Scene<'_> {
        let place = Place { region: region.into(), ..self.place.clone() };
        Scene { caller: self.caller, ..Scene::new(self.store, place, self.now, self.date) }
    }

    /// The action being answered.
    pub fn action(&self) -> &'static str {
        self.operation.map_or("", Operation::name)
    }

    fn region_of(&self, kind: &Kind) -> &str {
        if kind.scope == Scope::Region { &self.place.region } else { "" }
    }

    fn table(&self, kind: &Kind) -> Option<&BTreeMap<String, Record>> {
        self.store.tables.get(kind.name)?.get(self.region_of(kind))
    }

    fn table_mut(&mut self, kind: &'static Kind) -> &mut BTreeMap<String, Record> {
        let region = self.region_of(kind).into();
        self.store.tables.entry(kind.name).or_default().entry(region).or_default()
    }

    /// In the order of their ids.
    pub fn all(&self, kind: &Kind) -> impl Iterator<Item = &Record> + use<'_> {
        self.table(kind).into_iter().flat_map(BTreeMap::values)
    }

    pub fn find(&self, kind: &Kind, id: &str) -> Option<&Record> {
        let table = self.table(kind)?;
        table.get(id).or_else(|| table.get(&(kind.embedded.resolve)(self, id)?))
    }

    /// What a name, an ARN or any other reference stands for.
    pub fn referred(&self, kind: &Kind, reference: &str) -> Option<&Record> {
        self.find(kind, &kind.id.of(reference, &self.place)?)
    }

    /// The record that an input names, or the kind's own error.
    pub fn named(&self, kind: &'static Kind, input: &Value) -> Outcome<&Record> {
        let reference = kind.id.named.references(input, &self.place).into_iter().next().unwrap_or_default();
        self.referred(kind, &reference).ok_or_else(|| {
            let id = kind.id.of(&reference, &self.place).unwrap_or(reference);
            kind.read.missing.about(&Target { kind, id: &id, place: &self.place, description: &Value::Null }, "")
        })
    }

    pub fn named_mut(&mut self, kind: &'static Kind, input: &Value) -> Outcome<&mut Record> {
        let id = self.named(kind, input)?.id.clone();
        Ok(self.find_mut(kind, &id).expect("it has just been found"))
    }

    pub fn find_mut(&mut self, kind: &'static Kind, id: &str) -> Option<&mut Record> {
        self.table_mut(kind).get_mut(id)
    }

    /// A record that is not stored yet.
    pub fn new_record(&mut self, kind: &'static Kind, id: &str, fields: Value) -> Record {
        self.store.serial += 1;
        let (fields, serial) = (crate::path::merged(json!({}), &fields), self.store.serial);
        Record { kind, id: id.into(), fields, tags: BTreeMap::new(), parts: BTreeMap::new(), serial }
    }

    pub fn put(&mut self, record: Record) {
        self.table_mut(record.kind).insert(record.id.clone(), record);
    }

    pub fn remove(&mut self, kind: &'static Kind, id: &str) -> Option<Record> {
        self.table_mut(kind).remove(id)
    }

    /// Its description, with its tags where that is how they are read.
    pub fn show(&self, record: &Record) -> Value {
        let mut shown = (record.kind.embedded.show)(self, record);
        if let Some(tags) = record.kind.tags.as_ref().filter(|tags| tags.list.is_none() && !record.tags.is_empty()) {
            *crate::path::place(&mut shown, tags.at) = json!(record.tags);
        }
        shown
    }

    pub fn target<'b>(&'b self, record: &'b Record) -> Target<'b> {
        Target { kind: record.kind, id: &record.id, place: &self.place, description: &record.fields }
    }

    pub fn arn(&self, record: &Record) -> String {
        self.target(record).arn()
    }

    /// State of a service's own type, in this region: settings, held names, bulky data.
    pub fn state<T: Clone + Default + Send + 'static>(&mut self) -> &mut T {
        self.store.states.entry(self.place.region.clone()).or_default().get_mut()
    }

    /// Like [`Self::state`], for the whole account.
    pub fn account_state<T: Clone + Default + Send + 'static>(&mut self) -> &mut T {
        self.store.states.entry(String::new()).or_default().get_mut()
    }

    /// The value of a timestamp member for this moment.
    pub fn timestamp(&self) -> String {
        humantime::format_rfc3339_millis(self.date).to_string()
    }

    pub fn millis(&self) -> u64 {
        self.date.duration_since(SystemTime::UNIX_EPOCH).map_or(0, |since| since.as_millis() as u64)
    }

    /// It follows from the seed and the purpose, and differs each time. With a name in the purpose, it does not
    /// depend on the order of parallel calls.
    pub fn random(&mut self, purpose: &str) -> u128 {
        let base = stable_hash(self.store.settings.seed, &[&self.place.region, purpose]);
        let repeats = self.store.minted.entry(base).or_default();
        *repeats += 1;
        stable_hash(*repeats, &[&base.to_string()])
    }

    pub fn uuid(&mut self, purpose: &str) -> String {
        let hex = format!("{:032x}", self.random(purpose));
        format!("{}-{}-4{}-a{}-{}", &hex[..8], &hex[8..12], &hex[13..16], &hex[17..20], &hex[20..])
    }

    /// Capital letters and digits.
    pub fn word(&mut self, purpose: &str, length: usize) -> String {
        let seed = self.random(purpose).to_string();
        let letter =
            |at: usize| char::from(b"ABCDEFGHIJKLMNOPQRSTUVWXYZ234567"[stable_hash(at as u64, &[&seed]) as usize % 32]);
        (0..length).map(letter).collect()
    }

    pub fn duration(&self, timing: &Timing) -> Duration {
        self.store.settings.timing(timing.name, timing.usual).min(FOREVER)
    }

    /// Changes the record after a while, if it is still there.
    pub fn after(&mut self, delay: Duration, record: &Record, finish: fn(&mut Scene, &mut Record)) {
        self.schedule(delay, record, Some(finish));
    }

    pub fn remove_after(&mut self, delay: Duration, record: &Record) {
        self.schedule(delay, record, None);
    }

    pub fn cancel_transitions(&mut self, record: &Record) {
        self.store.agenda.retain(|_, transition| transition.serial != record.serial);
    }

    fn schedule(&mut self, delay: Duration, record: &Record, finish: Option<fn(&mut Scene, &mut Record)>) {
        self.store.serial += 1;
        let (place, id) = (self.place.clone(), record.id.clone());
        let transition = Transition { place, kind: record.kind, id, serial: record.serial, finish };
        self.store.agenda.insert((self.now + delay.min(FOREVER), self.store.serial), transition);
    }

    /// Refuses one more when `used` are there already.
    pub fn within_quota(&self, quota: &Quota, used: usize) -> Outcome<()> {
        match self.store.settings.quota(quota.name, quota.usual) {
            Some(limit) if used >= limit => refuse(quota.code, quota.message.replace("{limit}", &limit.to_string())),
            _ => Ok(()),
        }
    }
}
