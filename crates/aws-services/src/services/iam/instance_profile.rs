//! Instance profiles, each of which holds at most one role.

use super::*;

pub static KIND: Kind = Kind {
    name: "iam_instance_profile",
    service: "iam",
    scope: Scope::Account,
    id: Id {
        named: Naming::At(&["InstanceProfileName"]),
        of_reference: Some(|reference, place| entity::name_in(&KIND, reference, place)),
        arn: "iam::{account}:instance-profile/{id}",
        arn_at: Some("Arn"),
        input: |it| json!({"InstanceProfileName": it.id}),
        stamp_at: Some("InstanceProfileId"),
        ..Id::NAME
    },
    create: Create {
        actions: &["CreateInstanceProfile"],
        made_at: "InstanceProfile",
        repeat: |_, _| Repeat::Conflict(Refusal { code: TAKEN, message: "Instance Profile {id} already exists." }),
        ..Create::PLAIN
    },
    read: read("GetInstanceProfile", "InstanceProfile", "Instance Profile {id} cannot be found."),
    list: List { action: "ListInstanceProfiles", at: "InstanceProfiles", ..List::PLAIN },
    tags: tags("TagInstanceProfile", "UntagInstanceProfile"),
    changes: &["AddRoleToInstanceProfile", "RemoveRoleFromInstanceProfile"],
    lookups: &["ListInstanceProfileTags"],
    uses: &[Use { kind: "iam_role", named: Naming::At(&["Roles.RoleName"]) }],
    delete: Delete {
        actions: &["DeleteInstanceProfile"],
        first: &[Clear {
            list: "GetInstanceProfile",
            remove: "RemoveRoleFromInstanceProfile",
            inputs: |it, page| each(it, page, "InstanceProfile.Roles.RoleName", "RoleName"),
        }],
        ..Delete::PLAIN
    },
    example: Example { needs: &[], input: |given| json!({"InstanceProfileName": given.name}) },
    embedded: Rules {
        quota: Some(&QUOTA),
        make: |scene, profile, input| entity::make(scene, profile, text(input, "InstanceProfileName"), "AIPA"),
        change,
        delete: |_, profile, _| {
            entity::delete_unless(&[(!profile.text(HELD).is_empty(), "remove roles from instance profile")])
        },
        show: |scene, profile| {
            let roles = scene.find(&role::KIND, profile.text(HELD)).map(|role| entity::summary(scene, role));
            path::merged(profile.fields.clone(), &json!({"Roles": roles.as_slice()}))
        },
        listed: entity::listed,
        resolve: |scene, name| entity::resolve(scene, &KIND, name),
        handlers: &[("ListInstanceProfileTags", list_tags)],
        ..Rules::PLAIN
    },
    ..Kind::PLAIN
};

pub static QUOTA: Quota =
    quota("iam_instance_profile", 1_000, "Cannot exceed quota for InstanceProfilesPerAccount: {limit}");

/// The field with the name of its role.
const HELD: &str = "HeldRole";

pub(super) fn holding<'a>(scene: &'a Scene, role: &'a Record) -> impl Iterator<Item = &'a Record> {
    scene.all(&KIND).filter(|profile| profile.text(HELD) == role.id)
}

fn change(scene: &mut Scene, profile: &mut Record, input: &Value) -> Outcome<()> {
    let role = &scene.named(&role::KIND, input)?.id;
    profile.fields[HELD] = match (scene.action(), profile.text(HELD)) {
        ("AddRoleToInstanceProfile", "") => json!(role),
        ("AddRoleToInstanceProfile", _) => {
            return refuse(TOO_MANY, "Cannot exceed quota for InstanceSessionsPerInstanceProfile: 1");
        }
        (_, held) if held == role => Value::Null,
        _ => return refuse(MISSING, format!("The role {role} is not in the instance profile {}.", profile.id)),
    };
    Ok(())
}
