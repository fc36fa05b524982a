//! What queues, topics and buses check in their policies, beyond IAM's grammar.

use itertools::Itertools;

use super::*;
pub(crate) use crate::services::iam::document::Flaw;
use crate::services::iam::document::{self, Purpose};

/// The policy as these services keep it: its statements in a list, and any other list of one as that one.
pub(crate) fn read(scene: &Scene, text: &str, service: &str) -> Result<Value, Flaw> {
    let mut policy = document::check(scene, text, if service == "sqs" { Purpose::Queue } else { Purpose::Resource })?;
    if !path::texts(&policy, "Statement.Sid").iter().all_unique() {
        return Err(Flaw::RepeatedSid);
    }
    let is_foreign =
        |action: &String| action.split_once(':').is_some_and(|(own, _)| !own.eq_ignore_ascii_case(service));
    if let Some(action) = path::texts(&policy, "Statement.Action").into_iter().find(is_foreign) {
        return Err(Flaw::Action(action));
    }
    policy["Statement"] = path::values(&policy, "Statement").into_iter().cloned().map(without_lists_of_one).collect();
    Ok(policy)
}

fn without_lists_of_one(mut statement: Value) -> Value {
    for at in ["/Action", "/Resource", "/Principal/AWS", "/Principal/Service"] {
        if let Some(list) = statement.pointer_mut(at).filter(|list| list.as_array().is_some_and(|own| own.len() == 1)) {
            *list = list[0].take();
        }
    }
    statement
}
