//! Rule groups. A group's capacity is fixed when it is made, and its rules must stay within it.

use super::*;

pub static KIND: Kind = Kind {
    name: "wafv2_rule_group",
    service: "wafv2",
    id: Id {
        named: Naming::Found(|value, _| entity::references(value, WORD)),
        of_reference: Some(|reference, place| entity::id_of(reference, place, WORD)),
        ..entity::ID
    },
    create: Create { actions: &["CreateRuleGroup"], ..entity::CREATE },
    read: Read { action: "GetRuleGroup", ..entity::READ },
    list: List { action: "ListRuleGroups", at: "RuleGroups", ..entity::LIST },
    tags: Some(entity::TAGS),
    changes: &["UpdateRuleGroup"],
    uses: rules::USES,
    delete: Delete { actions: &["DeleteRuleGroup"], ..entity::DELETE },
    monthly_usd: 1.0,
    example: Example { needs: &[], input: |given| path::merged(rules::example(given), &json!({"Capacity": 10})) },
    embedded: Rules {
        quota: Some(&QUOTA),
        make: |scene, group, _| check(scene, group).and_then(|()| entity::begin(scene, group, WORD)),
        change: |scene, group, input| {
            entity::replace(scene, group, input, &["Capacity"]).and_then(|()| check(scene, group))
        },
        show: |_, group| entity::shown(group, "RuleGroup"),
        ..entity::RULES
    },
    ..Kind::PLAIN
};

pub static QUOTA: Quota = quota("wafv2_rule_group", 100);
const WORD: &str = "rulegroup";

fn check(scene: &Scene, group: &mut Record) -> Outcome<()> {
    rules::settle(scene, group, WORD)?;
    let needed = capacity::of(scene, &group.fields);
    if group.fields["Capacity"].as_u64().is_some_and(|most| needed > most) {
        return invalid("You exceeded the capacity limit for a rule group or web ACL.", "RULE_GROUP", needed);
    }
    Ok(())
}
