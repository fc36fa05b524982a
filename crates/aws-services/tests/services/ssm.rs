use chaos_aws_services::ec2::stock::IMAGES;
use chaos_aws_services::path;
use serde_json::{Value, json};

use crate::account::Account;

fn put(name: &str, more: Value) -> Value {
    path::merged(json!({"Name": name, "Type": "String", "Value": "1"}), &more)
}

fn value(account: &mut Account, name: &str) -> Value {
    account.ok("ssm:GetParameter", json!({"Name": name, "WithDecryption": true}))["Parameter"]["Value"].take()
}

#[test]
fn a_parameter_is_overwritten_only_when_asked_and_keeps_its_tags_and_history() {
    let (mut account, tags) = (Account::new(), json!([{"Key": "team", "Value": "blue"}]));
    account.ok("ssm:PutParameter", put("app", json!({"Tags": tags, "AllowedPattern": "[0-9]"})));
    account.refuses("ssm:PutParameter", put("/app", json!({})), "ParameterAlreadyExists");
    account.refuses(
        "ssm:PutParameter",
        put("app", json!({"Overwrite": true, "Tags": tags})),
        "ValidationException: Invalid",
    );
    account.refuses(
        "ssm:PutParameter",
        put("app", json!({"Overwrite": true, "Value": "22"})),
        "ParameterPatternMismatch",
    );
    assert_eq!(account.ok("ssm:PutParameter", put("app", json!({"Overwrite": true, "Value": "2"})))["Version"], 2);
    assert_eq!([value(&mut account, "app:1"), value(&mut account, "/app")], ["1", "2"]);
    account.refuses("ssm:GetParameter", json!({"Name": "app:3"}), "ParameterVersionNotFound");
    let tagged = |kind: &str| json!({"ResourceType": kind, "ResourceId": "app"});
    assert_eq!(account.ok("ssm:ListTagsForResource", tagged("Parameter"))["TagList"], tags);
    account.refuses("ssm:ListTagsForResource", tagged("Document"), "InvalidResourceId");
    let deleted = account.ok("ssm:DeleteParameters", json!({"Names": ["app", "other"]}));
    assert_eq!(deleted, json!({"DeletedParameters": ["app"], "InvalidParameters": ["other"]}));
}

#[test]
fn names_sizes_and_tiers_keep_to_aws_rules() {
    let mut account = Account::new();
    for (name, code) in
        [("/aws/mine", "AccessDenied"), ("a/b", "Validation"), ("/a//b", "Validation"), ("SSM-x", "Validation")]
    {
        account.refuses("ssm:PutParameter", put(name, json!({})), code);
    }
    account.refuses("ssm:PutParameter", put(&"/a".repeat(16), json!({})), "HierarchyLevelLimitExceeded");
    account.refuses(
        "ssm:PutParameter",
        put("big", json!({"Value": "x".repeat(5000)})),
        "ValidationException: Standard tier",
    );
    let intelligent = put("big", json!({"Value": "x".repeat(5000), "Tier": "Intelligent-Tiering"}));
    assert_eq!(account.ok("ssm:PutParameter", intelligent)["Tier"], "Advanced");
    account.refuses(
        "ssm:PutParameter",
        put("big", json!({"Overwrite": true, "Tier": "Standard"})),
        "ValidationException: This",
    );
}

#[test]
fn a_path_is_read_one_level_deep_or_whole() {
    let mut account = Account::new();
    for name in ["/app/a", "/app/db/b", "/apple/c"] {
        account.ok("ssm:PutParameter", put(name, json!({})));
    }
    let mut names = |input| path::texts(&account.ok("ssm:GetParametersByPath", input), "Parameters.Name");
    assert_eq!(names(json!({"Path": "/app/"})), ["/app/a"]);
    assert_eq!(names(json!({"Path": "/app", "Recursive": true})), ["/app/a", "/app/db/b"]);
}

#[test]
fn a_secure_value_needs_asking_for_and_a_working_key() {
    let mut account = Account::new();
    let (key, _) = account.example("kms_key", "app");
    account.refuses(
        "ssm:PutParameter",
        put("app", json!({"Type": "SecureString", "KeyId": "alias/none"})),
        "InvalidKeyId",
    );
    account.ok("ssm:PutParameter", put("app", json!({"Type": "SecureString", "KeyId": key})));
    assert_eq!(value(&mut account, "app"), "1");
    account.ok("kms:DisableKey", json!({"KeyId": key}));
    account.refuses("ssm:GetParameter", json!({"Name": "app", "WithDecryption": true}), "InvalidKeyId");
    assert_ne!(account.ok("ssm:GetParameter", json!({"Name": "app"}))["Parameter"]["Value"], "1");
}

#[test]
fn an_image_parameter_appears_late_and_only_for_an_image() {
    let mut account = Account::new();
    let image = value(&mut account, "/aws/service/ami-amazon-linux-latest/al2023-ami-kernel-default-x86_64");
    let of = |value: &Value| json!({"DataType": "aws:ec2:image", "Value": value, "Overwrite": true});
    account.ok("ssm:PutParameter", put("good", of(&image)));
    account.refuses("ssm:GetParameter", json!({"Name": "good"}), "ParameterNotFound");
    account.wait("1m");
    for name in ["good", "bad"] {
        account.ok("ssm:PutParameter", put(name, of(&json!("nothing"))));
    }
    account.wait("1m");
    assert_eq!(value(&mut account, "good"), image);
    account.refuses("ssm:GetParameter", json!({"Name": "bad"}), "ParameterNotFound");
}

#[test]
fn a_document_has_versions_and_cannot_go_while_it_is_shared() {
    let mut account = Account::new();
    let text = |command: &str| {
        format!(
            "schemaVersion: '2.2'\nmainSteps: [{{action: 'aws:runShellScript', name: run, inputs: {{runCommand: [{command}]}}}}]"
        )
    };
    let version = |command| json!({"Name": "app", "DocumentFormat": "YAML", "Content": text(command)});
    account.refuses("ssm:CreateDocument", json!({"Name": "app", "Content": text("ls")}), "InvalidDocumentContent");
    account.refuses(
        "ssm:CreateDocument",
        json!({"Name": "app", "Content": r#"{"schemaVersion": "9"}"#}),
        "InvalidDocumentSchema",
    );
    account.ok("ssm:CreateDocument", version("ls"));
    account.refuses("ssm:CreateDocument", version("ls"), "DocumentAlreadyExists");
    account.refuses("ssm:UpdateDocument", version("ls"), "DuplicateDocumentContent");
    account.ok("ssm:UpdateDocument", version("pwd"));
    let default = account.ok("ssm:GetDocument", json!({"Name": "app"}));
    let as_json: Value = serde_json::from_str(default["Content"].as_str().unwrap()).unwrap();
    assert_eq!(path::texts(&as_json, "mainSteps.inputs.runCommand"), ["ls"]);
    account.refuses("ssm:DeleteDocument", json!({"Name": "app", "DocumentVersion": "1"}), "InvalidDocumentOperation");

    let sharing = |change: &str| json!({"Name": "app", "PermissionType": "Share", change: ["999999999999"]});
    account.ok("ssm:ModifyDocumentPermission", sharing("AccountIdsToAdd"));
    account.refuses("ssm:DeleteDocument", json!({"Name": "app"}), "InvalidDocumentOperation");
    account.ok("ssm:ModifyDocumentPermission", sharing("AccountIdsToRemove"));
    account.ok("ssm:DeleteDocument", json!({"Name": "app"}));
}

#[test]
fn public_parameters_name_the_stock_images_of_their_region() {
    let mut account = Account::new();
    let mut public = |name: &str| value(&mut account, &format!("/aws/service/{name}")).as_str().unwrap().to_owned();
    let id = public("ecs/optimized-ami/amazon-linux-2023/arm64/recommended/image_id");
    let facts: Value = serde_json::from_str(&public("ecs/optimized-ami/amazon-linux-2023/arm64/recommended")).unwrap();
    assert_eq!(facts["image_id"], id);
    let image = IMAGES.iter().find(|image| image.id("eu-west-1") == id).unwrap();
    assert_eq!((image.architecture, &image.name[..14]), ("arm64", "al2023-ami-ecs"));
    assert!(
        public("eks/optimized-ami/1.33/amazon-linux-2023/x86_64/standard/recommended/release_version")
            .starts_with("1.33.")
    );
    assert!(public("aws-for-fluent-bit/stable").ends_with("/aws-for-fluent-bit:stable"));
    account.refuses("ssm:GetParameter", json!({"Name": "/aws/service/unheard/of"}), "NotModelled");
    assert_eq!(account.ok("ssm:DescribeParameters", json!({}))["Parameters"], json!([]));
}
