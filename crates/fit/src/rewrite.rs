//! Editing one module's files in the copy.

use std::collections::{BTreeMap, HashMap};

use anyhow::Result;
use chaos_core::assumption::AssumptionKind;
use chaos_hcl::{Block, Module, Scope};
use hcl_edit::Ident;
use hcl_edit::expr::{Expression, ObjectKey};
use hcl_edit::structure::{self, Body};
use hcl_edit::visit_mut::VisitMut;
use serde_json::Value;

use crate::choose::{address, keeps_provider};
use crate::guess::Guesser;
use crate::lessons::Change;
use crate::redirect::References;
use crate::shape::Shape;
use crate::stand_ins::{ARCHIVE, ARCHIVE_BYTES, lookups_for};
use crate::variables::Supplied;
use crate::{Notes, Request, packages};

pub const FILE: &str = "zzzz_chaos_fit.tf";
/// What ties a provider to the team's own accounts, or leads it past the gateway.
#[rustfmt::skip]
const ACCOUNT_SETTINGS: [&str; 14] = [
    "allowed_account_ids", "forbidden_account_ids", "assume_role", "assume_role_with_web_identity", "access_key", "secret_key",
    "token", "profile", "shared_config_files", "shared_credentials_file", "shared_credentials_files", "endpoints",
    "use_fips_endpoint", "use_dualstack_endpoint",
];

/// Like `prevent_destroy`, these are meant to stop the destroy that every run ends with.
const PROTECTIONS: [&str; 4] =
    ["deletion_protection", "deletion_protection_enabled", "disable_api_termination", "enable_deletion_protection"];

/// A bucket's, which only the account's root can set, with a device in hand.
const MFA_DELETE: &str = "mfa_delete";

/// The provider may fetch this key from another host. It only encrypts what the resource shows.
const KEY_FROM_ELSEWHERE: &str = "pgp_key";

pub struct Rewrite<'a> {
    pub module: &'a Module,
    /// All its calls.
    pub scopes: &'a [Scope<'a>],
    pub uses: &'a Shape,
    pub replaced: Vec<&'a Block>,
    /// Those of them whose instances Terraform is to count.
    pub counted: Vec<&'a Block>,
    /// For the root.
    pub variables: Option<&'a Supplied>,
    pub guesser: &'a Guesser<'a>,
    pub request: &'a Request<'a>,
    pub workspace: Option<&'a str>,
    /// Of the AWS provider, in the whole program.
    pub lowest_major: u32,
}

pub fn local_name(names: &[String]) -> String {
    format!("chaos_{}", names.join("_"))
}

/// A `dynamic` block counts as what it makes.
fn kind_of(block: &structure::Block) -> &str {
    if block.has_ident("dynamic") {
        block.labels.first().map_or("", |label| label.as_str())
    } else {
        block.ident.as_str()
    }
}

pub fn remove(body: &mut Body, is_unwanted: impl Fn(&str) -> bool) {
    keep(body, |structure| {
        !is_unwanted(
            structure.as_block().map_or_else(|| structure.as_attribute().map_or("", |own| own.key.as_str()), kind_of),
        )
    });
}

fn keep(body: &mut Body, is_wanted: impl Fn(&structure::Structure) -> bool) {
    for position in (0..body.len()).rev() {
        if body.get(position).is_some_and(|structure| !is_wanted(structure)) {
            body.remove(position);
        }
    }
}

/// `b` in `provider = aws.b`.
pub fn alias_in(provider: Option<&Expression>) -> Option<String> {
    provider?.to_string().split_whitespace().next()?.strip_prefix("aws.").map(Into::into)
}

/// Records in a zone that stands in for another do not have the names that the provider expects. It still waits for them.
fn wait_for_any_records(validation: &mut Body) {
    if let Some(records) = validation.remove_attribute("validation_record_fqdns")
        && let Some(mut arn) = validation.get_attribute_mut("certificate_arn")
        && let Ok(after) = format!("[({}\n), ({}\n)][0]", arn.value, records.value).parse()
    {
        *arn.value_mut() = after;
    }
}

fn demands_mfa(bucket: &Block) -> bool {
    let mut values = bucket.blocks.iter().filter_map(|inner| inner.constant(MFA_DELETE));
    values.any(|own| own == true || own == "true" || own == "Enabled")
}

fn is_only_named(provider: &Body) -> bool {
    provider.iter().all(|own| own.as_attribute().is_some_and(|own| own.has_key("alias") || own.has_key("version")))
}

/// It is meant to be replaced by every apply, which without its provisioners would only show as drift.
fn is_a_script_for_every_run(kind: &str, body: &Body) -> bool {
    let mut triggers = body.attributes().filter(|own| own.key.starts_with("triggers"));
    matches!(kind, "null_resource" | "terraform_data")
        && body.has_blocks("provisioner")
        && triggers.any(|own| ["timestamp()", "uuid()"].iter().any(|call| own.value.to_string().contains(call)))
}

impl Rewrite<'_> {
    /// Returns the module's code as it is afterwards.
    pub fn apply(&self, notes: &mut Notes) -> Result<String> {
        self.note_settings(notes);
        let folder = self.module.dir();
        let mut locals: BTreeMap<Vec<String>, String> =
            self.replaced.iter().map(|block| (address(block), self.value_of(block, notes))).collect();
        let computed = self.variables.into_iter().flat_map(|supplied| &supplied.computed);
        locals.extend(computed.map(|(name, value)| (vec!["var".into(), name.clone()], as_code(value))));
        let lines: String =
            locals.iter().map(|(names, value)| format!("  {} = {value}\n", local_name(names))).collect();

        let (mut references, mut all) = (
            References {
                locals: &locals,
                guesser: self.guesser,
                workspace: self.workspace,
                ids: HashMap::new(),
                alias: None,
            },
            String::new(),
        );
        for file in chaos_hcl::native_files(folder) {
            // Terraform says what is wrong with a file that cannot be read.
            let Ok(mut body) = chaos_hcl::read_body(&file) else { continue };
            let before = body.to_string();
            self.prune(&mut body, &locals);
            for block in body.blocks_mut().filter(|block| !block.has_ident("variable") && !block.has_ident("moved")) {
                self.take_lessons(block, notes);
                references.alias = alias_in(block.body.get_attribute("provider").map(|own| &own.value));
                references.visit_block_mut(block);
            }
            let after = body.to_string();
            if after != before {
                std::fs::write(&file, &after)?;
            }
            all += &after;
        }
        for id in references.ids.keys().collect::<std::collections::BTreeSet<_>>() {
            let holder =
                self.module.all_blocks().find(|block| block.and_inner().iter().any(|own| own.texts("").contains(id)));
            holder.inspect(|block| {
                notes.add(AssumptionKind::StandIn, self.module, block, format!("a stand-in takes the place of {id}"))
            });
        }
        let mut added: Body = format!("locals {{\n{lines}}}\n").parse()?;
        references.alias = None;
        references.visit_body_mut(&mut added);
        all += &added.to_string();
        all += &self.variables.map_or(String::new(), |supplied| Value::from(supplied.plain.clone()).to_string());
        if all.contains(ARCHIVE) {
            std::fs::write(self.request.dir.join(ARCHIVE), ARCHIVE_BYTES)?;
        }
        let mut rest = lookups_for(&all, self.guesser.domain);
        rest.extend(self.counted.iter().map(|block| crate::census::lookup(block)));
        let is_default = |own: &Block| !own.attributes.contains_key("alias");
        if self.needs_region() && self.variables.is_some() && !self.module.providers("aws").any(is_default) {
            rest += &format!("provider \"aws\" {{\nregion = {}\n}}\n", Value::from(self.guesser.region));
        }
        if !locals.is_empty() || !rest.is_empty() {
            std::fs::write(folder.join(FILE), format!("{added}{rest}"))?;
        }
        Ok(all)
    }

    /// Whether the program's region is another than the one in its environment.
    fn needs_region(&self) -> bool {
        self.guesser.region != self.request.region
    }

    pub(crate) fn calls_that_may_make(&self, block: &Block) -> Vec<Scope<'_>> {
        self.scopes.iter().copied().filter(|scope| scope.is_enabled(block) != Some(false)).collect()
    }

    fn has_learned(&self, change: &Change) -> bool {
        self.request.lessons.iter().any(|own| own.change == *change)
    }

    /// Whether the provider that the module calls by this name stays.
    fn keeps(&self, name: &str) -> bool {
        keeps_provider(name, self.request) || self.module.provider_source(name) == "aws"
    }

    fn prune(&self, body: &mut Body, locals: &BTreeMap<Vec<String>, String>) {
        keep(body, |structure| {
            let Some(block) = structure.as_block() else { return true };
            let labels = block.labels.iter().map(|label| label.as_str().to_owned());
            match block.ident.as_str() {
                "import" | "check" | "removed" => false,
                "provider" => labels.take(1).all(|name| self.keeps(&name)),
                "resource" => !locals.contains_key(&labels.collect::<Vec<_>>()),
                kind => !locals
                    .contains_key(&[kind.replace("variable", "var")].into_iter().chain(labels).collect::<Vec<_>>()),
            }
        });
        let (has_no_checks, breaks_cycle) = (self.has_learned(&Change::NoChecks), self.has_learned(&Change::NoCycle));
        for block in body.blocks_mut() {
            for lifecycle in block.body.get_blocks_mut("lifecycle").filter(|_| has_no_checks) {
                remove(&mut lifecycle.body, |name| name.ends_with("condition"));
            }
            let label = block.labels.first().map_or(String::new(), |label| label.as_str().into());
            match block.ident.as_str() {
                // A module's block with no settings only declares a provider that its caller passes.
                "provider" if self.variables.is_none() && is_only_named(&block.body) => {}
                "provider" if label == "aws" => {
                    remove(&mut block.body, |name| ACCOUNT_SETTINGS.contains(&name));
                    if breaks_cycle {
                        let has_own_region =
                            block.body.get_attribute("region").is_some_and(|own| own.value.as_str().is_some());
                        remove(&mut block.body, |name| name == "default_tags" || name == "region" && !has_own_region);
                    }
                    if (breaks_cycle || self.needs_region()) && !block.body.has_attribute("region") {
                        block.body.set_prefer_oneline(false);
                        block.body.push(structure::Attribute::new(Ident::new("region"), self.guesser.region));
                    }
                }
                "output" if has_no_checks => remove(&mut block.body, |name| name == "precondition"),
                "variable" if has_no_checks || self.variables.is_some_and(|own| own.guessed.contains(&label)) => {
                    remove(&mut block.body, |name| name == "validation")
                }
                "terraform" => {
                    remove(&mut block.body, |name| name == "required_version");
                    for names in block.body.get_blocks_mut("required_providers") {
                        remove(&mut names.body, |name| !self.keeps(name));
                        self.request.providers.loosen(&mut names.body, self.lowest_major);
                    }
                }
                "module" => {
                    let Some(mut providers) = block.body.get_attribute_mut("providers") else { continue };
                    let Expression::Object(entries) = providers.value_mut() else { continue };
                    let keys: Vec<_> = entries.iter().map(|(key, _)| key.clone()).collect();
                    let name = |key: &ObjectKey| {
                        key.as_ident().map(|own| own.to_string()).or(key.as_expr().map(ToString::to_string))
                    };
                    for key in keys.iter().filter(|key| {
                        name(key).is_some_and(|own| !self.keeps(own.trim().split('.').next().unwrap_or_default()))
                    }) {
                        entries.remove(key);
                    }
                }
                "resource" => {
                    let is_it = |own: &&Block| own.labels.iter().eq(block.labels.iter().map(|label| label.as_str()));
                    let original = self.module.blocks("resource").find(is_it);
                    if original.is_some_and(|own| packages::may_lack_package(own, self.module.dir())) {
                        packages::use_stand_in(&mut block.body);
                    }
                    if is_a_script_for_every_run(&label, &block.body) && !self.request.keeps_side_effects {
                        remove(&mut block.body, |name| name.starts_with("triggers"));
                    }
                    if label == "aws_acm_certificate_validation" {
                        wait_for_any_records(&mut block.body);
                    }
                    for inner in block.body.blocks_mut().filter(|_| original.is_some_and(demands_mfa)) {
                        remove(&mut inner.body, |name| name == MFA_DELETE);
                    }
                    remove(&mut block.body, |name| PROTECTIONS.contains(&name) || name == KEY_FROM_ELSEWHERE);
                    remove(&mut block.body, |name| {
                        matches!(name, "provisioner" | "connection") && !self.request.keeps_side_effects
                    });
                    block
                        .body
                        .get_blocks_mut("lifecycle")
                        .for_each(|own| remove(&mut own.body, |name| name == "prevent_destroy"));
                }
                _ => {}
            }
        }
    }

    fn note_settings(&self, notes: &mut Notes) {
        let mut note = |kind, block: &Block, message: &str| notes.add(kind, self.module, block, message);
        for provider in self.module.providers("aws") {
            if self.has_learned(&Change::NoCycle) {
                let message = "it would wait for its own stand-ins, so it has no default_tags and a fixed region";
                note(AssumptionKind::StandIn, provider, message);
            }
            let kinds = provider.blocks.iter().map(|own| if own.kind == "dynamic" { own.label() } else { &own.kind });
            let set: Vec<&str> = provider
                .attributes
                .keys()
                .map(String::as_str)
                .chain(kinds)
                .filter(|name| ACCOUNT_SETTINGS.contains(name))
                .collect();
            if !set.is_empty() {
                note(
                    AssumptionKind::Account,
                    provider,
                    &format!("it works in the one embedded account, without its {}", set.join(", ")),
                );
            }
        }
        self.module
            .blocks("import")
            .for_each(|block| note(AssumptionKind::LeftOut, block, "its resource is created instead of imported"));
        for resource in self.module.blocks("resource") {
            let calls = self.calls_that_may_make(resource);
            if calls.is_empty() {
                continue;
            }
            let may_be_set = |value: Option<Value>| value.is_none_or(|own| !own.is_null() && own != false);
            let is_on = |name: &&str| {
                resource.attributes.contains_key(*name)
                    && calls.iter().any(|own| may_be_set(own.attribute(resource, name)))
            };
            if let Some(protection) = PROTECTIONS.into_iter().chain([KEY_FROM_ELSEWHERE]).find(is_on) {
                note(AssumptionKind::LeftOut, resource, &format!("its {protection} is left off"));
            }
            if demands_mfa(resource) {
                note(AssumptionKind::LeftOut, resource, &format!("its {MFA_DELETE} is left off"));
            }
            if packages::may_lack_package(resource, self.module.dir()) {
                note(AssumptionKind::StandIn, resource, "its package, if it has one, is an empty archive");
            }
            if !self.request.keeps_side_effects && resource.blocks.iter().any(|own| own.kind == "provisioner") {
                note(AssumptionKind::LeftOut, resource, "its provisioners are not run; --side-effects runs them");
            }
            if resource
                .blocks
                .iter()
                .any(|own| own.kind == "lifecycle" && own.constant("prevent_destroy") == Some(true.into()))
            {
                note(AssumptionKind::LeftOut, resource, "its prevent_destroy is lifted");
            }
        }
    }
}

pub fn overlay(guess: &mut Value, written: &Value) {
    match (guess, written) {
        (Value::Object(fields), Value::Object(own)) => {
            own.iter().for_each(|(name, value)| overlay(fields.entry(name).or_insert(Value::Null), value))
        }
        (guess, _) => *guess = written.clone(),
    }
}

/// JSON is HCL too, but a text that is one whole `${…}` is written bare, since quotes inside it are not escaped.
pub fn as_code(value: &Value) -> String {
    let joined = |items: Vec<String>| items.join(", ");
    match value {
        Value::String(text) => {
            let inside = text.strip_prefix("${").and_then(|rest| rest.strip_suffix('}'));
            inside.filter(|own| own.parse::<Expression>().is_ok()).map_or(value.to_string(), Into::into)
        }
        Value::Array(items) => format!("[{}]", joined(items.iter().map(as_code).collect())),
        Value::Object(fields) => format!(
            "{{{}}}",
            joined(fields.iter().map(|(name, own)| format!("{} = {}", Value::from(&**name), as_code(own))).collect())
        ),
        other => other.to_string(),
    }
}
