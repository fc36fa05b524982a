//! The ways in which AWS puts a call on the wire.

use serde::Deserialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Protocol {
    Ec2,
    Query,
    #[serde(rename = "json1.0")]
    Json10,
    #[serde(rename = "json1.1")]
    Json11,
    RestJson,
    RestXml,
    #[serde(rename = "smithy-rpc-v2-cbor")]
    Cbor,
}

impl Protocol {
    /// Whether a request is a form of flat parameters.
    pub fn is_form(self) -> bool {
        matches!(self, Self::Ec2 | Self::Query)
    }

    /// Whether the method and path select the operation.
    pub fn is_rest(self) -> bool {
        matches!(self, Self::RestJson | Self::RestXml)
    }

    pub(crate) fn is_json_rpc(self) -> bool {
        matches!(self, Self::Json10 | Self::Json11)
    }

    pub(crate) fn request_type(self) -> &'static str {
        if self.is_form() { "application/x-www-form-urlencoded; charset=utf-8" } else { self.reply_type() }
    }

    pub(crate) fn reply_type(self) -> &'static str {
        match self {
            Self::Ec2 | Self::Query => "text/xml;charset=UTF-8",
            Self::Json10 => "application/x-amz-json-1.0",
            Self::Json11 => "application/x-amz-json-1.1",
            Self::RestJson => "application/json",
            Self::RestXml => "application/xml",
            Self::Cbor => "application/cbor",
        }
    }
}
