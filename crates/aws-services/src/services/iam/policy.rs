//! The account's own managed policies, and their versions. Calls name one by its ARN, so its id includes its path.

use std::collections::HashMap;

use super::document::Purpose;
use super::permissions::HOLDERS;
use super::*;

pub static KIND: Kind = Kind {
    name: "iam_policy",
    service: "iam",
    scope: Scope::Account,
    id: Id {
        named: Naming::Found(named),
        arn: "iam::{account}:policy/{id}",
        input: |it| json!({"PolicyArn": it.arn()}),
        stamp_at: Some("PolicyId"),
        ..Id::NAME
    },
    create: Create {
        actions: &["CreatePolicy"],
        made_at: "Policy",
        repeat: |_, _| {
            let message = "A policy called {id} already exists. Duplicate names are not allowed.";
            Repeat::Conflict(Refusal { code: TAKEN, message })
        },
        ..Create::PLAIN
    },
    read: read("GetPolicy", "Policy", "Policy {arn} was not found."),
    list: List { action: "ListPolicies", input: |_| json!({"Scope": "Local"}), at: "Policies", ..List::PLAIN },
    tags: tags("TagPolicy", "UntagPolicy"),
    changes: &["CreatePolicyVersion", "DeletePolicyVersion", "SetDefaultPolicyVersion"],
    lookups: &["GetPolicyVersion", "ListPolicyVersions", "ListEntitiesForPolicy", "ListPolicyTags"],
    users: &[users("iam_role", "PolicyRoles"), users("iam_user", "PolicyUsers"), users("iam_group", "PolicyGroups")],
    delete: Delete {
        actions: &["DeletePolicy"],
        first: &[
            detach("DetachRolePolicy", |it, page| each(it, page, "PolicyRoles.RoleName", "RoleName")),
            detach("DetachUserPolicy", |it, page| each(it, page, "PolicyUsers.UserName", "UserName")),
            detach("DetachGroupPolicy", |it, page| each(it, page, "PolicyGroups.GroupName", "GroupName")),
            Clear {
                list: "ListPolicyVersions",
                remove: "DeletePolicyVersion",
                inputs: |it, page| {
                    let others =
                        path::items(page, "Versions").into_iter().filter(|own| own["IsDefaultVersion"] != true);
                    others.flat_map(|version| each(it, version, "VersionId", "VersionId")).collect()
                },
            },
        ],
        ..Delete::PLAIN
    },
    example: Example {
        needs: &[],
        input: |given| {
            let statement = json!({"Effect": "Allow", "Action": "sts:GetCallerIdentity", "Resource": "*"});
            let document = json!({"Version": "2012-10-17", "Statement": [statement]});
            json!({"PolicyName": given.name, "Path": "/example/", "PolicyDocument": document.to_string()})
        },
    },
    embedded: Rules {
        quota: Some(&QUOTA),
        make,
        delete,
        handlers: &[
            ("GetPolicy", |scene, input| Ok(json!({"Policy": Usage::of(scene).added_to(asked(scene, input)?)}))),
            ("ListPolicies", list),
            ("ListPolicyTags", |scene, input| Ok(path::merged(json!({"Tags": []}), &asked(scene, input)?))),
            ("ListEntitiesForPolicy", list_entities),
            ("ListPolicyVersions", list_versions),
            ("GetPolicyVersion", |scene, input| Ok(json!({"PolicyVersion": version(&asked(scene, input)?, input)?}))),
            ("CreatePolicyVersion", create_version),
            ("DeletePolicyVersion", delete_version),
            ("SetDefaultPolicyVersion", set_default),
        ],
        ..Rules::PLAIN
    },
    ..Kind::PLAIN
};

pub static QUOTA: Quota = quota("iam_policy", 1_500, "Cannot exceed quota for PoliciesPerAccount: {limit}");
const MOST_VERSIONS: usize = 5;
const MOST_CHARACTERS: usize = 6_144;

fn named(value: &Value, _: &Place) -> Vec<String> {
    let path = text(value, "Path").strip_prefix('/').unwrap_or_default();
    let by_name = path::text(value, "PolicyName").map(|name| format!("{path}{name}"));
    path::text(value, "PolicyArn").or(path::text(value, "Arn")).or(by_name).into_iter().collect()
}

const fn users(kind: &'static str, at: &'static str) -> Users {
    Users { kind, action: "ListEntitiesForPolicy", input: |it| it.input(), at }
}

const fn detach(remove: &'static str, inputs: fn(&Target, &Value) -> Vec<Value>) -> Clear {
    Clear { list: "ListEntitiesForPolicy", remove, inputs }
}

/// One of the account's policies or of AWS's, with its `Versions`, newest first.
pub(super) fn find(scene: &Scene, arn: &str) -> Option<Value> {
    scene.referred(&KIND, arn).map(|own| scene.show(own)).or_else(|| managed::find(&scene.place, arn))
}

fn asked(scene: &Scene, input: &Value) -> Outcome {
    let arn = text(input, "PolicyArn");
    find(scene, arn).ok_or_else(|| refusal(MISSING, KIND.read.missing.message.replace("{arn}", arn)))
}

/// How often each policy is attached, and how often it is a boundary.
#[derive(Default)]
struct Usage<'a>(HashMap<&'a str, (usize, usize)>);

impl<'a> Usage<'a> {
    fn of(scene: &'a Scene) -> Self {
        let mut usage = Self::default();
        for record in HOLDERS.iter().flat_map(|holder| scene.all(holder.kind)) {
            permissions::attached_to(record).for_each(|arn| usage.0.entry(arn).or_default().0 += 1);
            usage.0.entry(permissions::boundary_of(record)).or_default().1 += 1;
        }
        usage
    }

    fn added_to(&self, mut policy: Value) -> Value {
        let (attached, bounding) = self.0.get(text(&policy, "Arn")).copied().unwrap_or_default();
        policy["AttachmentCount"] = attached.into();
        policy["PermissionsBoundaryUsageCount"] = bounding.into();
        policy
    }
}

fn make(scene: &mut Scene, policy: &mut Record, input: &Value) -> Outcome<()> {
    entity::make(scene, policy, text(input, "PolicyName"), "ANPA")?;
    policy.set(json!({"IsAttachable": true, "AttachmentCount": 0, "PermissionsBoundaryUsageCount": 0}));
    add_version(scene, policy, text(input, "PolicyDocument"), true).map(drop)
}

fn delete(scene: &mut Scene, policy: &mut Record, _: &Value) -> Outcome<Afterwards> {
    if Usage::of(scene).0.contains_key(policy.text("Arn")) {
        return refuse(IN_USE, "Cannot delete a policy attached to entities.");
    }
    if versions(&policy.fields).len() > 1 {
        let message = "This policy has more than one version. Before you delete a policy, you must delete the \
            policy's versions. The default version is deleted with the policy.";
        return refuse(IN_USE, message);
    }
    Ok(Afterwards::Gone)
}

fn list(scene: &mut Scene, input: &Value) -> Outcome {
    let (usage, scope) = (Usage::of(scene), text(input, "Scope"));
    let own = scene.all(&KIND).filter(|_| scope != "AWS").map(|policy| entity::summary(scene, policy));
    let of_aws = (scope != "Local").then(|| managed::all(&scene.place)).into_iter().flatten();
    let counted = match text(input, "PolicyUsageFilter") {
        "PermissionsBoundary" => Some("PermissionsBoundaryUsageCount"),
        "PermissionsPolicy" => Some("AttachmentCount"),
        _ => (input["OnlyAttached"] == true).then_some("AttachmentCount"),
    };
    let all = own.chain(of_aws).filter(|policy| entity::is_under(policy, input)).map(|policy| usage.added_to(policy));
    Ok(json!({"Policies": all.filter(|policy| counted.is_none_or(|count| policy[count] != 0)).collect::<Value>()}))
}

fn list_entities(scene: &mut Scene, input: &Value) -> Outcome {
    asked(scene, input)?;
    let (arn, usage, sort) = (text(input, "PolicyArn"), text(input, "PolicyUsageFilter"), text(input, "EntityFilter"));
    let has_it = |record: &&Record| {
        let is_attached = usage != "PermissionsBoundary" && permissions::attached_to(record).any(|own| own == arn);
        is_attached || (usage != "PermissionsPolicy" && permissions::boundary_of(record) == arn)
    };
    let lists = HOLDERS.iter().map(|holder| {
        let found = scene.all(holder.kind).filter(|_| sort.is_empty() || sort == holder.noun).filter(has_it);
        let items: Value = found.filter_map(|record| entity::listed(scene, record, input)).collect();
        (format!("Policy{}s", holder.noun), items)
    });
    Ok(lists.collect())
}

fn versions(policy: &Value) -> Vec<Value> {
    let marked = |own: &Value| json!({"IsDefaultVersion": own["VersionId"] == policy["DefaultVersionId"]});
    path::items(policy, "Versions").into_iter().map(|own| path::merged(own.clone(), &marked(own))).collect()
}

fn without_document(version: Value) -> Value {
    path::merged(version, &json!({"Document": null}))
}

fn version(policy: &Value, input: &Value) -> Outcome {
    let (arn, id) = (text(input, "PolicyArn"), text(input, "VersionId"));
    let found = versions(policy).into_iter().find(|own| own["VersionId"] == id);
    found.ok_or_else(|| refusal(MISSING, format!("Policy {arn} version {id} does not exist or is not attachable.")))
}

fn list_versions(scene: &mut Scene, input: &Value) -> Outcome {
    Ok(json!({"Versions": versions(&asked(scene, input)?).into_iter().map(without_document).collect::<Value>()}))
}

fn add_version(scene: &Scene, policy: &mut Record, given: &str, is_default: bool) -> Outcome {
    if document::checked(scene, given, Purpose::Identity)?["Version"] != "2012-10-17" {
        return document::malformed("Policy document must be version 2012-10-17 or greater.");
    }
    if document::size(given) > MOST_CHARACTERS {
        return refuse(TOO_MANY, format!("Cannot exceed quota for PolicySize: {MOST_CHARACTERS}"));
    }
    let mut all = versions(&policy.fields);
    if all.len() >= MOST_VERSIONS {
        let advice = "Before you create a new version, you must delete an existing version.";
        return refuse(TOO_MANY, format!("A managed policy can have up to {MOST_VERSIONS} versions. {advice}"));
    }
    // Numbers are not used again.
    let (number, now) = (policy.fields["LastNumber"].as_u64().unwrap_or_default() + 1, scene.timestamp());
    let (id, document) = (format!("v{number}"), document::encoded(given));
    let added = json!({"VersionId": id, "Document": document, "CreateDate": now, "IsDefaultVersion": is_default});
    all.insert(0, added.clone());
    policy.set(json!({"Versions": all, "LastNumber": number, "UpdateDate": now}));
    if is_default {
        policy.set(json!({"DefaultVersionId": id}));
    }
    Ok(without_document(added))
}

fn create_version(scene: &mut Scene, input: &Value) -> Outcome {
    let mut policy = scene.named(&KIND, input)?.clone();
    let added = add_version(scene, &mut policy, text(input, "PolicyDocument"), input["SetAsDefault"] == true)?;
    scene.put(policy);
    Ok(json!({"PolicyVersion": added}))
}

fn delete_version(scene: &mut Scene, input: &Value) -> Outcome {
    let policy = scene.named_mut(&KIND, input)?;
    if version(&policy.fields, input)?["IsDefaultVersion"] == true {
        return refuse(IN_USE, "Cannot delete the default version of a policy.");
    }
    let others = versions(&policy.fields).into_iter().filter(|own| own["VersionId"] != input["VersionId"]);
    policy.fields["Versions"] = others.collect();
    Ok(json!({}))
}

fn set_default(scene: &mut Scene, input: &Value) -> Outcome {
    let policy = scene.named_mut(&KIND, input)?;
    version(&policy.fields, input)?;
    policy.fields["DefaultVersionId"] = input["VersionId"].clone();
    Ok(json!({}))
}
