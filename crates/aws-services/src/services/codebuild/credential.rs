//! The credentials for a type of source server. A region has one for each, so the type is the id.

use super::*;

pub static KIND: Kind = Kind {
    name: "codebuild_source_credential",
    service: "codebuild",
    id: Id {
        named: Naming::At(&["serverType", "arn"]),
        of_reference: Some(|reference, place| KIND.id.of_plain(reference, place).map(|id| id.to_lowercase())),
        arn: "codebuild:{region}:{account}:token/{id}",
        input: |it| json!({"arn": it.arn()}),
        ..Id::NAME
    },
    create: Create {
        actions: &["ImportSourceCredentials"],
        repeat: |input, _| match input["shouldOverwrite"] == false {
            true => {
                Repeat::Conflict(Refusal { code: TAKEN, message: "Access token for server type {id} already exists" })
            }
            false => Repeat::Overwrites,
        },
        ..Create::PLAIN
    },
    read: Read { action: "ListSourceCredentials", input: Some(|_| json!({})), at: AT, ..Read::PLAIN },
    list: List { action: "ListSourceCredentials", at: AT, ..List::PLAIN },
    delete: Delete { actions: &["DeleteSourceCredentials"], ..Delete::PLAIN },
    example: Example {
        needs: &[],
        input: |given| json!({"serverType": "GITHUB", "authType": "PERSONAL_ACCESS_TOKEN", "token": given.name}),
    },
    embedded: Rules { make, ..Rules::PLAIN },
    ..Kind::PLAIN
};

const AT: &str = "sourceCredentialsInfos";

fn make(scene: &mut Scene, credential: &mut Record, input: &Value) -> Outcome<()> {
    if input["authType"] == "BASIC_AUTH" && (input["serverType"] != "BITBUCKET" || input["username"].is_null()) {
        return invalid("Basic authentication is only for Bitbucket, and needs a user name");
    }
    let is_reference = matches!(credential.text("authType"), "CODECONNECTIONS" | "SECRETS_MANAGER");
    credential
        .set(json!({"arn": scene.arn(credential), "resource": is_reference.then_some(&input["token"]), "token": null}));
    Ok(())
}
