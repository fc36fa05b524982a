//! Build projects. There are no calls for tags: an update that has any replaces them all.

use super::*;
use crate::services::iam::role::is_assumable;

pub static KIND: Kind = Kind {
    name: "codebuild_project",
    service: "codebuild",
    id: Id {
        named: Naming::At(&["name", "names", "projectName", "projectArn"]),
        arn: "codebuild:{region}:{account}:project/{id}",
        input: |it| json!({"name": it.id}),
        stamp_at: Some("created"),
        ..Id::NAME
    },
    create: Create {
        actions: &["CreateProject"],
        made_at: "project",
        repeat: |_, _| Repeat::Conflict(Refusal { code: TAKEN, message: "Project already exists: {arn}" }),
        ..Create::PLAIN
    },
    read: Read {
        action: "BatchGetProjects",
        input: Some(|it| json!({"names": [it.id]})),
        at: "projects",
        missing: Refusal { code: NOT_FOUND, message: "Project cannot be found: {arn}" },
        ..Read::PLAIN
    },
    list: List { action: "ListProjects", at: "projects", ..List::PLAIN },
    tags: Some(Tags {
        on_create: "tags",
        list: None,
        at: "tags",
        add: UPDATE,
        remove: UPDATE,
        replace: Some(UPDATE),
        ..Tags::USUAL
    }),
    changes: &["CreateWebhook", "DeleteWebhook", "UpdateProjectVisibility", "UpdateWebhook"],
    uses: &[
        Use { kind: "iam_role", named: Naming::At(&["serviceRole"]) },
        Use { kind: "subnet", named: Naming::At(&["vpcConfig.subnets"]) },
        Use { kind: "security_group", named: Naming::At(&["vpcConfig.securityGroupIds"]) },
    ],
    delete: Delete { actions: &["DeleteProject"], first: &[webhook::CLEAR], ..Delete::PLAIN },
    by_products: &[ByProduct {
        kind: "cloudwatch_log_group",
        id: |input| Some(format!("/aws/codebuild/{}", input["name"].as_str()?)),
    }],
    example: Example {
        needs: &["iam_role"],
        input: |given| {
            json!({
                "name": given.name, "serviceRole": given.arn("iam_role"), "artifacts": {"type": "NO_ARTIFACTS"},
                "source": {"type": "NO_SOURCE", "buildspec": "version: 0.2"},
                "environment": {"type": "LINUX_CONTAINER", "image": "aws/codebuild/standard:7.0", "computeType": "BUILD_GENERAL1_SMALL"},
            })
        },
    },
    embedded: Rules {
        quota: Some(&QUOTA),
        make: |scene, project, _| settle(scene, project),
        change: |scene, project, _| {
            let alias = (project.text("projectVisibility") != "PRIVATE").then(|| scene.word(&project.id, 32));
            project.set(json!({"projectArn": scene.arn(project), "publicProjectAlias": alias}));
            Ok(())
        },
        listed: |_, project, _| Some(project.id.as_str().into()),
        handlers: &[
            ("BatchGetProjects", get),
            ("UpdateProject", update),
            // Deleting one that does not exist succeeds.
            ("DeleteProject", |scene, input| Ok(usual(scene, input).unwrap_or_default())),
            ("CreateWebhook", webhook::create),
            ("UpdateWebhook", webhook::update),
            ("DeleteWebhook", webhook::delete),
        ],
        ..Rules::PLAIN
    },
    ..Kind::PLAIN
};

pub static QUOTA: Quota = Quota {
    name: "codebuild_project",
    usual: 5_000,
    code: "AccountLimitExceededException",
    message: "Cannot have more than {limit} projects in an account",
};
const UPDATE: (&str, &str) = ("UpdateProject", "tags");

fn get(scene: &mut Scene, input: &Value) -> Outcome {
    let (mut found, mut missing) = (Vec::new(), Vec::new());
    for name in path::texts(input, "names") {
        match scene.referred(&KIND, &name) {
            Some(project) => found.push(scene.show(project)),
            None => missing.push(name),
        }
    }
    Ok(json!({"projects": found, "projectsNotFound": missing}))
}

fn update(scene: &mut Scene, input: &Value) -> Outcome {
    let mut project = scene.named(&KIND, input)?.clone();
    project.set(path::merged(input.clone(), &json!({"name": project.id, "tags": null})));
    if !input["tags"].is_null() {
        project.tags = tags_in(&input["tags"]);
    }
    settle(scene, &mut project)?;
    let reply = json!({"project": scene.show(&project)});
    scene.put(project);
    Ok(reply)
}

fn settle(scene: &mut Scene, project: &mut Record) -> Outcome<()> {
    // These are how an update takes a setting away.
    for (member, none) in
        [("vpcConfig", json!({})), ("buildBatchConfig", json!({})), ("concurrentBuildLimit", json!(-1))]
    {
        if project.fields[member] == none {
            project.fields[member] = Value::Null;
        }
    }
    check_source(project)?;
    check_access(scene, project)?;
    let (now, has_badge) = (scene.timestamp(), project.fields["badgeEnabled"] == true);
    project.default_to(json!({
        "created": now, "timeoutInMinutes": 60, "queuedTimeoutInMinutes": 480, "cache": {"type": "NO_CACHE"},
        "encryptionKey": scene.place.arn("kms:{region}:{account}:{id}", "alias/aws/s3"), "projectVisibility": "PRIVATE",
    }));
    let badge = scene.place.fill("https://codebuild.{region}.amazonaws.com/badges?uuid=") + &project.id;
    project.set(json!({
        "arn": scene.arn(project), "lastModified": now,
        "badge": {"badgeEnabled": has_badge, "badgeRequestUrl": has_badge.then_some(badge)},
    }));
    let environment =
        json!({"privilegedMode": false, "imagePullCredentialsType": "CODEBUILD", "environmentVariables": []});
    path::fill_in(&mut project.fields, "environment", environment);
    for variable in project.fields["environment"]["environmentVariables"].as_array_mut().into_iter().flatten() {
        path::fill_in(variable, "", json!({"type": "PLAINTEXT"}));
    }
    Ok(())
}

fn check_source(project: &Record) -> Outcome<()> {
    let (source, artifacts) = (project.text("source.type"), project.text("artifacts.type"));
    let lacks = |at| project.text(at).is_empty();
    invalid(match source {
        _ if (source == "CODEPIPELINE") != (artifacts == "CODEPIPELINE") => {
            "Invalid input: when using CodePipeline both sourceType, and artifactType must be set to: CODEPIPELINE"
        }
        "NO_SOURCE" if lacks("source.buildspec") => "Invalid project source: source type NO_SOURCE needs a buildspec",
        "NO_SOURCE" | "CODEPIPELINE" | "S3" if project.fields["badgeEnabled"] == true => {
            "Build badges are not supported for this source type"
        }
        _ if !matches!(source, "NO_SOURCE" | "CODEPIPELINE") && lacks("source.location") => {
            "Project source location is required"
        }
        _ if artifacts == "S3" && lacks("artifacts.location") => "Invalid artifacts: artifact type S3 needs a location",
        _ => return Ok(()),
    })
}

fn check_access(scene: &mut Scene, project: &Record) -> Outcome<()> {
    let (role, network) = (project.text("serviceRole"), &project.fields["vpcConfig"]);
    if !is_assumable(scene, role, "codebuild.amazonaws.com") {
        return invalid(format!("CodeBuild is not authorized to perform: sts:AssumeRole on {role}"));
    }
    for (action, asked, member, at) in [
        ("ec2:DescribeSubnets", "SubnetId", "subnets", "subnetSet.vpcId"),
        ("ec2:DescribeSecurityGroups", "GroupId", "securityGroupIds", "securityGroupInfo.vpcId"),
    ] {
        let ids = path::texts(network, member);
        if ids.is_empty() {
            continue;
        }
        let found = scene.call(action, &json!({asked: ids})).or_else(|error| invalid(error.message))?;
        if path::texts(&found, at).iter().any(|vpc| network["vpcId"] != *vpc) {
            return invalid(format!("Invalid vpc config: the {member} are not all in the VPC"));
        }
    }
    Ok(())
}
