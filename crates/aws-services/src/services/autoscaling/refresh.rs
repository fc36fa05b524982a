//! Instance refreshes. One replaces all the group's instances at once.

use super::*;

/// The newest comes first.
const HISTORY: &str = "Refreshes";

fn is_running(group: &Record) -> bool {
    group.fields[HISTORY][0]["Status"] == "InProgress"
}

fn end(scene: &Scene, group: &mut Record, status: &str) {
    let latest = &mut group.fields[HISTORY][0];
    *latest = path::merged(latest.take(), &json!({"Status": status, "EndTime": scene.timestamp()}));
}

pub fn start(scene: &mut Scene, input: &Value) -> Outcome {
    let id = scene.uuid("refresh");
    edit(scene, input, |scene, group| {
        if is_running(group) {
            let message =
                "An Instance Refresh is already in progress and blocks the execution of this Instance Refresh.";
            return refuse("InstanceRefreshInProgress", message);
        }
        let desired = &input["DesiredConfiguration"];
        if launch::SOURCES.iter().any(|member| !desired[member].is_null()) {
            group.set(desired.clone());
            launch::settle(scene, group, desired)?;
        }
        let refresh = json!({"InstanceRefreshId": id, "Status": "InProgress", "StartTime": scene.timestamp()});
        let older = path::items(&group.fields, HISTORY).into_iter().cloned();
        group.fields[HISTORY] = std::iter::once(path::merged(refresh, input)).chain(older).collect();
        group.fields["Generation"] = (group.fields["Generation"].as_u64().unwrap_or_default() + 1).into();
        Ok(())
    })?;
    Ok(json!({"InstanceRefreshId": id}))
}

pub fn finish_if_done(scene: &Scene, group: &mut Record) {
    if is_running(group) && !fleet::members(group).any(|member| fleet::is_stale(group, member)) {
        end(scene, group, "Successful");
    }
}

/// The replacements have all been launched by now, so the old instances still go.
pub fn cancel(scene: &mut Scene, input: &Value) -> Outcome {
    let mut group = scene.named(&group::KIND, input)?.clone();
    if !is_running(&group) {
        let message = format!("No in progress or pending Instance Refresh found for Auto Scaling group {}", group.id);
        return refuse("ActiveInstanceRefreshNotFound", message);
    }
    end(scene, &mut group, "Cancelled");
    let reply = group.fields[HISTORY][0].clone();
    scene.put(group);
    Ok(reply)
}

pub fn describe(scene: &mut Scene, input: &Value) -> Outcome {
    let mut found = path::items(&scene.named(&group::KIND, input)?.fields, HISTORY);
    found.retain(|own| is_asked(input, "InstanceRefreshIds", own["InstanceRefreshId"].as_str().unwrap_or_default()));
    Ok(json!({"InstanceRefreshes": found}))
}
