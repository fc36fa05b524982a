//! What sends traffic to a group. Three families of calls attach, detach and describe the same sources.

use super::*;

pub const TARGET_GROUP: &str = "elbv2";
pub const CLASSIC: &str = "elb";
const SOURCES: &str = "TrafficSources";

pub fn of_type(group: &Record, wanted: &str) -> Vec<String> {
    let sources = path::items(&group.fields, SOURCES).into_iter();
    sources.filter(|own| own["Type"] == wanted).filter_map(|own| path::text(own, "Identifier")).collect()
}

fn named(input: &Value) -> Vec<Value> {
    let source = |identifier: String| {
        let kind = match identifier.split(':').nth(2) {
            Some("elasticloadbalancing") => TARGET_GROUP,
            Some(service) => service,
            None => CLASSIC,
        };
        json!({"Identifier": identifier, "Type": kind})
    };
    let members = ["TargetGroupARNs", "LoadBalancerNames", "TrafficSources.Identifier"];
    members.into_iter().flat_map(|at| path::texts(input, at)).unique().map(source).collect()
}

pub fn names_classic(input: &Value, _: &Place) -> bool {
    named(input).iter().any(|own| own["Type"] == CLASSIC)
}

/// Whatever the target group answers, nobody hears of it.
fn tell(scene: &mut Scene, action: &str, target_group: &Value, instance: &str) {
    _ = scene.call(action, &json!({"TargetGroupArn": target_group, "Targets": [{"Id": instance}]}));
}

pub fn tell_all(scene: &mut Scene, group: &Record, action: &str, instance: &str) {
    of_type(group, TARGET_GROUP).into_iter().for_each(|arn| tell(scene, action, &arn.into(), instance));
}

fn tell_of_members(scene: &mut Scene, group: &Record, action: &str, sources: &[Value]) {
    let target_groups = sources.iter().filter(|own| own["Type"] == TARGET_GROUP);
    for (source, instance) in target_groups.cartesian_product(fleet::in_service(group)) {
        tell(scene, action, &source["Identifier"], &instance);
    }
}

pub fn add(scene: &mut Scene, group: &mut Record, input: &Value) -> Outcome<()> {
    let sources = named(input);
    for source in sources.iter().filter(|own| own["Type"] == TARGET_GROUP) {
        match scene.call("elbv2:DescribeTargetGroups", &json!({"TargetGroupArns": [source["Identifier"]]})) {
            Err(_) => {
                return invalid("Provided Target Groups may not be valid. Please ensure they exist and try again.");
            }
            Ok(reply) if reply["TargetGroups"][0]["TargetType"] != "instance" => {
                return invalid(
                    "Provided Target Groups have invalid target type. Please ensure all provided Target Groups have target type of instance.",
                );
            }
            Ok(_) => {}
        }
    }
    tell_of_members(scene, group, "elbv2:RegisterTargets", &sources);
    group.fields[SOURCES] = path::items(&group.fields, SOURCES).into_iter().cloned().chain(sources).unique().collect();
    Ok(())
}

pub fn attach(scene: &mut Scene, input: &Value) -> Outcome {
    edit(scene, input, |scene, group| add(scene, group, input))
}

pub fn detach(scene: &mut Scene, input: &Value) -> Outcome {
    edit(scene, input, |scene, group| {
        let (sources, attached) = (named(input), path::items(&group.fields, SOURCES));
        if let Some(stranger) = sources.iter().find(|own| !attached.contains(own)) {
            let name = stranger["Identifier"].as_str().unwrap_or_default();
            return invalid(format!("Trying to remove Target Groups that are not part of the group: {name}"));
        }
        tell_of_members(scene, group, "elbv2:DeregisterTargets", &sources);
        group.fields[SOURCES] = attached.into_iter().filter(|own| !sources.contains(own)).cloned().collect();
        Ok(())
    })
}

pub fn describe(scene: &mut Scene, input: &Value) -> Outcome {
    let group = scene.named(&group::KIND, input)?;
    let state = if fleet::in_service(group).is_empty() { "Added" } else { "InService" };
    let shown =
        |kind, member: &str| of_type(group, kind).iter().map(|own| json!({member: own, "State": state})).collect_vec();
    let mut sources = path::items(&group.fields, SOURCES);
    sources.retain(|own| input["TrafficSourceType"].is_null() || input["TrafficSourceType"] == own["Type"]);
    Ok(json!({
        "LoadBalancers": shown(CLASSIC, "LoadBalancerName"),
        "LoadBalancerTargetGroups": shown(TARGET_GROUP, "LoadBalancerTargetGroupARN"),
        SOURCES: sources.iter().map(|own| path::merged(json!({"TrafficSource": own["Identifier"], "State": state}), own)).collect_vec(),
    }))
}
