//! Reusable delegation sets: four name servers that several zones share.

use super::*;

pub static KIND: Kind = Kind {
    name: "route53_delegation_set",
    service: "route53",
    scope: Scope::Account,
    id: Id {
        chosen_by: Chooser::Cloud,
        named: Naming::At(&["DelegationSetId", "Id"]),
        of_reference: Some(|reference, place| bare_id(&KIND, "/delegationset/", reference, place)),
        arn: "route53:::delegationset/{id}",
        input: |it| json!({"Id": it.id}),
        stamp_at: Some("CallerReference"),
        ..Id::NAME
    },
    create: Create { actions: &["CreateReusableDelegationSet"], made_at: "DelegationSet", ..Create::PLAIN },
    read: Read {
        action: "GetReusableDelegationSet",
        at: "DelegationSet",
        missing: Refusal { code: "NoSuchDelegationSet", message: "The specified delegation set does not exist: {id}" },
        ..Read::PLAIN
    },
    list: List { action: "ListReusableDelegationSets", at: "DelegationSets", ..List::PLAIN },
    delete: Delete { actions: &["DeleteReusableDelegationSet"], ..Delete::PLAIN },
    example: Example { needs: &[], input: |given| json!({"CallerReference": given.name}) },
    embedded: Rules {
        make,
        delete: |scene, set, _| match zones(scene, set).next() {
            Some(_) => refuse("DelegationSetInUse", "The specified delegation set is used by a hosted zone."),
            None => Ok(Afterwards::Gone),
        },
        ..Rules::PLAIN
    },
    ..Kind::PLAIN
};

pub(super) fn zones<'a>(scene: &'a Scene, set: &'a Record) -> impl Iterator<Item = &'a Record> {
    scene.all(&zone::KIND).filter(|zone| zone.text("delegationSet") == set.id)
}

pub(super) fn new_servers(scene: &mut Scene, purpose: &str) -> Vec<String> {
    let server = |(block, domain): (u128, &str)| {
        let number = scene.random(purpose) % 512;
        format!("ns-{}.awsdns-{:02}.{domain}", block * 512 + number, number / 8)
    };
    (0..).zip(["com", "net", "org", "co.uk"]).map(server).collect()
}

fn make(scene: &mut Scene, set: &mut Record, input: &Value) -> Outcome<()> {
    if !input["HostedZoneId"].is_null() {
        return not_modelled("making a zone's name servers reusable");
    }
    if scene.all(&KIND).any(|other| other.fields["CallerReference"] == input["CallerReference"]) {
        return refuse(
            "DelegationSetAlreadyCreated",
            "A delegation set with the same caller reference has already been created.",
        );
    }
    set.id = format!("N{}", scene.word("delegation set", 20));
    set.set(json!({"Id": format!("/delegationset/{}", set.id), "NameServers": new_servers(scene, &set.id)}));
    Ok(())
}
