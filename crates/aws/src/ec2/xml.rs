//! Editing EC2's and STS's replies in place, so that the rest stays byte for byte.

pub use chaos_aws_services::path::{items, text, texts, values};
use chaos_aws_wire::untyped::document;
pub use chaos_aws_wire::untyped::{parse, write};
use chaos_core::cloud::Marker;
use roxmltree::Node;

/// The document with new XML in place of each element that `replacement` picks, if it picks any.
pub fn edited(body: &[u8], replacement: impl Fn(Node) -> Option<String>) -> Option<String> {
    let document = document(body).ok()?;
    let (source, mut result, mut copied) = (document.input_text(), String::new(), 0);
    for element in document.descendants().filter(Node::is_element) {
        if let Some(new) = (element.range().start >= copied).then(|| replacement(element)).flatten() {
            result.extend([&source[copied..element.range().start], &new]);
            copied = element.range().end;
        }
    }
    (copied > 0).then(|| result + &source[copied..])
}

pub fn element(name: &str, text: &str) -> String {
    let mut element = String::new();
    write(&mut element, name, &text.into());
    element
}

/// The text of an element's child.
pub fn field<'a>(element: Node<'a, '_>, name: &str) -> Option<&'a str> {
    element.children().find(|child| child.tag_name().name() == name)?.text()
}

/// The document without the items that `marker` describes, if it has any.
pub fn without(body: &[u8], marker: &Marker) -> Option<String> {
    let says = |node: Node, text: &str| node.children().any(|child| child.text() == Some(text));
    edited(body, |item| {
        let is_marked = item.parent().is_some_and(|set| set.tag_name().name() == marker.set)
            && field(item, marker.field) == Some(&marker.value)
            && marker.within.as_ref().is_none_or(|id| item.ancestors().any(|outer| says(outer, id)));
        is_marked.then(String::new)
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_marked_route_is_removed_from_its_own_table_only() {
        let table = |id| json!({"routeTableId": id, "routeSet": [{"cidr": "0.0.0.0/0"}, {"cidr": "<&>"}]});
        let mut body = String::new();
        write(&mut body, "Reply", &json!({"routeTableSet": [table("rtb-1"), table("rtb-2")]}));
        let marker = Marker { set: "routeSet", field: "cidr", value: "0.0.0.0/0".into(), within: Some("rtb-2".into()) };
        let rest = without(body.as_bytes(), &marker).unwrap();
        let routes = texts(&parse(rest.as_bytes()).unwrap(), "routeTableSet.routeSet.cidr");
        assert_eq!(routes, ["0.0.0.0/0", "<&>", "<&>"]);
        assert_eq!(without(rest.as_bytes(), &marker), None);
    }
}
