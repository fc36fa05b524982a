//! A listener's rules. Each has a priority of its own, so a repeated create conflicts.

use itertools::Itertools;

use super::*;

pub static KIND: Kind = Kind {
    name: "lb_listener_rule",
    service: "elbv2",
    id: Id {
        chosen_by: Chooser::Cloud,
        // The default rule is only a view of its listener.
        named: Naming::Found(|value, place| match value["IsDefault"] == true {
            true => Vec::new(),
            false => {
                Naming::At(&["RuleArn", "RuleArns", "RulePriorities.RuleArn", "ResourceArns"]).references(value, place)
            }
        }),
        arn: "elasticloadbalancing:{region}:{account}:listener-rule/{id}",
        arn_at: Some("RuleArn"),
        input: |it| json!({"RuleArn": it.arn()}),
        stamp_at: Some("RuleArn"),
        ..Id::NAME
    },
    create: Create {
        actions: &["CreateRule"],
        made_at: "Rules",
        repeat: |_, _| Repeat::Conflict(PRIORITY_IN_USE),
        ..Create::PLAIN
    },
    read: Read {
        action: "DescribeRules",
        input: Some(|it| json!({"RuleArns": [it.arn()]})),
        at: "Rules",
        missing: Refusal { code: "RuleNotFound", message: "One or more rules not found" },
        also_missing: &["ListenerNotFound", "LoadBalancerNotFound"],
        ..Read::PLAIN
    },
    list: List {
        action: "DescribeRules",
        at: "Rules",
        within: Some(Within { action: "DescribeListeners", at: "Listeners.ListenerArn", member: "ListenerArn" }),
        ..List::PLAIN
    },
    tags: Some(TAGS),
    changes: &["ModifyRule", "SetRulePriorities"],
    uses: &[
        Use { kind: "lb_listener", named: Naming::Found(listener_of) },
        Use { kind: "lb_target_group", named: Naming::Found(|rule, _| action::target_groups(rule)) },
    ],
    delete: Delete { actions: &["DeleteRule"], ..Delete::PLAIN },
    example: Example {
        needs: &["lb_listener"],
        input: |given| {
            json!({
                "ListenerArn": given.arn("lb_listener"), "Priority": 10,
                "Conditions": [{"Field": "path-pattern", "Values": ["/health"]}],
                "Actions": [{"Type": "fixed-response", "FixedResponseConfig": {"StatusCode": "200"}}],
            })
        },
    },
    embedded: Rules {
        make,
        change: |scene, rule, input| {
            if input["ResetTransforms"] == true {
                rule.set(json!({"Transforms": []}));
            }
            settle(scene, rule)
        },
        show: |_, rule| path::merged(rule.fields.clone(), &json!({"Priority": rule.fields["Priority"].to_string()})),
        listed: if_asked_for,
        handlers: &[("DescribeRules", describe), ("SetRulePriorities", set_priorities)],
        ..Rules::PLAIN
    },
    ..Kind::PLAIN
};

const PRIORITY_IN_USE: Refusal = Refusal { code: "PriorityInUse", message: "Priority '{key}' is currently in use" };

pub static QUOTA: Quota = Quota {
    name: "lb_rules_per_balancer",
    usual: 100,
    code: "TooManyRules",
    message: "A load balancer can have at most {limit} rules",
};

/// A rule's id is its listener's, and one part more.
fn listener_of(rule: &Value, place: &Place) -> Vec<String> {
    KIND.id.all_in(rule, place).iter().filter_map(|id| Some(id.rsplit_once('/')?.0.to_owned())).collect()
}

pub(super) fn of<'a>(scene: &'a Scene, listener: &'a Record) -> impl Iterator<Item = &'a Record> {
    scene.all(&KIND).filter(|rule| rule.fields["ListenerArn"] == listener.fields["ListenerArn"])
}

fn make(scene: &mut Scene, rule: &mut Record, input: &Value) -> Outcome<()> {
    let listener = scene.named(&listener::KIND, input)?.clone();
    if !listener.text("Protocol").starts_with("HTTP") {
        return misconfigured("Rules can be added only to the listeners of load balancers with type 'application'");
    }
    let balancer = &listener.fields["LoadBalancerArn"];
    scene
        .within_quota(&QUOTA, scene.all(&KIND).filter(|other| other.fields["LoadBalancerArn"] == *balancer).count())?;
    if of(scene, &listener).any(|other| other.fields["Priority"] == input["Priority"]) {
        return Err(PRIORITY_IN_USE.about(&scene.target(rule), &input["Priority"].to_string()));
    }
    rule.id = format!("{}/{}", listener.id, suffix(scene, &format!("{} {}", listener.id, input["Priority"])));
    rule.set(json!({"RuleArn": scene.arn(rule), "LoadBalancerArn": balancer, "IsDefault": false}));
    settle(scene, rule)
}

fn settle(scene: &Scene, rule: &mut Record) -> Outcome<()> {
    let actions = action::checked(scene, scene.named(&listener::KIND, &rule.fields)?, &rule.fields["Actions"])?;
    rule.set(json!({"Actions": actions, "Conditions": condition::checked(&rule.fields["Conditions"])?}));
    Ok(())
}

fn describe(scene: &mut Scene, input: &Value) -> Outcome {
    match (input["ListenerArn"].is_null(), path::texts(input, "RuleArns").is_empty()) {
        (true, false) => return usual(scene, input),
        (false, true) => {}
        _ => return invalid("You must specify either listener rule ARNs or a listener ARN"),
    }
    let listener = scene.named(&listener::KIND, input)?;
    let default = json!({
        "RuleArn": scene.place.arn(KIND.id.arn, &format!("{}/{:016x}", listener.id, 0)), "Priority": "default",
        "IsDefault": true, "Conditions": [], "Actions": listener.fields["DefaultActions"],
    });
    let rules = of(scene, listener).sorted_by_key(|rule| rule.fields["Priority"].as_u64());
    Ok(json!({"Rules": rules.map(|rule| scene.show(rule)).chain([default]).collect_vec()}))
}

/// All change at once, so two rules can trade places.
fn set_priorities(scene: &mut Scene, input: &Value) -> Outcome {
    let mut moved = Vec::new();
    for pair in path::items(input, "RulePriorities") {
        if pair["Priority"].is_null() {
            return invalid("A priority must be specified");
        }
        let mut rule = scene.named(&KIND, pair)?.clone();
        rule.set(json!({"Priority": pair["Priority"]}));
        moved.push(rule);
    }
    let afterwards = moved.iter().chain(scene.all(&KIND)).unique_by(|rule| &rule.id);
    if !afterwards.map(|rule| (rule.text("ListenerArn"), rule.fields["Priority"].as_u64())).all_unique() {
        return refuse(PRIORITY_IN_USE.code, "One or more priorities are currently in use");
    }
    let reply = json!({"Rules": moved.iter().map(|rule| scene.show(rule)).collect_vec()});
    moved.into_iter().for_each(|rule| scene.put(rule));
    Ok(reply)
}
