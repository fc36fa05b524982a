//! Subnet groups. One holds nothing by itself: its subnets can be deleted from under it.

use super::*;

pub static KIND: Kind = Kind {
    name: "db_subnet_group",
    service: "rds",
    id: Id {
        named: Naming::At(&["DBSubnetGroupName", "ResourceName"]),
        of_reference: Some(|reference, place| lower_case(&KIND, reference, place)),
        arn: "rds:{region}:{account}:subgrp:{id}",
        input: |it| json!({"DBSubnetGroupName": it.id}),
        ..Id::NAME
    },
    create: Create {
        actions: &["CreateDBSubnetGroup"],
        made_at: "DBSubnetGroup",
        repeat: |_, _| {
            let message = "The DB subnet group '{id}' already exists.";
            Repeat::Conflict(Refusal { code: "DBSubnetGroupAlreadyExists", message })
        },
        ..Create::PLAIN
    },
    read: Read {
        action: "DescribeDBSubnetGroups",
        at: "DBSubnetGroups",
        missing: Refusal { code: "DBSubnetGroupNotFoundFault", message: "DB Subnet Group '{id}' not found." },
        ..Read::PLAIN
    },
    list: List { action: "DescribeDBSubnetGroups", at: "DBSubnetGroups", ..List::PLAIN },
    tags: Some(TAGS),
    changes: &["ModifyDBSubnetGroup"],
    uses: &[
        Use { kind: "subnet", named: Naming::At(&["Subnets.SubnetIdentifier"]) },
        Use { kind: "vpc", named: Naming::At(&["VpcId"]) },
    ],
    delete: Delete { actions: &["DeleteDBSubnetGroup"], ..Delete::PLAIN },
    example: Example {
        needs: &[NETWORK],
        input: |given| json!({"DBSubnetGroupName": given.name, "DBSubnetGroupDescription": "example", "SubnetIds": given.ids("subnet")}),
    },
    embedded: Rules { make, change, delete, listed: if_asked_for, quota: Some(&QUOTA), ..Rules::PLAIN },
    ..Kind::PLAIN
};

pub static QUOTA: Quota = Quota {
    name: "db_subnet_group",
    usual: 50,
    code: "DBSubnetGroupQuotaExceeded",
    message: "Cannot create more than {limit} DB subnet groups.",
};

fn make(scene: &mut Scene, group: &mut Record, input: &Value) -> Outcome<()> {
    if group.id == "default" || !group.id.chars().all(|own| own.is_ascii_alphanumeric() || " ._-".contains(own)) {
        return bad_value(format!("Invalid subnet group name: {}", group.id));
    }
    group.set(checked_subnets(scene, input)?);
    name(scene, group);
    Ok(())
}

fn name(scene: &Scene, group: &mut Record) {
    let arn = scene.arn(group);
    group.set(json!({"DBSubnetGroupName": group.id, "DBSubnetGroupArn": arn, "SubnetGroupStatus": "Complete"}));
}

fn checked_subnets(scene: &mut Scene, input: &Value) -> Outcome {
    let ids = path::texts(input, "SubnetIds");
    let Some(found) = subnets(scene, &ids) else {
        return bad_value(format!("Some input subnets in :[{}] are invalid.", ids.join(", ")));
    };
    let Some(group) = as_subnet_group(&found) else {
        return refuse("InvalidSubnet", "The subnets of a DB subnet group must all be in the same VPC.");
    };
    if let [(zone, _)] = &zones(&group)[..] {
        let message = format!(
            "The DB subnet group doesn't meet Availability Zone (AZ) coverage requirement. Current AZ coverage: {zone}. \
             Add subnets to cover at least 2 AZs."
        );
        return refuse("DBSubnetGroupDoesNotCoverEnoughAZs", message);
    }
    Ok(group)
}

fn change(scene: &mut Scene, group: &mut Record, input: &Value) -> Outcome<()> {
    let changed = checked_subnets(scene, input)?;
    if changed["VpcId"] != group.fields["VpcId"] {
        return bad_value("The new Subnets are not in the same Vpc as the existing subnet group");
    }
    if let Some(subnet) =
        dropped_in_use(having(scene, &instance::KIND, "DBSubnetGroupName", &group.id).into_iter(), input)
    {
        return bad_value(format!("Some of the subnets to be deleted are currently in use: {subnet}"));
    }
    group.set(changed);
    Ok(())
}

fn delete(scene: &mut Scene, group: &mut Record, _: &Value) -> Outcome<Afterwards> {
    for (kind, noun) in [(&instance::KIND, "instance"), (&cluster::KIND, "cluster")] {
        if let Some(user) = having(scene, kind, "DBSubnetGroupName", &group.id).first() {
            let why = format!("at least one database {noun}: {} is still using it", user.id);
            let message = format!("Cannot delete the subnet group '{}' because {why}.", group.id);
            return refuse("InvalidDBSubnetGroupStateFault", message);
        }
    }
    Ok(Afterwards::Gone)
}

/// The group that a database names. If it names none, AWS makes one from the default VPC.
pub(super) fn of(scene: &mut Scene, database: &Value) -> Outcome<Record> {
    let asked = path::text(database, "DBSubnetGroupName").unwrap_or_else(|| "default".into());
    if asked == "default" && scene.find(&KIND, &asked).is_none() {
        let Some(fields) = as_subnet_group(&default_subnets(scene)) else {
            return refuse(
                "InvalidSubnet",
                "No default subnet detected in VPC. Please contact AWS Support to recreate default Subnets.",
            );
        };
        let mut group = scene.new_record(&KIND, &asked, fields);
        group.set(json!({"DBSubnetGroupDescription": "default"}));
        name(scene, &mut group);
        scene.put(group);
    }
    scene.named(&KIND, &asked.into()).cloned()
}
