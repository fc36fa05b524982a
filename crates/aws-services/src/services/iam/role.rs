//! Roles.

use super::document::Purpose;
use super::*;

pub static KIND: Kind = Kind {
    name: "iam_role",
    service: "iam",
    scope: Scope::Account,
    id: Id {
        of_reference: Some(|reference, place| {
            entity::name_in(&KIND, reference, place).filter(|name| !service_linked_role::is_name(name))
        }),
        ..ID
    },
    create: Create {
        actions: &["CreateRole"],
        made_at: "Role",
        repeat: |_, _| Repeat::Conflict(Refusal { code: TAKEN, message: "Role with name {id} already exists." }),
        ..Create::PLAIN
    },
    read: READ,
    list: LIST,
    tags: tags("TagRole", "UntagRole"),
    changes: &[
        "UpdateRole",
        "UpdateRoleDescription",
        "UpdateAssumeRolePolicy",
        "PutRolePermissionsBoundary",
        "DeleteRolePermissionsBoundary",
    ],
    lookups: &["ListRoleTags", "ListInstanceProfilesForRole"],
    parts: &[
        permissions::inline(
            "iam_role_policy",
            ["PutRolePolicy", "GetRolePolicy", "ListRolePolicies", "DeleteRolePolicy"],
            "The role policy with name {key} cannot be found.",
        ),
        permissions::attached(
            "iam_role_policy_attachment",
            ["AttachRolePolicy", "ListAttachedRolePolicies", "DetachRolePolicy"],
        ),
    ],
    uses: &[permissions::BOUNDARY],
    users: &[Users {
        kind: "iam_instance_profile",
        action: "ListInstanceProfilesForRole",
        input: |it| it.input(),
        at: "InstanceProfiles",
    }],
    delete: Delete {
        actions: &["DeleteRole"],
        first: &[
            permissions::clear_inline("ListRolePolicies", "DeleteRolePolicy"),
            permissions::clear_attached("ListAttachedRolePolicies", "DetachRolePolicy"),
            Clear {
                list: "ListInstanceProfilesForRole",
                remove: "RemoveRoleFromInstanceProfile",
                inputs: |it, page| each(it, page, "InstanceProfiles.InstanceProfileName", "InstanceProfileName"),
            },
        ],
        ..Delete::PLAIN
    },
    example: Example {
        needs: &[],
        // One role serves the examples of every kind that needs one.
        input: |given| {
            let services = [
                "backup",
                "codebuild",
                "ec2",
                "ecs-tasks",
                "eks",
                "eks-fargate-pods",
                "events",
                "firehose",
                "pods.eks",
                "lambda",
                "logs",
                "rds",
                "scheduler",
                "states",
            ];
            let trust = trusting(json!(services.map(|service| format!("{service}.amazonaws.com"))));
            json!({"RoleName": given.name, "AssumeRolePolicyDocument": trust})
        },
    },
    embedded: Rules {
        quota: Some(&QUOTA),
        make,
        change,
        delete,
        show,
        resolve: |scene, name| entity::resolve(scene, &KIND, name),
        handlers: &[("ListRoles", list), ("ListRoleTags", list_tags), ("ListInstanceProfilesForRole", list_profiles)],
        ..Rules::PLAIN
    },
    ..Kind::PLAIN
};

pub(super) const ID: Id = Id {
    named: Naming::At(&["RoleName"]),
    arn: "iam::{account}:role/{id}",
    arn_at: Some("Arn"),
    input: |it| json!({"RoleName": it.id}),
    stamp_at: Some("RoleId"),
    ..Id::NAME
};
pub(super) const READ: Read = read("GetRole", "Role", "The role with name {id} cannot be found.");
pub(super) const LIST: List = List { action: "ListRoles", at: "Roles", ..List::PLAIN };

pub static QUOTA: Quota = quota("iam_role", 1_000, "Cannot exceed quota for RolesPerAccount: {limit}");
pub static TRUST_SIZE: Quota = quota("iam_trust_policy_size", 2_048, "Cannot exceed quota for ACLSizePerRole: {limit}");

/// Whether this is the ARN of a role of the account whose trust policy names the service, such as
/// `lambda.amazonaws.com`, or its regional form. Conditions are not looked at.
pub fn is_assumable(scene: &Scene, arn: &str, service: &str) -> bool {
    let found = [&KIND, &service_linked_role::KIND].into_iter().find_map(|kind| scene.referred(kind, arn));
    let statements = found.map(|role| path::items(&role.fields, "Trust.Statement")).unwrap_or_default();
    let forms = [service.to_string(), service.replacen('.', &scene.place.fill(".{region}."), 1)];
    let says = |effect: &str| {
        let names =
            |statement: &Value| path::texts(statement, "Principal.Service").iter().any(|own| forms.contains(own));
        statements.iter().any(|statement| statement["Effect"] == effect && names(statement))
    };
    arn.starts_with("arn:") && says("Allow") && !says("Deny")
}

/// A trust policy for one service, or a list of them.
pub(super) fn trusting(services: Value) -> String {
    let statement = json!({"Effect": "Allow", "Principal": {"Service": services}, "Action": "sts:AssumeRole"});
    json!({"Version": "2012-10-17", "Statement": [statement]}).to_string()
}

fn make(scene: &mut Scene, role: &mut Record, input: &Value) -> Outcome<()> {
    if role.id.is_empty() || role.text("Path").starts_with("/aws-service-role/") {
        return refuse(INVALID, "This name or path is reserved for service-linked roles.");
    }
    begin(scene, role, text(input, "AssumeRolePolicyDocument"))?;
    permissions::bound(scene, role, input)
}

pub(super) fn begin(scene: &mut Scene, role: &mut Record, trust_policy: &str) -> Outcome<()> {
    entity::make(scene, role, &role.id.clone(), "AROA")?;
    role.default_to(json!({"MaxSessionDuration": 3600, "RoleLastUsed": {}}));
    trust(scene, role, trust_policy)
}

fn change(scene: &mut Scene, role: &mut Record, input: &Value) -> Outcome<()> {
    match input["PolicyDocument"].as_str() {
        Some(given) => trust(scene, role, given),
        None => permissions::bound(scene, role, input),
    }
}

fn trust(scene: &Scene, role: &mut Record, given: &str) -> Outcome<()> {
    let policy = document::checked(scene, given, Purpose::Trust)?;
    let is_for_sts = |action: &String| action.to_lowercase().starts_with("sts:");
    if !path::texts(&policy, "Statement.Action").iter().all(is_for_sts) {
        return document::malformed("AssumeRole policy may only specify STS AssumeRole actions.");
    }
    if path::texts(&policy, "Statement.Principal").iter().any(|anyone| anyone == "*") {
        return document::malformed("AssumeRolepolicy contained an invalid principal: \"STAR\":\"*\".");
    }
    scene.within_quota(&TRUST_SIZE, document::size(given).saturating_sub(1))?;
    let named = path::texts(&policy, "Statement.Principal.AWS");
    let ids: Value = named.iter().filter_map(|arn| Some((arn, document::unique_id(scene, arn)?))).collect();
    role.set(json!({"Trust": policy, "TrustedIds": ids}));
    Ok(())
}

/// IAM keeps a trusted role or user by its id. Once that is deleted, the id shows in place of the ARN, even if a
/// namesake has been made.
pub(super) fn show(scene: &Scene, role: &Record) -> Value {
    let mut policy = role.fields["Trust"].clone();
    document::rewrite_principals(&mut policy, |arn| {
        let id = role.fields["TrustedIds"][arn].as_str()?;
        let trusted = scene.all(&KIND).chain(scene.all(&user::KIND)).find(|own| entity::unique_id(own) == id);
        Some(trusted.map_or(id, |own| own.text("Arn")).into())
    });
    path::merged(role.fields.clone(), &json!({"AssumeRolePolicyDocument": document::encoded(&policy.to_string())}))
}

fn delete(scene: &mut Scene, role: &mut Record, _: &Value) -> Outcome<Afterwards> {
    entity::delete_unless(&[
        (instance_profile::holding(scene, role).next().is_some(), "remove roles from instance profile"),
        (permissions::has_attached(role), "detach all policies"),
        (permissions::has_inline(role), "delete policies"),
    ])
}

fn list(scene: &mut Scene, input: &Value) -> Outcome {
    let roles = scene.all(&service_linked_role::KIND).chain(scene.all(&KIND));
    Ok(json!({"Roles": roles.filter_map(|role| entity::listed(scene, role, input)).collect::<Value>()}))
}

fn list_profiles(scene: &mut Scene, input: &Value) -> Outcome {
    let role = scene.named(&service_linked_role::KIND, input).or_else(|_| scene.named(&KIND, input))?;
    let profiles = instance_profile::holding(scene, role).map(|profile| entity::summary(scene, profile));
    Ok(json!({"InstanceProfiles": profiles.collect::<Value>()}))
}
