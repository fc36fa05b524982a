//! API keys. Names need not differ, but values must.

use super::*;

pub static KIND: Kind = Kind {
    name: "api_gateway_api_key",
    service: "apigateway",
    id: Id {
        chosen_by: Chooser::Cloud,
        named: Naming::At(&["apiKey", "id", "resourceArn"]),
        arn: "apigateway:{region}::/apikeys/{id}",
        input: |it| json!({"apiKey": it.id}),
        stamp_at: Some("id"),
        ..Id::NAME
    },
    create: Create { actions: &["CreateApiKey"], ..Create::PLAIN },
    read: Read { action: "GetApiKey", missing: not_found("Invalid API Key identifier specified"), ..Read::PLAIN },
    list: List { action: "GetApiKeys", at: "items", ..List::PLAIN },
    tags: Some(TAGS),
    changes: &["UpdateApiKey"],
    lookups: &["GetTags"],
    delete: Delete { actions: &["DeleteApiKey"], ..Delete::PLAIN },
    example: Example { needs: &[], input: |given| json!({"name": given.name}) },
    embedded: Rules {
        make,
        change: |scene, key, input| {
            key.set(json!({"lastUpdatedDate": scene.timestamp()}));
            patch::record(scene, key, input)
        },
        delete: |scene, key, _| {
            for mut plan in scene.all(&usage_plan::KIND).cloned().collect::<Vec<_>>() {
                plan.entries_mut(usage_plan::KEY.name).remove(&key.id);
                scene.put(plan);
            }
            Ok(Afterwards::Gone)
        },
        listed: |scene, key, input| {
            let is_asked = key.text("name").starts_with(text(input, "nameQuery"))
                && input["customerId"].as_str().is_none_or(|id| id == key.text("customerId"));
            is_asked.then(|| revealing(scene.show(key), &input["includeValues"]))
        },
        handlers: &[("GetApiKey", |scene, input| Ok(revealing(usual(scene, input)?, &input["includeValue"])))],
        ..Rules::PLAIN
    },
    ..Kind::PLAIN
};

fn revealing(key: Value, is_asked: &Value) -> Value {
    if *is_asked == true { key } else { path::merged(key, &json!({"value": null})) }
}

fn make(scene: &mut Scene, key: &mut Record, _: &Value) -> Outcome<()> {
    key.id = new_id(scene, &format!("API key {}", key.text("name")), 10);
    key.default_to(json!({"enabled": false}));
    if key.text("value").is_empty() {
        key.fields["value"] = scene.word(&key.id, 40).into();
    }
    match key.text("value") {
        value if value.len() < 20 => return invalid("API Key value should be at least 20 characters"),
        value if value.len() > 128 => return invalid("API Key value exceeds maximum size of 128 characters"),
        value if scene.all(&KIND).any(|other| other.text("value") == value) => {
            return conflict("API Key already exists");
        }
        _ => {}
    }
    key.set(
        json!({"id": key.id, "stageKeys": [], "createdDate": scene.timestamp(), "lastUpdatedDate": scene.timestamp()}),
    );
    Ok(())
}
