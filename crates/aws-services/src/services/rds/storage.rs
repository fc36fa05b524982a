//! The volume of an instance that is not Aurora's.

use super::engine::Engine;
use super::*;

pub const TYPES: [&str; 5] = ["gp2", "gp3", "io1", "io2", "standard"];

/// From this size on, a gp3 volume is striped, and its speed can be chosen.
fn striped_from(engine: &Engine) -> u64 {
    match engine {
        _ if engine.is("sqlserver") => 0,
        _ if engine.is("oracle") => 200,
        _ => 400,
    }
}

/// Checks the volume that the fields describe, and fills in its speed. `asked` is the input of a create.
pub fn check(instance: &mut Record, asked: &Value) -> Outcome<()> {
    let number = |value: &Value, member: &str| value[member].as_u64().filter(|own| *own > 0);
    let (engine, iops) = (Engine::of(instance), number(&instance.fields, "Iops"));
    instance.default_to(json!({"StorageType": if iops.is_some() { "io1" } else { "gp2" }}));
    let (kind, size) = (instance.text("StorageType"), number(&instance.fields, "AllocatedStorage").unwrap_or(0));
    if !TYPES.contains(&kind) {
        return bad_value(format!("Invalid storage type: {kind}"));
    }
    if !(if kind == "gp3" { 20 } else { 5 }..=65_536).contains(&size) {
        return bad_combination(format!(
            "Invalid storage size for engine name {} and storage type {kind}: {size}",
            engine.name
        ));
    }
    let (limit, from) =
        (number(&instance.fields, "MaxAllocatedStorage").filter(|own| *own != size), striped_from(&engine));
    if limit.is_some_and(|limit| limit < size) {
        return bad_combination("Max storage size must be greater than storage size");
    }
    let throughput = number(&instance.fields, "StorageThroughput");
    let (iops, throughput) = match kind {
        "gp3" if size < from && number(asked, "Iops").or(number(asked, "StorageThroughput")).is_some() => {
            return bad_combination(format!(
                "You can't specify IOPS or storage throughput for engine {} and a storage size less than {from}.",
                engine.name
            ));
        }
        "gp3" if size < from => (Some(3000), 125),
        "gp3" if from == 0 => (iops.or(Some(3000)), throughput.unwrap_or(125)),
        "gp3" => (iops.max(Some(12_000)), throughput.unwrap_or(0).max(500)),
        "io1" | "io2" if iops.is_none() => return bad_combination(format!("The storage type {kind} requires iops.")),
        "io1" | "io2" => (iops, 0),
        _ => (None, 0),
    };
    instance.set(json!({"Iops": iops, "StorageThroughput": throughput, "MaxAllocatedStorage": limit}));
    Ok(())
}
