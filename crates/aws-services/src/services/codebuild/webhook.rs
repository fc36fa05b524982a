//! A project's webhook, which its description shows.

use super::*;

/// It lives at the repository's host, where deleting the project would leave it.
pub(super) const CLEAR: Clear = Clear {
    list: "ListProjects",
    remove: "DeleteWebhook",
    inputs: |it, page| {
        let has_one =
            !it.description["webhook"].is_null() && path::texts(page, "projects").iter().any(|own| own == it.id);
        Vec::from_iter(has_one.then(|| json!({"projectName": it.id})))
    },
};

pub(super) fn create(scene: &mut Scene, input: &Value) -> Outcome {
    let project = scene.named(&project::KIND, input)?;
    if matches!(project.text("source.type"), "CODECOMMIT" | "CODEPIPELINE" | "NO_SOURCE" | "S3") {
        return invalid("Webhooks are not supported for this source type");
    }
    if !project.fields["webhook"].is_null() {
        return refuse(TAKEN, "Webhook already exists for this project");
    }
    let (location, id) = (project.text("source.location").to_owned(), project.id.clone());
    let address = scene.place.fill("https://codebuild.{region}.amazonaws.com/webhooks?t=") + &scene.word(&id, 32);
    let webhook = json!({
        "url": format!("{location}/hooks/{}", scene.word(&id, 9)), "payloadUrl": address, "status": "ACTIVE",
        "secret": (input["manualCreation"] == true).then(|| scene.word(&id, 32)),
    });
    store(scene, input, webhook)
}

pub(super) fn update(scene: &mut Scene, input: &Value) -> Outcome {
    let old = path::merged(existing(scene, input)?, &json!({"branchFilter": null, "filterGroups": null}));
    store(scene, input, old)
}

pub(super) fn delete(scene: &mut Scene, input: &Value) -> Outcome {
    existing(scene, input)?;
    scene.named_mut(&project::KIND, input)?.fields["webhook"] = Value::Null;
    Ok(json!({}))
}

fn existing(scene: &Scene, input: &Value) -> Outcome {
    match &scene.named(&project::KIND, input)?.fields["webhook"] {
        Value::Null => refuse(NOT_FOUND, "Webhook does not exist for this project"),
        webhook => Ok(webhook.clone()),
    }
}

fn store(scene: &mut Scene, input: &Value, kept: Value) -> Outcome {
    let has_event = |group: &Value| path::texts(group, "type").iter().any(|kind| kind == "EVENT");
    if !input["filterGroups"].as_array().into_iter().flatten().all(has_event) {
        return invalid("Each filter group must contain an EVENT filter");
    }
    let webhook = path::merged(kept, input);
    scene.named_mut(&project::KIND, input)?.fields["webhook"] = webhook.clone();
    Ok(json!({"webhook": webhook}))
}
