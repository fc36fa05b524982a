//! A REST API's documentation, and its published versions.

use super::*;

pub const PART: Part = Part {
    name: "api_gateway_documentation_part",
    key: Some("documentationPartId|id"),
    put: "CreateDocumentationPart",
    get: Some("GetDocumentationPart"),
    list: Some(("GetDocumentationParts", "items")),
    remove: Some("DeleteDocumentationPart"),
    absent: Absent::Refused(not_found("Invalid Documentation part identifier specified")),
    check: |scene, api, part| {
        entry::identify(scene, api, part, "id", "location");
        match entry::has_twin(api, &PART, part, &["location"]) {
            true => conflict("Documentation part already exists for the specified location"),
            false => Ok(()),
        }
    },
};

pub const VERSION: Part = Part {
    name: "api_gateway_documentation_version",
    key: Some("documentationVersion|version"),
    put: "CreateDocumentationVersion",
    get: Some("GetDocumentationVersion"),
    list: Some(("GetDocumentationVersions", "items")),
    remove: Some("DeleteDocumentationVersion"),
    absent: Absent::Refused(not_found("Invalid Documentation version specified")),
    check: |scene, api, version| {
        if entry::is_taken(scene, api, &VERSION, version) {
            return conflict("Documentation version already exists");
        }
        let made = json!({"version": version["documentationVersion"], "createdDate": scene.timestamp()});
        default_to(version, made);
        Ok(())
    },
};
