//! Which error a service sends for what, and with which status.

use crate::{ApiError, Call, Error, Protocol, Service};

/// The codes that every SDK retries as throttling, in the order of preference.
const RETRIED: [&str; 5] = [
    "ThrottlingException",
    "TooManyRequestsException",
    "Throttling",
    "ThrottledException",
    "RequestThrottledException",
];

impl Service {
    /// The status that the service sends with a code or a shape's name.
    pub fn status_of(&'static self, code: &str) -> u16 {
        let throttling = self.throttling();
        match self.error(code).and_then(|error| error.status) {
            _ if code == throttling.code => throttling.status,
            Some(status) => status,
            None if self.signing_name() == "s3" => {
                s3_status(code).unwrap_or_else(|| usual_status(code, Protocol::RestXml))
            }
            None => usual_status(code, self.protocols()[0]),
        }
    }

    /// The error with which the service throttles a caller. SDKs retry it.
    pub fn throttling(&'static self) -> ApiError {
        let declared = || RETRIED.iter().find_map(|code| self.errors().iter().find(|error| error.code() == *code));
        match self.id() {
            "ec2" => ApiError::new(503, "RequestLimitExceeded", "Request limit exceeded."),
            "s3" => ApiError::new(503, "SlowDown", "Please reduce your request rate."),
            "sqs" => ApiError::new(403, "RequestThrottled", "Request is throttled."),
            "organizations" => rate_exceeded(400, "TooManyRequestsException"),
            // These declare another code, which they use for a few operations only.
            "cloudwatch" | "route53" => rate_exceeded(400, "Throttling"),
            // Older SDKs retry this code only by its status.
            _ if declared().is_some_and(|error| error.code() == RETRIED[1]) => rate_exceeded(429, RETRIED[1]),
            _ => match declared() {
                Some(error) => rate_exceeded(if error.status == Some(429) { 429 } else { 400 }, error.code()),
                None => usual_throttling(self.protocols()[0]),
            },
        }
    }
}

impl Call {
    /// [`Service::status_of`], also for a service that is not known.
    pub fn status_of(&self, code: &str) -> u16 {
        let own = self.declared_error(code).and_then(|error| error.status).filter(|_| code != self.throttling().code);
        own.or(self.service.map(|service| service.status_of(code))).unwrap_or_else(|| usual_status(code, self.protocol))
    }

    /// [`Service::throttling`], also for a service that is not known.
    pub fn throttling(&self) -> ApiError {
        self.service.map_or_else(|| usual_throttling(self.protocol), Service::throttling)
    }

    /// What AWS answers in this protocol to a request that cannot be read. [`Call::encode_error`] writes it.
    pub fn refusal(&self, error: &Error) -> ApiError {
        use Protocol::{Cbor, Ec2, Query, RestJson, RestXml};
        let (status, code) = match (error, self.protocol) {
            (Error::Api(error), _) => return error.clone(),
            (Error::NotAReply { .. }, _) => (502, "BadGateway"),
            (Error::TooLarge { .. }, RestXml) if self.is_s3() => (400, "MaxMessageLengthExceeded"),
            (Error::TooLarge { .. }, Ec2 | Query | RestXml) => (413, "RequestEntityTooLarge"),
            (Error::TooLarge { .. }, _) => (413, "RequestEntityTooLargeException"),
            (Error::UnknownOperation(_) | Error::NoShapes(_), protocol) => match protocol {
                Ec2 | Query => (400, "InvalidAction"),
                RestXml if self.is_s3() => (405, "MethodNotAllowed"),
                RestXml | RestJson | Cbor => (404, "UnknownOperationException"),
                _ => (400, "UnknownOperationException"),
            },
            (Error::Invalid { .. }, Ec2 | Query) => (400, "InvalidParameterValue"),
            (Error::Invalid { .. }, RestXml) => (400, if self.is_s3() { "InvalidArgument" } else { "InvalidInput" }),
            (_, Ec2 | Query) => (400, "MalformedQueryString"),
            (_, RestXml) => (400, if self.is_s3() { "MalformedXML" } else { "MalformedInput" }),
            _ => (400, "SerializationException"),
        };
        ApiError::new(status, code, error.to_string())
    }
}

fn rate_exceeded(status: u16, code: &str) -> ApiError {
    ApiError::new(status, code, "Rate exceeded")
}

fn usual_throttling(protocol: Protocol) -> ApiError {
    match protocol {
        Protocol::Ec2 | Protocol::Query | Protocol::RestXml => rate_exceeded(400, "Throttling"),
        Protocol::RestJson => rate_exceeded(429, "ThrottlingException"),
        _ => rate_exceeded(400, "ThrottlingException"),
    }
}

/// For the codes that no model declares.
fn usual_status(code: &str, protocol: Protocol) -> u16 {
    match code {
        "AuthFailure" => 401,
        "AccessDenied" | "InvalidClientTokenId" | "SignatureDoesNotMatch" | "UnauthorizedOperation" => 403,
        "AccessDeniedException" | "UnrecognizedClientException" if protocol.is_rest() => 403,
        "NotFoundException" | "ResourceNotFoundException" if protocol.is_rest() => 404,
        "DryRunOperation" => 412,
        "TooManyRequestsException" => 429,
        "InternalError" | "InternalFailure" | "InternalServerError" | "InternalServerException" | "ServerInternal" => {
            500
        }
        "InsufficientAddressCapacity" | "InsufficientInstanceCapacity" => 500,
        "RequestLimitExceeded" | "ServiceUnavailable" | "ServiceUnavailableException" | "SlowDown" | "Unavailable" => {
            503
        }
        _ => 400,
    }
}

/// S3's model declares few of its errors.
fn s3_status(code: &str) -> Option<u16> {
    Some(match code {
        "PermanentRedirect" => 301,
        "AllAccessDisabled" | "Forbidden" | "InvalidAccessKeyId" | "RequestTimeTooSkewed" => 403,
        _ if code.starts_with("NoSuch") || code.contains("NotFound") => 404,
        "MethodNotAllowed" => 405,
        "BucketNotEmpty" | "ConditionalRequestConflict" | "InvalidBucketState" | "OperationAborted" => 409,
        "MissingContentLength" => 411,
        "PreconditionFailed" => 412,
        "InvalidRange" => 416,
        "NotImplemented" => 501,
        _ => return None,
    })
}
