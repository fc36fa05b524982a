//! Writes that go beyond the run's own resources: into a foreign holder, at a foreign target, or after a foreign version.

use chaos_aws_services::catalogue::{Given, Place};
use chaos_aws_wire::{Call, Service};
use chaos_engine::sweep::Fate;
use chaos_sim::Embedded;
use serde_json::{Value, json};

use crate::world::World;

const TRUST: &str = r#"{"Version":"2012-10-17","Statement":[{"Effect":"Allow","Action":"sts:AssumeRole","Principal":{"Service":"lambda.amazonaws.com"}}]}"#;
const POLICY: &str =
    r#"{"Version":"2012-10-17","Statement":[{"Effect":"Allow","Action":"s3:GetObject","Resource":"*"}]}"#;

fn by_others(world: &World, action: &str, input: Value) -> Value {
    let (service, action) = action.split_once(':').unwrap();
    let call = Call::new(Service::named(service).unwrap().operation(action).unwrap());
    call.decode_reply(&world.others.account.answer(call.encode_request("us-east-1", &input).unwrap())).unwrap()
}

fn layer(name: &str) -> Value {
    let place = Place { account: String::new(), region: String::new() };
    let example = &chaos_aws_services::services::kind_named("lambda_layer_version").unwrap().example;
    (example.input)(&Given { name: name.into(), place, made: Vec::new() })
}

async fn refusal(world: &World, action: &str, input: Value) -> String {
    world.typed(action, &input).await.error.map_or(String::new(), |error| error.to_string())
}

#[tokio::test]
async fn only_what_the_run_added_to_a_shared_role_and_is_still_as_it_was_is_swept() {
    let world = World::new(&["iam:PutRolePolicy", "iam:AttachRolePolicy"]).await;
    let inline = |name: &str, policy: &str| json!({"RoleName": "shared", "PolicyName": name, "PolicyDocument": policy});
    let attached = |name: &str| json!({"RoleName": "shared", "PolicyArn": format!("arn:aws:iam::aws:policy/{name}")});
    by_others(&world, "iam:CreateRole", json!({"RoleName": "shared", "AssumeRolePolicyDocument": TRUST}));
    by_others(&world, "iam:PutRolePolicy", inline("theirs", POLICY));
    by_others(&world, "iam:AttachRolePolicy", attached("ReadOnlyAccess"));
    for name in ["theirs", "ours", "taken-over"] {
        assert_eq!(refusal(&world, "iam:PutRolePolicy", inline(name, POLICY)).await, "");
    }
    for name in ["ReadOnlyAccess", "AdministratorAccess"] {
        assert_eq!(refusal(&world, "iam:AttachRolePolicy", attached(name)).await, "");
    }
    by_others(&world, "iam:PutRolePolicy", inline("taken-over", &POLICY.replace("Get", "Put")));

    let outcome = world.sweep().await;
    let deleted: Vec<_> = outcome.with(Fate::Deleted).map(|row| row.handle.id.as_str()).collect();
    assert_eq!(deleted, ["shared/ours", "shared/arn:aws:iam::aws:policy/AdministratorAccess"], "{outcome:?}");
    let role = json!({"RoleName": "shared"});
    assert_eq!(by_others(&world, "iam:ListRolePolicies", role.clone())["PolicyNames"], json!(["taken-over", "theirs"]));
    assert_eq!(
        by_others(&world, "iam:ListAttachedRolePolicies", role)["AttachedPolicies"].as_array().unwrap().len(),
        1
    );
}

#[tokio::test]
async fn a_record_in_a_shared_zone_needs_its_exact_allowance_and_goes_alone() {
    for (allowed, complaint, swept) in
        [("route53:*", "does not belong", 0), ("route53:ChangeResourceRecordSets", "", 1)]
    {
        let world = World::new(&[allowed]).await;
        let zone =
            by_others(&world, "route53:CreateHostedZone", json!({"Name": "example.org", "CallerReference": "a"}));
        let zone = zone["HostedZone"]["Id"].as_str().unwrap().trim_start_matches("/hostedzone/");
        let change = |name: &str| {
            let set = json!({"Name": name, "Type": "A", "TTL": 60, "ResourceRecords": [{"Value": "192.0.2.1"}]});
            json!({"HostedZoneId": zone, "ChangeBatch": {"Changes": [{"Action": "UPSERT", "ResourceRecordSet": set}]}})
        };
        let records = || by_others(&world, "route53:ListResourceRecordSets", json!({"HostedZoneId": zone}));
        by_others(&world, "route53:ChangeResourceRecordSets", change("www.example.org"));
        let before = records();
        let said = refusal(&world, "route53:ChangeResourceRecordSets", change("Test.example.org")).await;
        assert!(said.contains(complaint) && said.is_empty() == complaint.is_empty(), "{said}");
        let outcome = world.sweep().await;
        assert!(outcome.is_clean() && outcome.untracked.is_empty(), "{outcome:?}");
        assert_eq!((outcome.rows.len(), records()), (swept, before));
    }
}

#[tokio::test]
async fn a_rule_fires_only_at_the_runs_own_target() {
    let world = World::new(&["events:*"]).await;
    by_others(&world, "sqs:CreateQueue", json!({"QueueName": "theirs"}));
    world.typed("sqs:CreateQueue", &json!({"QueueName": "ours"})).await;
    world.typed("events:PutRule", &json!({"Name": "tick", "ScheduleExpression": "rate(1 minute)"})).await;
    let target = |queue: &str| json!({"Rule": "tick", "Targets": [{"Id": "a", "Arn": format!("arn:aws:sqs:us-east-1:123456789012:{queue}")}]});
    assert!(refusal(&world, "events:PutTargets", target("theirs")).await.contains(":theirs, which does not belong"));
    assert_eq!(refusal(&world, "events:PutTargets", target("ours")).await, "");
}

#[tokio::test]
async fn a_version_follows_only_the_runs_own() {
    let world = World::new(&[]).await;
    by_others(&world, "lambda:PublishLayerVersion", layer("theirs"));
    assert!(
        refusal(&world, "lambda:PublishLayerVersion", layer("theirs"))
            .await
            .contains("theirs:1, which it would follow")
    );
    for _ in 0..2 {
        assert_eq!(refusal(&world, "lambda:PublishLayerVersion", layer("ours")).await, "");
    }
}

#[tokio::test]
async fn a_service_linked_role_is_reported_and_never_deleted() {
    let world = World::new(&["iam:CreateServiceLinkedRole"]).await;
    let role = json!({"AWSServiceName": "autoscaling.amazonaws.com", "CustomSuffix": "app"});
    assert_eq!(refusal(&world, "iam:CreateServiceLinkedRole", role).await, "");
    let outcome = world.sweep().await;
    assert!(outcome.left().next().unwrap().reason.as_ref().unwrap().contains("never deletes"), "{outcome:?}");
    by_others(&world, "iam:GetRole", json!({"RoleName": "AWSServiceRoleForAutoScaling_app"}));
}

#[tokio::test]
async fn the_sweep_waits_for_the_interfaces_that_a_deleted_function_still_holds() {
    let timings = [("lambda_interface_release".into(), std::time::Duration::from_secs(1200))].into();
    let mut world = World::with(&[], chaos_sim::Settings { timings, ..Default::default() }).await;
    world
        .tool(crate::script::NETWORK)
        .await
        .tool("own = CreateSecurityGroup VpcId=$vpc GroupName=own GroupDescription=own")
        .await;
    world.typed("iam:CreateRole", &json!({"RoleName": "worker", "AssumeRolePolicyDocument": TRUST})).await;
    let access = "arn:aws:iam::aws:policy/service-role/AWSLambdaVPCAccessExecutionRole";
    world.typed("iam:AttachRolePolicy", &json!({"RoleName": "worker", "PolicyArn": access})).await;
    let network = json!({"SubnetIds": [world.others.ids["subnet"]], "SecurityGroupIds": [world.others.ids["own"]]});
    let function = json!({
        "FunctionName": "worker", "Role": "arn:aws:iam::123456789012:role/worker", "VpcConfig": network,
        "PackageType": "Zip", "Runtime": "python3.12", "Handler": "a.b", "Code": layer("a")["Content"],
    });
    assert_eq!(refusal(&world, "lambda:CreateFunction", function).await, "");
    assert!(world.others.snapshot().keys().any(|id| id.starts_with("eni-")));
    world.assert_swept(&world.sweep().await);
}
