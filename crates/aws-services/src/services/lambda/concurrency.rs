//! Reserved and provisioned concurrency, which come out of one allowance for the region.

use super::*;

pub const RESERVED: Part = Part {
    name: "lambda_function_concurrency",
    put: "PutFunctionConcurrency",
    get: Some("GetFunctionConcurrency"),
    remove: Some("DeleteFunctionConcurrency"),
    check: |scene, function, wanted| {
        let mut function = function.clone();
        function.entries_mut(RESERVED.name).insert(String::new(), wanted.clone());
        check_allowance(scene, &function)
    },
    ..Part::PLAIN
};

pub const PROVISIONED: Part = Part {
    name: "lambda_provisioned_concurrency_config",
    key: Some("Qualifier"),
    put: "PutProvisionedConcurrencyConfig",
    get: Some("GetProvisionedConcurrencyConfig"),
    list: Some(("ListProvisionedConcurrencyConfigs", "ProvisionedConcurrencyConfigs")),
    remove: Some("DeleteProvisionedConcurrencyConfig"),
    absent: Absent::Refused(NONE_PROVISIONED),
    ..Part::PLAIN
};

pub static PROVISION: Timing = Timing::seconds("lambda_provisioned_concurrency", 120);
/// Of the usual 1,000, a hundred must stay free.
pub static UNRESERVED: Quota = Quota {
    name: "lambda_reserved_concurrency",
    usual: 900,
    code: "InvalidParameterValueException",
    message: "Specified ReservedConcurrentExecutions for function decreases account's UnreservedConcurrentExecution below \
              its minimum value of [100].",
};
pub const UNPUBLISHED: &str = "Provisioned Concurrency Configs cannot be applied to unpublished function versions.";
const NONE_PROVISIONED: Refusal = Refusal {
    code: "ProvisionedConcurrencyConfigNotFoundException",
    message: "No Provisioned Concurrency Config found for this function",
};
const REQUESTED: &str = "RequestedProvisionedConcurrentExecutions";
/// Among a configuration's members: when it is ready, in milliseconds.
const READY_AT: &str = "ReadyAt";

fn provisioned(function: &Record) -> u64 {
    function.entries(PROVISIONED.name).filter_map(|(_, own)| own[REQUESTED].as_u64()).fold(0, u64::saturating_add)
}

fn claimed(function: &Record) -> u64 {
    let reserved = function.part(RESERVED.name, "").and_then(|own| own["ReservedConcurrentExecutions"].as_u64());
    reserved.unwrap_or_else(|| provisioned(function))
}

/// `function` is as it would be after the call.
fn check_allowance(scene: &Scene, function: &Record) -> Outcome<()> {
    if provisioned(function) > claimed(function) {
        return invalid(
            "Requested Provisioned Concurrency should not be greater than the reservedConcurrentExecution for function",
        );
    }
    let others = scene.all(&function::KIND).filter(|other| other.id != function.id);
    match others.chain([function]).map(claimed).fold(0, u64::saturating_add) {
        0 => Ok(()),
        total => scene.within_quota(&UNRESERVED, total as usize - 1),
    }
}

pub fn provision(scene: &mut Scene, input: &Value) -> Outcome {
    let mut named = Qualified::existing(scene, input)?;
    let (key, version) =
        (named.key().to_owned(), named.version().map(|version| version["Version"].clone()).unwrap_or_default());
    if version == LATEST {
        return invalid(UNPUBLISHED);
    }
    let function = &named.function;
    let is_same_version = |other: &String| {
        function.part(alias::PART.name, other).map_or(version == *other, |alias| alias["FunctionVersion"] == version)
    };
    if function.entries(PROVISIONED.name).any(|(other, _)| *other != key && is_same_version(other)) {
        return match version == key {
            true => refuse(CONFLICT, "Version is pointed by a Provisioned Concurrency alias"),
            false => refuse(
                CONFLICT,
                "Alias can't be used for Provisioned Concurrency configuration on an already Provisioned version",
            ),
        };
    }
    let wait = scene.duration(&PROVISION);
    let configuration = json!({
        "FunctionArn": named.arn(), REQUESTED: input["ProvisionedConcurrentExecutions"], "Status": "IN_PROGRESS",
        "AllocatedProvisionedConcurrentExecutions": 0, "AvailableProvisionedConcurrentExecutions": 0,
        "LastModified": modified_now(scene), READY_AT: (scene.now + wait).as_millis() as u64,
    });
    named.function.entries_mut(PROVISIONED.name).insert(key, configuration.clone());
    check_allowance(scene, &named.function)?;
    scene.after(wait, &named.function, allocate);
    scene.put(named.function);
    Ok(configuration)
}

fn allocate(scene: &mut Scene, function: &mut Record) {
    let is_due = |own: &&mut Value| own[READY_AT].as_u64() <= Some(scene.now.as_millis() as u64);
    for configuration in function.entries_mut(PROVISIONED.name).values_mut().filter(is_due) {
        configuration["Status"] = "READY".into();
        configuration["AllocatedProvisionedConcurrentExecutions"] = configuration[REQUESTED].clone();
        configuration["AvailableProvisionedConcurrentExecutions"] = configuration[REQUESTED].clone();
    }
}

pub fn get_provisioned(scene: &mut Scene, input: &Value) -> Outcome {
    let named = Qualified::existing(scene, input)?;
    if named.key() == LATEST {
        return invalid("The function resource provided must be an alias or a published version.");
    }
    named.get(&PROVISIONED).cloned().ok_or_else(|| refusal(NONE_PROVISIONED.code, NONE_PROVISIONED.message))
}

pub fn delete_provisioned(scene: &mut Scene, input: &Value) -> Outcome {
    Qualified::existing(scene, input)?.unset(scene, &PROVISIONED)
}
