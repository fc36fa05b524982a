//! Groups. They have no tags.

use super::*;

pub static KIND: Kind = Kind {
    name: "iam_group",
    service: "iam",
    scope: Scope::Account,
    id: Id {
        named: Naming::At(&["GroupName"]),
        of_reference: Some(|reference, place| entity::name_in(&KIND, reference, place)),
        arn: "iam::{account}:group/{id}",
        arn_at: Some("Arn"),
        input: |it| json!({"GroupName": it.id}),
        stamp_at: Some("GroupId"),
        ..Id::NAME
    },
    create: Create {
        actions: &["CreateGroup"],
        made_at: "Group",
        repeat: |_, _| Repeat::Conflict(Refusal { code: TAKEN, message: "Group with name {id} already exists." }),
        ..Create::PLAIN
    },
    read: read("GetGroup", "Group", "The group with name {id} cannot be found."),
    list: List { action: "ListGroups", at: "Groups", ..List::PLAIN },
    changes: &["UpdateGroup"],
    parts: &[
        permissions::inline(
            "iam_group_policy",
            ["PutGroupPolicy", "GetGroupPolicy", "ListGroupPolicies", "DeleteGroupPolicy"],
            "The group policy with name {key} cannot be found.",
        ),
        permissions::attached(
            "iam_group_policy_attachment",
            ["AttachGroupPolicy", "ListAttachedGroupPolicies", "DetachGroupPolicy"],
        ),
        Part {
            name: MEMBERS,
            key: Some("UserName"),
            put: "AddUserToGroup",
            list: Some(("GetGroup", "Users")),
            remove: Some("RemoveUserFromGroup"),
            ..Part::PLAIN
        },
    ],
    users: &[Users { kind: "iam_user", action: "GetGroup", input: |it| it.input(), at: "Users" }],
    delete: Delete {
        actions: &["DeleteGroup"],
        first: &[
            permissions::clear_inline("ListGroupPolicies", "DeleteGroupPolicy"),
            permissions::clear_attached("ListAttachedGroupPolicies", "DetachGroupPolicy"),
            Clear {
                list: "GetGroup",
                remove: "RemoveUserFromGroup",
                inputs: |it, page| each(it, page, "Users.UserName", "UserName"),
            },
        ],
        ..Delete::PLAIN
    },
    example: Example { needs: &[], input: |given| json!({"GroupName": given.name}) },
    embedded: Rules {
        quota: Some(&QUOTA),
        make: |scene, group, input| entity::make(scene, group, text(input, "GroupName"), "AGPA"),
        delete: |_, group, _| {
            entity::delete_unless(&[
                (entity::has(group, MEMBERS), "remove users from group"),
                (permissions::has_attached(group), "detach all policies"),
                (permissions::has_inline(group), "delete policies"),
            ])
        },
        listed: entity::listed,
        resolve: |scene, name| entity::resolve(scene, &KIND, name),
        handlers: &[
            ("GetGroup", get),
            ("UpdateGroup", |scene, input| entity::relocate(scene, &KIND, "GroupName", input)),
            ("AddUserToGroup", add_user),
            ("RemoveUserFromGroup", remove_user),
        ],
        ..Rules::PLAIN
    },
    ..Kind::PLAIN
};

pub static QUOTA: Quota = quota("iam_group", 300, "Cannot exceed quota for GroupsPerAccount: {limit}");
pub static PER_USER: Quota = quota("iam_groups_per_user", 10, "Cannot exceed quota for GroupsPerUser: {limit}");

/// They are kept by their immutable ids, since a user can be renamed.
const MEMBERS: &str = "iam_group_membership";

fn is_member(group: &Record, user: &Record) -> bool {
    group.part(MEMBERS, entity::unique_id(user)).is_some()
}

pub(super) fn of<'a>(scene: &'a Scene, user: &'a Record) -> impl Iterator<Item = &'a Record> {
    scene.all(&KIND).filter(|group| is_member(group, user))
}

fn get(scene: &mut Scene, input: &Value) -> Outcome {
    let group = scene.named(&KIND, input)?;
    let users = scene.all(&user::KIND).filter(|user| is_member(group, user)).map(|user| entity::summary(scene, user));
    Ok(json!({"Group": group.fields, "Users": users.collect::<Value>()}))
}

fn add_user(scene: &mut Scene, input: &Value) -> Outcome {
    let (group, user) = (scene.named(&KIND, input)?, scene.named(&user::KIND, input)?);
    scene.within_quota(&PER_USER, of(scene, user).filter(|other| other.id != group.id).count())?;
    let id = entity::unique_id(user).to_string();
    scene.named_mut(&KIND, input)?.entries_mut(MEMBERS).insert(id, json!({}));
    Ok(json!({}))
}

/// It succeeds for a user who is not a member.
fn remove_user(scene: &mut Scene, input: &Value) -> Outcome {
    let id = entity::unique_id(scene.named(&user::KIND, input)?).to_string();
    scene.named_mut(&KIND, input)?.entries_mut(MEMBERS).remove(&id);
    Ok(json!({}))
}
