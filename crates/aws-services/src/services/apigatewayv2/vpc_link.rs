//! VPC links for HTTP APIs. One holds an interface in each of its subnets until it has gone.

use super::*;

pub static KIND: Kind = Kind {
    name: "apigatewayv2_vpc_link",
    service: "apigatewayv2",
    id: Id {
        chosen_by: Chooser::Cloud,
        named: Naming::At(&["VpcLinkId", "ResourceArn"]),
        arn: "apigateway:{region}::/vpclinks/{id}",
        input: |it| json!({"VpcLinkId": it.id}),
        stamp_at: Some("VpcLinkId"),
        ..Id::NAME
    },
    create: Create { actions: &["CreateVpcLink"], ..Create::PLAIN },
    read: Read { action: "GetVpcLink", missing: not_found("Invalid VpcLink identifier specified {id}"), ..Read::PLAIN },
    list: List { action: "GetVpcLinks", at: "Items", ..List::PLAIN },
    tags: Some(TAGS),
    changes: &["UpdateVpcLink"],
    lookups: &["GetTags"],
    uses: &[
        Use { kind: "subnet", named: Naming::At(&["SubnetIds"]) },
        Use { kind: "security_group", named: Naming::At(&["SecurityGroupIds"]) },
    ],
    delete: Delete { actions: &["DeleteVpcLink"], ..Delete::PLAIN },
    standing: |link| if link["VpcLinkStatus"] == "DELETING" { Standing::Deleting } else { Standing::Alive },
    example: Example {
        needs: &[NETWORK],
        input: |given| json!({"Name": given.name, "SubnetIds": given.ids("subnet")}),
    },
    embedded: Rules { make, delete, quota: Some(&QUOTA), ..Rules::PLAIN },
    ..Kind::PLAIN
};

pub static CREATE: Timing = Timing::seconds("apigatewayv2_vpc_link_create", 2 * 60);
pub static DELETE: Timing = Timing::seconds("apigatewayv2_vpc_link_delete", 30);
pub static QUOTA: Quota = Quota {
    name: "apigatewayv2_vpc_link",
    usual: 10,
    code: "BadRequestException",
    message: "Maximum number of VPC links has been reached.",
};
/// The field that holds the ids of its interfaces.
const INTERFACES: &str = "interfaces";

fn make(scene: &mut Scene, link: &mut Record, input: &Value) -> Outcome<()> {
    let (subnets, groups) = (path::texts(input, "SubnetIds"), path::texts(input, "SecurityGroupIds"));
    if subnets.is_empty() {
        return invalid("SubnetIds for a vpc link cannot be empty");
    }
    link.id = new_id(scene, &format!("VPC link {}", link.text("Name")), 6);
    let mut held = Vec::new();
    for subnet in subnets {
        match scene.hold_interface("api_gateway_managed", &subnet, groups.clone(), &format!("VPC link {}", link.id)) {
            Ok(interface) => held.push(interface),
            Err(error) => {
                release(scene, &held);
                return invalid(error.message);
            }
        }
    }
    link.set(json!({
        "VpcLinkId": link.id, "SecurityGroupIds": groups, "VpcLinkVersion": "V2", "CreatedDate": scene.timestamp(),
        "VpcLinkStatus": "PENDING", INTERFACES: held,
    }));
    scene.after(scene.duration(&CREATE), link, |_, link| link.set(json!({"VpcLinkStatus": "AVAILABLE"})));
    Ok(())
}

fn release(scene: &mut Scene, interfaces: &[String]) {
    for interface in interfaces {
        scene.detach_interface(interface);
        _ = scene.call("ec2:DeleteNetworkInterface", &json!({"NetworkInterfaceId": interface}));
    }
}

fn delete(scene: &mut Scene, link: &mut Record, _: &Value) -> Outcome<Afterwards> {
    v1::vpc_link::check_unused(scene, &link.id)?;
    let uses_it = |api: &&Record| entry::all(api, &integration::PART).any(|own| own["ConnectionId"] == link.id);
    if let Some(api) = scene.all(&api::KIND).find(uses_it) {
        return invalid(format!("Cannot delete vpc link. Vpc link '{}', is referenced in API {}.", link.id, api.id));
    }
    link.set(json!({"VpcLinkStatus": "DELETING"}));
    scene.cancel_transitions(link);
    scene.after(scene.duration(&DELETE), link, |scene, link| {
        release(scene, &path::texts(&link.fields, INTERFACES));
        scene.remove_after(std::time::Duration::ZERO, link);
    });
    Ok(Afterwards::Lingers)
}
