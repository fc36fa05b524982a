//! What rules cost in capacity units. AWS charges less for work that rules share, so whatever repeats counts once here.

use itertools::Itertools;

use super::*;

const TRANSFORMATION: u64 = 10;

pub(super) fn of(scene: &Scene, holder: &Value) -> u64 {
    let statements =
        rules::statements(holder).into_iter().unique_by(|(kind, own)| format!("{kind}{own}")).collect_vec();
    let transformations = statements.iter().flat_map(|(_, own)| {
        let kinds = path::texts(own, "TextTransformations.Type").into_iter().filter(|kind| kind != "NONE");
        kinds.map(move |kind| (own["FieldToMatch"].to_string(), kind))
    });
    let start = transformations.unique().count() as u64 * TRANSFORMATION;
    statements.iter().map(|(kind, own)| of_statement(scene, kind, own)).fold(start, u64::saturating_add)
}

/// Without the statements inside it.
fn of_statement(scene: &Scene, kind: &str, own: &Value) -> u64 {
    let text = |at| path::at(own, at).as_str().unwrap_or_default();
    let base = match kind {
        "ByteMatchStatement" if text("PositionalConstraint").starts_with("CONTAINS") => 10,
        "ByteMatchStatement" => 2,
        "SqliMatchStatement" if text("SensitivityLevel") == "HIGH" => 30,
        "SqliMatchStatement" => 20,
        "XssMatchStatement" => 40,
        "RegexMatchStatement" => 3,
        "RegexPatternSetReferenceStatement" => 25,
        "IPSetReferenceStatement" if text("IPSetForwardedIPConfig.Position") == "ANY" => 5,
        "RateBasedStatement" => 2 + 30 * path::items(own, "CustomKeys").len() as u64,
        "ManagedRuleGroupStatement" => of_managed_group(text("Name")),
        "RuleGroupReferenceStatement" => {
            scene.named(&rule_group::KIND, own).ok().and_then(|group| group.fields["Capacity"].as_u64()).unwrap_or(0)
        }
        "AndStatement" | "OrStatement" | "NotStatement" => 0,
        _ => 1,
    };
    match &own["FieldToMatch"] {
        field if !field["JsonBody"].is_null() => base * 2,
        field if !field["AllQueryArguments"].is_null() => base + 10,
        _ => base,
    }
}

fn of_managed_group(name: &str) -> u64 {
    match name.trim_start_matches("AWSManagedRules").trim_end_matches("RuleSet") {
        "Common" => 700,
        "KnownBadInputs" | "Linux" | "SQLi" | "Windows" => 200,
        "AdminProtection" | "PHP" | "Unix" | "WordPress" => 100,
        "AmazonIpReputationList" => 25,
        _ => 50,
    }
}
