//! The keys that AWS keeps for its services. Each alias is always listed, and its key only after the first use.

use super::state::State;
use super::*;

pub(super) const PREFIX: &str = "alias/aws/";
const SERVICES: &str = "acm backup codecommit dms dynamodb ebs ecr elasticache elasticfilesystem es fsx glue kafka kinesis \
                        kinesisvideo lambda rds redshift s3 secretsmanager ses sns sqs ssm xray";

pub(super) fn preset(scene: &mut Scene) {
    let policy =
        policy::document("auto-1", &scene.place, json!(["kms:Describe*", "kms:Get*", "kms:List*", "kms:RevokeGrant"]));
    let now = scene.timestamp();
    for service in SERVICES.split_whitespace() {
        let name = format!("{PREFIX}{service}");
        let id = scene.uuid(&name);
        let mut key = scene.new_record(&key::KIND, &id, spec::described(&Value::Null).unwrap_or_default());
        key.set(json!({
            "Description": format!("Default key that protects my {service} data when no other key is defined"),
            "KeyManager": "AWS", "Origin": "AWS_KMS", "MultiRegion": false, "CreationDate": now, "Policy": policy,
            "Rotation": {"RotationPeriodInDays": 365}, "Dormant": true,
        }));
        State::Enabled.enter(&mut key);
        let alias = scene.new_record(
            &alias::KIND,
            &name,
            json!({"TargetKeyId": id, "CreationDate": now, "LastUpdatedDate": now}),
        );
        scene.put(key);
        scene.put(alias);
    }
}

pub(super) fn is_dormant(key: &Record) -> bool {
    key.fields["Dormant"] == true
}

pub(super) fn wake(key: &mut Record) {
    key.fields["Dormant"] = Value::Null;
}
