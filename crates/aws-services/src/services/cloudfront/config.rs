//! Resources that are no more than an id and a configuration, which an update replaces whole.

use super::*;

pub const RULES: Rules = Rules {
    show,
    listed: |scene, record, input| {
        let sort = if managed::is_managed(record) { "managed" } else { "custom" };
        let item = path::merged(path::merged(show(scene, record), of(record)), &json!({"Type": sort}));
        input["Type"].as_str().is_none_or(|asked| asked == sort).then_some(item)
    },
    ..Rules::PLAIN
};

/// `CachePolicy`, for one.
fn noun(kind: &Kind) -> &'static str {
    kind.read.action.trim_start_matches("Get")
}

pub fn member(kind: &Kind) -> String {
    format!("{}Config", noun(kind))
}

pub fn of(record: &Record) -> &Value {
    &record.fields[member(record.kind)]
}

/// It also answers the read that gives the configuration alone.
pub fn show(_: &Scene, record: &Record) -> Value {
    path::merged(record.fields.clone(), &json!({noun(record.kind): record.fields}))
}

/// Gives a new one its id, or checks that an existing one may be changed. `new_id` gets a purpose.
pub fn write(
    scene: &mut Scene,
    record: &mut Record,
    input: &Value,
    new_id: fn(&mut Scene, &str) -> String,
) -> Outcome<()> {
    if record.id.is_empty() {
        record.id = new_id(scene, &format!("{} {}", record.kind.name, of(record)["Name"]));
        record.set(json!({"Id": record.id, "CreatedTime": scene.timestamp()}));
    } else if managed::is_managed(record) {
        return refuse("IllegalUpdate", "You cannot update a managed policy.");
    } else {
        version::check(record, input)?;
    }
    version::renew(scene, record);
    Ok(())
}

pub fn uuid(scene: &mut Scene, purpose: &str) -> String {
    scene.uuid(purpose)
}

pub fn short_id(scene: &mut Scene, purpose: &str) -> String {
    new_id(scene, 'E', purpose)
}

/// Refuses if another of its kind has the same value for a member of the configuration.
pub fn unique(scene: &Scene, record: &Record, member: &str, taken: Refusal) -> Outcome<()> {
    match scene.all(record.kind).any(|other| other.id != record.id && of(other)[member] == of(record)[member]) {
        true => Err(taken.about(&scene.target(record), "")),
        false => Ok(()),
    }
}

/// What holds for all three sorts of policy. AWS's own do not count against the quota.
pub fn write_policy(
    scene: &mut Scene,
    policy: &mut Record,
    input: &Value,
    quota: &Quota,
    taken: Refusal,
) -> Outcome<()> {
    let (name, is_new) = (path::text(of(policy), "Name").unwrap_or_default(), policy.id.is_empty());
    write(scene, policy, input, uuid)?;
    if name.is_empty() || !name.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_".contains(letter)) {
        return invalid("The parameter Name contains characters other than alphanumericals, dashes, and underscores.");
    }
    if is_new {
        scene.within_quota(quota, scene.all(policy.kind).filter(|other| !managed::is_managed(other)).count())?;
    }
    unique(scene, policy, "Name", taken)
}

/// Headers, cookies and query strings are listed exactly when their behaviour takes a list.
pub fn check_selections(settings: &Value) -> Outcome<()> {
    for (one, several) in [("Header", "Headers"), ("Cookie", "Cookies"), ("QueryString", "QueryStrings")] {
        let selection = &settings[format!("{several}Config")];
        let Some(behaviour) = selection[format!("{one}Behavior")].as_str() else { continue };
        let takes_list = ["whitelist", "allExcept", "allViewerAndWhitelistCloudFront"].contains(&behaviour);
        if takes_list == path::values(&selection[several], "Items").is_empty() {
            return invalid(format!("The parameter {several} does not agree with {one}Behavior {behaviour}."));
        }
    }
    Ok(())
}
