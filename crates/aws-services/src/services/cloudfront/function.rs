//! Functions. Each has a development stage, which publishing copies to the live one.

use super::*;

pub static KIND: Kind = Kind {
    name: "cloudfront_function",
    service: "cloudfront",
    scope: Scope::Account,
    id: Id {
        named: Naming::At(&["Name", "FunctionSummary.Name", "Resource"]),
        arn: "cloudfront::{account}:function/{id}",
        input: |it| json!({"Name": it.id}),
        stamp_at: Some("FunctionSummary.FunctionMetadata.CreatedTime"),
        ..Id::NAME
    },
    create: Create { actions: &["CreateFunction"], repeat: |_, _| Repeat::Conflict(TAKEN), ..Create::PLAIN },
    read: Read { action: "DescribeFunction", missing: MISSING, also_missing: NO_SUCH_RESOURCE, ..Read::PLAIN },
    list: List {
        action: "ListFunctions",
        input: |_| json!({"Stage": "DEVELOPMENT"}),
        at: "FunctionList.Items",
        ..List::PLAIN
    },
    tags: Some(TAGS),
    changes: &["PublishFunction", "UpdateFunction"],
    lookups: &["GetFunction"],
    uses: &[Use { kind: "cloudfront_key_value_store", named: Naming::At(&[STORES]) }],
    delete: Delete { actions: &["DeleteFunction"], input: Some(version::quoting), ..Delete::PLAIN },
    example: Example {
        needs: &[],
        input: |given| {
            let settings = json!({"Comment": "", "Runtime": "cloudfront-js-2.0"});
            json!({"Name": given.name, "FunctionConfig": settings, "FunctionCode": "ZnVuY3Rpb24gaGFuZGxlcihlKXt9"})
        },
    },
    embedded: Rules {
        make: |scene, function, _| {
            function.set(json!({"CreatedTime": scene.timestamp(), "FunctionARN": scene.arn(function)}));
            settle(scene, function)
        },
        change,
        delete: |scene, function, input| version::release(scene, function, input, IN_USE),
        show: |scene, function| at_stage(scene, function, "DEVELOPMENT").unwrap_or_default(),
        listed: |scene, function, input| {
            let stage = input["Stage"].as_str().unwrap_or("DEVELOPMENT");
            at_stage(scene, function, stage).map(|mut shown| shown["FunctionSummary"].take())
        },
        quota: Some(&QUOTA),
        handlers: &[("DescribeFunction", get), ("GetFunction", get)],
        ..Rules::PLAIN
    },
    ..Kind::PLAIN
};

pub static QUOTA: Quota = Quota {
    name: "cloudfront_function",
    usual: 100,
    code: "TooManyFunctions",
    message: "You have reached the maximum of {limit} CloudFront functions for this account.",
};
const MISSING: Refusal = Refusal { code: "NoSuchFunctionExists", message: "The function does not exist." };
const TAKEN: Refusal =
    Refusal { code: "FunctionAlreadyExists", message: "A function with the same name already exists in this account." };
const IN_USE: Refusal =
    Refusal { code: "FunctionInUse", message: "Cannot delete function {id}, it is in use by 1 or more distributions." };
const STORES: &str = "FunctionSummary.FunctionConfig.KeyValueStoreAssociations.Items.KeyValueStoreARN";
/// The field that holds what was last published.
const LIVE: &str = "live";
const MOST_BYTES: usize = 10_240;

pub(super) fn is_published(function: &Record) -> bool {
    !function.fields[LIVE].is_null()
}

fn status(scene: &Scene, function: &Record) -> &'static str {
    match is_published(function) {
        false => "UNPUBLISHED",
        true if version::is_used(scene, function) => "DEPLOYED",
        true => "UNASSOCIATED",
    }
}

fn at_stage(scene: &Scene, function: &Record, stage: &str) -> Option<Value> {
    let own =
        Some(if stage == "LIVE" { &function.fields[LIVE] } else { &function.fields }).filter(|own| own.is_object())?;
    let summary = json!({
        "Name": function.id, "Status": status(scene, function),
        "FunctionConfig": own["FunctionConfig"], "FunctionMetadata": path::merged(own.clone(), &json!({"Stage": stage})),
    });
    Some(json!({
        "FunctionSummary": summary, "ETag": own["ETag"], "FunctionCode": own["FunctionCode"],
        "ContentType": "application/octet-stream",
    }))
}

fn get(scene: &mut Scene, input: &Value) -> Outcome {
    let function = scene.named(&KIND, input)?;
    at_stage(scene, function, input["Stage"].as_str().unwrap_or("DEVELOPMENT"))
        .ok_or_else(|| MISSING.about(&scene.target(function), ""))
}

fn settle(scene: &mut Scene, function: &mut Record) -> Outcome<()> {
    if function.text("FunctionCode").trim_end_matches('=').len() * 3 / 4 > MOST_BYTES {
        return refuse("FunctionSizeLimitExceeded", "The function is too large.");
    }
    let stores = path::texts(&scene.show(function), STORES);
    if stores.iter().any(|arn| scene.referred(&key_value_store::KIND, arn).is_none()) {
        return invalid("The specified KeyValueStore does not exist.");
    }
    version::renew(scene, function);
    Ok(())
}

fn change(scene: &mut Scene, function: &mut Record, input: &Value) -> Outcome<()> {
    version::check(function, input)?;
    if scene.action() == "UpdateFunction" {
        return settle(scene, function);
    }
    function.fields[LIVE] = path::merged(function.fields.clone(), &json!({LIVE: null}));
    Ok(())
}
