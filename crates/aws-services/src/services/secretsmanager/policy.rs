//! A secret's resource policy.

use super::*;
use crate::services::kms::policy::is_principal;

pub(super) const PART: Part = Part {
    name: "secretsmanager_secret_policy",
    put: "PutResourcePolicy",
    get: Some("GetResourcePolicy"),
    remove: Some("DeleteResourcePolicy"),
    check,
    ..Part::PLAIN
};

fn check(scene: &mut Scene, _: &Record, input: &mut Value) -> Outcome<()> {
    let policy: Value = serde_json::from_str(input["ResourcePolicy"].as_str().unwrap_or_default()).unwrap_or_default();
    let statements = path::items(&policy, "Statement");
    if statements.is_empty() || statements.iter().any(|own| own["Effect"] != "Allow" && own["Effect"] != "Deny") {
        return refuse("MalformedPolicyDocumentException", "This resource policy contains a syntax error.");
    }
    if !path::texts(&policy, "Statement.Principal.AWS").iter().all(|who| is_principal(scene, who)) {
        return refuse("MalformedPolicyDocumentException", "This resource policy contains an unsupported principal.");
    }
    if input["BlockPublicPolicy"] == true && statements.into_iter().any(is_public) {
        let message = "The BlockPublicPolicy parameter is set to true, and the resource policy did not prevent broad \
                       access to the secret.";
        return refuse("PublicPolicyException", message);
    }
    Ok(())
}

fn is_public(statement: &Value) -> bool {
    let mut named = ["Principal", "Principal.AWS"].into_iter().flat_map(|at| path::texts(statement, at));
    statement["Effect"] == "Allow" && statement["Condition"].is_null() && named.any(|who| who == "*")
}
