//! The secrets in a suite and its programs: noting them when it is loaded, and leaving them out of copies of it.

use std::path::Path;

use indexmap::IndexMap;
use itertools::Itertools;
use serde_json::{Value, json};

use super::Context;
use super::model::*;
use super::scalars::Text;
use chaos_core::secrets::{self, MASK};
use chaos_hcl::{self as hcl, Index, Values};

impl Program {
    /// Every value that Terraform is offered for a variable, weakest first. `vars` are the suite's.
    #[doc(hidden)]
    pub fn terraform_inputs(&self, vars: &Vars) -> Vec<(String, Value)> {
        let ambient =
            std::env::vars_os().filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)));
        let environment = ambient.chain(self.env.iter().map(|(name, value)| (name.clone(), value.0.clone())));
        let mut inputs = environment
            .filter_map(|(name, text)| Some((name.strip_prefix("TF_VAR_")?.to_owned(), hcl::variable_from_text(&text))))
            .collect_vec();
        // Terraform itself reports a file that it cannot read.
        let in_file = |file: &Path| hcl::read_variables(file).inspect_err(warn_of).unwrap_or_default();
        inputs.extend(
            hcl::automatic_variable_files(&self.dir).iter().chain(&self.var_files).flat_map(|file| in_file(file)),
        );
        inputs.extend(vars.clone());
        let mut args = self.args.iter().map(|arg| arg.0.as_str());
        while let Some(arg) = args.next() {
            let (flag, attached) = arg.split_once('=').map_or((arg, None), |(flag, value)| (flag, Some(value)));
            let mut value = || attached.or_else(|| args.next()).unwrap_or_default();
            match flag.trim_start_matches('-') {
                "var" => inputs
                    .extend(value().split_once('=').map(|(name, text)| (name.into(), hcl::variable_from_text(text)))),
                "var-file" => inputs.extend(in_file(&self.dir.join(value()))),
                _ => {}
            }
        }
        inputs
    }
}

/// Each scenario meets the same files, and one warning is enough.
fn warn_of(problem: &hcl::Problem) {
    static SAID: parking_lot::Mutex<Vec<String>> = parking_lot::Mutex::new(Vec::new());
    let (message, mut said) = (problem.to_string(), SAID.lock());
    if !said.contains(&message) {
        tracing::warn!("{message}; chaos cannot tell which values in this file are sensitive");
        said.push(message);
    }
}

/// Notes the values of a Terraform program's variables that are marked sensitive, or are named like secrets.
pub fn note_terraform_secrets(index: &Index, inputs: &[(String, Value)]) {
    index.sensitive_inputs().into_iter().for_each(secrets::mark);
    inputs.iter().for_each(|(name, value)| secrets::note(name, value));
    let strongest: Values = inputs.iter().cloned().collect();
    for scope in index.scopes(&strongest) {
        for variable in scope.module().blocks("variable") {
            for value in [variable.constant("default"), scope.variable(variable.label())].iter().flatten() {
                match variable.is_sensitive() {
                    true => secrets::remember(value),
                    false => secrets::note_in_passing(variable.label(), value),
                }
            }
        }
        let outputs = scope.module().blocks("output").filter(|output| output.is_sensitive());
        outputs.filter_map(|output| scope.attribute(output, "value")).for_each(|value| secrets::remember(&value));
    }
}

impl Suite {
    /// Runs before anything about the suite is written or printed.
    pub(super) fn note_secrets(&self, context: &Context) {
        let steps = || self.scenarios.iter().flat_map(|scenario| &scenario.steps);
        let programs = || self.program.iter().chain(steps().flat_map(|step| &step.program));
        let terraform = programs().filter(|(driver, _)| matches!(driver.as_str(), "terraform" | "tofu"));
        let given = super::Draft::new(self, &context.file_vars, &context.vars).vars;
        for (_, program) in terraform.unique_by(|(_, program)| json!(program).to_string()) {
            let index = Index::read(&program.dir);
            index.problems.iter().for_each(warn_of);
            note_terraform_secrets(&index, &program.terraform_inputs(&given));
        }
        let variants = self.scenarios.iter().flat_map(|scenario| &scenario.matrix).map(|variant| &variant.vars);
        let layers = [&context.file_vars, &self.vars, &context.vars].into_iter().chain(variants);
        for (name, value) in layers.chain(steps().flat_map(|step| [&step.vars, &step.params])).flatten() {
            secrets::note(name, value);
        }
        programs().for_each(|(_, program)| program.note_secrets());
        let specs = self.resources.values().chain(self.given.values());
        for (name, value) in specs.chain(steps().flat_map(|step| step.resources.values().flatten())).flatten() {
            secrets::note(name, value);
        }
    }
}

impl Program {
    pub(super) fn note_secrets(&self) {
        self.env.iter().for_each(|(name, value)| secrets::note(name, &value.0.as_str().into()));
        // `--password=x`, `--password x` and `-var=password=x`.
        for (before, arg) in [""].into_iter().chain(self.args.iter().map(|arg| &**arg)).tuple_windows() {
            let flagged = Some((before, arg))
                .filter(|_| before.starts_with('-') && !before.contains('=') && !arg.starts_with('-'));
            let assigned = arg.strip_prefix("-var=").unwrap_or(arg).split_once('=');
            flagged.into_iter().chain(assigned).for_each(|(name, value)| secrets::note(name, &value.into()));
        }
    }
}

impl Scenario {
    /// What the judge needs, without variables, programs and secrets.
    pub fn outline(&self) -> Self {
        let mut outline = Self { matrix: Vec::new(), ..self.clone() };
        for step in &mut outline.steps {
            (step.vars, step.resources, step.program, step.params) = Default::default();
        }
        outline.redact_rules();
        outline
    }

    /// In a condition the mask is a glob, so the rule still matches.
    fn redact_rules(&mut self) {
        fn redact(conditions: &mut IndexMap<String, Text>, after: Option<&mut After>) {
            for (name, glob) in conditions.iter_mut().chain(after.into_iter().flat_map(|after| &mut after.conditions)) {
                glob.0 = chaos_core::text::plain(&secrets::redact(name, &glob.0.as_str().into()));
            }
        }
        let scrub = |text: &mut Text| text.0 = secrets::scrub(text).into();
        let mut faults = self.faults.iter_mut().collect_vec();
        let pins = self.matrix.iter_mut().flat_map(|variant| &mut variant.expect).chain([&mut self.expect]);
        let mut patterns = pins.flat_map(|pins| &mut pins.findings).flat_map(|pin| &mut pin.0.message).collect_vec();
        for step in &mut self.steps {
            faults.extend(&mut step.faults);
            patterns.extend(step.retry.iter_mut().flat_map(|retry| &mut retry.on_error).chain(&mut step.expect.error));
            if let Some(interrupt) = &mut step.interrupt {
                redact(&mut interrupt.conditions, interrupt.after.as_mut().map(|after| &mut after.0));
            }
        }
        for fault in faults {
            redact(&mut fault.conditions, fault.after.as_mut().map(|after| &mut after.0));
            fault.message.iter_mut().for_each(scrub);
        }
        patterns.into_iter().for_each(|pattern| *pattern = pattern.redacted());
        scrub(&mut self.description);
    }
}

impl Suite {
    /// A copy that can be shared. What it lacks must be given again with `--var` or in the environment.
    pub(super) fn redacted(&self) -> Self {
        let mut suite = self.clone();
        let mut variables = vec![&mut suite.vars];
        let mut others = suite.resources.values_mut().chain(suite.given.values_mut()).collect_vec();
        for scenario in &mut suite.scenarios {
            scenario.redact_rules();
            variables.extend(scenario.matrix.iter_mut().map(|variant| &mut variant.vars));
            for step in &mut scenario.steps {
                variables.push(&mut step.vars);
                others.extend(step.resources.values_mut().flatten().chain([&mut step.params]));
            }
        }
        others.into_iter().flatten().for_each(|(name, value)| *value = secrets::redact(name, value));
        for (name, value) in variables.into_iter().flatten() {
            *value =
                Some(secrets::redact(name, value)).filter(|shown| shown != MASK).unwrap_or("give it with --var".into());
        }
        suite.programs_mut().for_each(Program::redact);
        suite.description.0 = secrets::scrub(&suite.description).into();
        suite
    }
}

impl Program {
    fn redact(&mut self) {
        for (name, value) in &mut self.env {
            if secrets::redact(name, &value.0.as_str().into()) != value.0 {
                value.0 = format!("${{env.{name}}}");
            }
        }
        let mut texts = self.args.iter_mut().map(|arg| &mut arg.0).collect_vec();
        for command in [&mut self.create, &mut self.destroy, &mut self.plan, &mut self.state].into_iter().flatten() {
            match command {
                Command::Line(line) => texts.push(line),
                Command::Words(words) => texts.extend(words.iter_mut().map(|word| &mut word.0)),
            }
        }
        texts.into_iter().for_each(|text| *text = secrets::scrub(text).into());
    }
}
