//! Sets of regular expressions. Their syntax is not checked.

use super::*;

pub static KIND: Kind = Kind {
    name: "wafv2_regex_pattern_set",
    service: "wafv2",
    id: Id {
        named: Naming::Found(|value, _| entity::references(value, WORD)),
        of_reference: Some(|reference, place| entity::id_of(reference, place, WORD)),
        ..entity::ID
    },
    create: Create { actions: &["CreateRegexPatternSet"], ..entity::CREATE },
    read: Read { action: "GetRegexPatternSet", ..entity::READ },
    list: List { action: "ListRegexPatternSets", at: "RegexPatternSets", ..entity::LIST },
    tags: Some(entity::TAGS),
    changes: &["UpdateRegexPatternSet"],
    delete: Delete { actions: &["DeleteRegexPatternSet"], ..entity::DELETE },
    example: Example {
        needs: &[],
        input: |given| json!({"Name": given.name, "Scope": "REGIONAL", "RegularExpressionList": [{"RegexString": "^/admin"}]}),
    },
    embedded: Rules {
        quota: Some(&QUOTA),
        make: |scene, set, _| entity::begin(scene, set, WORD),
        change: |scene, set, input| entity::replace(scene, set, input, &[]),
        show: |_, set| entity::shown(set, "RegexPatternSet"),
        ..entity::RULES
    },
    ..Kind::PLAIN
};

pub static QUOTA: Quota = quota("wafv2_regex_pattern_set", 10);
const WORD: &str = "regexpatternset";
