//! The throughput of a table or of a global index, which are described alike.

use super::*;

const PROVISIONED: &str = "ProvisionedThroughput";
const ON_DEMAND: &str = "OnDemandThroughput";
const WARM: &str = "WarmThroughput";
/// The provisioned units, the warm units, and how warm one that is billed on demand starts.
const UNITS: [(&str, &str, i64); 2] =
    [("ReadCapacityUnits", "ReadUnitsPerSecond", 12_000), ("WriteCapacityUnits", "WriteUnitsPerSecond", 4_000)];

pub(super) fn is_on_demand(table: &Record) -> bool {
    table.text("BillingModeSummary.BillingMode") == "PAY_PER_REQUEST"
}

pub(super) fn is_asked(input: &Value) -> bool {
    [PROVISIONED, ON_DEMAND, WARM].iter().any(|member| !input[member].is_null())
}

pub(super) fn is_unchanged(holder: &Value, input: &Value) -> bool {
    UNITS.iter().all(|(units, ..)| holder[PROVISIONED][units] == input[PROVISIONED][units])
}

/// Turns what a create asked for into its description.
pub(super) fn start(holder: &mut Value, is_on_demand: bool) -> Outcome<()> {
    let asked = [PROVISIONED, ON_DEMAND, WARM].into_iter().map(|member| (member, holder[member].take())).collect();
    set(holder, &asked, is_on_demand)
}

/// What is not asked for stays, as far as the billing mode allows.
pub(super) fn set(holder: &mut Value, asked: &Value, is_on_demand: bool) -> Outcome<()> {
    let (units, index) = (&asked[PROVISIONED], path::text(holder, "IndexName"));
    let has_units = units.is_object() || holder[PROVISIONED]["ReadCapacityUnits"].as_i64().is_some_and(|own| own > 0);
    match (is_on_demand, index) {
        (true, None) if units.is_object() => {
            return invalid_value(
                "Neither ReadCapacityUnits nor WriteCapacityUnits can be specified when BillingMode is PAY_PER_REQUEST",
            );
        }
        (true, Some(index)) if units.is_object() => {
            return invalid_value(format!(
                "ProvisionedThroughput should not be specified for index: {index} when BillingMode is PAY_PER_REQUEST"
            ));
        }
        (false, None) if !has_units => {
            return invalid_value(
                "ReadCapacityUnits and WriteCapacityUnits must both be specified when BillingMode is PROVISIONED",
            );
        }
        (false, Some(index)) if !has_units => {
            return invalid_value(format!("ProvisionedThroughput must be specified for index: {index}"));
        }
        (false, _) if asked[ON_DEMAND].is_object() => {
            return invalid_value("OnDemandThroughput cannot be specified when BillingMode is PROVISIONED");
        }
        _ => {}
    }
    let none = json!({"ReadCapacityUnits": 0, "WriteCapacityUnits": 0, "NumberOfDecreasesToday": 0});
    holder[PROVISIONED] =
        if is_on_demand { none } else { path::merged(path::merged(none, &holder[PROVISIONED]), units) };
    let limits = path::merged(path::merged(json!({}), &holder[ON_DEMAND]), &asked[ON_DEMAND]);
    // A limit of -1 removes it.
    let has_limit = limits.as_object().is_some_and(|limits| limits.values().any(|limit| *limit != -1));
    holder[ON_DEMAND] = if is_on_demand && has_limit { limits } else { Value::Null };
    warm_up(holder, &asked[WARM], is_on_demand)
}

/// Warm throughput follows the capacity up, and never comes down.
fn warm_up(holder: &mut Value, asked: &Value, is_on_demand: bool) -> Outcome<()> {
    let mut warm = json!({"Status": "ACTIVE"});
    for (provisioned, units, on_demand) in UNITS {
        let capacity = if is_on_demand { Some(on_demand) } else { holder[PROVISIONED][provisioned].as_i64() };
        let least = capacity.max(holder[WARM][units].as_i64());
        if asked[units].is_number() && asked[units].as_i64() < least {
            return invalid_value(format!(
                "Requested {units} for WarmThroughput is lower than current WarmThroughput, decreasing WarmThroughput is not supported"
            ));
        }
        warm[units] = least.max(asked[units].as_i64()).into();
    }
    holder[WARM] = warm;
    Ok(())
}
