//! Settings of the whole account that a program relies on, and that its team has made elsewhere.

use chaos_core::assumption::AssumptionKind;
use chaos_hcl::{Block, Index};
use serde_json::json;

use crate::stand_ins::NAME;
use crate::{Notes, StandIn, Values};

/// REST and WebSocket APIs can log only once their region has a role for it.
pub fn api_logging_role(
    index: &Index,
    inputs: &Values,
    (account, region): (&str, &str),
    notes: &mut Notes,
) -> Vec<StandIn> {
    let resources = |scope: chaos_hcl::Scope<'_>| {
        scope
            .module()
            .blocks("resource")
            .filter(|block| scope.is_enabled(block) != Some(false))
            .cloned()
            .collect::<Vec<_>>()
    };
    let has_own = index.scopes(inputs).flat_map(resources).any(|block| block.label() == "aws_api_gateway_account");
    let needing = index.scopes(inputs).find_map(|scope| {
        let may_log = |block: &Block| match block.label() {
            "aws_apigatewayv2_api" => scope.attribute(block, "protocol_type").is_some_and(|own| own == "WEBSOCKET"),
            other => ["aws_api_gateway_stage", "aws_api_gateway_method_settings"].contains(&other),
        };
        Some((scope.module(), resources(scope).into_iter().find(may_log)?))
    });
    let Some((module, block)) = needing.filter(|_| !has_own) else { return Vec::new() };
    notes.add(
        AssumptionKind::StandIn,
        module,
        &block,
        "API Gateway has a role for its logs in this account and region",
    );
    let (name, principal) = (format!("{NAME}-api-gateway"), json!({"Service": "apigateway.amazonaws.com"}));
    let trust = json!({"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Action": "sts:AssumeRole", "Principal": principal}]});
    let patch =
        json!({"op": "replace", "path": "/cloudwatchRoleArn", "value": format!("arn:aws:iam::{account}:role/{name}")});
    [
        ("iam:CreateRole", json!({"RoleName": name, "AssumeRolePolicyDocument": trust.to_string()})),
        ("apigateway:UpdateAccount", json!({"patchOperations": [patch]})),
    ]
    .map(|(action, params)| StandIn { action, params, save: String::new(), region: region.into() })
    .into()
}

/// The embedded cloud is told of this by whoever runs a fitted program.
pub fn note_certificates(index: &Index, inputs: &Values, notes: &mut Notes) {
    for scope in index.scopes(inputs) {
        let waits = |block: &&Block| block.label() == "aws_acm_certificate_validation";
        for block in scope.module().blocks("resource").filter(waits).filter(|own| scope.is_enabled(own) != Some(false))
        {
            let message = "names that lie in no zone here, and those that go by mail, are validated by their owner";
            notes.add(AssumptionKind::StandIn, scope.module(), block, message);
        }
    }
}
