//! An embedded account for the tests. Every request and reply goes through the codec, as on the wire.

use std::sync::Arc;

use chaos_aws_services::catalogue::{CERTIFICATE, Given, Kind, NETWORK, Place, Target};
use chaos_aws_services::store::Store;
use chaos_aws_services::{ACCOUNT, Outcome, path, services};
use chaos_aws_wire::{Call, Operation, Service};
use chaos_core::clock::{Clock, Mode};
use chaos_core::cloud::Settings;
use serde_json::Value;

pub struct Account {
    store: Store,
    clock: Clock,
    pub place: Place,
}

/// `service:Action`.
#[track_caller]
pub fn operation(action: &str) -> &'static Operation {
    let (service, name) = action.split_once(':').unwrap();
    Service::named(service)
        .and_then(|service| service.operation(name))
        .unwrap_or_else(|| panic!("there is no {action}"))
}

impl Account {
    pub fn new() -> Self {
        Self::with(Settings::default())
    }

    pub fn with(settings: Settings) -> Self {
        let (clock, place) = (Clock::new(Mode::Skip), Place { account: ACCOUNT.into(), region: "eu-west-1".into() });
        Self { store: Store::new(Arc::new(settings), clock.clone()), clock, place }
    }

    #[track_caller]
    pub fn call(&mut self, action: &str, input: Value) -> Outcome {
        let (operation, caller) = (operation(action), format!("arn:aws:iam::{ACCOUNT}:user/embedded"));
        let call = Call::new(operation);
        let (head, body) = call.encode_request(&self.place.region, &input).expect(action).into_parts();
        let output =
            self.store.perform(&self.place, &caller, operation, &call.decode_request(&head, &body).expect(action))?;
        Ok(call.decode_reply(&call.encode_reply(&output, "request").expect(action)).expect(action))
    }

    #[track_caller]
    pub fn ok(&mut self, action: &str, input: Value) -> Value {
        self.call(action, input).expect(action)
    }

    /// `expected` is how `Code: message` starts.
    #[track_caller]
    pub fn refuses(&mut self, action: &str, input: Value, expected: &str) {
        let error = self.call(action, input).expect_err(action).to_string();
        assert!(error.starts_with(expected), "{action}: {error}");
    }

    /// Takes and gives wire names.
    pub fn ec2(&mut self, action: &str, input: Value) -> Outcome {
        self.store.perform_ec2(&self.place.region, action, &chaos_core::cloud::Params::flatten(&input))
    }

    pub fn wait(&mut self, duration: &str) {
        self.clock.jump(humantime::parse_duration(duration).unwrap());
    }

    #[track_caller]
    pub fn of(&mut self, kind: &Kind, action: &'static str, input: Value) -> Outcome {
        let (service, action) = kind.qualified(action);
        self.call(&format!("{service}:{action}"), input)
    }

    /// A kind's description, by its declared read.
    pub fn read(&mut self, kind: &'static Kind, id: &str) -> Option<Value> {
        let place = self.place.clone();
        let target = Target { kind, id, place: &place, description: &Value::Null };
        let reply = match self.of(kind, kind.read.action, kind.read.input.unwrap_or(kind.id.input)(&target)) {
            Err(error) if error.code == kind.read.missing.code || kind.read.also_missing.contains(&&*error.code) => {
                return None;
            }
            reply => reply.unwrap(),
        };
        let is_list = path::at(&reply, kind.read.at).is_array();
        let is_it = |item: &&Value| !is_list || kind.id.first_in(item, &place).as_deref() == Some(id);
        path::values(&reply, kind.read.at).into_iter().find(is_it).cloned()
    }

    /// Imports one, and returns its ARN.
    pub fn certificate(&mut self) -> String {
        let imported = self.ok("acm:ImportCertificate", services::acm::import::self_signed("*.example.org"));
        path::text(&imported, "CertificateArn").unwrap()
    }

    /// Makes a kind's example with all that it needs, and waits until it is ready. Returns its id and ARN.
    pub fn example(&mut self, kind: &str, name: &str) -> (String, String) {
        let kind = services::kind_named(kind).unwrap_or_else(|| panic!("there is no kind {kind}"));
        let needed = |(number, need): (usize, &&'static str)| {
            let (id, arn) = self.example(need, &format!("{name}-{number}"));
            (*need, id, arn)
        };
        let made = kind
            .example
            .needs
            .iter()
            .filter(|need| ![NETWORK, CERTIFICATE].contains(need))
            .enumerate()
            .map(needed)
            .collect();
        let place = self.place.clone();
        let mut given = Given { name: name.into(), place: place.clone(), made };
        if kind.example.needs.contains(&NETWORK) {
            given.add_network(|action, input| self.ec2(action, input).unwrap());
        }
        if kind.example.needs.contains(&CERTIFICATE) {
            given.made.push((CERTIFICATE, String::new(), self.certificate()));
        }
        let input = (kind.example.input)(&given);
        let reply = self.of(kind, kind.create.actions[0], input.clone()).expect(kind.name);
        let id = kind.id_made(&input, &reply, &place).unwrap_or_else(|| panic!("the create names no {}", kind.name));
        self.wait("30m");
        let description = self.read(kind, &id).unwrap_or_else(|| panic!("a new {} cannot be read", kind.name));
        let arn = Target { kind, id: &id, place: &place, description: &description }.arn();
        (id, arn)
    }
}
