//! The receipt for a change, which is pending until all name servers have it.

use super::*;

pub static SYNC: Timing = Timing::seconds("route53_change", 30);

static CHANGE: Kind = Kind { name: "route53_change", scope: Scope::Account, ..Kind::PLAIN };

/// The reply to a call that has changed the zone.
pub fn submit(scene: &mut Scene, zone: &str) -> Value {
    let id = format!("C{}", scene.word(&format!("change {zone}"), 20));
    let info = json!({"Id": format!("/change/{id}"), "Status": "PENDING", "SubmittedAt": scene.timestamp()});
    let change = scene.new_record(&CHANGE, &id, info.clone());
    scene.after(scene.duration(&SYNC), &change, |_, change| change.set(json!({"Status": "INSYNC"})));
    scene.put(change);
    json!({"ChangeInfo": info})
}

/// Stores the zone, and gives the reply.
pub fn commit(scene: &mut Scene, zone: Record) -> Outcome {
    let reply = submit(scene, &zone.id);
    scene.put(zone);
    Ok(reply)
}

pub fn get(scene: &mut Scene, input: &Value) -> Outcome {
    match scene.find(&CHANGE, input["Id"].as_str().unwrap_or_default().trim_start_matches("/change/")) {
        Some(change) => Ok(json!({"ChangeInfo": change.fields})),
        None => refuse("NoSuchChange", format!("Could not find resource with ID: {}", input["Id"])),
    }
}
