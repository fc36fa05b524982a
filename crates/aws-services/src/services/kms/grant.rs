//! Grants, which live in their key. Without a name, a repeated create makes a twin.

use super::state::{self, State};
use super::*;
use crate::services::iam::document::is_principal;

const GRANTS: &str = "kms_grant";
/// A create with a name finds the grant that agrees with it in all of these.
const IDENTITY: [&str; 7] = [
    "Name",
    "GranteePrincipal",
    "GranteeServicePrincipal",
    "RetiringPrincipal",
    "RetiringServicePrincipal",
    "Operations",
    "Constraints",
];
pub(super) static QUOTA: Quota = Quota {
    name: "kms_grants_per_key",
    usual: 50_000,
    code: "LimitExceededException",
    message: "A key can have at most {limit} grants.",
};

pub(super) fn shares(input: &Value, place: &Place) -> bool {
    let grantee = input["GranteePrincipal"].as_str().filter(|who| !who.ends_with(".amazonaws.com"));
    grantee.is_some_and(|who| who.split(':').nth(4).unwrap_or(who) != place.account)
}

pub(super) fn create(scene: &mut Scene, input: &Value) -> Outcome {
    let mut key = state::changeable(scene, input)?;
    state::require(scene, &key, &[State::Enabled])?;
    if input["GranteePrincipal"].is_null() == input["GranteeServicePrincipal"].is_null() {
        return invalid("Specify either GranteePrincipal or GranteeServicePrincipal.");
    }
    for who in ["GranteePrincipal", "RetiringPrincipal"].into_iter().filter_map(|member| input[member].as_str()) {
        if !who.ends_with(".amazonaws.com") && !is_principal(scene, who) {
            return refuse("InvalidArnException", format!("ARN does not refer to a valid principal: {who}"));
        }
    }
    stop_if_dry_run(input)?;
    let is_repeat =
        |grant: &&Value| !input["Name"].is_null() && IDENTITY.iter().all(|member| grant[member] == input[member]);
    if let Some(grant) = key.entries(GRANTS).map(|(_, grant)| grant).find(is_repeat) {
        return Ok(grant.clone());
    }
    scene.within_quota(&QUOTA, key.entries(GRANTS).count())?;
    let [id, token] = [32, 96].map(|length| hex::encode(random_bytes(scene, &format!("grant {}", key.id), length)));
    let made = json!({
        "GrantId": id, "GrantToken": token, "KeyId": scene.arn(&key), "CreationDate": scene.timestamp(),
        "IssuingAccount": scene.place.arn("iam::{account}:root", ""), "Name": input["Name"].as_str().unwrap_or_default(),
    });
    key.entries_mut(GRANTS).insert(id, path::merged(input.clone(), &made));
    scene.put(key);
    Ok(made)
}

pub(super) fn list(scene: &mut Scene, input: &Value) -> Outcome {
    let key = state::named(scene, input)?;
    let filters = ["GrantId", "GranteePrincipal", "GranteeServicePrincipal"];
    let is_asked =
        |grant: &&Value| filters.iter().all(|member| input[member].is_null() || input[member] == grant[member]);
    Ok(json!({"Grants": Vec::from_iter(key.entries(GRANTS).map(|(_, grant)| grant).filter(is_asked))}))
}

pub(super) fn remove(scene: &mut Scene, input: &Value) -> Outcome {
    let grant = match &input["GrantToken"] {
        Value::Null => input,
        token => {
            let mut grants = scene.all(&key::KIND).flat_map(|key| key.entries(GRANTS)).map(|(_, grant)| grant);
            grants
                .find(|grant| grant["GrantToken"] == *token)
                .ok_or_else(|| refusal("InvalidGrantTokenException", ""))?
        }
    };
    let (mut key, id) = (state::named(scene, grant)?, grant["GrantId"].as_str().unwrap_or_default());
    if key.entries_mut(GRANTS).remove(id).is_none() {
        return refuse("NotFoundException", format!("Grant ID {id} not found"));
    }
    stop_if_dry_run(input)?;
    scene.put(key);
    Ok(json!({}))
}
