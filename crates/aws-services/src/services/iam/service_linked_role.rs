//! Roles that a service defines, and that a program asks for by the service's name. They share the calls of other
//! roles, and are told from them by their names.

use super::*;

pub static KIND: Kind = Kind {
    name: "iam_service_linked_role",
    service: "iam",
    scope: Scope::Account,
    id: Id {
        chosen_by: Chooser::Cloud,
        of_reference: Some(|reference, place| entity::name_in(&KIND, reference, place).filter(|name| is_name(name))),
        ..role::ID
    },
    create: Create {
        actions: &["CreateServiceLinkedRole"],
        made_at: "Role",
        repeat: |_, _| {
            let message = "Service role name {id} has been taken in this account, please try a different suffix.";
            Repeat::Conflict(Refusal { code: INVALID, message })
        },
        ..Create::PLAIN
    },
    read: role::READ,
    list: List { input: |_| json!({"PathPrefix": "/aws-service-role/"}), ..role::LIST },
    // Its create takes no tags, so they cannot prove whose it is.
    changes: &[
        "UpdateRole",
        "UpdateRoleDescription",
        "TagRole",
        "UntagRole",
        "UpdateAssumeRolePolicy",
        "AttachRolePolicy",
        "PutRolePolicy",
        "DeleteRole",
    ],
    lookups: &["ListRoleTags"],
    delete: Delete {
        actions: &["DeleteServiceLinkedRole"],
        spared: Some("others in the account may have come to rely on a service-linked role"),
        ..Delete::PLAIN
    },
    example: Example {
        needs: &[],
        input: |given| json!({"AWSServiceName": "autoscaling.amazonaws.com", "CustomSuffix": given.name}),
    },
    embedded: Rules {
        make,
        change,
        delete,
        show: |scene, role| path::merged(role::show(scene, role), &json!({"Tags": shown_tags(role)})),
        resolve: |scene, name| entity::resolve(scene, &KIND, name),
        handlers: &[("GetServiceLinkedRoleDeletionStatus", deletion_status)],
        ..Rules::PLAIN
    },
    ..Kind::PLAIN
};

pub static DELETION: Timing = Timing::seconds("iam_service_linked_role_delete", 10);

const PREFIX: &str = "AWSServiceRoleFor";

/// A service's name before `.amazonaws.com`, and its role's after the prefix.
const ROLES: &[(&str, &str)] = &[
    ("access-analyzer", "AccessAnalyzer"),
    ("apprunner", "AppRunner"),
    ("autoscaling", "AutoScaling"),
    ("backup", "Backup"),
    ("batch", "Batch"),
    ("cloudtrail", "CloudTrail"),
    ("config", "Config"),
    ("dax", "DAX"),
    ("dynamodb.application-autoscaling", "ApplicationAutoScaling_DynamoDBTable"),
    ("ec2fleet", "EC2Fleet"),
    ("ecs", "ECS"),
    ("ecs.application-autoscaling", "ApplicationAutoScaling_ECSService"),
    ("eks", "AmazonEKS"),
    ("eks-fargate", "AmazonEKSForFargate"),
    ("eks-nodegroup", "AmazonEKSNodegroup"),
    ("elasticache", "ElastiCache"),
    ("elasticbeanstalk", "ElasticBeanstalk"),
    ("elasticfilesystem", "AmazonElasticFileSystem"),
    ("elasticloadbalancing", "ElasticLoadBalancing"),
    ("elasticmapreduce", "EMRCleanup"),
    ("es", "AmazonElasticsearchService"),
    ("globalaccelerator", "GlobalAccelerator"),
    ("guardduty", "AmazonGuardDuty"),
    ("inspector2", "AmazonInspector2"),
    ("kafka", "Kafka"),
    ("macie", "AmazonMacie"),
    ("opensearchservice", "AmazonOpenSearchService"),
    ("ops.apigateway", "APIGateway"),
    ("organizations", "Organizations"),
    ("rds", "RDS"),
    ("redshift", "Redshift"),
    ("replicator.lambda", "LambdaReplicator"),
    ("securityhub", "SecurityHub"),
    ("spot", "EC2Spot"),
    ("spotfleet", "EC2SpotFleet"),
    ("ssm", "AmazonSSM"),
    ("transitgateway", "VPCTransitGateway"),
];

pub(super) fn is_name(name: &str) -> bool {
    name.get(..PREFIX.len()).is_some_and(|start| start.eq_ignore_ascii_case(PREFIX))
}

fn make(scene: &mut Scene, role: &mut Record, input: &Value) -> Outcome<()> {
    let service = text(input, "AWSServiceName");
    let Some((short, name)) = ROLES.iter().find(|(own, _)| service.strip_suffix(".amazonaws.com") == Some(own)) else {
        return not_modelled(format!("the service-linked role of {service}"));
    };
    role.id = match input["CustomSuffix"].as_str() {
        Some(suffix) if *short == "autoscaling" => format!("{PREFIX}{name}_{suffix}"),
        Some(_) => return refuse(INVALID, format!("Custom suffix is not allowed for {service}")),
        None => format!("{PREFIX}{name}"),
    };
    if role.id.len() > 64 {
        return refuse(INVALID, "The role's name, with its suffix, cannot be longer than 64 characters.");
    }
    role.set(json!({"RoleName": role.id, "Path": format!("/aws-service-role/{service}/")}));
    role::begin(scene, role, &role::trusting(service.into()))
}

fn shown_tags(role: &Record) -> Value {
    if role.tags.is_empty() { Value::Null } else { json!(role.tags) }
}

fn change(scene: &mut Scene, role: &mut Record, input: &Value) -> Outcome<()> {
    match scene.action() {
        "TagRole" => role.tags.extend(tags_in(&input["Tags"])),
        "UntagRole" => path::texts(input, "TagKeys").iter().for_each(|key| drop(role.tags.remove(key))),
        "UpdateRole" | "UpdateRoleDescription" if input["MaxSessionDuration"].is_null() => {}
        _ => {
            let why = "this role is only modifiable by AWS";
            let message = format!("Cannot perform the operation on the protected role '{}' - {why}", role.id);
            return refuse("UnmodifiableEntity", message);
        }
    }
    Ok(())
}

/// The deletion tasks that have been started.
#[derive(Clone, Default)]
struct Tasks(Vec<String>);

fn delete(scene: &mut Scene, role: &mut Record, _: &Value) -> Outcome<Afterwards> {
    if role.text("DeletionTaskId").is_empty() {
        let task = format!("task{}{}/{}", role.text("Path"), role.id, scene.uuid(&role.id));
        role.set(json!({"DeletionTaskId": task}));
        scene.account_state::<Tasks>().0.push(task);
        scene.remove_after(scene.duration(&DELETION), role);
    }
    Ok(Afterwards::Lingers)
}

fn deletion_status(scene: &mut Scene, input: &Value) -> Outcome {
    let task = text(input, "DeletionTaskId");
    if !scene.account_state::<Tasks>().0.iter().any(|started| started == task) {
        return refuse(MISSING, format!("Cannot find the deletion task {task}."));
    }
    let is_running = scene.all(&KIND).any(|role| role.text("DeletionTaskId") == task);
    Ok(json!({"Status": if is_running { "IN_PROGRESS" } else { "SUCCEEDED" }}))
}
