use chaos_aws_services::path;
use serde_json::{Value, json};

use crate::account::Account;

const HELD: &str = "InvalidRequestException: You can't create this secret because a secret with this name is already";

fn token(number: u8) -> String {
    format!("{number:032}")
}

fn app(more: Value) -> Value {
    path::merged(json!({"SecretId": "app"}), &more)
}

fn creation(number: u8) -> Value {
    json!({"Name": "app", "ClientRequestToken": token(number), "SecretString": "first"})
}

#[test]
fn a_deleted_secret_holds_its_name_until_the_window_ends() {
    let mut account = Account::new();
    let first = account.ok("secretsmanager:CreateSecret", creation(1));
    assert_eq!(account.ok("secretsmanager:CreateSecret", creation(1)), first);
    account.refuses("secretsmanager:CreateSecret", creation(2), "ResourceExistsException");
    account.refuses("secretsmanager:DeleteSecret", app(json!({"RecoveryWindowInDays": 6})), "InvalidParameter");
    account.ok("secretsmanager:DeleteSecret", app(json!({"RecoveryWindowInDays": 7})));
    account.ok("secretsmanager:RestoreSecret", app(json!({})));
    account.wait("8d");
    account.ok("secretsmanager:DeleteSecret", app(json!({})));
    account.wait("29d");
    account.refuses("secretsmanager:CreateSecret", creation(2), HELD);
    account.refuses("secretsmanager:GetSecretValue", app(json!({})), "InvalidRequestException");
    assert_eq!(account.ok("secretsmanager:ListSecrets", json!({}))["SecretList"], json!([]));
    account.wait("2d");
    account.ok("secretsmanager:CreateSecret", creation(2));
    account.refuses("secretsmanager:DescribeSecret", json!({"SecretId": first["ARN"]}), "ResourceNotFoundException");
}

#[test]
fn a_forced_delete_frees_a_held_name_and_never_misses() {
    let (mut account, forced) = (Account::new(), app(json!({"ForceDeleteWithoutRecovery": true})));
    account.ok("secretsmanager:DeleteSecret", forced.clone());
    account.ok("secretsmanager:CreateSecret", creation(1));
    account.ok("secretsmanager:DeleteSecret", app(json!({})));
    account.ok("secretsmanager:DeleteSecret", forced);
    account.wait("1m");
    account.ok("secretsmanager:CreateSecret", creation(2));
    account.wait("31d");
    assert_eq!(account.ok("secretsmanager:GetSecretValue", app(json!({})))["VersionId"], token(2));
}

#[test]
fn labels_move_between_versions_that_never_change() {
    let mut account = Account::new();
    account.ok("secretsmanager:CreateSecret", creation(1));
    let put = |number, value: &str| app(json!({"ClientRequestToken": token(number), "SecretString": value}));
    account.ok("secretsmanager:PutSecretValue", put(2, "second"));
    account.ok("secretsmanager:PutSecretValue", put(1, "first"));
    account.refuses("secretsmanager:PutSecretValue", put(2, "other"), "ResourceExistsException");
    let stages = |account: &mut Account| {
        account.ok("secretsmanager:DescribeSecret", app(json!({})))["VersionIdsToStages"].take()
    };
    assert_eq!(stages(&mut account), json!({token(1): ["AWSPREVIOUS"], token(2): ["AWSCURRENT"]}));

    let current = |from: Option<u8>, to: Option<u8>| {
        app(
            json!({"VersionStage": "AWSCURRENT", "RemoveFromVersionId": from.map(token), "MoveToVersionId": to.map(token)}),
        )
    };
    account.refuses(
        "secretsmanager:UpdateSecretVersionStage",
        current(Some(2), None),
        "InvalidParameterException: You can only",
    );
    account.refuses(
        "secretsmanager:UpdateSecretVersionStage",
        current(None, Some(1)),
        "InvalidParameterException: The staging",
    );
    account.ok("secretsmanager:UpdateSecretVersionStage", current(Some(2), Some(1)));
    assert_eq!(stages(&mut account), json!({token(2): ["AWSPREVIOUS"], token(1): ["AWSCURRENT"]}));
}

#[test]
fn a_value_is_lost_with_its_key() {
    let mut account = Account::new();
    let (key, _) = account.example("kms_key", "app");
    account.ok("secretsmanager:CreateSecret", path::merged(creation(1), &json!({"KmsKeyId": key})));
    account.ok("kms:ScheduleKeyDeletion", json!({"KeyId": key}));
    account.refuses("secretsmanager:GetSecretValue", app(json!({})), "DecryptionFailure");
    let put = app(json!({"ClientRequestToken": token(2), "SecretString": "second"}));
    account.refuses("secretsmanager:PutSecretValue", put, "EncryptionFailure");
}

#[test]
fn replicas_follow_their_primary_block_its_delete_and_spare_a_namesake() {
    let mut account = Account::new();
    account.place.region = "us-west-1".into();
    account.ok("secretsmanager:CreateSecret", creation(9));
    account.place.region = "eu-west-1".into();
    let regions = json!({"AddReplicaRegions": [{"Region": "eu-west-2"}, {"Region": "us-west-1"}]});
    account.ok("secretsmanager:CreateSecret", path::merged(creation(1), &regions));
    account.ok("secretsmanager:PutSecretValue", app(json!({"ClientRequestToken": token(2), "SecretString": "second"})));
    account.wait("1m");
    let described = account.ok("secretsmanager:DescribeSecret", app(json!({})));
    assert_eq!(path::texts(&described, "ReplicationStatus.Status"), ["InSync", "Failed"]);
    account.refuses(
        "secretsmanager:DeleteSecret",
        app(json!({})),
        "InvalidParameterException: You can't delete secret",
    );

    account.place.region = "eu-west-2".into();
    assert_eq!(account.ok("secretsmanager:GetSecretValue", app(json!({})))["SecretString"], "second");
    account.refuses(
        "secretsmanager:DeleteSecret",
        app(json!({})),
        "InvalidParameterException: Operation not permitted",
    );
    account.place.region = "eu-west-1".into();
    account.ok(
        "secretsmanager:RemoveRegionsFromReplication",
        app(json!({"RemoveReplicaRegions": ["eu-west-2", "us-west-1"]})),
    );
    account.ok("secretsmanager:DeleteSecret", app(json!({})));
    account.place.region = "eu-west-2".into();
    account.refuses("secretsmanager:DescribeSecret", app(json!({})), "ResourceNotFoundException");
    account.place.region = "us-west-1".into();
    assert_eq!(account.ok("secretsmanager:GetSecretValue", app(json!({})))["VersionId"], token(9));
}

#[test]
fn policies_rotation_and_passwords_are_checked() {
    let mut account = Account::new();
    account.ok("secretsmanager:CreateSecret", creation(1));
    let public =
        json!({"Statement": [{"Effect": "Allow", "Principal": "*", "Action": "*", "Resource": "*"}]}).to_string();
    let blocked = app(json!({"ResourcePolicy": public, "BlockPublicPolicy": true}));
    account.refuses("secretsmanager:PutResourcePolicy", blocked, "PublicPolicyException");
    account.refuses("secretsmanager:PutResourcePolicy", app(json!({"ResourcePolicy": "{"})), "MalformedPolicyDocument");
    account.refuses(
        "secretsmanager:RotateSecret",
        app(json!({})),
        "InvalidRequestException: No Lambda rotation function",
    );
    account.refuses("secretsmanager:GetRandomPassword", json!({"PasswordLength": 3}), "InvalidParameterException");
    let only_sevens = json!({
        "PasswordLength": 3, "ExcludeLowercase": true, "ExcludeUppercase": true, "ExcludePunctuation": true,
        "ExcludeCharacters": "012345689",
    });
    assert_eq!(account.ok("secretsmanager:GetRandomPassword", only_sevens)["RandomPassword"], "777");
}
