//! The parameters that AWS publishes about its images. They belong to no account, and are in no list.

use super::*;
use crate::ec2::stock::{BOTTLEROCKET_RELEASE, IMAGES, Image, RELEASE};

const PREFIX: &str = "/aws/service/";
const ARN: &str = "ssm:{region}::parameter{id}";

pub(super) fn name_in<'a>(reference: &'a str, place: &Place) -> Option<&'a str> {
    Some(reference.strip_prefix(&place.arn(ARN, "")).unwrap_or(reference)).filter(|name| name.starts_with(PREFIX))
}

pub(super) fn parameter(scene: &Scene, name: &str) -> Outcome {
    // AWS has thousands more, so one that is not here is not said to be missing.
    let Some(value) = value(name.trim_start_matches(PREFIX), &scene.place.region) else {
        return not_modelled(format!("the public parameter {name}"));
    };
    Ok(json!({
        "Name": name, "Type": "String", "Value": value, "Version": 1, "ARN": scene.place.arn(ARN, name), "DataType": "text",
        "LastModifiedDate": "2025-01-16T00:00:00Z",
    }))
}

fn image_at(name: &str) -> Option<&'static Image> {
    IMAGES.iter().find(|image| image.parameters.iter().any(|own| own == name))
}

/// Beside an `image_id` stand other facts about the image, and the folder itself holds them all as JSON.
fn value(name: &str, region: &str) -> Option<String> {
    let facts = |folder: &str| {
        let image = image_at(&format!("{folder}/image_id"))?;
        let mut facts = json!({"image_id": image.id(region), "image_name": image.name});
        match folder.split('/').collect::<Vec<_>>()[..] {
            ["eks", _, version, ..] => facts["release_version"] = format!("{version}.0-{RELEASE}").into(),
            ["bottlerocket", ..] => facts["image_version"] = BOTTLEROCKET_RELEASE.into(),
            _ => facts["image_version"] = RELEASE.into(),
        }
        Some(facts)
    };
    let (folder, fact) = name.rsplit_once('/')?;
    match image_at(name) {
        None if folder == "aws-for-fluent-bit" => {
            Some(format!("906394416424.dkr.ecr.{region}.amazonaws.com/{folder}:{fact}"))
        }
        Some(image) => Some(image.id(region)),
        None if fact == "recommended" => facts(name).map(|all| all.to_string()),
        None => facts(folder)?[fact].as_str().map(Into::into),
    }
}
