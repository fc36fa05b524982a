//! Templates of messages. They are stored, and never rendered.

use super::*;

pub static KIND: Kind = Kind {
    name: "ses_template",
    service: "ses",
    id: Id {
        named: Naming::At(&["TemplateName", "Template.TemplateName", "Name"]),
        arn: "ses:{region}:{account}:template/{id}",
        input: |it| json!({"TemplateName": it.id}),
        ..Id::NAME
    },
    create: Create {
        actions: &["CreateTemplate"],
        repeat: |_, _| {
            Repeat::Conflict(Refusal {
                code: "AlreadyExists",
                message: "Template {id} already exists for account id {account}",
            })
        },
        ..Create::PLAIN
    },
    read: Read {
        action: "GetTemplate",
        missing: Refusal { code: "TemplateDoesNotExist", message: "Template {id} does not exist." },
        ..Read::PLAIN
    },
    list: List { action: "ListTemplates", at: "TemplatesMetadata", ..List::PLAIN },
    changes: &["UpdateTemplate"],
    delete: Delete { actions: &["DeleteTemplate"], ..Delete::PLAIN },
    example: Example {
        needs: &[],
        input: |given| json!({"Template": {"TemplateName": given.name, "SubjectPart": "Hello", "TextPart": "Hello, {{name}}"}}),
    },
    embedded: Rules {
        make: settle,
        change: settle,
        // Deleting one that does not exist succeeds.
        handlers: &[("DeleteTemplate", |scene, input| Ok(usual(scene, input).unwrap_or_default()))],
        ..Rules::PLAIN
    },
    ..Kind::PLAIN
};

fn settle(scene: &mut Scene, template: &mut Record, input: &Value) -> Outcome<()> {
    if template.id.len() > 64 || !template.id.chars().all(|own| own.is_ascii_alphanumeric() || "-_".contains(own)) {
        return refuse(INVALID, "A template's name may have only 64 alphanumeric ASCII characters, '_' and '-'.");
    }
    template.set(json!({"Template": input["Template"], "Name": template.id}));
    template.default_to(json!({"CreatedTimestamp": scene.timestamp()}));
    Ok(())
}
