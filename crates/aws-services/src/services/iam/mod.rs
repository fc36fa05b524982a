//! Identity and Access Management.

use super::prelude::*;

mod account;
mod credentials;
pub mod document;
mod entity;
pub mod managed;
mod permissions;

kinds! {
    group,
    instance_profile,
    oidc_provider,
    policy,
    role,
    saml_provider,
    service_linked_role,
    user,
}

pub static SERVICE: Service = Service {
    id: "iam",
    kinds: KINDS,
    other_types: &[
        "iam_access_key",
        "iam_account_alias",
        "iam_account_password_policy",
        "iam_group_policies_exclusive",
        "iam_group_policy_attachments_exclusive",
        "iam_policy_attachment",
        "iam_role_policies_exclusive",
        "iam_role_policy_attachments_exclusive",
        "iam_user_group_membership",
        "iam_user_login_profile",
        "iam_user_policies_exclusive",
        "iam_user_policy_attachments_exclusive",
        "iam_user_ssh_key",
    ],
    data_sources: &[
        "iam_access_keys",
        "iam_account_alias",
        "iam_group",
        "iam_instance_profile",
        "iam_instance_profiles",
        "iam_openid_connect_provider",
        "iam_policy",
        "iam_policy_document",
        "iam_role",
        "iam_roles",
        "iam_saml_provider",
        "iam_session_context",
        "iam_user",
        "iam_user_ssh_key",
        "iam_users",
    ],
    reads: &["SimulateCustomPolicy", "SimulatePrincipalPolicy"],
    dangers: DANGERS,
    invalid: "ValidationError",
    timings: &[&service_linked_role::DELETION],
    quotas: &[
        &credentials::ACCESS_KEYS,
        &credentials::SSH_KEYS,
        &group::PER_USER,
        &group::QUOTA,
        &instance_profile::QUOTA,
        &oidc_provider::QUOTA,
        &permissions::PER_GROUP,
        &permissions::PER_ROLE,
        &permissions::PER_USER,
        &policy::QUOTA,
        &role::QUOTA,
        &role::TRUST_SIZE,
        &saml_provider::QUOTA,
        &user::QUOTA,
    ],
    handlers: account::HANDLERS,
    ..Service::PLAIN
};

const DANGERS: &[Danger] = &[
    Danger::always("CreateAccountAlias", "change the whole account's alias"),
    Danger::always("DeleteAccountAlias", "change the whole account's alias"),
    Danger::always("UpdateAccountPasswordPolicy", "change the whole account's password policy"),
    Danger::always("DeleteAccountPasswordPolicy", "change the whole account's password policy"),
    Danger::always("CreateAccessKey", GIVES_ACCESS),
    Danger::always("CreateLoginProfile", GIVES_ACCESS),
    Danger::always("UpdateLoginProfile", GIVES_ACCESS),
    Danger::always("UploadSSHPublicKey", GIVES_ACCESS),
    Danger {
        action: "CreateRole",
        when: |input, place| Danger::policy_shares(&input["AssumeRolePolicyDocument"], place),
        would: TRUSTS_OUTSIDER,
    },
    Danger {
        action: "UpdateAssumeRolePolicy",
        when: |input, place| Danger::policy_shares(&input["PolicyDocument"], place),
        would: TRUSTS_OUTSIDER,
    },
    Danger {
        action: "CreateServiceLinkedRole",
        when: |input, _| input["CustomSuffix"].is_null(),
        would: "make the one role that a service uses for the whole account",
    },
    Danger { action: "UpdateUser", when: |input, _| entity::new_name(input, "UserName").is_some(), would: RENAMES },
    Danger { action: "UpdateGroup", when: |input, _| entity::new_name(input, "GroupName").is_some(), would: RENAMES },
];
const GIVES_ACCESS: &str = "make credentials that work outside the run";
const TRUSTS_OUTSIDER: &str = "let someone outside the account assume a role";
const RENAMES: &str = "rename something that the run knows by its name";

const MISSING: &str = "NoSuchEntity";
const TAKEN: &str = "EntityAlreadyExists";
const IN_USE: &str = "DeleteConflict";
const INVALID: &str = "InvalidInput";
const TOO_MANY: &str = "LimitExceeded";

const fn quota(name: &'static str, usual: usize, message: &'static str) -> Quota {
    Quota { name, usual, code: TOO_MANY, message }
}

const fn read(action: &'static str, at: &'static str, missing: &'static str) -> Read {
    Read { action, at, missing: Refusal { code: MISSING, message: missing }, ..Read::PLAIN }
}

/// Each kind has tag calls of its own, and its read shows the tags.
const fn tags(add: &'static str, remove: &'static str) -> Option<Tags> {
    Some(Tags { list: None, add: (add, "Tags"), remove: (remove, "TagKeys"), ..Tags::USUAL })
}

/// For a kind's call that lists its tags, which unlike its read shows an empty list.
fn list_tags(scene: &mut Scene, input: &Value) -> Outcome {
    Ok(path::merged(json!({"Tags": []}), &usual(scene, input)?))
}

/// An input for each text at `at` in a page: the members that name the target, and that text as `member`.
fn each(target: &Target, page: &Value, at: &str, member: &str) -> Vec<Value> {
    path::texts(page, at).into_iter().map(|text| path::merged(target.input(), &json!({member: text}))).collect()
}

fn text<'a>(value: &'a Value, member: &str) -> &'a str {
    value[member].as_str().unwrap_or_default()
}
