//! A cluster's OIDC identity provider. Its issuer is never asked anything.

use super::*;

pub static KIND: Kind = Kind {
    name: "eks_identity_provider_config",
    service: "eks",
    id: Id {
        named: Naming::Found(|value, _| {
            named_by(value, &[NAME, "oidc.identityProviderConfigName", "identityProviderConfig.name"])
        }),
        of_reference: Some(|reference, place| match reference.starts_with("arn:") {
            true => id_in(&KIND, &reference.replacen("/oidc/", "/", 1), place),
            false => id_in(&KIND, reference, place),
        }),
        arn: "eks:{region}:{account}:identityproviderconfig/{id}",
        arn_at: Some(ARN),
        input: |it| json!({"clusterName": halves(it.id).0, "identityProviderConfig": {"type": "oidc", "name": halves(it.id).1}}),
        stamp_at: Some(ARN),
        ..Id::NAME
    },
    create: Create {
        actions: &["AssociateIdentityProviderConfig"],
        repeat: |_, _| Repeat::Conflict(TAKEN),
        ..Create::PLAIN
    },
    read: Read {
        action: "DescribeIdentityProviderConfig",
        at: "identityProviderConfig.oidc",
        missing: Refusal { code: NOT_FOUND, message: "No identity provider config found for name: {id}." },
        ..Read::PLAIN
    },
    list: List {
        action: "ListIdentityProviderConfigs",
        at: "identityProviderConfigs",
        within: IN_CLUSTERS,
        item_is: Some("identityProviderConfig"),
        ..List::PLAIN
    },
    tags: Some(TAGS),
    uses: &[USES_CLUSTER],
    delete: Delete { actions: &["DisassociateIdentityProviderConfig"], ..Delete::PLAIN },
    standing,
    example: Example {
        needs: &["eks_cluster"],
        input: |given| {
            let oidc = json!({NAME: given.name, "issuerUrl": "https://issuer.test", "clientId": "kubernetes"});
            json!({"clusterName": given.id("eks_cluster"), "oidc": oidc})
        },
    },
    embedded: Rules {
        make,
        delete: |scene, config, _| Ok(begin_deleting(scene, config, &CHANGE, vanish)),
        listed: |_, config, input| {
            (input["clusterName"] == config.text("clusterName"))
                .then(|| json!({"type": "oidc", "name": config.text(NAME)}))
        },
        ..Rules::PLAIN
    },
    ..Kind::PLAIN
};

const NAME: &str = "identityProviderConfigName";
const ARN: &str = "identityProviderConfigArn";
const TAKEN: Refusal =
    Refusal { code: IN_USE, message: "An OIDC identity provider is already associated with the cluster." };
pub static CHANGE: Timing = Timing::seconds("eks_identity_provider_change", 600);

fn make(scene: &mut Scene, config: &mut Record, input: &Value) -> Outcome<()> {
    let cluster = cluster::ready(scene, input)?;
    if inside(scene, &KIND, &cluster.id).next().is_some() {
        return refuse(TAKEN.code, TAKEN.message);
    }
    config.set(input["oidc"].clone());
    if !config.text("issuerUrl").starts_with("https://") {
        return invalid("The issuer URL must begin with https://");
    }
    let path = format!("{}/oidc/{}/{}", cluster.id, config.text(NAME), scene.uuid(&config.id));
    config.fields[ARN] = scene.place.arn(KIND.id.arn, &path).into();
    begin(scene, config, Some("CREATING"));
    scene.after(scene.duration(&CHANGE), config, activate);
    Ok(())
}
