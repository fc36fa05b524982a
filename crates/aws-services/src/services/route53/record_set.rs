//! A zone's record sets: how they are named, ordered and listed.

use itertools::Itertools;

use super::*;

pub(super) const SETS: &str = "route53_record";

pub static QUOTA: Quota = Quota {
    name: "route53_records_per_zone",
    usual: 10_000,
    code: "InvalidChangeBatch",
    message: "[Number of records limit of {limit} exceeded.]",
};

pub(super) const BATCH: Batch = Batch {
    name: SETS,
    action: "ChangeResourceRecordSets",
    list: ("ListResourceRecordSets", "ResourceRecordSets"),
    key: |set| {
        [&canonical(text(set, "Name")), text(set, "Type"), text(set, "SetIdentifier")].join(" ").trim_end().into()
    },
    changes: |input| {
        let changes = path::items(input, "ChangeBatch.Changes").into_iter();
        changes.map(|change| (&change["ResourceRecordSet"], change["Action"] == "DELETE")).collect()
    },
    removal: |set| json!({"ChangeBatch": {"Changes": [{"Action": "DELETE", "ResourceRecordSet": set}]}}),
};

/// A batch counts each value, and may have 1,000, so the sets go some at a time.
pub(super) const CLEAR: Clear = Clear {
    list: "ListResourceRecordSets",
    remove: "ChangeResourceRecordSets",
    inputs: |it, page| {
        let apex = it.description["HostedZone"]["Name"].as_str().unwrap_or_default();
        let sets = path::items(page, "ResourceRecordSets").into_iter().filter(|set| !is_required(apex, set));
        // An alias goes before the set that it points to.
        let sets = sets.sorted_by_key(|set| set["AliasTarget"].is_null());
        let changes = sets.map(|set| json!({"Action": "DELETE", "ResourceRecordSet": set})).collect_vec();
        changes.chunks(20).map(|batch| json!({"HostedZoneId": it.id, "ChangeBatch": {"Changes": batch}})).collect()
    },
};

/// As Route 53 stores a name: in lower case, with a dot at its end, and with unusual bytes as octal escapes.
pub(super) fn canonical(name: &str) -> String {
    let written = |byte: u8| match byte.to_ascii_lowercase() {
        plain @ (b'a'..=b'z' | b'0'..=b'9' | b'-' | b'_' | b'.' | b'\\') => char::from(plain).to_string(),
        other => format!("\\{other:03o}"),
    };
    name.strip_suffix('.').unwrap_or(name).bytes().map(written).chain([".".into()]).collect()
}

/// Route 53's word for what is wrong with a canonical name.
pub(super) fn fault_in(name: &str) -> Option<&'static str> {
    name.split_terminator('.').find_map(|label| match label.len().saturating_sub(3 * label.matches('\\').count()) {
        0 => Some("DomainLabelEmpty (Domain label is empty)"),
        64.. => Some("DomainLabelTooLong (Domain label is too long)"),
        _ => None,
    })
}

/// `www.example.org.` sorts as `org.example.www.`.
pub(super) fn reversed(name: &str) -> String {
    name.split_terminator('.').rev().flat_map(|label| [label, "."]).collect()
}

/// Keys sort as a list does.
pub(super) fn key(name: &str, kind: &str, identifier: &str) -> String {
    format!("{} {kind} {identifier}", reversed(name))
}

pub(super) fn text<'a>(set: &'a Value, member: &str) -> &'a str {
    set[member].as_str().unwrap_or_default()
}

pub(super) fn key_of(set: &Value) -> String {
    key(text(set, "Name"), text(set, "Type"), text(set, "SetIdentifier"))
}

pub(super) fn all(zone: &Record) -> impl Iterator<Item = &Value> {
    zone.entries(SETS).map(|(_, set)| set)
}

/// The two that come with a zone and go with it.
pub(super) fn is_required(apex: &str, set: &Value) -> bool {
    set["Name"] == apex && matches!(text(set, "Type"), "NS" | "SOA")
}

pub(super) fn add_apex(zone: &mut Record, servers: &[String]) {
    let servers = servers.iter().map(|server| format!("{server}.")).collect_vec();
    let authority =
        servers.iter().take(1).map(|first| format!("{first} awsdns-hostmaster.amazon.com. 1 7200 900 1209600 86400"));
    for (kind, ttl, values) in [("SOA", 900, authority.collect_vec()), ("NS", 172_800, servers)] {
        let records = values.iter().map(|value| json!({"Value": value})).collect_vec();
        let set = json!({"Name": zone.text("Name"), "Type": kind, "TTL": ttl, "ResourceRecords": records});
        zone.entries_mut(SETS).insert(key_of(&set), set);
    }
}

/// Any public zone counts, since there is no registrar to say which one the world is sent to.
pub fn has_public_cname(scene: &Scene, name: &str, target: &str) -> bool {
    has_public_value(scene, name, "CNAME", |value| canonical(value) == canonical(target))
}

/// Whether a name lies in one of the account's public zones.
pub fn is_hosted(scene: &Scene, name: &str) -> bool {
    let mut zones = scene.all(&zone::KIND).filter(|zone| !zone::is_private(zone));
    zones.any(|zone| canonical(name).ends_with(&format!(".{}", zone.text("Name"))))
}

/// Like [`has_public_cname`], for any type of record.
pub fn has_public_value(scene: &Scene, name: &str, kind: &str, is_wanted: impl Fn(&str) -> bool) -> bool {
    let wanted = key(&canonical(name), kind, "");
    let sets =
        scene.all(&zone::KIND).filter(|zone| !zone::is_private(zone)).filter_map(|zone| zone.part(SETS, &wanted));
    sets.flat_map(|set| path::texts(set, "ResourceRecords.Value")).any(|value| is_wanted(&value))
}

pub(super) fn list(scene: &mut Scene, input: &Value) -> Outcome {
    let start = match ["StartRecordName", "StartRecordType", "StartRecordIdentifier"].map(|own| text(input, own)) {
        ["", "", ""] => String::new(),
        ["", ..] => return invalid("The input is not valid: a record type needs a record name."),
        [name, kind, identifier] => key(&canonical(name), kind, identifier),
    };
    let mut sets = scene.named(&zone::KIND, input)?.entries(SETS).filter(|(key, _)| **key >= start).map(|(_, set)| set);
    let size = page_size(input, 300);
    let (page, next) = (sets.by_ref().take(size).collect_vec(), sets.next().unwrap_or(&Value::Null));
    Ok(json!({
        "ResourceRecordSets": page, "MaxItems": size.to_string(), "IsTruncated": !next.is_null(),
        "NextRecordName": next["Name"], "NextRecordType": next["Type"], "NextRecordIdentifier": next["SetIdentifier"],
    }))
}
