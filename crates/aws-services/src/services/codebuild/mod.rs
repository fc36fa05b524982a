//! CodeBuild's projects. No build ever runs, and no repository is contacted.

use super::prelude::*;

mod webhook;

kinds! {
    credential,
    project,
}

pub static SERVICE: Service = Service {
    id: "codebuild",
    kinds: KINDS,
    other_types: &["codebuild_webhook"],
    dangers: &[
        Danger::always("Start*", "run code"),
        Danger::always("Retry*", "run code"),
        Danger::always("CreateWebhook", "add a webhook to a repository outside AWS, whose events then run code"),
        Danger::always("CreateFleet", "reserve machines that are billed whether or not they are used"),
        Danger::always("ImportSourceCredentials", "set the credentials that every project of the account uses"),
        Danger::always("PutResourcePolicy", "share it outside the account"),
        Danger {
            action: "UpdateProjectVisibility",
            when: |input, _| input["projectVisibility"] != "PRIVATE",
            would: "show the project's logs and artifacts to everyone",
        },
    ],
    invalid: "InvalidInputException",
    quotas: &[&project::QUOTA],
    ..Service::PLAIN
};

const NOT_FOUND: &str = "ResourceNotFoundException";
const TAKEN: &str = "ResourceAlreadyExistsException";

fn invalid<T>(message: impl Into<String>) -> Outcome<T> {
    refuse(SERVICE.invalid, message)
}
