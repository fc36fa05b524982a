//! SAML providers.

use std::time::Duration;

use super::*;

pub static KIND: Kind = Kind {
    name: "iam_saml_provider",
    service: "iam",
    scope: Scope::Account,
    id: Id {
        named: Naming::At(&["SAMLProviderArn", "Arn", "Name"]),
        arn: "iam::{account}:saml-provider/{id}",
        input: |it| json!({"SAMLProviderArn": it.arn()}),
        stamp_at: Some("CreateDate"),
        ..Id::NAME
    },
    create: Create {
        actions: &["CreateSAMLProvider"],
        repeat: |_, _| Repeat::Conflict(Refusal { code: TAKEN, message: "SAMLProvider {id} already exists." }),
        ..Create::PLAIN
    },
    read: read("GetSAMLProvider", "", "Manifest not found for arn {arn}"),
    list: List { action: "ListSAMLProviders", at: "SAMLProviderList", ..List::PLAIN },
    tags: tags("TagSAMLProvider", "UntagSAMLProvider"),
    changes: &["UpdateSAMLProvider"],
    lookups: &["ListSAMLProviderTags"],
    delete: Delete { actions: &["DeleteSAMLProvider"], ..Delete::PLAIN },
    example: Example {
        needs: &[],
        input: |given| {
            let start = r#"<EntityDescriptor xmlns="urn:oasis:names:tc:SAML:2.0:metadata" entityID="example">"#;
            let metadata = format!("{start}<IDPSSODescriptor/><!--{:1000}--></EntityDescriptor>", "");
            json!({"Name": given.name, "SAMLMetadataDocument": metadata})
        },
    },
    embedded: Rules {
        quota: Some(&QUOTA),
        make,
        change,
        handlers: &[("ListSAMLProviderTags", list_tags)],
        ..Rules::PLAIN
    },
    ..Kind::PLAIN
};

pub static QUOTA: Quota = quota("iam_saml_provider", 100, "Cannot exceed quota for SAMLProvidersPerAccount: {limit}");

fn make(scene: &mut Scene, provider: &mut Record, input: &Value) -> Outcome<()> {
    let arn = scene.arn(provider);
    let id = format!("SAMLSP{}", scene.word(&arn, 16));
    provider.set(json!({"Arn": arn, "SAMLProviderArn": arn, "SAMLProviderUUID": id, "CreateDate": scene.timestamp()}));
    change(scene, provider, input)
}

fn change(scene: &mut Scene, provider: &mut Record, _: &Value) -> Outcome<()> {
    let metadata = roxmltree::Document::parse(provider.text("SAMLMetadataDocument").trim_start());
    if !metadata.is_ok_and(|parsed| parsed.descendants().any(|node| node.has_tag_name("IDPSSODescriptor"))) {
        return refuse(INVALID, "Could not parse metadata");
    }
    let in_a_century = scene.date + Duration::from_secs(36_524 * 86_400);
    provider.set(json!({"ValidUntil": humantime::format_rfc3339_seconds(in_a_century).to_string()}));
    Ok(())
}
