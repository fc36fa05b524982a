//! Invalidations. There is no cache here, so one only takes its time.

use super::*;

pub static SPREAD: Timing = Timing::seconds("cloudfront_invalidation", 20);
const ENTRIES: &str = "invalidations";

fn shown(scene: &Scene, invalidation: &Value) -> Value {
    let is_done = invalidation["doneAt"].as_f64() <= Some(scene.now.as_secs_f64());
    path::merged(invalidation.clone(), &json!({"Status": if is_done { "Completed" } else { "InProgress" }}))
}

pub fn create(scene: &mut Scene, input: &Value) -> Outcome {
    let (mut holder, batch) = (scene.named(&distribution::KIND, input)?.clone(), &input["InvalidationBatch"]);
    let paths = path::texts(batch, "Paths.Items");
    if paths.is_empty() || paths.iter().any(|own| !own.starts_with(['/', '#'])) {
        return invalid("Your request contains one or more invalid invalidation paths.");
    }
    if let Some((_, same)) = holder.entries(ENTRIES).find(|(_, own)| own["InvalidationBatch"] == *batch) {
        return Ok(json!({"Invalidation": shown(scene, same)}));
    }
    let (id, done) = (new_id(scene, 'I', &holder.id), scene.now + scene.duration(&SPREAD));
    let made =
        json!({"Id": id, "CreateTime": scene.timestamp(), "InvalidationBatch": batch, "doneAt": done.as_secs_f64()});
    let reply = json!({"Invalidation": shown(scene, &made)});
    holder.entries_mut(ENTRIES).insert(id, made);
    scene.put(holder);
    Ok(reply)
}

pub fn get(scene: &mut Scene, input: &Value) -> Outcome {
    match scene.named(&distribution::KIND, input)?.part(ENTRIES, input["Id"].as_str().unwrap_or_default()) {
        Some(found) => Ok(json!({"Invalidation": shown(scene, found)})),
        None => refuse("NoSuchInvalidation", "The specified invalidation does not exist."),
    }
}

pub fn list(scene: &mut Scene, input: &Value) -> Outcome {
    let all = scene.named(&distribution::KIND, input)?.entries(ENTRIES).map(|(_, own)| shown(scene, own));
    Ok(json!({"InvalidationList": counted(all)}))
}
