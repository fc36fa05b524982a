//! Parameter groups. A group shows only what was set in it, and takes any parameter's name.

use super::*;

pub static KIND: Kind = Kind {
    name: "elasticache_parameter_group",
    service: "elasticache",
    id: Id {
        named: Naming::At(&["CacheParameterGroupName", "ResourceName"]),
        of_reference: Some(|reference, place| lower_case(&KIND, reference, place)),
        arn: "elasticache:{region}:{account}:parametergroup:{id}",
        input: |it| json!({"CacheParameterGroupName": it.id}),
        ..Id::NAME
    },
    create: Create {
        actions: &["CreateCacheParameterGroup"],
        made_at: "CacheParameterGroup",
        repeat: |_, _| {
            let message = "Parameter group {id} already exists";
            Repeat::Conflict(Refusal { code: "CacheParameterGroupAlreadyExists", message })
        },
        ..Create::PLAIN
    },
    read: Read {
        action: "DescribeCacheParameterGroups",
        at: "CacheParameterGroups",
        missing: Refusal { code: "CacheParameterGroupNotFound", message: "CacheParameterGroup {id} not found." },
        ..Read::PLAIN
    },
    list: List {
        action: "DescribeCacheParameterGroups",
        at: "CacheParameterGroups",
        keeps: |group, _| !group["CacheParameterGroupName"].as_str().is_some_and(is_default),
        ..List::PLAIN
    },
    tags: Some(TAGS),
    changes: &["ModifyCacheParameterGroup", "ResetCacheParameterGroup"],
    lookups: &["DescribeCacheParameters"],
    delete: Delete { actions: &["DeleteCacheParameterGroup"], ..Delete::PLAIN },
    example: Example {
        needs: &[],
        input: |given| json!({"CacheParameterGroupName": given.name, "CacheParameterGroupFamily": "redis7", "Description": "example"}),
    },
    embedded: Rules {
        make,
        change,
        delete,
        show: |scene, group| {
            let own = json!({"CacheParameterGroupName": group.id, "ARN": scene.arn(group), "IsGlobal": false});
            path::merged(group.fields.clone(), &own)
        },
        listed: if_asked_for,
        quota: Some(&QUOTA),
        handlers: &[("DescribeCacheParameters", |scene, input| {
            let set = path::items(&scene.named(&KIND, input)?.fields, "Parameters");
            Ok(json!({"Parameters": set.into_iter().filter(|own| agrees(own, input, &["Source"])).collect_vec()}))
        })],
        ..Rules::PLAIN
    },
    ..Kind::PLAIN
};

pub static QUOTA: Quota = Quota {
    name: "elasticache_parameter_group",
    usual: 300,
    code: "CacheParameterGroupQuotaExceeded",
    message: "Cannot create more than {limit} cache parameter groups.",
};
const BAD_STATE: &str = "InvalidCacheParameterGroupState";
const SHARDED: &str = ".cluster.on";

fn is_default(name: &str) -> bool {
    name.starts_with("default.")
}

fn make(_: &mut Scene, group: &mut Record, _: &Value) -> Outcome<()> {
    check_identifier("CacheParameterGroupName", &group.id, 255)?;
    match group.text("CacheParameterGroupFamily") {
        family if engine::is_family(family) => Ok(()),
        family => bad_value(format!("CacheParameterGroupFamily {family} is not a valid parameter group family.")),
    }
}

fn change(scene: &mut Scene, group: &mut Record, input: &Value) -> Outcome<()> {
    let asked = path::items(input, "ParameterNameValues");
    if is_default(&group.id) {
        return bad_value("A default parameter group cannot be modified.");
    }
    if scene.action().starts_with("Reset") {
        let is_named = |old: &Value| asked.iter().any(|own| own["ParameterName"] == old["ParameterName"]);
        drop_entries(group, "Parameters", |old| input["ResetAllParameters"] == true || is_named(old));
    } else {
        let set =
            asked.into_iter().map(|own| path::merged(own.clone(), &json!({"Source": "user", "IsModifiable": true})));
        put_entries(group, "Parameters", "ParameterName", set.collect());
    }
    Ok(())
}

fn delete(scene: &mut Scene, group: &mut Record, _: &Value) -> Outcome<Afterwards> {
    if is_default(&group.id) {
        return refuse(BAD_STATE, "A default parameter group cannot be deleted.");
    }
    if scene.all(&cluster::KIND).any(|cluster| cluster.text("CacheParameterGroupName") == group.id) {
        let why = format!("One or more cache clusters are still members of this parameter group {}", group.id);
        return refuse(BAD_STATE, format!("{why}, so the group cannot be deleted."));
    }
    Ok(Afterwards::Gone)
}

/// Whether the group of that name turns cluster mode on.
pub(super) fn is_sharded(scene: &Scene, name: &str) -> bool {
    let set = scene.referred(&KIND, name).map(|group| path::items(&group.fields, "Parameters")).unwrap_or_default();
    name.ends_with(SHARDED)
        || set.iter().any(|own| own["ParameterName"] == "cluster-enabled" && own["ParameterValue"] == "yes")
}

/// Checks that the cache's group is of its engine's family. One without a group of its own gets that family's.
pub(super) fn attach(scene: &mut Scene, cache: &mut Record) -> Outcome<()> {
    let family = engine::family(cache.text("Engine"), cache.text("EngineVersion"));
    let usual = format!("default.{family}{}", if cache.fields["ClusterEnabled"] == true { SHARDED } else { "" });
    let name = path::text(&cache.fields, "CacheParameterGroupName").unwrap_or(usual);
    let of_default = name.strip_prefix("default.").map(|rest| rest.trim_end_matches(SHARDED));
    if let Some(family) = of_default.filter(|family| engine::is_family(family) && scene.find(&KIND, &name).is_none()) {
        let fields = json!({"CacheParameterGroupFamily": family, "Description": format!("Default parameter group for {family}")});
        let group = scene.new_record(&KIND, &name, fields);
        scene.put(group);
    }
    let group = scene.named(&KIND, &name.into())?;
    let found = group.text("CacheParameterGroupFamily");
    if found != family {
        return bad_combination(format!(
            "Expected a parameter group of family {family} but found one of family {found}"
        ));
    }
    cache.set(json!({"CacheParameterGroupName": group.id}));
    Ok(())
}
