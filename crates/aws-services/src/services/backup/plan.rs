//! Plans. Two may share a name, but not their whole document.

use itertools::Itertools;

use super::*;
use crate::services::events::expression;

pub static KIND: Kind = Kind {
    name: "backup_plan",
    service: "backup",
    id: Id {
        chosen_by: Chooser::Cloud,
        named: Naming::At(&["BackupPlanId", "ResourceArn"]),
        arn: "backup:{region}:{account}:backup-plan:{id}",
        input: |it| json!({"BackupPlanId": it.id}),
        ..Id::NAME
    },
    create: Create { actions: &["CreateBackupPlan"], repeat: |_, _| Repeat::Conflict(TAKEN), ..Create::PLAIN },
    read: Read {
        action: "GetBackupPlan",
        missing: not_found("Failed reading Backup plan with provided version"),
        ..Read::PLAIN
    },
    list: List { action: "ListBackupPlans", at: "BackupPlansList", ..List::PLAIN },
    tags: Some(Tags { on_create: "BackupPlanTags", ..TAGS }),
    changes: &["UpdateBackupPlan"],
    parts: &[selection::PART],
    uses: &[Use { kind: "backup_vault", named: Naming::At(&["BackupPlan.Rules.TargetBackupVaultName"]) }],
    delete: Delete { actions: &["DeleteBackupPlan"], first: &[selection::CLEAR], ..Delete::PLAIN },
    standing: |plan| if plan["DeletionDate"].is_null() { Standing::Alive } else { Standing::Gone },
    example: Example {
        needs: &["backup_vault"],
        input: |given| {
            let rule = json!({"RuleName": "daily", "TargetBackupVaultName": given.id("backup_vault")});
            json!({"BackupPlan": {"BackupPlanName": given.name, "Rules": [rule]}})
        },
    },
    embedded: Rules {
        quota: Some(&QUOTA),
        make,
        change: settle,
        delete: |_, plan, _| match plan.entries(selection::PART.name).next() {
            Some(_) => refuse(
                "InvalidRequestException",
                "Related backup plan selections must be deleted prior to backup plan deletion",
            ),
            None => Ok(Afterwards::Gone),
        },
        handlers: &[("CreateBackupSelection", selection::create)],
        ..Rules::PLAIN
    },
    ..Kind::PLAIN
};

pub static QUOTA: Quota = quota("backup_plan", 300);
const TAKEN: Refusal = taken("Backup plan with the same plan document already exists");
/// The field that holds the document as it was sent.
const DOCUMENT: &str = "document";
/// AWS makes this vault by itself.
const DEFAULT_VAULT: &str = "Default";

fn make(scene: &mut Scene, plan: &mut Record, input: &Value) -> Outcome<()> {
    if scene.all(&KIND).any(|other| other.fields[DOCUMENT] == input["BackupPlan"]) {
        return refuse(TAKEN.code, TAKEN.message);
    }
    plan.id = scene.uuid(&format!("backup plan {}", plan.text("BackupPlan.BackupPlanName")));
    plan.set(json!({"BackupPlanId": plan.id, "BackupPlanArn": scene.arn(plan), "CreationDate": scene.timestamp()}));
    settle(scene, plan, input)
}

fn settle(scene: &mut Scene, plan: &mut Record, input: &Value) -> Outcome<()> {
    let (document, mut rules) = (&input["BackupPlan"], Vec::new());
    if !path::texts(document, "Rules.RuleName").iter().all_unique() {
        return invalid("Rule names must be unique within a backup plan.");
    }
    for given in path::items(document, "Rules") {
        check_rule(scene, given)?;
        let defaults = json!({
            "RuleId": scene.uuid(&plan.id), "ScheduleExpression": "cron(0 5 ? * * *)", "StartWindowMinutes": 480,
            "CompletionWindowMinutes": 10_080, "ScheduleExpressionTimezone": "Etc/UTC",
        });
        rules.push(path::merged(defaults, given));
    }
    plan.set(json!({
        DOCUMENT: document, "BackupPlan": path::merged(document.clone(), &json!({"Rules": rules})),
        "BackupPlanName": document["BackupPlanName"], "AdvancedBackupSettings": document["AdvancedBackupSettings"],
        "VersionId": scene.word(&plan.id, 48),
    }));
    Ok(())
}

fn check_rule(scene: &Scene, rule: &Value) -> Outcome<()> {
    if rule["TargetBackupVaultName"] != DEFAULT_VAULT {
        vault::named(scene, &rule["TargetBackupVaultName"])?;
    }
    let is_closer = |value: &Value, early: &str, late: &str, gap: i64| {
        let positive = |member: &str| value[member].as_i64().filter(|number| *number > 0);
        positive(early).zip(positive(late)).is_some_and(|(early, late)| late - early < gap)
    };
    let mut lifecycles = ["Lifecycle", "CopyActions.Lifecycle"].into_iter().flat_map(|at| path::items(rule, at));
    let flaw = if rule["ScheduleExpression"].as_str().is_some_and(|text| expression::read(text).is_none()) {
        "Provided ScheduleExpression is not valid"
    } else if is_closer(rule, "StartWindowMinutes", "CompletionWindowMinutes", 60) {
        "The completion window must be at least 60 minutes greater than the start window"
    } else if lifecycles.any(|own| is_closer(own, "MoveToColdStorageAfterDays", "DeleteAfterDays", 90)) {
        "Invalid lifecycle. DeleteAfterDays cannot be less than 90 days apart from MoveToColdStorageAfterDays"
    } else if rule["EnableContinuousBackup"] == true && rule["Lifecycle"]["DeleteAfterDays"].as_i64() > Some(35) {
        "Invalid lifecycle. A continuous backup cannot be kept for more than 35 days"
    } else {
        return Ok(());
    };
    invalid(format!("Error in rule {} : {flaw}", rule["RuleName"].as_str().unwrap_or_default()))
}
