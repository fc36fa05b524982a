//! The URL of a function or an alias. Nothing answers there.

use super::*;

pub const PART: Part = Part {
    name: "lambda_function_url",
    key: Some("Qualifier"),
    put: "CreateFunctionUrlConfig",
    get: Some("GetFunctionUrlConfig"),
    list: Some(("ListFunctionUrlConfigs", "FunctionUrlConfigs")),
    remove: Some("DeleteFunctionUrlConfig"),
    absent: Absent::Refused(NO_SUCH_RESOURCE),
    ..Part::PLAIN
};

pub fn is_open(input: &Value, _: &Place) -> bool {
    input["AuthType"] == "NONE"
}

pub fn create(scene: &mut Scene, input: &Value) -> Outcome {
    let named = Qualified::existing(scene, input)?;
    let arn = named.arn();
    if named.qualifier.is_some() && named.get(&alias::PART).is_none() {
        return refuse(SERVICE.invalid, "The qualifier of a function URL must be an alias.");
    }
    if named.get(&PART).is_some() {
        let reason = "Error message:  FunctionUrlConfig exists for this Lambda function";
        return refuse(CONFLICT, format!("Failed to create function url config for [functionArn = {arn}]. {reason}"));
    }
    let url = format!("https://{}.lambda-url.{}.on.aws/", scene.word(&arn, 32).to_lowercase(), scene.place.region);
    let made =
        json!({"FunctionUrl": url, "FunctionArn": arn, "CreationTime": scene.timestamp(), "InvokeMode": "BUFFERED"});
    store(scene, named, made, input)
}

pub fn update(scene: &mut Scene, input: &Value) -> Outcome {
    let (old, named) = (get(scene, input)?, Qualified::named(scene, input)?);
    store(scene, named, old, input)
}

fn store(scene: &mut Scene, named: Qualified, old: Value, input: &Value) -> Outcome {
    let mut url = path::merged(old, input);
    url["LastModifiedTime"] = scene.timestamp().into();
    if url["Cors"] == json!({}) {
        url["Cors"] = Value::Null;
    }
    named.set(scene, &PART, url)
}

pub fn get(scene: &mut Scene, input: &Value) -> Outcome {
    Qualified::named(scene, input)?.get(&PART).cloned().ok_or_else(|| refusal(NOT_FOUND, NO_SUCH_RESOURCE.message))
}

pub fn delete(scene: &mut Scene, input: &Value) -> Outcome {
    get(scene, input)?;
    Qualified::named(scene, input)?.unset(scene, &PART)
}
