//! Hosted zones. Several may have one name, so a create that is repeated with a new caller reference makes a twin.

use itertools::Itertools;

use super::*;

pub static KIND: Kind = Kind {
    name: "route53_zone",
    service: "route53",
    scope: Scope::Account,
    id: Id {
        chosen_by: Chooser::Cloud,
        named: Naming::Found(|value, place| {
            references(value, place, "hostedzone", &["HostedZoneId", "HostedZone.Id", "Id"])
        }),
        of_reference: Some(|reference, place| bare_id(&KIND, "/hostedzone/", reference, place)),
        arn: "route53:::hostedzone/{id}",
        input: |it| json!({"Id": it.id, "HostedZoneId": it.id}),
        stamp_at: Some("HostedZone.CallerReference"),
        ..Id::NAME
    },
    create: Create { actions: &["CreateHostedZone"], ..Create::PLAIN },
    read: Read {
        action: "GetHostedZone",
        input: Some(|it| json!({"Id": it.id})),
        missing: Refusal { code: "NoSuchHostedZone", message: "No hosted zone found with ID: {id}" },
        ..Read::PLAIN
    },
    list: List {
        action: "ListHostedZones",
        at: "HostedZones",
        keeps: |zone, _| zone["LinkedService"].is_null(),
        ..List::PLAIN
    },
    tags: Some(Tags { input: Some(|it| json!({"ResourceType": "hostedzone", "ResourceId": it.id})), ..TAGS }),
    changes: &[
        "ActivateKeySigningKey",
        "AssociateVPCWithHostedZone",
        "ChangeResourceRecordSets",
        "CreateKeySigningKey",
        "CreateVPCAssociationAuthorization",
        "DeactivateKeySigningKey",
        "DeleteKeySigningKey",
        "DeleteVPCAssociationAuthorization",
        "DisableHostedZoneDNSSEC",
        "DisassociateVPCFromHostedZone",
        "EnableHostedZoneDNSSEC",
        "UpdateHostedZoneComment",
        "UpdateHostedZoneFeatures",
    ],
    batch: Some(record_set::BATCH),
    lookups: &["GetDNSSEC", "ListResourceRecordSets", "ListVPCAssociationAuthorizations"],
    uses: &[Use { kind: "route53_delegation_set", named: Naming::At(&["DelegationSet.Id"]) }],
    delete: Delete {
        actions: &["DeleteHostedZone"],
        input: Some(|it| json!({"Id": it.id})),
        first: &[record_set::CLEAR, dnssec::STOP_SIGNING, dnssec::DEACTIVATE_KEYS, dnssec::DELETE_KEYS],
        nothing_first: &[dnssec::UNSUPPORTED.code],
        ..Delete::PLAIN
    },
    monthly_usd: 0.5,
    example: Example {
        needs: &[],
        input: |given| json!({"Name": format!("{}.example.org", given.name), "CallerReference": given.name}),
    },
    embedded: Rules {
        make,
        delete,
        show,
        listed: |scene, zone, input| {
            let set = input["DelegationSetId"]
                .as_str()
                .map(|set| scene.referred(&delegation_set::KIND, set).map(|set| &*set.id));
            let is_asked = set.is_none_or(|set| set == Some(zone.text("delegationSet")))
                && (input["HostedZoneType"].is_null() || is_private(zone));
            is_asked.then(|| summary(zone))
        },
        quota: Some(&QUOTA),
        handlers: &[
            ("ListHostedZonesByName", list_by_name),
            ("UpdateHostedZoneComment", update_comment),
            ("UpdateHostedZoneFeatures", |_, _| not_modelled("a hosted zone's features, such as accelerated recovery")),
            ("ChangeResourceRecordSets", batch::apply),
            ("ListResourceRecordSets", record_set::list),
            ("AssociateVPCWithHostedZone", association::add),
            ("DisassociateVPCFromHostedZone", association::remove),
            ("ListHostedZonesByVPC", association::list_zones),
            ("CreateVPCAssociationAuthorization", association::authorise),
            ("DeleteVPCAssociationAuthorization", association::revoke),
            ("ListVPCAssociationAuthorizations", association::list_authorised),
            ("GetDNSSEC", dnssec::get),
            ("EnableHostedZoneDNSSEC", dnssec::enable),
            ("DisableHostedZoneDNSSEC", dnssec::disable),
            ("CreateKeySigningKey", dnssec::create_key),
            ("ActivateKeySigningKey", |scene, input| dnssec::set_status(scene, input, "ACTIVE")),
            ("DeactivateKeySigningKey", |scene, input| dnssec::set_status(scene, input, "INACTIVE")),
            ("DeleteKeySigningKey", dnssec::delete_key),
        ],
        ..Rules::PLAIN
    },
    ..Kind::PLAIN
};

pub static QUOTA: Quota = Quota {
    name: "route53_zone",
    usual: 500,
    code: "TooManyHostedZones",
    message: "Limits Exceeded: MAX_HOSTED_ZONES_BY_OWNER - the limit is {limit}",
};

const PRIVATE_SERVERS: [&str; 4] =
    ["ns-1536.awsdns-00.co.uk", "ns-0.awsdns-00.com", "ns-1024.awsdns-00.org", "ns-512.awsdns-00.net"];

pub(super) fn is_private(zone: &Record) -> bool {
    !zone.fields["VPC"].is_null()
}

fn summary(zone: &Record) -> Value {
    json!({
        "Id": format!("/hostedzone/{}", zone.id), "Name": zone.text("Name"), "CallerReference": zone.text("CallerReference"),
        "Config": {"Comment": zone.fields["HostedZoneConfig"]["Comment"], "PrivateZone": is_private(zone)},
        "ResourceRecordSetCount": record_set::all(zone).count(),
    })
}

fn show(scene: &Scene, zone: &Record) -> Value {
    let servers = match scene.find(&delegation_set::KIND, zone.text("delegationSet")) {
        Some(set) => Some(set.fields.clone()),
        None => (!is_private(zone)).then(|| json!({"NameServers": zone.fields["servers"]})),
    };
    json!({
        "HostedZone": summary(zone), "DelegationSet": servers, "VPC": zone.fields["VPC"],
        "VPCs": is_private(zone).then(|| association::vpcs(zone)), "ChangeInfo": zone.fields["ChangeInfo"],
        "Location": format!("https://route53.amazonaws.com/2013-04-01/hostedzone/{}", zone.id),
    })
}

fn make(scene: &mut Scene, zone: &mut Record, input: &Value) -> Outcome<()> {
    let name = record_set::canonical(zone.text("Name"));
    if record_set::fault_in(&name).is_some() || name.starts_with(r"\052") {
        return refuse("InvalidDomainName", format!("{} is not a valid domain name", zone.text("Name")));
    }
    if scene.all(&KIND).any(|other| other.fields["CallerReference"] == input["CallerReference"]) {
        let message = "A hosted zone has already been created with the specified caller reference.";
        return refuse("HostedZoneAlreadyExists", message);
    }
    zone.set(json!({"Name": name}));
    zone.id = format!("Z{}", scene.word(&format!("zone {name}"), 20));
    let servers = match (is_private(zone), input["DelegationSetId"].is_null()) {
        (true, false) => return invalid("A private hosted zone cannot have a reusable delegation set"),
        (true, true) => {
            association::associate(scene, zone, &input["VPC"])?;
            PRIVATE_SERVERS.map(String::from).into()
        }
        (false, _) if input["HostedZoneConfig"]["PrivateZone"] == true => {
            return refuse("InvalidVPCId", "When you create a private hosted zone, you must specify a VPC.");
        }
        (false, false) => {
            let set = scene.named(&delegation_set::KIND, input)?;
            if delegation_set::zones(scene, set).any(|other| other.text("Name") == name) {
                return refuse(
                    "ConflictingDomainExists",
                    format!("A zone named {name} already uses this delegation set"),
                );
            }
            zone.set(json!({"delegationSet": set.id}));
            path::texts(&set.fields, "NameServers")
        }
        (false, true) => delegation_set::new_servers(scene, &name),
    };
    record_set::add_apex(zone, &servers);
    zone.set(path::merged(change::submit(scene, &zone.id), &json!({"servers": servers})));
    Ok(())
}

fn delete(scene: &mut Scene, zone: &mut Record, _: &Value) -> Outcome<Afterwards> {
    if record_set::all(zone).any(|set| !record_set::is_required(zone.text("Name"), set)) {
        let message = "The specified hosted zone contains non-required resource record sets and so cannot be deleted.";
        return refuse("HostedZoneNotEmpty", message);
    }
    if dnssec::keys(zone).next().is_some() {
        let message = "The specified hosted zone contains DNSSEC Key Signing Keys and so cannot be deleted.";
        return refuse("HostedZoneNotEmpty", message);
    }
    zone.set(change::submit(scene, &zone.id));
    Ok(Afterwards::Gone)
}

fn update_comment(scene: &mut Scene, input: &Value) -> Outcome {
    let zone = scene.named_mut(&KIND, input)?;
    zone.set(json!({"HostedZoneConfig": {"Comment": path::text(input, "Comment")}}));
    Ok(json!({"HostedZone": summary(zone)}))
}

fn list_by_name(scene: &mut Scene, input: &Value) -> Outcome {
    let order = |name: &str, id: &str| (record_set::reversed(&record_set::canonical(name)), id.to_owned());
    let start = input["DNSName"].as_str().map(|name| order(name, input["HostedZoneId"].as_str().unwrap_or_default()));
    let zones = scene.all(&KIND).map(|zone| (order(zone.text("Name"), &zone.id), zone));
    let mut zones = zones.filter(|(place, _)| Some(place) >= start.as_ref()).sorted_by_key(|(place, _)| place.clone());
    let size = page_size(input, 100);
    let (page, next) =
        (zones.by_ref().take(size).map(|(_, zone)| summary(zone)).collect_vec(), zones.next().map(|(_, zone)| zone));
    Ok(json!({
        "HostedZones": page, "DNSName": input["DNSName"], "MaxItems": size.to_string(), "IsTruncated": next.is_some(),
        "NextDNSName": next.map(|zone| zone.text("Name")), "NextHostedZoneId": next.map(|zone| &zone.id),
    }))
}
