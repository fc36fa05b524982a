//! Each service's rules on the embedded cloud, with AWS's own answers.

mod account;
mod acm;
mod appautoscaling;
mod cloudwatch;
mod declarations;
mod dynamodb;
mod ecr;
mod ecs;
mod elbv2;
mod events;
mod generated;
mod iam;
mod kms;
mod lambda;
mod logs;
mod route53;
mod s3;
mod scheduler;
mod secretsmanager;
mod sns;
mod sqs;
mod ssm;
mod stepfunctions;
