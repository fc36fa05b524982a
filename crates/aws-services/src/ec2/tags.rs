//! Tags, at creation and afterwards.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::describe::filtered;
use super::prelude::*;

pub type Tags = BTreeMap<String, String>;

pub static FAMILY: Family = Family { kinds: &[], writes: WRITES, actions: ACTIONS };

#[rustfmt::skip]
static WRITES: &[Write] = &[
    write("CreateTags", Change, &["ResourceId"]),
    write("DeleteTags", Change, &["ResourceId"]),
];

const ACTIONS: Actions = &[("CreateTags", create), ("DeleteTags", delete), ("DescribeTags", list)];

fn parse(params: &Params) -> impl Iterator<Item = (String, String)> + use<> {
    params
        .groups("Tag")
        .into_iter()
        .map(|tag| (tag.owned("Key").unwrap_or_default(), tag.owned("Value").unwrap_or_default()))
}

fn is_reserved(key: &str) -> bool {
    key.starts_with("aws:")
}

fn check(tags: &Tags) -> Outcome<()> {
    for (key, value) in tags {
        if is_reserved(key) {
            return invalid("Tag keys starting with 'aws:' are reserved for internal use");
        }
        if !(1..=128).contains(&key.chars().count()) || value.chars().count() > 256 {
            return invalid("A tag key must have 1 to 128 characters, and a value at most 256");
        }
    }
    if tags.len() > 50 {
        refuse("TagLimitExceeded", "The maximum number of Tags for a resource has been reached.")
    } else {
        Ok(())
    }
}

/// A few calls spell the parameter in the plural.
pub fn specifications(params: &Params) -> Vec<Params> {
    [params.groups("TagSpecification"), params.groups("TagSpecifications")].concat()
}

pub fn specified(params: &Params, kind: &Kind) -> Tags {
    specifications(params)
        .iter()
        .filter(|spec| spec.get("ResourceType") == Some(kind.tag_type))
        .flat_map(parse)
        .collect()
}

pub fn check_specifications(params: &Params, creates: Option<&Kind>) -> Outcome<()> {
    for specification in specifications(params) {
        let named = specification.get("ResourceType").unwrap_or_default();
        let fits = match creates {
            Some(kind) if *kind == kinds::INSTANCE => matches!(named, "instance" | "volume" | "network-interface"),
            kind => named == kind.unwrap_or(&kinds::GROUP_RULE).tag_type,
        };
        if !fits {
            return invalid(format!("'{named}' is not a valid taggable resource type for this operation."));
        }
        check(&parse(&specification).collect())?;
    }
    Ok(())
}

fn kind_of(id: &str) -> Option<&'static Kind> {
    Kind::of_id(id).or(id.starts_with("sgr-").then_some(&kinds::GROUP_RULE))
}

fn targets<'a>(region: &Region, params: &'a Params) -> Outcome<Vec<&'a str>> {
    let ids = params.list("ResourceId");
    if ids.is_empty() {
        return refuse("MissingParameter", "The request must contain the parameter resourceIdSet");
    }
    if ids.len() > 1000 {
        return invalid("At most 1000 resources can be tagged in one call.");
    }
    match ids.iter().find(|id| !region.tags.contains_key(**id)).map(|id| (id, kind_of(id))) {
        Some((id, Some(kind))) => Err(kind.not_found(id)),
        Some((id, None)) => refuse("InvalidID", format!("The ID '{id}' is not valid")),
        None => Ok(ids),
    }
}

fn create(region: &mut Region, params: &Params) -> Outcome {
    let merge = |id: &str| {
        let (reserved, mut merged): (Tags, Tags) =
            region.tags[id].clone().into_iter().partition(|(key, _)| is_reserved(key));
        merged.extend(parse(params));
        check(&merged).map(|()| (id.to_owned(), merged.into_iter().chain(reserved).collect()))
    };
    let merged: Vec<_> = targets(region, params)?.into_iter().map(merge).collect::<Outcome<_>>()?;
    region.tags.extend(merged);
    done()
}

impl super::Regions {
    pub(crate) fn tag(&mut self, region: &str, id: &str, tags: impl IntoIterator<Item = (String, String)>) {
        if let Some(own) = self.region(region).tags.get_mut(id) {
            own.extend(tags);
        }
    }
}

fn delete(region: &mut Region, params: &Params) -> Outcome {
    let named = params.groups("Tag");
    let is_named = |key: &str, value: &str| {
        named.iter().any(|tag| tag.get("Key") == Some(key) && tag.get("Value").is_none_or(|named| named == value))
    };
    for id in targets(region, params)? {
        region
            .tags
            .entry(id.into())
            .or_default()
            .retain(|key, value| is_reserved(key) || !named.is_empty() && !is_named(key, value));
    }
    done()
}

fn list(region: &mut Region, params: &Params) -> Outcome {
    let items = region.tags.iter().sorted().flat_map(|(id, tags)| {
        let kind = kind_of(id).map(|kind| kind.tag_type);
        tags.iter().map(move |(key, value)| json!({"resourceId": id, "resourceType": kind, "key": key, "value": value}))
    });
    let known = &[("resource-id", "resourceId"), ("resource-type", "resourceType"), ("key", "key"), ("value", "value")];
    Ok(json!({"tagSet": filtered(params, known, items)?}))
}
