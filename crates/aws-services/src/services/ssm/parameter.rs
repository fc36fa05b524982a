//! Parameters. One call makes and overwrites them, and nothing but tags tells one from its namesake.

use regex::Regex;

use super::*;
use crate::services::kms;

pub static KIND: Kind = Kind {
    name: "ssm_parameter",
    service: "ssm",
    id: Id {
        named: Naming::Found(|value, _| names_in(value, "Parameter")),
        of_reference: Some(name_of),
        arn: "ssm:{region}:{account}:parameter/{id}",
        arn_at: Some("ARN"),
        input: |it| json!({"Name": it.id}),
        ..Id::NAME
    },
    create: Create {
        actions: &["PutParameter"],
        repeat: |input, _| if input["Overwrite"] == true { Repeat::Overwrites } else { Repeat::Conflict(TAKEN) },
        as_new: |input| *path::place(input, "Overwrite") = false.into(),
        ..Create::PLAIN
    },
    read: Read {
        action: "GetParameter",
        at: "Parameter",
        missing: Refusal { code: "ParameterNotFound", message: "Parameter {id} not found." },
        ..Read::PLAIN
    },
    list: List { action: "DescribeParameters", input: |_| json!({"MaxResults": 50}), at: "Parameters", ..List::PLAIN },
    tags: Some(Tags { input: Some(|it| json!({"ResourceType": "Parameter", "ResourceId": it.id})), ..TAGS }),
    lookups: &["GetParameters", "GetParameterHistory"],
    delete: Delete { actions: &["DeleteParameter", "DeleteParameters"], ..Delete::PLAIN },
    example: Example {
        needs: &[],
        input: |given| json!({"Name": format!("/app/{}", given.name), "Type": "String", "Value": "1"}),
    },
    embedded: Rules {
        make,
        resolve: |_, name| Some(name.strip_prefix('/').map_or_else(|| format!("/{name}"), Into::into)),
        handlers: &[
            ("PutParameter", put),
            ("DeleteParameters", delete_many),
            ("GetParameter", lookup::one),
            ("GetParameters", lookup::many),
            ("GetParametersByPath", lookup::by_path),
            ("GetParameterHistory", lookup::history),
            ("DescribeParameters", lookup::describe),
        ],
        ..Rules::PLAIN
    },
    ..Kind::PLAIN
};

const TAKEN: Refusal = Refusal {
    code: "ParameterAlreadyExists",
    message: "The parameter already exists. To overwrite this value, set the overwrite option in the request to true.",
};
pub static STANDARD_QUOTA: Quota = Quota {
    name: "ssm_parameter",
    usual: 10_000,
    code: "ParameterLimitExceeded",
    message: "You have reached the maximum number of standard parameters for this AWS account and Region ({limit}).",
};
pub static ADVANCED_QUOTA: Quota = Quota {
    name: "ssm_advanced_parameter",
    usual: 100_000,
    code: "ParameterLimitExceeded",
    message: "You have reached the maximum number of advanced parameters for this AWS account and Region ({limit}).",
};
pub(super) static IMAGE_CHECK: Timing = Timing::seconds("ssm_parameter_image_check", 2);
/// Keyed by the version, padded so that they sort.
pub(super) const HISTORY: &str = "history";
pub(super) const SECURE: &str = "SecureString";
const KEPT_VERSIONS: usize = 100;
const MOST_LEVELS: usize = 15;
const STANDARD_SIZE: usize = 4096;
const ADVANCED_SIZE: usize = 8192;

/// A reference may end in `:version` or `:label`. An ARN always has a slash before the name.
fn name_of(reference: &str, place: &Place) -> Option<String> {
    let found = KIND.id.of_plain(reference.trim(), place)?;
    let name = found.split(':').next()?;
    Some(if reference.starts_with("arn:") && name.contains('/') { format!("/{name}") } else { name.into() })
}

fn check_name(name: &str) -> Outcome<()> {
    let relative = name.strip_prefix('/').unwrap_or(name);
    let is_level = |level: &str| {
        !level.is_empty() && level.chars().all(|letter| letter.is_ascii_alphanumeric() || "._-".contains(letter))
    };
    if relative.to_lowercase().starts_with("aws") {
        return refuse("AccessDeniedException", format!("No access to reserved parameter name: {relative}."));
    }
    if relative.to_lowercase().starts_with("ssm") || !relative.split('/').all(is_level) {
        return invalid(
            "Parameter name: can't be prefixed with \"ssm\" (case-insensitive). If formed as a path, it can consist of \
             sub-paths divided by slash symbol; each sub-path can be formed as a mix of letters, numbers and the \
             following 3 symbols .-_",
        );
    }
    if name == relative && name.contains('/') {
        return invalid("Parameter name must be a fully qualified name.");
    }
    if relative.split('/').count() > MOST_LEVELS {
        let message = format!("A parameter name can have a maximum of {MOST_LEVELS} levels.");
        return refuse("HierarchyLevelLimitExceededException", message);
    }
    Ok(())
}

fn put(scene: &mut Scene, input: &Value) -> Outcome {
    let name = input["Name"].as_str().unwrap_or_default().trim();
    check_name(name)?;
    if input["Overwrite"] == true && !path::items(input, "Tags").is_empty() {
        return invalid(
            "Invalid request: tags and overwrite can't be used together. To create a parameter with tags, please remove \
             overwrite flag. To update tags for an existing parameter, please use AddTagsToResource or \
             RemoveTagsFromResource.",
        );
    }
    // `app` and `/app` are one parameter, which keeps the spelling that it was made with.
    let name = scene.find(&KIND, name).map_or(name, |existing| &existing.id);
    let input = path::merged(input.clone(), &json!({"Name": name}));
    usual(scene, &input)
}

fn make(scene: &mut Scene, parameter: &mut Record, input: &Value) -> Outcome<()> {
    let old = scene.find(&KIND, &parameter.id).map_or(Value::Null, |old| old.fields.clone());
    let inherited = ["Type", "Description", "AllowedPattern", "KeyId", "DataType", "Policies"];
    parameter.default_to(inherited.map(|member| (member, old[member].clone())).into_iter().collect());
    if let Some(text) = input["Policies"].as_str() {
        parameter.fields["Policies"] = policies(text)?;
    }
    check_value(parameter)?;
    let (tier, key) = (tier(scene, parameter, &old)?, key(scene, parameter, input)?);
    let version = old["Version"].as_u64().unwrap_or(0) + 1;
    parameter.set(json!({
        "ARN": scene.place.arn(KIND.id.arn, parameter.id.trim_start_matches('/')), "Version": version, "Tier": tier,
        "KeyId": key, "LastModifiedDate": scene.timestamp(), "LastModifiedUser": scene.caller,
        "DataType": path::text(&parameter.fields, "DataType").unwrap_or("text".into()),
        "AllowedPattern": path::text(&parameter.fields, "AllowedPattern"),
    }));
    let fields = parameter.fields.clone();
    let history = parameter.entries_mut(HISTORY);
    history.insert(format!("{version:020}"), fields);
    if history.len() > KEPT_VERSIONS {
        history.pop_first();
    }
    match parameter.text("DataType") {
        "aws:ec2:image" => check_image(scene, parameter, old),
        "text" | "aws:ssm:integration" => {}
        other => {
            return invalid(format!(
                "The following data type is not supported: {other} (Data type names are all lowercase.)"
            ));
        }
    }
    Ok(())
}

fn check_value(parameter: &Record) -> Outcome<()> {
    let (name, value, pattern) = (&parameter.id, parameter.text("Value"), parameter.text("AllowedPattern"));
    if parameter.text("Type").is_empty() {
        return invalid("A parameter type is required when you create a parameter.");
    }
    if value.is_empty() {
        return invalid(
            "1 validation error detected: Value at 'value' failed to satisfy constraint: Member must have length greater \
             than or equal to 1.",
        );
    }
    if parameter.text("Type") != SECURE && value.split_once("{{").is_some_and(|(_, rest)| rest.contains("}}")) {
        return invalid("Parameter value can't nest another parameter. Do not use \"{{}}\" in the value.");
    }
    // The pattern is Java's. One that cannot be compiled here is not checked.
    if !pattern.is_empty() && Regex::new(&format!("^(?:{pattern})$")).is_ok_and(|allowed| !allowed.is_match(value)) {
        let message = format!("Parameter value for {name} failed to satisfy constraint: AllowedPattern: {pattern}");
        return refuse("ParameterPatternMismatchException", message);
    }
    Ok(())
}

fn policies(text: &str) -> Outcome {
    let Ok(Value::Array(policies)) = serde_json::from_str(text) else { return invalid("Invalid policies input.") };
    let shown = |policy: &Value| match policy["Type"].as_str() {
        Some(known @ ("Expiration" | "ExpirationNotification" | "NoChangeNotification")) => {
            Ok(json!({"PolicyText": policy.to_string(), "PolicyType": known, "PolicyStatus": "Pending"}))
        }
        _ => refuse("InvalidPolicyTypeException", "The policy type is not supported."),
    };
    policies.iter().filter(|policy| **policy != json!({})).map(shown).collect()
}

fn tier(scene: &Scene, parameter: &Record, old: &Value) -> Outcome<&'static str> {
    let (size, was_advanced) = (parameter.text("Value").len(), old["Tier"] == "Advanced");
    let has_policies = !path::items(&parameter.fields, "Policies").is_empty();
    let is_advanced = match parameter.text("Tier") {
        "Standard" if was_advanced => {
            return invalid(
                "This parameter uses the advanced-parameter tier. You can't downgrade a parameter from the \
                 advanced-parameter tier to the standard-parameter tier.",
            );
        }
        "Intelligent-Tiering" => was_advanced || has_policies || size > STANDARD_SIZE,
        asked => was_advanced || asked == "Advanced",
    };
    let (tier, most, quota) = if is_advanced {
        ("Advanced", ADVANCED_SIZE, &ADVANCED_QUOTA)
    } else {
        ("Standard", STANDARD_SIZE, &STANDARD_QUOTA)
    };
    if size > most {
        return invalid(format!("{tier} tier parameters support a maximum parameter value of {most} characters."));
    }
    if has_policies && !is_advanced {
        return invalid("Parameter policies are supported only in the advanced-parameter tier.");
    }
    let others = scene.all(&KIND).filter(|other| other.id != parameter.id && other.text("Tier") == tier);
    scene.within_quota(quota, others.count()).map(|()| tier)
}

fn key(scene: &mut Scene, parameter: &Record, input: &Value) -> Outcome<Option<String>> {
    match parameter.text("Type") {
        SECURE => {
            let key = path::text(&parameter.fields, "KeyId").unwrap_or("alias/aws/ssm".into());
            require_key(scene, &key).map(|()| Some(key))
        }
        _ if input["KeyId"].is_null() => Ok(None),
        _ => invalid("KeyId is required for SecureString type parameter only."),
    }
}

pub(super) fn require_key(scene: &mut Scene, key: &str) -> Outcome<()> {
    kms::usable(scene, key).map(drop).map_err(|error| refusal("InvalidKeyId", error.message))
}

/// The put succeeds at once. Its version shows only after the check, and never if the value is no image.
fn check_image(scene: &mut Scene, parameter: &mut Record, old: Value) {
    parameter.set(json!({"IsUnchecked": true, "Checked": visible(&old)}));
    scene.cancel_transitions(parameter);
    scene.after(scene.duration(&IMAGE_CHECK), parameter, |scene, parameter| {
        let found = scene.call("ec2:DescribeImages", &json!({"ImageId": [parameter.text("Value")]}));
        if parameter.fields["IsUnchecked"] != true
            || found.is_ok_and(|reply| !path::items(&reply, "imagesSet").is_empty())
        {
            return parameter.set(json!({"IsUnchecked": null, "Checked": null}));
        }
        parameter.entries_mut(HISTORY).pop_last();
        match parameter.fields["Checked"].take() {
            Value::Null => scene.remove_after(std::time::Duration::ZERO, parameter),
            checked => parameter.fields = checked,
        }
    });
}

/// The newest version that reads show.
pub(super) fn visible(fields: &Value) -> Option<&Value> {
    Some(if fields["IsUnchecked"] == true { &fields["Checked"] } else { fields }).filter(|fields| !fields.is_null())
}

fn delete_many(scene: &mut Scene, input: &Value) -> Outcome {
    let (deleted, missing): (Vec<_>, Vec<_>) = path::texts(input, "Names").into_iter().partition(|name| {
        let id = scene.find(&KIND, name).map(|parameter| parameter.id.clone());
        id.and_then(|id| scene.remove(&KIND, &id)).is_some()
    });
    Ok(json!({"DeletedParameters": deleted, "InvalidParameters": missing}))
}
