//! A batch of changes to a zone's records, which is applied whole or not at all.

use std::net::{Ipv4Addr, Ipv6Addr};

use itertools::Itertools;

use super::record_set::{SETS, canonical, key_of, text};
use super::*;
use crate::services::acm;

/// The members of which a set with an identifier has exactly one.
const POLICIES: [&str; 7] =
    ["Weight", "Region", "GeoLocation", "Failover", "MultiValueAnswer", "CidrRoutingConfig", "GeoProximityLocation"];

pub fn apply(scene: &mut Scene, input: &Value) -> Outcome {
    let (mut zone, mut faults, mut written) = (scene.named(&zone::KIND, input)?.clone(), Vec::new(), Vec::new());
    let changes = path::items(input, "ChangeBatch.Changes");
    if changes.is_empty() {
        return invalid("Invalid request: Missing field 'Changes'");
    }
    for change in changes {
        let set = well_formed(&change["ResourceRecordSet"])?;
        match text(change, "Action") {
            "DELETE" => faults.extend(delete(&mut zone, &set).err()),
            action => {
                faults.extend(put(&mut zone, &set, action == "UPSERT").err());
                written.push(set);
            }
        }
    }
    faults.extend(written.iter().filter_map(|set| dangling_alias(scene, &zone, set)));
    for (kind, rule) in [("SOA", "exactly one SOA record"), ("NS", "at least one NS record for the zone itself")] {
        if zone.part(SETS, &record_set::key(zone.text("Name"), kind, "")).is_none() {
            faults.push(format!("A HostedZone must contain {rule}."));
        }
    }
    if !faults.is_empty() {
        return refuse("InvalidChangeBatch", format!("[{}]", faults.join(", ")));
    }
    scene.within_quota(&record_set::QUOTA, zone.entries(SETS).count().saturating_sub(1))?;
    let reply = change::commit(scene, zone);
    acm::validation::look_again(scene);
    reply
}

fn policies(set: &Value) -> Vec<&'static str> {
    POLICIES.into_iter().filter(|policy| !set[policy].is_null()).collect()
}

/// The set as it is stored.
fn well_formed(given: &Value) -> Outcome {
    let mut set = given.clone();
    set["Name"] = canonical(text(given, "Name")).into();
    let (is_alias, has_values) = (!set["AliasTarget"].is_null(), !path::items(&set, "ResourceRecords").is_empty());
    if is_alias == has_values || has_values == set["TTL"].is_null() {
        let found = if is_alias { "more than one" } else { "none" };
        let choices = "[AliasTarget, all of [TTL, and ResourceRecords], or TrafficPolicyInstanceId]";
        return invalid(format!(
            "Invalid request: Expected exactly one of {choices}, but found {found} in Change with {}",
            label(&set)
        ));
    }
    match (set["SetIdentifier"].is_null(), policies(&set).len()) {
        (true, 0) | (false, 1) => {}
        (true, _) => {
            return invalid(format!("Invalid request: Missing field 'SetIdentifier' in Change with {}", label(&set)));
        }
        _ => {
            return invalid(format!(
                "Invalid request: Expected exactly one of [{}] in Change with {}",
                POLICIES.join(", "),
                label(&set)
            ));
        }
    }
    if is_alias {
        set["AliasTarget"]["DNSName"] = canonical(text(&given["AliasTarget"], "DNSName")).into();
        set["ResourceRecords"] = Value::Null;
    }
    Ok(set)
}

fn label(set: &Value) -> String {
    let identifier = set["SetIdentifier"].as_str().map(|own| format!(", set-identifier='{own}'")).unwrap_or_default();
    format!("[name='{}', type='{}'{identifier}]", text(set, "Name"), text(set, "Type"))
}

/// A delete must repeat the set as it is, though its values may be in any order.
fn delete(zone: &mut Record, set: &Value) -> Result<(), String> {
    let comparable = |set: &Value| {
        let values = path::texts(set, "ResourceRecords.Value").into_iter().sorted().collect_vec();
        path::merged(set.clone(), &json!({"ResourceRecords": values}))
    };
    let fault = match zone.part(SETS, &key_of(set)) {
        None => "it was not found",
        Some(stored) if comparable(stored) != comparable(set) => "the values provided do not match the current values",
        Some(_) => {
            zone.entries_mut(SETS).remove(&key_of(set));
            return Ok(());
        }
    };
    Err(format!("Tried to delete resource record set {} but {fault}", label(set)))
}

fn put(zone: &mut Record, set: &Value, overwrites: bool) -> Result<(), String> {
    let (name, kind, apex) = (text(set, "Name"), text(set, "Type"), zone.text("Name"));
    if let Some(fault) = record_set::fault_in(name) {
        return Err(format!("{fault} encountered with '{name}'"));
    }
    if name != apex && !name.ends_with(&format!(".{apex}")) {
        return Err(format!("RRSet with DNS name {name} is not permitted in zone {apex}"));
    }
    if kind == "CNAME" && name == apex {
        return Err(format!("RRSet of type CNAME with DNS name {name} is not permitted at apex in zone {apex}"));
    }
    check_values(set)?;
    let key = key_of(set);
    if !overwrites && zone.part(SETS, &key).is_some() {
        return Err(format!("Tried to create resource record set {} but it already exists", label(set)));
    }
    for other in record_set::all(zone).filter(|other| other["Name"] == name) {
        let conflict = match (kind, text(other, "Type")) {
            (own, theirs) if own == theirs && policies(set) != policies(other) => {
                "a set with the same name and type has another routing policy"
            }
            (own, theirs) if own == theirs => continue,
            ("CNAME", _) => "it conflicts with other records with the same DNS name",
            (_, "CNAME") => "a conflicting RRSet of type CNAME with the same DNS name already exists",
            _ => continue,
        };
        return Err(format!(
            "RRSet of type {kind} with DNS name {name} is not permitted because {conflict} in zone {apex}"
        ));
    }
    zone.entries_mut(SETS).insert(key, set.clone());
    Ok(())
}

fn check_values(set: &Value) -> Result<(), String> {
    let (kind, values) = (text(set, "Type"), path::texts(set, "ResourceRecords.Value"));
    if kind == "CNAME" && values.len() > 1 {
        return Err(format!("RRSet of type CNAME with DNS name {} must have exactly one value", text(set, "Name")));
    }
    if let Some(value) = values.iter().duplicates().next() {
        return Err(format!("Duplicate Resource Record: '{value}'"));
    }
    for value in &values {
        let is_overlong = |string: &str| string.len().saturating_sub(3 * string.matches('\\').count()) > 255;
        let fault = match kind {
            "A" if value.parse::<Ipv4Addr>().is_err() => {
                "ARRDATAIllegalIPv4Address (Value is not a valid IPv4 address)"
            }
            "AAAA" if value.parse::<Ipv6Addr>().is_err() => {
                "AAAARRDATAIllegalIPv6Address (Value is not a valid IPv6 address)"
            }
            "MX" if value.split_whitespace().count() != 2 => "MXRRDATANotTwoFields (MX record doesn't have 2 fields)",
            "TXT" | "SPF" if !value.starts_with('"') || !value.ends_with('"') => {
                "InvalidCharacterString (Value should be enclosed in quotation marks)"
            }
            "TXT" | "SPF" if value.split('"').any(is_overlong) => "CharacterStringTooLong (Value is too long)",
            _ => continue,
        };
        return Err(format!("Invalid Resource Record: 'FATAL problem: {fault} encountered with '{value}''"));
    }
    Ok(())
}

/// Only an alias into its own zone is followed.
fn dangling_alias(scene: &Scene, zone: &Record, set: &Value) -> Option<String> {
    let (target, kind) = (text(&set["AliasTarget"], "DNSName"), text(set, "Type"));
    let is_inward = zone::KIND.id.first_in(&set["AliasTarget"], &scene.place).is_some_and(|id| id == zone.id);
    (is_inward && !record_set::all(zone).any(|other| other["Name"] == target && other["Type"] == kind)).then(|| {
        format!(
            "Tried to create an alias that targets {target}, type {kind} in zone {}, but that target was not found",
            zone.id
        )
    })
}
