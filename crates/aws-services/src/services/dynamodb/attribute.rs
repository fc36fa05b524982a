//! Attribute values: what DynamoDB refuses, and the form in which it keeps numbers.

use itertools::Itertools;

use super::*;

const PRECISION: usize = 38;

/// An item, a key or a map, as it is kept.
pub(super) fn normal_map(attributes: &Value) -> Outcome {
    attributes.as_object().into_iter().flatten().map(|(name, value)| Ok((name.clone(), normal(value)?))).collect()
}

pub(super) fn normal(value: &Value) -> Outcome {
    let Ok((datatype, content)) = value.as_object().into_iter().flatten().exactly_one() else {
        return invalid("Supplied AttributeValue must contain exactly one of the supported datatypes");
    };
    let items = || content.as_array().into_iter().flatten();
    let content: Value = match datatype.as_str() {
        "N" => number(content)?,
        "NS" => items().map(number).try_collect()?,
        "L" => items().map(normal).try_collect()?,
        "M" => normal_map(content)?,
        "NULL" if *content != true => return invalid_value("Null attribute value types must have the value of true"),
        _ => content.clone(),
    };
    match content.as_array().filter(|_| datatype != "L") {
        Some(set) if set.is_empty() => invalid_value(format!("A set of type {datatype} may not be empty")),
        Some(set) if !set.iter().map(Value::as_str).all_unique() => {
            invalid_value("Input collection contains duplicates")
        }
        _ => Ok(json!({datatype: content})),
    }
}

/// Without an exponent, and without leading or trailing zeros.
fn number(text: &Value) -> Outcome {
    let text = text.as_str().unwrap_or_default();
    let (sign, unsigned) =
        text.strip_prefix('-').map_or(("", text.strip_prefix('+').unwrap_or(text)), |rest| ("-", rest));
    let (mantissa, exponent) = unsigned.split_once(['e', 'E']).unwrap_or((unsigned, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let all = format!("{whole}{fraction}");
    let (true, Ok(exponent)) =
        (!all.is_empty() && all.bytes().all(|own| own.is_ascii_digit()), exponent.parse::<i32>())
    else {
        return invalid("A value provided cannot be converted into a number");
    };
    let digits = all.trim_matches('0');
    // How many of the digits stand before the point.
    let point = all.trim_start_matches('0').len() as i64 - fraction.len() as i64 + i64::from(exponent);
    let plain = match point {
        _ if digits.is_empty() => return Ok("0".into()),
        _ if digits.len() > PRECISION => {
            return invalid(format!("Attempting to store more than {PRECISION} significant digits in a Number"));
        }
        127.. => {
            return invalid("Number overflow. Attempting to store a number with magnitude larger than supported range");
        }
        ..-129 => {
            return invalid(
                "Number underflow. Attempting to store a number with magnitude smaller than supported range",
            );
        }
        -129..=0 => format!("0.{}{digits}", "0".repeat(point.unsigned_abs() as usize)),
        _ => match digits.split_at_checked(point as usize) {
            Some((whole, fraction)) if !fraction.is_empty() => format!("{whole}.{fraction}"),
            _ => format!("{digits:0<width$}", width = point as usize),
        },
    };
    Ok(format!("{sign}{plain}").into())
}

/// About the bytes that an item counts as: its names and its values.
pub(super) fn size(attributes: &Value) -> usize {
    fn of_value(value: &Value) -> usize {
        let texts =
            |at: &str| path::values(value, at).into_iter().filter_map(Value::as_str).map(str::len).sum::<usize>();
        let nested = size(&value["M"]) + path::items(value, "L").into_iter().map(of_value).sum::<usize>();
        texts("S") + texts("SS") + (texts("N") + texts("NS")) / 2 + (texts("B") + texts("BS")) * 3 / 4 + nested
    }
    attributes.as_object().into_iter().flatten().map(|(name, value)| name.len() + of_value(value)).sum()
}
