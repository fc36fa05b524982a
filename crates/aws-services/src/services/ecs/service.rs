//! Services. The id is `CLUSTER/NAME`.

use super::*;

pub static KIND: Kind = Kind {
    name: "ecs_service",
    service: "ecs",
    id: Id {
        named: Naming::Found(named),
        of_reference: Some(of_reference),
        arn: "ecs:{region}:{account}:service/{id}",
        input: |it| json!({"cluster": halves(it).0, "services": [halves(it).1], "include": ["TAGS"]}),
        stamp_at: Some("createdAt"),
        ..Id::NAME
    },
    create: Create {
        actions: &["CreateService"],
        made_at: "service",
        repeat: |_, _| Repeat::Conflict(Refusal { code: INVALID, message: "Creation of service was not idempotent." }),
        token: Some("clientToken"),
        ..Create::PLAIN
    },
    read: Read {
        action: "DescribeServices",
        at: "services",
        missing: Refusal { code: "ServiceNotFoundException", message: "Service not found." },
        also_missing: &[cluster::MISSING.code],
        ..Read::PLAIN
    },
    list: List {
        action: "ListServices",
        at: "serviceArns",
        within: Some(Within { action: "ListClusters", at: "clusterArns", member: "cluster" }),
        ..List::PLAIN
    },
    tags: Some(TAGS),
    changes: &["UpdateService", "CreateTaskSet", "UpdateTaskSet", "UpdateServicePrimaryTaskSet", "DeleteTaskSet"],
    lookups: &["DescribeTaskSets", "ListServiceDeployments"],
    uses: &[
        Use { kind: "ecs_cluster", named: Naming::At(&["clusterArn"]) },
        Use { kind: "ecs_task_definition", named: Naming::At(&["taskDefinition"]) },
        Use { kind: "iam_role", named: Naming::At(&["roleArn"]) },
        Use { kind: "lb_target_group", named: Naming::At(&["loadBalancers.targetGroupArn"]) },
        Use { kind: "subnet", named: Naming::At(&[placement::SUBNETS]) },
        Use { kind: "security_group", named: Naming::At(&[placement::GROUPS]) },
    ],
    delete: Delete {
        actions: &["DeleteService"],
        input: Some(|it| with(it, json!({"force": true}))),
        first: &[
            Clear {
                list: "DescribeServices",
                remove: "UpdateService",
                inputs: |it, page| {
                    let mut running = path::items(page, "services");
                    running.retain(|own| own["status"] == "ACTIVE" && !is_daemon(own) && own["desiredCount"] != 0);
                    running.iter().map(|_| with(it, json!({"desiredCount": 0}))).collect()
                },
            },
            Clear {
                list: "DescribeServices",
                remove: "DeleteTaskSet",
                inputs: |it, page| {
                    let sets = path::items(page, "services.taskSets").into_iter();
                    let live = sets.filter(|set| set["status"] != "DRAINING" && set["startedBy"] != "CodeDeploy");
                    live.map(|set| with(it, json!({"taskSet": set["id"], "force": true}))).collect()
                },
            },
        ],
        ..Delete::PLAIN
    },
    standing,
    // One Fargate task of the smallest size.
    monthly_usd: 9.01,
    example: Example {
        needs: &["ecs_cluster", "ecs_task_definition"],
        input: |given| {
            let (cluster, definition) = (given.id("ecs_cluster"), given.id("ecs_task_definition"));
            json!({"serviceName": given.name, "cluster": cluster, "taskDefinition": definition, "desiredCount": 1})
        },
    },
    embedded: Rules {
        make,
        change,
        delete,
        handlers: &[
            ("CreateService", create),
            ("DescribeServices", |scene, input| {
                scene.named(&cluster::KIND, input)?;
                Ok(describe(scene, &KIND, named(input, &scene.place), input))
            }),
            ("ListServices", list),
            ("UpdateService", in_cluster),
            ("DeleteService", in_cluster),
            ("ListServiceDeployments", deployment::list),
            ("DescribeServiceDeployments", deployment::describe),
            ("CreateTaskSet", task_set::create),
            ("DescribeTaskSets", task_set::describe),
            ("UpdateTaskSet", task_set::update),
            ("UpdateServicePrimaryTaskSet", task_set::make_primary),
            ("DeleteTaskSet", task_set::delete),
        ],
        ..Rules::PLAIN
    },
    ..Kind::PLAIN
};

pub static QUOTA: Quota = Quota {
    name: "ecs_services_per_cluster",
    usual: 5_000,
    code: "LimitExceededException",
    message: "The cluster has reached its limit of {limit} services.",
};
pub static TASKS: Quota = Quota {
    name: "ecs_tasks_per_service",
    usual: 5_000,
    code: INVALID,
    message: "The desired count cannot be above {limit}.",
};

fn halves<'a>(it: &Target<'a>) -> (&'a str, &'a str) {
    it.id.split_once('/').unwrap_or_default()
}

fn with(it: &Target, members: Value) -> Value {
    path::merged(json!({"cluster": halves(it).0, "service": halves(it).1}), &members)
}

fn named(value: &Value, place: &Place) -> Vec<String> {
    let cluster = Naming::At(&["cluster", "clusterArn"]).references(value, place).pop();
    let Some(cluster) = cluster::KIND.id.of(cluster.as_deref().unwrap_or(cluster::DEFAULT), place) else {
        return Vec::new();
    };
    let names = Naming::At(&["serviceName", "service", "services", "resourceArn"]).references(value, place);
    let in_full = |name: String| match KIND.id.of_plain(&name, place) {
        // An ARN of the old form lacks the cluster, as a name does.
        Some(short) if !short.contains('/') => format!("{cluster}/{short}"),
        _ => name,
    };
    names.into_iter().map(in_full).collect()
}

/// A task set's ARN stands for the service that holds it.
fn of_reference(reference: &str, place: &Place) -> Option<String> {
    match reference.strip_prefix(&place.arn(task_set::ARN, "")) {
        Some(rest) => Some(rest.split('/').take(2).join("/")),
        None => KIND.id.of_plain(reference, place).filter(|id| id.contains('/')),
    }
}

fn is_daemon(service: &Value) -> bool {
    service["schedulingStrategy"] == "DAEMON"
}

pub(super) fn controller(service: &Record) -> &str {
    service.text("deploymentController.type")
}

pub(super) fn check_active(service: &Record) -> Outcome<()> {
    if is_active(service) { Ok(()) } else { refuse("ServiceNotActiveException", "Service was not ACTIVE.") }
}

fn in_cluster(scene: &mut Scene, input: &Value) -> Outcome {
    scene.named(&cluster::KIND, input)?;
    usual(scene, input)
}

fn create(scene: &mut Scene, input: &Value) -> Outcome {
    cluster::active(scene, input)?;
    if !input["serviceName"].as_str().is_some_and(is_name) {
        return invalid("Service name must match ^[a-zA-Z0-9\\-_]{1,255}$.");
    }
    if scene.named(&KIND, input).is_ok_and(|old| old.text("status") == "DRAINING") {
        return invalid("Unable to Start a service that is still Draining.");
    }
    create_anew(scene, &KIND, input)
}

fn make(scene: &mut Scene, service: &mut Record, input: &Value) -> Outcome<()> {
    let cluster = cluster::active(scene, input)?.clone();
    scene.within_quota(&QUOTA, cluster::services(scene, &cluster).count())?;
    let (most, least) = if is_daemon(input) { (100, 0) } else { (200, 100) };
    let usual = json!({
        "maximumPercent": most, "minimumHealthyPercent": least, "strategy": "ROLLING", "bakeTimeInMinutes": 0,
        "deploymentCircuitBreaker": {"enable": false, "rollback": false},
    });
    service.set(json!({
        "serviceArn": scene.arn(service), "clusterArn": scene.arn(&cluster), "status": "ACTIVE",
        "createdAt": scene.timestamp(), "createdBy": scene.caller, "roleArn": role(&scene.place, input),
        "deploymentConfiguration": path::merged(usual, &input["deploymentConfiguration"]),
    }));
    service.default_to(json!({
        "schedulingStrategy": "REPLICA", "deploymentController": {"type": "ECS"}, "desiredCount": 0,
        "propagateTags": "NONE", "enableECSManagedTags": false, "enableExecuteCommand": false,
        "healthCheckGracePeriodSeconds": 0, "loadBalancers": [], "serviceRegistries": [], "placementConstraints": [],
        "placementStrategy": [], "deployments": [], "taskSets": [], "events": [],
    }));
    let rebalances = controller(service) == "ECS" && service.fields["deploymentConfiguration"]["maximumPercent"] != 100;
    service.default_to(json!({"availabilityZoneRebalancing": if rebalances { "ENABLED" } else { "DISABLED" }}));
    if controller(service) != "EXTERNAL" {
        if input["desiredCount"].is_null() && !is_daemon(input) {
            return invalid("DesiredCount is missing.");
        }
        placement::settle(scene, &cluster, &mut service.fields, input)?;
    }
    check(scene, service)?;
    if controller(service) != "EXTERNAL" {
        deployment::begin(scene, service);
    }
    scheduler::reconcile(scene, service);
    Ok(())
}

/// ECS needs a role to make interfaces and to register targets.
fn role(place: &Place, input: &Value) -> Option<String> {
    let needs_one = !input["networkConfiguration"].is_null() || !path::items(input, "loadBalancers").is_empty();
    let name =
        input["role"].as_str().or(needs_one.then_some("aws-service-role/ecs.amazonaws.com/AWSServiceRoleForECS"))?;
    Some(if name.starts_with("arn:") {
        name.into()
    } else {
        place.arn("iam::{account}:role/{id}", name.trim_matches('/'))
    })
}

fn check(scene: &Scene, service: &Record) -> Outcome<()> {
    let (fields, limits) = (&service.fields, &service.fields["deploymentConfiguration"]);
    match fields["desiredCount"].as_u64() {
        None => return invalid("DesiredCount cannot be negative."),
        Some(0) => {}
        Some(count) => scene.within_quota(&TASKS, count as usize - 1)?,
    }
    if is_daemon(fields) && placement::is_fargate(fields) {
        return invalid("The DAEMON scheduling strategy is not supported with Fargate.");
    }
    if limits["maximumPercent"] == 100 && limits["minimumHealthyPercent"] == 100 {
        return invalid("Both maximumPercent and minimumHealthyPercent cannot be 100 as this will block deployments.");
    }
    Ok(())
}

fn change(scene: &mut Scene, service: &mut Record, input: &Value) -> Outcome<()> {
    check_active(service)?;
    let before = scene.named(&KIND, input)?.fields.clone();
    service.fields["deploymentConfiguration"] =
        path::merged(before["deploymentConfiguration"].clone(), &input["deploymentConfiguration"]);
    let forces = input["forceNewDeployment"] == true;
    if forces || deployment::SETTINGS.iter().any(|member| !input[member].is_null()) {
        if controller(service) != "ECS" && !input["taskDefinition"].is_null() {
            let controller = controller(service);
            return invalid(format!(
                "Unable to update task definition on services with a {controller} deployment controller."
            ));
        }
        if !path::items(input, "capacityProviderStrategy").is_empty() {
            service.fields["launchType"] = Value::Null;
        }
        if controller(service) != "EXTERNAL" {
            let cluster = scene.named(&cluster::KIND, input)?.clone();
            placement::settle(scene, &cluster, &mut service.fields, input)?;
        }
    }
    check(scene, service)?;
    let differs = deployment::SETTINGS.iter().any(|member| before[member] != service.fields[member]);
    if controller(service) == "ECS" && (forces || differs) {
        deployment::begin(scene, service);
    }
    scheduler::reconcile(scene, service);
    Ok(())
}

fn delete(scene: &mut Scene, service: &mut Record, input: &Value) -> Outcome<Afterwards> {
    if is_active(service) {
        if input["force"] != true && !is_daemon(&service.fields) && service.fields["desiredCount"] != 0 {
            return invalid("The service cannot be stopped while it is scaled above 0.");
        }
        service.set(json!({"status": "DRAINING", "desiredCount": 0}));
        scheduler::reconcile(scene, service);
        // No task takes longer than this to stop.
        scene.after(scene.duration(&scheduler::STOP), service, |_, service| {
            service.set(json!({"status": "INACTIVE", "deployments": [], "taskSets": []}));
            service.tags.clear();
        });
    }
    Ok(Afterwards::Lingers)
}

fn list(scene: &mut Scene, input: &Value) -> Outcome {
    let cluster = scene.named(&cluster::KIND, input)?;
    let passes = |own: &&Record| {
        ["launchType", "schedulingStrategy"].iter().all(|at| input[at].is_null() || input[at] == own.fields[at])
    };
    let arns = cluster::services(scene, cluster).filter(|own| is_active(own)).filter(passes).map(|own| scene.arn(own));
    Ok(json!({"serviceArns": arns.collect_vec()}))
}
