//! VPC links for REST APIs, each to a network load balancer. One to anything else is accepted, and fails later.

use super::*;
use crate::services::elbv2::balancer;

pub static KIND: Kind = Kind {
    name: "api_gateway_vpc_link",
    service: "apigateway",
    id: Id {
        chosen_by: Chooser::Cloud,
        named: Naming::At(&["vpcLinkId", "id", "resourceArn"]),
        arn: "apigateway:{region}::/vpclinks/{id}",
        input: |it| json!({"vpcLinkId": it.id}),
        stamp_at: Some("id"),
        ..Id::NAME
    },
    create: Create { actions: &["CreateVpcLink"], ..Create::PLAIN },
    read: Read { action: "GetVpcLink", missing: not_found("Invalid Vpc Link identifier specified"), ..Read::PLAIN },
    list: List { action: "GetVpcLinks", at: "items", ..List::PLAIN },
    tags: Some(TAGS),
    changes: &["UpdateVpcLink"],
    lookups: &["GetTags"],
    uses: &[Use { kind: "lb", named: Naming::At(&["targetArns"]) }],
    delete: Delete { actions: &["DeleteVpcLink"], ..Delete::PLAIN },
    standing: |link| if link["status"] == "DELETING" { Standing::Deleting } else { Standing::Alive },
    monthly_usd: 7.3,
    example: Example { needs: &["lb"], input: |given| json!({"name": given.name, "targetArns": [given.arn("lb")]}) },
    embedded: Rules { make, change: patch::record, delete, quota: Some(&QUOTA), ..Rules::PLAIN },
    ..Kind::PLAIN
};

pub static CREATE: Timing = Timing::seconds("api_gateway_vpc_link_create", 3 * 60);
pub static DELETE: Timing = Timing::seconds("api_gateway_vpc_link_delete", 10);
pub static QUOTA: Quota = Quota {
    name: "api_gateway_vpc_link",
    usual: 20,
    code: "LimitExceededException",
    message: "Maximum number of VPC links has been reached.",
};

fn make(scene: &mut Scene, link: &mut Record, input: &Value) -> Outcome<()> {
    if let Some(arn) = path::texts(input, "targetArns").into_iter().find(|arn| !arn.starts_with("arn:")) {
        return invalid(format!("Invalid ARN. ARN is not well formed {arn}"));
    }
    link.id = new_id(scene, &format!("VPC link {}", link.text("name")), 6);
    link.set(json!({"id": link.id, "status": "PENDING"}));
    scene.after(scene.duration(&CREATE), link, |scene, link| {
        let target = path::text(&link.fields, "targetArns").and_then(|arn| scene.referred(&balancer::KIND, &arn));
        link.set(match target.is_some_and(|own| own.text("Type") == "network") {
            true => json!({"status": "AVAILABLE"}),
            false => json!({"status": "FAILED", "statusMessage": "NLB ARN is malformed, or the NLB was not found"}),
        });
    });
    Ok(())
}

/// Refuses the delete of a link of either version while a REST API's integration goes through it.
pub fn check_unused(scene: &Scene, link: &str) -> Outcome<()> {
    let uses_it = |api: &&Record| entry::all(api, &integration::PART).any(|own| own["connectionId"] == link);
    match scene.all(&rest_api::KIND).find(uses_it) {
        Some(api) => invalid(format!("Cannot delete vpc link. Vpc link '{link}', is referenced in API {}.", api.id)),
        None => Ok(()),
    }
}

fn delete(scene: &mut Scene, link: &mut Record, _: &Value) -> Outcome<Afterwards> {
    check_unused(scene, &link.id)?;
    link.set(json!({"status": "DELETING"}));
    scene.cancel_transitions(link);
    scene.remove_after(scene.duration(&DELETE), link);
    Ok(Afterwards::Lingers)
}
