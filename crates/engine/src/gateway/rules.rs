//! Which fault or interrupt hits which call.

use std::collections::HashMap;
use std::time::Duration;

use indexmap::IndexMap;
use tokio_util::task::AbortOnDropHandle;
use wildmatch::WildMatch;

use crate::journal::RuleId;
use chaos_core::clock::Clock;
use chaos_core::cloud::{Call, Marker, Reply, SteadyForm};
use chaos_core::random::stable_hash;
use chaos_suite::{Fault, Inject, Selector, Selects, Text, Times};

/// How many distinct reads are remembered for `stale`.
const MEMORY_LIMIT: usize = 20_000;

/// A selector, with what it has seen so far.
struct Trigger {
    selector: Selector,
    arming_calls: u64,
    is_armed: bool,
    matched: u64,
    fired: u64,
    ends_at: Option<Duration>,
    /// Keeps the clock from jumping past the end of `for`.
    barrier: Option<AbortOnDropHandle<()>>,
    /// How often each distinct call has been drawn for.
    draws: HashMap<u128, u64>,
}

fn matches(call: &Call, pattern: &str, conditions: &IndexMap<String, Text>) -> bool {
    let holds = |(name, glob): (&String, &Text)| call.params.all(name).any(|value| WildMatch::new(glob).matches(value));
    call.matches(pattern) && conditions.iter().all(holds)
}

impl Trigger {
    fn new(selector: Selector) -> Self {
        let is_armed = selector.after.is_none();
        Self {
            selector,
            arming_calls: 0,
            is_armed,
            matched: 0,
            fired: 0,
            ends_at: None,
            barrier: None,
            draws: HashMap::new(),
        }
    }

    fn times(&self) -> Times {
        self.selector.times.unwrap_or(if self.selector.lasts.is_some() { Times::Always } else { Times::Exactly(1) })
    }

    fn watches(&self, call: &Call, now: Duration) -> bool {
        let is_spent = matches!(self.times(), Times::Exactly(times) if self.fired >= times)
            || self.ends_at.is_some_and(|end| now >= end);
        self.is_armed && !is_spent && matches(call, &self.selector.call, &self.selector.conditions)
    }

    /// Counts a call that it watches, and says whether it fires.
    fn fires(&mut self, clock: &Clock, identity: impl FnOnce() -> u128) -> bool {
        self.matched += 1;
        if self.matched <= self.selector.skip {
            return false;
        }
        if let Some(probability) = self.selector.probability {
            let identity = identity();
            let draws = self.draws.entry(identity).or_default();
            *draws += 1;
            if (stable_hash(*draws, &[&identity.to_string()]) as u32) as f64 / 2f64.powi(32) >= probability {
                return false;
            }
        }
        self.fired += 1;
        if let (None, Some(lasts)) = (self.ends_at, self.selector.lasts) {
            self.ends_at = Some(clock.now() + lasts.0);
            self.barrier = Some(AbortOnDropHandle::new(tokio::spawn(clock.sleep(lasts.0))));
        }
        true
    }

    /// Says whether a call that took effect has just armed it.
    fn is_armed_by(&mut self, call: &Call) -> bool {
        let Some(after) = self
            .selector
            .after
            .as_ref()
            .filter(|after| !self.is_armed && matches(call, &after.call, &after.conditions))
        else {
            return false;
        };
        self.arming_calls += 1;
        self.is_armed = self.arming_calls > after.skip;
        self.is_armed
    }
}

struct Rule {
    fault: Fault,
    trigger: Trigger,
    /// For `hide`: what the arming call made.
    marker: Option<Marker>,
    /// For `stale`: the answers from before it was armed.
    answers: HashMap<Call, Reply>,
}

/// A rule that fires, with the answer that a `hide` or `stale` gives instead of the cloud's.
pub struct Hit {
    pub rule: RuleId,
    pub fault: Fault,
    pub answer: Option<Reply>,
}

pub struct Rules {
    seed: u64,
    clock: Clock,
    identities: Identities,
    all: HashMap<RuleId, Rule>,
    /// In the order in which they are tried.
    active: Vec<RuleId>,
    interrupt: Option<Trigger>,
    /// The last answer to each read, kept only if the scenario has a `stale` rule.
    answers: Option<HashMap<Call, Reply>>,
}

impl Rules {
    pub fn new(seed: u64, clock: Clock, identities: Identities, remembers: bool) -> Self {
        let answers = remembers.then(HashMap::new);
        Self { seed, clock, identities, all: HashMap::new(), active: Vec::new(), interrupt: None, answers }
    }

    /// A rule that was active before keeps its counts.
    pub fn activate(&mut self, faults: Vec<(RuleId, Fault)>, interrupt: Option<Selector>) {
        self.active = faults.iter().map(|(id, _)| *id).collect();
        self.all.values_mut().for_each(|rule| rule.trigger.barrier = None);
        for (id, fault) in faults {
            let selector = fault.selector();
            let rule = self.all.entry(id).or_insert_with(|| Rule {
                fault,
                trigger: Trigger::new(selector.clone()),
                marker: None,
                answers: HashMap::new(),
            });
            rule.trigger.selector = selector;
        }
        self.interrupt = interrupt.map(Trigger::new);
    }

    pub fn identity(&self, call: &Call) -> String {
        self.identities.of(call)
    }

    fn watching(&self, call: &Call) -> impl Iterator<Item = &Rule> {
        self.active.iter().map(|id| &self.all[id]).filter(move |rule| rule.trigger.watches(call, self.clock.now()))
    }

    /// Whether a rule must see the cloud's answer to know if it applies.
    pub fn needs_answer(&self, call: &Call) -> bool {
        !call.write && self.watching(call).any(|rule| rule.fault.inject == Inject::Hide)
    }

    /// Whether something is counting this call, so that skipping ahead would take its turn away.
    pub fn is_counting(&self, call: &Call) -> bool {
        let is_counted =
            |trigger: &Trigger| trigger.matched < trigger.selector.skip || trigger.times() != Times::Always;
        self.watching(call).any(|rule| is_counted(&rule.trigger))
            || self.interrupt.as_ref().is_some_and(|own| own.watches(call, self.clock.now()))
    }

    /// The first rule that fires wins. `hide` gives what the answer would be without a marked thing.
    pub fn pick(&mut self, call: &Call, hide: impl Fn(&Marker) -> Option<Reply>) -> Option<Hit> {
        let Self { seed, clock, identities, all, active, .. } = self;
        active.iter().find_map(|id| {
            let rule = all.get_mut(id).filter(|rule| rule.trigger.watches(call, clock.now()))?;
            let answer = match rule.fault.inject {
                Inject::Hide => Some(hide(rule.marker.as_ref()?)?),
                Inject::Stale => Some(rule.answers.get(call)?.copy()?),
                _ => None,
            };
            let identity = || stable_hash(*seed, &[&format!("{id:?}"), &identities.of(call)]);
            rule.trigger.fires(clock, identity).then(|| Hit { rule: *id, fault: rule.fault.clone(), answer })
        })
    }

    /// An interrupt fires once per step.
    pub fn interrupts(&mut self, call: &Call) -> bool {
        let Self { seed, clock, identities, interrupt, .. } = self;
        let identity = || stable_hash(*seed, &[&identities.of(call)]);
        interrupt.take_if(|own| own.watches(call, clock.now()) && own.fires(clock, identity)).is_some()
    }

    /// Takes note of what the cloud itself answered.
    pub fn observe(&mut self, call: &Call, reply: &Reply) {
        if reply.error.is_none() {
            if let Some(marker) = reply.marker.as_ref().filter(|marker| marker.within.is_none()) {
                let alias = stable_hash(0, &[&self.identities.of(call)]);
                self.identities.aliases.entry(marker.value.clone()).or_insert(format!("{alias:x}"));
            }
            self.interrupt.as_mut().map(|interrupt| interrupt.is_armed_by(call));
            for id in &self.active {
                let Some(rule) = self.all.get_mut(id) else { continue };
                if rule.trigger.is_armed_by(call) {
                    rule.marker.clone_from(&reply.marker);
                    let earlier = self.answers.iter().flatten().filter(|_| rule.fault.inject == Inject::Stale);
                    rule.answers = earlier.filter_map(|(read, answer)| Some((read.clone(), answer.copy()?))).collect();
                }
            }
        }
        if let Some(answers) = self.answers.as_mut().filter(|answers| !call.write && answers.len() < MEMORY_LIMIT) {
            answers.extend(reply.copy().map(|answer| (call.clone(), answer)));
        }
    }
}

/// Says what calls ask for, in words that are the same in every execution and in every order of arrival.
pub struct Identities {
    /// Values that differ from one execution to the next, with stand-ins that do not.
    aliases: HashMap<String, String>,
    /// Texts that differ from one execution to the next, and may stand inside any value.
    noise: Vec<String>,
    steady: SteadyForm,
}

impl Identities {
    pub fn new(noise: Vec<String>, steady: SteadyForm) -> Self {
        Self { aliases: HashMap::new(), noise, steady }
    }

    fn of(&self, call: &Call) -> String {
        let mut identity = call.qualified();
        for (name, value) in call.without_token().params.iter() {
            let Some(steady) = (self.steady)(name, value) else { continue };
            identity.extend(["&", name, "=", self.aliases.get(value).map_or(steady, String::as_str)]);
        }
        self.noise.iter().fold(identity, |identity, noise| identity.replace(noise, ""))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use chaos_core::clock::Mode;
    use chaos_core::cloud::Params;

    fn rules(seed: u64, faults: serde_json::Value) -> Rules {
        let faults: Vec<Fault> = serde_json::from_value(faults).unwrap();
        let mut rules =
            Rules::new(seed, Clock::new(Mode::Skip), Identities::new(Vec::new(), |_, value| Some(value)), false);
        rules.activate((0..).zip(faults).map(|(index, fault)| (RuleId { step: None, index }, fault)).collect(), None);
        rules
    }

    fn subnet(number: usize) -> Call {
        let params = Params::from_iter([
            ("CidrBlock", format!("10.0.{number}.0/24")),
            ("ClientToken", chaos_core::random::random_word(9)),
        ]);
        Call {
            service: "ec2".into(),
            action: "CreateSubnet".into(),
            write: true,
            params,
            token: Some("ClientToken".into()),
            ..Call::default()
        }
    }

    #[test]
    fn the_first_rule_that_fires_wins_and_the_rest_do_not_count_that_call() {
        let mut rules = rules(
            0,
            json!([
                {"call": "ec2:Create*", "inject": "error", "skip": 1, "times": 2},
                {"call": "CreateSubnet", "where": {"CidrBlock": "10.0.?.0/24"}, "inject": "throttle", "skip": 1},
            ]),
        );
        let hits: Vec<_> =
            [0, 1, 2, 30, 4, 5].map(|number| rules.pick(&subnet(number), |_| None).map(|hit| hit.rule.index)).into();
        assert_eq!(hits, [None, Some(0), Some(0), None, Some(1), None]);
    }

    #[tokio::test]
    async fn a_rule_with_for_stops_the_clock_at_its_end_and_then_lets_go() {
        let mut rules = rules(0, json!([{"call": "*", "inject": "throttle", "for": "1h"}]));
        assert!((0..5).all(|number| rules.pick(&subnet(number), |_| None).is_some()));
        assert!(rules.clock.jump(chaos_core::clock::FOREVER).as_secs() <= 3600);
        tokio::task::yield_now().await;
        assert!(rules.pick(&subnet(0), |_| None).is_none());
        assert_eq!(rules.clock.jump(Duration::from_secs(5)).as_secs(), 5);
    }

    #[test]
    fn chance_follows_the_seed_and_not_the_order_of_arrival() {
        let hit = |seed, order: Vec<usize>| {
            let mut rules =
                rules(seed, json!([{"call": "*", "inject": "error", "times": "always", "probability": 0.3}]));
            order
                .into_iter()
                .filter(|number| rules.pick(&subnet(*number), |_| None).is_some())
                .collect::<std::collections::BTreeSet<_>>()
        };
        let forwards = hit(7, (0..200).collect());
        assert!((40..80).contains(&forwards.len()), "{} of 200", forwards.len());
        assert_eq!(forwards, hit(7, (0..200).rev().collect()));
        assert_ne!(forwards, hit(8, (0..200).collect()));
    }
}
