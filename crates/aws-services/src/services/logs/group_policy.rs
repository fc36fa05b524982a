//! A group's policies for masking and indexing.

use super::*;

pub const DATA_PROTECTION: Part = Part {
    name: "cloudwatch_log_data_protection_policy",
    put: "PutDataProtectionPolicy",
    get: Some("GetDataProtectionPolicy"),
    remove: Some("DeleteDataProtectionPolicy"),
    check: |scene, _, policy| {
        check_masking(&policy["policyDocument"])?;
        policy["lastUpdatedTime"] = scene.millis().into();
        Ok(())
    },
    ..Part::PLAIN
};

pub const INDEX: Part = Part {
    name: "cloudwatch_log_index_policy",
    put: "PutIndexPolicy",
    list: Some(("DescribeIndexPolicies", "indexPolicies")),
    remove: Some("DeleteIndexPolicy"),
    check: |scene, group, policy| {
        document(&policy["policyDocument"])?;
        let stored = json!({
            "logGroupIdentifier": scene.arn(group), "policyDocument": policy["policyDocument"],
            "lastUpdateTime": scene.millis(), "source": "LOG_GROUP",
        });
        *policy = path::merged(json!({"indexPolicy": stored}), &stored);
        Ok(())
    },
    ..Part::PLAIN
};

pub fn check_masking(policy: &Value) -> Outcome<()> {
    let policy = document(policy)?;
    match path::items(&policy, "Statement")[..] {
        [_, _] => Ok(()),
        _ => invalid("The policy must have two statements: one that audits and one that de-identifies."),
    }
}
