use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use chaos_aws_services::catalogue::Target;
use chaos_aws_services::path::{merged, texts};
use chaos_aws_services::services::s3;
use serde_json::{Value, json};

use crate::account::Account;

fn with_bucket() -> Account {
    let mut account = Account::new();
    account.example("s3_bucket", "app");
    account
}

fn app(input: Value) -> Value {
    merged(json!({"Bucket": "app"}), &input)
}

fn located(region: &str) -> Value {
    app(json!({"CreateBucketConfiguration": {"LocationConstraint": region}}))
}

fn versioning(status: &str) -> Value {
    app(json!({"VersioningConfiguration": {"Status": status}}))
}

fn put(account: &mut Account, key: &str, body: &str) -> Value {
    account.ok("s3:PutObject", app(json!({"Key": key, "Body": STANDARD.encode(body)})))
}

fn policy(statement: Value) -> Value {
    let usual =
        json!({"Effect": "Allow", "Principal": "*", "Action": "s3:GetObject", "Resource": "arn:aws:s3:::app/*"});
    app(json!({"Policy": json!({"Version": "2012-10-17", "Statement": [merged(usual, &statement)]}).to_string()}))
}

#[test]
fn a_name_is_taken_in_every_region_and_stays_so_for_a_while() {
    let mut account = with_bucket();
    account.refuses("s3:CreateBucket", located("eu-west-1"), "BucketAlreadyOwnedByYou");
    account.refuses("s3:CreateBucket", json!({"Bucket": "other"}), "IllegalLocationConstraintException");
    account.refuses("s3:CreateBucket", json!({"Bucket": "Under_score"}), "InvalidBucketName");
    account.refuses("s3:HeadBucket", app(json!({"ExpectedBucketOwner": "111122223333"})), "AccessDenied");
    account.place.region = "us-east-1".into();
    account.refuses("s3:CreateBucket", app(json!({})), "BucketAlreadyOwnedByYou");
    account.refuses("s3:DeleteBucket", app(json!({})), "PermanentRedirect");
    assert_eq!(account.ok("s3:GetBucketLocation", app(json!({})))["LocationConstraint"], "eu-west-1");
    account.place.region = "eu-west-1".into();
    account.ok("s3:DeleteBucket", app(json!({})));
    account.place.region = "us-east-1".into();
    account.refuses("s3:CreateBucket", app(json!({})), "OperationAborted");
    account.wait("1h");
    account.ok("s3:CreateBucket", app(json!({})));
}

#[test]
fn the_first_region_adopts_a_bucket_unless_the_create_has_tags() {
    let mut account = Account::new();
    account.place.region = "us-east-1".into();
    account.refuses("s3:CreateBucket", located("us-east-1"), "InvalidLocationConstraint");
    account.ok("s3:CreateBucket", app(json!({"ObjectOwnership": "ObjectWriter", "ACL": "log-delivery-write"})));
    put(&mut account, "kept", "");
    account.ok("s3:CreateBucket", app(json!({})));
    account.ok("s3:HeadObject", app(json!({"Key": "kept"})));
    assert_eq!(texts(&account.ok("s3:GetBucketAcl", app(json!({}))), "Grants.Permission"), ["FULL_CONTROL"]);
    let tagged = app(json!({"CreateBucketConfiguration": {"Tags": [{"Key": "team", "Value": "blue"}]}}));
    account.refuses("s3:CreateBucket", tagged, "BucketAlreadyOwnedByYou");
}

#[test]
fn a_new_bucket_has_no_acls_and_blocks_public_access() {
    let mut account = with_bucket();
    let ownership = |kind: &str| app(json!({"OwnershipControls": {"Rules": [{"ObjectOwnership": kind}]}}));
    account.refuses("s3:PutBucketAcl", app(json!({"ACL": "private"})), "AccessControlListNotSupported");
    account.ok("s3:PutBucketOwnershipControls", ownership("ObjectWriter"));
    account.refuses("s3:PutBucketAcl", app(json!({"ACL": "public-read"})), "AccessDenied");
    account.refuses("s3:PutBucketPolicy", policy(json!({})), "AccessDenied");
    account.ok("s3:DeletePublicAccessBlock", app(json!({})));
    account.ok("s3:PutBucketAcl", app(json!({"ACL": "public-read"})));
    account.ok("s3:PutBucketPolicy", policy(json!({})));
    account.refuses("s3:PutBucketOwnershipControls", ownership("BucketOwnerEnforced"), "InvalidBucketAclWithObject");
    let block =
        json!({"AccountId": account.place.account, "PublicAccessBlockConfiguration": {"BlockPublicPolicy": true}});
    account.ok("s3control:PutPublicAccessBlock", block);
    account.refuses("s3:PutBucketPolicy", policy(json!({})), "AccessDenied");
}

#[test]
fn a_policy_is_checked_and_normalised() {
    let mut account = with_bucket();
    for (statement, message) in [
        (json!({"Resource": "arn:aws:s3:::other/*"}), "Policy has invalid resource"),
        (json!({"Resource": "arn:aws:s3:::app"}), "Action does not apply"),
        (json!({"Action": "sqs:*"}), "Policy has invalid action"),
        (json!({"Principal": {"AWS": "nobody"}}), "Invalid principal"),
    ] {
        account.refuses("s3:PutBucketPolicy", policy(statement), &format!("MalformedPolicy: {message}"));
    }
    account.ok("s3:PutBucketPolicy", policy(json!({"Principal": {"AWS": ["111122223333"]}})));
    let normal = policy(json!({"Principal": {"AWS": "arn:aws:iam::111122223333:root"}}));
    assert_eq!(account.ok("s3:GetBucketPolicy", app(json!({})))["Policy"], normal["Policy"]);
}

#[test]
fn settings_need_what_they_refer_to() {
    let mut account = with_bucket();
    let logging = app(json!({"BucketLoggingStatus": {"LoggingEnabled": {"TargetBucket": "copy", "TargetPrefix": ""}}}));
    account.refuses("s3:PutBucketLogging", logging, "InvalidTargetBucketForLogging");
    let rule = json!({"Status": "Enabled", "Prefix": "", "Destination": {"Bucket": "arn:aws:s3:::copy"}});
    let replication = app(json!({"ReplicationConfiguration": {"Role": "role", "Rules": [rule]}}));
    account.refuses("s3:PutBucketReplication", replication.clone(), "InvalidRequest: Versioning must be");
    account.ok("s3:PutBucketVersioning", versioning("Enabled"));
    account.example("s3_bucket", "copy");
    account.refuses("s3:PutBucketReplication", replication.clone(), "InvalidRequest: Destination bucket must have");
    account.ok("s3:PutBucketVersioning", merged(versioning("Enabled"), &json!({"Bucket": "copy"})));
    account.ok("s3:PutBucketReplication", replication);
    account.refuses("s3:PutBucketVersioning", versioning("Suspended"), "InvalidBucketState");
}

#[test]
fn a_notification_needs_a_destination_that_lets_s3_in() {
    let mut account = with_bucket();
    let (_, queue) = account.example("sqs_queue", "events");
    let target = json!({"QueueArn": queue, "Events": ["s3:ObjectCreated:*"]});
    let sending = |targets: Value| app(json!({"NotificationConfiguration": {"QueueConfigurations": targets}}));
    let action = "s3:PutBucketNotificationConfiguration";
    account.refuses(action, sending(json!([target])), "InvalidArgument: Unable to validate");
    let open = json!({"Principal": {"Service": "s3.amazonaws.com"}, "Action": "sqs:SendMessage", "Resource": queue});
    let url = account.ok("sqs:GetQueueUrl", json!({"QueueName": "events"}));
    account.ok("sqs:SetQueueAttributes", merged(url, &json!({"Attributes": {"Policy": policy(open)["Policy"]}})));
    account.ok(action, sending(json!([target])));
    account.refuses(action, sending(json!([target, target])), "InvalidArgument: Configuration is ambiguously");
}

#[test]
fn a_lifecycle_rule_must_do_something_in_a_possible_order() {
    let mut account = with_bucket();
    let rules = |actions: Value| {
        app(
            json!({"LifecycleConfiguration": {"Rules": [merged(json!({"Status": "Enabled", "Filter": {}}), &actions)]}}),
        )
    };
    let action = "s3:PutBucketLifecycleConfiguration";
    account.refuses(action, rules(json!({})), "InvalidRequest: At least one action");
    let expiring =
        |days: u32| json!({"Expiration": {"Days": days}, "Transitions": [{"Days": 30, "StorageClass": "GLACIER"}]});
    account.refuses(action, rules(expiring(30)), "InvalidArgument: 'Days' in the Expiration action");
    account.ok(action, rules(expiring(31)));
    let shown = account.ok("s3:GetBucketLifecycleConfiguration", app(json!({})));
    assert_eq!(texts(&shown, "Rules.ID").len(), 1);
    assert_eq!(shown["TransitionDefaultMinimumObjectSize"], "all_storage_classes_128K");
}

#[test]
fn an_object_keeps_its_bytes_and_obeys_conditions() {
    let mut account = with_bucket();
    assert_eq!(put(&mut account, "a b", "hello")["ETag"], "\"5d41402abc4b2a76b9719d911017c592\"");
    account.refuses("s3:PutObject", app(json!({"Key": "a b", "IfNoneMatch": "*"})), "PreconditionFailed");
    account.ok("s3:CopyObject", app(json!({"Key": "copy", "CopySource": "app/a%20b"})));
    let part = account.ok("s3:GetObject", app(json!({"Key": "copy", "Range": "bytes=1-2"})));
    assert_eq!((&part["Body"], &part["ContentRange"]), (&json!(STANDARD.encode("el")), &json!("bytes 1-2/5")));
    account.refuses("s3:GetObject", app(json!({"Key": "copy", "Range": "bytes=9-"})), "InvalidRange");
    account.refuses("s3:DeleteBucket", app(json!({})), "BucketNotEmpty");
}

#[test]
fn a_delete_marker_hides_an_object_and_keeps_its_bucket() {
    let mut account = with_bucket();
    account.ok("s3:PutBucketVersioning", versioning("Enabled"));
    let first = put(&mut account, "key", "one")["VersionId"].clone();
    let marker = account.ok("s3:DeleteObject", app(json!({"Key": "key"})))["VersionId"].clone();
    account.refuses("s3:GetObject", app(json!({"Key": "key"})), "NoSuchKey");
    assert_eq!(account.ok("s3:ListObjectsV2", app(json!({})))["KeyCount"], 0);
    account.ok("s3:DeleteObject", app(json!({"Key": "key", "VersionId": first})));
    account.refuses("s3:DeleteBucket", app(json!({})), "BucketNotEmpty");
    account.ok("s3:DeleteObject", app(json!({"Key": "key", "VersionId": marker})));
    account.ok("s3:DeleteBucket", app(json!({})));
}

#[test]
fn listings_fold_keys_and_go_on_after_a_deleted_marker() {
    let mut account = with_bucket();
    account.ok("s3:PutBucketVersioning", versioning("Enabled"));
    let ids = ["a", "a", "b/1", "b/2", "c"].map(|key| put(&mut account, key, "")["VersionId"].clone());
    let first = account.ok("s3:ListObjectsV2", app(json!({"Delimiter": "/", "MaxKeys": 2})));
    assert_eq!([texts(&first, "Contents.Key"), texts(&first, "CommonPrefixes.Prefix")], [["a"], ["b/"]]);
    let rest = app(json!({"Delimiter": "/", "ContinuationToken": first["NextContinuationToken"]}));
    let last = account.ok("s3:ListObjectsV2", rest);
    assert_eq!((&last["Contents"][0]["Key"], &last["KeyCount"]), (&json!("c"), &json!(1)));

    assert_eq!(account.ok("s3:ListObjectVersions", app(json!({"MaxKeys": 1})))["NextVersionIdMarker"], ids[1]);
    account.ok("s3:DeleteObject", app(json!({"Key": "a", "VersionId": ids[1]})));
    let after = account.ok("s3:ListObjectVersions", app(json!({"KeyMarker": "a", "VersionIdMarker": ids[1]})));
    assert_eq!(texts(&after, "Versions.Key"), ["a", "b/1", "b/2", "c"]);
}

#[test]
fn an_upload_joins_parts_that_are_large_enough() {
    let mut account = with_bucket();
    let id = account.ok("s3:CreateMultipartUpload", app(json!({"Key": "big"})))["UploadId"].clone();
    let of_upload = |input: Value| merged(app(json!({"Key": "big", "UploadId": id})), &input);
    let mut part = |number: u8, size: usize| {
        let input = of_upload(json!({"PartNumber": number, "Body": STANDARD.encode(vec![number; size])}));
        json!({"PartNumber": number, "ETag": account.ok("s3:UploadPart", input)["ETag"]})
    };
    let (large, small, last) = (part(1, 5 << 20), part(2, 1), part(3, 1));
    let joining = |parts: [&Value; 2]| of_upload(json!({"MultipartUpload": {"Parts": parts}}));
    account.refuses("s3:CompleteMultipartUpload", joining([&small, &last]), "EntityTooSmall");
    account.refuses("s3:CompleteMultipartUpload", joining([&last, &large]), "InvalidPartOrder");
    let made = account.ok("s3:CompleteMultipartUpload", joining([&large, &last]));
    assert!(made["ETag"].as_str().unwrap().ends_with("-2\""));
    let end = account.ok("s3:GetObject", app(json!({"Key": "big", "Range": "bytes=-2"})));
    assert_eq!(end["Body"], STANDARD.encode([1, 3]));
    account.refuses("s3:AbortMultipartUpload", of_upload(json!({})), "NoSuchUpload");
}

fn empty_as_declared(account: &mut Account) {
    let (kind, place) = (&s3::bucket::KIND, account.place.clone());
    let target = Target { kind, id: "app", place: &place, description: &Value::Null };
    for clear in kind.delete.first {
        let page = account.of(kind, clear.list, target.input()).unwrap();
        (clear.inputs)(&target, &page)
            .into_iter()
            .for_each(|input| drop(account.of(kind, clear.remove, input).unwrap()));
    }
}

#[test]
fn the_declared_emptying_gets_past_every_lock_but_compliance_mode() {
    let mut account = with_bucket();
    account.ok("s3:PutBucketVersioning", versioning("Enabled"));
    for mode in ["GOVERNANCE", "COMPLIANCE"] {
        let lock = json!({"ObjectLockEnabled": "Enabled", "Rule": {"DefaultRetention": {"Mode": mode, "Days": 1}}});
        account.ok("s3:PutObjectLockConfiguration", app(json!({"ObjectLockConfiguration": lock})));
        let made = account.ok("s3:PutObject", app(json!({"Key": mode, "ObjectLockLegalHoldStatus": "ON"})));
        account.refuses("s3:DeleteObject", app(json!({"Key": mode, "VersionId": made["VersionId"]})), "AccessDenied");
    }
    account.ok("s3:CreateMultipartUpload", app(json!({"Key": "unfinished"})));
    empty_as_declared(&mut account);
    assert_eq!(texts(&account.ok("s3:ListObjectVersions", app(json!({}))), "Versions.Key"), ["COMPLIANCE"]);
    assert_eq!(texts(&account.ok("s3:ListMultipartUploads", app(json!({}))), "Uploads.Key"), [""; 0]);
    account.wait("25h");
    empty_as_declared(&mut account);
    account.ok("s3:DeleteBucket", app(json!({})));
}

#[test]
fn sharing_and_lasting_locks_are_dangers() {
    let place = Account::new().place;
    let is_danger = |action: &str, input: Value| {
        let mut dangers = s3::SERVICE.dangers.iter();
        dangers.any(|own| wildmatch::WildMatch::new(own.action).matches(action) && (own.when)(&input, &place))
    };
    let denial = |condition: Value| policy(json!({"Effect": "Deny", "Action": "s3:*", "Condition": condition}));
    assert!(is_danger("PutBucketPolicy", policy(json!({}))));
    assert!(is_danger("PutBucketPolicy", denial(json!({"StringNotEquals": {"aws:SourceVpce": "vpce-1"}}))));
    assert!(!is_danger("PutBucketPolicy", denial(json!({"Bool": {"aws:SecureTransport": "false"}}))));
    assert!(is_danger("PutObject", json!({"ACL": "public-read"})));
    assert!(is_danger("PutBucketAcl", json!({"GrantRead": "id=\"abc\""})));
    assert!(!is_danger("PutBucketAcl", json!({"ACL": "log-delivery-write"})));
    assert!(is_danger("PutObjectRetention", json!({"Retention": {"Mode": "COMPLIANCE"}})));
    assert!(!is_danger("PutObjectRetention", json!({"Retention": {"Mode": "GOVERNANCE"}})));
}

#[test]
fn a_directory_bucket_is_listed_apart_has_no_versions_and_is_kept_by_an_upload() {
    let mut account = Account::new();
    let (name, _) = account.example("s3_directory_bucket", "app");
    let scratch = |input: Value| merged(input, &json!({"Bucket": name}));
    assert_eq!(texts(&account.ok("s3:ListBuckets", json!({})), "Buckets.Name"), [""; 0]);
    account.refuses("s3:PutBucketVersioning", scratch(versioning("Enabled")), "NotImplemented");
    let upload = account.ok("s3:CreateMultipartUpload", scratch(json!({"Key": "big"})));
    account.refuses("s3:DeleteBucket", scratch(json!({})), "BucketNotEmpty");
    account.ok("s3:AbortMultipartUpload", scratch(json!({"Key": "big", "UploadId": upload["UploadId"]})));
    account.ok("s3:DeleteBucket", scratch(json!({})));
}
