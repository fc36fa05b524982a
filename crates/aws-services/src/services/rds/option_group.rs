//! Option groups. A snapshot keeps its instance's group in use, so a final snapshot stops the group's delete.

use super::engine::Engine;
use super::*;

pub static KIND: Kind = Kind {
    name: "db_option_group",
    service: "rds",
    id: Id {
        named: Naming::At(&["OptionGroupName", "ResourceName"]),
        of_reference: Some(|reference, place| lower_case(&KIND, reference, place)),
        arn: "rds:{region}:{account}:og:{id}",
        input: |it| json!({"OptionGroupName": it.id}),
        ..Id::NAME
    },
    create: Create {
        actions: &["CreateOptionGroup"],
        made_at: "OptionGroup",
        repeat: |_, _| {
            let message = "An option group named {id} already exists.";
            Repeat::Conflict(Refusal { code: "OptionGroupAlreadyExistsFault", message })
        },
        ..Create::PLAIN
    },
    read: Read {
        action: "DescribeOptionGroups",
        at: "OptionGroupsList",
        missing: Refusal { code: "OptionGroupNotFoundFault", message: "Specified OptionGroupName: {id} not found." },
        ..Read::PLAIN
    },
    list: List { action: "DescribeOptionGroups", at: "OptionGroupsList", ..List::PLAIN },
    tags: Some(TAGS),
    changes: &["ModifyOptionGroup"],
    uses: &[Use {
        kind: "security_group",
        named: Naming::At(&["Options.VpcSecurityGroupMemberships.VpcSecurityGroupId"]),
    }],
    delete: Delete { actions: &["DeleteOptionGroup"], ..Delete::PLAIN },
    example: Example {
        needs: &[],
        input: |given| {
            json!({
                "OptionGroupName": given.name, "EngineName": "mysql", "MajorEngineVersion": "8.0",
                "OptionGroupDescription": "example",
            })
        },
    },
    embedded: Rules {
        make,
        change,
        delete,
        show: |scene, group| {
            path::merged(
                group.fields.clone(),
                &json!({"OptionGroupName": group.id, "OptionGroupArn": scene.arn(group)}),
            )
        },
        listed: |scene, group, input| {
            if_asked_for(scene, group, input).filter(|own| agrees(own, input, &["EngineName", "MajorEngineVersion"]))
        },
        quota: Some(&QUOTA),
        ..Rules::PLAIN
    },
    ..Kind::PLAIN
};

pub static QUOTA: Quota = Quota {
    name: "db_option_group",
    usual: 20,
    code: "OptionGroupQuotaExceededFault",
    message: "Cannot create more than {limit} option groups.",
};

fn make(_: &mut Scene, group: &mut Record, _: &Value) -> Outcome<()> {
    check_identifier("OptionGroupName", &group.id, 255)?;
    let major = group.text("MajorEngineVersion");
    let engine = Engine::resolve(group.text("EngineName"), major)?;
    if engine.major() != major {
        return bad_combination(format!("Cannot find major version {major} for {}", engine.name));
    }
    group.set(json!({"Options": [], "AllowsVpcAndNonVpcInstanceMemberships": true}));
    Ok(())
}

fn change(_: &mut Scene, group: &mut Record, input: &Value) -> Outcome<()> {
    let (added, removed) = (path::items(input, "OptionsToInclude"), path::texts(input, "OptionsToRemove"));
    if is_default(&group.id) {
        return refuse("InvalidOptionGroupStateFault", "Default option groups cannot be modified.");
    }
    if added.is_empty() && removed.is_empty() {
        return bad_value("At least one option must be added, modified, or removed.");
    }
    let show = |option: &Value| {
        let groups = placement::memberships(&path::texts(option, "VpcSecurityGroupMemberships"));
        path::merged(option.clone(), &json!({"VpcSecurityGroupMemberships": groups, "DBSecurityGroupMemberships": []}))
    };
    drop_entries(group, "Options", |old| removed.iter().any(|name| old["OptionName"] == *name));
    put_entries(group, "Options", "OptionName", added.into_iter().map(show).collect());
    Ok(())
}

fn delete(scene: &mut Scene, group: &mut Record, _: &Value) -> Outcome<Afterwards> {
    let is_used_by = |kind| !having(scene, kind, "OptionGroupName", &group.id).is_empty();
    if is_default(&group.id) || is_used_by(&instance::KIND) || is_used_by(&snapshot::KIND) {
        let message = format!("The option group '{}' cannot be deleted because it is in use.", group.id);
        return refuse("InvalidOptionGroupStateFault", message);
    }
    Ok(Afterwards::Gone)
}

/// Checks that the instance's group is for its engine. One without a group of its own gets the engine's.
pub(super) fn attach(scene: &mut Scene, instance: &mut Record) -> Outcome<()> {
    let engine = Engine::of(instance);
    let (major, usual) = (engine.major(), format!("default:{}-{}", engine.name, engine.major().replace('.', "-")));
    let name = path::text(&instance.fields, "OptionGroupName").unwrap_or_else(|| usual.clone());
    if name == usual && scene.find(&KIND, &name).is_none() {
        let about = format!("Default option group for {} {major}", engine.name);
        let fields = json!({"EngineName": engine.name, "MajorEngineVersion": major, "OptionGroupDescription": about});
        let group = scene.new_record(&KIND, &name, fields);
        scene.put(group);
    }
    let group = scene.named(&KIND, &name.into())?;
    let (own_name, own_major) = (group.text("EngineName"), group.text("MajorEngineVersion"));
    if (own_name, own_major) != (&engine.name, &major) {
        return bad_combination(format!(
            "The option group {} is for {own_name} {own_major}, and your DB instance is {} {major}.",
            group.id, engine.name
        ));
    }
    instance.set(json!({"OptionGroupName": group.id}));
    Ok(())
}
