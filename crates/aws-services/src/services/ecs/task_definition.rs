//! Task definitions. Each revision is a resource, and a family never uses a number twice.

use std::collections::HashMap;

use super::*;

pub static KIND: Kind = Kind {
    name: "ecs_task_definition",
    service: "ecs",
    id: Id {
        chosen_by: Chooser::Cloud,
        named: Naming::At(&["taskDefinitionArn", "taskDefinition", "resourceArn"]),
        arn: "ecs:{region}:{account}:task-definition/{id}",
        input: |it| json!({"taskDefinition": it.id}),
        stamp_at: Some("registeredAt"),
        ..Id::NAME
    },
    create: Create {
        actions: &["RegisterTaskDefinition"],
        made_at: "taskDefinition",
        siblings: Some(Users {
            kind: "ecs_task_definition",
            action: "ListTaskDefinitions",
            input: |it| json!({"familyPrefix": it.description["family"]}),
            at: "taskDefinitionArns",
        }),
        ..Create::PLAIN
    },
    read: Read {
        action: "DescribeTaskDefinition",
        at: "taskDefinition",
        missing: Refusal { code: CLIENT, message: "Unable to describe task definition." },
        ..Read::PLAIN
    },
    list: List { action: "ListTaskDefinitions", at: "taskDefinitionArns", ..List::PLAIN },
    tags: Some(Tags { list: Some("ListTagsForResource"), ..TAGS }),
    uses: &[
        Use { kind: "iam_role", named: Naming::At(&["taskRoleArn"]) },
        Use { kind: "iam_role", named: Naming::At(&["executionRoleArn"]) },
    ],
    delete: Delete { actions: &["DeregisterTaskDefinition"], ..Delete::PLAIN },
    standing,
    example: Example {
        needs: &[],
        input: |given| {
            let container = json!({"name": "app", "image": "public.ecr.aws/docker/library/nginx", "memory": 128});
            json!({"family": given.name, "containerDefinitions": [container]})
        },
    },
    embedded: Rules {
        make,
        delete,
        show: |_, definition| path::merged(json!({"tags": definition.tags}), &definition.fields),
        resolve: |scene, family| {
            let revisions = scene.all(&KIND).filter(|own| own.text("family") == family && is_active(own));
            revisions.max_by_key(|own| own.fields["revision"].as_u64()).map(|latest| latest.id.clone())
        },
        handlers: &[
            ("DescribeTaskDefinition", |scene, input| Ok(as_included(usual(scene, input)?, input))),
            ("ListTaskDefinitions", list),
        ],
        ..Rules::PLAIN
    },
    ..Kind::PLAIN
};

/// CPU units, and the least and most memory and its step, in MiB.
const FARGATE_SIZES: [(u64, u64, u64, u64); 8] = [
    (256, 512, 512, 512),
    (256, 1024, 2048, 1024),
    (512, 1024, 4096, 1024),
    (1024, 2048, 8192, 1024),
    (2048, 4096, 16_384, 1024),
    (4096, 8192, 30_720, 1024),
    (8192, 16_384, 61_440, 4096),
    (16_384, 32_768, 122_880, 8192),
];

/// The last revision of each family.
#[derive(Clone, Default)]
struct Revisions(HashMap<String, u64>);

fn make(scene: &mut Scene, definition: &mut Record, input: &Value) -> Outcome<()> {
    let family = definition.text("family").to_owned();
    if !is_name(&family) {
        return refuse(CLIENT, "Family contains invalid characters.");
    }
    for (member, unit) in [("cpu", "vcpu"), ("memory", "gb")] {
        if let Some(text) = path::text(input, member) {
            let amount =
                amount(&text, unit).ok_or_else(|| refusal(CLIENT, format!("Invalid '{member}' setting for task.")))?;
            definition.fields[member] = amount.to_string().into();
        }
    }
    let containers = path::items(input, "containerDefinitions");
    let containers: Vec<_> = containers.into_iter().map(|own| container(definition, own)).try_collect()?;
    if containers.is_empty() {
        return refuse(CLIENT, "Container list cannot be empty.");
    }
    if !containers.iter().any(|own| own["essential"] == true) {
        return refuse(CLIENT, "Task definition doesn't have any essential container.");
    }
    if !containers.iter().map(|own| own["name"].as_str()).all_unique() {
        return refuse(CLIENT, "Container names must be unique.");
    }
    let fargate = check_fargate(definition);
    if path::texts(input, "requiresCompatibilities").iter().any(|own| own == "FARGATE") {
        fargate.clone()?;
    }
    let last = scene.state::<Revisions>().0.entry(family.clone()).or_default();
    *last += 1;
    let revision = *last;
    definition.id = format!("{family}:{revision}");
    definition.default_to(json!({"volumes": [], "placementConstraints": []}));
    definition.set(json!({
        "taskDefinitionArn": scene.arn(definition), "revision": revision, "status": "ACTIVE",
        "containerDefinitions": containers, "registeredAt": scene.timestamp(), "registeredBy": scene.caller,
        "compatibilities": if fargate.is_ok() { json!(["EC2", "FARGATE"]) } else { json!(["EC2"]) },
    }));
    Ok(())
}

/// A number of small units, or of 1,024 of them if the large unit follows.
fn amount(text: &str, large_unit: &str) -> Option<u64> {
    match text.to_lowercase().strip_suffix(large_unit) {
        Some(number) => number.trim().parse::<f64>().ok().map(|number| (number * 1024.0) as u64),
        None => text.parse().ok(),
    }
}

/// A container as reads show it.
fn container(definition: &Record, given: &Value) -> Outcome {
    let fail = |message: String| refuse(CLIENT, message);
    if let Some(member) = ["name", "image"].into_iter().find(|member| path::text(given, member).is_none()) {
        return fail(format!("Container.{member} should not be null or empty."));
    }
    let name = given["name"].as_str().unwrap_or_default();
    if definition.text("memory").is_empty() && given["memory"].is_null() && given["memoryReservation"].is_null() {
        let rule = "At least one of 'memory' or 'memoryReservation' must be specified.";
        return fail(format!("Invalid setting for container '{name}'. {rule}"));
    }
    let volumes = path::texts(&definition.fields, "volumes.name");
    if let Some(volume) = path::texts(given, "mountPoints.sourceVolume").iter().find(|own| !volumes.contains(own)) {
        return fail(format!("Unknown volume '{volume}'."));
    }
    if !path::items(given, "secrets").is_empty() && definition.text("executionRoleArn").is_empty() {
        return fail(
            "When you are specifying container secrets, you must also specify a value for 'executionRoleArn'.".into(),
        );
    }
    let defaults = json!({
        "cpu": 0, "essential": true, "portMappings": [], "environment": [], "mountPoints": [], "volumesFrom": [],
        "systemControls": [],
    });
    let (mut shown, mode) = (path::merged(defaults, given), definition.text("networkMode"));
    let shares_ports = ["awsvpc", "host"].contains(&mode);
    for mapping in shown["portMappings"].as_array_mut().into_iter().flatten() {
        let host = if shares_ports { mapping["containerPort"].clone() } else { json!(0) };
        *mapping = path::merged(json!({"protocol": "tcp", "hostPort": host}), mapping);
        if shares_ports && mapping["hostPort"] == 0 {
            mapping["hostPort"] = host;
        } else if shares_ports && mapping["hostPort"] != host {
            return fail(format!(
                "When networkMode={mode}, the host ports and container ports in port mappings must match."
            ));
        }
    }
    if given["healthCheck"].is_object() {
        shown["healthCheck"] = path::merged(json!({"interval": 30, "timeout": 5, "retries": 3}), &given["healthCheck"]);
    }
    Ok(shown)
}

fn check_fargate(definition: &Record) -> Outcome<()> {
    let fail = |message: String| refuse(CLIENT, message);
    if definition.text("networkMode") != "awsvpc" {
        return fail("Fargate only supports network mode 'awsvpc'.".into());
    }
    let size = |member| {
        let message = format!("Fargate requires that '{member}' be defined at the task level.");
        definition.text(member).parse::<u64>().or_else(|_| refuse(CLIENT, message))
    };
    let (cpu, memory) = (size("cpu")?, size("memory")?);
    if !FARGATE_SIZES
        .iter()
        .any(|&(own, least, most, step)| own == cpu && (least..=most).contains(&memory) && memory % step == 0)
    {
        return fail(format!("No Fargate configuration exists for given values: {cpu} CPU, {memory} memory."));
    }
    let drivers = path::texts(&definition.fields, "containerDefinitions.logConfiguration.logDriver");
    if definition.text("executionRoleArn").is_empty() && drivers.iter().any(|own| own == "awslogs") {
        return fail(
            "Fargate requires task definition to have execution role ARN to support log driver awslogs.".into(),
        );
    }
    Ok(())
}

fn delete(scene: &mut Scene, definition: &mut Record, input: &Value) -> Outcome<Afterwards> {
    if KIND.id.first_in(input, &scene.place).as_ref() != Some(&definition.id) {
        return invalid("Revision is missing.");
    }
    definition.default_to(json!({"deregisteredAt": scene.timestamp()}));
    definition.fields["status"] = "INACTIVE".into();
    Ok(Afterwards::Lingers)
}

fn list(scene: &mut Scene, input: &Value) -> Outcome {
    let (status, family) = (input["status"].as_str().unwrap_or("ACTIVE"), input["familyPrefix"].as_str());
    // In spite of its name, the prefix is a whole family.
    let is_wanted = |own: &&Record| own.text("status") == status && family.is_none_or(|it| own.text("family") == it);
    let mut found = scene.all(&KIND).filter(is_wanted).collect_vec();
    found.sort_by_key(|own| (own.text("family").to_owned(), own.fields["revision"].as_u64()));
    if input["sort"] == "DESC" {
        found.reverse();
    }
    Ok(json!({"taskDefinitionArns": found.into_iter().map(|own| scene.arn(own)).collect_vec()}))
}
