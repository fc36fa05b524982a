//! A group's tags. Each names its group, and says whether new instances get it.

use super::*;

pub const RESOURCE_TYPE: &str = "auto-scaling-group";
/// The keys of those that new instances get.
const PROPAGATED: &str = "propagated";

pub fn put(group: &mut Record, tag: &Value) {
    for (key, value) in tags_in(&json!([tag])) {
        group.entries_mut(PROPAGATED).insert(key.clone(), (tag["PropagateAtLaunch"] != false).into());
        group.tags.insert(key, value);
    }
}

pub fn shown(group: &Record) -> Vec<Value> {
    let show = |(key, value): (&String, &String)| {
        json!({
            "ResourceId": group.id, "ResourceType": RESOURCE_TYPE, "Key": key, "Value": value,
            "PropagateAtLaunch": group.part(PROPAGATED, key),
        })
    };
    group.tags.iter().map(show).collect()
}

/// Whether the group passes a filter of `DescribeAutoScalingGroups`.
pub fn matches(group: &Record, filter: &Value) -> bool {
    let name = filter["Name"].as_str().unwrap_or_default();
    group.tags.iter().any(|(key, value)| match name {
        "tag-key" => is_asked(filter, "Values", key),
        "tag-value" => is_asked(filter, "Values", value),
        _ => name.strip_prefix("tag:") == Some(key) && is_asked(filter, "Values", value),
    })
}

/// One call may name several groups, and changes none unless all exist.
fn change_each(scene: &mut Scene, input: &Value, change: fn(&mut Record, &Value)) -> Outcome {
    let tags = path::items(input, "Tags");
    let group_of = |tag: &Value| json!({"AutoScalingGroupName": tag["ResourceId"]});
    for tag in &tags {
        scene.named(&group::KIND, &group_of(tag))?;
        if tag["Key"].as_str().is_some_and(|key| key.starts_with("aws:")) {
            return invalid("Tag keys starting with 'aws:' are reserved for internal use.");
        }
    }
    for tag in tags {
        change(scene.named_mut(&group::KIND, &group_of(tag))?, tag);
    }
    Ok(json!({}))
}

pub fn add(scene: &mut Scene, input: &Value) -> Outcome {
    change_each(scene, input, put)
}

pub fn remove(scene: &mut Scene, input: &Value) -> Outcome {
    change_each(scene, input, |group, tag| group.tags.retain(|key, _| tag["Key"] != *key))
}

pub fn describe(scene: &mut Scene, input: &Value) -> Outcome {
    let mut tags = scene.all(&group::KIND).flat_map(shown).collect_vec();
    for filter in path::items(input, "Filters") {
        let member = match filter["Name"].as_str().unwrap_or_default() {
            RESOURCE_TYPE => "ResourceId",
            "key" => "Key",
            "value" => "Value",
            "propagate-at-launch" => "PropagateAtLaunch",
            other => return invalid(format!("Filter type {other} is not correct.")),
        };
        tags.retain(|tag| is_asked(filter, "Values", &chaos_core::text::plain(&tag[member])));
    }
    Ok(json!({"Tags": tags}))
}
