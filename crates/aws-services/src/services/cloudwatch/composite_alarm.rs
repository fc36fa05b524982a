//! Alarms on a rule over other alarms, which cannot be deleted while the rule names them.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use super::*;

pub static KIND: Kind = Kind {
    name: "cloudwatch_composite_alarm",
    service: "cloudwatch",
    id: alarm::ID,
    create: Create { actions: &["PutCompositeAlarm"], repeat: |_, _| Repeat::Overwrites, ..Create::PLAIN },
    read: Read {
        action: "DescribeAlarms",
        input: Some(|it| json!({"AlarmNames": [it.id], "AlarmTypes": ["CompositeAlarm"]})),
        at: "CompositeAlarms",
        missing: alarm::MISSING,
        ..Read::PLAIN
    },
    list: List {
        action: "DescribeAlarms",
        input: |_| json!({"AlarmTypes": ["CompositeAlarm"]}),
        at: "CompositeAlarms",
        ..List::PLAIN
    },
    tags: Some(TAGS),
    changes: alarm::CHANGES,
    uses: &[
        Use { kind: "cloudwatch_metric_alarm", named: Naming::Found(|alarm, _| references(alarm)) },
        Use { kind: "cloudwatch_composite_alarm", named: Naming::Found(|alarm, _| references(alarm)) },
    ],
    users: alarm::PARENTS,
    delete: alarm::DELETE,
    monthly_usd: 0.50,
    example: Example { needs: &[], input: |given| json!({"AlarmName": given.name, "AlarmRule": "FALSE"}) },
    embedded: Rules { make, listed: alarm::listed, ..Rules::PLAIN },
    ..Kind::PLAIN
};

/// A condition such as `ALARM("name")`, or `AT_LEAST(2, NOT OK, (one, two))`.
static CONDITION: LazyLock<Regex> = LazyLock::new(|| {
    let (state, names) = ("(?:ALARM|OK|INSUFFICIENT_DATA)", r#"((?:"[^"]*"|'[^']*'|[^()"'])+)"#);
    let several = format!(r"AT_LEAST\s*\(\s*[0-9]+%?\s*,\s*(?:NOT\s+)?{state}\s*,\s*\({names}\)\s*\)");
    Regex::new(&format!(r"{several}|{state}\s*\({names}\)")).expect("the pattern is constant")
});
static NAME: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#""([^"]*)"|'([^']*)'|([^,\s][^,]*)"#).expect("the pattern is constant"));

/// The names and ARNs in its rule, and its suppressor.
fn references(alarm: &Value) -> Vec<String> {
    fn captured<'a>(pattern: &'static Regex, text: &'a str) -> impl Iterator<Item = &'a str> {
        pattern.captures_iter(text).filter_map(|groups| Some(groups.iter().skip(1).flatten().next()?.as_str().trim()))
    }
    let lists = captured(&CONDITION, alarm["AlarmRule"].as_str().unwrap_or_default());
    lists
        .flat_map(|list| captured(&NAME, list))
        .chain(alarm["ActionsSuppressor"].as_str())
        .unique()
        .map(Into::into)
        .collect()
}

pub(super) fn children(alarm: &Record, place: &Place) -> Vec<String> {
    references(&alarm.fields).iter().filter_map(|reference| KIND.id.of(reference, place)).collect()
}

/// Whether conditions and operators alternate, within balanced brackets.
fn is_well_formed(rule: &str) -> bool {
    let spaced = CONDITION.replace_all(rule, " TRUE ").replace('(', " ( ").replace(')', " ) ");
    let end = spaced.split_whitespace().try_fold((true, 0_usize), |(wants_operand, depth), word| {
        match (wants_operand, word.to_uppercase().as_str()) {
            (true, "NOT") | (false, "AND" | "OR") => Some((true, depth)),
            (true, "TRUE" | "FALSE") => Some((false, depth)),
            (true, "(") => Some((true, depth + 1)),
            (false, ")") => Some((false, depth.checked_sub(1)?)),
            _ => None,
        }
    });
    end == Some((false, 0))
}

fn make(scene: &mut Scene, made: &mut Record, input: &Value) -> Outcome<()> {
    if !is_well_formed(made.text("AlarmRule")) {
        return invalid("Error in AlarmRule: the expression cannot be parsed.");
    }
    let suppression = ["ActionsSuppressor", "ActionsSuppressorWaitPeriod", "ActionsSuppressorExtensionPeriod"];
    if !suppression.iter().map(|member| input[member].is_null()).all_equal() {
        return invalid("ActionsSuppressor, its wait period and its extension period must be set together.");
    }
    let as_arn = |name: String| if name.starts_with("arn:") { name } else { scene.place.arn(KIND.id.arn, &name) };
    let missing =
        references(input).into_iter().filter(|name| alarm::find(scene, name).is_none()).map(as_arn).join(", ");
    if !missing.is_empty() {
        return invalid(format!(
            "Could not save the composite alarm as alarms [{missing}] in the alarm rule do not exist"
        ));
    }
    alarm::save(scene, made)
}
