//! Queues. A record's fields are the queue's attributes.

use std::collections::HashMap;
use std::time::Duration;

use super::*;

pub static KIND: Kind = Kind {
    name: "sqs_queue",
    service: "sqs",
    id: Id {
        named: Naming::At(&["QueueUrl", "QueueName", "QueueArn"]),
        of_reference: Some(name_in),
        arn: "sqs:{region}:{account}:{id}",
        input: |it| json!({"QueueUrl": url(it.place, it.id)}),
        stamp_at: Some("CreatedTimestamp"),
        ..Id::NAME
    },
    create: Create { actions: &["CreateQueue"], repeat: |_, _| Repeat::Adopts, ..Create::PLAIN },
    read: Read {
        action: "GetQueueAttributes",
        input: Some(|it| json!({"QueueUrl": url(it.place, it.id), "AttributeNames": ["All"]})),
        at: "Attributes",
        missing: Refusal {
            code: "AWS.SimpleQueueService.NonExistentQueue",
            message: "The specified queue does not exist.",
        },
        also_missing: &["QueueDoesNotExist"],
        ..Read::PLAIN
    },
    // Without a page size, SQS stops after a thousand and gives no token.
    list: List { action: "ListQueues", input: |_| json!({"MaxResults": MOST_LISTED}), at: "QueueUrls", ..List::PLAIN },
    tags: Some(Tags {
        on_create: "tags",
        list: Some("ListQueueTags"),
        add: ("TagQueue", "Tags"),
        remove: ("UntagQueue", "TagKeys"),
        ..Tags::USUAL
    }),
    changes: &["SetQueueAttributes"],
    lookups: &["GetQueueUrl", "ListDeadLetterSourceQueues"],
    uses: &[Use { kind: "kms_key", named: Naming::At(&["KmsMasterKeyId"]) }],
    delete: Delete { actions: &["DeleteQueue"], ..Delete::PLAIN },
    example: Example { needs: &[], input: |given| json!({"QueueName": given.name}) },
    embedded: Rules {
        make,
        adopt,
        delete,
        listed: |scene, queue, input| {
            let prefix = input["QueueNamePrefix"].as_str().unwrap_or_default();
            queue.id.starts_with(prefix).then(|| url(&scene.place, &queue.id).into())
        },
        handlers: &[
            ("CreateQueue", |scene, input| usual(scene, input).and_then(|_| get_url(scene, input))),
            ("GetQueueUrl", get_url),
            ("GetQueueAttributes", get_attributes),
            ("SetQueueAttributes", set_attributes),
            ("ListQueues", list),
            ("ListDeadLetterSourceQueues", list_sources),
        ],
        ..Rules::PLAIN
    },
    ..Kind::PLAIN
};

pub static NAME_HELD: Timing = Timing::seconds("sqs_queue_name_held", 60);
const MOST_LISTED: usize = 1000;

/// When the name of each deleted queue is free again.
#[derive(Clone, Default)]
struct HeldNames(HashMap<String, Duration>);

fn url(place: &Place, name: &str) -> String {
    let suffix = if place.partition() == "aws-cn" { ".cn" } else { "" };
    format!("https://sqs.{}.amazonaws.com{suffix}/{}/{name}", place.region, place.account)
}

/// SQS reads only the path of a queue's URL: the region is that of the call.
fn name_in(reference: &str, place: &Place) -> Option<String> {
    let Some((rest, name)) = reference.rsplit_once('/') else { return KIND.id.of_plain(reference, place) };
    (rest.rsplit('/').next() == Some(&place.account) && !name.is_empty()).then(|| name.into())
}

pub(crate) fn is_fifo(name_or_arn: &str) -> bool {
    name_or_arn.ends_with(".fifo")
}

/// Queues and topics are named alike.
pub(crate) fn is_valid_name(name: &str, is_fifo: bool, longest: usize) -> bool {
    let stem = if is_fifo { name.strip_suffix(".fifo").unwrap_or_default() } else { name };
    let is_allowed = |letter: char| letter.is_ascii_alphanumeric() || "-_".contains(letter);
    !stem.is_empty() && name.len() <= longest && stem.chars().all(is_allowed)
}

fn make(scene: &mut Scene, queue: &mut Record, input: &Value) -> Outcome<()> {
    let (name, wants_fifo) =
        (input["QueueName"].as_str().unwrap_or_default(), input["Attributes"]["FifoQueue"] == "true");
    match (is_valid_name(name, wants_fifo, 80), wants_fifo) {
        (true, _) => {}
        (false, false) => {
            return invalid("Can only include alphanumeric characters, hyphens, or underscores. 1 to 80 in length");
        }
        (false, true) => {
            return invalid(
                "The name of a FIFO queue can only include alphanumeric characters, hyphens, or underscores, must end with .fifo suffix and be 1 to 80 in length.",
            );
        }
    }
    let now = scene.now;
    if scene.state::<HeldNames>().0.get(name).is_some_and(|free_at| *free_at > now) {
        let message =
            "You must wait 60 seconds after deleting a queue before you can create another with the same name.";
        return refuse("AWS.SimpleQueueService.QueueDeletedRecently", message);
    }
    queue.fields = attributes::defaults(wants_fifo);
    queue.set(json!({"QueueArn": scene.arn(queue), "CreatedTimestamp": (scene.millis() / 1000).to_string()}));
    attributes::apply(scene, queue, &input["Attributes"])
}

/// Only what the call gives is compared.
fn adopt(scene: &mut Scene, queue: &mut Record, input: &Value) -> Outcome<()> {
    let differs = |what: &str| {
        refuse(
            "QueueAlreadyExists",
            format!("A queue already exists with the same name and a different value for {what}"),
        )
    };
    let mut wanted = queue.clone();
    attributes::apply(scene, &mut wanted, &input["Attributes"])?;
    let mut given = input["Attributes"].as_object().into_iter().flatten();
    if let Some((name, _)) = given.find(|(name, _)| wanted.fields[name] != queue.fields[name]) {
        return differs(&format!("attribute {name}"));
    }
    let tags = tags_in(&input["tags"]);
    if tags.is_empty() || tags == queue.tags { Ok(()) } else { differs("tags") }
}

fn delete(scene: &mut Scene, queue: &mut Record, _: &Value) -> Outcome<Afterwards> {
    let free_at = scene.now + scene.duration(&NAME_HELD);
    scene.state::<HeldNames>().0.insert(queue.id.clone(), free_at);
    Ok(Afterwards::Gone)
}

fn get_url(scene: &mut Scene, input: &Value) -> Outcome {
    if input["QueueOwnerAWSAccountId"].as_str().is_some_and(|owner| owner != scene.place.account) {
        return refuse(KIND.read.missing.code, KIND.read.missing.message);
    }
    Ok(json!({"QueueUrl": url(&scene.place, &scene.named(&KIND, input)?.id)}))
}

fn get_attributes(scene: &mut Scene, input: &Value) -> Outcome {
    let (queue, asked) = (scene.named(&KIND, input)?, path::texts(input, "AttributeNames"));
    if let Some(name) = asked.iter().find(|name| *name != "All" && !attributes::is_readable(queue, name)) {
        return attributes::unknown(name);
    }
    let set = queue.fields.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null());
    let shown = set.filter(|(name, _)| asked.iter().any(|own| own == "All" || own == *name));
    Ok(json!({"Attributes": shown.map(|(name, value)| (name.clone(), value.clone())).collect::<Value>()}))
}

fn set_attributes(scene: &mut Scene, input: &Value) -> Outcome {
    let mut queue = scene.named(&KIND, input)?.clone();
    if !is_fifo(&queue.id) && !input["Attributes"]["FifoQueue"].is_null() {
        return attributes::unknown("FifoQueue");
    }
    attributes::apply(scene, &mut queue, &input["Attributes"])?;
    scene.put(queue);
    Ok(json!({}))
}

fn list(scene: &mut Scene, input: &Value) -> Outcome {
    let mut reply = usual(scene, input)?;
    if let (Value::Null, Some(urls)) = (&input["MaxResults"], reply["QueueUrls"].as_array_mut()) {
        urls.truncate(MOST_LISTED);
        scene.is_paged = true;
    }
    Ok(reply)
}

fn list_sources(scene: &mut Scene, input: &Value) -> Outcome {
    let arn = scene.named(&KIND, input)?.text("QueueArn");
    let sources = scene.all(&KIND).filter(|source| {
        serde_json::from_str::<Value>(source.text("RedrivePolicy"))
            .is_ok_and(|policy| policy["deadLetterTargetArn"] == arn)
    });
    Ok(json!({"queueUrls": sources.map(|source| url(&scene.place, &source.id)).collect::<Value>()}))
}
