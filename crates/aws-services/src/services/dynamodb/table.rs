//! Tables: their declaration, and their life from `CREATING` to `DELETING`.

use itertools::Itertools;

use super::schema::{GLOBAL, LOCAL};
use super::*;

pub static KIND: Kind = Kind {
    name: "dynamodb_table",
    service: "dynamodb",
    id: Id {
        named: Naming::Found(|value, place| match value["RequestItems"].as_object() {
            Some(batch) => batch.keys().cloned().collect(),
            None => Naming::At(&["TableName", "ResourceArn"]).references(value, place),
        }),
        // The ARN of a stream or an index goes on from its table's.
        of_reference: Some(|reference, place| KIND.id.of_plain(&reference.split('/').take(2).join("/"), place)),
        arn: "dynamodb:{region}:{account}:table/{id}",
        input: |it| json!({"TableName": it.id}),
        stamp_at: Some("CreationDateTime"),
        ..Id::NAME
    },
    create: Create {
        actions: &["CreateTable"],
        made_at: "TableDescription",
        repeat: |_, _| {
            Repeat::Conflict(Refusal { code: "ResourceInUseException", message: "Table already exists: {id}" })
        },
        ..Create::PLAIN
    },
    read: Read {
        action: "DescribeTable",
        at: "Table",
        missing: Refusal {
            code: "ResourceNotFoundException",
            message: "Requested resource not found: Table: {id} not found",
        },
        ..Read::PLAIN
    },
    list: List { action: "ListTables", at: "TableNames", ..List::PLAIN },
    tags: Some(Tags {
        list: Some("ListTagsOfResource"),
        input: Some(|it| json!({"ResourceArn": it.arn()})),
        ..Tags::USUAL
    }),
    changes: &[
        "UpdateTable",
        "UpdateTimeToLive",
        "UpdateContinuousBackups",
        "PutItem",
        "UpdateItem",
        "DeleteItem",
        "BatchWriteItem",
    ],
    lookups: &["DescribeTimeToLive", "DescribeContinuousBackups", "GetItem", "Scan"],
    parts: &[settings::POLICY],
    copies_at: Some("Replicas.RegionName"),
    uses: &[Use { kind: "kms_key", named: Naming::At(&["SSEDescription.KMSMasterKeyArn"]) }],
    delete: Delete {
        actions: &["DeleteTable"],
        first: &[
            Clear { list: "DescribeTable", remove: "UpdateTable", inputs: lifting_protection },
            Clear { list: "DescribeTable", remove: "UpdateTable", inputs: replica::removals },
        ],
        ..Delete::PLAIN
    },
    standing: |table| if table["TableStatus"] == "DELETING" { Standing::Deleting } else { Standing::Alive },
    example: Example {
        needs: &[],
        input: |given| {
            json!({
                "TableName": given.name,
                "AttributeDefinitions": [{"AttributeName": "id", "AttributeType": "S"}],
                "KeySchema": [{"AttributeName": "id", "KeyType": "HASH"}],
                "BillingMode": "PAY_PER_REQUEST",
            })
        },
    },
    embedded: Rules {
        quota: Some(&QUOTA),
        make,
        delete,
        handlers: &[
            ("ListTables", list),
            ("UpdateTable", update::table),
            ("DescribeTimeToLive", settings::describe_expiry),
            ("UpdateTimeToLive", settings::update_expiry),
            ("DescribeContinuousBackups", settings::describe_backups),
            ("UpdateContinuousBackups", settings::update_backups),
            ("DeleteResourcePolicy", settings::delete_policy),
            ("GetItem", item::get),
            ("PutItem", item::put),
            ("UpdateItem", item::update),
            ("DeleteItem", item::delete),
            ("BatchWriteItem", item::write_batch),
            ("Scan", item::scan),
        ],
        ..Rules::PLAIN
    },
    ..Kind::PLAIN
};

pub static CREATION: Timing = Timing::seconds("dynamodb_table_create", 6);
pub static DELETION: Timing = Timing::seconds("dynamodb_table_delete", 5);
pub static QUOTA: Quota = Quota {
    name: "dynamodb_table",
    usual: 2500,
    code: "LimitExceededException",
    message: "Subscriber limit exceeded: There is a limit of {limit} tables per subscriber",
};
const NOT_MODELLED: [&str; 3] = ["VectorIndexes", "VectorIndexUpdates", "GlobalTableWitnessUpdates"];

fn lifting_protection(table: &Target, reply: &Value) -> Vec<Value> {
    let is_protected = reply["Table"]["DeletionProtectionEnabled"] == true;
    is_protected.then(|| json!({"TableName": table.id, "DeletionProtectionEnabled": false})).into_iter().collect()
}

pub(super) fn check_modelled(input: &Value) -> Outcome<()> {
    if input["MultiRegionConsistency"] == "STRONG" || input["GlobalTableSourceArn"].is_string() {
        return not_modelled("a global table that is strongly consistent or spans accounts");
    }
    let unknown = NOT_MODELLED.into_iter().find(|member| !path::values(input, member).is_empty());
    unknown.map_or(Ok(()), |member| not_modelled(format!("a table's {member}")))
}

fn make(scene: &mut Scene, table: &mut Record, input: &Value) -> Outcome<()> {
    check_modelled(input)?;
    let name = table.text("TableName");
    if !(3..=255).contains(&name.len()) || !name.chars().all(|own| own.is_ascii_alphanumeric() || "_.-".contains(own)) {
        return invalid("TableName must be 3 to 255 characters long, and match the pattern [a-zA-Z0-9_.-]+");
    }
    schema::check(&table.fields)?;
    let (arn, id) = (scene.arn(table), scene.uuid(&format!("table {}", table.id)));
    table.default_to(json!({"DeletionProtectionEnabled": false}));
    table.set(json!({
        "TableArn": arn, "TableId": id, "TableStatus": "CREATING", "CreationDateTime": scene.timestamp(),
        "ItemCount": 0, "TableSizeBytes": 0, "StreamSpecification": null,
    }));
    let is_on_demand = input["BillingMode"] == "PAY_PER_REQUEST";
    if is_on_demand {
        table.fields["BillingModeSummary"] =
            json!({"BillingMode": "PAY_PER_REQUEST", "LastUpdateToPayPerRequestDateTime": scene.timestamp()});
    }
    if input["TableClass"].is_string() {
        table.fields["TableClassSummary"] = json!({"TableClass": input["TableClass"]});
    }
    capacity::start(&mut table.fields, is_on_demand)?;
    each_mut(&mut table.fields, GLOBAL).try_for_each(|index| capacity::start(index, is_on_demand))?;
    for list in [GLOBAL, LOCAL] {
        each_mut(&mut table.fields, list).for_each(|index| schema::start_index(index, &arn));
    }
    if input["StreamSpecification"]["StreamEnabled"] == true {
        settings::set_stream(scene, table, &input["StreamSpecification"])?;
    }
    settings::set_encryption(scene, table, &input["SSESpecification"])?;
    if input["ResourcePolicy"].is_string() {
        let mut policy = json!({"ResourceArn": arn, "Policy": input["ResourcePolicy"]});
        (settings::POLICY.check)(scene, table, &mut policy)?;
        table.entries_mut(settings::POLICY.name).insert(arn, policy);
    }
    scene.after(scene.duration(&CREATION), table, |_, table| become_active(table));
    Ok(())
}

/// Ends the table's creation, and that of the indexes that it starts with.
pub(super) fn become_active(table: &mut Record) {
    table.fields["TableStatus"] = "ACTIVE".into();
    each_mut(&mut table.fields, GLOBAL).for_each(|index| index["IndexStatus"] = "ACTIVE".into());
}

pub(super) fn check_idle(table: &Record) -> Outcome<()> {
    match table.text("TableStatus") {
        "CREATING" => in_use(format!("Table is being created: {}", table.id)),
        "UPDATING" => in_use(format!("Table is being updated: {}", table.id)),
        "DELETING" => in_use(format!("Table is being deleted: {}", table.id)),
        _ => Ok(()),
    }
}

pub(super) fn check_unprotected(table: &Record) -> Outcome<()> {
    if table.fields["DeletionProtectionEnabled"] == true {
        return invalid(
            "Resource cannot be deleted as it is currently protected against deletion. Disable deletion protection first.",
        );
    }
    Ok(())
}

fn delete(scene: &mut Scene, table: &mut Record, _: &Value) -> Outcome<Afterwards> {
    if table.text("TableStatus") == "DELETING" {
        return Ok(Afterwards::Lingers);
    }
    check_unprotected(table)?;
    check_idle(table)?;
    if path::texts(&table.fields[GLOBAL], "IndexStatus").iter().any(|status| status != "ACTIVE") {
        return in_use("Cannot delete table while indexes are being created, updated, or deleted.");
    }
    replica::leave(scene, table)?;
    table.fields["TableStatus"] = "DELETING".into();
    scene.remove_after(scene.duration(&DELETION), table);
    Ok(Afterwards::Lingers)
}

/// A page starts after a name, which need not be a table's.
fn list(scene: &mut Scene, input: &Value) -> Outcome {
    scene.is_paged = true;
    let after = input["ExclusiveStartTableName"].as_str().unwrap_or_default();
    let mut names = scene.all(&KIND).map(|table| table.id.as_str()).filter(|name| *name > after);
    let page = names.by_ref().take(input["Limit"].as_u64().unwrap_or(100) as usize).collect_vec();
    Ok(json!({"TableNames": page, "LastEvaluatedTableName": names.next().and(page.last())}))
}
