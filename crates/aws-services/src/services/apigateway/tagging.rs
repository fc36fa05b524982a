//! Tags in both versions. A stage has its own, though it is a part of its API.

use super::*;
use crate::services::apigatewayv2 as v2;

pub fn answer(scene: &mut Scene, input: &Value) -> Outcome {
    let either = |first: &str, second: &str| if input[first].is_null() { &input[second] } else { &input[first] };
    let (arn, action) = (either("resourceArn", "ResourceArn"), scene.action());
    let (added, removed) = (either("tags", "Tags"), either("tagKeys", "TagKeys"));
    let (is_second, reference) = (input["resourceArn"].is_null(), text(arn, ""));
    if let Some((_, name)) = reference.split_once("/stages/") {
        let (kind, part, at) = if is_second {
            (&v2::api::KIND, &v2::stage::PART, "Tags")
        } else {
            (&rest_api::KIND, &stage::PART, "tags")
        };
        let mut stage = entry::find(scene, scene.named(kind, arn)?, part, name)?.clone();
        let mut tags = tags_in(&stage[at]);
        tags.extend(tags_in(added));
        tags.retain(|key, _| !path::texts(removed, "").contains(key));
        stage[at] = json!(tags);
        scene.named_mut(kind, arn)?.entries_mut(part.name).insert(name.into(), stage);
        return Ok(json!({at: tags}));
    }
    if is_second && reference.contains("/domainnames/") {
        let input = json!({"resourceArn": arn, "tags": path::merged(json!({}), added), "tagKeys": removed});
        return Ok(json!({"Tags": scene.call(&format!("apigateway:{action}"), &input)?["tags"]}));
    }
    usual(scene, input)
}
