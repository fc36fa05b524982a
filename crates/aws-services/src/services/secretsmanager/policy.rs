//! A secret's resource policy.

use super::*;
use crate::services::iam::document::{self, Flaw, Purpose};

pub(super) const PART: Part = Part {
    name: "secretsmanager_secret_policy",
    put: "PutResourcePolicy",
    get: Some("GetResourcePolicy"),
    remove: Some("DeleteResourcePolicy"),
    check,
    ..Part::PLAIN
};

fn check(scene: &mut Scene, _: &Record, input: &mut Value) -> Outcome<()> {
    let given = input["ResourcePolicy"].as_str().unwrap_or_default();
    let policy = document::check(scene, given, Purpose::Resource).map_err(|flaw| {
        let what = if matches!(flaw, Flaw::Principal(..)) { "an unsupported principal" } else { "a syntax error" };
        refusal("MalformedPolicyDocumentException", format!("This resource policy contains {what}."))
    })?;
    let statements = path::items(&policy, "Statement");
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
