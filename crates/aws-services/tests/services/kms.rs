use chaos_aws_services::catalogue::Place;
use chaos_aws_services::services::kms;
use chaos_aws_services::{ACCOUNT, path};
use serde_json::{Value, json};

use crate::account::Account;

fn create(account: &mut Account, input: Value) -> Value {
    json!({"KeyId": account.ok("kms:CreateKey", input)["KeyMetadata"]["KeyId"]})
}

fn with(key: &Value, more: Value) -> Value {
    path::merged(key.clone(), &more)
}

fn state(account: &mut Account, key: &Value) -> Value {
    account.ok("kms:DescribeKey", key.clone())["KeyMetadata"]["KeyState"].take()
}

fn policy(principal: &str, action: &str) -> String {
    json!({"Statement": [{"Effect": "Allow", "Principal": {"AWS": principal}, "Action": action, "Resource": "*"}]})
        .to_string()
}

#[test]
fn a_deleted_key_waits_out_its_window_and_then_takes_its_aliases() {
    let mut account = Account::new();
    let key = create(&mut account, json!({}));
    assert_ne!(key, create(&mut account, json!({})));
    let alias = json!({"AliasName": "alias/app", "TargetKeyId": key["KeyId"]});
    account.ok("kms:CreateAlias", alias.clone());
    account.refuses("kms:ScheduleKeyDeletion", json!({"KeyId": "alias/app"}), "InvalidArnException");
    account.refuses("kms:ScheduleKeyDeletion", with(&key, json!({"PendingWindowInDays": 6})), "ValidationException");
    account.ok("kms:ScheduleKeyDeletion", with(&key, json!({"PendingWindowInDays": 7})));
    account.ok("kms:CancelKeyDeletion", key.clone());
    account.wait("8d");
    assert_eq!(state(&mut account, &key), "Disabled");

    account.ok("kms:ScheduleKeyDeletion", key.clone());
    account.wait("29d");
    account.refuses("kms:ScheduleKeyDeletion", key.clone(), "KMSInvalidStateException");
    account.refuses("kms:EnableKey", key.clone(), "KMSInvalidStateException");
    account.refuses("kms:CreateAlias", alias, "AlreadyExistsException");
    account.wait("2d");
    account.refuses("kms:DescribeKey", key, "NotFoundException: Key 'arn:");
    account.refuses("kms:DescribeKey", json!({"KeyId": "alias/app"}), "NotFoundException: Alias arn:");
}

#[test]
fn aws_keeps_its_own_keys_which_appear_on_first_use() {
    let mut account = Account::new();
    let aliases = account.ok("kms:ListAliases", json!({}));
    assert!(path::texts(&aliases, "Aliases.AliasName").contains(&"alias/aws/s3".into()));
    assert_eq!(path::texts(&aliases, "Aliases.TargetKeyId"), [""; 0]);
    assert_eq!(account.ok("kms:ListKeys", json!({}))["Keys"], json!([]));
    let key = account.ok("kms:DescribeKey", json!({"KeyId": "alias/aws/s3"}))["KeyMetadata"].take();
    assert_eq!(account.ok("kms:ListKeys", json!({}))["Keys"], json!([{"KeyId": key["KeyId"], "KeyArn": key["Arn"]}]));
    account.refuses("kms:ScheduleKeyDeletion", json!({"KeyId": key["Arn"]}), "AccessDeniedException");
    account.refuses("kms:DeleteAlias", json!({"AliasName": "alias/aws/s3"}), "NotAuthorizedException");
}

#[test]
fn a_policy_must_leave_the_caller_a_way_back() {
    let mut account = Account::new();
    let lockout = "MalformedPolicyDocumentException: The new key policy will not allow you";
    account.refuses("kms:CreateKey", json!({"Policy": policy(ACCOUNT, "kms:Decrypt")}), lockout);
    account.refuses("kms:CreateKey", json!({"Policy": policy("999999999999", "kms:*")}), lockout);
    account.refuses(
        "kms:CreateKey",
        json!({"Policy": policy("nobody", "kms:*")}),
        "MalformedPolicyDocumentException: Policy",
    );
    account.refuses("kms:CreateKey", json!({"Policy": "{"}), "MalformedPolicyDocumentException");
    let key = create(&mut account, json!({"Policy": policy(ACCOUNT, "kms:Put*")}));
    let locked = policy(ACCOUNT, "kms:Decrypt");
    account.refuses("kms:PutKeyPolicy", with(&key, json!({"Policy": locked})), lockout);
    account.ok("kms:PutKeyPolicy", with(&key, json!({"Policy": locked, "BypassPolicyLockoutSafetyCheck": true})));
    assert_eq!(account.ok("kms:GetKeyPolicy", key)["Policy"], locked);
}

#[test]
fn spec_and_state_decide_what_a_key_can_do() {
    let mut account = Account::new();
    account.refuses(
        "kms:CreateKey",
        json!({"KeySpec": "HMAC_256"}),
        "ValidationException: You must specify a KeyUsage",
    );
    account.refuses(
        "kms:CreateKey",
        json!({"KeyUsage": "SIGN_VERIFY"}),
        "ValidationException: KeyUsage SIGN_VERIFY is not",
    );
    account.refuses("kms:CreateKey", json!({"Tags": [{"TagKey": "aws:x", "TagValue": ""}]}), "TagException");
    let signing = create(&mut account, json!({"KeySpec": "ECC_NIST_P256", "KeyUsage": "SIGN_VERIFY"}));
    account.refuses("kms:EnableKeyRotation", signing.clone(), "UnsupportedOperationException");
    account.refuses("kms:Encrypt", with(&signing, json!({"Plaintext": "aGk="})), "InvalidKeyUsageException");

    let key = create(&mut account, json!({}));
    account.ok("kms:CreateAlias", json!({"AliasName": "alias/app", "TargetKeyId": key["KeyId"]}));
    account.refuses(
        "kms:UpdateAlias",
        json!({"AliasName": "alias/app", "TargetKeyId": signing["KeyId"]}),
        "Validation",
    );
    let context = json!({"EncryptionContext": {"team": "blue"}});
    let sealed = account.ok("kms:Encrypt", with(&context, json!({"KeyId": "alias/app", "Plaintext": "aGk="})));
    let sealed = json!({"CiphertextBlob": sealed["CiphertextBlob"]});
    account.refuses("kms:Decrypt", sealed.clone(), "InvalidCiphertextException");
    assert_eq!(account.ok("kms:Decrypt", with(&sealed, context.clone()))["Plaintext"], "aGk=");
    account.ok("kms:DisableKey", key.clone());
    account.refuses("kms:Decrypt", with(&sealed, context), "DisabledException");
    account.refuses("kms:EnableKeyRotation", key, "DisabledException");
}

#[test]
fn only_a_named_grant_survives_a_repeat_without_a_twin() {
    let mut account = Account::new();
    let key = create(&mut account, json!({}));
    let grant =
        with(&key, json!({"GranteePrincipal": format!("arn:aws:iam::{ACCOUNT}:root"), "Operations": ["Decrypt"]}));
    let named = with(&grant, json!({"Name": "reader"}));
    let [first, twin, once, again] =
        [&grant, &grant, &named, &named].map(|input| account.ok("kms:CreateGrant", input.clone()));
    assert_eq!(once["GrantId"], again["GrantId"]);
    account.ok("kms:RetireGrant", json!({"GrantToken": first["GrantToken"]}));
    account.ok("kms:RevokeGrant", with(&key, json!({"GrantId": once["GrantId"]})));
    account.refuses("kms:RevokeGrant", with(&key, json!({"GrantId": once["GrantId"]})), "NotFoundException");
    assert_eq!(path::values(&account.ok("kms:ListGrants", key), "Grants.GrantId"), [&twin["GrantId"]]);
}

#[test]
fn a_primary_waits_for_its_replicas_to_go() {
    let mut account = Account::new();
    let single = create(&mut account, json!({}));
    account.refuses("kms:ReplicateKey", with(&single, json!({"ReplicaRegion": "eu-west-2"})), "UnsupportedOperation");
    let key = create(&mut account, json!({"MultiRegion": true}));
    account.ok("kms:EnableKeyRotation", key.clone());
    let replicate = with(&key, json!({"ReplicaRegion": "eu-west-2"}));
    assert_eq!(account.ok("kms:ReplicateKey", replicate.clone())["ReplicaKeyMetadata"]["KeyState"], "Creating");
    account.refuses("kms:ReplicateKey", replicate, "AlreadyExistsException");
    assert_eq!(account.ok("kms:ScheduleKeyDeletion", key.clone())["KeyState"], "PendingReplicaDeletion");

    account.place.region = "eu-west-2".into();
    account.wait("60d");
    assert_eq!(state(&mut account, &key), "Enabled");
    assert_eq!(account.ok("kms:GetKeyRotationStatus", key.clone())["KeyRotationEnabled"], true);
    account.ok("kms:ScheduleKeyDeletion", key.clone());
    account.place.region = "eu-west-1".into();
    account.wait("31d");
    assert_eq!(state(&mut account, &key), "PendingDeletion");
    account.wait("30d");
    account.refuses("kms:DescribeKey", key, "NotFoundException");
}

#[test]
fn an_external_key_works_only_while_it_has_material() {
    let mut account = Account::new();
    let key = create(&mut account, json!({"Origin": "EXTERNAL"}));
    account.refuses("kms:EnableKey", key.clone(), "KMSInvalidStateException");
    let wrapping = with(&key, json!({"WrappingAlgorithm": "RSAES_OAEP_SHA_256", "WrappingKeySpec": "RSA_2048"}));
    let given = account.ok("kms:GetParametersForImport", wrapping);
    let import = with(&key, json!({"EncryptedKeyMaterial": "aGk=", "ImportToken": given["ImportToken"]}));
    account.refuses("kms:ImportKeyMaterial", import.clone(), "ValidationException: A validTo date must be set");
    let import = with(&import, json!({"ValidTo": given["ParametersValidTo"]}));
    account.refuses("kms:ImportKeyMaterial", with(&import, json!({"ImportToken": "aGk="})), "InvalidImportToken");
    account.ok("kms:ImportKeyMaterial", import);
    assert_eq!(state(&mut account, &key), "Enabled");
    account.wait("25h");
    assert_eq!(state(&mut account, &key), "PendingImport");
}

#[test]
fn sharing_and_lockout_are_dangers() {
    let place = Place { account: ACCOUNT.into(), region: "eu-west-1".into() };
    let is_danger = |input: Value| kms::SERVICE.dangers.iter().any(|danger| (danger.when)(&input, &place));
    assert!(is_danger(json!({"BypassPolicyLockoutSafetyCheck": true})));
    assert!(is_danger(json!({"Policy": policy("999999999999", "kms:*")})));
    assert!(is_danger(json!({"GranteePrincipal": "arn:aws:iam::999999999999:role/reader"})));
    assert!(!is_danger(json!({"Policy": policy(ACCOUNT, "kms:*"), "BypassPolicyLockoutSafetyCheck": false})));
    assert!(!is_danger(json!({"GranteePrincipal": format!("arn:aws:iam::{ACCOUNT}:role/reader")})));
}
