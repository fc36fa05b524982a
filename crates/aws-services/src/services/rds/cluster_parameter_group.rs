//! The parameter groups of clusters.

use super::*;

pub static KIND: Kind = Kind {
    name: "rds_cluster_parameter_group",
    service: "rds",
    id: Id {
        named: Naming::At(&["DBClusterParameterGroupName", "ResourceName"]),
        of_reference: Some(|reference, place| lower_case(&KIND, reference, place)),
        arn: "rds:{region}:{account}:cluster-pg:{id}",
        input: |it| json!({"DBClusterParameterGroupName": it.id}),
        ..Id::NAME
    },
    create: Create {
        actions: &["CreateDBClusterParameterGroup"],
        made_at: "DBClusterParameterGroup",
        repeat: |_, _| Repeat::Conflict(parameters::TAKEN),
        ..Create::PLAIN
    },
    read: Read {
        action: "DescribeDBClusterParameterGroups",
        at: "DBClusterParameterGroups",
        missing: Refusal { code: "DBParameterGroupNotFound", message: "DBClusterParameterGroup not found: {id}" },
        also_missing: &["DBClusterParameterGroupNotFound"],
        ..Read::PLAIN
    },
    list: List { action: "DescribeDBClusterParameterGroups", at: "DBClusterParameterGroups", ..List::PLAIN },
    tags: Some(TAGS),
    changes: &["ModifyDBClusterParameterGroup", "ResetDBClusterParameterGroup"],
    lookups: &["DescribeDBClusterParameters"],
    delete: Delete { actions: &["DeleteDBClusterParameterGroup"], ..Delete::PLAIN },
    example: Example {
        needs: &[],
        input: |given| json!({"DBClusterParameterGroupName": given.name, "DBParameterGroupFamily": "aurora-postgresql17", "Description": "example"}),
    },
    embedded: Rules {
        make: parameters::make,
        change: parameters::change,
        delete: parameters::delete,
        show: |scene, group| {
            path::merged(
                group.fields.clone(),
                &json!({"DBClusterParameterGroupName": group.id, "DBClusterParameterGroupArn": scene.arn(group)}),
            )
        },
        listed: if_asked_for,
        quota: Some(&parameter_group::QUOTA),
        handlers: &[("DescribeDBClusterParameters", |scene, input| parameters::describe(scene, &KIND, input))],
        ..Rules::PLAIN
    },
    ..Kind::PLAIN
};
