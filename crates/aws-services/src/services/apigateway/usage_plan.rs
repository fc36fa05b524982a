//! Usage plans, and the keys in them. A plan that still has stages cannot be deleted.

use chaos_aws_wire::Shape;

use super::patch::Patch;
use super::*;
use crate::services::apigatewayv2 as v2;

pub static KIND: Kind = Kind {
    name: "api_gateway_usage_plan",
    service: "apigateway",
    id: Id {
        chosen_by: Chooser::Cloud,
        named: Naming::At(&["usagePlanId", "id", "resourceArn"]),
        arn: "apigateway:{region}::/usageplans/{id}",
        input: |it| json!({"usagePlanId": it.id}),
        stamp_at: Some("id"),
        ..Id::NAME
    },
    create: Create { actions: &["CreateUsagePlan"], ..Create::PLAIN },
    read: Read { action: "GetUsagePlan", missing: not_found("Invalid Usage Plan ID specified"), ..Read::PLAIN },
    list: List { action: "GetUsagePlans", at: "items", ..List::PLAIN },
    tags: Some(TAGS),
    changes: &["UpdateUsagePlan"],
    lookups: &["GetTags"],
    parts: &[KEY],
    uses: &[Use { kind: "api_gateway_rest_api", named: Naming::At(&["apiStages.apiId"]) }],
    delete: Delete {
        actions: &["DeleteUsagePlan"],
        first: &[Clear { list: "GetUsagePlan", remove: "UpdateUsagePlan", inputs: without_stages }],
        ..Delete::PLAIN
    },
    example: Example { needs: &[], input: |given| json!({"name": given.name}) },
    embedded: Rules {
        make: |scene, plan, input| {
            path::items(input, STAGES).into_iter().try_for_each(|stage| check_stage(scene, stage))?;
            plan.id = new_id(scene, &format!("usage plan {}", plan.text("name")), 6);
            plan.default_to(json!({"id": plan.id, STAGES: []}));
            Ok(())
        },
        change: |scene, plan, input| {
            let shape = patch::target(scene)?;
            patch::all(input).try_for_each(|own| apply(scene, &own, shape, &mut plan.fields))
        },
        delete: |_, plan, _| match path::items(&plan.fields, STAGES).is_empty() {
            true => Ok(Afterwards::Gone),
            false => {
                invalid(format!("Cannot delete Usage Plan {} because there are API Stages associated with it", plan.id))
            }
        },
        listed: |scene, plan, input| {
            input["keyId"].as_str().is_none_or(|key| plan.part(KEY.name, key).is_some()).then(|| scene.show(plan))
        },
        ..Rules::PLAIN
    },
    ..Kind::PLAIN
};

pub(super) const KEY: Part = Part {
    name: "api_gateway_usage_plan_key",
    key: Some("keyId|id"),
    put: "CreateUsagePlanKey",
    get: Some("GetUsagePlanKey"),
    list: Some(("GetUsagePlanKeys", "items")),
    remove: Some("DeleteUsagePlanKey"),
    absent: Absent::Refused(not_found("Invalid Usage Plan Key identifier specified")),
    check: |scene, plan, entry| {
        let key = scene.named(&api_key::KIND, &entry["keyId"])?;
        if plan.part(KEY.name, &key.id).is_some() {
            return conflict("API Key already exists in the usage plan");
        }
        *entry = json!({"id": key.id, "type": "API_KEY", "name": key.fields["name"], "value": key.fields["value"]});
        Ok(())
    },
};

const STAGES: &str = "apiStages";

/// How a patch names one of a plan's stages.
fn label(stage: &Value) -> String {
    format!("{}:{}", text(stage, "apiId"), text(stage, "stage"))
}

fn without_stages(it: &Target, plan: &Value) -> Vec<Value> {
    let removal = |stage| json!({"op": "remove", "path": "/apiStages", "value": label(stage)});
    let removals: Vec<_> = path::items(plan, STAGES).into_iter().map(removal).collect();
    Vec::from_iter((!removals.is_empty()).then(|| json!({"usagePlanId": it.id, "patchOperations": removals})))
}

fn check_stage(scene: &Scene, stage: &Value) -> Outcome<()> {
    let (api, name) = (text(stage, "apiId"), text(stage, "stage"));
    let versions = [(&rest_api::KIND, stage::PART.name), (&v2::api::KIND, v2::stage::PART.name)];
    match versions.iter().find_map(|(kind, stages)| scene.find(kind, api)?.part(stages, name)) {
        Some(_) => Ok(()),
        None => refuse("NotFoundException", format!("API Stage not found: {}", label(stage))),
    }
}

fn apply(scene: &Scene, patch: &Patch, shape: &'static Shape, plan: &mut Value) -> Outcome<()> {
    let Some(rest) = patch.path.strip_prefix("/apiStages") else { return patch.apply(shape, plan) };
    let mut stages: Vec<_> = path::items(plan, STAGES).into_iter().cloned().collect();
    match (rest.split_once("/throttle/"), patch.value.and_then(|own| own.split_once(':'))) {
        (Some((named, limit)), _) => {
            let stage = stages.iter_mut().find(|own| named.strip_prefix('/') == Some(&label(own)));
            let limits = shape.member("throttle").map(|own| own.shape());
            let (Some(stage), Some(limits), Some((method, member))) = (stage, limits, limit.rsplit_once('/')) else {
                return patch.refused();
            };
            patch.apply_at(limits, &mut stage["throttle"][method.replace("~1", "/")], &[member.into()])?;
        }
        (None, Some((api, name))) if rest.is_empty() => {
            let stage = json!({"apiId": api, "stage": name});
            stages.retain(|own| label(own) != label(&stage));
            if patch.op != "remove" {
                check_stage(scene, &stage)?;
                stages.push(stage);
            }
        }
        _ => return invalid("Invalid API Stage specified"),
    }
    plan[STAGES] = stages.into();
    Ok(())
}
