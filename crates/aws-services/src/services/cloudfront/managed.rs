//! The policies that AWS keeps in every account, under their published ids.

use super::cache_policy::{CACHE_KEY, DAY, YEAR};
use super::*;

/// Which headers, cookies and query strings: a behaviour, and then any names that it takes.
type Selections = [&'static str; 3];
const NOTHING: Selections = ["none"; 3];
const ORIGIN_CONTROLLED: &str = "whitelist host origin x-http-method-override x-http-method x-method-override";
const PREFLIGHT: &str = "whitelist origin access-control-request-headers access-control-request-method";
const MEDIA_TAILOR: &str =
    "whitelist origin access-control-request-headers access-control-request-method user-agent x-forwarded-for";
const VIEWER_AND_CLOUDFRONT: &str = "allViewerAndWhitelistCloudFront CloudFront-Forwarded-Proto CloudFront-Viewer-Address \
    CloudFront-Viewer-ASN CloudFront-Viewer-City CloudFront-Viewer-Country CloudFront-Viewer-Country-Name \
    CloudFront-Viewer-Country-Region CloudFront-Viewer-Country-Region-Name CloudFront-Viewer-Http-Version \
    CloudFront-Viewer-Latitude CloudFront-Viewer-Longitude CloudFront-Viewer-Metro-Code CloudFront-Viewer-Postal-Code \
    CloudFront-Viewer-Time-Zone CloudFront-Viewer-TLS CloudFront-Is-Android-Viewer CloudFront-Is-Desktop-Viewer \
    CloudFront-Is-IOS-Viewer CloudFront-Is-Mobile-Viewer CloudFront-Is-SmartTV-Viewer CloudFront-Is-Tablet-Viewer";

/// The id, the name, the least, default and greatest lifetime, whether gzip and Brotli are cached, and the cache key.
type Caching = (&'static str, &'static str, [i64; 3], [bool; 2], Selections);

#[rustfmt::skip]
const CACHING: [Caching; 7] = [
    ("2e54312d-136d-493c-8eb9-b001f22f67d2", "Managed-Amplify", [2, 2, 600], [true; 2], ["whitelist Authorization CloudFront-Viewer-Country Host", "all", "all"]),
    ("4135ea2d-6df8-44a3-9df3-4b5a84be39ad", "Managed-CachingDisabled", [0; 3], [false; 2], NOTHING),
    ("658327ea-f89d-4fab-a63d-7e88639e58f6", "Managed-CachingOptimized", [1, DAY, YEAR], [true; 2], NOTHING),
    ("b2884449-e4de-46a7-ac36-70bc7f1ddd6d", "Managed-CachingOptimizedForUncompressedObjects", [1, DAY, YEAR], [false; 2], NOTHING),
    ("08627262-05a9-4f76-9ded-b50ca2e3a84f", "Managed-Elemental-MediaPackage", [0, DAY, YEAR], [true, false], ["whitelist origin", "none", "whitelist aws.manifestfilter start end m"]),
    ("83da9c7e-98b4-4e11-a168-04f0df8e2c65", "UseOriginCacheControlHeaders", [0, 0, YEAR], [true; 2], [ORIGIN_CONTROLLED, "all", "none"]),
    ("4cc15a8a-d715-48a4-82b8-cc0b614638fe", "UseOriginCacheControlHeaders-QueryStrings", [0, 0, YEAR], [true; 2], [ORIGIN_CONTROLLED, "all", "all"]),
];

#[rustfmt::skip]
const REQUESTS: [(&str, &str, Selections); 8] = [
    ("216adef6-5c7f-47e4-b989-5492eafa07d3", "Managed-AllViewer", ["allViewer", "all", "all"]),
    ("33f36d7e-f396-46d9-90e0-52428a34d9dc", "Managed-AllViewerAndCloudFrontHeaders-2022-06", [VIEWER_AND_CLOUDFRONT, "all", "all"]),
    ("b689b0a8-53d0-40ab-baf2-68738e2966ac", "Managed-AllViewerExceptHostHeader", ["allExcept host", "all", "all"]),
    ("59781a5b-3903-41f3-afcb-af62929ccde1", "Managed-CORS-CustomOrigin", ["whitelist origin", "none", "none"]),
    ("88a5eaf4-2fd4-4709-b370-b4c650ea3fcf", "Managed-CORS-S3Origin", [PREFLIGHT, "none", "none"]),
    ("775133bc-15f2-49f9-abea-afb2e0bf67d2", "Managed-Elemental-MediaTailor-PersonalizedManifests", [MEDIA_TAILOR, "none", "all"]),
    ("bf0718e1-ba1e-49d1-88b1-f726733018ae", "Managed-HostHeaderOnly", ["whitelist host", "none", "none"]),
    ("acba4595-bd28-49b8-b9fe-13317c0390fa", "Managed-UserAgentRefererHeaders", ["whitelist referer user-agent", "none", "none"]),
];

#[rustfmt::skip]
const RESPONSES: [(&str, &str); 5] = [
    ("e61eb60c-9c35-4d20-a928-2b84e02af89c", "Managed-CORS-and-SecurityHeadersPolicy"),
    ("5cc3b908-e619-4b99-88e5-2cf7f45965bd", "Managed-CORS-With-Preflight"),
    ("eaab4381-ed33-4a86-88ca-d9558dc6cd63", "Managed-CORS-with-preflight-and-SecurityHeadersPolicy"),
    ("67f7725c-6f97-4210-82d7-5512b31e9d03", "Managed-SecurityHeadersPolicy"),
    ("60669652-455b-4ae9-85a4-c4c02393f86c", "Managed-SimpleCORS"),
];

pub fn is_managed(record: &Record) -> bool {
    record.fields["isManaged"] == true
}

pub fn add_all(scene: &mut Scene) {
    for (id, name, [least, usual, most], [gzip, brotli], key) in CACHING {
        let encodings = json!({"EnableAcceptEncodingGzip": gzip, "EnableAcceptEncodingBrotli": brotli});
        let key = path::merged(encodings, &selections(key));
        let settings = json!({"MinTTL": least, "DefaultTTL": usual, "MaxTTL": most, CACHE_KEY: key});
        add(scene, &cache_policy::KIND, id, name, settings);
    }
    for (id, name, forwarded) in REQUESTS {
        add(scene, &origin_request_policy::KIND, id, name, selections(forwarded));
    }
    for (id, name) in RESPONSES {
        add(scene, &response_headers_policy::KIND, id, name, response_headers(name));
    }
}

fn add(scene: &mut Scene, kind: &'static Kind, id: &str, name: &str, settings: Value) {
    let fields = json!({
        "Id": id, "ETag": "E23ZP02F085DFQ", "LastModifiedTime": "1970-01-01T00:00:00Z", "isManaged": true,
        config::member(kind): path::merged(settings, &json!({"Name": name})),
    });
    let policy = scene.new_record(kind, id, fields);
    scene.put(policy);
}

fn selections(chosen: Selections) -> Value {
    let one = |(noun, chosen): (&str, &str)| {
        let (behaviour, names) = chosen.split_once(' ').unwrap_or((chosen, ""));
        let names = (!names.is_empty()).then(|| counted(names.split(' ')));
        (format!("{noun}sConfig"), json!({format!("{noun}Behavior"): behaviour, format!("{noun}s"): names}))
    };
    ["Header", "Cookie", "QueryString"].into_iter().zip(chosen).map(one).collect()
}

/// A policy's name says what it adds.
fn response_headers(name: &str) -> Value {
    let (methods, exposed) = match name.to_lowercase().contains("preflight") {
        true => ("DELETE GET HEAD OPTIONS PATCH POST PUT", "*"),
        false => ("", ""),
    };
    let words = |text: &'static str| counted(text.split_whitespace());
    let cors = json!({
        "AccessControlAllowOrigins": words("*"), "AccessControlAllowHeaders": words(""),
        "AccessControlAllowMethods": words(methods), "AccessControlExposeHeaders": words(exposed),
        "AccessControlAllowCredentials": false, "OriginOverride": false,
    });
    let security = json!({
        "XSSProtection": {"Override": false, "Protection": true, "ModeBlock": true},
        "FrameOptions": {"Override": false, "FrameOption": "SAMEORIGIN"},
        "ReferrerPolicy": {"Override": false, "ReferrerPolicy": "strict-origin-when-cross-origin"},
        "ContentTypeOptions": {"Override": true},
        "StrictTransportSecurity": {"Override": false, "AccessControlMaxAgeSec": YEAR},
    });
    json!({
        "CorsConfig": name.contains("CORS").then_some(cors),
        "SecurityHeadersConfig": name.contains("Security").then_some(security),
    })
}
