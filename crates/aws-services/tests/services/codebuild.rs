use chaos_aws_services::path::merged;
use chaos_aws_services::services::codebuild::project;
use serde_json::{Value, json};

use crate::account::Account;

fn with_project() -> (Account, impl Fn(Value) -> Value) {
    let mut account = Account::new();
    account.example("codebuild_project", "app");
    (account, |more| merged(json!({"name": "app"}), &more))
}

#[test]
fn an_update_is_checked() {
    let (mut account, update) = with_project();
    for (wrong, expected) in [
        (json!({"serviceRole": "arn:aws:iam::123456789012:role/absent"}), "CodeBuild is not authorized to perform"),
        (json!({"artifacts": {"type": "CODEPIPELINE"}}), "Invalid input: when using CodePipeline"),
        (json!({"source": {"type": "GITHUB"}}), "Project source location is required"),
        (json!({"vpcConfig": {"subnets": ["subnet-0123456789abcdef0"]}}), "The subnet"),
    ] {
        account.refuses("codebuild:UpdateProject", update(wrong), &format!("InvalidInputException: {expected}"));
    }
}

#[test]
fn an_update_with_tags_replaces_them_and_one_without_leaves_them() {
    let (mut account, update) = with_project();
    let tags = |key| json!([{"key": key, "value": "v"}]);
    for more in [json!({"tags": tags("a")}), json!({"tags": tags("b")}), json!({"description": "new"})] {
        account.ok("codebuild:UpdateProject", update(more));
    }
    assert_eq!(account.read(&project::KIND, "app").unwrap()["tags"], tags("b"));
}

#[test]
fn a_project_has_one_webhook_and_only_for_a_repository() {
    let (mut account, update) = with_project();
    let hook = json!({"projectName": "app"});
    account.refuses("codebuild:CreateWebhook", hook.clone(), "InvalidInputException");
    account.ok(
        "codebuild:UpdateProject",
        update(json!({"source": {"type": "GITHUB", "location": "https://example.com/a"}})),
    );
    account.ok("codebuild:CreateWebhook", hook.clone());
    account.refuses("codebuild:CreateWebhook", hook.clone(), "ResourceAlreadyExistsException");
    account.ok("codebuild:DeleteWebhook", hook.clone());
    account.refuses("codebuild:DeleteWebhook", hook, "ResourceNotFoundException");
}
