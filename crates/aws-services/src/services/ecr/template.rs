//! Templates for the repositories that ECR makes by itself, on a pull, a push or a replication.

use super::*;

pub static KIND: Kind = Kind {
    name: "ecr_repository_creation_template",
    service: "ecr",
    id: Id {
        named: Naming::At(&["prefix", "prefixes"]),
        // AWS gives it no ARN.
        arn: "ecr:{region}:{account}:repository-creation-template/{id}",
        input: |it| json!({"prefix": it.id}),
        stamp_at: Some("createdAt"),
        ..Id::NAME
    },
    create: Create {
        actions: &["CreateRepositoryCreationTemplate"],
        made_at: "repositoryCreationTemplate",
        repeat: |_, _| Repeat::Conflict(TAKEN),
        ..Create::PLAIN
    },
    read: Read {
        action: "DescribeRepositoryCreationTemplates",
        input: Some(|it| json!({"prefixes": [it.id]})),
        at: "repositoryCreationTemplates",
        missing: Refusal {
            code: "TemplateNotFoundException",
            message: "The repository creation template with prefix '{id}' does not exist in the registry with id '{account}'",
        },
        ..Read::PLAIN
    },
    list: List { action: "DescribeRepositoryCreationTemplates", at: "repositoryCreationTemplates", ..List::PLAIN },
    changes: &["UpdateRepositoryCreationTemplate"],
    uses: &[
        Use { kind: "iam_role", named: Naming::At(&["customRoleArn"]) },
        Use { kind: "kms_key", named: Naming::At(&["encryptionConfiguration.kmsKey"]) },
    ],
    delete: Delete { actions: &["DeleteRepositoryCreationTemplate"], ..Delete::PLAIN },
    example: Example { needs: &[], input: |given| json!({"prefix": given.name, "appliedFor": ["PULL_THROUGH_CACHE"]}) },
    embedded: Rules {
        make,
        change,
        listed: |scene, template, input| is_asked_for(template, input, "prefixes").then(|| scene.show(template)),
        handlers: &[("DescribeRepositoryCreationTemplates", |scene, input| {
            Ok(path::merged(usual(scene, input)?, &json!({"registryId": scene.place.account})))
        })],
        ..Rules::PLAIN
    },
    ..Kind::PLAIN
};

const TAKEN: Refusal = Refusal {
    code: "TemplateAlreadyExistsException",
    message: "A repository creation template with prefix '{id}' already exists in the registry with id '{account}'",
};

fn make(scene: &mut Scene, template: &mut Record, input: &Value) -> Outcome<()> {
    template
        .default_to(json!({"imageTagMutability": "MUTABLE", "encryptionConfiguration": {"encryptionType": "AES256"}}));
    template.set(json!({"registryId": scene.place.account, "createdAt": scene.timestamp()}));
    change(scene, template, input)
}

fn change(scene: &mut Scene, template: &mut Record, input: &Value) -> Outcome<()> {
    if input["imageTagMutability"].is_string() {
        template.fields[repository::EXCLUSIONS] = input[repository::EXCLUSIONS].clone();
    }
    repository::check_mutability(&template.fields)?;
    if !template.text("repositoryPolicy").is_empty() {
        repository::check_policy(scene, &template.fields["repositoryPolicy"], "repository")?;
    }
    if !template.text("lifecyclePolicy").is_empty() {
        lifecycle::checked(&template.fields["lifecyclePolicy"])?;
    }
    let needs_role = template.text("encryptionConfiguration.encryptionType") != "AES256"
        || !path::items(&template.fields, "resourceTags").is_empty();
    if needs_role && template.text("customRoleArn").is_empty() {
        return refuse(
            "ValidationException",
            "A custom role is required for a template with resource tags or KMS encryption",
        );
    }
    template.set(json!({"updatedAt": scene.timestamp()}));
    Ok(())
}
