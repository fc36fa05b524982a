//! The suite language as a JSON Schema, for editors.

use serde_json::{Value, json};

use super::Suite;
use super::catalog::{Attribute, Shape, TYPES};

fn properties(attributes: &[Attribute]) -> Value {
    // A reference can stand for a value of any shape.
    let shape = |shape| match shape {
        Shape::Text | Shape::Cidr => json!({"type": ["string", "number", "boolean", "null"]}),
        Shape::Flag => json!({"type": ["boolean", "string", "null"]}),
        Shape::Number => json!({"type": ["integer", "string", "null"]}),
        Shape::Texts => json!({"type": ["array", "string", "null"]}),
        Shape::Tags => json!({"type": ["object", "string", "null"]}),
        Shape::Blocks(fields) => {
            json!({"type": ["array", "string", "null"], "items": {"properties": properties(fields), "additionalProperties": false}})
        }
    };
    attributes.iter().map(|attribute| (attribute.name, shape(attribute.shape))).collect()
}

fn resource() -> Value {
    let of_type = TYPES.iter().map(|kind| {
        let mut known = properties(kind.attributes);
        super::catalog::COMMON_KEYS.iter().for_each(|key| known[*key] = true.into());
        json!({"if": {"properties": {"type": {"const": kind.name}}, "required": ["type"]}, "then": {"properties": known, "additionalProperties": false}})
    });
    json!({
        "type": ["object", "null"],
        "properties": {
            "type": {"enum": Value::from_iter(TYPES.iter().map(|kind| kind.name))},
            "depends_on": {"type": ["array", "string"]},
            "create_before_destroy": {"type": ["boolean", "string"]},
            "timeouts": {"type": ["object", "string"]},
        },
        "allOf": Value::from_iter(of_type),
    })
}

fn drop_key(value: &mut Value, key: &str) {
    if let Some(fields) = value.as_object_mut() {
        fields.shift_remove(key);
        fields.values_mut().for_each(|field| drop_key(field, key));
    }
}

impl Suite {
    pub fn schema() -> Value {
        let mut schema = json!(schemars::schema_for!(Self));
        // The types' defaults are empty placeholders, which an editor should not offer.
        drop_key(&mut schema, "default");
        schema["required"] = json!(["scenarios"]);
        schema["patternProperties"] = json!({"^x-": true});
        schema["$defs"]["Resource"] = resource();
        for (name, required) in
            [("Scenario", &["name", "steps"][..]), ("Step", &["do"]), ("Fault", &["call", "inject"])]
        {
            schema["$defs"][name]["required"] = json!(required);
        }
        // Which other kinds can be given depends on the cloud.
        let built =
            json!({"properties": {"type": schema["$defs"]["Resource"]["properties"]["type"]}, "required": ["type"]});
        schema["properties"]["given"]["additionalProperties"] =
            json!({"type": "object", "if": built, "then": {"$ref": "#/$defs/Resource"}});
        for place in ["/properties/resources", "/$defs/Step/properties/resources"] {
            schema
                .pointer_mut(place)
                .into_iter()
                .for_each(|map| map["additionalProperties"] = json!({"$ref": "#/$defs/Resource"}));
        }
        schema
    }
}
