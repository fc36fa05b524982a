//! Add-ons. They go with their cluster.

use std::time::Duration;

use super::*;

pub static KIND: Kind = Kind {
    name: "eks_addon",
    service: "eks",
    id: Id {
        named: Naming::Found(|value, _| named_by(value, &["addonName"])),
        of_reference: Some(|reference, place| id_in(&KIND, reference, place)),
        arn: "eks:{region}:{account}:addon/{id}",
        arn_at: Some("addonArn"),
        input: |it| json!({"clusterName": halves(it.id).0, "addonName": halves(it.id).1}),
        stamp_at: Some("addonArn"),
        ..Id::NAME
    },
    create: Create {
        actions: &["CreateAddon"],
        made_at: "addon",
        repeat: |_, _| Repeat::Conflict(Refusal { code: IN_USE, message: "Addon already exists." }),
        ..Create::PLAIN
    },
    read: Read {
        action: "DescribeAddon",
        at: "addon",
        missing: Refusal { code: NOT_FOUND, message: "No addon: {id} found in cluster" },
        ..Read::PLAIN
    },
    list: List { action: "ListAddons", at: "addons", within: IN_CLUSTERS, item_is: Some("addonName"), ..List::PLAIN },
    tags: Some(TAGS),
    changes: &["UpdateAddon"],
    lookups: &["DescribeUpdate"],
    uses: &[USES_CLUSTER, Use { kind: "iam_role", named: Naming::At(&["serviceAccountRoleArn"]) }],
    delete: Delete { actions: &["DeleteAddon"], ..Delete::PLAIN },
    standing,
    example: Example {
        needs: &["eks_cluster"],
        input: |given| json!({"clusterName": given.id("eks_cluster"), "addonName": "vpc-cni"}),
    },
    embedded: Rules {
        make,
        delete: |scene, addon, _| {
            pod_identity::replace_owned(scene, addon, &[])?;
            Ok(begin_deleting(scene, addon, &CHANGE, vanish))
        },
        handlers: &[
            ("ListAddons", |scene, input| list_names(scene, &KIND, input)),
            ("UpdateAddon", |scene, input| {
                update::run(scene, &KIND, input, |scene, addon, input| {
                    settle(scene, addon, input).map(|()| ("AddonUpdate", &CHANGE))
                })
            }),
        ],
        ..Rules::PLAIN
    },
    ..Kind::PLAIN
};

pub static CHANGE: Timing = Timing::seconds("eks_addon_change", 30);
const IDENTITIES: &str = "podIdentityAssociations";

fn make(scene: &mut Scene, addon: &mut Record, input: &Value) -> Outcome<()> {
    let cluster = cluster::ready(scene, input)?;
    let usual = versions::addon(addon.text("addonName"))?.version(cluster.text("version"), 1);
    addon.default_to(json!({"addonVersion": usual, "namespaceConfig": {"namespace": "kube-system"}}));
    begin(scene, addon, Some("CREATING"));
    settle(scene, addon, input)?;
    scene.after(scene.duration(&CHANGE), addon, check_health);
    Ok(())
}

fn settle(scene: &mut Scene, addon: &mut Record, input: &Value) -> Outcome<()> {
    update::take(addon, input, &["addonVersion", "configurationValues"]);
    addon.fields["serviceAccountRoleArn"] = input["serviceAccountRoleArn"].clone();
    if !addon.text("addonVersion").starts_with('v') || !addon.text("addonVersion").contains("-eksbuild.") {
        return invalid("Addon version specified is not supported");
    }
    if !input[IDENTITIES].is_null() {
        addon.fields[IDENTITIES] = pod_identity::replace_owned(scene, addon, &path::items(input, IDENTITIES))?.into();
    }
    Ok(())
}

/// One that needs nodes stays degraded until there are some. It is looked at less often as it ages.
fn check_health(scene: &mut Scene, addon: &mut Record) {
    let needs_nodes = versions::addon(addon.text("addonName")).is_ok_and(|own| own.needs_nodes);
    let cluster = scene.find(&cluster::KIND, addon.text("clusterName")).cloned();
    if !needs_nodes || cluster.is_some_and(|cluster| nodes::exist(scene, &cluster)) {
        return addon.set(json!({"status": "ACTIVE", "health": {"issues": []}}));
    }
    let message = "The add-on is unhealthy because all deployments have all pods unscheduled: no nodes available to schedule pods";
    addon.set(json!({"status": "DEGRADED", "health": {"issues": [{"code": "InsufficientNumberOfReplicas", "message": message}]}}));
    let born = humantime::parse_rfc3339_weak(addon.text("createdAt")).unwrap_or(scene.date);
    let age = scene.date.duration_since(born).unwrap_or_default();
    scene.after(Duration::from_secs(20).max(age / 8), addon, check_health);
}
