//! Access entries, with their policies. The id is `CLUSTER/PRINCIPAL_ARN`. They go with their cluster.

use super::*;

pub static KIND: Kind = Kind {
    name: "eks_access_entry",
    service: "eks",
    id: Id {
        named: Naming::Found(|value, _| named_by(value, &[PRINCIPAL])),
        of_reference: Some(of_reference),
        arn: "eks:{region}:{account}:access-entry/{id}",
        arn_at: Some("accessEntryArn"),
        in_state: Some(|state| Some(state["id"].as_str().filter(|id| id.contains(":arn:"))?.replacen(':', "/", 1))),
        input: |it| json!({"clusterName": halves(it.id).0, PRINCIPAL: halves(it.id).1}),
        stamp_at: Some("accessEntryArn"),
        ..Id::NAME
    },
    create: Create {
        actions: &["CreateAccessEntry"],
        made_at: "accessEntry",
        repeat: |_, _| Repeat::Conflict(TAKEN),
        ..Create::PLAIN
    },
    read: Read {
        action: "DescribeAccessEntry",
        at: "accessEntry",
        missing: Refusal { code: NOT_FOUND, message: "The specified principalArn could not be found." },
        // A cluster that takes no entries says so.
        also_missing: &[INVALID_REQUEST],
        ..Read::PLAIN
    },
    list: List {
        action: "ListAccessEntries",
        at: "accessEntries",
        within: IN_CLUSTERS,
        item_is: Some(PRINCIPAL),
        ..List::PLAIN
    },
    tags: Some(TAGS),
    changes: &["UpdateAccessEntry"],
    parts: &[POLICY],
    uses: &[USES_CLUSTER],
    is_piece_of,
    delete: Delete { actions: &["DeleteAccessEntry"], ..Delete::PLAIN },
    example: Example {
        needs: &["eks_cluster", "iam_role"],
        input: |given| json!({"clusterName": given.id("eks_cluster"), PRINCIPAL: given.arn("iam_role")}),
    },
    embedded: Rules {
        make,
        handlers: &[("ListAccessEntries", |scene, input| {
            check_mode(scene.named(&cluster::KIND, input)?)?;
            list_names(scene, &KIND, input)
        })],
        ..Rules::PLAIN
    },
    ..Kind::PLAIN
};

const POLICY: Part = Part {
    name: "eks_access_policy_association",
    key: Some("policyArn"),
    put: "AssociateAccessPolicy",
    list: Some(("ListAssociatedAccessPolicies", "associatedAccessPolicies")),
    remove: Some("DisassociateAccessPolicy"),
    absent: Absent::Refused(Refusal { code: NOT_FOUND, message: "The specified policyArn could not be found." }),
    check: check_policy,
    ..Part::PLAIN
};

const CREATORS_ENTRY_WITHIN: std::time::Duration = std::time::Duration::from_secs(300);
const PRINCIPAL: &str = "principalArn";
const TAKEN: Refusal =
    Refusal { code: IN_USE, message: "The specified access entry resource is already in use on this cluster." };

/// EKS adds untagged entries for nodes, for its own role, and for the creator before the cluster takes any call.
fn is_piece_of(entry: &Value, cluster: &Value) -> bool {
    let made = |it: &Value| humantime::parse_rfc3339(it["createdAt"].as_str()?).ok();
    let is_creators =
        made(entry).zip(made(cluster)).is_some_and(|(entry, cluster)| entry < cluster + CREATORS_ENTRY_WITHIN);
    let is_linked = entry[PRINCIPAL].as_str().is_some_and(|arn| arn.contains(":role/aws-service-role/"));
    let is_untagged = entry["tags"].as_object().is_none_or(|tags| tags.is_empty());
    is_untagged && (entry["type"] != "STANDARD" || is_linked || is_creators)
}

/// An entry's ARN has its principal's type, account and name, but not its path.
fn of_reference(reference: &str, place: &Place) -> Option<String> {
    if !reference.starts_with("arn:") {
        return reference.contains("/arn:").then(|| reference.into());
    }
    let (cluster, noun, account, name) =
        reference.strip_prefix(&place.arn(KIND.id.arn, ""))?.split('/').next_tuple()?;
    Some(format!("{cluster}/arn:{}:iam::{account}:{noun}/{name}", place.partition()))
}

pub(super) fn account_of(entry: &Value) -> Option<&str> {
    entry[PRINCIPAL].as_str()?.split(':').nth(4)
}

fn check_mode(cluster: &Record) -> Outcome<()> {
    let message =
        "The cluster's authentication mode must be set to one of [API, API_AND_CONFIG_MAP] to perform this operation.";
    if cluster::has_access_entries(cluster) { Ok(()) } else { refuse(INVALID_REQUEST, message) }
}

fn make(scene: &mut Scene, entry: &mut Record, input: &Value) -> Outcome<()> {
    check_mode(&cluster::ready(scene, input)?)?;
    let principal = entry.text(PRINCIPAL);
    let is_here = account_of(input) == Some(&scene.place.account);
    let exists = principal == scene.caller || !is_here || iam::document::is_principal(scene, principal);
    if !principal.contains(":iam::") || !exists {
        return invalid("The specified principalArn is invalid: invalid principal.");
    }
    if input["type"].as_str().is_some_and(|own| own != "STANDARD") && !path::texts(input, "kubernetesGroups").is_empty()
    {
        return invalid("Kubernetes groups can only be given to an access entry of type STANDARD.");
    }
    complete(scene, entry);
    Ok(())
}

fn complete(scene: &mut Scene, entry: &mut Record) {
    entry.default_to(json!({"type": "STANDARD"}));
    let (principal, account) = (entry.text(PRINCIPAL), account_of(&entry.fields).unwrap_or_default());
    let resource = principal.rsplit(':').next().unwrap_or_default();
    let (noun, name) = (halves(resource).0, resource.rsplit('/').next().unwrap_or_default());
    let (username, groups) = match (entry.text("type"), noun) {
        ("STANDARD", "role") => {
            (format!("arn:{}:sts::{account}:assumed-role/{name}/{{{{SessionName}}}}", scene.place.partition()), None)
        }
        ("STANDARD", _) => (principal.into(), None),
        ("EC2_LINUX" | "EC2_WINDOWS", _) => ("system:node:{{EC2PrivateDNSName}}".into(), Some("system:nodes")),
        _ => ("system:node:{{SessionName}}".into(), Some("system:nodes")),
    };
    let path = format!("{}/{noun}/{account}/{name}/{}", halves(&entry.id).0, scene.uuid(&entry.id));
    let arn = scene.place.arn(KIND.id.arn, &path);
    entry.default_to(json!({"accessEntryArn": arn, "username": username, "kubernetesGroups": Vec::from_iter(groups)}));
    begin(scene, entry, None);
}

fn unasked(scene: &mut Scene, cluster: &str, principal: &str, entry_type: &str) -> Record {
    let fields = json!({"clusterName": cluster, PRINCIPAL: principal, "type": entry_type});
    let mut entry = scene.new_record(&KIND, &format!("{cluster}/{principal}"), fields);
    complete(scene, &mut entry);
    entry
}

/// Makes whoever creates a cluster its administrator. A session stands for its role.
pub(super) fn add_creator(scene: &mut Scene, cluster: &str) {
    let role = scene.caller.split_once(":assumed-role/").map(|(_, session)| halves(session).0);
    let principal = role.map_or(scene.caller.into(), |name| scene.place.arn("iam::{account}:role/{id}", name));
    let (mut entry, now) = (unasked(scene, cluster, &principal, "STANDARD"), scene.timestamp());
    let arn = scene.place.arn("eks::aws:cluster-access-policy/{id}", "AmazonEKSClusterAdminPolicy");
    let policy = json!({"policyArn": arn, "accessScope": {"type": "cluster"}, "associatedAt": now, "modifiedAt": now});
    entry.entries_mut(POLICY.name).insert(arn, policy);
    scene.put(entry);
}

pub(super) fn add_for_nodes(scene: &mut Scene, cluster: &Record, role: &str, entry_type: &str) {
    if cluster::has_access_entries(cluster) && scene.find(&KIND, &format!("{}/{role}", cluster.id)).is_none() {
        let entry = unasked(scene, &cluster.id, role, entry_type);
        scene.put(entry);
    }
}

fn check_policy(scene: &mut Scene, entry: &Record, policy: &mut Value) -> Outcome<()> {
    if !policy["policyArn"].as_str().is_some_and(|arn| arn.contains(":eks::aws:cluster-access-policy/")) {
        return invalid("The policyArn parameter format is not valid");
    }
    if !["STANDARD", "EC2"].contains(&entry.text("type")) {
        return invalid("This operation can only be performed on Access Entries with a type of \"STANDARD\".");
    }
    if (policy["accessScope"]["type"] == "namespace") == path::texts(policy, "accessScope.namespaces").is_empty() {
        return invalid("Namespaces must be given for an access scope of type namespace, and for no other.");
    }
    *policy = path::merged(policy.take(), &json!({"associatedAt": scene.timestamp(), "modifiedAt": scene.timestamp()}));
    policy["associatedAccessPolicy"] = policy.clone();
    Ok(())
}
