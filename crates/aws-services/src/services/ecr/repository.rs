//! Repositories, with their policies.

use super::*;
use crate::services::iam::document::{self, Purpose};

pub static KIND: Kind = Kind {
    name: "ecr_repository",
    service: "ecr",
    id: Id {
        named: Naming::Found(|value, place| {
            in_own_registry(Naming::At(&["repositoryName", "repositoryNames", "resourceArn"]), value, place)
        }),
        arn: "ecr:{region}:{account}:repository/{id}",
        input: |it| json!({"repositoryName": it.id}),
        stamp_at: Some("createdAt"),
        ..Id::NAME
    },
    create: Create {
        actions: &["CreateRepository"],
        made_at: "repository",
        repeat: |_, _| Repeat::Conflict(TAKEN),
        ..Create::PLAIN
    },
    read: Read {
        action: "DescribeRepositories",
        input: Some(|it| json!({"repositoryNames": [it.id]})),
        at: "repositories",
        missing: Refusal {
            code: "RepositoryNotFoundException",
            message: "The repository with name '{id}' does not exist in the registry with id '{account}'",
        },
        ..Read::PLAIN
    },
    list: List { action: "DescribeRepositories", at: "repositories", ..List::PLAIN },
    tags: Some(Tags {
        on_create: "tags",
        at: "tags",
        add: ("TagResource", "tags"),
        remove: ("UntagResource", "tagKeys"),
        input: Some(|it| json!({"resourceArn": it.arn()})),
        ..Tags::USUAL
    }),
    changes: &[
        "PutImageTagMutability",
        "PutImageScanningConfiguration",
        "InitiateLayerUpload",
        "UploadLayerPart",
        "CompleteLayerUpload",
        "PutImage",
        "BatchDeleteImage",
    ],
    lookups: &["DescribeImages", "ListImages", "BatchGetImage", "BatchCheckLayerAvailability"],
    parts: &[LIFECYCLE_POLICY, POLICY],
    uses: &[Use { kind: "kms_key", named: Naming::At(&["encryptionConfiguration.kmsKey"]) }],
    delete: Delete {
        actions: &["DeleteRepository"],
        input: Some(|it| json!({"repositoryName": it.id, "force": true})),
        ..Delete::PLAIN
    },
    example: Example { needs: &[], input: |given| json!({"repositoryName": given.name}) },
    embedded: Rules {
        quota: Some(&QUOTA),
        make,
        change,
        delete,
        listed: |scene, repository, input| {
            is_asked_for(repository, input, "repositoryNames").then(|| scene.show(repository))
        },
        handlers: &[
            ("DescribeRepositories", |scene, input| describe(scene, &KIND, input, "repositoryNames")),
            ("DeleteLifecyclePolicy", |scene, input| remove_policy(scene, "ecr:GetLifecyclePolicy", input)),
            ("DeleteRepositoryPolicy", |scene, input| remove_policy(scene, "ecr:GetRepositoryPolicy", input)),
            ("InitiateLayerUpload", layer::initiate),
            ("UploadLayerPart", layer::upload),
            ("CompleteLayerUpload", layer::complete),
            ("BatchCheckLayerAvailability", layer::availability),
            ("PutImage", image::put),
            ("DescribeImages", image::describe),
            ("ListImages", image::list),
            ("BatchGetImage", image::get),
            ("BatchDeleteImage", image::delete),
        ],
        ..Rules::PLAIN
    },
    ..Kind::PLAIN
};

const LIFECYCLE_POLICY: Part = Part {
    name: "ecr_lifecycle_policy",
    put: "PutLifecyclePolicy",
    get: Some("GetLifecyclePolicy"),
    remove: Some("DeleteLifecyclePolicy"),
    absent: Absent::Refused(Refusal {
        code: "LifecyclePolicyNotFoundException",
        message: "Lifecycle policy does not exist for the repository with name '{id}' in the registry with id '{account}'",
    }),
    check: |scene, _, policy| {
        policy["lifecyclePolicyText"] = lifecycle::checked(&policy["lifecyclePolicyText"])?.into();
        policy["registryId"] = scene.place.account.clone().into();
        policy["lastEvaluatedAt"] = "1970-01-01T00:00:00Z".into();
        Ok(())
    },
    ..Part::PLAIN
};

const POLICY: Part = Part {
    name: "ecr_repository_policy",
    put: "SetRepositoryPolicy",
    get: Some("GetRepositoryPolicy"),
    remove: Some("DeleteRepositoryPolicy"),
    absent: Absent::Refused(Refusal {
        code: "RepositoryPolicyNotFoundException",
        message: "Repository policy does not exist for the repository with name '{id}' in the registry with id '{account}'",
    }),
    check: |scene, _, policy| {
        policy["registryId"] = scene.place.account.clone().into();
        check_policy(scene, &policy["policyText"], "repository")
    },
    ..Part::PLAIN
};

const TAKEN: Refusal = Refusal {
    code: "RepositoryAlreadyExistsException",
    message: "The repository with name '{id}' already exists in the registry with id '{account}'",
};
const NOT_EMPTY: Refusal = Refusal {
    code: "RepositoryNotEmptyException",
    message: "The repository with name '{id}' in registry with id '{account}' cannot be deleted because it still contains images",
};
pub static QUOTA: Quota = Quota {
    name: "ecr_repository",
    usual: 100_000,
    code: "LimitExceededException",
    message: "The registry has reached its limit of {limit} repositories",
};
pub(super) const EXCLUSIONS: &str = "imageTagMutabilityExclusionFilters";

fn make(scene: &mut Scene, repository: &mut Record, input: &Value) -> Outcome<()> {
    check_mutability(input)?;
    repository.default_to(json!({
        "imageTagMutability": "MUTABLE",
        "imageScanningConfiguration": {"scanOnPush": false},
        "encryptionConfiguration": {"encryptionType": "AES256"},
    }));
    let key = path::text(input, "encryptionConfiguration.kmsKey");
    if repository.text("encryptionConfiguration.encryptionType") != "AES256" {
        let key = crate::services::kms::usable(scene, key.as_deref().unwrap_or("alias/aws/ecr"));
        *path::place(&mut repository.fields, "encryptionConfiguration.kmsKey") =
            key.or_else(|error| refuse("KmsException", error.message))?.into();
    } else if key.is_some() {
        return invalid("encryptionConfiguration", "kmsKey cannot be given with the encryption type AES256");
    }
    let (arn, uri) = (scene.arn(repository), format!("{}/{}", host(&scene.place), repository.id));
    repository.set(json!({"repositoryArn": arn, "registryId": scene.place.account, "repositoryUri": uri, "createdAt": scene.timestamp()}));
    Ok(())
}

pub(super) fn check_mutability(settings: &Value) -> Outcome<()> {
    let takes_exclusions = settings["imageTagMutability"].as_str().is_some_and(|own| own.ends_with("WITH_EXCLUSION"));
    if takes_exclusions == path::items(settings, EXCLUSIONS).is_empty() {
        return invalid(EXCLUSIONS, "must be given if, and only if, imageTagMutability has exclusions");
    }
    Ok(())
}

/// ECR does not say what is wrong, not even that a role in the policy does not exist.
pub(super) fn check_policy(scene: &Scene, text: &Value, holder: &str) -> Outcome<()> {
    match document::check(scene, text.as_str().unwrap_or_default(), Purpose::Resource) {
        Ok(_) => Ok(()),
        Err(_) => invalid("PolicyText", format!("Invalid {holder} policy provided")),
    }
}

fn change(scene: &mut Scene, repository: &mut Record, input: &Value) -> Outcome<()> {
    if scene.action() == "PutImageTagMutability" {
        repository.fields[EXCLUSIONS] = input[EXCLUSIONS].clone();
    }
    check_mutability(&repository.fields)
}

/// Unlike most settings, a policy must be there to be deleted.
fn remove_policy(scene: &mut Scene, get: &str, input: &Value) -> Outcome {
    scene.call(get, input)?;
    usual(scene, input)
}

fn delete(scene: &mut Scene, repository: &mut Record, input: &Value) -> Outcome<Afterwards> {
    if input["force"] != true && repository.entries(image::IMAGES).next().is_some() {
        return Err(NOT_EMPTY.about(&scene.target(repository), ""));
    }
    Ok(Afterwards::Gone)
}
