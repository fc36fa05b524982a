//! VPC origins: a private balancer or instance that distributions may reach.

use super::*;
use crate::services::elbv2::balancer;

pub static KIND: Kind = Kind {
    name: "cloudfront_vpc_origin",
    service: "cloudfront",
    scope: Scope::Account,
    id: Id {
        chosen_by: Chooser::Cloud,
        named: Naming::At(&["Id", "VpcOrigin.Id", "Resource"]),
        arn: "cloudfront::{account}:vpcorigin/{id}",
        input: |it| json!({"Id": it.id}),
        stamp_at: Some("VpcOrigin.Id"),
        ..Id::NAME
    },
    create: Create { actions: &["CreateVpcOrigin"], ..Create::PLAIN },
    read: Read {
        action: "GetVpcOrigin",
        missing: Refusal { code: "EntityNotFound", message: "The specified VPC origin does not exist." },
        also_missing: NO_SUCH_RESOURCE,
        ..Read::PLAIN
    },
    list: List { action: "ListVpcOrigins", at: "VpcOriginList.Items", ..List::PLAIN },
    tags: Some(TAGS),
    changes: &["UpdateVpcOrigin"],
    uses: &[
        Use { kind: "lb", named: Naming::At(&[ENDPOINT]) },
        Use { kind: "instance", named: Naming::Found(|origin, _| instances(origin)) },
    ],
    delete: Delete { actions: &["DeleteVpcOrigin"], input: Some(version::quoting), ..Delete::PLAIN },
    example: Example {
        needs: &["lb"],
        input: |given| {
            json!({"VpcOriginEndpointConfig": {
                "Name": given.name, "Arn": given.arn("lb"), "HTTPPort": 80, "HTTPSPort": 443,
                "OriginProtocolPolicy": "http-only",
            }})
        },
    },
    embedded: Rules {
        make: |scene, origin, _| {
            origin.id = format!("vo_{}", scene.word(origin.text("VpcOriginEndpointConfig.Name"), 22));
            origin.set(json!({
                "Id": origin.id, "Arn": scene.arn(origin), "AccountId": scene.place.account, "CreatedTime": scene.timestamp(),
            }));
            deploy(scene, origin)
        },
        change,
        delete,
        show: config::show,
        listed: |_, origin, _| {
            let endpoint = &origin.fields["VpcOriginEndpointConfig"];
            Some(path::merged(json!({"Name": endpoint["Name"], "OriginEndpointArn": endpoint["Arn"]}), &origin.fields))
        },
        ..Rules::PLAIN
    },
    ..Kind::PLAIN
};

pub static DEPLOY: Timing = Timing::seconds("cloudfront_vpc_origin_deploy", 8 * 60);
const ENDPOINT: &str = "VpcOrigin.VpcOriginEndpointConfig.Arn";
const IN_USE: Refusal = Refusal {
    code: "CannotDeleteEntityWhileInUse",
    message: "The specified VPC origin is currently associated with one or more distributions.",
};

fn instances(origin: &Value) -> Vec<String> {
    path::texts(origin, ENDPOINT).iter().filter_map(|arn| Some(arn.split_once(":instance/")?.1.into())).collect()
}

fn deploy(scene: &mut Scene, origin: &mut Record) -> Outcome<()> {
    let arn = origin.text("VpcOriginEndpointConfig.Arn");
    let mut there = scene.in_region(arn.split(':').nth(3).unwrap_or_default());
    let exists = match arn.split_once(":instance/") {
        Some((_, id)) => there.call("ec2:DescribeInstances", &json!({"InstanceId": [id]})).is_ok(),
        None => there.referred(&balancer::KIND, arn).is_some(),
    };
    if !exists {
        return invalid(format!("The specified origin endpoint {arn} does not exist."));
    }
    let name = origin.text("VpcOriginEndpointConfig.Name");
    if scene.all(&KIND).any(|other| other.id != origin.id && other.text("VpcOriginEndpointConfig.Name") == name) {
        return refuse("EntityAlreadyExists", "A VPC origin with the same name already exists.");
    }
    version::renew(scene, origin);
    origin.set(json!({"Status": "Deploying"}));
    scene.after(scene.duration(&DEPLOY), origin, |_, origin| origin.set(json!({"Status": "Deployed"})));
    Ok(())
}

fn change(scene: &mut Scene, origin: &mut Record, input: &Value) -> Outcome<()> {
    version::check(origin, input)?;
    if version::is_used(scene, origin) {
        return refuse("CannotUpdateEntityWhileInUse", IN_USE.message);
    }
    match origin.text("Status") {
        "Deployed" => deploy(scene, origin),
        _ => refuse("IllegalUpdate", "The VPC origin is not yet deployed."),
    }
}

fn delete(scene: &mut Scene, origin: &mut Record, input: &Value) -> Outcome<Afterwards> {
    version::release(scene, origin, input, IN_USE)?;
    if origin.text("Status") != "Deployed" {
        return refuse("IllegalDelete", "The VPC origin is not yet deployed.");
    }
    origin.set(json!({"Status": "Deploying"}));
    scene.remove_after(scene.duration(&DEPLOY), origin);
    Ok(Afterwards::Lingers)
}
