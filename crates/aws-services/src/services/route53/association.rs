//! The VPCs that resolve a private zone. There is always at least one.

use itertools::Itertools;

use super::record_set::text;
use super::*;

const ASSOCIATED: &str = "route53_zone_association";
const AUTHORISED: &str = "route53_vpc_association_authorization";

pub fn vpcs(zone: &Record) -> Vec<&Value> {
    zone.entries(ASSOCIATED).map(|(_, vpc)| vpc).collect()
}

pub fn associate(scene: &mut Scene, zone: &mut Record, vpc: &Value) -> Outcome<()> {
    let (id, region) = (text(vpc, "VPCId"), text(vpc, "VPCRegion"));
    if id.is_empty()
        || region.is_empty()
        || scene.in_region(region).call("ec2:DescribeVpcs", &json!({"VpcId": [id]})).is_err()
    {
        return refuse("InvalidVPCId", format!("The VPC: {id} in region {region} that you provided is not valid."));
    }
    let is_rival = |other: &&Record| other.text("Name") == zone.text("Name") && other.part(ASSOCIATED, id).is_some();
    if let Some(other) = scene.all(&zone::KIND).find(is_rival) {
        let message = format!(
            "The VPC {id} in region {region} has already been associated with the hosted zone {} with the same domain name.",
            other.id
        );
        return refuse("ConflictingDomainExists", message);
    }
    zone.entries_mut(ASSOCIATED).insert(id.into(), vpc.clone());
    Ok(())
}

fn private_zone(scene: &Scene, input: &Value) -> Outcome<Record> {
    match scene.named(&zone::KIND, input)? {
        zone if zone::is_private(zone) => Ok(zone.clone()),
        _ => refuse("PublicZoneVPCAssociation", "Attempting to associate public zone with vpc"),
    }
}

pub fn add(scene: &mut Scene, input: &Value) -> Outcome {
    let mut zone = private_zone(scene, input)?;
    associate(scene, &mut zone, &input["VPC"])?;
    change::commit(scene, zone)
}

pub fn remove(scene: &mut Scene, input: &Value) -> Outcome {
    let (mut zone, id) = (scene.named(&zone::KIND, input)?.clone(), text(&input["VPC"], "VPCId"));
    if zone.entries_mut(ASSOCIATED).remove(id).is_none() {
        return refuse(
            "VPCAssociationNotFound",
            format!("The VPC {id} is not associated with the hosted zone {}", zone.id),
        );
    }
    if vpcs(&zone).is_empty() {
        return refuse("LastVPCAssociation", "Cannot remove last VPC association for the private zone");
    }
    change::commit(scene, zone)
}

pub fn list_zones(scene: &mut Scene, input: &Value) -> Outcome {
    let zones = scene.all(&zone::KIND).filter(|zone| zone.part(ASSOCIATED, text(input, "VPCId")).is_some());
    let owner = json!({"OwningAccount": scene.place.account});
    let summaries = zones.map(|zone| json!({"HostedZoneId": zone.id, "Name": zone.text("Name"), "Owner": owner}));
    Ok(json!({"HostedZoneSummaries": summaries.collect_vec()}))
}

pub fn authorise(scene: &mut Scene, input: &Value) -> Outcome {
    let mut zone = private_zone(scene, input)?;
    zone.entries_mut(AUTHORISED).insert(text(&input["VPC"], "VPCId").into(), input["VPC"].clone());
    scene.put(zone);
    Ok(input.clone())
}

pub fn revoke(scene: &mut Scene, input: &Value) -> Outcome {
    let id = text(&input["VPC"], "VPCId");
    match scene.named_mut(&zone::KIND, input)?.entries_mut(AUTHORISED).remove(id) {
        Some(_) => Ok(json!({})),
        None => refuse("VPCAssociationAuthorizationNotFound", format!("The VPC {id} has not been authorized")),
    }
}

pub fn list_authorised(scene: &mut Scene, input: &Value) -> Outcome {
    let zone = scene.named(&zone::KIND, input)?;
    Ok(json!({"HostedZoneId": zone.id, "VPCs": zone.entries(AUTHORISED).map(|(_, vpc)| vpc).collect_vec()}))
}
