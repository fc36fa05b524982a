//! Ordered rules for incoming mail. One set of a region is active, and that one cannot be deleted.

use super::*;
use crate::services::s3::bucket;

pub static KIND: Kind = Kind {
    name: "ses_receipt_rule_set",
    service: "ses",
    id: Id {
        named: Naming::At(&["RuleSetName", "Name"]),
        arn: "ses:{region}:{account}:receipt-rule-set/{id}",
        input: |it| json!({"RuleSetName": it.id}),
        stamp_at: Some("Metadata.CreatedTimestamp"),
        ..Id::NAME
    },
    create: Create {
        actions: &["CreateReceiptRuleSet"],
        repeat: |_, _| Repeat::Conflict(Refusal { code: TAKEN, message: "Rule set already exists: {id}" }),
        ..Create::PLAIN
    },
    read: Read {
        action: "DescribeReceiptRuleSet",
        missing: Refusal { code: "RuleSetDoesNotExist", message: "Rule set does not exist: {id}" },
        ..Read::PLAIN
    },
    list: List { action: "ListReceiptRuleSets", at: "RuleSets", ..List::PLAIN },
    changes: &[
        "CreateReceiptRule",
        "DeleteReceiptRule",
        "SetActiveReceiptRuleSet",
        "SetReceiptRulePosition",
        "UpdateReceiptRule",
    ],
    lookups: &["DescribeReceiptRule"],
    delete: Delete {
        actions: &["DeleteReceiptRuleSet"],
        first: &[Clear {
            list: "DescribeActiveReceiptRuleSet",
            remove: "SetActiveReceiptRuleSet",
            inputs: |it, page| Vec::from_iter((page["Metadata"]["Name"] == it.id).then(|| json!({}))),
        }],
        ..Delete::PLAIN
    },
    example: Example { needs: &[], input: |given| json!({"RuleSetName": given.name}) },
    embedded: Rules {
        make: |scene, set, _| {
            set.set(json!({"Metadata": {"Name": set.id, "CreatedTimestamp": scene.timestamp()}, "Rules": []}));
            Ok(())
        },
        change: change_rules,
        delete: |scene, set, _| match scene.state::<Active>().0 == set.id {
            true => refuse("CannotDelete", format!("Cannot delete active rule set: {}", set.id)),
            false => Ok(Afterwards::Gone),
        },
        listed: |_, set, _| Some(set.fields["Metadata"].clone()),
        handlers: &[
            ("SetActiveReceiptRuleSet", activate),
            ("DescribeActiveReceiptRuleSet", |scene, _| {
                let name = scene.state::<Active>().0.clone();
                Ok(scene.find(&KIND, &name).map_or(json!({}), |set| set.fields.clone()))
            }),
            ("DescribeReceiptRule", |scene, input| {
                let rules = rules_of(scene.named(&KIND, input)?);
                Ok(json!({"Rule": rules[position(&rules, text(input, "RuleName"))?]}))
            }),
        ],
        ..Rules::PLAIN
    },
    ..Kind::PLAIN
};

const TAKEN: &str = "AlreadyExists";

/// The active set's name, or nothing.
#[derive(Clone, Default)]
struct Active(String);

fn activate(scene: &mut Scene, input: &Value) -> Outcome {
    let name = if input["RuleSetName"].is_null() { String::new() } else { scene.named(&KIND, input)?.id.clone() };
    *scene.state() = Active(name);
    Ok(json!({}))
}

fn rules_of(set: &Record) -> Vec<Value> {
    path::items(&set.fields, "Rules").into_iter().cloned().collect()
}

fn position(rules: &[Value], name: &str) -> Outcome<usize> {
    let found = rules.iter().position(|rule| rule["Name"] == name);
    found.ok_or_else(|| refusal("RuleDoesNotExist", format!("Rule does not exist: {name}")))
}

fn change_rules(scene: &mut Scene, set: &mut Record, input: &Value) -> Outcome<()> {
    let (mut rules, name) = (rules_of(set), input["RuleName"].as_str().unwrap_or(text(input, "Rule.Name")));
    let found = position(&rules, name);
    let placed = match scene.action() {
        "CreateReceiptRule" if found.is_ok() => return refuse(TAKEN, format!("Rule already exists: {name}")),
        "CreateReceiptRule" => Some(checked(scene, &input["Rule"])?),
        "SetReceiptRulePosition" => Some(rules.remove(found?)),
        "UpdateReceiptRule" => {
            rules[found?] = checked(scene, &input["Rule"])?;
            None
        }
        _ => {
            rules.retain(|rule| rule["Name"] != name);
            None
        }
    };
    if let Some(rule) = placed {
        let before = path::text(input, "After").map(|after| position(&rules, &after)).transpose()?;
        rules.insert(before.map_or(0, |before| before + 1), rule);
    }
    set.fields["Rules"] = rules.into();
    Ok(())
}

fn checked(scene: &Scene, rule: &Value) -> Outcome {
    if let Some(name) =
        path::texts(rule, "Actions.S3Action.BucketName").iter().find(|name| scene.find(&bucket::KIND, name).is_none())
    {
        return refuse("InvalidS3Configuration", format!("No such bucket: {name}"));
    }
    Ok(path::merged(json!({"Enabled": false, "ScanEnabled": false, "TlsPolicy": "Optional"}), rule))
}
