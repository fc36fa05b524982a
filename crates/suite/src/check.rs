//! Everything that can be known to be wrong with a suite without running it.

use std::collections::{HashMap, HashSet};

use indexmap::IndexMap;
use itertools::Itertools;
use serde_json::{Value, json};
use wildmatch::WildMatch;

use super::Context;
use super::check_description::{Scope, check_name};
use super::description::{Draft, references_in_line};
use super::model::*;
use super::problem::{Place, Problem};
use super::scalars::Short;
use chaos_core::cloud::Vocabulary;
use chaos_core::text::suggest;

const SCENARIO_LIMIT: usize = 10_000;
const STEP_LIMIT: usize = 1000;
const TOOL_KEYS: [&str; 8] = ["vars", "resources", "program", "faults", "interrupt", "retry", "timeout", "expect"];

pub struct Checker<'a> {
    pub suite: &'a Suite,
    /// The document as written, which shows the keys that were given.
    pub written: &'a Value,
    pub context: &'a Context,
    pub vocabulary: Vocabulary,
    pub problems: Vec<Problem>,
}

impl Checker<'_> {
    fn report(&mut self, place: &Place, message: impl Into<String>, hint: impl Into<String>) {
        self.problems.push(Problem::at(place, message, hint));
    }

    fn one_of(&mut self, place: &Place, what: &str, word: &str, choices: &[&str]) {
        if !choices.contains(&word) {
            self.problems.push(Problem::unknown(place, what, word, choices.iter().copied()));
        }
    }

    fn keys_of<T>(&mut self, place: &Place, what: &str, map: &IndexMap<String, T>, choices: &[&str]) {
        for key in map.keys().filter(|key| !choices.contains(&key.as_str())) {
            self.problems.push(Problem::unknown(&place.key(key), what, key, choices.iter().copied()).on_key());
        }
    }

    fn require(&mut self, written: &Value, place: &Place, what: &str, key: &str) -> bool {
        let is_there = written.get(key).is_some_and(|value| !value.is_null());
        if !is_there {
            self.report(place, format!("{what} needs `{key}`"), format!("add `{key}:` here"));
        }
        is_there
    }

    fn only_keys(&mut self, written: &Value, place: &Place, what: &str, is_allowed: impl Fn(&str) -> bool) {
        for key in written.as_object().into_iter().flat_map(|map| map.keys()).filter(|key| !is_allowed(key)) {
            self.problems
                .push(Problem::at(&place.key(key), format!("`{key}` does not apply to {what}"), "remove it").on_key());
        }
    }

    pub fn check(mut self) -> Vec<Problem> {
        let (suite, root) = (self.suite, Place::default());
        if suite.version.is_some_and(|version| version != 1) {
            self.report(
                &root.key("version"),
                "this version of chaos reads only `version: 1`",
                "upgrade chaos, or write `version: 1`",
            );
        }
        if suite.region.as_ref().is_some_and(|region| !super::is_region_name(region)) {
            self.report(&root.key("region"), "this is not the name of a region", "write one such as us-east-1");
        }
        if !(1..=SCENARIO_LIMIT).contains(&suite.scenarios.len()) {
            let message = format!("the suite has {} scenarios", suite.scenarios.len());
            self.report(
                &root.key("scenarios"),
                message,
                format!("list from 1 to the limit of {SCENARIO_LIMIT} under `scenarios:`"),
            );
            return self.problems;
        }
        for name in suite.given.keys().filter(|name| suite.resources.contains_key(*name)) {
            self.report(
                &root.key("given").key(name),
                format!("`{name}` is also under `resources`"),
                "rename one of them",
            );
        }
        self.check_sim(suite.sim.as_ref(), &root.key("sim"));
        self.check_programs(&suite.program, &root.key("program"));
        let mut names = HashSet::new();
        for (index, scenario) in suite.scenarios.iter().enumerate() {
            let (place, written) = (root.key("scenarios").item(index), &self.written["scenarios"][index]);
            if self.require(written, &place, "a scenario", "name") && !names.insert(&scenario.name.0) {
                self.report(
                    &place.key("name"),
                    format!("two scenarios are named `{}`", scenario.name),
                    "rename one of them",
                );
            }
            self.check_scenario(scenario, written, &place);
            self.problems.dedup();
            if self.problems.len() > 100 {
                break;
            }
        }
        let mut distinct = Vec::new();
        self.problems
            .into_iter()
            .for_each(|problem| distinct.extend((!distinct.contains(&problem)).then_some(problem)));
        distinct
    }

    fn check_sim(&mut self, sim: Option<&Sim>, place: &Place) {
        let Some(sim) = sim else { return };
        self.keys_of(&place.key("timings"), "timing", &sim.timings, &self.vocabulary.timings.clone());
        self.keys_of(&place.key("quotas"), "quota", &sim.quotas, &self.vocabulary.quotas.clone());
    }

    fn drivers(&self) -> Vec<&'static str> {
        self.context.drivers.clone()
    }

    fn check_programs(&mut self, programs: &IndexMap<String, Short<Program>>, place: &Place) {
        self.keys_of(
            place,
            "driver",
            programs,
            &self.drivers().into_iter().filter(|name| *name != "sdk").collect_vec(),
        );
        for (driver, program) in programs {
            let place = place.key(driver);
            let files = program
                .var_files
                .iter()
                .map(|file| ("var_files", file))
                .chain(program.stack_file.iter().map(|file| ("stack_file", file)));
            if !program.dir.is_dir() {
                self.report(
                    &place.key("dir"),
                    format!("the folder {} does not exist", program.dir.display()),
                    "paths are relative to the suite file",
                );
                continue;
            }
            for (key, file) in files.filter(|(_, file)| !file.is_file()) {
                self.report(
                    &place.key(key),
                    format!("the file {} does not exist", file.display()),
                    "paths are relative to the program's folder or to the suite file",
                );
            }
            let has_commands = [&program.create, &program.destroy, &program.plan, &program.state].map(Option::is_some);
            match driver.as_str() {
                "exec" if has_commands[..2] != [true; 2] => {
                    self.report(
                        &place,
                        "an `exec` program needs `create` and `destroy` commands",
                        "write `exec: {create: ./up.sh, destroy: ./down.sh}`",
                    );
                }
                "terraform" | "tofu" | "pulumi" if has_commands.contains(&true) => {
                    self.report(
                        &place,
                        format!("commands do not apply to a {driver} program"),
                        "use the `exec` driver for commands of your own",
                    );
                }
                _ => {}
            }
        }
    }

    fn check_scenario(&mut self, scenario: &Scenario, written: &Value, place: &Place) {
        if !(1..=STEP_LIMIT).contains(&scenario.steps.len()) {
            let hint = format!("list from 1 to the limit of {STEP_LIMIT} under `steps:`, such as `- do: create`");
            return self.report(&place.key("steps"), format!("the scenario has {} steps", scenario.steps.len()), hint);
        }
        for (index, driver) in scenario.drivers.iter().enumerate() {
            self.one_of(&place.key("drivers").item(index), "driver", driver, &self.drivers());
        }
        self.check_sim(scenario.sim.as_ref(), &place.key("sim"));
        self.check_pins(&scenario.expect, scenario, &written["expect"], &place.key("expect"));
        for (index, fault) in scenario.faults.iter().enumerate() {
            let place = place.key("faults").item(index);
            self.check_fault(fault, &written["faults"][index], &place);
            if fault.steps.iter().any(|step| !(1..=scenario.steps.len()).contains(step)) {
                self.report(
                    &place.key("steps"),
                    "there is no such step",
                    format!("steps count from 1 to {}", scenario.steps.len()),
                );
            }
        }
        for (index, step) in scenario.steps.iter().enumerate() {
            self.check_step(step, &written["steps"][index], &place.key("steps").item(index));
        }
        for (index, variant) in scenario.matrix.iter().enumerate() {
            let place_of_variant = place.key("matrix").item(index);
            if let Some(driver) = &variant.driver {
                self.one_of(&place_of_variant.key("driver"), "driver", driver, &self.drivers());
            }
            if let Some(version) = variant.provider.as_ref().filter(|version| !super::is_version(version)) {
                self.report(
                    &place_of_variant.key("provider"),
                    format!("`{version}` is not a provider version"),
                    "write an exact one, such as 6.46.0",
                );
            }
            if let Some(pins) = &variant.expect {
                self.check_pins(pins, scenario, &written["matrix"][index]["expect"], &place_of_variant.key("expect"));
            }
            self.follow(scenario, &variant.vars, &place_of_variant.key("vars"), place);
        }
        if scenario.matrix.is_empty() {
            self.follow(scenario, &Vars::new(), place, place);
        }
    }

    fn check_pins(&mut self, pins: &Pins, scenario: &Scenario, written: &Value, place: &Place) {
        let kinds = self.vocabulary.kinds.clone();
        self.keys_of(&place.key("leaks"), "resource type", &pins.leaks, &kinds);
        for (index, pin) in pins.findings.iter().enumerate() {
            let (place, written) = (place.key("findings").item(index), &written["findings"][index]);
            if written.is_object() {
                self.require(written, &place, "a pinned finding", "kind");
            }
            if let Some(kind) = &pin.resource_type {
                self.one_of(&place.key("type"), "resource type", kind, &kinds);
            }
            // The added destroy is one step past the last.
            if pin.step.is_some_and(|step| !(1..=scenario.steps.len() + 1).contains(&step)) {
                self.report(
                    &place.key("step"),
                    "there is no such step",
                    format!("steps count from 1 to {}", scenario.steps.len()),
                );
            } else if pin.kind == FindingKind::Expectation && pin.step.is_none() {
                self.report(
                    &place,
                    "pinning an `expectation` needs its `step`",
                    "write `{kind: expectation, step: 1}`",
                );
            }
        }
    }

    fn check_step(&mut self, step: &Step, written: &Value, place: &Place) {
        if !self.require(written, place, "a step", "do") {
            return;
        }
        let (own, needed): (&[&str], _) = match step.verb {
            Verb::Create | Verb::Mutate => (&["only"], None),
            Verb::Destroy => (&["only", "refresh"], None),
            Verb::Refresh => (&[], None),
            Verb::Check => (&["changes", "count"], None),
            Verb::Taint | Verb::Forget => (&["resource"], Some("resource")),
            Verb::Call => (&["action", "params", "save", "expect"], Some("action")),
            Verb::Wait => (&["for"], Some("for")),
        };
        let what = format!("a `{}` step", step.verb);
        self.only_keys(written, place, &what, |key| {
            key == "do" || own.contains(&key) || step.verb.runs_tool() && TOOL_KEYS.contains(&key)
        });
        needed.map(|key| self.require(written, place, &what, key));
        if step.wait.is_some_and(|wait| wait.0 == chaos_core::clock::FOREVER) {
            self.report(&place.key("for"), "this wait would never end", "write a duration such as 30m");
        }
        self.keys_of(&place.key("count"), "resource type", &step.count, &self.vocabulary.kinds.clone());
        self.check_programs(&step.program, &place.key("program"));
        if let Some(action) = &step.action {
            self.check_action(action, &place.key("action"));
        }
        for action in step.expect.calls.keys() {
            self.check_action(action, &place.key("expect").key("calls").key(action));
        }
        for (index, fault) in step.faults.iter().enumerate() {
            let (place, written) = (place.key("faults").item(index), &written["faults"][index]);
            self.check_fault(fault, written, &place);
            self.only_keys(written, &place, "a step's own fault", |key| key != "steps");
        }
        match (&step.interrupt, &written["interrupt"], &place.key("interrupt")) {
            (None, ..) => {}
            (Some(Interrupt { elapsed: Some(_), .. }), written, place) => {
                self.only_keys(written, place, "an interrupt with `elapsed`", |key| {
                    matches!(key, "elapsed" | "signal" | "grace")
                });
            }
            (Some(interrupt), written, place) => self.check_selector(&interrupt.selector(), written, place),
        }
        if let Some(retry) = &step.retry {
            if retry.attempts.is_some_and(|attempts| !(1..=100).contains(&attempts)) {
                self.report(
                    &place.key("retry").key("attempts"),
                    "this number of attempts is out of range",
                    "write from 1 to 100; the first one counts",
                );
            }
            if retry.backoff.is_some_and(|factor| !(1.0..=100.0).contains(&factor)) {
                self.report(
                    &place.key("retry").key("backoff"),
                    "this factor is out of range",
                    "write from 1 to 100, such as 2",
                );
            }
        }
        if step.expect.min_duration.zip(step.expect.max_duration).is_some_and(|(least, most)| least > most) {
            self.report(
                &place.key("expect").key("min_duration"),
                "`min_duration` is longer than `max_duration`",
                "swap them",
            );
        }
    }

    fn check_fault(&mut self, fault: &Fault, written: &Value, place: &Place) {
        self.check_selector(&fault.selector(), written, place);
        if !self.require(written, place, "a fault", "inject") {
            return;
        }
        let what = format!("the fault `{}`", fault.inject);
        self.only_keys(written, place, &what, |key| match key {
            "code" | "status" | "message" => matches!(fault.inject, Inject::Error | Inject::ErrorAfter),
            "duration" => matches!(fault.inject, Inject::Delay | Inject::Late),
            "action" | "params" => fault.inject == Inject::Meanwhile,
            _ => true,
        });
        match fault.inject {
            Inject::Delay | Inject::Late => drop(self.require(written, place, &what, "duration")),
            Inject::Meanwhile => drop(self.require(written, place, &what, "action")),
            Inject::Hide | Inject::Stale => drop(self.require(written, place, &what, "after")),
            _ => {}
        }
        fault.action.iter().for_each(|action| self.check_action(action, &place.key("action")));
        if fault.status.is_some_and(|status| !(400..600).contains(&status)) {
            self.report(&place.key("status"), "this is not the status of an error", "write one from 400 to 599");
        }
    }

    fn check_selector(&mut self, selector: &Selector, written: &Value, place: &Place) {
        if self.require(written, place, "a selector", "call") {
            self.check_action(&selector.call, &place.key("call"));
        }
        if let Some(after) = &selector.after {
            self.check_action(&after.call, &place.key("after"));
        }
        if selector.probability.is_some_and(|chance| !(0.0..=1.0).contains(&chance)) {
            self.report(&place.key("probability"), "this is not a probability", "write a number from 0 to 1");
        }
    }

    fn check_action(&mut self, written: &str, place: &Place) {
        let (service, action) =
            written.split_once(':').map_or((None, written), |(service, action)| (Some(service), action));
        let (known, glob) = (&self.vocabulary.actions, WildMatch::new(action));
        // A word in capitals is an HTTP method, by which a REST call may be picked too.
        let is_typo = || {
            action != action.to_uppercase() && known.iter().any(|known| strsim::damerau_levenshtein(known, action) <= 2)
        };
        let is_fine = match service {
            _ if known.iter().any(|known| glob.matches(known)) => true,
            // Naming the service vouches for an action that only the real cloud has.
            Some(service) => !(action.is_empty() || self.vocabulary.services.contains(&service) && is_typo()),
            None => false,
        };
        if !is_fine {
            let hint = match chaos_core::text::nearest(action, known.iter().map(String::as_str)) {
                Some(near) => suggest(action, [near]),
                None => "for an action that chaos does not model, name its service too, as in `s3:PutObject`".into(),
            };
            self.report(place, format!("unknown action `{written}`"), hint);
        }
    }

    /// Walks through a scenario, checking the description as each step leaves it.
    fn follow(&mut self, scenario: &Scenario, variant: &Vars, place_of_variant: &Place, place: &Place) {
        let (suite, root) = (self.suite, Place::default());
        let vocabulary = self.vocabulary.clone();
        let mut draft = Draft::new(suite, &self.context.file_vars, &self.context.vars);
        draft.vars.extend(variant.clone());
        let mut written_at: HashMap<String, Place> = HashMap::new();
        let (mut saved, mut is_first) = (Vec::new(), true);
        for (index, step) in scenario.steps.iter().enumerate() {
            let here = place.key("steps").item(index);
            for (name, _) in
                step.resources.iter().filter(|(name, change)| change.is_none() && !draft.resources.contains_key(*name))
            {
                let known = draft.resources.keys().map(String::as_str);
                self.problems
                    .push(Problem::unknown(&here.key("resources").key(name), "resource", name, known).on_key());
            }
            let before = draft.resources.keys().cloned().collect_vec();
            draft.apply(step);
            written_at.extend(step.resources.keys().map(|name| (name.clone(), here.key("resources").key(name))));
            let scope = Scope { draft: &draft, given: &suite.given, saved: &saved, vocabulary: &vocabulary };
            let mut values = vec![(json!(step.vars), here.key("vars")), (json!(step.params), here.key("params"))];
            values.extend(
                conditions(&step.faults, &here)
                    .chain(conditions(&scenario.faults, place).filter(|_| index + 1 == scenario.steps.len())),
            );
            values.extend(
                step.interrupt.iter().map(|interrupt| (selector_values(&interrupt.selector()), here.key("interrupt"))),
            );
            values.extend(program_values(&step.program, &here));
            if index == 0 && !scenario.steps.iter().any(|step| step.verb.runs_tool()) {
                self.problems.extend(scope.check_resources(&suite.given, &|name| root.key("given").key(name)));
            }
            if step.verb.runs_tool()
                && (std::mem::take(&mut is_first) || !step.vars.is_empty() || !step.resources.is_empty())
            {
                let in_force = |vars: &Vars| {
                    json!(
                        vars.iter()
                            .filter(|(name, value)| draft.vars.get(*name) == Some(value))
                            .collect::<IndexMap<_, _>>()
                    )
                };
                values
                    .extend([(in_force(&suite.vars), root.key("vars")), (in_force(variant), place_of_variant.clone())]);
                values.extend(program_values(&suite.program, &root));
                let place_of =
                    |name: &str| written_at.get(name).cloned().unwrap_or_else(|| root.key("resources").key(name));
                self.problems.extend(scope.check_resources(&draft.resources, &place_of));
                self.problems.extend(scope.check_resources(&suite.given, &|name| root.key("given").key(name)));
                if draft.resources.is_empty() && draft.programs.is_empty() && step.resources.is_empty() {
                    self.report(
                        &here,
                        "there is nothing for this step to run",
                        "give the suite `resources` or a `program`",
                    );
                }
            }
            self.problems.extend(values.iter().filter_map(|(value, place)| scope.check_references(value, place).err()));
            if draft.programs.is_empty() {
                let known = draft.resources.keys().chain(&before).map(String::as_str).unique().collect_vec();
                step.only
                    .iter()
                    .enumerate()
                    .for_each(|(index, name)| self.one_of(&here.key("only").item(index), "resource", name, &known));
                step.resource.iter().for_each(|name| self.one_of(&here.key("resource"), "resource", name, &known));
            }
            if let Some(name) = &step.save {
                self.problems.extend(check_name(name, &here.key("save")).err());
                if draft.resources.contains_key(name) || suite.given.contains_key(name) {
                    self.report(&here.key("save"), format!("`{name}` is already a resource"), "choose another name");
                }
                saved.push(name.clone());
            }
        }
    }
}

fn selector_values(selector: &Selector) -> Value {
    json!({"where": selector.conditions, "after": {"where": selector.after.as_ref().map(|after| &after.conditions)}})
}

fn conditions<'a>(faults: &'a [Fault], place: &'a Place) -> impl Iterator<Item = (Value, Place)> + 'a {
    faults.iter().enumerate().map(|(index, fault)| {
        let mut values = selector_values(&fault.selector());
        values["params"] = fault.params_with("");
        (values, place.key("faults").item(index))
    })
}

fn program_values(programs: &IndexMap<String, Short<Program>>, place: &Place) -> Vec<(Value, Place)> {
    let words = |command: &Option<Command>| match command {
        Some(Command::Line(line)) => json!(references_in_line(line)),
        words => json!(words),
    };
    let values = |program: &Program| {
        json!({
            "env": program.env, "args": program.args, "create": words(&program.create), "destroy": words(&program.destroy),
            "plan": words(&program.plan), "state": words(&program.state),
        })
    };
    programs.iter().map(|(driver, program)| (values(program), place.key("program").key(driver))).collect()
}
