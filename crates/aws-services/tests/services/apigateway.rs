use base64::prelude::*;
use chaos_aws_services::path::{merged, text, texts};
use serde_json::{Value, json};

use crate::account::Account;

/// An account with one REST API, which every call names.
struct Api {
    account: Account,
    id: String,
    root: Value,
}

impl Api {
    fn new() -> Self {
        let mut account = Account::new();
        let mut made = account.ok("apigateway:CreateRestApi", json!({"name": "shop"}));
        Self { account, id: text(&made, "id").unwrap(), root: made["rootResourceId"].take() }
    }

    #[track_caller]
    fn ok(&mut self, action: &str, input: Value) -> Value {
        self.account.ok(&format!("apigateway:{action}"), merged(input, &json!({"restApiId": self.id})))
    }

    #[track_caller]
    fn refuses(&mut self, action: &str, input: Value, expected: &str) {
        self.account.refuses(&format!("apigateway:{action}"), merged(input, &json!({"restApiId": self.id})), expected);
    }

    /// Names `GET /`.
    fn method(&self, more: Value) -> Value {
        merged(json!({"resourceId": self.root, "httpMethod": "GET"}), &more)
    }

    /// With a stage `live`.
    fn deployed() -> Self {
        let mut api = Self::new();
        api.ok("PutMethod", api.method(json!({"authorizationType": "NONE"})));
        api.ok("PutIntegration", api.method(json!({"type": "MOCK"})));
        api.ok("CreateDeployment", json!({"stageName": "live"}));
        api
    }
}

fn patch(op: &str, path: &str, value: &str) -> Value {
    json!({"patchOperations": [{"op": op, "path": path, "value": value}]})
}

fn of_stage(patch: Value) -> Value {
    merged(patch, &json!({"stageName": "live"}))
}

#[test]
fn a_deployment_needs_every_method_integrated_and_stays_while_a_stage_points_at_it() {
    let mut api = Api::new();
    api.refuses("CreateDeployment", json!({}), "BadRequestException: The REST API doesn't contain any methods");
    let method = api.method(json!({"authorizationType": "NONE"}));
    api.ok("PutMethod", method.clone());
    api.refuses("PutMethod", method, "ConflictException");
    api.refuses("CreateDeployment", json!({}), "BadRequestException: No integration defined for method");
    api.ok("PutIntegration", api.method(json!({"type": "MOCK"})));
    api.refuses("CreateDeployment", json!({"stageName": "a b"}), "BadRequestException: Stage name");
    let id = api.ok("CreateDeployment", json!({"stageName": "live"}))["id"].take();
    assert_eq!(texts(&api.ok("GetDeployments", json!({})), "items.id").len(), 1);
    api.refuses("DeleteDeployment", json!({"deploymentId": id}), "BadRequestException: Active stages");
    api.ok("DeleteStage", json!({"stageName": "live"}));
    api.ok("DeleteDeployment", json!({"deploymentId": id}));
}

#[test]
fn siblings_differ_and_a_resource_takes_all_below_it_along() {
    let mut api = Api::new();
    let child = |parent: &Value, name| json!({"parentId": parent, "pathPart": name});
    let pets = api.ok("CreateResource", child(&api.root, "pets"))["id"].take();
    api.refuses("CreateResource", child(&api.root, "pets"), "ConflictException");
    let pet = api.ok("CreateResource", child(&pets, "{id}"));
    assert_eq!(pet["path"], "/pets/{id}");
    api.refuses("CreateResource", child(&pets, "{name}"), "BadRequestException: A sibling ({id})");
    let cycle = merged(patch("replace", "/parentId", pet["id"].as_str().unwrap()), &json!({"resourceId": pets}));
    api.refuses("UpdateResource", cycle, "BadRequestException: Resources cannot be cyclical");
    let method = json!({"resourceId": pet["id"], "httpMethod": "GET"});
    api.ok("PutMethod", merged(method.clone(), &json!({"authorizationType": "NONE"})));
    api.ok("DeleteResource", json!({"resourceId": pets}));
    assert_eq!(texts(&api.ok("GetResources", json!({})), "items.path"), ["/"]);
    api.refuses("GetMethod", method, "NotFoundException");
}

#[test]
fn a_patch_is_typed_by_the_model_and_an_unknown_path_is_refused() {
    let mut api = Api::deployed();
    assert_eq!(
        api.ok("UpdateRestApi", patch("replace", "/minimumCompressionSize", "10"))["minimumCompressionSize"],
        10
    );
    assert_eq!(
        api.ok("UpdateRestApi", patch("add", "/binaryMediaTypes/image~1png", ""))["binaryMediaTypes"],
        json!(["image/png"])
    );
    api.refuses("UpdateRestApi", patch("replace", "/colour", "red"), "BadRequestException: Invalid patch path /colour");
    api.refuses("UpdateRestApi", patch("replace", "/id", "other"), "BadRequestException: Invalid patch path /id");
    let stage = api.ok("UpdateStage", of_stage(patch("replace", "/*/*/throttling/burstLimit", "7")));
    let settings = &stage["methodSettings"]["*/*"];
    assert_eq!((&settings["throttlingBurstLimit"], &settings["cacheTtlInSeconds"]), (&json!(7), &json!(300)));
    api.ok("UpdateStage", of_stage(patch("remove", "/*/*", "")));
    api.refuses(
        "UpdateStage",
        of_stage(patch("remove", "/*/*", "")),
        "BadRequestException: Cannot remove method setting",
    );
}

#[test]
fn a_stage_logs_only_once_the_account_has_a_role_that_trusts_the_service() {
    let (mut api, logging) = (Api::deployed(), of_stage(patch("replace", "/*/*/logging/loglevel", "INFO")));
    api.refuses("UpdateStage", logging.clone(), "BadRequestException: CloudWatch Logs role ARN must be set");
    let setting = patch("replace", "/cloudwatchRoleArn", &api.account.place.arn("iam::{account}:role/{id}", "logs"));
    api.account.refuses("apigateway:UpdateAccount", setting.clone(), "BadRequestException: The role ARN");
    let trust =
        json!({"Effect": "Allow", "Action": "sts:AssumeRole", "Principal": {"Service": "apigateway.amazonaws.com"}});
    let trust = json!({"Version": "2012-10-17", "Statement": [trust]}).to_string();
    api.account.ok("iam:CreateRole", json!({"RoleName": "logs", "AssumeRolePolicyDocument": trust}));
    api.account.ok("apigateway:UpdateAccount", setting);
    assert_eq!(api.ok("UpdateStage", logging)["methodSettings"]["*/*"]["loggingLevel"], "INFO");
}

#[test]
fn a_mapping_holds_its_stage_and_api_and_a_stage_holds_its_usage_plan() {
    let mut api = Api::deployed();
    let (domain, _) = api.account.example("api_gateway_domain_name", "api");
    let mapping = json!({"domainName": domain, "stage": "live"});
    assert_eq!(api.ok("CreateBasePathMapping", mapping.clone())["basePath"], "(none)");
    api.refuses("CreateBasePathMapping", mapping, "ConflictException");
    api.refuses("DeleteStage", json!({"stageName": "live"}), "BadRequestException: Deleting stage live failed");
    api.refuses("DeleteRestApi", json!({}), "BadRequestException: Deleting RestApi");
    let plan = json!({"name": "gold", "apiStages": [{"apiId": api.id, "stage": "live"}]});
    let plan = json!({"usagePlanId": api.account.ok("apigateway:CreateUsagePlan", plan)["id"]});
    api.account.refuses("apigateway:DeleteUsagePlan", plan.clone(), "BadRequestException: Cannot delete Usage Plan");
    api.account
        .ok("apigateway:UpdateUsagePlan", merged(patch("remove", "/apiStages", &format!("{}:live", api.id)), &plan));
    api.account.ok("apigateway:DeleteUsagePlan", plan);
}

#[test]
fn a_web_acl_protects_a_stage_that_exists() {
    let mut api = Api::deployed();
    let (_, acl) = api.account.example("wafv2_web_acl", "shield");
    let stages = api.account.place.arn("apigateway:{region}::/restapis/{id}/stages", &api.id);
    let of = |stage| json!({"WebACLArn": acl, "ResourceArn": format!("{stages}/{stage}")});
    api.account.refuses("wafv2:AssociateWebACL", of("other"), "WAFNonexistentItemException");
    api.account.ok("wafv2:AssociateWebACL", of("live"));
}

#[test]
fn one_api_can_be_deleted_every_thirty_seconds() {
    let mut api = Api::new();
    let (other, _) = api.account.example("api_gateway_rest_api", "shop");
    api.account.ok("apigateway:DeleteRestApi", json!({"restApiId": other}));
    api.refuses("DeleteRestApi", json!({}), "TooManyRequestsException");
    api.account.wait("31s");
    api.ok("DeleteRestApi", json!({}));
}

#[test]
fn a_document_overwrites_the_name_and_the_resources() {
    let mut api = Api::deployed();
    let document = "{openapi: 3.0.1, info: {title: pets, version: 1}, paths: {'/pets/{id}': {get: {x-amazon-apigateway-integration: {type: mock}}}}}";
    let put = |document| json!({"mode": "overwrite", "body": BASE64_STANDARD.encode(document)});
    api.refuses("PutRestApi", put("pets"), "BadRequestException: Invalid OpenAPI input");
    assert_eq!(api.ok("PutRestApi", put(document))["name"], "pets");
    let resources = api.ok("GetResources", json!({"embed": ["methods"]}));
    assert_eq!(texts(&resources, "items.path").len(), 3);
    assert_eq!(texts(&resources, "items.resourceMethods.GET.methodIntegration.type"), ["MOCK"]);
}

#[test]
fn a_gateway_response_that_is_put_without_a_status_shows_none() {
    let (mut api, denied) = (Api::new(), json!({"responseType": "ACCESS_DENIED"}));
    assert_eq!(api.ok("GetGatewayResponse", denied.clone())["statusCode"], "403");
    api.ok("PutGatewayResponse", denied.clone());
    assert_eq!(api.ok("GetGatewayResponse", denied)["statusCode"], Value::Null);
}
