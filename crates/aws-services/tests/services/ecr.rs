use chaos_aws_services::path::{merged, texts};
use chaos_aws_services::services::ecr::repository;
use serde_json::{Value, json};

use crate::account::Account;

/// Of the bytes `abc`.
const DIGEST: &str = "sha256:ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";

fn app(members: Value) -> Value {
    merged(json!({"repositoryName": "app"}), &members)
}

fn image(tag: &str, build: u32) -> Value {
    let manifest = json!({"schemaVersion": 2, "layers": [{"digest": DIGEST}], "annotations": {"build": build}});
    app(json!({"imageTag": tag, "imageManifest": manifest.to_string()}))
}

fn upload_layer(account: &mut Account) {
    let id = account.ok("ecr:InitiateLayerUpload", app(json!({})))["uploadId"].take();
    account.ok(
        "ecr:UploadLayerPart",
        app(json!({"uploadId": id, "partFirstByte": 0, "partLastByte": 2, "layerPartBlob": "YWJj"})),
    );
    account.ok("ecr:CompleteLayerUpload", app(json!({"uploadId": id, "layerDigests": [DIGEST]})));
}

#[test]
fn a_repository_with_images_is_deleted_only_by_force() {
    let mut account = Account::new();
    account.example("ecr_repository", "app");
    account.refuses("ecr:CreateRepository", app(json!({})), "RepositoryAlreadyExistsException");
    account.refuses("ecr:PutImage", image("v1", 1), "LayersNotFoundException");
    upload_layer(&mut account);
    account.ok("ecr:PutImage", image("v1", 1));
    account.ok("ecr:PutImage", image("latest", 1));
    account.ok("ecr:BatchDeleteImage", app(json!({"imageIds": [{"imageTag": "latest"}]})));
    let details = account.ok("ecr:DescribeImages", app(json!({})))["imageDetails"][0].take();
    assert_eq!(json!([details["imageTags"], details["imageSizeInBytes"]]), json!([["v1"], 3]));
    account.refuses("ecr:DescribeImages", app(json!({"imageIds": [{"imageTag": "latest"}]})), "ImageNotFoundException");
    account.refuses("ecr:DeleteRepository", app(json!({})), "RepositoryNotEmptyException");
    account.ok("ecr:DeleteRepository", app(json!({"force": true})));
    account.refuses("ecr:DescribeRepositories", json!({"repositoryNames": ["app"]}), "RepositoryNotFoundException");
}

#[test]
fn an_immutable_tag_moves_only_if_it_is_excluded() {
    let mut account = Account::new();
    let mut settings = app(json!({"imageTagMutability": "IMMUTABLE_WITH_EXCLUSION"}));
    account.refuses("ecr:CreateRepository", settings.clone(), "InvalidParameterException");
    settings["imageTagMutabilityExclusionFilters"] = json!([{"filterType": "WILDCARD", "filter": "dev-*"}]);
    account.ok("ecr:CreateRepository", settings);
    upload_layer(&mut account);
    account.ok("ecr:PutImage", image("v1", 1));
    account.refuses("ecr:PutImage", image("v1", 1), "ImageAlreadyExistsException");
    account.refuses("ecr:PutImage", image("v1", 2), "ImageTagAlreadyExistsException");
    account.ok("ecr:PutImage", image("dev-a", 2));
    account.ok("ecr:PutImage", image("dev-a", 3));
    let untagged = account.ok("ecr:ListImages", app(json!({"filter": {"tagStatus": "UNTAGGED"}})));
    assert_eq!(texts(&untagged, "imageIds.imageDigest").len(), 1);
}

#[test]
fn policies_are_checked_and_must_exist_to_be_deleted() {
    let mut account = Account::new();
    account.example("ecr_repository", "app");
    let rule = |priority: u32, status: &str| {
        let selection = json!({"tagStatus": status, "countType": "imageCountMoreThan", "countNumber": 5});
        json!({"rulePriority": priority, "selection": selection, "action": {"type": "expire"}})
    };
    let put = |rules: &Value| app(json!({"lifecyclePolicyText": format!("{:#}", json!({"rules": rules}))}));
    for rules in [
        json!([rule(1, "tagged")]),
        json!([rule(1, "any"), rule(2, "untagged")]),
        json!([rule(1, "untagged"), rule(1, "any")]),
    ] {
        account.refuses(
            "ecr:PutLifecyclePolicy",
            put(&rules),
            "InvalidParameterException: Invalid parameter at 'lifecyclePolicyText'",
        );
    }
    let rules = json!([rule(1, "untagged"), rule(2, "any")]);
    account.ok("ecr:PutLifecyclePolicy", put(&rules));
    let kept = account.ok("ecr:DeleteLifecyclePolicy", app(json!({})));
    assert_eq!(kept["lifecyclePolicyText"], json!({"rules": rules}).to_string());
    account.refuses("ecr:DeleteLifecyclePolicy", app(json!({})), "LifecyclePolicyNotFoundException");
    account.refuses("ecr:SetRepositoryPolicy", app(json!({"policyText": "{}"})), "InvalidParameterException");
    account.refuses("ecr:DeleteRepositoryPolicy", app(json!({})), "RepositoryPolicyNotFoundException");
    account.refuses("ecr:DeleteRegistryPolicy", json!({}), "RegistryPolicyNotFoundException");
}

#[test]
fn a_namesake_in_another_registry_is_another_repository() {
    let place = Account::new().place;
    let named = |registry: &str| repository::KIND.id.first_in(&app(json!({"registryId": registry})), &place);
    assert_eq!([named(&place.account), named("210987654321")], [Some("app".into()), None]);
}

#[test]
fn a_cache_rule_needs_a_known_upstream_and_its_credentials() {
    let mut account = Account::new();
    let rule = |url: &str| json!({"ecrRepositoryPrefix": "cache", "upstreamRegistryUrl": url});
    account.refuses(
        "ecr:CreatePullThroughCacheRule",
        rule("example.com"),
        "UnsupportedUpstreamRegistryException: The upstream",
    );
    account.refuses(
        "ecr:CreatePullThroughCacheRule",
        rule("ghcr.io"),
        "UnsupportedUpstreamRegistryException: The specified",
    );
    assert_eq!(account.ok("ecr:CreatePullThroughCacheRule", rule("quay.io"))["upstreamRegistry"], "quay");
    account.refuses("ecr:CreatePullThroughCacheRule", rule("quay.io"), "PullThroughCacheRuleAlreadyExistsException");
}
