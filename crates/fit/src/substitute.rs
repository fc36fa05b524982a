//! The values that take the place of a module's blocks and of its expressions that have failed.

use chaos_core::assumption::AssumptionKind;
use chaos_hcl::Block;
use hcl_edit::structure;
use serde_json::json;

use crate::Notes;
use crate::choose::address;
use crate::lessons::{Change, Lesson, SERVED};
use crate::rewrite::{Rewrite, alias_in, as_code, overlay, remove};
use crate::shape::{Shape, Step, way_to};
use crate::stand_ins::through_alias;
use crate::uses::{ARGUMENTS, CALLS, OUTPUTS, telling_name};

const LEFT_OUT: &str = "it is left out, and not judged";

/// In the URLs of the services that tell a caller its own address.
const ADDRESS_ECHOES: [&str; 6] = ["icanhazip", "ipify", "checkip", "ifconfig.", "ipinfo", "myip"];

fn is_served(argument: &str) -> bool {
    SERVED.iter().any(|(_, ending)| argument.ends_with(ending))
}

fn set(body: &mut structure::Body, flag: &str) {
    body.set_prefer_oneline(false);
    body.remove_attribute(flag);
    body.push(structure::Attribute::new(hcl_edit::Ident::new(flag), true));
}

impl Rewrite<'_> {
    /// Blocks that name one thing must all get its stand-in, as a cluster and its instances must share a subnet group.
    fn concerns(&self, lesson: &Lesson, named: &Block) -> bool {
        let is_about = |block: &Block| lesson.is_about(self.request.dir, self.module, block);
        let said = |is_it: &dyn Fn(&Block) -> bool, name: &str| {
            let block = self.module.blocks("resource").find(|own| is_it(own))?;
            Some(block.attributes.get(name)?.to_string().trim().to_owned())
        };
        is_about(named)
            || matches!(&lesson.change, Change::Guess(name) if is_served(name)
                && said(&is_about, name).is_some_and(|own| said(&|block| block.labels == named.labels, name) == Some(own)))
    }

    /// Puts a guess in the place of each expression that has failed before.
    pub(crate) fn take_lessons(&self, block: &mut structure::Block, notes: &mut Notes) {
        let labels: Vec<String> = block.labels.iter().map(|label| label.as_str().into()).collect();
        let named = Block { kind: block.ident.as_str().into(), labels, ..Block::default() };
        for lesson in self.request.lessons.iter().filter(|own| self.concerns(own, &named)) {
            let output = self.module.named("output", named.label()).filter(|_| lesson.change == Change::Sensitive);
            if let Some(output) = output {
                set(&mut block.body, "sensitive");
                notes.add(AssumptionKind::StandIn, self.module, output, "it is marked as sensitive");
            }
            let resource = self.module.blocks("resource").find(|own| own.labels == named.labels);
            if let Some(distribution) = resource.filter(|_| lesson.change == Change::DefaultCertificate) {
                remove(&mut block.body, |name| name == "aliases" || name == "viewer_certificate");
                let own = structure::Attribute::new(hcl_edit::Ident::new("cloudfront_default_certificate"), true);
                let viewer = structure::Block::builder(hcl_edit::Ident::new("viewer_certificate"));
                block.body.push(viewer.attribute(own).build());
                let message = "no stand-in certificate lies in us-east-1, so it has CloudFront's own, and no aliases";
                notes.add(AssumptionKind::StandIn, self.module, distribution, message);
            }
            if let Some(record) = resource.filter(|_| lesson.change == Change::Overwrite) {
                set(&mut block.body, "allow_overwrite");
                notes.add(AssumptionKind::StandIn, self.module, record, format!("it overwrites: {}", lesson.error));
            }
            let (Change::Guess(name) | Change::Omit(name)) = &lesson.change else { continue };
            let is_its_guess = |own: &Lesson| own.change == Change::Guess(name.clone()) && self.concerns(own, &named);
            if matches!(lesson.change, Change::Omit(_)) && self.request.lessons.iter().any(is_its_guess) {
                continue;
            }
            let is_it = |own: &&Block| own.labels == named.labels && own.attributes.contains_key(name);
            let original = self.module.blocks(&named.kind).find(is_it);
            if let (Change::Omit(_), Some(original)) = (&lesson.change, original) {
                block.body.remove_attribute(name);
                let message = format!("its {name} is left off: {}", lesson.error);
                notes.add(AssumptionKind::StandIn, self.module, original, message);
            }
            let Some((mut attribute, original)) = block.body.get_attribute_mut(name).zip(original) else { continue };
            let (subject, place) = match named.kind.as_str() {
                "locals" => (name.as_str(), way_to(&["local", name])),
                "output" => (named.label(), way_to(&[OUTPUTS, named.label()])),
                "module" => (name.as_str(), way_to(&[CALLS, named.label(), name])),
                _ => (telling_name(&named, name), way_to(&[ARGUMENTS, telling_name(&named, name)])),
            };
            let mut shape = self.uses.at(&place);
            shape.add(&Vec::from_iter(lesson.demand().filter(|_| named.kind == "resource")));
            let (guess, kind, fate) = match name.as_str() {
                "count" if named.kind != "locals" => (json!(0), AssumptionKind::LeftOut, LEFT_OUT.into()),
                "for_each" => (json!({}), AssumptionKind::LeftOut, LEFT_OUT.into()),
                _ => {
                    (self.guesser.value(subject, &shape, 0), AssumptionKind::StandIn, format!("its {name} is a guess"))
                }
            };
            // Other calls of the module may leave it unset.
            let unless_unset = format!("({}\n) == null ? null : {}", attribute.value, as_code(&guess));
            if let Ok(expression) = if is_served(name) { unless_unset } else { as_code(&guess) }.parse() {
                *attribute.value_mut() = expression;
                notes.add(kind, self.module, original, format!("{fate}: {}", lesson.error));
            }
        }
    }

    /// As many stand-ins as there would have been instances.
    pub(crate) fn value_of(&self, block: &Block, notes: &mut Notes) -> String {
        let (count, for_each) = (block.attributes.get("count"), block.attributes.get("for_each"));
        let is_ended =
            |lesson: &Lesson| lesson.ends_instances() && lesson.is_about(self.request.dir, self.module, block);
        let instances = |one: &str| match (count, for_each) {
            _ if self.request.lessons.iter().any(is_ended) => {
                if count.is_some() {
                    format!("[{one}]")
                } else {
                    "{}".into()
                }
            }
            (Some(count), _) => format!("[for count in [for index in range({count}\n) : {{index = index}}] : {one}]"),
            (_, Some(all)) => {
                format!(
                    "{{for chaos_index, each in [for key, value in ({all}\n) : {{key = key, value = value}}] : each.key => {one}}}"
                )
            }
            _ => one.into(),
        };
        let is_repeated = count.or(for_each).is_some();
        // Then nothing needs to be made for it.
        if is_repeated && self.calls_that_may_make(block).is_empty() {
            return instances("null");
        }
        let (used, mut shape) = (self.uses.at(&way_to(&address(block))), Shape::default());
        for name in ["id", "arn", "name"] {
            shape.add(&way_to(&[name]));
        }
        // A splat makes a list of a single block too.
        let single = [&used].into_iter().chain(used.0.get(&Step::Item));
        for instance in if is_repeated { used.0.values().collect::<Vec<_>>() } else { single.collect() } {
            shape.merge(instance);
        }
        shape.0.retain(|step, _| matches!(step, Step::Field(_)));
        // A parameter's or a secret's type says nothing of what it holds, and its name may.
        let holds_anything =
            ["ssm_parameter", "secret_version", "remote_state"].iter().any(|end| block.label().ends_with(end));
        let asks_for_own_address = block.label() == "http"
            && block.text("url").is_some_and(|url| ADDRESS_ECHOES.iter().any(|own| url.contains(own)));
        let subject = if asks_for_own_address {
            "ip"
        } else if holds_anything {
            block.labels.last().map_or("", String::as_str)
        } else {
            block.label().trim_start_matches("aws_")
        };
        // Only its name says which subnets a lookup is after.
        let of_subnets = subject
            .starts_with("subnet")
            .then(|| format!("{}_{subject}", block.labels.last().map_or("", String::as_str)));
        let mut one = self.guesser.value(of_subnets.as_deref().unwrap_or(subject), &shape, 0);
        if ["aws_subnet", "aws_default_subnet"].contains(&block.label()) {
            crate::subnets::lead_to_own(self.module, block, &mut one);
        }
        if !block.label().starts_with("aws_") && one["id"].is_string() {
            one["id"] = self.guesser.text(&block.labels.join("_id_"), 0);
        }
        // An account's root serves as anybody's principal, but would not show that it stands in for this.
        if block.kind == "resource" && one["arn"].as_str().is_some_and(|arn| arn.ends_with(":root")) {
            let (service, region, account) =
                (subject.split('_').next().unwrap_or_default(), self.guesser.region, self.guesser.account);
            one["arn"] = format!("arn:aws:{service}:{region}:{account}:{}", crate::stand_ins::NAME).into();
        }
        // A resource has what it is given.
        for (name, given) in block
            .attributes
            .iter()
            .filter(|(name, _)| block.kind == "resource" && shape.fields().any(|own| own == *name))
        {
            one[name] = format!("${{try(({given}\n), {})}}", as_code(&one[name])).into();
        }
        let (address, assumed) = (crate::full_address(self.module, block), &self.request.assumed);
        if let Some(outputs) = assumed.get(crate::EARLIER_OUTPUTS).filter(|_| block.label() == "terraform_remote_state")
        {
            overlay(&mut one["outputs"], outputs);
        }
        assumed.get(&address).inspect(|written| overlay(&mut one, written));
        notes.values.extend((block.kind != "resource").then(|| (address, one.clone())));
        instances(&through_alias(&as_code(&one), alias_in(block.attributes.get("provider")).as_deref()))
    }
}
