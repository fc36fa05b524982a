//! What EC2 asks the other services before it takes a call.

use super::prelude::*;
use crate::services::kind_named;
use crate::store::Scene;

/// The parameters of a call, with what they name elsewhere checked and spelt out.
pub(crate) fn resolved(scene: &Scene, params: &Params) -> Outcome<Params> {
    let mut params = params.clone();
    for member in ["Name", "Arn"] {
        let Some(named) = params.owned(&format!("IamInstanceProfile.{member}")).filter(|own| !own.is_empty()) else {
            continue;
        };
        let Some(profile) = kind_named("iam_instance_profile").and_then(|kind| scene.referred(kind, &named)) else {
            let (parameter, what) = (member.to_lowercase(), if member == "Arn" { "ARN" } else { "name" });
            return invalid(format!(
                "Value ({named}) for parameter iamInstanceProfile.{parameter} is invalid. Invalid IAM Instance Profile {what}"
            ));
        };
        params.set("IamInstanceProfile.Arn", scene.arn(profile));
    }
    Ok(params)
}
