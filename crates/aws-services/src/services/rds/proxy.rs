//! Proxies, each with its one target group. A proxy's ARN has an id of AWS's in place of its name.

use super::engine::Engine;
use super::*;

pub static KIND: Kind = Kind {
    name: "db_proxy",
    service: "rds",
    id: Id {
        named: Naming::At(&["DBProxyName", "ResourceName"]),
        arn: "rds:{region}:{account}:db-proxy:{id}",
        arn_at: Some("DBProxyArn"),
        in_state: Some(|attributes| path::text(attributes, "name").filter(|_| !attributes["engine_family"].is_null())),
        input: |it| json!({"DBProxyName": it.id}),
        stamp_at: Some("DBProxyArn"),
        ..Id::NAME
    },
    create: Create {
        actions: &["CreateDBProxy"],
        made_at: "DBProxy",
        repeat: |_, _| {
            Repeat::Conflict(Refusal {
                code: "DBProxyAlreadyExistsFault",
                message: "The DBProxy '{id}' already exists",
            })
        },
        ..Create::PLAIN
    },
    read: Read {
        action: "DescribeDBProxies",
        // The id in an ARN can only be looked for among all of them.
        input: Some(|it| if it.id.starts_with(ID_PREFIX) { json!({}) } else { it.input() }),
        at: "DBProxies",
        missing: Refusal { code: "DBProxyNotFoundFault", message: "DBProxy '{id}' not found." },
        ..Read::PLAIN
    },
    list: List { action: "DescribeDBProxies", at: "DBProxies", ..List::PLAIN },
    tags: Some(TAGS),
    changes: &["DeregisterDBProxyTargets", "ModifyDBProxy", "ModifyDBProxyTargetGroup", "RegisterDBProxyTargets"],
    lookups: &["DescribeDBProxyTargetGroups", "DescribeDBProxyTargets"],
    uses: &[
        Use { kind: "iam_role", named: Naming::At(&["RoleArn"]) },
        Use { kind: "security_group", named: Naming::At(&["VpcSecurityGroupIds"]) },
        Use { kind: "subnet", named: Naming::At(&["VpcSubnetIds"]) },
    ],
    delete: Delete { actions: &["DeleteDBProxy"], ..Delete::PLAIN },
    standing: |shown| standing(&shown["Status"]),
    by_products: &[ByProduct {
        kind: "cloudwatch_log_group",
        id: |input| Some(log_group(input["DBProxyName"].as_str()?)),
    }],
    later_products: &[&[ByProduct { kind: "db_proxy", id: new_name }]],
    monthly_usd: 21.9,
    example: Example {
        needs: &[NETWORK, "iam_role"],
        input: |given| {
            json!({
                "DBProxyName": given.name, "EngineFamily": "POSTGRESQL", "RoleArn": given.arn("iam_role"),
                "DefaultAuthScheme": "IAM_AUTH", "RequireTLS": true, "VpcSubnetIds": given.ids("subnet"),
            })
        },
    },
    embedded: Rules {
        make,
        change,
        delete: |scene, proxy, _| match proxy.text("Status") {
            "deleting" => refuse(BAD_STATE, format!("DB Proxy {} is already being deleted.", proxy.id)),
            _ => Ok(start_deleting(scene, proxy, &CHANGE)),
        },
        show,
        listed: if_asked_for,
        resolve: |scene, id| {
            Some(having(scene, &KIND, "DBProxyArn", &scene.place.arn(KIND.id.arn, id)).first()?.id.clone())
        },
        quota: Some(&QUOTA),
        ..Rules::PLAIN
    },
    ..Kind::PLAIN
};

const ID_PREFIX: &str = "prx-";
const BAD_STATE: &str = "InvalidDBProxyStateFault";
/// For a create or a delete.
pub static CHANGE: Timing = Timing::seconds("db_proxy_change", 180);
pub static QUOTA: Quota = Quota {
    name: "db_proxy",
    usual: 20,
    code: "DBProxyQuotaExceededFault",
    message: "Cannot create more than {limit} proxies.",
};

fn log_group(proxy: &str) -> String {
    format!("/aws/rds/proxy/{proxy}")
}

fn new_name(input: &Value) -> Option<String> {
    path::text(input, "NewDBProxyName").filter(|name| input["DBProxyName"] != *name)
}

fn make(scene: &mut Scene, proxy: &mut Record, input: &Value) -> Outcome<()> {
    let ids = path::texts(input, "VpcSubnetIds");
    let network = subnets(scene, &ids).and_then(|found| as_subnet_group(&found));
    let Some(network) = network.filter(|network| zones(network).len() > 1) else {
        return refuse(
            "InvalidSubnet",
            "A proxy needs existing subnets of one VPC, in at least two Availability Zones.",
        );
    };
    if path::items(input, "Auth").is_empty() && input["DefaultAuthScheme"] != "IAM_AUTH" {
        return bad_value("Auth must be given unless DefaultAuthScheme is IAM_AUTH.");
    }
    let id = format!("{ID_PREFIX}0{:016x}", scene.random(&proxy.id) as u64);
    proxy.default_to(json!({
        "RequireTLS": false, "DebugLogging": false, "IdleClientTimeout": 1800, "DefaultAuthScheme": "NONE",
        "EndpointNetworkType": "IPV4", "TargetConnectionNetworkType": "IPV4",
    }));
    proxy.set(json!({
        "DBProxyArn": scene.place.arn(KIND.id.arn, &id), "VpcId": network["VpcId"], "CreatedDate": scene.timestamp(),
        "Endpoint": placement::host(scene, &proxy.id, "proxy-"), "Status": "creating", "Targets": [],
        "pool": {"MaxConnectionsPercent": 100, "MaxIdleConnectionsPercent": 50, "ConnectionBorrowTimeout": 120},
    }));
    let groups = checked_groups(scene, proxy, &input["VpcSecurityGroupIds"])?;
    occupy(scene, proxy, &ids, &groups, &format!("Network interface for DBProxy {}", proxy.id))?;
    pass_through(scene, proxy, "creating", &CHANGE);
    Ok(())
}

fn checked_groups(scene: &mut Scene, proxy: &mut Record, asked: &Value) -> Outcome<Vec<String>> {
    let groups = groups_or_default(scene, path::texts(asked, ""), proxy.text("VpcId"));
    if !are_groups_of(scene, &groups, proxy.text("VpcId")) {
        return bad_value("The security groups must exist, in the VPC of the subnets.");
    }
    proxy.set(json!({"VpcSecurityGroupIds": groups}));
    Ok(groups)
}

/// It also answers the calls about its target group and its targets.
fn show(_: &Scene, proxy: &Record) -> Value {
    let group = json!({
        "DBProxyName": proxy.id, "TargetGroupName": "default", "IsDefault": true, "Status": "available",
        "TargetGroupArn": proxy.text("DBProxyArn").replace("db-proxy:prx-", "target-group:prx-tg-"),
        "ConnectionPoolConfig": proxy.fields["pool"],
    });
    let own = json!({"TargetGroups": [group], "DBProxyTargetGroup": group, "DBProxyTargets": proxy.fields["Targets"]});
    path::merged(proxy.fields.clone(), &own)
}

fn change(scene: &mut Scene, proxy: &mut Record, input: &Value) -> Outcome<()> {
    if proxy.text("Status") != "available" {
        return refuse(BAD_STATE, format!("DB Proxy {} is not in available state.", proxy.id));
    }
    if path::text(input, "TargetGroupName").is_some_and(|name| name != "default") {
        return refuse("DBProxyTargetGroupNotFoundFault", "A proxy has only the target group 'default'.");
    }
    match scene.action() {
        "ModifyDBProxy" if new_name(input).is_some() => return not_modelled("renaming a database proxy"),
        "ModifyDBProxy" if !path::texts(input, "SecurityGroups").is_empty() => {
            let groups = checked_groups(scene, proxy, &input["SecurityGroups"])?;
            regroup(scene, proxy, &groups);
        }
        "ModifyDBProxy" => {}
        "ModifyDBProxyTargetGroup" => {
            proxy.fields["pool"] = path::merged(proxy.fields["pool"].take(), &input["ConnectionPoolConfig"])
        }
        action => retarget(scene, proxy, input, action.starts_with("Register"))?,
    }
    Ok(())
}

fn retarget(scene: &mut Scene, proxy: &mut Record, input: &Value, is_added: bool) -> Outcome<()> {
    let (kind, role, name) =
        match (path::text(input, "DBInstanceIdentifiers"), path::text(input, "DBClusterIdentifiers")) {
            (Some(name), None) => (&instance::KIND, "RDS_INSTANCE", name),
            (None, Some(name)) => (&cluster::KIND, "TRACKED_CLUSTER", name),
            _ => return bad_combination("Specify either one DB instance or one DB cluster."),
        };
    match (is_added, path::text(&proxy.fields, "Targets.RdsResourceId")) {
        (true, Some(_)) => {
            return refuse("DBProxyTargetAlreadyRegisteredFault", "The target group has a target already.");
        }
        (true, None) => {}
        (false, Some(own)) if own == name => {
            proxy.set(json!({"Targets": []}));
            return Ok(());
        }
        (false, _) => return refuse("DBProxyTargetNotFoundFault", format!("The target {name} is not registered.")),
    }
    let database = scene.named(kind, &name.into())?;
    let family = proxy.text("EngineFamily").to_lowercase().replace("postgresql", "postgres");
    if !Engine::of(database).name.replace("mariadb", "mysql").contains(&family)
        || database.text("VpcId") != proxy.text("VpcId")
    {
        return bad_value(format!(
            "The database {} is not of the proxy's engine family, or not in its VPC.",
            database.id
        ));
    }
    let host = (*kind == instance::KIND).then(|| placement::host(scene, &database.id, ""));
    proxy.fields["Targets"] = json!([{
        "RdsResourceId": database.id, "Type": role, "Port": database.fields["Port"], "Endpoint": host,
        "TargetHealth": {"State": "AVAILABLE"},
    }]);
    // It logs the connections that it now opens.
    _ = scene.call("logs:CreateLogGroup", &json!({"logGroupName": log_group(&proxy.id)}));
    Ok(())
}
