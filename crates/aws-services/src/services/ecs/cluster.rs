//! Clusters, with the capacity providers that they offer.

use super::*;

pub static KIND: Kind = Kind {
    name: "ecs_cluster",
    service: "ecs",
    id: Id {
        named: Naming::Found(|value, place| {
            let named = Naming::At(&["clusterName", "cluster", "clusters", "resourceArn"]).references(value, place);
            if named.is_empty() { vec![DEFAULT.into()] } else { named }
        }),
        arn: "ecs:{region}:{account}:cluster/{id}",
        input: |it| json!({"cluster": it.id}),
        ..Id::NAME
    },
    create: Create { actions: &["CreateCluster"], made_at: "cluster", repeat: |_, _| Repeat::Adopts, ..Create::PLAIN },
    read: Read {
        action: "DescribeClusters",
        input: Some(|it| json!({"clusters": [it.id], "include": ["TAGS"]})),
        at: "clusters",
        missing: MISSING,
        ..Read::PLAIN
    },
    list: List { action: "ListClusters", at: "clusterArns", ..List::PLAIN },
    tags: Some(TAGS),
    changes: &["UpdateCluster", "UpdateClusterSettings", "PutClusterCapacityProviders", "DeregisterContainerInstance"],
    lookups: &["ListContainerInstances"],
    uses: &[Use { kind: "ecs_capacity_provider", named: Naming::At(&["capacityProviders"]) }],
    users: &[Users { kind: "ecs_service", action: "ListServices", input: |it| it.input(), at: "serviceArns" }],
    delete: Delete {
        actions: &["DeleteCluster"],
        first: &[Clear {
            list: "ListContainerInstances",
            remove: "DeregisterContainerInstance",
            inputs: |it, page| {
                let input = |arn| json!({"cluster": it.id, "containerInstance": arn, "force": true});
                path::texts(page, "containerInstanceArns").into_iter().map(input).collect()
            },
        }],
        ..Delete::PLAIN
    },
    standing,
    by_products: &[ByProduct {
        kind: "cloudwatch_log_group",
        id: |input| Some(format!("/aws/ecs/containerinsights/{}/performance", input["clusterName"].as_str()?)),
    }],
    example: Example { needs: &[], input: |given| json!({"clusterName": given.name}) },
    embedded: Rules {
        make,
        adopt,
        change,
        delete,
        show,
        listed: |scene, cluster, _| is_active(cluster).then(|| scene.arn(cluster).into()),
        handlers: &[
            ("CreateCluster", |scene, input| create_anew(scene, &KIND, input)),
            ("DescribeClusters", describe_clusters),
            ("ListContainerInstances", |scene, input| {
                active(scene, input).map(|_| json!({"containerInstanceArns": []}))
            }),
            ("DeregisterContainerInstance", |scene, input| {
                active(scene, input).and_then(|_| invalid("Referenced container instance is not registered."))
            }),
        ],
        ..Rules::PLAIN
    },
    ..Kind::PLAIN
};

pub(super) const DEFAULT: &str = "default";
pub(super) const MISSING: Refusal = Refusal { code: "ClusterNotFoundException", message: "Cluster not found." };
pub static QUOTA: Quota = Quota {
    name: "ecs_cluster",
    usual: 10_000,
    code: "LimitExceededException",
    message: "The account has reached its limit of {limit} clusters.",
};

/// The cluster in which a call acts.
pub(super) fn active<'a>(scene: &'a Scene, input: &Value) -> Outcome<&'a Record> {
    match scene.named(&KIND, input)? {
        cluster if is_active(cluster) => Ok(cluster),
        _ => refuse(MISSING.code, "The referenced cluster was inactive."),
    }
}

/// Those that are active or draining.
pub(super) fn services<'a>(scene: &'a Scene, cluster: &'a Record) -> impl Iterator<Item = &'a Record> {
    let is_here = |own: &&Record| own.id.split('/').next() == Some(&cluster.id) && own.text("status") != "INACTIVE";
    scene.all(&service::KIND).filter(is_here)
}

fn make(scene: &mut Scene, cluster: &mut Record, input: &Value) -> Outcome<()> {
    if !is_name(&cluster.id) {
        return invalid("Cluster name must match ^[a-zA-Z0-9\\-_]{1,255}$.");
    }
    scene.within_quota(&QUOTA, scene.all(&KIND).filter(|own| is_active(own)).count())?;
    cluster.default_to(json!({
        "settings": [{"name": "containerInsights", "value": "disabled"}],
        "capacityProviders": [], "defaultCapacityProviderStrategy": [],
    }));
    cluster.set(json!({"clusterName": cluster.id, "clusterArn": scene.arn(cluster), "status": "ACTIVE"}));
    check(scene, cluster, input)
}

fn adopt(_: &mut Scene, cluster: &mut Record, input: &Value) -> Outcome<()> {
    let tags = tags_in(&input["tags"]);
    if !tags.is_empty() && tags != cluster.tags {
        return invalid(
            "Arguments on this idempotent request are inconsistent with arguments used in previous request(s).",
        );
    }
    Ok(())
}

fn check(scene: &Scene, cluster: &Record, input: &Value) -> Outcome<()> {
    if input["serviceConnectDefaults"]["namespace"]
        .as_str()
        .is_some_and(|own| !own.is_empty() && !own.starts_with("arn:"))
    {
        return not_modelled("a Cloud Map namespace that ECS creates");
    }
    for name in path::texts(input, "capacityProviders") {
        if !scene.referred(&capacity_provider::KIND, &name).is_some_and(is_active) {
            return invalid(format!("The specified capacity provider '{name}' is not in an ACTIVE state."));
        }
    }
    placement::check_strategy(cluster, &cluster.fields["defaultCapacityProviderStrategy"])
}

fn change(scene: &mut Scene, cluster: &mut Record, input: &Value) -> Outcome<()> {
    if !is_active(cluster) {
        return refuse(CLIENT, "Cluster was not ACTIVE.");
    }
    let offered = path::texts(&cluster.fields, "capacityProviders");
    let mut used = services(scene, cluster)
        .flat_map(|service| path::texts(&service.fields, "capacityProviderStrategy.capacityProvider"));
    if used.any(|name| !offered.contains(&name) && !name.starts_with("FARGATE")) {
        return refuse("ResourceInUseException", "The specified capacity provider is in use and cannot be removed.");
    }
    check(scene, cluster, input)
}

fn delete(scene: &mut Scene, cluster: &mut Record, _: &Value) -> Outcome<Afterwards> {
    if services(scene, cluster).any(is_active) {
        return refuse("ClusterContainsServicesException", "The Cluster cannot be deleted while Services are active.");
    }
    if services(scene, cluster).any(|service| scheduler::tasks(service).next().is_some()) {
        return refuse("ClusterContainsTasksException", "The Cluster cannot be deleted while Tasks are active.");
    }
    cluster.set(json!({"status": "INACTIVE", "capacityProviders": [], "defaultCapacityProviderStrategy": []}));
    cluster.tags.clear();
    Ok(Afterwards::Lingers)
}

fn show(scene: &Scene, cluster: &Record) -> Value {
    let total = |at| services(scene, cluster).filter_map(|service| service.fields[at].as_u64()).sum::<u64>();
    let counts = json!({
        "activeServicesCount": services(scene, cluster).filter(|service| is_active(service)).count(),
        "runningTasksCount": total("runningCount"), "pendingTasksCount": total("pendingCount"),
        "registeredContainerInstancesCount": 0, "statistics": [],
    });
    path::merged(counts, &cluster.fields)
}

fn describe_clusters(scene: &mut Scene, input: &Value) -> Outcome {
    let mut reply = describe(scene, &KIND, KIND.id.named.references(input, &scene.place), input);
    for cluster in reply["clusters"].as_array_mut().into_iter().flatten() {
        if !includes(input, "SETTINGS") {
            cluster["settings"] = json!([]);
        }
        if !includes(input, "CONFIGURATIONS") {
            cluster["configuration"] = Value::Null;
        }
    }
    Ok(reply)
}
