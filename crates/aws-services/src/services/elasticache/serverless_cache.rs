//! Serverless caches. One holds an interface in each of its subnets.

use super::*;

pub static KIND: Kind = Kind {
    name: "elasticache_serverless_cache",
    service: "elasticache",
    id: Id {
        named: Naming::At(&["ServerlessCacheName", "ResourceName"]),
        of_reference: Some(|reference, place| lower_case(&KIND, reference, place)),
        arn: "elasticache:{region}:{account}:serverlesscache:{id}",
        input: |it| json!({"ServerlessCacheName": it.id}),
        stamp_at: Some("CreateTime"),
        ..Id::NAME
    },
    create: Create {
        actions: &["CreateServerlessCache"],
        made_at: "ServerlessCache",
        repeat: |_, _| {
            let message = "Serverless Cache {id} already exists.";
            Repeat::Conflict(Refusal { code: "ServerlessCacheAlreadyExistsFault", message })
        },
        ..Create::PLAIN
    },
    read: Read {
        action: "DescribeServerlessCaches",
        at: "ServerlessCaches",
        missing: Refusal { code: "ServerlessCacheNotFoundFault", message: "Serverless Cache {id} not found." },
        ..Read::PLAIN
    },
    list: List { action: "DescribeServerlessCaches", at: "ServerlessCaches", ..List::PLAIN },
    tags: Some(TAGS_WHEN_AVAILABLE),
    changes: &["ModifyServerlessCache"],
    uses: &[
        Use { kind: "kms_key", named: Naming::At(&["KmsKeyId"]) },
        Use { kind: "security_group", named: Naming::At(&["SecurityGroupIds"]) },
        Use { kind: "subnet", named: Naming::At(&["SubnetIds"]) },
    ],
    delete: Delete { actions: &["DeleteServerlessCache"], ..Delete::PLAIN },
    standing: |shown| standing(&shown["Status"]),
    monthly_usd: 6.13,
    example: Example {
        needs: &[NETWORK],
        input: |given| json!({"ServerlessCacheName": given.name, "Engine": "valkey", "SubnetIds": given.ids("subnet")}),
    },
    embedded: Rules { make, change, delete, listed: if_asked_for, quota: Some(&QUOTA), ..Rules::PLAIN },
    ..Kind::PLAIN
};

const BAD_STATE: &str = "InvalidServerlessCacheStateFault";
/// For a create, a modify or a delete.
pub static CHANGE: Timing = Timing::seconds("elasticache_serverless_change", 120);
pub static QUOTA: Quota = Quota {
    name: "elasticache_serverless_cache",
    usual: 40,
    code: "ServerlessCacheQuotaForCustomerExceededFault",
    message: "Cannot create more than {limit} serverless caches.",
};

fn make(scene: &mut Scene, cache: &mut Record, input: &Value) -> Outcome<()> {
    check_identifier("ServerlessCacheName", &cache.id, 40)?;
    if !path::texts(input, "SnapshotArnsToRestore").is_empty() {
        return not_modelled("a serverless cache that is restored from a snapshot");
    }
    let usual = path::texts(&default_subnets(scene).into(), "subnetId").into_iter().take(3).collect_vec();
    cache.default_to(json!({
        "SubnetIds": usual, "Description": " ", "SnapshotRetentionLimit": 0, "DailySnapshotTime": "04:00", "NetworkType": "ipv4",
    }));
    let subnets = path::texts(&cache.fields, "SubnetIds");
    if !(2..=3).contains(&subnets.len()) {
        return bad_value("Serverless Cache should have total subnetIds between 2 and 3.");
    }
    let vpc = subnet_group::checked_subnets(scene, &cache.fields)?["VpcId"].take();
    if !input["KmsKeyId"].is_null() {
        key(scene, &input["KmsKeyId"], "elasticache", SERVICE.invalid)?;
    }
    let (address, is_memcached) =
        (host(scene, &format!("{}.serverless", cache.id)), cache.text("Engine") == "memcached");
    let port = if is_memcached { 11_211 } else { 6379 };
    cache.set(json!({
        "ServerlessCacheName": cache.id, "ARN": scene.arn(cache), "CreateTime": scene.timestamp(), "VpcId": vpc,
        "Endpoint": {"Address": address, "Port": port}, "ReaderEndpoint": {"Address": address, "Port": port + 1},
    }));
    let groups = check(scene, cache)?;
    occupy(scene, cache, &subnets, &groups, &format!("ElastiCache {}", cache.id))?;
    pass_through(scene, cache, "creating", &CHANGE);
    Ok(())
}

/// Returns its security groups.
fn check(scene: &mut Scene, cache: &mut Record) -> Outcome<Vec<String>> {
    let full = engine::version(cache.text("Engine"), cache.text("MajorEngineVersion"))?;
    let part = |count| full.split('.').take(count).join(".");
    let groups = groups_or_default(scene, nodes::groups(cache), cache.text("VpcId"));
    if !are_groups_of(scene, &groups, cache.text("VpcId")) {
        return bad_value("The security groups must exist, in the VPC of the subnets.");
    }
    let versions = if cache.text("Engine") == "memcached" { (part(2), part(3)) } else { (part(1), part(2)) };
    cache.set(json!({"MajorEngineVersion": versions.0, "FullEngineVersion": versions.1, "SecurityGroupIds": groups}));
    Ok(groups)
}

fn change(scene: &mut Scene, cache: &mut Record, input: &Value) -> Outcome<()> {
    require_available(cache, BAD_STATE)?;
    if input["RemoveUserGroup"] == true {
        cache.fields["UserGroupId"] = Value::Null;
    }
    let groups = check(scene, cache)?;
    regroup(scene, cache, &groups);
    pass_through(scene, cache, "modifying", &CHANGE);
    Ok(())
}

fn delete(scene: &mut Scene, cache: &mut Record, input: &Value) -> Outcome<Afterwards> {
    require_available(cache, BAD_STATE)?;
    if !input["FinalSnapshotName"].is_null() {
        return not_modelled("a snapshot of a serverless cache");
    }
    Ok(start_deleting(scene, cache, &CHANGE))
}
