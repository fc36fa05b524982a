//! Which resources and lookups of a module cannot run as they are.

use std::collections::BTreeSet;

use chaos_aws_services::coverage::supports;
use chaos_core::assumption::AssumptionKind;
use chaos_hcl::{Block, Scope};
use hcl_edit::expr::Expression;

use crate::lessons::Change;
use crate::references::names_in;
use crate::{Notes, Request};

const CLOUDS: [&str; 3] = ["aws", "azurerm", "terraform"];
/// They reach nothing outside the copy.
pub const UTILITIES: [&str; 8] = ["archive", "cloudinit", "local", "null", "random", "template", "time", "tls"];
/// Lookups of what a team has made elsewhere. Any other finds what every account has, or needs no cloud.
#[rustfmt::skip]
const FINDS_OWN_THINGS: &[&str] = &[
    "acm_", "alb", "api_gateway", "apigateway", "autoscaling", "backup_", "cloudfront_distribution", "cloudfront_function",
    "cloudwatch_", "codebuild", "cognito", "customer_gateway", "db_", "dynamodb", "ebs_snapshot", "ebs_volume",
    "ec2_transit", "ecr_image", "ecr_repository", "ecs_", "efs_", "eip", "elasticache", "flow_log", "iam_group",
    "iam_account_alias", "iam_instance_profile", "iam_openid", "iam_role", "iam_saml", "iam_server", "iam_user", "instance", "internet_gateway",
    "key_pair", "kinesis", "kms_", "lambda_", "launch_", "lb", "nat_gateway", "network_", "rds_cluster", "route53_",
    "route_table", "s3_bucket", "s3_object", "secretsmanager_secret", "security_group", "ses", "sfn_", "sns_", "sqs_",
    "ssm_", "subnet", "vpc", "vpn_", "wafv2_",
];
/// In a lookup's arguments, each says that it asks for something that every account has.
#[rustfmt::skip]
const ALWAYS_THERE: &[&str] = &["alias/aws/", "/aws/service/", "aws:policy/", "com.amazonaws.", "default-for-az"];

pub fn provider_of(name: &str) -> &str {
    name.split('_').next().unwrap_or(name)
}

fn is_missing(provider: &str, request: &Request) -> bool {
    request.missing_providers.iter().any(|own| own == provider)
}

pub fn keeps_provider(provider: &str, request: &Request) -> bool {
    CLOUDS.contains(&provider)
        || UTILITIES.contains(&provider) && !is_missing(provider, request)
        || request.keeps_side_effects && provider == "external"
}

/// `aws_vpc.main` or `data.aws_vpc.main`, as names.
pub fn address(block: &Block) -> Vec<String> {
    (block.kind != "resource").then(|| block.kind.clone()).into_iter().chain(block.labels.clone()).collect()
}

fn expressions(block: &Block) -> impl Iterator<Item = &Expression> {
    let inner = block.and_inner().into_iter().filter(|own| own.kind != "lifecycle");
    inner.flat_map(|own| own.attributes.values())
}

fn is_of_the_default_network(lookup: &Block) -> bool {
    ["default", "default_for_az"].iter().any(|name| lookup.attributes.contains_key(*name))
}

/// Whether a value comes from something that exists on the embedded cloud, so that a lookup by it can succeed.
fn is_real(scope: Scope, expression: &Expression, depth: usize) -> bool {
    let module = scope.module();
    let any = |scope, block: &Block| expressions(block).any(|inner| is_real(scope, inner, depth + 1));
    let is_named = |block: &&Block, labels: [&str; 2]| block.labels == labels;
    depth < 12
        && names_in(expression).iter().any(|names| match names.iter().map(String::as_str).collect::<Vec<_>>()[..] {
            // A module of settings or lookups makes nothing that could be found.
            ["module", name, ..] => {
                scope.beneath(name).flat_map(|own| own.blocks("resource")).any(|own| own.label().starts_with("aws_"))
            }
            ["var", name, ..] => scope.call().is_some_and(|(caller, call)| {
                let given = call.attributes.get(name).into_iter().chain(call.attributes.get("for_each"));
                given.into_iter().any(|inner| is_real(caller, inner, depth + 1))
            }),
            ["local", name, ..] => module
                .blocks("locals")
                .filter_map(|own| own.attributes.get(name))
                .any(|inner| is_real(scope, inner, depth + 1)),
            ["data", kind, name, ..] => module
                .blocks("data")
                .filter(|own| is_named(own, [kind, name]))
                .any(|own| is_of_the_default_network(own) || any(scope, own)),
            [kind, name, ..] => {
                kind.starts_with("aws_")
                    && module.blocks("resource").any(|own| is_named(&own, [kind, name]))
                    && supports(kind, false)
            }
            _ => false,
        })
}

fn finds_nothing(scope: Scope, lookup: &Block) -> bool {
    let kind = lookup.label().trim_start_matches("aws_");
    let evaluated =
        lookup.attributes.keys().filter_map(|name| scope.attribute(lookup, name)).map(|value| value.to_string());
    let said: String = expressions(lookup).map(ToString::to_string).chain(evaluated).collect();
    let has = |name: &str| lookup.attributes.contains_key(name);
    let is_of_a_team = match kind {
        "ami" | "ami_ids" => !["amzn2-ami", "al2023-ami", "ubuntu/images"].iter().any(|name| said.contains(name)),
        "iam_policy" => lookup.text("name").is_none_or(|name| {
            !["Amazon", "AWS", "CloudWatch", "ReadOnly", "Administrator"].iter().any(|start| name.starts_with(start))
        }),
        "ec2_managed_prefix_list" => true,
        // An id that the program was given is a stand-in's by now.
        "vpc" | "subnet" | "security_group" if has("id") => false,
        "vpc_endpoint_service" | "lb_hosted_zone_id" | "ecs_container_definition" => false,
        "eks_cluster" | "eks_cluster_auth" | "eks_node_groups" => true,
        _ => FINDS_OWN_THINGS.iter().any(|start| kind.starts_with(start)),
    };
    is_of_a_team
        && !is_of_the_default_network(lookup)
        && !ALWAYS_THERE.iter().any(|sign| said.contains(sign))
        && !expressions(lookup).any(|expression| is_real(scope, expression, 0))
}

fn reason(scopes: &[Scope], block: &Block, request: &Request) -> Option<(AssumptionKind, String)> {
    let (kind, is_lookup) = (block.label(), block.kind != "resource");
    let left_out = |why: String| Some((if is_lookup { AssumptionKind::StandIn } else { AssumptionKind::LeftOut }, why));
    let fate = if is_lookup { "its attributes are stand-ins" } else { "it is left out, and not judged" };
    match provider_of(kind) {
        _ if kind == "terraform_remote_state" => {
            Some((AssumptionKind::RemoteState, "its outputs are stand-ins, chosen by their names and uses".into()))
        }
        "external" if !request.keeps_side_effects => {
            left_out(format!("it runs a command, so {fate}; --side-effects runs it"))
        }
        "archive" if crate::packages::lacks_source(block, scopes[0].module().dir()) => {
            left_out(format!("what it packs has not been built, so {fate}"))
        }
        "tls" if is_lookup && block.attributes.contains_key("url") => {
            left_out(format!("it reaches another host, so {fate}"))
        }
        provider if is_missing(provider, request) => {
            left_out(format!("the provider {provider} cannot be installed, so {fate}"))
        }
        provider if !keeps_provider(provider, request) => {
            left_out(format!("the provider {provider} reaches another system, so {fate}"))
        }
        "aws" if !is_lookup && ["aws_default_vpc", "aws_default_subnet"].contains(&kind) => Some((
            AssumptionKind::StandIn,
            "it would change the account's default network, so its attributes are those of the stand-in one".into(),
        )),
        "aws" if !supports(kind, is_lookup) => left_out(format!("chaos lacks this type, so {fate}")),
        "aws" if is_lookup && scopes.iter().all(|scope| finds_nothing(*scope, block)) => {
            left_out(format!("it would find nothing, so {fate}"))
        }
        _ => {
            let mut lessons = request.lessons.iter().filter(|own| own.change == Change::Replace);
            let lesson = lessons.find(|own| own.is_about(request.dir, scopes[0].module(), block))?;
            left_out(format!("it cannot be fitted, so {fate}: {}", lesson.error))
        }
    }
}

/// `scopes` are all the calls of one module.
pub fn replaced<'a>(scopes: &[Scope<'a>], request: &Request, notes: &mut Notes) -> Vec<&'a Block> {
    let module = scopes[0].module();
    let (mut replaced, mut never_made) = (Vec::new(), BTreeSet::new());
    let mut note = |block: &'a Block, kind, message: String| {
        let enabled = scopes.iter().filter(|scope| scope.is_enabled(block) != Some(false));
        enabled.for_each(|scope| notes.add(kind, scope.module(), block, &message));
    };
    for block in module.blocks("resource").chain(module.blocks("data")).chain(module.blocks("ephemeral")) {
        let Some((kind, message)) = reason(scopes, block, request) else { continue };
        if block.kind == "resource"
            && kind == AssumptionKind::LeftOut
            && provider_of(block.label()) == "aws"
            && scopes.iter().all(|scope| scope.is_enabled(block) == Some(true))
        {
            never_made.insert(address(block));
        }
        note(block, kind, message);
        replaced.push(block);
    }
    // What needs a resource that is never made cannot be made either. A policy only mentions it.
    loop {
        let needed = |block: &Block| {
            let arguments = block.and_inner().into_iter().flat_map(|own| &own.attributes);
            let binding = arguments.filter(|(name, _)| name.ends_with("_id") || name.ends_with("_ids"));
            binding
                .flat_map(|(_, expression)| names_in(expression))
                .find_map(|names| never_made.get(names.get(..2)?).cloned())
        };
        let mut remaining =
            module.blocks("resource").filter(|block| replaced.iter().all(|own| !std::ptr::eq(*own, *block)));
        let Some((block, needs)) = remaining.find_map(|block| Some((block, needed(block)?))) else { return replaced };
        note(
            block,
            AssumptionKind::LeftOut,
            format!("it needs {}, so it is left out, and not judged", needs.join(".")),
        );
        never_made.insert(address(block));
        replaced.push(block);
    }
}
