//! Users.

use super::*;

pub static KIND: Kind = Kind {
    name: "iam_user",
    service: "iam",
    scope: Scope::Account,
    id: Id {
        named: Naming::At(&["UserName"]),
        of_reference: Some(|reference, place| entity::name_in(&KIND, reference, place)),
        arn: "iam::{account}:user/{id}",
        arn_at: Some("Arn"),
        input: |it| json!({"UserName": it.id}),
        stamp_at: Some("UserId"),
        ..Id::NAME
    },
    create: Create {
        actions: &["CreateUser"],
        made_at: "User",
        repeat: |_, _| Repeat::Conflict(Refusal { code: TAKEN, message: "User with name {id} already exists." }),
        ..Create::PLAIN
    },
    read: read("GetUser", "User", "The user with name {id} cannot be found."),
    list: List { action: "ListUsers", at: "Users", ..List::PLAIN },
    tags: tags("TagUser", "UntagUser"),
    changes: &[
        "UpdateUser",
        "PutUserPermissionsBoundary",
        "DeleteUserPermissionsBoundary",
        "CreateAccessKey",
        "UpdateAccessKey",
        "DeleteAccessKey",
        "CreateLoginProfile",
        "UpdateLoginProfile",
        "DeleteLoginProfile",
        "UploadSSHPublicKey",
        "UpdateSSHPublicKey",
        "DeleteSSHPublicKey",
    ],
    lookups: &[
        "ListUserTags",
        "ListGroupsForUser",
        "ListAccessKeys",
        "GetLoginProfile",
        "GetSSHPublicKey",
        "ListSSHPublicKeys",
        "ListMFADevices",
        "ListSigningCertificates",
        "ListServiceSpecificCredentials",
    ],
    parts: &[
        permissions::inline(
            "iam_user_policy",
            ["PutUserPolicy", "GetUserPolicy", "ListUserPolicies", "DeleteUserPolicy"],
            "The user policy with name {key} cannot be found.",
        ),
        permissions::attached(
            "iam_user_policy_attachment",
            ["AttachUserPolicy", "ListAttachedUserPolicies", "DetachUserPolicy"],
        ),
    ],
    uses: &[permissions::BOUNDARY],
    delete: Delete { actions: &["DeleteUser"], first: FIRST, ..Delete::PLAIN },
    example: Example { needs: &[], input: |given| json!({"UserName": given.name}) },
    embedded: Rules {
        quota: Some(&QUOTA),
        make: |scene, user, input| {
            entity::make(scene, user, text(input, "UserName"), "AIDA")?;
            permissions::bound(scene, user, input)
        },
        change: permissions::bound,
        delete,
        // No call that the embedded cloud models can add to these lists.
        show: |_, user| {
            let none = json!({"MFADevices": [], "Certificates": [], "ServiceSpecificCredentials": []});
            path::merged(none, &user.fields)
        },
        listed: entity::listed,
        resolve: |scene, name| entity::resolve(scene, &KIND, name),
        handlers: &[
            ("GetUser", get),
            ("UpdateUser", |scene, input| entity::relocate(scene, &KIND, "UserName", input)),
            ("ListUserTags", list_tags),
            ("ListGroupsForUser", list_groups),
            ("CreateAccessKey", credentials::create_access_key),
            ("UpdateAccessKey", |scene, input| credentials::ACCESS_KEY.update(scene, input)),
            ("DeleteAccessKey", |scene, input| credentials::ACCESS_KEY.delete(scene, input)),
            ("ListAccessKeys", |scene, input| credentials::ACCESS_KEY.list(scene, input)),
            ("UploadSSHPublicKey", credentials::upload_ssh_key),
            ("GetSSHPublicKey", credentials::get_ssh_key),
            ("UpdateSSHPublicKey", |scene, input| credentials::SSH_KEY.update(scene, input)),
            ("DeleteSSHPublicKey", |scene, input| credentials::SSH_KEY.delete(scene, input)),
            ("ListSSHPublicKeys", |scene, input| credentials::SSH_KEY.list(scene, input)),
            ("CreateLoginProfile", credentials::create_login),
            ("GetLoginProfile", |scene, input| Ok(json!({"LoginProfile": credentials::login(scene, input)?}))),
            ("UpdateLoginProfile", credentials::update_login),
            ("DeleteLoginProfile", |scene, input| Ok(credentials::login(scene, input)?.take())),
        ],
        ..Rules::PLAIN
    },
    ..Kind::PLAIN
};

pub static QUOTA: Quota = quota("iam_user", 5_000, "Cannot exceed quota for UsersPerAccount: {limit}");

const FIRST: &[Clear] = &[
    permissions::clear_inline("ListUserPolicies", "DeleteUserPolicy"),
    permissions::clear_attached("ListAttachedUserPolicies", "DetachUserPolicy"),
    Clear {
        list: "ListGroupsForUser",
        remove: "RemoveUserFromGroup",
        inputs: |it, page| each(it, page, "Groups.GroupName", "GroupName"),
    },
    Clear {
        list: "ListAccessKeys",
        remove: "DeleteAccessKey",
        inputs: |it, page| each(it, page, "AccessKeyMetadata.AccessKeyId", "AccessKeyId"),
    },
    Clear {
        list: "ListSSHPublicKeys",
        remove: "DeleteSSHPublicKey",
        inputs: |it, page| each(it, page, "SSHPublicKeys.SSHPublicKeyId", "SSHPublicKeyId"),
    },
    // Without a password, this list is answered as if the user were missing.
    Clear { list: "GetLoginProfile", remove: "DeleteLoginProfile", inputs: |it, _| vec![it.input()] },
];

/// The caller's own user is there, though the account has no record of it.
fn get(scene: &mut Scene, input: &Value) -> Outcome {
    let asked = input["UserName"].as_str();
    match (scene.caller.split_once(":user/"), asked) {
        (Some((_, name)), _) if asked.is_none_or(|own| own == name) && scene.find(&KIND, name).is_none() => {
            let (id, date) = ("AIDAEMBEDDED000000000", "2020-01-01T00:00:00Z");
            Ok(json!({"User": {"Path": "/", "UserName": name, "UserId": id, "Arn": scene.caller, "CreateDate": date}}))
        }
        (None, None) => refuse(SERVICE.invalid, "Must specify userName when calling with non-User credentials"),
        _ => usual(scene, input),
    }
}

fn list_groups(scene: &mut Scene, input: &Value) -> Outcome {
    let groups = group::of(scene, scene.named(&KIND, input)?).map(|group| group.fields.clone());
    Ok(json!({"Groups": groups.collect::<Value>()}))
}

fn delete(scene: &mut Scene, user: &mut Record, _: &Value) -> Outcome<Afterwards> {
    entity::delete_unless(&[
        (group::of(scene, user).next().is_some(), "remove users from group"),
        (!user.fields[credentials::LOGIN].is_null(), "delete login profile"),
        (entity::has(user, credentials::ACCESS_KEY.list_at), "delete access keys"),
        (entity::has(user, credentials::SSH_KEY.list_at), "remove referenced objects"),
        (permissions::has_attached(user), "detach all policies"),
        (permissions::has_inline(user), "delete policies"),
    ])
}
