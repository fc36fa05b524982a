//! Policies for all the log groups of a region. They are kept, and have no effect.

use std::collections::BTreeMap;

use super::*;

pub const HANDLERS: &[(&str, Handler)] =
    &[("PutAccountPolicy", put), ("DescribeAccountPolicies", describe), ("DeleteAccountPolicy", delete)];

/// By type and name.
#[derive(Clone, Default)]
struct Policies(BTreeMap<[String; 2], Value>);

fn key(input: &Value) -> [String; 2] {
    ["policyType", "policyName"].map(|member| path::text(input, member).unwrap_or_default())
}

fn put(scene: &mut Scene, input: &Value) -> Outcome {
    if input["dryRun"] == true {
        return not_modelled("a dry run of an account policy");
    }
    let [sort, name] = key(input);
    match sort.as_str() {
        "DATA_PROTECTION_POLICY" => group_policy::check_masking(&input["policyDocument"])?,
        _ => drop(document(&input["policyDocument"])?),
    }
    let added = json!({"scope": "ALL", "accountId": scene.place.account, "lastUpdatedTime": scene.millis()});
    let (policy, Policies(all)) = (path::merged(added, input), scene.state());
    let is_single = matches!(sort.as_str(), "DATA_PROTECTION_POLICY" | "SUBSCRIPTION_FILTER_POLICY");
    if is_single && all.keys().any(|[other_sort, other]| *other_sort == sort && *other != name) {
        return refuse("LimitExceededException", "Resource limit exceeded.");
    }
    all.insert([sort, name], policy.clone());
    Ok(json!({"accountPolicy": policy}))
}

fn describe(scene: &mut Scene, input: &Value) -> Outcome {
    let ([sort, name], Policies(all)) = (key(input), scene.state());
    let found = all.iter().filter(|([own_sort, own], _)| *own_sort == sort && (name.is_empty() || *own == name));
    Ok(json!({"accountPolicies": found.map(|(_, policy)| policy).collect::<Vec<_>>()}))
}

fn delete(scene: &mut Scene, input: &Value) -> Outcome {
    match scene.state::<Policies>().0.remove(&key(input)) {
        Some(_) => Ok(json!({})),
        None => refuse("ResourceNotFoundException", "The specified account policy does not exist."),
    }
}
