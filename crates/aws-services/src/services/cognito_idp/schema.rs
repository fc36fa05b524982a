//! The attributes of a pool's users. Custom ones can be added, and none can be changed or removed.

use super::*;

const STANDARD: &str = "sub name given_name family_name middle_name nickname preferred_username profile picture website \
    email email_verified gender birthdate zoneinfo locale phone_number phone_number_verified address updated_at";
const MOST_CUSTOM: usize = 50;

fn standard(name: &str) -> Value {
    let text = |least, most| json!({"StringAttributeConstraints": {"MinLength": least, "MaxLength": most}});
    let particular = match name {
        "sub" => path::merged(text("1", "2048"), &json!({"Mutable": false, "Required": true})),
        "birthdate" => text("10", "10"),
        "email_verified" | "phone_number_verified" => json!({"AttributeDataType": "Boolean"}),
        "updated_at" => json!({"AttributeDataType": "Number", "NumberAttributeConstraints": {"MinValue": "0"}}),
        _ => text("0", "2048"),
    };
    path::merged(plain(name), &particular)
}

fn plain(name: &str) -> Value {
    json!({"Name": name, "AttributeDataType": "String", "DeveloperOnlyAttribute": false, "Mutable": true, "Required": false})
}

pub(super) fn of_new_pool(input: &Value) -> Outcome<Vec<Value>> {
    let mut attributes: Vec<Value> = STANDARD.split_whitespace().map(standard).collect();
    for given in path::items(input, "Schema") {
        match attributes.iter_mut().find(|own| own["Name"] == given["Name"]) {
            Some(own) => *own = path::merged(own.take(), given),
            None => add_custom(&mut attributes, given)?,
        }
    }
    Ok(attributes)
}

pub(super) fn add(_: &mut Scene, pool: &mut Record, input: &Value) -> Outcome<()> {
    let mut attributes = path::items(&pool.fields, "SchemaAttributes").into_iter().cloned().collect();
    path::items(input, "CustomAttributes").into_iter().try_for_each(|given| add_custom(&mut attributes, given))?;
    pool.fields["SchemaAttributes"] = attributes.into();
    Ok(())
}

fn add_custom(attributes: &mut Vec<Value>, given: &Value) -> Outcome<()> {
    let prefix = if given["DeveloperOnlyAttribute"] == true { "dev:custom:" } else { "custom:" };
    let name = format!("{prefix}{}", given["Name"].as_str().unwrap_or_default());
    if given["Required"] == true {
        return invalid("Required custom attributes are not supported currently.");
    }
    if attributes.iter().any(|own| own["Name"] == name) {
        return invalid(format!("Existing attribute already has name {name}."));
    }
    if attributes.len() >= STANDARD.split_whitespace().count() + MOST_CUSTOM {
        return invalid(format!("A user pool can have at most {MOST_CUSTOM} custom attributes."));
    }
    let mut attribute = path::merged(plain(""), given);
    attribute["Name"] = name.into();
    match attribute["AttributeDataType"].as_str() {
        Some("String") => path::fill_in(&mut attribute, "StringAttributeConstraints", json!({})),
        Some("Number") => path::fill_in(&mut attribute, "NumberAttributeConstraints", json!({})),
        _ => {}
    }
    attributes.push(attribute);
    Ok(())
}
