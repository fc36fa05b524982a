//! OpenID Connect providers. An account has one for each URL, which without its scheme is the id.

use itertools::Itertools;

use super::*;

pub static KIND: Kind = Kind {
    name: "iam_openid_connect_provider",
    service: "iam",
    scope: Scope::Account,
    id: Id {
        named: Naming::At(&["OpenIDConnectProviderArn", "Arn", "Url"]),
        of_reference: Some(|reference, place| KIND.id.of_plain(reference.trim_start_matches(SCHEME), place)),
        arn: "iam::{account}:oidc-provider/{id}",
        input: |it| json!({"OpenIDConnectProviderArn": it.arn()}),
        stamp_at: Some("CreateDate"),
        ..Id::NAME
    },
    create: Create {
        actions: &["CreateOpenIDConnectProvider"],
        repeat: |_, _| {
            Repeat::Conflict(Refusal { code: TAKEN, message: "Provider with url https://{id} already exists." })
        },
        ..Create::PLAIN
    },
    read: read("GetOpenIDConnectProvider", "", "OpenIDConnect Provider not found for arn {arn}"),
    list: List { action: "ListOpenIDConnectProviders", at: "OpenIDConnectProviderList", ..List::PLAIN },
    tags: tags("TagOpenIDConnectProvider", "UntagOpenIDConnectProvider"),
    changes: &[
        "UpdateOpenIDConnectProviderThumbprint",
        "AddClientIDToOpenIDConnectProvider",
        "RemoveClientIDFromOpenIDConnectProvider",
    ],
    lookups: &["ListOpenIDConnectProviderTags"],
    delete: Delete { actions: &["DeleteOpenIDConnectProvider"], ..Delete::PLAIN },
    example: Example {
        needs: &[],
        input: |given| json!({"Url": format!("https://{}.example.com", given.name), "ThumbprintList": ["a".repeat(40)]}),
    },
    embedded: Rules {
        quota: Some(&QUOTA),
        make,
        change,
        handlers: &[("ListOpenIDConnectProviderTags", list_tags)],
        ..Rules::PLAIN
    },
    ..Kind::PLAIN
};

pub static QUOTA: Quota =
    quota("iam_openid_connect_provider", 100, "Cannot exceed quota for OpenIdConnectProvidersPerAccount: {limit}");

const SCHEME: &str = "https://";

fn make(scene: &mut Scene, provider: &mut Record, input: &Value) -> Outcome<()> {
    if !provider.text("Url").starts_with(SCHEME) || provider.id.contains(['?', '#', ' ']) {
        return refuse(SERVICE.invalid, "Invalid Open ID Connect Provider URL. The URL must begin with https://.");
    }
    let arn = scene.arn(provider);
    provider.set(json!({"Url": provider.id, "Arn": arn, "OpenIDConnectProviderArn": arn}));
    provider.set(json!({"CreateDate": scene.timestamp()}));
    if path::texts(input, "ThumbprintList").is_empty() {
        // IAM would fetch the host's certificate.
        provider.set(json!({"ThumbprintList": [format!("{:040x}", scene.random(&arn))]}));
    }
    change(scene, provider, input)
}

fn change(scene: &mut Scene, provider: &mut Record, input: &Value) -> Outcome<()> {
    let mut clients = path::texts(&provider.fields, "ClientIDList");
    match scene.action() {
        "RemoveClientIDFromOpenIDConnectProvider" => clients.retain(|own| own != text(input, "ClientID")),
        _ => clients.extend(path::text(input, "ClientID")),
    }
    let (clients, thumbprints) = (clients.into_iter().unique().collect_vec(), path::texts(input, "ThumbprintList"));
    if clients.len() > 100 {
        return refuse(TOO_MANY, "Cannot exceed quota for ClientIdsPerOpenIdConnectProvider: 100");
    }
    if thumbprints.len() > 5 {
        return refuse(INVALID, "Thumbprint list must contain fewer than 5 entries.");
    }
    if thumbprints.is_empty() && scene.action() == "UpdateOpenIDConnectProviderThumbprint" {
        return refuse(INVALID, "Thumbprint list must contain at least one entry.");
    }
    provider.fields["ClientIDList"] = clients.into();
    Ok(())
}
