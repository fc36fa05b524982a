//! The parameter groups of instances.

use super::*;

pub static KIND: Kind = Kind {
    name: "db_parameter_group",
    service: "rds",
    id: Id {
        named: Naming::At(&["DBParameterGroupName", "ResourceName"]),
        of_reference: Some(|reference, place| lower_case(&KIND, reference, place)),
        arn: "rds:{region}:{account}:pg:{id}",
        input: |it| json!({"DBParameterGroupName": it.id}),
        ..Id::NAME
    },
    create: Create {
        actions: &["CreateDBParameterGroup"],
        made_at: "DBParameterGroup",
        repeat: |_, _| Repeat::Conflict(parameters::TAKEN),
        ..Create::PLAIN
    },
    read: Read {
        action: "DescribeDBParameterGroups",
        at: "DBParameterGroups",
        missing: Refusal { code: "DBParameterGroupNotFound", message: "DBParameterGroup not found: {id}" },
        ..Read::PLAIN
    },
    list: List { action: "DescribeDBParameterGroups", at: "DBParameterGroups", ..List::PLAIN },
    tags: Some(TAGS),
    changes: &["ModifyDBParameterGroup", "ResetDBParameterGroup"],
    lookups: &["DescribeDBParameters"],
    delete: Delete { actions: &["DeleteDBParameterGroup"], ..Delete::PLAIN },
    example: Example {
        needs: &[],
        input: |given| json!({"DBParameterGroupName": given.name, "DBParameterGroupFamily": "postgres17", "Description": "example"}),
    },
    embedded: Rules {
        make: parameters::make,
        change: parameters::change,
        delete: parameters::delete,
        show: |scene, group| {
            path::merged(
                group.fields.clone(),
                &json!({"DBParameterGroupName": group.id, "DBParameterGroupArn": scene.arn(group)}),
            )
        },
        listed: if_asked_for,
        quota: Some(&QUOTA),
        handlers: &[("DescribeDBParameters", |scene, input| parameters::describe(scene, &KIND, input))],
        ..Rules::PLAIN
    },
    ..Kind::PLAIN
};

/// Those of instances and those of clusters are counted apart.
pub static QUOTA: Quota = Quota {
    name: "db_parameter_group",
    usual: 50,
    code: "DBParameterGroupQuotaExceeded",
    message: "Cannot create more than {limit} parameter groups.",
};
