use chaos_aws_services::path::{merged, text, texts};
use serde_json::json;

use crate::account::Account;

#[test]
fn a_route_has_a_key_of_its_own_and_holds_its_integration() {
    let mut account = Account::new();
    let (api, _) = account.example("apigatewayv2_api", "shop");
    let of_api = |input| merged(input, &json!({"ApiId": api}));
    let mock = of_api(json!({"IntegrationType": "MOCK"}));
    account.refuses("apigatewayv2:CreateIntegration", mock, "BadRequestException: Currently, an API with");
    let proxy =
        json!({"IntegrationType": "HTTP_PROXY", "IntegrationMethod": "ANY", "IntegrationUri": "https://example.org"});
    let integration = text(&account.ok("apigatewayv2:CreateIntegration", of_api(proxy)), "IntegrationId").unwrap();
    let route = |key| of_api(json!({"RouteKey": key, "Target": format!("integrations/{integration}")}));
    account.refuses("apigatewayv2:CreateRoute", route("pets"), "BadRequestException: The provided route key");
    let made = account.ok("apigatewayv2:CreateRoute", route("GET /pets"));
    account.refuses("apigatewayv2:CreateRoute", route("GET /pets"), "ConflictException");
    let delete = of_api(json!({"IntegrationId": integration}));
    account.refuses("apigatewayv2:DeleteIntegration", delete.clone(), "ConflictException");
    account.ok("apigatewayv2:DeleteRoute", of_api(json!({"RouteId": made["RouteId"]})));
    account.ok("apigatewayv2:DeleteIntegration", delete);
}

#[test]
fn a_stage_has_its_own_tags_and_variables_and_settings_only_for_routes_that_exist() {
    let mut account = Account::new();
    let (api, arn) = account.example("apigatewayv2_api", "shop");
    let stage = |input| merged(input, &json!({"ApiId": api, "StageName": "$default"}));
    let early = stage(json!({"RouteSettings": {"GET /pets": {"ThrottlingBurstLimit": 5}}}));
    account.refuses("apigatewayv2:CreateStage", early, "NotFoundException: Unable to find Route by key GET /pets");
    account.ok("apigatewayv2:CreateStage", stage(json!({"StageVariables": {"a": "1", "b": "2"}})));
    account.refuses("apigatewayv2:CreateStage", stage(json!({})), "ConflictException");
    account.ok(
        "apigatewayv2:TagResource",
        json!({"ResourceArn": format!("{arn}/stages/$default"), "Tags": {"team": "blue"}}),
    );
    let updated = account.ok("apigatewayv2:UpdateStage", stage(json!({"StageVariables": {"a": "", "c": "3"}})));
    assert_eq!(
        (&updated["StageVariables"], &updated["Tags"]),
        (&json!({"b": "2", "c": "3"}), &json!({"team": "blue"}))
    );
    assert_eq!(account.ok("apigatewayv2:GetApi", json!({"ApiId": api})).get("Tags"), None);
}

#[test]
fn both_versions_show_the_same_domain_names_and_mappings() {
    let mut account = Account::new();
    let (domain, _) = account.example("apigatewayv2_domain_name", "api");
    let certificate =
        account.ok("apigateway:GetDomainName", json!({"domainName": domain}))["regionalCertificateArn"].take();
    account.refuses("acm:DeleteCertificate", json!({"CertificateArn": certificate}), "ResourceInUseException");
    let quick = json!({"Name": "shop", "ProtocolType": "HTTP", "Target": "https://example.org"});
    let api = account.ok("apigatewayv2:CreateApi", quick)["ApiId"].take();
    account.ok(
        "apigatewayv2:CreateApiMapping",
        json!({"DomainName": domain, "ApiId": api, "Stage": "$default", "ApiMappingKey": "v1"}),
    );
    assert_eq!(
        texts(&account.ok("apigateway:GetBasePathMappings", json!({"domainName": domain})), "items.basePath"),
        ["v1"]
    );
    account.refuses("apigatewayv2:DeleteApi", json!({"ApiId": api}), "BadRequestException: Deleting RestApi");
    account.ok("apigateway:DeleteDomainName", json!({"domainName": domain}));
    account.ok("apigatewayv2:DeleteApi", json!({"ApiId": api}));
}

#[test]
fn a_vpc_link_blocks_its_subnets_until_it_has_gone() {
    let mut account = Account::new();
    let link = json!({"VpcLinkId": account.example("apigatewayv2_vpc_link", "private").0});
    let subnet = json!({"SubnetId": text(&account.ok("apigatewayv2:GetVpcLink", link.clone()), "SubnetIds")});
    account.ok("apigatewayv2:DeleteVpcLink", link);
    assert_eq!(account.ec2("DeleteSubnet", subnet.clone()).unwrap_err().code, "DependencyViolation");
    account.wait("1m");
    account.ec2("DeleteSubnet", subnet).unwrap();
}
