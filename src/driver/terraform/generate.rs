//! A Terraform configuration, in its JSON syntax, from a suite's `resources`.

use indexmap::IndexMap;
use serde_json::{Map, Value, json};

use chaos_hcl::escape;
use chaos_suite::Declared;
use chaos_suite::reference::{Expr, Piece};

pub fn address(name: &str, resource: &Declared) -> String {
    format!("aws_{}.{name}", resource.kind.name)
}

/// Every string of a JSON configuration is a template, so texts are escaped.
fn value(expr: &Expr, all: &IndexMap<String, Declared>) -> Value {
    match expr {
        Expr::Scalar(Value::String(text)) => escape(text).into(),
        Expr::Scalar(scalar) => scalar.clone(),
        Expr::List(items) => items.iter().map(|item| value(item, all)).collect(),
        Expr::Map(fields) => fields.iter().map(|(key, field)| (escape(key), value(field, all))).collect(),
        Expr::Template(pieces) => {
            let piece = |piece: &Piece| match piece {
                // A `$` of its own would escape the reference that follows it.
                Piece::Text(text) => text.strip_suffix('$').map_or(escape(text), |rest| escape(rest) + r#"${"$"}"#),
                Piece::Reference(reference) => {
                    format!("${{{}.{}}}", address(&reference.head, &all[&reference.head]), reference.tail)
                }
            };
            pieces.iter().map(piece).collect::<String>().into()
        }
    }
}

pub fn configuration(resources: &IndexMap<String, Declared>, region: &str, provider: Option<&str>) -> Value {
    let major = provider.and_then(|version| version.split('.').next()?.parse::<u32>().ok()).unwrap_or(u32::MAX);
    let mut document = json!({
        "terraform": {"required_providers": {"aws": {"source": "hashicorp/aws"}}},
        "provider": {"aws": {"region": region}},
    });
    for (name, resource) in resources {
        let mut body: Map<String, Value> =
            resource.attributes.iter().map(|(key, expr)| (key.clone(), value(expr, resources))).collect();
        complete(resource.kind.name, &mut body, major);
        if !resource.depends_on.is_empty() {
            body.insert(
                "depends_on".into(),
                resource.depends_on.iter().map(|other| address(other, &resources[other])).collect(),
            );
        }
        if !resource.timeouts.is_empty() {
            body.insert(
                "timeouts".into(),
                resource.timeouts.iter().map(|(key, limit)| (key, format!("{}ms", limit.as_millis()))).collect(),
            );
        }
        body.insert("lifecycle".into(), json!({"create_before_destroy": resource.create_before_destroy}));
        document["resource"][format!("aws_{}", resource.kind.name)][name] = body.into();
    }
    document
}

/// In the JSON syntax, inline rules are objects that must name every one of their keys.
fn complete(kind: &str, body: &mut Map<String, Value>, major: u32) {
    let optional: &[&str] = match kind {
        "security_group" => {
            &["cidr_blocks", "ipv6_cidr_blocks", "prefix_list_ids", "security_groups", "self", "description"]
        }
        "network_acl" => &["ipv6_cidr_block", "icmp_type", "icmp_code"],
        _ => &[],
    };
    let rules = body.iter_mut().filter(|(key, _)| matches!(key.as_str(), "ingress" | "egress"));
    for rule in rules.filter_map(|(_, rules)| rules.as_array_mut()).flatten().filter_map(Value::as_object_mut) {
        for key in optional {
            rule.entry(*key).or_insert(Value::Null);
        }
    }
    // `domain` replaced `vpc` in version 5.
    if kind == "eip" && major < 5 {
        body.shift_remove("domain");
        body.insert("vpc".into(), true.into());
    }
}
