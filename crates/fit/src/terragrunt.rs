//! Editing a copy of a Terragrunt repository so that a unit can be rendered with no state, role or command.

use std::path::Path;

use anyhow::Result;
use chaos_core::assumption::{Assumption, AssumptionKind};
use chaos_hcl::Block;
use hcl_edit::Ident;
use hcl_edit::expr::Expression;
use hcl_edit::structure::Attribute;
use hcl_edit::visit_mut::{self, VisitMut};
use itertools::Itertools;
use serde_json::{Value, json};

use crate::Request;
use crate::guess::Guesser;
use crate::references::ways_in;
use crate::shape::{Shape, Step, way_to};

/// Functions that run a command or need a key.
const SIDE_EFFECTS: [&str; 2] = ["run_cmd", "sops_decrypt_file"];

/// Whether a rendered input holds a guess that refers to a stand-in.
pub fn is_template(input: &Value) -> bool {
    ["${data.aws_", "${jsonencode("].iter().any(|start| input.to_string().contains(start))
}

struct Quiet;

impl VisitMut for Quiet {
    fn visit_expr_mut(&mut self, expression: &mut Expression) {
        match expression.as_func_call().map(|call| call.name.name.as_str()) {
            Some("run_cmd") => *expression = "stand-in".into(),
            Some(name) if SIDE_EFFECTS.contains(&name) => *expression = "{}".into(),
            _ => visit_mut::visit_expr_mut(self, expression),
        }
    }
}

/// Teams' own mocks are often empty or no real id, so only their types are kept.
fn outputs_of(dependency: &Block, uses: &Shape, guesser: &Guesser) -> Value {
    let mocks = dependency.constant("mock_outputs").unwrap_or_default();
    let used = uses.at(&way_to(&["dependency", dependency.label(), "outputs"]));
    let output = |(step, shape): (&Step, &Shape)| {
        let Step::Field(name) = step else { return None };
        let value = match &mocks[name] {
            Value::Array(items) if items.iter().all(Value::is_string) => {
                guesser.list(name, &Shape::default(), |number| guesser.text(name, number))
            }
            Value::String(_) => guesser.text(name, 0),
            Value::Null => guesser.value(name, shape, 0),
            other => other.clone(),
        };
        Some((name.clone(), value))
    };
    let guessed = used.0.iter().filter_map(output);
    mocks.as_object().cloned().unwrap_or_default().into_iter().chain(guessed).collect()
}

/// `top` is the copy of the repository, and the request's folder the unit in it.
pub fn isolate(top: &Path, request: &Request) -> Result<Vec<Assumption>> {
    let is_terragrunts =
        |path: &Path| path.extension().is_some_and(|own| own == "hcl") && !path.ends_with(".terraform.lock.hcl");
    let files = walkdir::WalkDir::new(top).into_iter().flatten().map(walkdir::DirEntry::into_path);
    let is_another_units = |file: &Path| {
        file.ends_with("terragrunt.hcl") && !file.parent().is_some_and(|dir| request.dir.starts_with(dir))
    };
    let files = files.filter(|file| is_terragrunts(file) && !is_another_units(file));
    let files = files.filter_map(|file| Some((chaos_hcl::read_blocks(&file).ok()?, file))).collect_vec();
    let mut uses = Shape::default();
    let expressions = files.iter().flat_map(|(whole, _)| whole.and_inner()).flat_map(|block| block.attributes.values());
    for way in expressions.flat_map(|expression| ways_in(expression, true)) {
        uses.add(&way);
    }
    let (guesser, mut assumptions) = (
        Guesser {
            region: request.region,
            domain: crate::stand_ins::DOMAIN,
            account: request.account,
            real_ids: &[],
            keys: &[],
        },
        Vec::new(),
    );
    for (whole, file) in &files {
        let mut body = chaos_hcl::read_body(file)?;
        body.remove_attribute("iam_role");
        body.remove_blocks("dependencies");
        let dependencies = whole.blocks.iter().filter(|block| block.kind == "dependency");
        for (dependency, block) in dependencies.zip(body.get_blocks_mut("dependency")) {
            let mut outputs = outputs_of(dependency, &uses, &guesser);
            request
                .assumed
                .get(crate::EARLIER_OUTPUTS)
                .inspect(|earlier| crate::rewrite::overlay(&mut outputs, earlier));
            let config_path = block.body.remove_attribute("config_path");
            block.body.clear();
            block.body.set_prefer_oneline(false);
            block.body.extend(config_path);
            // A guess must pass through Terragrunt as text.
            for (name, value) in [("skip_outputs", json!(true)), ("mock_outputs", outputs)] {
                block.body.push(Attribute::new(
                    Ident::new(name),
                    chaos_hcl::escape(&value.to_string()).parse::<Expression>()?,
                ));
            }
            assumptions.extend(file.parent().is_some_and(|dir| request.dir.starts_with(dir)).then(|| Assumption {
                kind: AssumptionKind::RemoteState,
                address: format!("dependency.{}", dependency.label()),
                message: "its outputs are stand-ins, chosen by their names and uses".into(),
                file: dependency.place.file_within(request.dir),
                line: dependency.place.line,
            }));
        }
        if !request.keeps_side_effects {
            Quiet.visit_body_mut(&mut body);
        }
        std::fs::write(file, body.to_string())?;
    }
    Ok(assumptions)
}
