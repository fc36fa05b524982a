//! Reaching into a value by a dotted path, such as `Vpcs.Tags.Key`. The empty path is the value itself.

use serde_json::Value;

/// Every value at a dotted path, looking into each item of the lists on the way.
pub fn values<'a>(value: &'a Value, path: &str) -> Vec<&'a Value> {
    let spread = |value: &'a Value| value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
    let mut found: Vec<&Value> = spread(value).iter().collect();
    for name in path.split_terminator('.') {
        found = found.into_iter().filter_map(|value| value.get(name)).flat_map(spread).collect();
    }
    found.retain(|value| !value.is_null());
    found
}

/// Like [`values`], but a list at the path's end stays whole.
pub fn holders<'a>(value: &'a Value, path: &str) -> Vec<&'a Value> {
    let (outer, name) = path.rsplit_once('.').unwrap_or(("", path));
    values(value, outer).into_iter().map(|holder| at(holder, name)).collect()
}

/// Like [`values`], without the empty elements that stand for empty lists.
pub fn items<'a>(value: &'a Value, path: &str) -> Vec<&'a Value> {
    values(value, path).into_iter().filter(|item| item.is_object()).collect()
}

pub fn texts(value: &Value, path: &str) -> Vec<String> {
    values(value, path).into_iter().filter_map(Value::as_str).filter(|text| !text.is_empty()).map(Into::into).collect()
}

pub fn text(value: &Value, path: &str) -> Option<String> {
    texts(value, path).into_iter().next()
}

/// The place at a path, made if it is not there.
pub fn place<'a>(value: &'a mut Value, path: &str) -> &'a mut Value {
    path.split_terminator('.').fold(value, |outer, name| {
        if !outer.is_object() {
            *outer = serde_json::json!({});
        }
        &mut outer[name]
    })
}

/// Gives the object at a path those of the members that it lacks.
pub fn fill_in(value: &mut Value, path: &str, defaults: Value) {
    let own = place(value, path);
    *own = merged(defaults, own);
}

/// The one value at a path, which may be a list. It is null if there is none.
pub fn at<'a>(value: &'a Value, path: &str) -> &'a Value {
    path.split_terminator('.').fold(value, |outer, name| &outer[name])
}

/// `value` with the members of `other` in place of its own.
pub fn merged(mut value: Value, other: &Value) -> Value {
    match (value.as_object_mut(), other.as_object()) {
        (Some(own), Some(other)) => own.extend(other.clone()),
        (None, _) => return other.clone(),
        _ => {}
    }
    value
}
