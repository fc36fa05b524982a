//! The expressions that infrastructure code uses, on top-level attributes. Any other is not modelled.

use super::*;

/// The attribute that a word or a `#placeholder` names.
fn name<'a>(word: &'a str, input: &'a Value) -> Outcome<&'a str> {
    let bare = word.strip_prefix('#').unwrap_or(word);
    if bare.is_empty() || !bare.chars().all(|own| own.is_ascii_alphanumeric() || own == '_') {
        return not_modelled("an expression on anything but a top-level attribute");
    }
    match input["ExpressionAttributeNames"][word].as_str() {
        Some(name) => Ok(name),
        None if bare == word => Ok(word),
        None => invalid(format!(
            "An expression attribute name used in the document path is not defined; attribute name: {word}"
        )),
    }
}

fn operand(word: &str, item: &Value, input: &Value) -> Outcome {
    match &input["ExpressionAttributeValues"][word] {
        _ if !word.starts_with(':') => Ok(item[name(word, input)?].clone()),
        Value::Null => {
            invalid(format!("An expression attribute value used in expression is not defined; attribute value: {word}"))
        }
        value => attribute::normal(value),
    }
}

/// Refuses a write whose condition does not hold for the item, which is null if there is none.
pub(super) fn check_condition(item: &Value, input: &Value) -> Outcome<()> {
    if input["Expected"].is_object() {
        return not_modelled("a condition in the form of Expected");
    }
    let Some(condition) = input["ConditionExpression"].as_str() else { return Ok(()) };
    let spaced =
        ["(", ")", "<>", "="].iter().fold(condition.to_owned(), |text, sign| text.replace(sign, &format!(" {sign} ")));
    let words: Vec<&str> = spaced.split_whitespace().collect();
    let holds = |test: &[&str]| match test {
        ["attribute_exists", "(", word, ")"] => Ok(!item[name(word, input)?].is_null()),
        ["attribute_not_exists", "(", word, ")"] => Ok(item[name(word, input)?].is_null()),
        [left, sign @ ("=" | "<>"), right] => {
            let (left, right) = (operand(left, item, input)?, operand(right, item, input)?);
            Ok((!left.is_null() && left == right) == (*sign == "="))
        }
        _ => not_modelled("a condition with anything but attribute_exists, attribute_not_exists, =, <>, AND and OR"),
    };
    let mut is_met = false;
    for alternative in words.split(|word| word.eq_ignore_ascii_case("OR")) {
        let tests: Vec<bool> =
            alternative.split(|word| word.eq_ignore_ascii_case("AND")).map(holds).collect::<Outcome<_>>()?;
        is_met |= !tests.contains(&false);
    }
    if is_met { Ok(()) } else { refuse("ConditionalCheckFailedException", "The conditional request failed") }
}

/// The attributes of the item that a read asks for.
pub(super) fn projected(item: &Value, input: &Value) -> Outcome {
    let mut names = path::texts(input, "AttributesToGet");
    for word in input["ProjectionExpression"].as_str().into_iter().flat_map(|list| list.split(',')) {
        names.push(name(word.trim(), input)?.into());
    }
    let attributes =
        item.as_object().into_iter().flatten().filter(|(name, _)| names.is_empty() || names.contains(name));
    Ok(attributes.map(|(name, value)| (name.clone(), value.clone())).collect())
}
