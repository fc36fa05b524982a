use chaos_aws_services::path::merged;
use chaos_aws_services::services::cognito_idp::pool;
use serde_json::{Value, json};

use crate::account::Account;

fn with_pool() -> (Account, String, impl Fn(Value) -> Value) {
    let mut account = Account::new();
    let (id, _) = account.example("cognito_user_pool", "a");
    let naming = json!({"UserPoolId": id});
    (account, id, move |more| merged(naming.clone(), &more))
}

#[test]
fn a_repeated_create_makes_a_twin() {
    let (mut account, first, _) = with_pool();
    assert_ne!(account.example("cognito_user_pool", "a").0, first);
}

#[test]
fn an_update_resets_what_it_leaves_out_but_for_the_tags() {
    let (mut account, id, of_pool) = with_pool();
    let settings = json!({"DeletionProtection": "ACTIVE", "UserPoolTags": {"team": "blue"}});
    account.ok("cognito-idp:UpdateUserPool", of_pool(settings));
    account.refuses("cognito-idp:DeleteUserPool", of_pool(json!({})), "InvalidParameterException");
    account.ok("cognito-idp:UpdateUserPool", of_pool(json!({})));
    let shown = account.read(&pool::KIND, &id).unwrap();
    assert_eq!((&shown["DeletionProtection"], &shown["UserPoolTags"]), (&json!("INACTIVE"), &json!({"team": "blue"})));
}

#[test]
fn a_domain_has_one_owner_and_holds_its_pool() {
    let (mut account, _, of_pool) = with_pool();
    let (other, _) = account.example("cognito_user_pool", "b");
    let (create, domain) = ("cognito-idp:CreateUserPoolDomain", json!({"Domain": "sign-in"}));
    account.refuses(create, of_pool(json!({"Domain": "my-cognito"})), "InvalidParameterException: Domain cannot");
    account.ok(create, of_pool(domain.clone()));
    account.refuses(
        create,
        json!({"UserPoolId": other, "Domain": "sign-in"}),
        "InvalidParameterException: Domain already",
    );
    account.refuses("cognito-idp:DeleteUserPool", of_pool(json!({})), "InvalidParameterException: User pool cannot");
    account.ok("cognito-idp:DeleteUserPoolDomain", of_pool(domain.clone()));
    assert_eq!(account.ok("cognito-idp:DescribeUserPoolDomain", domain), json!({"DomainDescription": {}}));
    account.ok("cognito-idp:DeleteUserPool", of_pool(json!({})));
}

#[test]
fn a_client_needs_its_scopes_and_providers_to_exist() {
    let (mut account, _, of_pool) = with_pool();
    let client = |more| merged(of_pool(json!({"ClientName": "c"})), &more);
    let (create, scoped) = ("cognito-idp:CreateUserPoolClient", json!({"AllowedOAuthScopes": ["api/read"]}));
    for (wrong, expected) in [
        (scoped.clone(), "ScopeDoesNotExistException"),
        (json!({"SupportedIdentityProviders": ["Google"]}), "InvalidParameterException: The provider Google"),
        (json!({"AccessTokenValidity": 60}), "InvalidParameterException: Invalid range"),
        (json!({"AllowedOAuthFlows": ["client_credentials"]}), "InvalidOAuthFlowException"),
    ] {
        account.refuses(create, client(wrong), expected);
    }
    let server = of_pool(
        json!({"Identifier": "api", "Name": "api", "Scopes": [{"ScopeName": "read", "ScopeDescription": "r"}]}),
    );
    account.ok("cognito-idp:CreateResourceServer", server.clone());
    account.refuses("cognito-idp:CreateResourceServer", server, "InvalidParameterException");
    account.ok(create, client(scoped));
}

#[test]
fn mfa_needs_a_factor_and_a_custom_attribute_is_added_once() {
    let (mut account, _, of_pool) = with_pool();
    account.refuses("cognito-idp:SetUserPoolMfaConfig", of_pool(json!({"MfaConfiguration": "ON"})), "InvalidParameter");
    let added = of_pool(json!({"CustomAttributes": [{"Name": "team", "AttributeDataType": "String"}]}));
    account.ok("cognito-idp:AddCustomAttributes", added.clone());
    account.refuses("cognito-idp:AddCustomAttributes", added, "InvalidParameterException: Existing attribute");
}
