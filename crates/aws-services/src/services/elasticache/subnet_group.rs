//! Subnet groups.

use super::*;

pub static KIND: Kind = Kind {
    name: "elasticache_subnet_group",
    service: "elasticache",
    id: Id {
        named: Naming::At(&["CacheSubnetGroupName", "ResourceName"]),
        of_reference: Some(|reference, place| lower_case(&KIND, reference, place)),
        arn: "elasticache:{region}:{account}:subnetgroup:{id}",
        input: |it| json!({"CacheSubnetGroupName": it.id}),
        ..Id::NAME
    },
    create: Create {
        actions: &["CreateCacheSubnetGroup"],
        made_at: "CacheSubnetGroup",
        repeat: |_, _| {
            let message = "Cache subnet group {id} already exists.";
            Repeat::Conflict(Refusal { code: "CacheSubnetGroupAlreadyExists", message })
        },
        ..Create::PLAIN
    },
    read: Read {
        action: "DescribeCacheSubnetGroups",
        at: "CacheSubnetGroups",
        missing: Refusal { code: "CacheSubnetGroupNotFoundFault", message: "Cache subnet group {id} not found." },
        ..Read::PLAIN
    },
    list: List { action: "DescribeCacheSubnetGroups", at: "CacheSubnetGroups", ..List::PLAIN },
    tags: Some(TAGS),
    changes: &["ModifyCacheSubnetGroup"],
    uses: &[
        Use { kind: "subnet", named: Naming::At(&["Subnets.SubnetIdentifier"]) },
        Use { kind: "vpc", named: Naming::At(&["VpcId"]) },
    ],
    delete: Delete { actions: &["DeleteCacheSubnetGroup"], ..Delete::PLAIN },
    example: Example {
        needs: &[NETWORK],
        input: |given| json!({"CacheSubnetGroupName": given.name, "CacheSubnetGroupDescription": "example", "SubnetIds": given.ids("subnet")}),
    },
    embedded: Rules {
        make,
        change,
        delete,
        show: |scene, group| {
            let own =
                json!({"CacheSubnetGroupName": group.id, "ARN": scene.arn(group), "SupportedNetworkTypes": ["ipv4"]});
            path::merged(group.fields.clone(), &own)
        },
        listed: if_asked_for,
        quota: Some(&QUOTA),
        ..Rules::PLAIN
    },
    ..Kind::PLAIN
};

pub static QUOTA: Quota = Quota {
    name: "elasticache_subnet_group",
    usual: 300,
    code: "CacheSubnetGroupQuotaExceeded",
    message: "Cannot create more than {limit} cache subnet groups.",
};

fn make(scene: &mut Scene, group: &mut Record, input: &Value) -> Outcome<()> {
    if group.id == "default" || !group.id.chars().all(|own| own.is_ascii_alphanumeric() || own == '-') {
        return bad_value(format!("Invalid cache subnet group name: {}", group.id));
    }
    group.set(checked_subnets(scene, input)?);
    Ok(())
}

pub(super) fn checked_subnets(scene: &mut Scene, input: &Value) -> Outcome {
    let ids = path::texts(input, "SubnetIds");
    let Some(found) = subnets(scene, &ids) else {
        return bad_value(format!("Some input subnets in :[{}] are invalid.", ids.join(", ")));
    };
    as_subnet_group(&found).ok_or_else(|| refusal("InvalidSubnet", "The subnets must all be in the same VPC."))
}

fn users<'a>(scene: &'a Scene, group: &'a Record) -> impl Iterator<Item = &'a Record> {
    scene.all(&cluster::KIND).filter(|cluster| cluster.text("CacheSubnetGroupName") == group.id)
}

fn change(scene: &mut Scene, group: &mut Record, input: &Value) -> Outcome<()> {
    if path::texts(input, "SubnetIds").is_empty() {
        return Ok(());
    }
    let changed = checked_subnets(scene, input)?;
    if changed["VpcId"] != group.fields["VpcId"] {
        return refuse("InvalidSubnet", "The new subnets are not in the same VPC as the cache subnet group.");
    }
    if let Some(subnet) = dropped_in_use(users(scene, group), input) {
        return refuse("SubnetInUse", format!("The subnet ID {subnet} is in use."));
    }
    group.set(changed);
    Ok(())
}

fn delete(scene: &mut Scene, group: &mut Record, _: &Value) -> Outcome<Afterwards> {
    if users(scene, group).next().is_some() {
        let message = format!("Cache subnet group {} is currently in use by a cache cluster.", group.id);
        return refuse("CacheSubnetGroupInUse", message);
    }
    Ok(Afterwards::Gone)
}

/// The group that a cache names. If it names none, AWS makes one from the default VPC.
pub(super) fn of(scene: &mut Scene, cache: &Record) -> Outcome<Record> {
    let asked = path::text(&cache.fields, "CacheSubnetGroupName").unwrap_or_else(|| "default".into());
    if asked == "default" && scene.find(&KIND, &asked).is_none() {
        let Some(fields) = as_subnet_group(&default_subnets(scene)) else {
            return bad_value("The account does not have any default subnets.");
        };
        let mut group = scene.new_record(&KIND, &asked, fields);
        group.set(json!({"CacheSubnetGroupDescription": "Default CacheSubnetGroup"}));
        scene.put(group);
    }
    scene.named(&KIND, &asked.into()).cloned()
}
