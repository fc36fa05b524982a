//! From suites and flags to the list of jobs: which drivers, which variants, and what must be skipped.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::{Result, bail};
use itertools::Itertools;
use wildmatch::WildMatch;

use super::{Hindrance, Job};
use crate::driver::{Driver, Operation, Timers};
use crate::runner::platform::{self, Platform};
use chaos_core::clock::Mode;
use chaos_core::text::{plain, shell_words, slug, suggest};
use chaos_engine::journal::Planned;
use chaos_suite::{Draft, Loaded, Need, Scenario, Step, Variant, Vars, Verb};

pub struct Choices {
    pub drivers: Vec<Arc<dyn Driver>>,
    /// From `--driver`.
    pub named: Vec<String>,
    pub scenario: Option<String>,
    pub provider: Option<String>,
    pub file_vars: Vars,
    pub vars: Vars,
    /// The real cloud, if there is one.
    pub real: Option<&'static Platform>,
    /// The region that its user has configured.
    pub region: Option<String>,
    /// `None` takes the best that works.
    pub clock: Option<Mode>,
    pub takes_shortcuts: bool,
    /// The flags that a replay needs beside suite, scenario, driver and provider.
    pub replay_flags: Vec<String>,
}

pub struct Planner<'a> {
    choices: &'a Choices,
    /// Why each driver that has been probed cannot run, if it cannot.
    missing: HashMap<&'static str, Option<String>>,
    /// The same for building `resources`, which may need more than running a program.
    missing_for_resources: HashMap<&'static str, Option<String>>,
    /// What the user should be told about the plan.
    pub notes: Vec<String>,
}

/// The keys under `program` that a driver reads.
pub fn program_keys(driver: &dyn Driver) -> Vec<&'static str> {
    [Some(driver.name()), driver.abilities().stands_in_for].into_iter().flatten().collect()
}

pub fn operation(step: &Step) -> Option<Operation> {
    let (only, name) = (step.only.clone(), || step.resource.clone().unwrap_or_default());
    Some(match step.verb {
        Verb::Create | Verb::Mutate => Operation::Apply { only },
        Verb::Destroy => Operation::Destroy { only, refresh: step.refresh },
        Verb::Refresh => Operation::Refresh,
        Verb::Check => Operation::Plan,
        Verb::Taint => Operation::Taint(name()),
        Verb::Forget => Operation::Forget(name()),
        Verb::Call | Verb::Wait => return None,
    })
}

/// The description at a scenario's first step that runs a tool.
fn first_description(draft: &Draft, scenario: &Scenario) -> Draft {
    let mut draft = draft.clone();
    scenario.steps.iter().find(|step| step.verb.runs_tool()).inspect(|step| draft.apply(step));
    draft
}

fn has_program(driver: &dyn Driver, draft: &Draft) -> bool {
    program_keys(driver).iter().any(|key| draft.programs.contains_key(*key))
}

/// Whether a scenario gives a driver something to run.
fn is_described(driver: &dyn Driver, draft: &Draft, scenario: &Scenario) -> bool {
    let draft = first_description(draft, scenario);
    let has_no_description = draft.programs.is_empty() && draft.resources.is_empty();
    has_program(driver, &draft)
        || driver.abilities().builds_resources
            && (!draft.resources.is_empty() || has_no_description && driver.abilities().timers == Timers::Shared)
}

impl<'a> Planner<'a> {
    pub fn new(choices: &'a Choices) -> Result<Self> {
        let known = || choices.drivers.iter().map(|driver| driver.name());
        if let Some(unknown) = choices.named.iter().find(|name| !known().contains(&name.as_str())) {
            bail!("unknown driver `{unknown}`\nhint: {}", suggest(unknown, known()));
        }
        Ok(Self { choices, missing: HashMap::new(), missing_for_resources: HashMap::new(), notes: Vec::new() })
    }

    async fn missing(&mut self, name: &str) -> Option<String> {
        let driver = self.choices.drivers.iter().find(|driver| driver.name() == name)?;
        if !self.missing.contains_key(name) {
            self.missing.insert(driver.name(), driver.probe().await.err().map(|error| format!("{error:#}")));
        }
        self.missing[name].clone()
    }

    async fn missing_for(&mut self, job: &Job) -> Option<String> {
        let (name, was_named) = (job.driver.name(), !self.choices.named.is_empty());
        let missing = self.missing(name).await;
        let first = first_description(&job.draft, &job.scenario);
        let is_needed = missing.is_none() && !has_program(&*job.driver, &first);
        let Some(probe) = job.driver.abilities().probe_for_resources.filter(|_| is_needed) else { return missing };
        if !self.missing_for_resources.contains_key(name) {
            self.missing_for_resources.insert(name, probe(was_named).await.err().map(|error| format!("{error:#}")));
        }
        self.missing_for_resources[name].clone()
    }

    async fn drivers_for(&mut self, scenario: &Scenario, variant: &Variant, draft: &Draft) -> Vec<Arc<dyn Driver>> {
        let (choices, mut chosen) = (self.choices, Vec::<Arc<dyn Driver>>::new());
        let listed = variant.driver.as_ref().map_or(&scenario.drivers[..], std::slice::from_ref);
        for driver in choices.drivers.iter().filter(|driver| is_described(&***driver, draft, scenario)) {
            let (name, abilities) = (driver.name(), driver.abilities());
            let is_among = |names: &[String], name: &str| names.iter().any(|own| own == name);
            let is_listed = listed.is_empty() || program_keys(&**driver).iter().any(|key| is_among(listed, key));
            let takes_the_version = variant.provider.is_none() || variant.driver.is_some() || abilities.pins_provider;
            if !is_listed || !takes_the_version || !(choices.named.is_empty() || is_among(&choices.named, name)) {
                continue;
            }
            let was_asked_for =
                is_among(&choices.named, name) || is_among(listed, name) || draft.programs.contains_key(name);
            if let Some(original) = abilities.stands_in_for.filter(|_| !was_asked_for) {
                if self.missing(original).await.is_none() || self.missing(name).await.is_some() {
                    continue;
                }
                chosen.retain(|other| other.name() != original);
            }
            chosen.push(driver.clone());
        }
        chosen
    }

    fn clock_for(&mut self, driver: &dyn Driver) -> Result<Mode> {
        let (asked, timers) = (self.choices.clock, driver.abilities().timers);
        Ok(match (asked, timers) {
            _ if self.choices.real.is_some() => Mode::Real,
            (Some(mode @ (Mode::Real | Mode::Skip)), _) => mode,
            (_, Timers::Shared) => Mode::Warp,
            (_, Timers::Plugins) => match crate::warp::obstacle() {
                None => Mode::Warp,
                Some(obstacle) if asked.is_some() => {
                    bail!("the warp clock does not work here: {obstacle}\nhint: use --clock auto or --clock skip")
                }
                Some(obstacle) => {
                    self.fall_back(format!("using the skip clock, since warp does not work here: {obstacle}"))
                }
            },
            (Some(_), Timers::Own) => {
                self.fall_back(format!("{} runs on the skip clock, since its timers cannot be warped", driver.name()))
            }
            (None, Timers::Own) => Mode::Skip,
        })
    }

    fn fall_back(&mut self, note: String) -> Mode {
        self.notes.extend((!self.notes.contains(&note)).then_some(note));
        Mode::Skip
    }

    async fn hindrance(&mut self, job: &mut Job) -> Option<Hindrance> {
        let (cloud, driver) = (platform::of(&job.suite).name, &job.driver);
        let reason = match self.choices.real {
            Some(real) if real.name != cloud => format!("this suite is for {cloud}, and the run is on {}", real.name),
            Some(_) if job.scenario.sim.is_some() => {
                "it has its own `sim:` settings, so it runs only on the embedded cloud".into()
            }
            _ if job.scenario.needs.contains(&Need::ToolClock) && job.clock == Mode::Skip => {
                "it needs the tool's own timers, which the skip clock does not move".into()
            }
            _ if job.planned.provider.is_some() && driver.abilities().timers == Timers::Shared => {
                format!("{} has no provider to choose a version of", driver.name())
            }
            _ => match self.missing_for(job).await {
                Some(remedy) if !self.choices.named.is_empty() => return Some(Hindrance::Error(remedy)),
                Some(remedy) => {
                    job.lacks_its_tool = true;
                    remedy
                }
                None => objection(job)?,
            },
        };
        Some(Hindrance::Skip(reason))
    }

    pub async fn jobs(&mut self, suites: &[Loaded]) -> Result<Vec<Job>> {
        let (choices, mut jobs) = (self.choices, Vec::new());
        let is_chosen = |scenario: &&Scenario| {
            choices.scenario.as_ref().is_none_or(|glob| WildMatch::new(glob).matches(&scenario.name))
        };
        for loaded in suites {
            let suite = Arc::new(loaded.suite.clone());
            let region = suite
                .region
                .as_ref()
                .or(choices.region.as_ref())
                .map_or(platform::of(&suite).default_region, String::as_str);
            let is_name_shared = suites.iter().filter(|other| other.suite.name == suite.name).count() > 1;
            let suite_name = if is_name_shared {
                format!("{} ({})", suite.name, loaded.path.display())
            } else {
                suite.name.to_string()
            };
            for scenario in suite.scenarios.iter().filter(is_chosen) {
                let only = [Variant::default()];
                for (index, variant) in (1..).zip(if scenario.matrix.is_empty() { &only[..] } else { &scenario.matrix })
                {
                    let mut draft = Draft::new(&suite, &choices.file_vars, &choices.vars);
                    draft.vars.extend(variant.vars.clone());
                    for driver in self.drivers_for(scenario, variant, &draft).await {
                        let provider = variant
                            .provider
                            .as_ref()
                            .map(ToString::to_string)
                            .or(choices.provider.clone().filter(|_| driver.abilities().pins_provider));
                        let mut words = vec!["chaos".into(), "run".into(), loaded.path.display().to_string()];
                        words.extend(["--scenario", &scenario.name, "--driver", driver.name()].map(String::from));
                        words.extend(provider.iter().flat_map(|version| ["--provider".into(), version.clone()]));
                        let mut planned = Planned {
                            suite: suite_name.clone(),
                            name: scenario.name.to_string(),
                            driver: driver.name().into(),
                            variant: label(&variant.vars),
                            replay: shell_words(words.iter().chain(&choices.replay_flags)),
                            provider,
                            ..Planned::default()
                        };
                        if choices
                            .provider
                            .as_ref()
                            .is_some_and(|wanted| variant.provider.as_ref().is_some_and(|own| own.0 != *wanted))
                        {
                            continue;
                        }
                        if scenario.matrix.len() > 1
                            && jobs.iter().any(|other: &Job| other.planned.key() == planned.key())
                        {
                            planned.variant = Some(format!("matrix entry {index}"));
                        }
                        let scenario = Scenario {
                            expect: variant.expect.clone().unwrap_or(scenario.expect.clone()),
                            ..scenario.clone()
                        };
                        let (suite, draft, region) = (suite.clone(), draft.clone(), region.into());
                        let clock = self.clock_for(&*driver)?;
                        let mut job = Job {
                            planned,
                            suite,
                            scenario,
                            draft,
                            driver,
                            region,
                            clock,
                            hindrance: None,
                            lacks_its_tool: false,
                            takes_shortcuts: choices.takes_shortcuts && choices.real.is_none(),
                            focus: Vec::new(),
                            senders: Vec::new(),
                            odds: Default::default(),
                            clean_run: 0,
                            notes_digests: false,
                            is_serial: false,
                            memory: None,
                            recovers_after: None,
                            shortcut: None,
                        };
                        job.hindrance = self.hindrance(&mut job).await;
                        jobs.push(job);
                    }
                }
            }
        }
        if jobs.is_empty() {
            let names = suites.iter().flat_map(|loaded| &loaded.suite.scenarios).map(|scenario| &*scenario.name);
            match &choices.scenario {
                Some(glob)
                    if !suites
                        .iter()
                        .flat_map(|loaded| &loaded.suite.scenarios)
                        .any(|scenario| is_chosen(&scenario)) =>
                {
                    bail!("no scenario matches `{glob}`\nhint: {}", suggest(glob, names))
                }
                _ => bail!(
                    "nothing would run: no scenario has a description for the chosen drivers and provider\nhint: check --driver, --provider and the scenarios' `drivers`"
                ),
            }
        }
        Ok(jobs)
    }
}

fn label(vars: &Vars) -> Option<String> {
    let shown = |(name, value): (&String, _)| format!("{name}={}", plain(&chaos_core::secrets::redact(name, value)));
    (!vars.is_empty()).then(|| chaos_core::text::shorten(&vars.iter().map(shown).join(", "), 80))
}

/// What a driver has against any step of a job.
fn objection(job: &Job) -> Option<String> {
    let mut draft = job.draft.clone();
    job.scenario.steps.iter().find_map(|step| {
        draft.apply(step);
        // Only the shape matters here, so any value will do for what is not known yet.
        let description = draft.describe(&program_keys(&*job.driver), &mut |_| Ok(Some("".into()))).ok()?;
        job.driver.objection(&operation(step)?, &description)
    })
}

/// How many of each type a job's `resources` and `given` declare.
pub fn declared_types(job: &Job) -> HashMap<String, usize> {
    let mut declared = super::given::needed_given(&job.suite.given, &job.draft, &job.scenario);
    if !has_program(&*job.driver, &job.draft) {
        let added = job
            .scenario
            .steps
            .iter()
            .flat_map(|step| step.resources.clone())
            .filter_map(|(name, spec)| Some((name, spec?)));
        declared
            .extend(job.draft.resources.clone().into_iter().chain(added).filter(|(_, spec)| spec.contains_key("type")));
    }
    declared.values().filter_map(|spec| spec.get("type")).map(plain).counts()
}

pub fn repeated(jobs: Vec<Job>, times: u32) -> Vec<Job> {
    let copies = |job: Job| {
        (1..=times).map(move |repeat| Job {
            planned: Planned { repeat: (times > 1).then_some(repeat), ..job.planned.clone() },
            ..job.clone()
        })
    };
    jobs.into_iter().flat_map(copies).collect()
}

/// Gives each job its folder, counting from `first`.
pub fn number(jobs: &mut [Job], first: usize) {
    for (number, job) in (first..).zip(jobs) {
        job.planned.folder =
            format!("scenarios/{number:03}-{}-{}", slug(&job.planned.name), slug(&job.planned.column()));
    }
}
