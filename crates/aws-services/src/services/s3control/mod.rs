//! S3 Control: the account's public access block. Its calls for a bucket's tags are declared with the bucket.

use super::prelude::*;

pub static SERVICE: Service = Service {
    id: "s3control",
    other_types: &["s3_account_public_access_block"],
    data_sources: &["s3_account_public_access_block"],
    dangers: &[
        Danger::always("PutPublicAccessBlock", ACCOUNT_WIDE),
        Danger::always("DeletePublicAccessBlock", ACCOUNT_WIDE),
        Danger::always("GetDataAccess", "hand out credentials"),
    ],
    invalid: "InvalidRequest",
    // The model's pattern for an ARN does not fit a bucket's, which has no region.
    unchecked: &["ResourceArn", "Tags"],
    admit: |scene, input| match input["AccountId"].as_str() {
        Some(account) if account != scene.place.account => refuse("AccessDenied", "Access Denied"),
        _ => Ok(()),
    },
    handlers: &[("PutPublicAccessBlock", put), ("GetPublicAccessBlock", get), ("DeletePublicAccessBlock", delete)],
    ..Service::PLAIN
};

const ACCOUNT_WIDE: &str = "change public access to every bucket of the account";
const MEMBER: &str = "PublicAccessBlockConfiguration";
const SWITCHES: [&str; 4] = ["BlockPublicAcls", "IgnorePublicAcls", "BlockPublicPolicy", "RestrictPublicBuckets"];

#[derive(Clone, Default)]
struct AccountBlock(Option<Value>);

/// What a get shows after this put, for a bucket or the account. A switch that the put leaves out is `usual`.
pub(super) fn block(input: &Value, usual: bool) -> Value {
    let switches: Value = SWITCHES.iter().map(|name| (*name, input[MEMBER][name].as_bool().unwrap_or(usual))).collect();
    json!({MEMBER: switches})
}

pub(super) fn blocks(scene: &mut Scene, switch: &str) -> bool {
    scene.account_state::<AccountBlock>().0.as_ref().is_some_and(|block| block[MEMBER][switch] == true)
}

fn put(scene: &mut Scene, input: &Value) -> Outcome {
    if SWITCHES.iter().all(|name| input[MEMBER][name].is_null()) {
        return refuse("InvalidRequest", "Must specify at least one configuration.");
    }
    scene.account_state::<AccountBlock>().0 = Some(block(input, false));
    Ok(json!({}))
}

fn get(scene: &mut Scene, _: &Value) -> Outcome {
    let missing =
        || refusal("NoSuchPublicAccessBlockConfiguration", "The public access block configuration was not found");
    scene.account_state::<AccountBlock>().0.clone().ok_or_else(missing)
}

fn delete(scene: &mut Scene, _: &Value) -> Outcome {
    scene.account_state::<AccountBlock>().0 = None;
    Ok(json!({}))
}
