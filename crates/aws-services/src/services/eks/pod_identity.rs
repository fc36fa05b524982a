//! Pod identity associations. They go with their cluster, or with the add-on that owns them.

use super::*;

pub static KIND: Kind = Kind {
    name: "eks_pod_identity_association",
    service: "eks",
    id: Id {
        chosen_by: Chooser::Cloud,
        named: Naming::Found(|value, _| named_by(value, &["associationId"])),
        of_reference: Some(|reference, place| id_in(&KIND, reference, place)),
        arn: "eks:{region}:{account}:podidentityassociation/{id}",
        arn_at: Some("associationArn"),
        in_state: Some(|state| path::text(state, "association_arn").or(path::text(state, "associationArn"))),
        input: |it| json!({"clusterName": halves(it.id).0, "associationId": halves(it.id).1}),
        ..Id::NAME
    },
    create: Create { actions: &["CreatePodIdentityAssociation"], made_at: "association", ..Create::PLAIN },
    read: Read {
        action: "DescribePodIdentityAssociation",
        at: "association",
        missing: Refusal { code: NOT_FOUND, message: "The specified association could not be found: {id}" },
        ..Read::PLAIN
    },
    list: List { action: "ListPodIdentityAssociations", at: "associations", within: IN_CLUSTERS, ..List::PLAIN },
    tags: Some(TAGS),
    changes: &["UpdatePodIdentityAssociation"],
    uses: &[USES_CLUSTER, Use { kind: "iam_role", named: Naming::At(&["roleArn"]) }],
    is_piece_of: |association, _| association["ownerArn"].is_string(),
    delete: Delete { actions: &["DeletePodIdentityAssociation"], ..Delete::PLAIN },
    example: Example {
        needs: &["eks_cluster", "iam_role"],
        input: |given| json!({"clusterName": given.id("eks_cluster"), "namespace": "default", "serviceAccount": given.name, "roleArn": given.arn("iam_role")}),
    },
    embedded: Rules {
        make,
        change: |scene, association, _| check_role(scene, association.text("roleArn")),
        listed: |_, association, input| {
            let passes = PLACE.iter().all(|at| input[at].is_null() || input[at] == association.fields[at]);
            passes.then(|| association.fields.clone())
        },
        ..Rules::PLAIN
    },
    ..Kind::PLAIN
};

/// No two associations agree in all of these.
const PLACE: [&str; 3] = ["clusterName", "namespace", "serviceAccount"];

fn check_role(scene: &Scene, role: &str) -> Outcome<()> {
    match (is_role(scene, role), iam::role::is_assumable(scene, role, "pods.eks.amazonaws.com")) {
        (false, _) => invalid("Role provided in the request does not exist."),
        (_, false) => invalid("Trust policy of the role provided is invalid."),
        _ => Ok(()),
    }
}

fn make(scene: &mut Scene, association: &mut Record, input: &Value) -> Outcome<()> {
    let cluster = cluster::ready(scene, input)?;
    check_role(scene, association.text("roleArn"))?;
    if let Some(other) = scene.all(&KIND).find(|other| PLACE.iter().all(|at| other.fields[at] == input[at])) {
        return refuse(IN_USE, format!("Association already exists: {}", other.text("associationId")));
    }
    let place = PLACE.map(|at| association.text(at)).join("/");
    let id = format!("a-{}", scene.word(&place, 17).to_lowercase());
    association.id = format!("{}/{id}", cluster.id);
    association.default_to(json!({
        "associationId": id, "associationArn": scene.arn(association), "disableSessionTags": false,
        "externalId": scene.place.fill(&format!("{{region}}/{{account}}/{place}")),
    }));
    begin(scene, association, None);
    Ok(())
}

/// Gives an add-on these associations in place of those that it has. Returns their ARNs.
pub(super) fn replace_owned(scene: &mut Scene, addon: &Record, wanted: &[&Value]) -> Outcome<Vec<String>> {
    wanted.iter().try_for_each(|own| check_role(scene, own["roleArn"].as_str().unwrap_or_default()))?;
    let owner = addon.text("addonArn");
    let old = scene.all(&KIND).filter(|own| own.text("ownerArn") == owner).map(|own| own.id.clone()).collect_vec();
    old.iter().for_each(|id| drop(scene.remove(&KIND, id)));
    let place = json!({"clusterName": addon.text("clusterName"), "namespace": addon.text("namespaceConfig.namespace"), "ownerArn": owner});
    let create = |own: &&Value| {
        let reply = scene.call("eks:CreatePodIdentityAssociation", &path::merged(place.clone(), own))?;
        Ok(path::text(&reply, "association.associationArn").unwrap_or_default())
    };
    wanted.iter().map(create).collect()
}
