//! Invocations. No code runs: a function returns nothing, and then logs that it ran.

use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};

use super::*;

pub static LOG_DELIVERY: Timing = Timing::seconds("lambda_log_delivery", 9);

/// Lines on their way to a log group. They arrive even if the function has gone.
static LINES: Kind = Kind { name: "lambda_log_lines", ..Kind::PLAIN };

pub fn invoke(scene: &mut Scene, input: &Value) -> Outcome {
    let named = Qualified::existing(scene, input)?;
    let version = named.version().cloned().unwrap_or_default();
    let payload = BASE64_STANDARD.decode(input["Payload"].as_str().unwrap_or_default()).unwrap_or_default();
    if !payload.is_empty() && serde_json::from_slice::<Value>(&payload).is_err() {
        return refuse("InvalidRequestContentException", "Could not parse request body into json");
    }
    if let state @ ("Pending" | "Failed") = named.function.text("State") {
        let reason = format!("The function is currently in the following state: {state}");
        return refuse(CONFLICT, format!("The operation cannot be performed at this time. {reason}"));
    }
    let is_off =
        named.function.part(concurrency::RESERVED.name, "").is_some_and(|own| own["ReservedConcurrentExecutions"] == 0);
    let reply = match input["InvocationType"].as_str() {
        Some("DryRun") => return Ok(json!({"StatusCode": 204})),
        Some("Event") if is_off => return Ok(json!({"StatusCode": 202})),
        Some("Event") => json!({"StatusCode": 202}),
        _ if is_off => return refuse("TooManyRequestsException", "Rate Exceeded."),
        _ => {
            json!({"StatusCode": 200, "ExecutedVersion": version["Version"], "Payload": BASE64_STANDARD.encode("null")})
        }
    };
    let (day, number) = (scene.timestamp()[..10].replace('-', "/"), version["Version"].as_str().unwrap_or_default());
    let stream = format!("{day}/[{number}]{:032x}", scene.random(&named.arn()));
    // The function got its credentials when it ran, so what it may do is settled now.
    let [may_make_group, may_make_stream] = ["logs:CreateLogGroup", "logs:CreateLogStream"]
        .map(|action| role::may(scene, version["Role"].as_str().unwrap_or_default(), action));
    let fields =
        json!({"group": function::log_group(&version), "makesGroup": may_make_group, "makesStream": may_make_stream});
    let lines = scene.new_record(&LINES, &stream, fields);
    scene.after(scene.duration(&LOG_DELIVERY), &lines, deliver);
    scene.put(lines);
    Ok(reply)
}

/// Whatever Logs answers, nobody hears of it.
fn deliver(scene: &mut Scene, lines: &mut Record) {
    let group = lines.text("group");
    if lines.fields["makesGroup"] == true {
        _ = scene.call("logs:CreateLogGroup", &json!({"logGroupName": group}));
    }
    if lines.fields["makesStream"] == true {
        _ = scene.call("logs:CreateLogStream", &json!({"logGroupName": group, "logStreamName": lines.id}));
    }
    scene.remove_after(Duration::ZERO, lines);
}
