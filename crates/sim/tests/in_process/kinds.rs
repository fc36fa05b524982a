//! Both promises for every declared kind, each made from its example.

mod offspring;
mod particular;

use std::time::{Duration, SystemTime};

use chaos_aws_services::catalogue::{CERTIFICATE, Chooser, Danger, Given, Kind, NETWORK, Place, Target};
use chaos_aws_services::{ACCOUNT, services};
use chaos_aws_wire::{Call, Service};
use chaos_core::cloud::{Cloud, Handle, Life, Params, Resource};
use chaos_engine::sweep::Whose;
use chaos_sim::Embedded;
use chaos_testing::block_on;
use itertools::Itertools;
use proptest::prelude::*;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};

use crate::world::{World, nonsense};

#[derive(Clone, Copy, PartialEq)]
enum Who {
    Tool,
    Others,
}

fn place() -> Place {
    Place { account: ACCOUNT.into(), region: "us-east-1".into() }
}

/// The creates that a kind's example takes, as far as a real account may refuse them by default.
fn dangers(kind: &Kind) -> Vec<String> {
    let (service, action) = kind.qualified(kind.create.actions[0]);
    let is_danger = |danger: &Danger| wildmatch::WildMatch::new(danger.action).matches(action);
    let own = services::named(kind.service).unwrap().dangers.iter().any(is_danger) || action == "CreateAccessKey";
    let of_needs = kind.example.needs.iter().filter_map(|need| services::kind_named(need)).flat_map(dangers);
    of_needs.chain(own.then(|| format!("{service}:{action}"))).collect()
}

async fn world(kind: &Kind) -> World {
    World::new(&dangers(kind).iter().map(String::as_str).collect_vec()).await
}

impl World {
    async fn send(&self, who: Who, kind: &Kind, action: &'static str, input: &Value) -> Result<Option<String>, String> {
        let (service, action) = kind.qualified(action);
        if who == Who::Tool {
            let reply = self.typed(&format!("{service}:{action}"), input).await;
            return reply.error.map_or(Ok(reply.marker.map(|made| made.value)), |error| Err(error.to_string()));
        }
        let call = Call::new(Service::named(service).unwrap().operation(action).unwrap());
        let reply = self.others.account.answer(call.encode_request("us-east-1", input).unwrap());
        Ok(kind.id_made(input, &call.decode_reply(&reply).map_err(|error| error.to_string())?, &place()))
    }

    async fn find(&self, handle: &Handle) -> Option<Resource> {
        let found = self.others.clock.drive(self.cloud.read(std::slice::from_ref(handle))).await.unwrap();
        found.into_iter().find(|resource| resource.life != Life::Failed)
    }

    /// Makes what a kind's example needs, adds that to `made`, and gives the example's input.
    async fn prepare(&self, who: Who, kind: &'static Kind, name: &str, made: &mut Vec<Resource>) -> Value {
        let mut given = Given { name: name.into(), place: place(), made: Vec::new() };
        if kind.example.needs.contains(&NETWORK) {
            given.add_network(|action, input| self.others.send(action, Params::flatten(&input)).unwrap());
        }
        if kind.example.needs.contains(&CERTIFICATE) {
            let (acm, input) = (&services::acm::certificate::KIND, services::acm::import::self_signed("*.example.org"));
            let id = self.send(Who::Others, acm, "ImportCertificate", &input).await.unwrap().unwrap();
            given.made.push((CERTIFICATE, id.clone(), place().arn(acm.id.arn, &id)));
        }
        for (number, need) in
            kind.example.needs.iter().filter(|need| ![NETWORK, CERTIFICATE].contains(need)).enumerate()
        {
            let kind = services::kind_named(need).unwrap();
            let own = Box::pin(self.make(who, kind, &format!("{name}-{number}"), made)).await;
            given.made.push((
                need,
                own.id().into(),
                Target { kind, id: own.id(), place: &place(), description: &own.detail }.arn(),
            ));
        }
        (kind.example.input)(&given)
    }

    async fn create(&self, who: Who, kind: &'static Kind, input: &Value) -> Result<Resource, String> {
        let id = self.send(who, kind, kind.create.actions[0], input).await?.ok_or("it made nothing")?;
        self.others.clock.jump(Duration::from_secs(3600));
        self.find(&Handle::new(kind.name, &id, "us-east-1")).await.ok_or("it cannot be read".into())
    }

    async fn make(&self, who: Who, kind: &'static Kind, name: &str, made: &mut Vec<Resource>) -> Resource {
        let input = self.prepare(who, kind, name, made).await;
        made.push(self.create(who, kind, &input).await.unwrap_or_else(|error| panic!("{}: {error}", kind.name)));
        made.last().unwrap().clone()
    }

    async fn delete(&self, who: Who, kind: &'static Kind, it: &Resource) -> Result<Option<String>, String> {
        let target = Target { kind, id: it.id(), place: &place(), description: &it.detail };
        let (service, action) = kind.qualified(kind.delete.actions[0]);
        let shape = Service::named(service).unwrap().operation(action).unwrap().input().unwrap();
        let input = chaos_aws_services::store::fitted(shape, kind.delete.input.unwrap_or(kind.id.input)(&target));
        self.send(who, kind, kind.delete.actions[0], &input).await
    }

    async fn alive(&self, resources: &[Resource]) -> Vec<String> {
        let mut alive = Vec::new();
        for resource in resources {
            alive.extend(self.find(&resource.handle).await.map(|own| own.key().to_owned()));
        }
        alive
    }

    async fn is_untouched(&self, theirs: &Resource) -> bool {
        self.find(&theirs.handle)
            .await
            .is_some_and(|now| now.tags.is_empty() && (now.life, &now.handle) == (Life::Alive, &theirs.handle))
    }
}

/// The journal as a kill would leave it just after the last create was sent.
fn cut_after_last_intent(journal: String) -> Option<String> {
    let intent = journal.rfind(r#""event":"intent""#)?;
    Some(journal[..=intent + journal[intent..].find('\n')?].into())
}

/// Runs a check on each of the kinds, and names all that fail it.
fn each<F: Future<Output = Result<(), String>>>(is_chosen: impl Fn(&Kind) -> bool, check: impl Fn(&'static Kind) -> F) {
    let kinds = services::kinds().filter(|kind| is_chosen(kind)).collect_vec();
    assert!(kinds.len() > 10);
    let failure = |kind: &'static Kind| block_on(check(kind)).err().map(|error| format!("{}: {error}", kind.name));
    let failures = kinds.into_iter().filter_map(failure).collect_vec();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

fn holds(is_true: bool, what: impl std::fmt::Debug) -> Result<(), String> {
    is_true.then_some(()).ok_or_else(|| format!("{what:?}"))
}

#[test]
fn a_kill_after_any_taggable_kinds_create_leaves_nothing_that_a_sweep_cannot_remove() {
    each(
        |kind| kind.tags_on_create().is_some(),
        async |kind| {
            let (world, mut made) = (world(kind).await, Vec::new());
            world.make(Who::Tool, kind, "app", &mut made).await;
            let outcome = world.sweep_with(cut_after_last_intent).await;
            holds(outcome.is_clean() && world.alive(&made).await.is_empty(), outcome)
        },
    );
}

#[test]
fn what_has_no_tag_and_no_answer_is_never_called_clean_and_goes_with_likely_if_it_has_a_name() {
    let (mut doubted, untagged) = (Vec::new(), services::kinds().filter(|kind| kind.tags_on_create().is_none()));
    for kind in untagged {
        block_on(async {
            let (world, mut made) = (world(kind).await, Vec::new());
            world.make(Who::Tool, kind, "app", &mut made).await;
            let (outcome, alive) = (world.sweep_with(cut_after_last_intent).await, world.alive(&made).await);
            assert!(alive.is_empty() || !outcome.is_clean(), "{}: {outcome:?}", kind.name);
            world.sweep_as(Whose::Run("ours".into()), true, Some).await;
            doubted.extend((!world.alive(&made).await.is_empty()).then_some(kind));
        });
    }
    let named = doubted.iter().filter(|kind| kind.id.chosen_by == Chooser::Caller).map(|kind| kind.name);
    assert_eq!(named.collect_vec(), [""; 0]);
}

#[test]
fn every_taggable_kind_is_swept_once_it_has_expired() {
    fn needs_only_tagged(kind: &Kind) -> bool {
        let mut needs = kind.example.needs.iter().filter_map(|need| services::kind_named(need));
        needs.all(|own| own.tags.is_some() && needs_only_tagged(own))
    }
    each(
        |kind| kind.tags.as_ref().is_some_and(|tags| !tags.are_inherited) && needs_only_tagged(kind),
        async |kind| {
            let (world, mut made) = (world(kind).await, Vec::new());
            world.make(Who::Tool, kind, "app", &mut made).await;
            let outcome = world.sweep_as(Whose::Expired(SystemTime::now()), false, |_| None).await;
            holds(outcome.is_clean() && world.alive(&made).await.is_empty(), outcome)
        },
    );
}

#[test]
fn a_namesake_from_before_the_run_is_neither_adopted_nor_deleted() {
    each(
        |kind| kind.id.chosen_by == Chooser::Caller,
        async |kind| {
            let world = World::new(&[]).await;
            let input = world.prepare(Who::Others, kind, "app", &mut Vec::new()).await;
            let theirs = world.create(Who::Others, kind, &input).await?;
            holds(world.create(Who::Tool, kind, &input).await.is_err(), "the create passed")?;
            let deleted = world.delete(Who::Tool, kind, &theirs).await;
            holds(deleted.as_ref().is_err_and(|error| error.starts_with("RefusedByChaos")), deleted)?;
            let outcome = world.sweep_as(Whose::Run("ours".into()), true, Some).await;
            holds(outcome.rows.is_empty() && world.is_untouched(&theirs).await, outcome)
        },
    );
}

#[test]
fn a_namesake_made_after_ours_was_deleted_is_left_alone() {
    each(
        |kind| kind.id.chosen_by == Chooser::Caller,
        async |kind| {
            let world = world(kind).await;
            let input = world.prepare(Who::Tool, kind, "app", &mut Vec::new()).await;
            let ours = world.create(Who::Tool, kind, &input).await?;
            world.delete(Who::Tool, kind, &ours).await?;
            world.others.clock.jump(Duration::from_secs(31 * 86_400));
            let theirs = world.create(Who::Others, kind, &input).await?;
            holds(world.delete(Who::Tool, kind, &theirs).await.is_err(), "the delete passed")?;
            let outcome = world.sweep_as(Whose::Run("ours".into()), true, Some).await;
            holds(
                outcome.rows.iter().all(|row| row.handle.key() != theirs.key()) && world.is_untouched(&theirs).await,
                outcome,
            )
        },
    );
}

async fn mixed_case(seed: u64) -> Result<(), TestCaseError> {
    let (mut random, world, kinds) = (
        StdRng::seed_from_u64(seed),
        World::new(&[]).await,
        services::kinds().filter(|kind| dangers(kind).is_empty()).collect_vec(),
    );
    let (mut ours, mut theirs) = (Vec::new(), Vec::new());
    for number in 0..3 {
        let kind = kinds[random.random_range(0..kinds.len())];
        let input = world.prepare(Who::Others, kind, &format!("theirs{number}"), &mut theirs).await;
        let namesake = world.create(Who::Others, kind, &input).await.unwrap();
        let took_the_name = kind.id.chosen_by == Chooser::Caller && world.create(Who::Tool, kind, &input).await.is_ok();
        prop_assert!(!took_the_name, "{}", json!(input));
        prop_assert!(world.delete(Who::Tool, kind, &namesake).await.is_err(), "{}", kind.name);
        theirs.push(namesake);
        world.make(Who::Tool, kind, &format!("ours{number}"), &mut ours).await;
    }
    let (chance, mut noise) = ([0.0, 0.0, 0.05, 0.6][random.random_range(0..4)], StdRng::seed_from_u64(!seed));
    world.meddle(move |_, _| noise.random_bool(chance).then(|| nonsense(noise.random_range(0..5))));
    let outcome = world.sweep_with([Some, cut_after_last_intent][random.random_range(0..2)]).await;
    world.meddle(|_, _| None);
    for resource in &theirs {
        prop_assert!(world.is_untouched(resource).await, "{}", resource.key());
    }
    let alive = world.alive(&ours).await;
    prop_assert!(!outcome.is_clean() || alive.is_empty(), "clean, with {:?} alive", alive);
    Ok(())
}

#[test]
fn both_promises_hold_for_random_kinds_among_namesakes_cut_journals_and_nonsense() {
    proptest!(chaos_testing::seeded(20), |(seed: u64)| block_on(mixed_case(seed))?);
}
